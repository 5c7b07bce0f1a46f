"""Finds the header and the rows in a grid of cells from CSV or xlsx."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, repeat, zip_longest
from typing import TYPE_CHECKING, Any, TypeVar

from rayal.errors import InputError, RowError, bad_file
from rayal.formats.format import Row, Rows
from rayal.formats.tables.briefing import briefing_lines
from rayal.formats.tables.columns import UNNAMED, column_name, no_label_column

if TYPE_CHECKING:
    import pyarrow as pa

T = TypeVar("T")
_TOTAL = re.compile(r"(?:(?:grand |sub ?)?totals?|รวม(?:ทั้งหมด|ทั้งสิ้น)?|ยอดรวม|[合总總][计計])[ :：]*", re.IGNORECASE)
_SUM = re.compile(r"[-+\d.,% ]+|=\w+\(.*")

HEADER_WITHIN = 50
"""The header must be among this many rows. Titles and notes may stand above it."""


def header_index(grid: Sequence[Sequence[Any]], wanted: Collection[str]) -> int | None:
    """Finds the row with most of the wanted headings: a title that is just "Text" loses to the real header."""
    counts = [len({column_name(cell) for cell in cells} & {*wanted}) for cells in grid[:HEADER_WITHIN]]
    return counts.index(max(counts)) if any(counts) else None


def no_header(name: str, wanted: Collection[str], found: Iterable[Any] = ()) -> InputError:
    """`found` is the row that looks most like a header."""
    if "segmented" in wanted:
        problem = no_label_column([str(cell) for cell in found if cell not in (None, "")])
        return bad_file(name, problem.cause, problem.remedy, 1)
    remedy = "Name the column with --text-column, or add a header if there is none"
    return bad_file(name, f"no header row has a {next(iter(wanted))!r} column", remedy, 1)


def rows(name: str, grid: Iterable[tuple[int, Sequence[Any]]], wanted: Collection[str], strict: bool) -> Rows:
    """`grid` starts at the header. With `strict`, a cell beyond the last heading makes its row bad."""
    cells_by_line = iter(grid)
    line, header = next(cells_by_line)
    names = [column_name("" if cell is None else cell) for cell in header]
    if twice := next((column for column in wanted if names.count(column) > 1), None):
        raise bad_file(name, f"two columns are named {twice!r}", "Rename one", line)
    for line, cells in without_total(cells_by_line):
        if all(cell in (None, "") for cell in cells) or [column_name(cell) for cell in cells] == names:
            continue
        if list(cells) == ["```"]:  # the end of a table that was pasted from Markdown
            continue
        if strict and any(cell.strip() for cell in cells[len(names) :]):
            yield line, RowError("the row has more cells than the header", "Put quotes around text with a separator")
        else:
            named = enumerate(zip_longest(names, cells), 1)
            yield line, {name or f"{UNNAMED}{at}": cell for at, (name, cell) in named if name or cell not in (None, "")}


def without_total(rows: Iterable[tuple[int, Sequence[T]]]) -> Iterator[tuple[int, Sequence[T]]]:
    """Leaves out a sheet's sums: a row that is only the word Total and numbers, or such a last row in any language."""
    held: list[tuple[int, Sequence[T]]] = []
    for row in rows:
        if not held and len(row[1]) == 1 and not _TOTAL.match(str(row[1][0]).lstrip()):  # as in a long word list
            yield row
            continue
        filled = [text for cell in row[1] if cell is not None and (text := str(cell).strip())]
        words = [text for text in filled if not _SUM.fullmatch(text)]
        if filled:
            yield from held
            held = []
        if len(words) != 1 or not _TOTAL.fullmatch(words[0]) or not (len(filled) > 1 or words[0].isascii()):
            yield row
        elif not (words[0].isascii() and len(filled) > 1):
            held = [row]


def batch_rows(table: pa.Table) -> list[Row]:
    """Gives a batch's rows, with empty `segmented` and `comment` columns for the annotator if it has none."""
    import pyarrow as pa

    for name, after in (("segmented", "suggestion"), ("comment", "segmented")):
        if name not in table.column_names:
            table = table.add_column(table.column_names.index(after) + 1, name, pa.nulls(len(table), pa.string()))
    return list(table.to_pylist())


def briefed_rows(table: pa.Table) -> list[Row]:
    """Gives `batch_rows` with the instructions down a last column, for a format that has no second sheet."""
    rows, lines = batch_rows(table), briefing_lines(table)
    name = "instructions" + "_" * ("instructions" in table.column_names)
    lines[len(rows) - 1 :] = [" ".join(lines[len(rows) - 1 :])]
    return [{**row, name: line} for row, line in zip(rows, chain(lines, repeat(None)), strict=False)]
