"""A file's bytes, as lines of text however they were saved."""

import codecs
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

from rayal.errors import bad_file
from rayal.formats.record import RowError

MAX_LINE = 16_000_000
"""Characters in one line of a file, markup included."""

_SAMPLE = 1 << 20
_MARKS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_UNDECODED = re.compile("[\ud800-\udfff]")
_ENCODING_REMEDY = "Save the file as UTF-8, or name its encoding with --encoding"

# Whatever the encoding, a byte that does not decode becomes a lone surrogate, so that its line can be named.
codecs.register_error("rayal-mark", lambda error: ("\udcff", error.end))


@dataclass(frozen=True)
class Source:
    name: str
    stream: IO[bytes]
    encoding: str | None = None
    format_stated: bool = False
    """The user has named the file's format, so it is not refused for looking like another."""

    def lines(self) -> Iterator[str]:
        """Lines with their ends. Only LF, CRLF and CR end a line."""
        reader = io.BufferedReader(self.stream, _SAMPLE)  # type: ignore[type-var]
        text = io.TextIOWrapper(reader, self._encoding(reader.peek(_SAMPLE)), "rayal-mark", newline="")
        try:
            for number, line in enumerate(iter(lambda: text.readline(MAX_LINE + 1), ""), 1):
                if len(line) > MAX_LINE:
                    cause = f"the line is longer than the limit of {MAX_LINE:,} characters"
                    raise bad_file(self.name, cause, "Put one sentence on each line", number)
                yield line.removeprefix("\ufeff")  # joined files have a mark at the start of each part
        finally:
            if not text.closed:
                text.detach().detach()

    def numbered(self) -> Iterator[tuple[int, str]]:
        """The lines that are not blank, without their ends."""
        for number, line in enumerate(self.lines(), 1):
            if line and not line.isspace():
                yield number, line.rstrip("\r\n")

    def text(self) -> str:
        data = self.stream.read()
        return data.decode(self._encoding(data[:_SAMPLE]), "rayal-mark").removeprefix("\ufeff")

    def _encoding(self, sample: bytes) -> str:
        marked = next((name for mark, name in _MARKS if sample.startswith(mark)), None)
        try:
            name = marked or (codecs.lookup(self.encoding).name if self.encoding else _unmarked(sample))
            b"abcd".decode(name, "rayal-mark")  # refuses codecs that are not for text
            if not marked and name in ("utf-16", "utf-32"):
                found = _unmarked(sample)
                return found if found.startswith(name) else f"{name}-le"
            return name
        except (LookupError, UnicodeError):
            raise bad_file(self.name, f"{self.encoding!r} is not an encoding", "Correct --encoding") from None


def check_decoded(text: str) -> str:
    if _UNDECODED.search(text):
        raise RowError("it has bytes that are not text in the file's encoding", _ENCODING_REMEDY)
    return text


def _unmarked(sample: bytes) -> str:
    """UTF-8, unless the bytes are plainly UTF-16 or Thai in cp874. No other encoding is ever guessed."""
    # Thai in UTF-16 is also valid UTF-8: every other byte is 0x0E.
    even, odd = (half.count(0) + half.count(0x0E) for half in (sample[::2], sample[1::2]))
    if len(sample) > 7 and max(even, odd) > len(sample) / 4 and min(even, odd) < len(sample) / 40:
        return "utf-16-be" if even > odd else "utf-16-le"
    as_utf8 = sample.decode("utf-8", "replace")
    wide, bad = len(as_utf8) - len(as_utf8.encode("ascii", "ignore")), as_utf8.count("\ufffd")
    if 2 * bad <= wide:
        return "utf-8"
    # In real Thai, vowel signs and tone marks sit on consonants. In GBK or Latin-1 read as Thai they do not.
    as_thai = sample.decode("cp874", "replace")
    marks = len(re.findall("[\u0e31\u0e34-\u0e3a\u0e47-\u0e4e\ufffd]", as_thai))
    seated = len(
        re.findall("(?<=[\u0e01-\u0e2e])[\u0e31\u0e34-\u0e3a\u0e47-\u0e4e]", joined := as_thai.replace("-", ""))
    )
    seated += len(re.findall("(?<=[\u0e31\u0e34-\u0e39])[\u0e48-\u0e4c]", joined))
    return "cp874" if marks and seated >= 0.9 * marks else "utf-8"
