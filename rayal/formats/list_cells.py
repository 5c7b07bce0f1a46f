"""Reads a list that a program has written into one cell of a sheet, as JSON, Python, numpy or R spell it."""

import ast
import json
import re
import warnings
from contextlib import suppress
from typing import Any

from rayal.formats.record import RowError

_LIST = re.compile(r"\[(.*)\]|c?\((.*)\)|(?:np\.)?array\(\[(.*)\](?:,\s*(?:shape|dtype)=[^\[\]]*)?\)", re.DOTALL)
_ITEM = re.compile(
    r"""\s*(np\.\w+\()?(u?'(?:[^'\\\n]|\\.)*+'|u?"(?:[^"\\\n]|\\.)*+"|-?\d{1,9}|\.\.\.)(?(1)\))(?:\s*,\s*|\s+|$)"""
)


def list_in(value: object) -> list[Any] | None:
    """Gives the list that a value is or spells, or None if it is neither.

    numpy puts no commas between items, so Python's own parser would silently join all the words into one.
    """
    if not isinstance(value, str):
        return value if isinstance(value, list) else None
    if not (whole := _LIST.fullmatch(value.strip())):
        return None
    with suppress(ValueError, RecursionError):
        return list(json.loads(value, strict=False))
    inner, at, items = whole[whole.lastindex or 0].strip(), 0, []
    while found := _ITEM.match(inner, at):
        items.append(found[2])
        at = found.end()
    if at < len(inner) or not items:
        return None
    if "..." in items and len(items) > 1:
        raise RowError("a list was cut short with `...` when it was saved", "Save the table as JSONL or Parquet")
    with suppress(ValueError, SyntaxError), warnings.catch_warnings(action="ignore"):  # of escapes that Python lacks
        return [item[1:-1] if item[0] in "'\"" and "\\" not in item else ast.literal_eval(item) for item in items]
    return None
