"""Reads and writes CSV and TSV, with commas, semicolons or tabs.

Excel runs a cell that starts with `=`, `+`, `-` or `@`, so such a cell is written after an
apostrophe, which reading takes off again.
"""

import codecs
import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from rayal.errors import bad_file, brief
from rayal.formats.format import Format, Row, Rows
from rayal.formats.tables import columns, headless, sheet
from rayal.formats.tables.columns import HEADINGS, headings
from rayal.formats.tables.headless import Cells, Grid
from rayal.formats.tables.json_rows import as_cell
from rayal.io import backslashes, tabs
from rayal.io.source import MAX_LINE, Source

_HEAD_LINES = 2000
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[-=+@＝＋－＠])")


class _Header(NamedTuple):
    """A line that is a header if the file's cells are cut at this delimiter."""

    place: int
    delimiter: str
    width: int


def rows(source: Source, wanted: Collection[str] = HEADINGS, prefer: str = ",") -> Rows:
    """Gives the rows below the header. A pool's source may have none, if its wanted column is given by number."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    lines = _without_marks(source.lines(keeps_marks=True))
    head = list(islice(lines, _HEAD_LINES))
    if not "".join(head).strip():
        return iter(())
    grids = {delimiter: _grid(head[: sheet.HEADER_WITHIN], delimiter) for delimiter in prefer + ",;\t"}
    if header := _widest_header(grids, wanted):
        cells = _cells(source.name, head[header.place :], lines, header.place + 1, header.delimiter, has_header=True)
        return sheet.rows(source.name, cells, wanted, strict=True)
    delimiter = headless.delimiter_of(grids)
    if "segmented" in wanted:
        widest_row = max(grids[delimiter], key=len)
        raise sheet.no_header(source.name, wanted, widest_row)
    cells = _cells(source.name, head, lines, 1, delimiter, has_header=False)
    return headless.rows(source.name, grids[delimiter], cells, next(iter(wanted)))


def _grid(lines: Sequence[str], delimiter: str) -> Grid:
    """Cuts each line by itself, so that an open quote in a title does not swallow the header."""
    return [next(csv.reader([line], delimiter=delimiter), []) for line in lines]


def _widest_header(grids: Mapping[str, Grid], wanted: Collection[str]) -> _Header | None:
    """Gives the header under the delimiter that cuts it into most columns, or None if no delimiter shows one."""
    headers = []
    for delimiter, grid in grids.items():
        place = sheet.header_index(grid, wanted)
        if place is not None and not headless.is_count(grid, place, wanted):
            headers.append(_Header(place, delimiter, len(grid[place])))
    return max(headers, key=lambda header: header.width, default=None)


def _without_marks(lines: Iterable[str]) -> Iterator[str]:
    """Takes off the byte-order mark that starts each part of a joined file. Inside a quoted cell, one is text."""
    first_line = None
    is_in_quotes = False
    for line in lines:
        bare_line = line.removeprefix("\ufeff")
        first_line = first_line or bare_line
        is_text = is_in_quotes and bare_line != first_line
        yield line if is_text else bare_line
        if line.count('"') % 2:
            is_in_quotes = not is_in_quotes


def _cells(name: str, head: list[str], rest: Iterator[str], line: int, delimiter: str, has_header: bool) -> Cells:
    """Yields the rows of `head`, which starts at this line of the file, and then those of the rest."""
    lines: Iterator[str] = chain(head, rest)
    has_space_after_delimiters = 0 < head[0].count(delimiter) == head[0].count(f"{delimiter} ")
    if delimiter == "\t" and not tabs.always_quotes(head[: sheet.HEADER_WITHIN], has_header):
        if has_space_after_delimiters:
            lines = (re.sub("\t +", "\t", text) for text in lines)
        numbered_rows = tabs.rows(lines, line)
    else:
        counted_rows = backslashes.csv_rows(lines, delimiter, has_space_after_delimiters)
        numbered_rows = _quoted_cells(name, counted_rows, line)
    for number, cells in numbered_rows:
        yield number, [cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell for cell in cells]


def _quoted_cells(name: str, counted_rows: Iterator[backslashes.CountedRow], first_line: int) -> Cells:
    line = first_line
    try:
        for line_count, cells in counted_rows:
            yield line, cells
            line += line_count
    except csv.Error as error:
        remedy = "Close the quote, double any quote inside a cell, or copy the file again if it was cut short"
        raise bad_file(name, f"a quoted cell is broken ({brief(error)})", remedy, line) from None


def write(table: Sequence[Row], delimiter: str = ",", names: Sequence[str] = ()) -> bytes:
    names = names or headings(table)
    out = io.StringIO()
    has_tabs = delimiter == "\t" and any("\t" in str(value) for row in table for value in row.values())
    writer = csv.writer(out, delimiter=delimiter, quoting=csv.QUOTE_ALL if has_tabs else csv.QUOTE_MINIMAL)
    writer.writerow(map(_defused, names))
    writer.writerows([_defused(row.get(name)) for name in names] for row in table)
    return codecs.BOM_UTF8 + out.getvalue().encode()  # without the mark, Excel garbles Thai


def _defused(value: Any) -> Any:
    value = as_cell(value)
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def _format(delimiter: str, extensions: tuple[str, ...]) -> Format:
    return Format(
        extensions=extensions,
        read=lambda source: columns.records(rows(source, HEADINGS, delimiter)),
        write_labels=lambda sentences: write(columns.label_rows(sentences, lists=False), delimiter),
        write_marked=lambda sentences, was: write(columns.label_rows(sentences, lists=False, was=was), delimiter),
        write_batch=lambda table: write(sheet.briefed_rows(table), delimiter),
        write_table=lambda table: write(table.to_pylist(), delimiter, table.column_names),
        pool_rows=lambda source, column: rows(source, (column,), delimiter),
    )


CSV = _format(",", (".csv",))
TSV = _format("\t", (".tsv", ".tab"))
