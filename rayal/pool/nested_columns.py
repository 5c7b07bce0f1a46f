"""Finds a dotted path in a Parquet file's schema, and turns nested columns into a row for each text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa

from rayal.formats.tables.columns import column_name
from rayal.pool.nested_values import ABSENT, ANY_KEY, texts_and_domains

_MAP_KEY = "KEY"


@dataclass(frozen=True)
class Leaf:
    """One of the columns of plain values in which Parquet stores a nested one."""

    column: str
    """The outermost column."""
    path: str
    kind: pa.DataType | None
    """It is None for a map's keys, which no path names."""
    lists: frozenset[str]
    """The paths of the lists on the way."""

    @property
    def is_nested(self) -> bool:
        return self.path != self.column or bool(self.lists)

    def is_at(self, path: str) -> bool:
        """Says whether a path names this leaf. A map may have any key."""
        steps = self.path.split(".")
        wanted_steps = column_name(path).split(".")
        if self.kind is None or len(steps) != len(wanted_steps) or (self.is_nested and ANY_KEY in wanted_steps):
            return False
        pairs = zip(steps, wanted_steps, strict=True)
        return all(step == _MAP_KEY or column_name(step) == wanted for step, wanted in pairs)


def leaves_of(schema: pa.Schema) -> list[Leaf]:
    """Lists the leaves, in the order of the file's own columns."""
    return [leaf for field in schema for leaf in _leaves(field.name, field.name, field.type, frozenset())]


def _leaves(column: str, path: str, kind: pa.DataType, lists: frozenset[str]) -> Iterator[Leaf]:
    if isinstance(kind, pa.BaseExtensionType):
        yield from _leaves(column, path, kind.storage_type, lists)
    elif pa.types.is_struct(kind):
        for field in kind:
            yield from _leaves(column, f"{path}.{field.name}", field.type, lists)
    elif pa.types.is_map(kind):
        yield Leaf(column, path, None, lists)
        yield from _leaves(column, f"{path}.{_MAP_KEY}", kind.item_type, lists)
    elif pa.types.is_nested(kind):
        yield from _leaves(column, path, kind.value_type, lists | {path})
    else:
        yield Leaf(column, path, kind, lists)


def leaf_at(leaves: Sequence[Leaf], path: str) -> Leaf | None:
    return next((leaf for leaf in leaves if leaf.is_at(path)), None)


class Unnested(NamedTuple):
    """The texts at a path in some rows."""

    texts: pa.Array
    domains: pa.Array
    row_numbers: pa.Array
    """The row that each text came from."""


def unnested(table: pa.Table, text_path: str, domain_path: str) -> Unnested:
    """Gives every text at `text_path`. The table needs only the columns that the two paths start in."""
    row_numbers, texts, domains = [], [], []
    paths = [column_name(text_path), column_name(domain_path)]
    for number, row in enumerate(table.to_pylist(maps_as_pydicts="lossy")):
        for text, domain in texts_and_domains(row, *paths):
            row_numbers.append(number)
            texts.append(None if text is ABSENT else text)
            domains.append(_domain_name(domain))
    return Unnested(
        pa.array(texts, pa.large_binary()), pa.array(domains, pa.large_string()), pa.array(row_numbers, pa.int64())
    )


def _domain_name(value: object) -> str | None:
    if value is ABSENT or value is None:
        return None
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
