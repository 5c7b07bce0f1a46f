"""Turns a file's bytes into lines of text, however they were saved."""

import codecs
import io
import math
import re
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from typing import IO

from rayal.errors import InputError, bad_file
from rayal.formats.record import RowError

MAX_LINE = 16_000_000
"""A line of a file may have this many characters, markup included."""

_SAMPLE = 1 << 20
_MARKS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_LONG_SAMPLE = 2048
_HEAD_LINES, _HEAD_CHARACTERS = 1000, 100_000
_UNMARKED = ["utf_8", "utf_16_le", "utf_16_be", "cp874"]
_THAI_MARK = re.compile("[\u0e31\u0e34-\u0e3a\u0e47-\u0e4e]")
_SEATED_MARK = re.compile(f"(?<=[\u0e01-\u0e2e]){_THAI_MARK.pattern}|(?<=[\u0e31\u0e34-\u0e39])[\u0e48-\u0e4c]")
_NOT_THAI_OR_LATIN = re.compile("[^\0-\xff\u0e00-\u0e7f]")
# KyTea's notation puts a hyphen between a consonant and its mark, and other layouts put the consonant's tag.
_BETWEEN_LETTERS = re.compile(r"-|[\t /_][BMIES](?:-\w+)?[\s|]+", re.ASCII)
_UNDECODED = re.compile("[\ud800-\udfff]")
_ENCODING_REMEDY = "Save the file as UTF-8, or name its encoding with --encoding"

# Whatever the encoding, a byte that does not decode becomes a lone surrogate, so that its line can be named.
codecs.register_error("rayal-mark", lambda error: ("\udcff", error.end))


@dataclass(frozen=True)
class Source:
    """An open file that is to be read, with what the user has said about it."""

    name: str
    stream: IO[bytes]
    encoding: str | None = None
    """This is for a file that is not plainly in an encoding that rayal recognises."""

    def lines(self) -> Generator[str, None, None]:
        """Yields the lines with their ends. Only LF, CRLF and CR end a line."""
        reader = io.BufferedReader(self.stream, _SAMPLE)  # type: ignore[type-var]
        try:
            text = io.TextIOWrapper(reader, self.encoding_of(reader.peek(_SAMPLE)), "rayal-mark", newline="")
        except InputError:
            reader.detach()  # or it would close the stream
            raise
        try:
            for number, line in enumerate(iter(lambda: text.readline(MAX_LINE + 1), ""), 1):
                if len(line) > MAX_LINE:
                    cause = f"the line is longer than the limit of {MAX_LINE:,} characters"
                    raise bad_file(self.name, cause, "Put one sentence on each line", number)
                yield line.removeprefix("\ufeff")  # joined files have a mark at the start of each part
        finally:
            if not text.closed:
                text.detach().detach()

    def bare_lines(self) -> Generator[str, None, None]:
        """Yields every line, without its end."""
        with closing(self.lines()) as lines:
            yield from (line.rstrip("\r\n") for line in lines)

    def numbered(self) -> Iterator[tuple[int, str]]:
        """Yields the lines that are not blank, with their numbers and without their ends."""
        for number, line in enumerate(self.lines(), 1):
            if line and not line.isspace():
                yield number, line.rstrip("\r\n")

    def text(self) -> str:
        data = self.stream.read()
        return data.decode(self.encoding_of(data[:_SAMPLE]), "rayal-mark").removeprefix("\ufeff")

    def encoding_of(self, sample: bytes) -> str:
        """Gives the encoding of the file that starts with these bytes."""
        marked = next((name for mark, name in _MARKS if sample.startswith(mark)), None)
        try:
            name = marked or (_if_needed(self.encoding, sample) if self.encoding else _unmarked(self.name, sample))
            b"abcd".decode(name, "rayal-mark")  # refuses codecs that are not for text
            if not marked and name in ("utf-16", "utf-32"):
                return (
                    f"{name}-be" if sample[::2].count(0) > sample[1::2].count(0) and name == "utf-16" else f"{name}-le"
                )
            return name
        except (LookupError, UnicodeError):
            raise bad_file(self.name, f"{self.encoding!r} is not an encoding", "Correct --encoding") from None


def with_head(lines: Iterator[str]) -> tuple[list[str], Iterator[str]]:
    """Gives the first lines, from which a file's habits are judged, and then all the lines from the start."""
    head, size = list[str](), 0
    for line in lines:
        head.append(line)
        if (size := size + len(line)) >= _HEAD_CHARACTERS or len(head) >= _HEAD_LINES:
            break
    return head, chain(head, lines)


def is_decoded(text: str) -> bool:
    return not _UNDECODED.search(text)


def check_decoded(text: str) -> str:
    """Gives the text back, unless some of its bytes did not decode."""
    if not is_decoded(text):
        raise RowError("it has bytes that are not text in the file's encoding", _ENCODING_REMEDY)
    return text


def _if_needed(stated: str, sample: bytes) -> str:
    """Gives the stated encoding, unless this file is plainly in another: the user may have named it for a neighbour."""
    stated, as_utf8 = codecs.lookup(stated).name, sample.decode("utf-8", "replace")
    is_wide, has_controls = stated.startswith(("utf-16", "utf-32")), not _is_credible("utf_8", as_utf8)
    bad = as_utf8.count("\ufffd")
    good = len(as_utf8) - len(as_utf8.encode("ascii", "ignore")) - bad
    if not has_controls and (good > 5 * bad or (is_wide and not bad and b"\n" in sample and b"\0" not in sample)):
        return "utf-8"
    fits = is_wide or (not has_controls and is_decoded(_uncut(sample).decode(stated, "rayal-mark")))
    return stated if fits else _recognised(sample) or stated


def _unmarked(name: str, sample: bytes) -> str:
    """Gives the encoding of a file that states none. One that fits none is UTF-8, so that its bad lines are named."""
    encoding = _recognised(sample)
    if encoding is None and (b"\0" in sample or b"\x0e" in sample):  # signs of damaged UTF-16
        raise bad_file(name, "it is not text in UTF-8, UTF-16 or cp874, or it is damaged", _ENCODING_REMEDY)
    return encoding or "utf-8"


def _recognised(sample: bytes) -> str | None:
    from charset_normalizer import from_bytes

    # How odd the text looks ranks the encodings and rules none out, since social media looks odd in any of them.
    matches = from_bytes(_uncut(sample), cp_isolation=_UNMARKED, threshold=math.inf, preemptive_behaviour=False)
    return next((codecs.lookup(m.encoding).name for m in matches if _is_credible(m.encoding, str(m))), None)


def _uncut(sample: bytes) -> bytes:
    """Ends a long sample after a pair of ASCII bytes, which is between two characters in every encoding tried."""
    ends = range(len(sample) // 2 * 2, _LONG_SAMPLE, -2)
    return sample[: next((end for end in ends if sample[end - 2 : end].isascii()), None)]


def _is_credible(encoding: str, text: str) -> bool:
    """Says whether a decoding makes sense. GBK, Latin-1 and UTF-8 with a stray byte also decode as cp874 or UTF-16."""
    if encoding == "cp874":  # in real Thai, vowel signs and tone marks sit on consonants
        text = _BETWEEN_LETTERS.sub("", text)
        return 0 < 0.9 * len(_THAI_MARK.findall(text)) <= len(_SEATED_MARK.findall(text))
    if encoding == "utf_8":  # Thai or ASCII in UTF-16 is valid UTF-8 too, with 0x0E or 0x00 for every other byte
        return len(text) < 8 or 3 * (text.count("\0") + text.count("\x0e")) <= len(text)
    return len(text) >= 4 and 2 * len(_NOT_THAI_OR_LATIN.findall(text)) < len(text)
