"""Reads a pool's CSV or TSV that has no header, such as Tatoeba's. Its columns go by their numbers, from 1."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain, zip_longest
from statistics import median_low

from rayal.errors import InputError, bad_file
from rayal.formats.format import Rows
from rayal.formats.tables import sheet
from rayal.formats.tables.columns import UNNAMED, column_name

Grid = Sequence[Sequence[str]]
Cells = Iterator[tuple[int, list[str]]]
"""Yields each row's line in its file, and its cells."""


def is_number(cell: str) -> bool:
    return cell.strip().isdecimal() and len(cell) < 20


def is_count(grid: Grid, index: int, wanted: Collection[str]) -> bool:
    """Says whether a row that seems to have the wanted heading, such as `3`, only has it in a column of numbers."""
    places = [place for place, cell in enumerate(grid[index]) if is_number(cell) and cell.strip() in wanted]
    if not places:
        return False
    place = places[0]
    other_cells = [row[place] for at, row in enumerate(grid) if at != index and place < len(row)]
    return not other_cells or 2 * sum(map(is_number, other_cells)) > len(other_cells)


def delimiter_of(grids: Mapping[str, Grid]) -> str:
    """Gives the separator that most lines have. Text holds commas, so a tab comes first, whatever the extension."""
    expected = next(iter(grids))
    tried = "\t" if expected == "\t" else "\t;,"
    return next((delimiter for delimiter in tried if _width(grids[delimiter]) > 1), expected)


def rows(name: str, head: Grid, cells: Cells, column: str) -> Rows:
    """Gives the rows, with the text under `column`, which must be the number of one of their columns."""
    width = _width(head)
    if not is_number(column) or not 1 <= int(column) <= width:
        raise _no_column(name, head, column)
    names = [column if place == int(column) else f"{UNNAMED}{place}" for place in range(1, width + 1)]
    return sheet.rows(name, chain([(0, names)], cells), (column,), strict=True)


def text_column(grid: Grid) -> int:
    """Gives the number of the column that has most text outside ASCII, or else most text."""
    texts = ["".join(cells) for cells in zip_longest(*grid, fillvalue="")][: _width(grid)]
    return 1 + texts.index(max(texts, key=lambda text: (len(text.encode(errors="replace")) - len(text), len(text))))


def _width(grid: Grid) -> int:
    return median_low([len(row) for row in grid if row] or [1])


def _no_column(name: str, head: Grid, column: str) -> InputError:
    """Gives the refusal of a file without the text column, which advises the column that seems to hold the text."""
    filled_rows = [row for row in head if any(map(str.strip, row))] or [[""]]
    number = text_column(filled_rows)
    first_row = next(row for row in filled_rows if len(row) >= _width(filled_rows))
    heading = first_row[number - 1].strip()
    has_header = heading.isascii() and heading.isidentifier() and not any(map(is_number, first_row))
    if not has_header:
        remedy = f"Name the column with --text-column. If there is no header, give its number: --text-column {number}"
    elif column_name(heading) in ("id", "domain"):
        remedy = "Add one that holds the sentences"
    else:
        remedy = f"Name the column, as with --text-column {heading}"
    return bad_file(name, f"no header row has a {column!r} column", remedy, 1)
