"""Reads brat's documents, each of which is a `.txt` file with its spans in an `.ann` file of the same name."""

import io
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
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
    if not (spans := list(_spans(source))):
        return
    lines = list(_LINE.finditer(_as_annotated(text, spans)))
    starts, by_line = [line.start() for line in lines], defaultdict(list)
    for span in spans:
        by_line[bisect_right(starts, span.start) - 1].append(span)
    for place, line in enumerate(lines):
        own = by_line[place]
        number, pairs = own[0].line if own else 1, [(one.start - line.start(), one.end - line.start()) for one in own]
        try:
            if own or not line[0].isspace():
                yield Record(number, check_decoded(line[0]), from_spans(line[0], pairs) if own else None)
        except RowError as problem:
            yield Record(number, problem=problem)


def _spans(source: Source) -> Iterator[_Span]:
    for number, line in source.numbered():
        if found := _SPAN.fullmatch(line):
            yield _Span(number, int(found[1]), int(found[2]), found[3])
        elif not _OTHER_ANNOTATION.match(line):
            cause = "this is not a brat span with one start and one end"
            raise bad_file(source.name, cause, "Mark each word in one piece, on one line", number)


def _as_annotated(source: Source, spans: Sequence[_Span]) -> str:
    """Gives the text as the offsets count it. It may have gained a byte-order mark or other line ends since."""
    saved = source.text()
    unix = saved.replace("\r\n", "\n")
    for text in (mark + one for mark in ("", "\ufeff") for one in (saved, unix, unix.replace("\n", "\r\n"))):
        if all(_fits(span, text) for span in spans):
            return text.replace("\ufeff", "\n", text.startswith("\ufeff"))
    wrong = next(span for span in spans if not _fits(span, saved))
    cause = "the span's text is not what its offsets point at in the `.txt` file"
    raise bad_file(source.name, cause, "Put back the text as it was annotated", wrong.line)


def _fits(span: _Span, text: str) -> bool:
    return span.end <= len(text) and text[span.start : span.end].rstrip() == span.text.rstrip()


FORMAT = Format(extensions=(".ann",), read=read)
