"""Reads and writes JSON with one object a line, or one array of objects."""

import base64
import json
import math
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from rayal.formats import columns
from rayal.formats.columns import Row, Rows, column_name
from rayal.formats.format import Format
from rayal.formats.json_values import blocks_of, document_values, line_value
from rayal.formats.record import Record, RowError
from rayal.formats.source import Source


def read(source: Source) -> Iterator[Record]:
    return records(rows(source))


def records(table: Rows) -> Iterator[Record]:
    return columns.records(table, _from_tool)


def _from_tool(line: int, row: Row) -> list[Record] | None:
    """The annotation tools' exports share extensions with plain rows, so each row's shape says which it is."""
    from rayal.formats import doccano, label_studio, prodigy  # they are built on this file

    try:
        if label_studio.is_task(row):
            return list(label_studio.records(line, row))
        if prodigy.is_task(row):
            return [prodigy.record(line, row)]
        return doccano.records(line, row) if doccano.has_spans(row) else None
    except (TypeError, KeyError, IndexError, AttributeError):
        raise RowError("its annotations are not in the tool's usual form", "Export it again") from None


def rows(source: Source) -> Rows:
    """Gives the rows of a `.jsonl` file, which may turn out to be one array, or objects that take several lines."""
    lines, is_first = source.lines(), True
    for number, line in enumerate(lines, 1):
        if not (bare := line.strip()):
            continue
        if is_first and (bare == "{" or (bare[0] == "[" and bare[-1] != "]")):
            yield from ((at, _row(value)) for at, value in document_values(source.name, chain([line], lines), number))
            return
        is_first = False
        try:
            value = line_value(line)
        except RowError as problem:
            yield number, problem
        else:
            for item in value if isinstance(value, list) and value and isinstance(value[0], dict) else [value]:
                yield number, _row(item)


def document_rows(source: Source) -> Rows:
    """Gives the rows of a `.json` file. A row's line is where its object starts."""
    return ((line, _row(value)) for line, value in document_values(source.name, blocks_of(source)))


def _row(value: Any) -> Row | RowError:
    if not isinstance(value, dict):
        return RowError("this is not a JSON object", 'Write each row as {"text": ...}')
    return {column_name(key): item for key, item in value.items()}


def write(table: Iterable[Row]) -> bytes:
    return "".join(f"{dumps(row)}\n" for row in table).encode()


def dumps(value: Any) -> str:
    """Gives readable JSON that is one line even to a reader that ends lines at U+2028."""
    text = json.dumps(plain(value), ensure_ascii=False)
    return text.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029").replace("\x85", "\\u0085")


def plain(value: Any) -> Any:
    """Turns any Arrow value into one that JSON has."""
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return value if value is None or isinstance(value, str | int | float) else str(value)


def as_cell(value: Any) -> Any:
    """Turns any Arrow value into one that a spreadsheet has."""
    value = plain(value)
    if isinstance(value, int) and abs(value) >= 10**15:  # Excel keeps 15 digits
        return str(value)
    return dumps(value) if isinstance(value, list | dict) else value


FORMAT = Format(
    extensions=(".jsonl", ".ndjson"),
    read=read,
    write_labels=lambda sentences: write(columns.label_rows(sentences, lists=True)),
    write_marked=lambda sentences, was: write(columns.label_rows(sentences, lists=True, was=was)),
    write_batch=lambda table: write(table.to_pylist()),
    write_table=lambda table: write(table.to_pylist()),
    pool_rows=lambda source, _: rows(source),
)
