"""The last step of building a pool writes each piece's new rows as Parquet, in row groups that shard well."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from rayal.pool.pieces import rows_of
from rayal.pool.repeats import repeats_in
from rayal.stats.profile import Profile
from rayal.storage import files

_GROUP_BYTES = 8 << 20


@dataclass(frozen=True)
class Writing:
    """A piece, its number among all those that were searched for repeats, and the file to write."""

    piece: str
    number: int
    out: str


def write_piece(repeat_files: Sequence[str], writing: Writing) -> Profile:
    """Write the piece without its repeated rows, and return the profile of the rest. An empty one gives no file."""
    table = rows_of(writing.piece)
    is_new = np.ones(len(table), np.bool_)
    is_new[repeats_in(writing.number, repeat_files)] = False
    if not is_new.any():
        return Profile()
    table = table if is_new.all() else table.filter(is_new)
    table = table.set_column(0, "text", table.column(0).cast(pa.large_string()).cast(pa.string()))
    files.write(writing.out, parquet_of(table))
    return Profile(_counts(pc.utf8_length(table["text"])), _counts(table["domain"]))


def parquet_of(table: pa.Table) -> bytes:
    """Return the bytes of a Parquet file that holds the table."""
    sink = pa.BufferOutputStream()
    rows_a_group = max(len(table) * _GROUP_BYTES // max(table.nbytes, 1), 1)
    pq.write_table(table, sink, rows_a_group, compression="zstd", write_page_checksum=True)
    return bytes(sink.getvalue())


def _counts(column: pa.ChunkedArray) -> Counter[Any]:
    return Counter({pair["values"]: pair["counts"] for pair in column.value_counts().to_pylist()})
