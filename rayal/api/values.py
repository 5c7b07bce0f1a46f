"""Lets the API take Python values wherever a command takes files. They are read as those files would be."""

import inspect
import os
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextvars import ContextVar
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from rayal.errors import InputError

P = ParamSpec("P")
R = TypeVar("R")
are_files = ContextVar("are_files", default=False)
"""The command line sets this, so that a mistyped name is reported as a missing file."""

Labels = Any
"""Files, a `Campaign`, or a list of labels: each a list of tokens, a `Sentence` or a row as a mapping. Or a table."""
Texts = Any
"""A file or a folder, or a list of texts: each a string or a row as a mapping. Or a table."""

_SETS = {"train": "training", "labels": "test", "gold": "training", "sources": "training", "exclude": "test"}


def taking_values(
    labels: Sequence[str] = (), pools: Sequence[str] = (), words: Sequence[str] = (), texts: Sequence[str] = ()
) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Name the arguments that may be values. Each lies in a temporary file while the function runs.

    One of `pools` is one path, so any list there is texts. One of `texts` may be a list of paths too.
    """
    writers = dict.fromkeys(labels, _labels) | dict.fromkeys([*pools, *texts], _pool) | dict.fromkeys(words, _words)

    def is_value(name: str, value: object) -> bool:
        return (name in words and _is_punctuation(value)) or not _is_files(value, name in pools)

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        names = list(inspect.signature(function).parameters)

        @wraps(function)
        def run(*args: P.args, **keywords: P.kwargs) -> R:
            given: dict[str, Any] = {**dict(zip(names, args, strict=False)), **keywords}
            values = {name: given[name] for name in writers if name in given and is_value(name, given[name])}
            if not values or are_files.get():
                return function(*args, **keywords)
            with tempfile.TemporaryDirectory(prefix="rayal-values-") as folder:
                try:
                    given |= {name: writers[name](value, Path(folder) / name) for name, value in values.items()}
                    placed = [given.pop(name) for name in names[: len(args)]]
                    return function(*placed, **given)
                except InputError as error:
                    raise InputError(str(error).replace(f"{folder}{os.sep}", "")) from None

        return run

    return decorate


def _is_punctuation(value: object) -> bool:
    """Says whether a value is a list of marks alone, such as `.`."""
    if not isinstance(value, list | tuple) or not value:
        return False
    return all(isinstance(item, str) and not any(map(str.isalnum, item)) for item in value)


def _is_files(value: object, is_one: bool) -> bool:
    if value is None or isinstance(value, str | os.PathLike):
        return not hasattr(value, "export")  # a campaign is a path too
    if is_one or not isinstance(value, list | tuple) or not all(isinstance(one, str | os.PathLike) for one in value):
        return False
    return not value or not all(isinstance(item, str) for item in value) or _name_files(value)


def _name_files(strings: Sequence[str]) -> bool:
    """A word may happen to be a path too, such as `.` or the name of a folder, so one of those settles nothing."""
    first_strings = strings[:20]
    if all(map(os.path.exists, first_strings)):
        return True
    names = [string for string in first_strings if any(map(str.isalnum, string))]
    existing = [name for name in names if os.path.exists(name)]
    if existing:
        return 2 * len(existing) >= len(names) or any(map(_names_a_file, existing))
    return bool(names) and all(map(_names_a_file, strings))


def _names_a_file(text: str) -> bool:
    from rayal.formats.names import format_of

    return "|" not in text and (
        text.startswith(("/", "~", "./", "../"))
        or "://" in text
        or "*" in text
        or bool(format_of(text.rpartition(":")[0] or text))
    )


def _items(value: Any, name: str) -> Iterable[Any]:
    if hasattr(value, "to_pylist"):
        return value.to_pylist()
    if hasattr(value, "columns") and hasattr(value, "to_dict"):
        return value.to_dicts() if hasattr(value, "to_dicts") else value.to_dict("records")
    if not isinstance(value, Iterable) or isinstance(value, bytes | Mapping):
        raise InputError(f"{name} cannot be a {type(value).__name__}. Give a path, or a list.")
    return value


def _labels(value: Any, stem: Path) -> str:
    from rayal.formats.tables import columns, json_rows
    from rayal.text.sentence import Sentence

    def row(item: Any) -> Mapping[str, Any]:
        if isinstance(item, Sentence):
            return columns.label_rows([item], lists=True)[0]
        if isinstance(item, Mapping):
            return {key: cell.tolist() if hasattr(cell, "tolist") else cell for key, cell in item.items()}
        if isinstance(item, str):
            return {"text" if stem.name == "exclude" and "|" not in item else "segmented": item}
        return {"tokens": list(item) if isinstance(item, Iterable) else item}

    path = stem.with_suffix(".jsonl")
    if isinstance(value, os.PathLike) and hasattr(value, "export"):
        value.export(path, set=_SETS.get(stem.name, stem.name))
    else:
        lines = (f"{json_rows.dumps(row(item))}\n" for item in _items(value, stem.name))
        path.write_bytes("".join(lines).encode(errors="surrogatepass"))
    return str(path)


def _pool(value: Any, stem: Path) -> str:
    import pyarrow as pa
    import pyarrow.parquet as pq

    rows = (
        []
        if isinstance(value, pa.Table)
        else [one if isinstance(one, Mapping) else {"text": one} for one in _items(value, stem.name)]
    )
    try:
        table = value if isinstance(value, pa.Table) else pa.Table.from_struct_array(pa.array(rows or [{"text": None}]))
    except (pa.ArrowException, UnicodeError) as error:
        raise InputError(f"{stem.name} must hold texts, or rows with a `text` ({error}).") from None
    pq.write_table(table, path := stem.with_suffix(".parquet"), row_group_size=1 << 16)
    return str(path)


def _words(value: Any, stem: Path) -> str:
    from rayal.formats.tables import json_rows
    from rayal.runtime.escapes import piped

    rows = ({"word": one if isinstance(one, str) else piped(one)} for one in _items(value, stem.name))
    (path := stem.with_suffix(".jsonl")).write_bytes(json_rows.write(rows))
    return str(path)
