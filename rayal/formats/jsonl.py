"""Reads and writes JSON with one object a line, or one array of objects."""

import base64
import json
import math
from collections.abc import Iterable, Iterator
from typing import Any

from rayal.errors import bad_file
from rayal.formats import columns
from rayal.formats.columns import Row, Rows, column_name
from rayal.formats.format import Format
from rayal.formats.record import Record, RowError
from rayal.formats.source import Source


def read(source: Source) -> Iterator[Record]:
    return records(rows(source))


def records(table: Rows) -> Iterator[Record]:
    """The annotation tools' exports share extensions with plain rows, so each row's shape says which it is."""
    from rayal.formats import doccano, label_studio  # both are built on this file

    for line, row in table:
        try:
            if isinstance(row, RowError):
                raise row
            if label_studio.is_task(row):
                yield from label_studio.records(line, row)
            else:
                yield doccano.record(line, row) if doccano.has_spans(row) else columns.record(line, row)
        except RowError as problem:
            yield columns.bad_record(line, row, problem)
        except (TypeError, KeyError, IndexError, AttributeError):
            yield Record(line, problem=RowError("its annotations are not in the tool's usual form", "Export it again"))


def rows(source: Source) -> Rows:
    lines = source.numbered()
    for number, line in lines:
        if number == 1 and line.lstrip().startswith("[") and not line.rstrip().endswith("]"):
            yield from _values(source.name, "\n".join([line, *(rest for _, rest in lines)]))
            return
        try:
            value = json.loads(line, strict=False)
        except (ValueError, RecursionError) as error:
            cause = f"this is not JSON ({getattr(error, 'msg', 'it is too large or too deep')})"
            yield number, RowError(cause, "Put one whole JSON object on each line")
        else:
            for item in value if isinstance(value, list) and value and isinstance(value[0], dict) else [value]:
                yield number, _row(item)


def document_rows(source: Source) -> Rows:
    """Gives the rows of a `.json` file. A row's line is where its object starts."""
    return _values(source.name, source.text())


def _values(name: str, text: str) -> Rows:
    decoder, line, counted = json.JSONDecoder(strict=False), 1, 0
    in_array = text.lstrip().startswith("[")
    at = text.index("[") + 1 if in_array else 0
    while True:
        while at < len(text) and text[at] in " \t\r\n,":
            at += 1
        if (text[at:].strip() == "]") if in_array and text[at : at + 1] == "]" else (not in_array and at == len(text)):
            return
        line, counted = line + text.count("\n", counted, at), at
        try:
            value, at = decoder.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            cause = f"this is not JSON ({getattr(error, 'msg', 'it is too large or too deep')})"
            raise bad_file(name, cause, "Export or copy it again", getattr(error, "lineno", line)) from None
        yield line, _row(value)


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
    write_batch=lambda table: write(table.to_pylist()),
    write_table=lambda table: write(table.to_pylist()),
    pool_rows=lambda source, _: rows(source),
)
