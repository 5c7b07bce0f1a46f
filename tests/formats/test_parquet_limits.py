"""A small Parquet file that stands for a huge one is refused before it is expanded."""

import io

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rayal.errors import InputError
from rayal.formats.reader import ReadOptions, read_file
from rayal.io.parquet_limits import check_parquet

LONG = "น้ำ|ท่วม|" * 20_000


def stored(column, **options):
    out = io.BytesIO()
    pq.write_table(pa.table({"segmented": column}), out, **{"compression": "zstd", "store_schema": False} | options)
    return out


def repeated(text, times, nulls=0):
    indices = pa.array(np.zeros(nulls + times, np.int32), mask=np.arange(nulls + times) < nulls)
    return pa.DictionaryArray.from_arrays(indices, [text])


BOMBS = {
    "dictionary": lambda: stored(repeated(LONG, 5000)),
    "dictionary with its schema": lambda: stored(repeated(LONG, 5000), store_schema=True),
    "dictionary after nulls": lambda: stored(repeated(LONG, 5000, nulls=20_000)),
    "dictionary after short rows": lambda: stored(
        pa.DictionaryArray.from_arrays([0] * 20_000 + [1] * 500, ["ก", LONG])
    ),
    "row groups": lambda: stored(repeated(LONG, 500), row_group_size=50),
    "runs": lambda: stored(repeated("ก|ข", 2_000_000)),
    "nulls": lambda: stored(pa.nulls(3_000_000, pa.string())),
    "list": lambda: stored(pa.ListArray.from_arrays([0, 5000], repeated(LONG, 5000))),
    "list of nulls": lambda: stored(pa.ListArray.from_arrays([0, 3_000_000], pa.nulls(3_000_000, pa.int8()))),
    "struct": lambda: stored(pa.StructArray.from_arrays([repeated(LONG, 5000)], ["inner"])),
    "map": lambda: stored(pa.MapArray.from_arrays([0, 5000], pa.array(range(5000)), repeated(LONG, 5000))),
    "compression": lambda: stored(pa.array([LONG] * 80), use_dictionary=False),
    "prefixes": lambda: stored(pa.array([LONG] * 80), use_dictionary=False, column_encoding="DELTA_BYTE_ARRAY"),
    "fixed width": lambda: stored(pa.nulls(400, pa.binary(100_000))),
}


@pytest.mark.parametrize("kind", BOMBS)
def test_labels_that_expand_too_far_are_refused(kind):
    with pytest.raises(InputError, match=r"in\.parquet: unpacked, it is larger than the limit of 32 MiB"):
        list(read_file("in.parquet", BOMBS[kind](), ReadOptions()))


def test_a_pool_has_a_higher_limit_and_long_rows_are_read_a_few_at_a_time():
    assert 1 <= check_parquet("in.parquet", stored(repeated(LONG, 500)), streaming=True) < 100
    with pytest.raises(InputError, match="limit of 512 MiB"):
        check_parquet("in.parquet", stored(repeated(LONG, 5000)), streaming=True)


def test_only_the_columns_that_are_read_count():
    assert check_parquet("in.parquet", stored(repeated(LONG, 5000)), columns=["text"]) == 8192


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), pa.string_view(), pa.binary()])
def test_one_long_value_among_many_short_ones_is_not_counted_for_each(kind):
    column = pa.array([LONG, *(f"ข้อ|{number}" for number in range(500))], kind)
    [(_, records)] = read_file("in.parquet", stored(column, store_schema=True), ReadOptions())
    assert records[-1].labels.tokens == ["ข้อ", "499"]
