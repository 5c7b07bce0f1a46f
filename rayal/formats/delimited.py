"""Reads and writes CSV and TSV, with commas, semicolons or tabs.

Excel runs a cell that starts with `=`, `+`, `-` or `@`, so such a cell is written after an
apostrophe, which reading takes off again.
"""

import codecs
import csv
import io
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from rayal.errors import bad_file, brief
from rayal.formats import columns, sheet
from rayal.formats.columns import HEADINGS, Row, Rows, headings
from rayal.formats.format import Format
from rayal.formats.jsonl import as_cell
from rayal.formats.source import MAX_LINE, Source

_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[-=+@＝＋－＠])")


def rows(source: Source, wanted: Collection[str] = HEADINGS, prefer: str = ",") -> Rows:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    lines = source.lines()
    head = list(islice(lines, 2000))
    if not "".join(head).strip():
        return iter(())
    found = []
    for delimiter in dict.fromkeys(prefer + ",;\t"):
        grid = [next(csv.reader([line], delimiter=delimiter), []) for line in head[: sheet.HEADER_WITHIN]]
        if (index := sheet.header_index(grid, wanted)) is not None:
            found.append((len(grid[index]), index, delimiter))
    if not found:
        raise sheet.no_header(source.name, wanted)
    _, index, delimiter = max(found, key=lambda item: item[0])
    quoted = delimiter != "\t" or _quotes_balance(head[index:], whole=len(head) < 2000)
    cells = _cells(source.name, chain(head[index:], lines), index, delimiter, quoted)
    return sheet.rows(source.name, cells, wanted, strict=True)


def _quotes_balance(lines: list[str], whole: bool) -> bool:
    """Excel quotes TSV as it does CSV. Most other programs leave a quote as plain text."""
    try:
        merged = len(list(csv.reader(lines, delimiter="\t", strict=True))) < len(lines)
    except csv.Error as error:
        return not whole and "end of data" in str(error)
    # A quotation that runs over two sentences balances too, but then every line is a whole row by itself.
    return not merged or lines[0].startswith('"') or len({line.count("\t") for line in lines if line.strip()}) > 1


def _cells(
    name: str, lines: Iterator[str], skipped: int, delimiter: str, quoted: bool
) -> Iterator[tuple[int, list[str]]]:
    header = next(lines)
    spaced = 0 < header.count(delimiter) == header.count(f"{delimiter} ")
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    reader = csv.reader(
        chain([header], lines), delimiter=delimiter, strict=True, quoting=quoting, skipinitialspace=spaced
    )
    line = skipped + 1
    try:
        for cells in reader:
            yield line, [cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell for cell in cells]
            line = skipped + reader.line_num + 1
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
        write_batch=lambda table: write(sheet.briefed_rows(table), delimiter),
        write_table=lambda table: write(table.to_pylist(), delimiter, table.column_names),
        pool_rows=lambda source, column: rows(source, (column,), delimiter),
    )


CSV = _format(",", (".csv",))
TSV = _format("\t", (".tsv", ".tab"))
