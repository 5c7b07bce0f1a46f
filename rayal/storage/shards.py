"""Cut a pool into shards of about equal bytes, whatever its layout and whatever the number of workers."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

SHARD_BYTES = 24 << 20
MOST_SLICES = 16
"""Parquet cannot be entered in the middle of a row group, so each slice of one decodes the rows before it again."""
_BYTES_A_FILE = 64 << 10  # opening a file takes about as long as scoring this much


@dataclass(frozen=True)
class PoolFile:
    url: str
    stamp: str
    """Changes whenever the file is written."""
    footer: str
    """A hash of its size and metadata, which a copy of the file shares."""
    rows: int
    text_column: str
    partitions: tuple[tuple[str, str | None], ...]


@dataclass(frozen=True)
class Piece:
    file: PoolFile
    groups: range
    rows: tuple[int, int] | None = None
    """For a slice of one large row group."""


Shard = tuple[Piece, ...]


def cut(files: Iterable[tuple[PoolFile, Sequence[tuple[int, int]]]], shard_bytes: int) -> Iterator[Shard]:
    """Each file comes with its row groups' rows and bytes."""
    pieces: list[Piece] = []
    size = 0
    for file, groups in files:
        for group, (rows, group_bytes) in enumerate(groups):
            cost, only = group_bytes + _BYTES_A_FILE * (group == 0), range(group, group + 1)
            if (slices := min(round(group_bytes / shard_bytes), MOST_SLICES, rows)) > 1:
                yield from ((Piece(file, only, (rows * i // slices, rows * (i + 1) // slices)),) for i in range(slices))
                continue
            if pieces and size + cost > shard_bytes:
                yield tuple(pieces)
                pieces, size = [], 0
            if pieces and pieces[-1].file is file and pieces[-1].groups.stop == group:
                only = range(pieces.pop().groups.start, group + 1)
            pieces.append(Piece(file, only))
            size += cost
    if pieces:
        yield tuple(pieces)


def unsliced(shards: Sequence[Shard]) -> list[Shard]:
    """For a pass that does little but decode, where slices would only repeat each other's work."""
    firsts = (shard for shard in shards if not (shard[0].rows and shard[0].rows[0]))
    return [(replace(shard[0], rows=None),) if shard[0].rows else shard for shard in firsts]
