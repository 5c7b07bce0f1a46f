"""Follows a dotted path, such as `data.paragraphs.context`, into the nested values of a row."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from rayal.formats.tables.columns import column_name
from rayal.messages.advice import Setting

ABSENT: Any = object()
"""Stands for the value at a path that the row does not have."""

ANY_KEY = "*"

_PATHS_LISTED = 8


def texts_and_domains(value: Any, text_path: str, domain_path: str, domain: Any = ABSENT) -> Iterator[tuple[Any, Any]]:
    """Yields each value at `text_path`, with the value at `domain_path` that belongs to it.

    A list on the way gives a pair for each item, and an empty one a single null. So does an object at a step `*`.
    The paths are as `column_name` gives.
    """
    if isinstance(value, Mapping) and text_path.partition(".")[0] == ANY_KEY and ANY_KEY not in value:
        value = {**value, ANY_KEY: list(value.values())}
    if isinstance(value, list):
        for item in value or [None]:
            yield from texts_and_domains(item, text_path, domain_path, domain)
        return
    if not text_path or (text_path == "text" and isinstance(value, str)):  # chats mix strings with {"text": ...}
        yield value, domain
        return
    key, inner_text_path = _first_step(value, text_path)
    domain_key, inner_domain_path = _first_step(value, domain_path)
    if domain_key is not None and domain_key != key:
        domain = _value_at(value, domain_path)
        inner_domain_path = ""
    if key is None:
        yield ABSENT, domain
    elif not inner_text_path and _is_rich_text(key, value[key]):
        yield "".join(piece if isinstance(piece, str) else piece[key] for piece in value[key]), domain
    else:
        yield from texts_and_domains(value[key], inner_text_path, inner_domain_path, domain)


def _first_step(value: Any, path: str) -> tuple[str | None, str]:
    """Gives the key that the path starts with, and the rest of the path. A key may have dots of its own."""
    if not path or not isinstance(value, Mapping):
        return None, ""
    if path in value:
        return path, ""
    first, _, rest = path.partition(".")
    if first in value:
        return first, rest
    for key in value:
        name = column_name(key)
        if f"{path}.".startswith(f"{name}."):
            return key, path[len(name) + 1 :]
    return None, ""


def _value_at(value: Any, path: str) -> Any:
    """Gives the value at a path, or the first list on the way."""
    while path and not isinstance(value, list):
        key, path = _first_step(value, path)
        if key is None:
            return ABSENT
        value = value[key]
    return value


def _is_rich_text(key: str, value: Any) -> bool:
    """Says whether a list is one text in pieces, as in `"text": ["see ", {"type": "bold", "text": "this"}]`."""
    if not isinstance(value, list) or not any(isinstance(piece, dict) for piece in value):
        return False
    texts = [piece.get(key) if isinstance(piece, dict) else piece for piece in value]
    return all(isinstance(text, str) for text in texts)


def text_paths(rows: Iterable[Any]) -> list[str]:
    """Lists the paths that hold strings in these rows. The one with most text comes first."""
    sizes: Counter[str] = Counter()
    for row in rows:
        _add_sizes(row, "", sizes)
    return [path for path, _ in sizes.most_common()]


def _add_sizes(value: Any, path: str, sizes: Counter[str]) -> None:
    if isinstance(value, str):
        sizes[path] += len(value.encode(errors="replace"))
    elif isinstance(value, list):
        for item in value:
            _add_sizes(item, path, sizes)
    elif isinstance(value, Mapping):
        has_ids = _is_keyed_by_ids(value)
        for key, item in value.items():
            step = ANY_KEY if has_ids else str(key)
            _add_sizes(item, f"{path}.{step}" if path else step, sizes)


def _is_keyed_by_ids(value: Mapping[Any, Any]) -> bool:
    """Says whether an object stands for a list: most of its keys have digits, and each value is nested."""
    id_count = sum(any(map(str.isdigit, str(key))) for key in value)
    are_nested = all(isinstance(item, Mapping | list) for item in value.values())
    return are_nested and id_count >= 2 and 2 * id_count > len(value)


def naming_remedy(paths: list[str], setting: str = "text_column") -> tuple[object, ...]:
    """Return the parts of a remedy that advises this setting, and lists the paths that it could name."""
    if not paths:
        return ("Add a column of text, and name it with ", Setting(setting))
    listed = ", ".join(repr(path[:100]) for path in paths[:_PATHS_LISTED])
    more = ", and more" if len(paths) > _PATHS_LISTED else ""
    return ("Name one of those that hold text with ", Setting(setting), f": {listed}{more}")
