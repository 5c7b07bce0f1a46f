"""Recognises text that was decoded with the wrong encoding before it was saved."""

import codecs
import re

_MISTAKEN_ENCODINGS = ("latin-1", "cp1252", "cp874", "cp932", "gbk", "mac_roman", "cp437", "cp1250", "cp1251")
_JUDGED_CHARACTERS = 90
_FEWEST_RESTORED = 4
_THREE_BYTES_OF_UTF8 = re.compile(rb"[\xe0-\xef][\x80-\xbf]{2}")
_LOST_BYTE = re.compile("[\x80-\x9f\ufffd]")  # what becomes of a byte that the encoding has no letter for
_LATIN_1_RUN = re.compile("[\x80-\xff]{6,}|(?:[\x82\x83‚ƒ].){4,}")  # the second is kana in Shift JIS


def encoding_mistaken_for_utf8(text: str) -> str | None:
    """Gives the encoding in which the text's UTF-8 was read by mistake, if it was."""
    start = text[:_JUDGED_CHARACTERS]
    if start.isascii():
        return None
    pieces = _LOST_BYTE.split(start)
    readings = {name: b"\x81".join(piece.encode(name, "ignore") for piece in pieces) for name in _MISTAKEN_ENCODINGS}
    restored = {name: _THREE_BYTES_OF_UTF8.findall(data) for name, data in readings.items()}
    likeliest = max(restored, key=lambda name: len(restored[name]))
    data = readings[likeliest]
    high_bytes = len(data) - len(data.decode("ascii", "ignore"))
    foreign_characters = len(start) - len(start.encode("ascii", "ignore"))
    is_mostly_utf8 = 3 * len(restored[likeliest]) >= 0.7 * max(high_bytes, foreign_characters)
    return likeliest if is_mostly_utf8 and len(set(restored[likeliest])) >= _FEWEST_RESTORED else None


def can_be_restored(text: str, encoding: str) -> bool:
    """Says whether the text, read in this encoding by mistake, still has all the bytes of its UTF-8."""
    try:
        codecs.getincrementaldecoder("utf-8")().decode(text.encode(encoding))  # its end may have been cut off
    except UnicodeError:
        return False
    return True


def is_garbled_latin_1(text: str) -> bool:
    """Says whether the text has a run of accented letters and signs, as TIS-620 or GBK gives and no language has."""
    return any(len(set(run)) >= _FEWEST_RESTORED + 1 for run in _LATIN_1_RUN.findall(text[:_JUDGED_CHARACTERS]))
