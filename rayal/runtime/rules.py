"""Rules overrule a model's breaks in production.

`script` and `space` add their breaks first. Then each dictionary word and each match of a pattern is cut as it says.
Where those overlap, the one that starts first wins, then the longer, and then the dictionary word.

The two loops are plain Python over arrays. A package runs them as they are, and rayal compiles them.
"""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

BUILT_IN = ("url", "email", "hashtag", "phone", "number", "script", "space")

SIGN, SORT, FLAGS, SCRIPT = range(4)
"""A code point's kind has these four bytes.

Its sign is itself if it is visible ASCII, 1 for any other zero, 2 for any other digit, and otherwise what NUMBER_SIGNS
gives it, or 0. Its sort is `a` for a cased letter, `c` for kana or an ideograph, `l` for another letter, `m` for a
mark, `0` for a digit or an underscore, `#` for a hash sign, and otherwise 0. Its script is a number, and 0 for all but
letters.
"""
HOLDS_NEXT, HOLDS_LAST, SPACED, BLANK, ON_THE_LAST = 1, 2, 4, 8, 16
"""These flags are of a leading vowel, a following one, a digit or a cased letter, white space, and a mark."""

NUMBER_SIGNS = {"，": 3, "\u066c": 3, "．": 4, "：": 4, "\u066b": 4, "＋": 5, "－": 6, "（": 7, "）": 8}
"""Full-width and Arabic digits are written with these. They are not read as ASCII, because each ends an address."""

_DIGIT = r"[0-9\x01\x02]"
_COMMA = r"(?:,|(?<![0-9])\x03)"  # after an ASCII digit, a full-width comma is the sentence's
_PHONE_START = rf"(?:[+\x05]{_DIGIT}|[(\x07][0\x01]{_DIGIT}{{1,3}}[)\x08]|[0\x01]{_DIGIT})"
_URL_START = r"(?:(?:https?|ftp)://|(?<![a-z0-9])www\.)"
_IN_URL = r"[!#-'*-;=?-\[\]_a-z~]"
_BRACKETED = rf"\({_IN_URL}{{0,200}}\)"  # only a bracket that opens inside an address closes inside it
# Each pattern is bounded, or can start only at the start of a run, so that matching takes linear time.
PATTERNS = {
    "url": (SIGN, rf"{_URL_START}(?:{_IN_URL}|{_BRACKETED})*(?:[a-z0-9/=_#-]|{_BRACKETED})"),
    "email": (SIGN, r"(?<![\w.%+-])[\w.%+-]{1,64}@(?:[a-z0-9-]{1,63}\.){1,8}[a-z]{2,24}"),
    "hashtag": (SORT, r"#(?<!a#)[0acl][0aclm]*(?:(?<=c)#)?"),
    "phone": (SIGN, rf"(?<!{_DIGIT}){_PHONE_START}(?:[-\x06]?{_DIGIT}){{7,13}}(?!{_DIGIT})"),
    "number": (SIGN, rf"{_DIGIT}+(?:{_COMMA}{_DIGIT}{{3}}(?!{_DIGIT}))*(?:[.:\x04]{_DIGIT}+)*"),
}  # fmt: skip
"""Each pattern reads one byte of the kinds, in either letter case. It is valid in JavaScript too."""


class RuleData(NamedTuple):
    """Some rules as arrays. The dictionary's entries lie end to end."""

    kind_pages: NDArray[np.uint16]
    kinds: NDArray[np.uint32]
    """The kind of a code is `kinds[kind_pages[code // PAGE], code % PAGE]`."""
    entry_codes: NDArray[np.uint32]
    entry_breaks: NDArray[np.bool_]
    entry_offsets: NDArray[np.int64]
    built_in: NDArray[np.bool_]
    """This says which of BUILT_IN are on."""


def interpreted(loop: Callable[..., None], *arrays: NDArray[Any]) -> None:
    loop(*(array.data for array in arrays))


class Ruler:
    """Applies some rules. `run` calls one of the loops."""

    def __init__(self, data: RuleData, run: Callable[..., None] = interpreted) -> None:
        self._data, self._run, on = data, run, dict(zip(BUILT_IN, data.built_in.tolist(), strict=True))
        self._kinds = data.kinds[data.kind_pages].reshape(-1)
        self._adds = np.array([on["script"], on["space"]])
        self._patterns: dict[int, list[re.Pattern[bytes]]] = {}
        for byte, pattern in (PATTERNS[name] for name in PATTERNS if on[name]):
            self._patterns.setdefault(byte, []).append(re.compile(pattern.encode(), re.IGNORECASE))
        self._trie = np.zeros(2 << int(len(data.entry_codes) + 1).bit_length() + 1, np.int64)
        run(build_trie, data.entry_codes, data.entry_offsets, self._trie)

    def apply(
        self, codes: NDArray[np.uint32], offsets: NDArray[np.int64], allowed: NDArray[np.bool_], breaks: Any
    ) -> None:
        """Change the breaks of texts that lie end to end. `allowed` says after which code points one can fall."""
        kinds, ends, edges = self._kinds.take(codes), np.zeros(len(codes), np.int32), np.empty(len(codes), np.bool_)
        for byte, patterns in self._patterns.items():
            signs = (kinds >> 8 * byte).astype(np.uint8).tobytes()
            if byte == SIGN or b"#" in signs:
                _match(patterns, np.frombuffer(signs, np.uint8), offsets, ends)
        self._run(
            settle, codes, offsets, kinds, allowed, self._adds, ends, self._trie, self._data.entry_breaks, edges, breaks
        )


def _match(patterns: list[re.Pattern[bytes]], signs: NDArray[np.uint8], offsets: NDArray[np.int64], ends: Any) -> None:
    """Note where the longest match from each code point ends. Only the runs of signs are read, with a 0 before each."""
    if not len(at := (signs != 0).nonzero()[0]):
        return
    is_first = np.zeros(len(signs) + 1, np.bool_)
    is_first[offsets] = True
    places = np.arange(len(at)) + np.cumsum(is_first[at] | (signs[at - 1] == 0))
    runs, origins = np.zeros(places[-1] + 1, np.uint8), np.zeros(places[-1] + 1, np.int64)
    runs[places], origins[places] = signs[at], at
    text = runs.tobytes()
    if spans := [found.span() for pattern in patterns for found in pattern.finditer(text)]:
        starts, stops = np.array(spans).T
        np.maximum.at(ends, origins[starts], origins[stops - 1] + 1)


def build_trie(codes: Any, offsets: Any, trie: Any) -> None:
    """Fill a hash table of edges. A slot has a key, and then where in `codes` the entry ends that ends there."""
    for entry in range(len(offsets) - 1):
        state = 0
        for at in range(offsets[entry], offsets[entry + 1]):
            key = (state + 1) << 21 | codes[at]
            slot = (state * 0x9E3779B1 + codes[at] * 0x85EBCA6B) >> 9 & (len(trie) - 2)
            while trie[slot] != 0 and trie[slot] != key:
                slot = (slot + 2) & (len(trie) - 2)
            trie[slot], state = key, slot + 1
        trie[state] = offsets[entry + 1]


def settle(
    codes: Any, offsets: Any, kinds: Any, allowed: Any, adds: Any, ends: Any, trie: Any, entry_breaks: Any, edges: Any,
    breaks: Any,
) -> None:  # fmt: skip
    """`edges` is room for whether a word can end at each code point: not at a bound vowel, nor inside `s24`."""
    for row in range(len(offsets) - 1):
        first, last, script = offsets[row], offsets[row + 1], 0
        for at in range(first, last - 1):
            own, following, next_script = (
                kinds[at] >> 8 * FLAGS,
                kinds[at + 1] >> 8 * FLAGS,
                kinds[at + 1] >> 8 * SCRIPT,
            )
            edges[at] = allowed[at] & (own & HOLDS_NEXT | following & HOLDS_LAST | own & following & SPACED == 0)
            script = script if own & ON_THE_LAST else kinds[at] >> 8 * SCRIPT
            changes_script = (script != next_script) & (script != 0) & (next_script != 0)
            breaks[at] |= allowed[at] & (adds[0] & changes_script | adds[1] & ((own ^ following) & BLANK != 0))
        start = first
        while start < last:
            end, entry, state = ends[start], 0, 0
            for at in range(start, last if start == first or edges[start - 1] else start):
                key = (state + 1) << 21 | codes[at]
                slot = (state * 0x9E3779B1 + codes[at] * 0x85EBCA6B) >> 9 & (len(trie) - 2)
                while trie[slot] != 0 and trie[slot] != key:
                    slot = (slot + 2) & (len(trie) - 2)
                if trie[slot] == 0:
                    break
                state = slot + 1
                if trie[state] and at + 1 >= end and (at + 1 == last or edges[at]):
                    end, entry = at + 1, trie[state]
            if end:
                for at in range(start, end - 1):
                    breaks[at] = entry != 0 and entry_breaks[entry - end + at]
                if start > first and edges[start - 1]:
                    breaks[start - 1] = True
                if end < last and edges[end - 1]:
                    breaks[end - 1] = True
            start = max(end, start + 1)
