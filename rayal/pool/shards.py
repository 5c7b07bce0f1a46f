"""Cut a pool into shards of about equal bytes, whatever its layout and whatever the number of workers."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

SHARD_BYTES = 24 << 20
MOST_SLICES = 16
"""Parquet cannot be entered in the middle of a row group, so each slice of one decodes the rows before it again."""
_BYTES_A_FILE = 64 << 10  # opening a file takes about as long as scoring this much


@dataclass(frozen=True)
class PoolFile:
    """One of a pool's Parquet files, as its footer describes it."""

    url: str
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


@dataclass(frozen=True)
class FilePart:
    """The row groups of one file that belong to a shard."""

    file: PoolFile
    groups: range
    rows: tuple[int, int] | None = None
    """The first row and the one after the last, when the part is a slice of one large row group."""


Shard = tuple[FilePart, ...]


def sharded(files: Iterable[tuple[PoolFile, Sequence[tuple[int, int]]]], shard_bytes: int) -> Iterator[Shard]:
    """Each file comes with its row groups' rows and bytes."""
    parts: list[FilePart] = []
    size = 0
    for file, groups in files:
        for group, (rows, group_bytes) in enumerate(groups):
            cost, only = group_bytes + _BYTES_A_FILE * (group == 0), range(group, group + 1)
            if (slices := min(round(group_bytes / shard_bytes), MOST_SLICES, rows)) > 1:
                yield from (
                    (FilePart(file, only, (rows * i // slices, rows * (i + 1) // slices)),) for i in range(slices)
                )
                continue
            if parts and size + cost > shard_bytes:
                yield tuple(parts)
                parts, size = [], 0
            if parts and parts[-1].file is file and parts[-1].groups.stop == group:
                only = range(parts.pop().groups.start, group + 1)
            parts.append(FilePart(file, only))
            size += cost
    if parts:
        yield tuple(parts)


def unsliced(shards: Sequence[Shard]) -> list[Shard]:
    """Joins sliced row groups again, for a pass that only decodes, where slices would repeat each other's work."""
    firsts = (shard for shard in shards if not (shard[0].rows and shard[0].rows[0]))
    return [(replace(shard[0], rows=None),) if shard[0].rows else shard for shard in firsts]
