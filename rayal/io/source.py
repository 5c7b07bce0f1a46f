"""Turns a file's bytes into lines of text, however they were saved."""

import codecs
import io
import re
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from typing import IO

from rayal.errors import InputError, RowError, bad_file

MAX_LINE = 16_000_000
"""A line of a file may have this many characters, markup included."""

_SAMPLE = 1 << 20
_HEAD_LINES, _HEAD_CHARACTERS = 1000, 100_000
_THAI = {"CP874", "TIS-620"}
_UNMARKED = ("utf-16-le", "utf-16-be")
_LEAST_CONFIDENCE, _LEAD = 0.02, 3
"""Thai is taken only if it is this many times as likely as any other encoding."""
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

    def lines(self, keeps_marks: bool = False) -> Generator[str, None, None]:
        """Yields the lines with their ends. Only LF, CRLF and CR end one, and none starts with a byte-order mark."""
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
                yield line if keeps_marks else line.removeprefix("\ufeff")  # each part of a joined file has one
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
        """Gives the encoding of the file that starts with these bytes.

        One that is recognised wins over --encoding, so that files in two encodings can be given together.
        """
        try:
            stated = codecs.lookup(self.encoding or "utf-8").name
            b"abcd".decode(stated, "rayal-mark")  # refuses codecs that are not for text
        except (LookupError, UnicodeError):
            raise bad_file(self.name, f"{self.encoding!r} is not an encoding", "Correct --encoding") from None
        detected = _beyond_doubt(sample)
        # With no byte-order mark, only a line end confirms the guess at the byte order.
        if detected in _UNMARKED and {*"\r\n"}.isdisjoint(sample.decode(detected, "replace")):
            if not self.encoding:
                raise bad_file(self.name, "it seems to be UTF-16, in an unknown byte order", _ENCODING_REMEDY)
            detected = None
        return detected or {"utf-16": "utf-16-le", "utf-32": "utf-32-le"}.get(stated, stated)


def with_head(lines: Iterator[str]) -> tuple[list[str], Iterator[str]]:
    """Gives the first lines, from which a file's habits are judged, and then all the lines from the start."""
    head: list[str] = []
    size = 0
    for line in lines:
        head.append(line)
        size += len(line)
        if size >= _HEAD_CHARACTERS or len(head) >= _HEAD_LINES:
            break
    return head, chain(head, lines)


def is_decoded(text: str) -> bool:
    return not _UNDECODED.search(text)


def check_decoded(text: str) -> str:
    """Gives the text back, unless some of its bytes did not decode."""
    if not is_decoded(text):
        raise RowError("it has bytes that are not text in the file's encoding", _ENCODING_REMEDY)
    return text


def _beyond_doubt(sample: bytes) -> str | None:
    """Gives the encoding if it is Unicode or is clearly Thai. Any other must be named, since short files mislead."""
    import chardet

    best, *others = chardet.detect_all(sample, ignore_threshold=True)
    name = best["encoding"] or ""
    if name.lower().startswith("utf-") and name.lower() != "utf-7":
        return name
    rival = max((guess["confidence"] for guess in others if guess["encoding"] not in _THAI), default=0)
    return "cp874" if name in _THAI and best["confidence"] >= max(_LEAST_CONFIDENCE, _LEAD * rival) else None
