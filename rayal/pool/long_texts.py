"""Cut long texts into rows, at places that are sure to lie between words."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import pyarrow as pa

from rayal.pool.pool import same_name
from rayal.text.packed import Packed

SOURCE, OFFSET = "source", "offset"

LINE_END, SENTENCE_END, PHRASE_END, SPACE, CLAUSE_END, ABBREVIATION = range(6)
"""These are the kinds of place for a cut, best first."""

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


def spans(text: str, size: int) -> Iterator[tuple[int, int]]:
    """Yield each row's start and end. Only whitespace lies between two rows.

    A row ends at the last place of the best kind that leaves it between a third of `size` and `size` long. If there is
    none, it ends at the last earlier place, or else at the first later one.
    """
    start = 0
    if len(text) > size:
        allowed = b"\0" + Packed.of([text]).decisions().tobytes()  # whether a break may fall before each code point
        last = allowed.rfind(1, 0, len(text.rstrip()))
        while len(text) - start > size:
            best: tuple[tuple[bool, int], int, int] | None = None
            for end, resume, kind in _places(text, start, allowed, last):
                if best and end - start > size:
                    break
                rank = (False, kind) if 3 * (end - start) >= size else (True, 0)
                if not best or rank <= best[0]:
                    best = rank, end, resume
            if not best:
                break
            yield start, best[1]
            start = best[2]
    yield start, len(text)


def _places(text: str, start: int, allowed: bytes, last: int) -> Iterator[tuple[int, int, int]]:
    """Yield where a row could end, where the next would start, and the kind of place.

    Each side keeps two characters or more, since a pool would drop a row of one.
    """
    visible = re.compile(r"\S").search(text, start)
    first = allowed.find(1, visible.end()) if visible else -1
    for found in _PLACE.finditer(text, start):
        stop, resume = found[0].rstrip(), found.end()
        end = found.start() + len(stop)
        if resume >= last:
            return
        if not (0 <= first < end and allowed[end] and allowed[resume]):
            continue
        if _LINE_END.search(text, end, resume):
            yield end, resume, LINE_END
        elif text[resume] in _NEVER_FIRST or (end < resume and not text[end:resume].strip(_NO_BREAK_SPACES)):
            continue
        elif _ABBREVIATED.search(text, max(end - 5, 0), end) or _GOES_ON.match(text, end):
            yield end, resume, ABBREVIATION
        elif _AFTER_A_STOP.search(text, min(found.start(), max(end - 3, 0)), end):
            yield end, resume, SENTENCE_END
        elif _BETWEEN_PHRASES.match(text, end):
            yield end, resume, PHRASE_END
        else:
            yield end, resume, SPACE if end < resume else CLAUSE_END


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
    """A value that is not text passes through whole, to be counted as unusable."""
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
    taken = {*map(same_name, names), SOURCE, OFFSET} if same_name(name) in (SOURCE, OFFSET) else set()
    while same_name(name) in taken:
        name = f"source_{name}"
    return name
