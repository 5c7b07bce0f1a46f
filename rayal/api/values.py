"""Python values as arguments of the API, wherever a command takes files. They are read as those files would be."""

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
"""The set of labels that a campaign stands for, by the argument that it is given as."""


def taking_values(
    labels: Sequence[str] = (), pools: Sequence[str] = (), words: Sequence[str] = (), texts: Sequence[str] = ()
) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Name the arguments that may be values. Each lies in a temporary file while the function runs.

    One of `pools` is one path, so any list there is texts. One of `texts` may be a list of paths too.
    """
    writers = dict.fromkeys(labels, _write_labels)
    writers |= dict.fromkeys([*pools, *texts], _write_pool)
    writers |= dict.fromkeys(words, _write_words)

    def is_value(name: str, value: object) -> bool:
        return (name in words and _is_punctuation(value)) or not _is_files(value, name in pools)

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        names = list(inspect.signature(function).parameters)

        @wraps(function)
        def run(*args: P.args, **keywords: P.kwargs) -> R:
            arguments: dict[str, Any] = {**dict(zip(names, args, strict=False)), **keywords}
            values = {name: value for name, value in arguments.items() if name in writers and is_value(name, value)}
            if not values or are_files.get():
                return function(*args, **keywords)
            with tempfile.TemporaryDirectory(prefix="rayal-values-") as folder:
                try:
                    for name, value in values.items():
                        arguments[name] = writers[name](value, Path(folder) / name)
                    positional = [arguments.pop(name) for name in names[: len(args)]]
                    return function(*positional, **arguments)
                except InputError as error:
                    raise InputError(str(error).replace(f"{folder}{os.sep}", "")) from None

        return run

    return decorate


def _is_punctuation(value: object) -> bool:
    """Say whether a value is a list of marks alone, such as `.`."""
    if not isinstance(value, list | tuple) or not value:
        return False
    return all(isinstance(item, str) and not any(map(str.isalnum, item)) for item in value)


def _is_files(value: object, takes_one_path: bool) -> bool:
    """Say whether an argument names files, and does not hold the data itself."""
    if value is None or isinstance(value, str | os.PathLike):
        return not hasattr(value, "export")  # a campaign is a path too
    if takes_one_path or not isinstance(value, list | tuple):
        return False
    if all(isinstance(item, str) for item in value):
        return _name_files(value)
    return all(isinstance(item, str | os.PathLike) for item in value)


def _name_files(strings: Sequence[str]) -> bool:
    """Say whether strings are the names of files, and not texts or words.

    A word can be a path by chance, as `.` or the name of a folder is. So most of them must exist, or look like names.
    """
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

    if "|" in text:
        return False
    is_path = text.startswith(("/", "~", "./", "../")) or "://" in text or "*" in text
    without_weight = text.rpartition(":")[0] or text
    return is_path or bool(format_of(without_weight))


def _items(value: Any, name: str) -> Iterable[Any]:
    """Return the items of a list, or the rows of an Arrow, Polars or pandas table."""
    if hasattr(value, "to_pylist"):
        return value.to_pylist()
    if hasattr(value, "columns") and hasattr(value, "to_dict"):
        return value.to_dicts() if hasattr(value, "to_dicts") else value.to_dict("records")
    if not isinstance(value, Iterable) or isinstance(value, bytes | Mapping):
        raise InputError(f"{name} cannot be a {type(value).__name__}. Give a path, or a list.")
    return value


def _write_labels(value: Any, stem: Path) -> str:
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


def _write_pool(value: Any, stem: Path) -> str:
    import pyarrow as pa
    import pyarrow.parquet as pq

    table = value
    if not isinstance(value, pa.Table):
        rows = [item if isinstance(item, Mapping) else {"text": item} for item in _items(value, stem.name)]
        try:
            table = pa.Table.from_struct_array(pa.array(rows or [{"text": None}]))
        except (pa.ArrowException, UnicodeError) as error:
            raise InputError(f"{stem.name} must hold texts, or rows with a `text` ({error}).") from None
    path = stem.with_suffix(".parquet")
    pq.write_table(table, path, row_group_size=1 << 16)
    return str(path)


def _write_words(value: Any, stem: Path) -> str:
    from rayal.formats.tables import json_rows
    from rayal.runtime.escapes import piped

    rows = ({"word": entry if isinstance(entry, str) else piped(entry)} for entry in _items(value, stem.name))
    path = stem.with_suffix(".jsonl")
    path.write_bytes(json_rows.write(rows))
    return str(path)
