"""Parquet, as a file of labels or a batch. Pools are read by `rayal.storage`."""

import json
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.parquet as pq

from rayal.errors import bad_file, brief
from rayal.formats.columns import Row, Rows, column_name, headings
from rayal.formats.source import Source

VERSION = 1


def rows(source: Source) -> Rows:
    try:
        number = 0
        for batch in pq.ParquetFile(source.stream, pre_buffer=False).iter_batches(4096, use_threads=False):
            for row in batch.rename_columns([column_name(name) for name in batch.column_names]).to_pylist():
                number += 1
                yield number, row
    except (pa.ArrowException, OSError, ValueError) as error:
        cause = f"this is not Parquet, or it is damaged ({brief(error)})"
        raise bad_file(source.name, cause, "Write or copy it again") from None


def write(table: Sequence[Row]) -> bytes:
    return write_table(pa.table({name: [row.get(name) for row in table] for name in headings(table)}))


def write_table(table: pa.Table) -> bytes:
    out = pa.BufferOutputStream()
    pq.write_table(table.replace_schema_metadata({"rayal": json.dumps({"version": VERSION})}), out, compression="zstd")
    return bytes(out.getvalue())
