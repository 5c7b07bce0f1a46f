"""Stream a shard's rows as chunks that the kernels can read without a copy."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from rayal.cancellation import stop_if_asked
from rayal.errors import InputError
from rayal.pool.nested_columns import leaf_at, leaves_of, unnested
from rayal.pool.pool import Columns, PoolChangedError, parquet_file, same_name
from rayal.pool.shards import FilePart, Shard
from rayal.settings.selection import domain_name
from rayal.storage import files, folders
from rayal.text.packed import Packed, Utf8, decode
from rayal.text.sentence import MAX_CODE_POINTS

NO_DOMAIN = "(none)"
_BATCH_ROWS = 8192


@dataclass(frozen=True)
class Chunk:
    """A run of the pool's rows, each of which holds a sentence."""

    table: pa.Table
    """The text as bytes, in column 0, then the pool's other columns."""
    texts: Packed
    unusable: Counter[str]
    """The rows that were dropped, by reason."""

    @property
    def utf8(self) -> Utf8:
        return utf8_of(self.table.column(0))


def read_shard(shard: Shard, columns: Columns) -> Iterator[Chunk]:
    """Stream the shard's usable rows. Small files' rows are joined, since each chunk has a fixed cost."""
    tables: list[pa.Table] = []
    rows = 0
    for part in shard:
        for table in read_part(part, columns):
            tables.append(table)
            rows += len(table) * _BATCH_ROWS // part.file.rows_at_once  # a long row counts as many
            if 2 * rows >= _BATCH_ROWS:
                yield usable(pa.concat_tables(tables).combine_chunks())
                tables, rows = [], 0
    if tables:
        yield usable(pa.concat_tables(tables).combine_chunks())


def read_part(part: FilePart, columns: Columns) -> Iterator[pa.Table]:
    """Stream every row of the part, the unusable ones too."""
    try:
        yield from _tables(part, columns)
    except InputError:
        _check_unchanged(part)  # a file caught half rewritten is not a damaged one
        raise
    _check_unchanged(part)


def usable(table: pa.Table) -> Chunk:
    """Drop and count the rows with nothing to label."""
    texts, invalid = decode(utf8_of(table.column(0)))
    against = {
        "null": table.column(0).is_null().to_numpy(),
        "not_utf8": invalid,
        "oversized": texts.lengths > MAX_CODE_POINTS,
        "no_decision": texts.undecidable(),
    }
    unusable: Counter[str] = Counter()
    kept = np.ones(len(table), np.bool_)
    for reason, flags in against.items():
        if count := int(np.count_nonzero(flags & kept)):
            unusable[reason] = count
            kept &= ~flags
    if not unusable:
        return Chunk(table, texts, unusable)
    return Chunk(table.filter(kept), texts.take(np.flatnonzero(kept)), unusable)


def utf8_of(column: pa.ChunkedArray) -> Utf8:
    array = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    if not len(array):
        return Utf8.of([])
    _, offsets, data = array.buffers()
    return Utf8(
        np.frombuffer(data or b"", np.uint8), np.frombuffer(offsets, np.int64, len(array) + 1, 8 * array.offset)
    )


def domains_of(table: pa.Table, columns: Columns) -> tuple[list[str], NDArray[np.int32]]:
    """Gives the distinct domains of the rows, and each row's index into them."""
    if columns.domain is None:
        return [NO_DOMAIN], np.zeros(len(table), np.int32)
    column = table.column(1 + columns.others.get_field_index(columns.domain))
    typed = as_text(column).combine_chunks().dictionary_encode(null_encoding="encode")
    tidy = tidy_domains(typed.dictionary, NO_DOMAIN).dictionary_encode()
    return tidy.dictionary.to_pylist(), tidy.indices.to_numpy()[typed.indices.to_numpy()]


def tidy_domains(names: pa.Array, fallback: str) -> pa.Array:
    """Gives each domain its usual name, or `fallback` if it is missing or blank."""
    distinct = pc.unique(names)
    tidy = [domain_name(name or "") or fallback for name in distinct.to_pylist()]
    return pc.take(pa.array(tidy, pa.string()), pc.index_in(names, distinct))


def as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    try:
        return column.cast(pa.large_string())
    except pa.ArrowException:  # lists, structs and bytes that are not text
        values = [None if value is None else repr(value) for value in column.to_pylist()]
        return pa.chunked_array([values], pa.large_string())


def _tables(part: FilePart, columns: Columns) -> Iterator[pa.Table]:
    partitions = {same_name(key): value for key, value in part.file.partitions}
    with parquet_file(part) as parquet:
        for texts, others in _texts_and_others(parquet, part, columns):
            arrays = [texts]
            for field in columns.others:
                column = others.get(same_name(field.name))
                if column is None:
                    column = pa.chunked_array([pa.repeat(partitions.get(same_name(field.name)), len(texts))])
                is_text = field.type == pa.large_string()
                arrays.append(as_text(column) if is_text else column.cast(field.type, safe=False))
            yield pa.table(arrays, names=["", *columns.others.names])


def _texts_and_others(
    parquet: pq.ParquetFile, part: FilePart, columns: Columns
) -> Iterator[tuple[pa.ChunkedArray, dict[str, pa.ChunkedArray]]]:
    """Yields runs of texts, each with those of the pool's other columns that the file has, by `same_name`."""
    schema, text_path = parquet.schema_arrow, part.file.text_column
    leaves = leaves_of(schema)
    is_flat = any(leaf.path == text_path and not leaf.is_nested for leaf in leaves)
    text_leaf = None if is_flat else leaf_at(leaves, text_path)
    text_column = text_leaf.column if text_leaf else text_path
    wanted = set(map(same_name, columns.others.names))
    other_columns = [name for name in schema.names if name != text_column and same_name(name) in wanted]
    domain_leaf = leaf_at(leaves, columns.domain or "")
    path_columns, domain_path = [text_column], ""
    if columns.domain and domain_leaf and domain_leaf.path != domain_leaf.column:
        path_columns = list(dict.fromkeys([text_column, domain_leaf.column]))
        domain_path = columns.domain
    for table in _runs(parquet, part, list(dict.fromkeys([*path_columns, *other_columns]))):
        others = {same_name(name): table[name] for name in other_columns}
        if is_flat and not domain_path:
            yield table[text_column].cast(pa.large_binary()), others
            continue
        flat = unnested(table.select(path_columns), text_path, domain_path)
        if len(flat.texts) > len(table):
            others = {name: column.take(flat.row_numbers) for name, column in others.items()}
        if domain_path:
            others[same_name(domain_path)] = pa.chunked_array([flat.domains])
        yield pa.chunked_array([flat.texts]), others


def _runs(parquet: pq.ParquetFile, part: FilePart, names: list[str]) -> Iterator[pa.Table]:
    """Yields these columns of the part's rows, as the file stores them."""
    first, last = part.rows or (0, parquet.metadata.num_rows)
    end = 0
    for batch in parquet.iter_batches(part.file.rows_at_once, list(part.groups), names, use_threads=False):
        stop_if_asked()
        start = end
        end += len(batch)
        if start >= last:
            break
        if end > first:
            yield pa.Table.from_batches([batch[max(first - start, 0) : last - start]])


def _check_unchanged(part: FilePart) -> None:
    filesystem, path = files.resolve(part.file.url)
    with files.reading(part.file.url):
        if folders.stamp_of(filesystem.info(path)) != part.file.stamp:
            raise PoolChangedError(part.file.url)
