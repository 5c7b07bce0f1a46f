"""Reads and writes CSV and TSV, with commas, semicolons or tabs.

Excel runs a cell that starts with `=`, `+`, `-` or `@`, so such a cell is written after an
apostrophe, which reading takes off again.
"""

import codecs
import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from rayal.errors import bad_file, brief
from rayal.formats.format import Format, Row, Rows
from rayal.formats.tables import columns, headless, sheet
from rayal.formats.tables.columns import HEADINGS, headings
from rayal.formats.tables.headless import Cells
from rayal.formats.tables.json_rows import as_cell
from rayal.io import backslashes, tabs
from rayal.io.source import MAX_LINE, Source

_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[-=+@＝＋－＠])")


def rows(source: Source, wanted: Collection[str] = HEADINGS, prefer: str = ",") -> Rows:
    """Gives the rows below the header. A pool's source may have none, if its wanted column is given by number."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    lines = _unmarked(source.lines(keeps_marks=True))
    head = list(islice(lines, 2000))
    if not "".join(head).strip():
        return iter(())
    grids = {
        delimiter: [next(csv.reader([line], delimiter=delimiter), []) for line in head[: sheet.HEADER_WITHIN]]
        for delimiter in prefer + ",;\t"
    }
    found = [
        (len(grid[index]), index, delimiter)
        for delimiter, grid in grids.items()
        if (index := sheet.header_index(grid, wanted)) is not None and not headless.is_count(grid, index, wanted)
    ]
    if found:
        _, index, delimiter = max(found, key=lambda item: item[0])
        cells = _cells(source.name, head[index:], lines, index + 1, delimiter, has_header=True)
        return sheet.rows(source.name, cells, wanted, strict=True)
    delimiter = headless.delimiter_of(grids)
    if "segmented" in wanted:
        widest = max(grids[delimiter], key=len)
        raise sheet.no_header(source.name, wanted, widest)
    cells = _cells(source.name, head, lines, 1, delimiter, has_header=False)
    return headless.rows(source.name, grids[delimiter], cells, next(iter(wanted)))


def _unmarked(lines: Iterable[str]) -> Iterator[str]:
    """A byte-order mark starts each part of a joined file, but inside a quoted cell it is text."""
    first, is_quoted = None, False
    for line in lines:
        bare = line.removeprefix("\ufeff")
        first = first or bare
        yield line if is_quoted and bare != first else bare
        is_quoted ^= line.count('"') % 2 == 1


def _cells(name: str, head: list[str], rest: Iterator[str], line: int, delimiter: str, has_header: bool) -> Cells:
    """`head` starts at `line` of the file."""
    lines, spaced = chain(head, rest), 0 < head[0].count(delimiter) == head[0].count(f"{delimiter} ")
    if delimiter == "\t" and not tabs.always_quotes(head[: sheet.HEADER_WITHIN], has_header):
        numbered_rows = tabs.rows((re.sub("\t +", "\t", text) for text in lines) if spaced else lines, line)
    else:
        numbered_rows = _quoted_cells(name, backslashes.csv_rows(lines, delimiter, spaced), line)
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
