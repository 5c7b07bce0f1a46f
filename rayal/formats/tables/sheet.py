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


def no_header(name: str, wanted: Collection[str], likeliest_header: Iterable[Any] = ()) -> InputError:
    """Gives the refusal of a sheet in which no row has a wanted heading."""
    if "segmented" in wanted:
        problem = no_label_column([str(cell) for cell in likeliest_header if cell not in (None, "")])
        return bad_file(name, problem.cause, problem.remedy, 1)
    remedy = "Name the column with --text-column, or add a header if there is none"
    return bad_file(name, f"no header row has a {next(iter(wanted))!r} column", remedy, 1)


def rows(name: str, grid: Iterable[tuple[int, Sequence[Any]]], wanted: Collection[str], strict: bool) -> Rows:
    """Yields the rows of a grid that starts at its header.

    With `strict`, a cell beyond the last heading makes its row bad, since in CSV that means a missing quote.
    """
    cells_by_line = iter(grid)
    line, header = next(cells_by_line)
    names = [column_name("" if cell is None else cell) for cell in header]
    for column in wanted:
        if names.count(column) > 1:
            raise bad_file(name, f"two columns are named {column!r}", "Rename one", line)
    for line, cells in without_total(cells_by_line):
        if _holds_no_data(cells, names):
            continue
        if strict and any(cell.strip() for cell in cells[len(names) :]):
            yield line, RowError("the row has more cells than the header", "Put quotes around text with a separator")
        else:
            yield line, _by_name(names, cells)


def _holds_no_data(cells: Sequence[Any], names: list[str]) -> bool:
    """Says whether a row is empty, repeats the header, or ends a table that was pasted from Markdown."""
    if all(cell in (None, "") for cell in cells):
        return True
    return [column_name(cell) for cell in cells] == names or list(cells) == ["```"]


def _by_name(names: Sequence[str], cells: Sequence[Any]) -> Row:
    """Gives the cells by their headings. One under no heading is named by its column's number, unless it is empty."""
    row = {}
    for number, (name, cell) in enumerate(zip_longest(names, cells), 1):
        if name:
            row[name] = cell
        elif cell not in (None, ""):
            row[f"{UNNAMED}{number}"] = cell
    return row


def without_total(rows: Iterable[tuple[int, Sequence[T]]]) -> Iterator[tuple[int, Sequence[T]]]:
    """Leaves out a sheet's sums.

    The English word Total beside numbers is a sum wherever it stands. The word alone, or its Thai or Chinese twin
    beside numbers, may be data, and is left out only if it is the last row.
    """
    possible_total = None
    for row in rows:
        cells = row[1]
        is_lone_word = len(cells) == 1 and not _TOTAL.match(str(cells[0]).lstrip())
        if is_lone_word and not possible_total:  # the quick way through a long word list
            yield row
            continue
        filled = [text for cell in cells if cell is not None and (text := str(cell).strip())]
        if filled and possible_total:
            yield possible_total
            possible_total = None
        words = [text for text in filled if not _SUM.fullmatch(text)]
        says_total = len(words) == 1 and _TOTAL.fullmatch(words[0])
        has_numbers = len(filled) > 1
        if not says_total or not (has_numbers or words[0].isascii()):
            yield row
        elif not (has_numbers and words[0].isascii()):
            possible_total = row


def batch_rows(table: pa.Table) -> list[Row]:
    """Gives a batch's rows, with empty `segmented` and `comment` columns for the annotator if it has none."""
    import pyarrow as pa

    for name, after in (("segmented", "suggestion"), ("comment", "segmented")):
        if name not in table.column_names:
            table = table.add_column(table.column_names.index(after) + 1, name, pa.nulls(len(table), pa.string()))
    return list(table.to_pylist())


def briefed_rows(table: pa.Table) -> list[Row]:
    """Gives `batch_rows` with the instructions down a last column, for a format that has no second sheet."""
    rows = batch_rows(table)
    lines = briefing_lines(table)
    name = "instructions_" if "instructions" in table.column_names else "instructions"
    last_row = len(rows) - 1
    lines[last_row:] = [" ".join(lines[last_row:])]  # a short batch has the rest of them in its last cell
    return [{**row, name: line} for row, line in zip(rows, chain(lines, repeat(None)), strict=False)]
