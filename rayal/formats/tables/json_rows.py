"""Reads and writes the rows of a JSON file, which has one object a line or one array of objects."""

import base64
import json
import math
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain
from typing import Any

from rayal.errors import RowError
from rayal.formats.format import Row, Rows
from rayal.formats.tables.columns import column_name
from rayal.io.json_values import blocks_of, document_values, line_value
from rayal.io.source import Source


def rows(source: Source) -> Rows:
    """Gives the rows of a `.jsonl` file, which may turn out to be one array, or objects that take several lines."""
    lines = source.lines()
    is_first = True
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        if is_first and _opens_a_document(line.strip()):
            for start_line, value in document_values(source.name, chain([line], lines), number):
                yield start_line, _row(value)
            return
        is_first = False
        try:
            value = line_value(line)
        except RowError as problem:
            yield number, problem
            continue
        is_array_of_rows = isinstance(value, list) and value and isinstance(value[0], dict)
        for item in value if is_array_of_rows else [value]:
            yield number, _row(item)


def _opens_a_document(line: str) -> bool:
    return line == "{" or (line.startswith("[") and not line.endswith("]"))


def document_rows(source: Source) -> Rows:
    """Gives the rows of a `.json` file. A row's line is where its object starts."""
    return ((line, _row(value)) for line, value in document_values(source.name, blocks_of(source)))


def _row(value: Any) -> Row | RowError:
    if not isinstance(value, dict):
        return RowError("this is not a JSON object", 'Write each row as {"text": ...}')
    names = _new_names(tuple(value))
    return dict(zip(names, value.values(), strict=True)) if names else value


@lru_cache(256)
def _new_names(keys: tuple[str, ...]) -> tuple[str, ...] | None:
    """Gives the keys as names of columns, or None if they are that already. Most rows have the same keys."""
    names = tuple(map(column_name, keys))
    return None if names == keys else names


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
