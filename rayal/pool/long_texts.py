"""Cut long texts into rows, at places that are sure to lie between words."""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum, auto
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from rayal.pool.pool import same_name
from rayal.text.packed import Packed

SOURCE, OFFSET = "source", "offset"


_STOPS, _COMMAS = "。｡！？।॥။។៕།๚๛", "，、；：၊"  # these need no space after them
_CLOSERS = "”’」』）》〉】)\\]"
_PLACE = re.compile(rf"(?:[{_STOPS}][{_STOPS}{_CLOSERS}]*|[{_COMMAS}](?![\d{_STOPS}{_CLOSERS}]))\s*|\s+")
_LINE_END = re.compile("[\n\r\v\f\x85\u2028\u2029]")
_AFTER_A_STOP = re.compile(rf"[.!?…؟{_STOPS}][\"'{_CLOSERS}]*\Z")
# Thai, Lao, Burmese and Khmer put a space between phrases, but also beside a repetition mark or a number.
_LETTER = "[\u0e01-\u0e2e\u0e30-\u0e45\u0e47-\u0e4e\u0e81-\u0ec4\u0ec8-\u0ecd\u1000-\u103f\u1780-\u17d3]"
_BETWEEN_PHRASES = re.compile(rf"(?<={_LETTER})\s+{_LETTER}")
# A full stop after a Thai letter, a title or an initial, or before a digit, ends no sentence.
_ABBREVIATED = re.compile(r"(?:[\u0e01-\u0e4e]|\b[A-Z][a-z]?|\bMrs|\.[A-Za-z])\.\Z")
_GOES_ON = re.compile(r"(?<=\.)\s+\d")
_NEVER_FIRST = "ๆฯໆៗ々"
_NO_BREAK_SPACES = "\xa0\u2007\u202f"
_BLOCK_ROWS, _BLOCK_BYTES = 8192, 32 << 20


class _Kind(IntEnum):
    """The kinds of place for a cut, best first."""

    LINE_END = auto()
    SENTENCE_END = auto()
    PHRASE_END = auto()
    """A space between two letters of Thai, Lao, Burmese or Khmer."""
    SPACE = auto()
    CLAUSE_END = auto()
    """A comma that needs no space after it."""
    ABBREVIATION = auto()
    TOO_EARLY = auto()
    """Any place that would leave the row under a third of its size."""


class _Place(NamedTuple):
    """A place for a cut: where one row would end, and where the next would start."""

    end: int
    resume: int
    kind: _Kind


def spans(text: str, size: int) -> Iterator[tuple[int, int]]:
    """Yield each row's start and end. Only whitespace lies between two rows.

    A run with no place for a cut is left whole, however long it is, because any other cut might split a word.
    """
    start = 0
    if len(text) > size:
        allowed = b"\0" + Packed.of([text]).decisions().tobytes()  # whether a break may fall before each code point
        last = allowed.rfind(1, 0, len(text.rstrip()))
        while len(text) - start > size:
            place = _best_place(_places(text, start, allowed, last), start, size)
            if place is None:
                break
            yield start, place.end
            start = place.resume
    yield start, len(text)


def _best_place(places: Iterator[_Place], start: int, size: int) -> _Place | None:
    """Return the last place of the best kind within `size` of the start, or else the first place beyond that."""
    best = None
    best_kind = _Kind.TOO_EARLY
    for place in places:
        length = place.end - start
        if best and length > size:
            break
        kind = place.kind if 3 * length >= size else _Kind.TOO_EARLY
        if kind <= best_kind:
            best = place
            best_kind = kind
    return best


def _places(text: str, start: int, allowed: bytes, last: int) -> Iterator[_Place]:
    """Yield the places after `start`. Each side keeps two characters or more, since a pool would drop a row of one."""
    visible = re.compile(r"\S").search(text, start)
    first = allowed.find(1, visible.end()) if visible else -1
    for match in _PLACE.finditer(text, start):
        end = match.start() + len(match[0].rstrip())
        resume = match.end()
        if resume >= last:
            return
        if 0 <= first < end and allowed[end] and allowed[resume]:
            kind = _kind_of_place(text, match.start(), end, resume)
            if kind is not None:
                yield _Place(end, resume, kind)


def _kind_of_place(text: str, signs_start: int, end: int, resume: int) -> _Kind | None:
    """Judge the punctuation from `signs_start` to `end`, and the whitespace up to `resume`. None forbids a cut."""
    if _LINE_END.search(text, end, resume):
        return _Kind.LINE_END
    has_space = end < resume
    if text[resume] in _NEVER_FIRST or (has_space and not text[end:resume].strip(_NO_BREAK_SPACES)):
        return None
    if _ABBREVIATED.search(text, max(end - 5, 0), end) or _GOES_ON.match(text, end):
        return _Kind.ABBREVIATION
    if _AFTER_A_STOP.search(text, min(signs_start, max(end - 3, 0)), end):
        return _Kind.SENTENCE_END
    if _BETWEEN_PHRASES.match(text, end):
        return _Kind.PHRASE_END
    return _Kind.SPACE if has_space else _Kind.CLAUSE_END


def cut_table(table: pa.Table, file: str, lines: Sequence[int], size: int) -> Iterator[pa.Table]:
    """Cut the texts in column 0. Each row keeps its text's other columns, and gains its source and its offset."""
    others = table.drop_columns([""])
    others = others.rename_columns([_clear_of_ours(name, others.column_names) for name in others.column_names])
    rows_a_block = int(np.clip(_BLOCK_BYTES * len(table) // max(others.nbytes, 1), 1, _BLOCK_ROWS))
    pieces = _pieces(table.column(0), size)
    while block := list(islice(pieces, rows_a_block)):
        rows, offsets, texts = zip(*block, strict=True)
        yield (
            others.take(list(rows))
            .add_column(0, "", pa.array(texts, pa.large_binary()))
            .append_column(SOURCE, pa.array([f"{file}:{lines[row]}" for row in rows], pa.string()))
            .append_column(OFFSET, pa.array(offsets, pa.int64()))
        )


def _pieces(texts: pa.ChunkedArray, size: int) -> Iterator[tuple[int, int, bytes | None]]:
    """Yield each piece's row, offset and bytes. A value that is not text passes whole, to be counted as unusable."""
    for row, value in enumerate(texts):
        data = value.as_py()
        try:
            text = (data or b"").decode()
        except UnicodeDecodeError:
            text = ""
        if len(text) <= size:
            yield row, 0, data
        else:
            yield from ((row, start, text[start:end].encode()) for start, end in spans(text, size))


def _clear_of_ours(name: str, names: Sequence[str]) -> str:
    """Return a name for a user's column that is neither `source` nor `offset`, nor that of another column."""
    taken = {*map(same_name, names), SOURCE, OFFSET} if same_name(name) in (SOURCE, OFFSET) else set()
    while same_name(name) in taken:
        name = f"source_{name}"
    return name
