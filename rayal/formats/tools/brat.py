"""Reads brat's documents, each of which is a `.txt` file with its spans in an `.ann` file of the same name."""

import io
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import IO, NamedTuple

from rayal.errors import RowError, bad_file
from rayal.formats.format import Format, Record
from rayal.formats.tools.spans import from_spans
from rayal.io.source import Source, check_decoded
from rayal.storage import files

SETTINGS = ("annotation.conf", "visual.conf", "tools.conf", "kb_shortcuts.conf")
"""These files describe a collection, and hold no labels."""

_SPAN = re.compile(r"T\S*\t\S+ (\d{1,12}) (\d{1,12})\t(.*)")
_OTHER_ANNOTATION = re.compile(r"[RENAM#*]\S*\t")
_LINE = re.compile(r"[^\r\n]+")


class _Span(NamedTuple):
    line: int
    start: int
    end: int
    text: str


class _Document(io.BytesIO):
    """An `.ann` file's bytes, with those of its text."""

    def __init__(self, spans: bytes, text: bytes) -> None:
        super().__init__(spans)
        self.text = text


def text_beside(name: str) -> str | None:
    """Gives the name of the text that an `.ann` file is about, or None for any other file."""
    return name[:-3] + ("TXT" if name.endswith("ANN") else "txt") if name.lower().endswith(".ann") else None


def paired(name: str, members: Iterable[tuple[str, IO[bytes]]], may_open: bool) -> Iterator[tuple[str, IO[bytes]]]:
    """Joins each `.ann` member of a file to the text that follows it. With `may_open`, that may be a file beside it."""
    waiting: dict[str, tuple[str, bytes]] = {}
    for member, stream in members:
        if text := text_beside(member):
            waiting[text] = member, stream.read()
        elif spans := waiting.pop(member, None):
            yield spans[0], _Document(spans[1], stream.read())
        else:
            yield member, stream
    for text, (member, data) in waiting.items():
        is_beside = may_open and member == name and files.exists(text)
        yield member, _Document(data, files.read(text)) if is_beside else io.BytesIO(data)


def read(source: Source) -> Iterator[Record]:
    """Gives a record for each line of the text. One that has spans is numbered by the line of the first."""
    if not isinstance(source.stream, _Document):
        remedy = "Keep the two in one folder or in one zip. A campaign's delivery must be the zip"
        raise bad_file(source.name, "brat's spans need their text, a `.txt` file of the same name", remedy)
    text = replace(source, stream=io.BytesIO(source.stream.text))
    spans = list(_spans(source))
    if not spans:
        return
    lines = list(_LINE.finditer(_as_annotated(text, spans)))
    line_starts = [line.start() for line in lines]
    spans_by_line = defaultdict(list)
    for span in spans:
        spans_by_line[bisect_right(line_starts, span.start) - 1].append(span)
    for place, line in enumerate(lines):
        if spans_by_line[place] or not line[0].isspace():
            yield _record(line[0], line.start(), spans_by_line[place])


def _record(text: str, offset: int, spans: Sequence[_Span]) -> Record:
    number = spans[0].line if spans else 1
    words = [(span.start - offset, span.end - offset) for span in spans]
    try:
        return Record(number, check_decoded(text), from_spans(text, words) if words else None)
    except RowError as problem:
        return Record(number, problem=problem)


def _spans(source: Source) -> Iterator[_Span]:
    for number, line in source.numbered():
        if span := _SPAN.fullmatch(line):
            yield _Span(number, int(span[1]), int(span[2]), span[3])
        elif not _OTHER_ANNOTATION.match(line):
            cause = "this is not a brat span with one start and one end"
            raise bad_file(source.name, cause, "Mark each word in one piece, on one line", number)


def _as_annotated(source: Source, spans: Sequence[_Span]) -> str:
    """Gives the text as the offsets count it. It may have gained a byte-order mark or other line ends since."""
    saved = source.text()
    unix = saved.replace("\r\n", "\n")
    for mark, text in product(("", "\ufeff"), (saved, unix, unix.replace("\n", "\r\n"))):
        annotated = mark + text
        if all(_fits(span, annotated) for span in spans):
            # A line end keeps the mark's place in the offsets, and is part of no sentence.
            return "\n" + annotated[1:] if annotated.startswith("\ufeff") else annotated
    wrong = next(span for span in spans if not _fits(span, saved))
    cause = "the span's text is not what its offsets point at in the `.txt` file"
    raise bad_file(source.name, cause, "Put back the text as it was annotated", wrong.line)


def _fits(span: _Span, text: str) -> bool:
    return span.end <= len(text) and text[span.start : span.end].rstrip() == span.text.rstrip()


FORMAT = Format(extensions=(".ann",), read=read)
