"""Reads and writes Parquet as a file of labels or a batch. Pools are read by `rayal.pool`."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING

from rayal.errors import bad_file, brief
from rayal.formats import columns
from rayal.formats.columns import Row, Rows, column_name, headings
from rayal.formats.format import Format
from rayal.formats.parquet_limits import check_parquet
from rayal.formats.source import Source

if TYPE_CHECKING:
    import pyarrow as pa

VERSION = 1


def rows(source: Source) -> Rows:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        number, at_once = 0, check_parquet(source.name, source.stream)
        for batch in pq.ParquetFile(source.stream, pre_buffer=False).iter_batches(at_once, use_threads=False):
            for row in batch.rename_columns([column_name(name) for name in batch.column_names]).to_pylist():
                number += 1
                yield number, row
    except (pa.ArrowException, OSError, ValueError) as error:
        cause = f"this is not Parquet, or it is damaged ({brief(error)})"
        raise bad_file(source.name, cause, "Write or copy it again") from None


def write(table: Sequence[Row]) -> bytes:
    import pyarrow as pa

    return write_table(pa.table({name: [row.get(name) for row in table] for name in headings(table)}))


def write_table(table: pa.Table) -> bytes:
    import pyarrow as pa
    import pyarrow.parquet as pq

    out = pa.BufferOutputStream()
    pq.write_table(table.replace_schema_metadata({"rayal": json.dumps({"version": VERSION})}), out, compression="zstd")
    return bytes(out.getvalue())


FORMAT = Format(
    extensions=(".parquet", ".pq"),
    read=lambda source: columns.records(rows(source)),
    write_labels=lambda sentences: write(columns.label_rows(sentences, lists=True)),
    write_batch=write_table,
    write_table=write_table,
    pool_rows=lambda source, _: rows(source),
    unit="row",
)
