"""Finds web addresses, e-mail addresses, hashtags, phone numbers and numbers, in linear time.

This is plain Python over arrays, which the kernel compiles. Each pattern reads the kinds of a stream, and stops at an
edge, whose kind is 0. It returns where its match from `start` ends, or 0 if there is none.
"""

from string import ascii_lowercase, digits

import numpy as np
from numpy.typing import NDArray

Kinds = NDArray[np.int64]

URL, EMAIL, HASHTAG, PHONE, NUMBER = range(5)
PATTERNS = 5

SIGN, SORT, FLAGS, SCRIPT = 0, 8, 16, 24
"""A code point's kind has four bytes, which start at these bits.

Its sign is its small form if it is visible ASCII, OTHER_ZERO or OTHER_DIGIT for any other digit, and otherwise what
NUMBER_SIGNS gives it, or 0. Its sort is one of those below, or 0. `rules.py` has its flags. Its script is a number,
and 0 for all but letters.
"""
CASED, KANA_OR_IDEOGRAPH, OTHER_LETTER, DIGIT_OR_UNDERSCORE, COMBINING, HASH_SIGN = range(1, 7)
OTHER_ZERO, OTHER_DIGIT = 1, 2
NUMBER_SIGNS = {"，": 3, "\u066c": 3, "．": 4, "：": 4, "\u066b": 4, "＋": 5, "－": 6, "（": 7, "）": 8}
"""Full-width and Arabic digits are written with these. They are not read as ASCII, because each ends an address."""

_SETS: list[str] = []


def _set_of(signs: str) -> int:
    """Return the bit that stands for a new set of signs."""
    _SETS.append(signs.translate({ord(wide): sign for wide, sign in NUMBER_SIGNS.items()}))
    return 1 << len(_SETS) - 1


def _signs(text: str) -> NDArray[np.uint8]:
    return np.array(list(text.encode()), np.uint8)


_ALPHANUMERIC = ascii_lowercase + digits
_LETTER = _set_of(ascii_lowercase)
_ASCII_DIGIT = _set_of(digits)
_DIGIT = _set_of(digits + chr(OTHER_ZERO) + chr(OTHER_DIGIT))
_ZERO = _set_of("0" + chr(OTHER_ZERO))
_IN_URL = _set_of(_ALPHANUMERIC + "!#$%&'*+,-./:;=?@[]_~")
_ENDS_URL = _set_of(_ALPHANUMERIC + "/=_#-")
_IN_MAILBOX = _set_of(_ALPHANUMERIC + "_.%+-")
_IN_DOMAIN = _set_of(_ALPHANUMERIC + "-")
_PLUS = _set_of("+＋")
_HYPHEN = _set_of("-－")
_OPENING = _set_of("(（")
_CLOSING = _set_of(")）")
_POINT = _set_of(".:．")
_SETS_OF_SIGN = np.array([sum(1 << bit for bit, signs in enumerate(_SETS) if chr(n) in signs) for n in range(128)])

_HTTP, _HTTPS, _FTP, _WWW = map(_signs, ("http://", "https://", "ftp://", "www."))
_LEFT_BRACKET, _RIGHT_BRACKET, _AT, _DOT, _COMMA = b"()@.,"
_WIDE_COMMA = NUMBER_SIGNS["，"]

_LONGEST_BRACKETED = 200
_LONGEST_MAILBOX, _LONGEST_LABEL, _MOST_LABELS, _LONGEST_SUFFIX = 64, 63, 8, 24
_LONGEST_AREA_CODE, _FEWEST_DIGITS, _MOST_DIGITS = 4, 7, 13
_UNLIMITED = 1 << 31


def find_matches(kinds: Kinds, size: int, wanted: int, resumes: NDArray[np.int64], ends: NDArray[np.int32]) -> None:
    """Note the longest match from each position, of the patterns whose bits are wanted. None overlaps its own."""
    for pattern in range(PATTERNS):
        resumes[pattern] = 0
    for start in range(size):
        ends[start] = 0
        if _sign(kinds, start) == 0 and _sort(kinds, start) != HASH_SIGN:
            continue
        for pattern in range(PATTERNS):
            if wanted >> pattern & 1 and start >= resumes[pattern]:
                end = _match_end(pattern, kinds, start)
                resumes[pattern] = end
                ends[start] = max(ends[start], end)


def _match_end(pattern: int, kinds: Kinds, start: int) -> int:
    if pattern == URL:
        return _url_end(kinds, start)
    if pattern == EMAIL:
        return _email_end(kinds, start)
    if pattern == HASHTAG:
        return _hashtag_end(kinds, start)
    if pattern == PHONE:
        return _phone_end(kinds, start)
    return _number_end(kinds, start)


def _url_end(kinds: Kinds, start: int) -> int:
    """Match a web address, less any closing punctuation. A closing bracket is part of it only if it opened there."""
    at = max(_after(kinds, start, _HTTP), _after(kinds, start, _HTTPS), _after(kinds, start, _FTP))
    if at == 0 and not _is_in(kinds, start - 1, _LETTER | _ASCII_DIGIT):
        at = _after(kinds, start, _WWW)
    end = 0
    while at:
        if _is_in(kinds, at, _ENDS_URL):
            end = at + 1
        elif _sign(kinds, at) == _LEFT_BRACKET:
            at = _run_end(kinds, at + 1, _IN_URL, _LONGEST_BRACKETED)
            if _sign(kinds, at) != _RIGHT_BRACKET:
                break
            end = at + 1
        elif not _is_in(kinds, at, _IN_URL):
            break
        at += 1
    return end


def _email_end(kinds: Kinds, start: int) -> int:
    if _is_in(kinds, start - 1, _IN_MAILBOX):
        return 0
    at = _run_end(kinds, start, _IN_MAILBOX, _LONGEST_MAILBOX)
    if at == start or _sign(kinds, at) != _AT:
        return 0
    end = 0
    for _ in range(_MOST_LABELS):
        label_start = at + 1
        at = _run_end(kinds, label_start, _IN_DOMAIN, _LONGEST_LABEL)
        if at == label_start or _sign(kinds, at) != _DOT:
            break
        suffix_end = _run_end(kinds, at + 1, _LETTER, _LONGEST_SUFFIX)
        if suffix_end - at > 2:
            end = suffix_end
    return end


def _hashtag_end(kinds: Kinds, start: int) -> int:
    """Match a hashtag. The sign of C# starts none. After kana or an ideograph, a second sign closes the tag."""
    if _sort(kinds, start) != HASH_SIGN or _sort(kinds, start - 1) == CASED:
        return 0
    if not CASED <= _sort(kinds, start + 1) <= DIGIT_OR_UNDERSCORE:
        return 0
    end = start + 2
    while CASED <= _sort(kinds, end) <= COMBINING:
        end += 1
    is_closed = _sort(kinds, end) == HASH_SIGN and _sort(kinds, end - 1) == KANA_OR_IDEOGRAPH
    return end + 1 if is_closed else end


def _phone_end(kinds: Kinds, start: int) -> int:
    at = _phone_prefix_end(kinds, start)
    if at == 0:
        return 0
    end = 0
    for count in range(1, _MOST_DIGITS + 1):
        if _is_in(kinds, at, _HYPHEN):
            at += 1
        if not _is_in(kinds, at, _DIGIT):
            break
        at += 1
        if count >= _FEWEST_DIGITS and not _is_in(kinds, at, _DIGIT):
            end = at
    return end


def _phone_prefix_end(kinds: Kinds, start: int) -> int:
    """Match how a phone number starts: a plus or a zero and then a digit, or an area code in brackets."""
    if _is_in(kinds, start - 1, _DIGIT):
        return 0
    if _is_in(kinds, start, _PLUS | _ZERO) and _is_in(kinds, start + 1, _DIGIT):
        return start + 2
    if _is_in(kinds, start, _OPENING) and _is_in(kinds, start + 1, _ZERO):
        at = _run_end(kinds, start + 1, _DIGIT, _LONGEST_AREA_CODE)
        if at > start + 2 and _is_in(kinds, at, _CLOSING):
            return at + 1
    return 0


def _number_end(kinds: Kinds, start: int) -> int:
    end = _run_end(kinds, start, _DIGIT, _UNLIMITED)
    if end == start:
        return 0
    while _separates_thousands(kinds, end) and _run_end(kinds, end + 1, _DIGIT, 4) == end + 4:
        end += 4
    while _is_in(kinds, end, _POINT) and _is_in(kinds, end + 1, _DIGIT):
        end = _run_end(kinds, end + 1, _DIGIT, _UNLIMITED)
    return end


def _separates_thousands(kinds: Kinds, at: int) -> bool:
    """Say whether this is a number's comma. A full-width one after an ASCII digit belongs to the sentence."""
    sign = _sign(kinds, at)
    return sign == _COMMA or (sign == _WIDE_COMMA and not _is_in(kinds, at - 1, _ASCII_DIGIT))


def _after(kinds: Kinds, start: int, signs: NDArray[np.uint8]) -> int:
    """Return where these signs end if they stand at `start`, or else 0."""
    for place in range(len(signs)):
        if _sign(kinds, start + place) != signs[place]:
            return 0
    return start + len(signs)


def _run_end(kinds: Kinds, start: int, sets: int, longest: int) -> int:
    end = start
    while end - start < longest and _is_in(kinds, end, sets):
        end += 1
    return end


def _is_in(kinds: Kinds, at: int, sets: int) -> bool:
    return _SETS_OF_SIGN[_sign(kinds, at)] & sets != 0


def _sign(kinds: Kinds, at: int) -> int:
    return kinds[at] >> SIGN & 0xFF


def _sort(kinds: Kinds, at: int) -> int:
    return kinds[at] >> SORT & 0xFF
