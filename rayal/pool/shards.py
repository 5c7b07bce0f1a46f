"""Cut a pool into shards of about equal bytes, whatever its layout and whatever the number of workers."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

SHARD_BYTES = 24 << 20
MOST_SLICES = 16
"""Parquet cannot be entered in the middle of a row group, so each slice of one decodes the rows before it again."""
_BYTES_A_ROW = 64  # dictionary-encoded text looks tiny in a footer, but every row must still be scored
_BYTES_A_FILE = 64 << 10  # opening a file takes about as long as scoring this much


@dataclass(frozen=True)
class PoolFile:
    """One of a pool's Parquet files, as its footer describes it."""

    url: str
    size: int
    stamp: str
    """This changes whenever the file is written."""
    footer: str
    """A hash of its size and metadata, which a copy of the file shares."""
    rows: int
    """Each item of a list of texts counts as a row."""
    text_column: str
    """A column's name, or a path into a nested one."""
    partitions: tuple[tuple[str, str | None], ...]
    rows_at_once: int
    """This many of its rows fit in memory together."""
    text_bytes: int
    """The size of its text column before compression."""


class RowGroup(NamedTuple):
    """The rows of one row group, and its size before compression: in all, and of its text alone."""

    rows: int
    all_bytes: int
    text_bytes: int


@dataclass(frozen=True)
class FilePart:
    """The row groups of one file that belong to a shard."""

    file: PoolFile
    groups: range
    rows: tuple[int, int] | None = None
    """The first row and the one after the last, when the part is a slice of one large row group."""


Shard = tuple[FilePart, ...]


def sharded(files: Iterable[tuple[PoolFile, Sequence[RowGroup]]], shard_bytes: int) -> Iterator[Shard]:
    """Yield the shards in the order of the pool's rows. Only a row group that has much text is sliced."""
    parts: list[FilePart] = []
    size = 0
    for file, groups in files:
        for number, group in enumerate(groups):
            least_bytes = group.rows * _BYTES_A_ROW
            cost = max(group.all_bytes, least_bytes)
            if number == 0:
                cost += _BYTES_A_FILE
            slices = min(round(max(group.text_bytes, least_bytes) / shard_bytes), MOST_SLICES, group.rows)
            if parts and (slices > 1 or size + cost > shard_bytes):
                yield tuple(parts)
                parts, size = [], 0
            if slices > 1:
                yield from _slices(file, number, group.rows, slices)
                continue
            follows_last_part = parts and parts[-1].file is file
            first_group = parts.pop().groups.start if follows_last_part else number
            parts.append(FilePart(file, range(first_group, number + 1)))
            size += cost
    if parts:
        yield tuple(parts)


def _slices(file: PoolFile, group: int, rows: int, count: int) -> Iterator[Shard]:
    edges = [rows * index // count for index in range(count + 1)]
    for bounds in pairwise(edges):
        yield (FilePart(file, range(group, group + 1), bounds),)


def unsliced(shards: Sequence[Shard]) -> list[Shard]:
    """Joins sliced row groups again, for a pass that only decodes, where slices would repeat each other's work."""
    joined = []
    for shard in shards:
        sliced_rows = shard[0].rows
        if sliced_rows is None:
            joined.append(shard)
        elif sliced_rows[0] == 0:  # a group's first slice stands for them all
            joined.append((replace(shard[0], rows=None),))
    return joined
