"""Holds a pool's Parquet files to the limits. An ordinary file is cleared by its footer, with no further reading."""

from typing import IO

import pyarrow.parquet as pq

from rayal.formats import archives
from rayal.formats.parquet_limits import check_parquet

MOST_ROWS = 8192
_WIDEST_ROW = 8 << 10
_PER_VALUE = 16


def rows_at_once(url: str, stream: IO[bytes], footer: pq.FileMetaData, size: int) -> int:
    """Refuses a file that expands too far, or else says how many of its rows to read at a time."""
    groups = [footer.row_group(index) for index in range(footer.num_row_groups)]
    sizes = [sum(_expected(group.column(place)) for place in range(group.num_columns)) for group in groups]
    is_narrow = all(held <= _WIDEST_ROW * max(one.num_rows, MOST_ROWS) for held, one in zip(sizes, groups, strict=True))
    if is_narrow and sum(sizes) <= archives.pool_limit(size):
        return MOST_ROWS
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
