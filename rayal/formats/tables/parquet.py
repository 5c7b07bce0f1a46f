"""Reads and writes Parquet as a file of labels or a batch. Pools are read by `rayal.pool`."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from rayal.errors import bad_file, brief
from rayal.formats.format import Format, Row, Rows
from rayal.formats.tables import columns
from rayal.formats.tables.columns import column_name, headings
from rayal.io.parquet_limits import check_parquet
from rayal.io.source import Source

if TYPE_CHECKING:
    import pyarrow as pa

VERSION = 1


def rows(source: Source) -> Rows:
    """Yields each row, with its number."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        rows_at_once = check_parquet(source.name, source.stream)
        number = 0
        file = pq.ParquetFile(source.stream, pre_buffer=False)
        classes = _class_names(file.schema_arrow.metadata or {})
        for batch in file.iter_batches(rows_at_once, use_threads=False):
            for row in batch.rename_columns([column_name(name) for name in batch.column_names]).to_pylist():
                number += 1
                yield number, row | {name: _named(row.get(name), names) for name, names in classes.items()}
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        cause = f"this is not Parquet, or it is damaged ({brief(error)})"
        raise bad_file(source.name, cause, "Write or copy it again") from None


def _class_names(metadata: Mapping[bytes, bytes]) -> dict[str, dict[int, str]]:
    """Gives what the numbers stand for in each column of tags, which a Hugging Face dataset keeps in its metadata."""
    with suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):
        features = json.loads(metadata[b"huggingface"])["info"]["features"]
        items = {name: _item_feature(feature) for name, feature in features.items()}
        return {column_name(name): dict(enumerate(item["names"])) for name, item in items.items() if "names" in item}
    return {}


def _item_feature(feature: Any) -> Any:
    """Gives the feature of a list's items, which the datasets library writes in either of two ways."""
    return feature[0] if isinstance(feature, list) else feature.get("feature", {})


def _named(tags: object, class_names: Mapping[int, str]) -> object:
    """Gives a list of tags with each number replaced by its class's name."""
    if type(tags) is not list:
        return tags
    return [class_names.get(tag, tag) if type(tag) is int else tag for tag in tags]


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
    write_marked=lambda sentences, was: write(columns.label_rows(sentences, lists=True, was=was)),
    write_batch=write_table,
    write_table=write_table,
    pool_rows=lambda source, _: rows(source),
    unit="row",
)
