"""Measures what a Parquet file expands to, in little memory, and refuses one that is past the limits.

The footer gives the size of the pages and the number of values. That is not all: a dictionary, or a prefix that each
value shares with the last, lets a few bytes stand for a long value any number of times.
"""

from __future__ import annotations

import io
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import IO, TYPE_CHECKING

from rayal.errors import bad_file
from rayal.io import archives
from rayal.io.archives import MAX_RATIO, expands_too_far, expansion_limit

if TYPE_CHECKING:
    import pyarrow as pa
    import pyarrow.parquet as pq


_MAX_VALUE = 64 << 20
_PER_VALUE = 16  # a null or an empty string takes memory too
_AT_ONCE = 32 << 20
_MOST_ROWS = 8192
_USUAL_PAGE = 1 << 20


_WIDEST_ROW = 8 << 10


def check_parquet(
    name: str,
    stream: IO[bytes],
    streaming: bool = False,
    groups: Sequence[int] | None = None,
    columns: Collection[str] | None = None,
) -> int:
    """Refuses a file whose `groups` and `columns` expand too far, or else says how many rows to read at a time.

    `streaming` gives the limit for a pool. Arrow's errors about a damaged file are left to the caller.
    """
    limit = expansion_limit(stream.seek(0, io.SEEK_END), streaming)
    chunks = _chunks(stream, groups, columns)
    stated_size = sum(chunk.stated for chunk in chunks)
    if stated_size > limit:
        raise expands_too_far(name, limit)
    if any(chunk.stated > _MAX_VALUE * max(chunk.rows, 1) or chunk.hides_a_giant for chunk in chunks):
        raise bad_file(name, f"a cell is larger than the limit of {_MAX_VALUE >> 20} MiB", "Split its text into rows")
    size_at_worst = stated_size + sum(chunk.longest * chunk.values for chunk in chunks)
    if size_at_worst > limit and _measures_more_than(limit, chunks):
        raise expands_too_far(name, limit)
    return _rows_that_fit(chunks)


def _chunks(stream: IO[bytes], groups: Sequence[int] | None, columns: Collection[str] | None) -> list[_Chunk]:
    import pyarrow.parquet as pq

    footer = pq.read_metadata(stream)
    paths = [footer.schema.column(place).path for place in range(footer.num_columns)]
    places = [
        place
        for place, path in enumerate(paths)
        if columns is None or any(f"{path}.".startswith(f"{column}.") for column in columns)
    ]
    if groups is None:
        groups = range(footer.num_row_groups)
    return [_Chunk(stream, footer, group, place) for group in groups for place in places]


def _measures_more_than(limit: int, chunks: Sequence[_Chunk]) -> bool:
    """Adds up the true lengths of the values that may be shared, and stops as soon as they pass the limit."""
    total = sum(chunk.stated for chunk in chunks)
    for chunk in chunks:
        if not chunk.longest:
            continue
        total -= chunk.pages
        for length in chunk.lengths():
            total += length
            if total > limit:
                return True
    return False


def _rows_that_fit(chunks: Sequence[_Chunk]) -> int:
    """Gives how many rows of the widest row group fit in the memory for one read."""
    row_bytes: Counter[int] = Counter()
    for chunk in chunks:
        shared_bytes = 0 if chunk.shares_prefixes and chunk.is_ordinary else chunk.longest * chunk.values
        row_bytes[chunk.group] += (chunk.stated + shared_bytes) // max(chunk.rows, 1)
    widest_row = max([1, *row_bytes.values()])
    return max(1, min(_MOST_ROWS, _AT_ONCE // widest_row))


class _Chunk:
    """One column of one row group. `pages` is its size before compression, and `stated` adds its values' overhead."""

    def __init__(self, stream: IO[bytes], footer: pq.FileMetaData, group: int, place: int) -> None:
        self.stream, self.footer, self.group = stream, footer, group
        about = footer.row_group(group).column(place)
        self.column = footer.schema.column(place)
        self.rows: int = footer.row_group(group).num_rows
        self.values: int = max(about.num_values, self.rows)
        self.pages: int = about.total_uncompressed_size
        self.stated: int = self.pages + self.values * max(_PER_VALUE, self.column.length or 0)
        self.is_ordinary = self.pages < MAX_RATIO * about.total_compressed_size
        is_text = self.values > 0 and about.physical_type == "BYTE_ARRAY"
        self.shares_prefixes = is_text and "DELTA_BYTE_ARRAY" in about.encodings
        self.has_dictionary = is_text and any("DICTIONARY" in encoding for encoding in about.encodings)

    @property
    def hides_a_giant(self) -> bool:
        """Says whether the pages pack as no text does, and hold more than a giant cell beside ordinary ones would."""
        return not self.is_ordinary and self.pages > _MAX_VALUE + self.rows * _USUAL_PAGE // 4

    @cached_property
    def longest(self) -> int:
        """A bound on the length of a value that is stored once and used again, or 0 if there is none."""
        if self.shares_prefixes or (self.has_dictionary and self.pages * self.values < _USUAL_PAGE):
            return self.pages
        if not self.has_dictionary:
            return 0
        import pyarrow.compute as pc

        # Arrow gives the whole dictionary with the first value that is not null.
        firsts = (values for values in self._arrays(_MOST_ROWS) if values.null_count < len(values))
        return next((pc.max(_lengths(getattr(values, "dictionary", values))).as_py() or 0 for values in firsts), 0)

    def lengths(self) -> Iterator[int]:
        """Yields the length of all the values, a run at a time."""
        import pyarrow.compute as pc

        longest = min(self.pages, _USUAL_PAGE // 4) if self.is_ordinary else self.pages
        for values in self._arrays(max(1, _AT_ONCE // longest) if self.shares_prefixes else 8 * _MOST_ROWS):
            yield pc.sum(_lengths(values)).as_py() or 0

    def _arrays(self, rows: int) -> Iterator[pa.Array]:
        import pyarrow.parquet as pq

        path = self.column.path
        file = pq.ParquetFile(
            self.stream,
            metadata=self.footer,
            read_dictionary=None if self.shares_prefixes else [path],
            pre_buffer=False,
            buffer_size=_USUAL_PAGE,
            arrow_extensions_enabled=False,
        )
        for batch in file.iter_batches(rows, [self.group], [path], use_threads=False):
            for column in batch.columns:
                yield from _leaves(column)


def _leaves(array: pa.Array) -> Iterator[pa.Array]:
    """Yields the strings inside lists, maps and structs."""
    import pyarrow as pa

    if isinstance(array, pa.ExtensionArray):
        yield from _leaves(array.storage)
    elif isinstance(array, pa.StructArray):
        for field in array.flatten():
            yield from _leaves(field)
    else:
        yield from _leaves(array.values) if pa.types.is_nested(array.type) else [array]


def _lengths(array: pa.Array) -> pa.Array:
    import pyarrow as pa
    import pyarrow.compute as pc

    if isinstance(array, pa.DictionaryArray):
        return _lengths(array.dictionary).take(array.indices)
    return pa.array([0]) if pa.types.is_decimal(array.type) else pc.binary_length(array.cast(pa.large_binary()))


def rows_at_once(url: str, stream: IO[bytes], footer: pq.FileMetaData, size: int) -> int:
    """Says how many rows of a pool's file to read at a time, or refuses one that expands too far.

    An ordinary file is judged by its footer alone, so that opening a pool reads no data.
    """
    groups = [footer.row_group(index) for index in range(footer.num_row_groups)]
    sizes = [sum(_expected(group.column(place)) for place in range(group.num_columns)) for group in groups]
    allowances = [_WIDEST_ROW * max(group.num_rows, _MOST_ROWS) for group in groups]
    is_narrow = all(group_size <= allowance for group_size, allowance in zip(sizes, allowances, strict=True))
    if is_narrow and sum(sizes) <= archives.pool_limit(size):
        return _MOST_ROWS
    return check_parquet(url, stream, streaming=True)


def _expected(chunk: pq.ColumnChunkMetaData) -> int:
    """Gives the most that a column's values can take up, unless its pages are too varied to be repeating a few."""
    pages, stored, values = chunk.total_uncompressed_size, chunk.total_compressed_size, chunk.num_values
    longest = pages if "DELTA_BYTE_ARRAY" in chunk.encodings else 0
    if chunk.has_dictionary_page and chunk.physical_type.endswith("BYTE_ARRAY"):
        indices = stored - (chunk.data_page_offset - chunk.dictionary_page_offset)
        if 2 * indices < values:
            longest = pages - indices
    return int(pages + values * (_PER_VALUE + longest))
