"""Fetch the columns that a scan leaves unread, from only those shards that hold a chosen row."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rayal.execution.runner import Runner
from rayal.pipeline.batch import domain_list
from rayal.pipeline.scan import Scan, no_rows, tie_breaks
from rayal.pool.pool import Columns, Pool
from rayal.pool.rows import read_shard
from rayal.pool.shards import Shard
from rayal.text.fingerprints import among
from rayal.text.id_hashes import id_words


def whole_rows(pool: Pool, scan: Scan, chosen: NDArray[np.int64], runner: Runner) -> pa.Table:
    """Return these rows of the scan, with all the pool's columns. Of equal rows, the same one wins in any order."""
    rows = scan.rows.take(chosen)
    scanned_columns = pool.columns.domain_only()
    if scanned_columns == pool.columns:
        return rows
    ids = np.unique(scan.candidates["high"][chosen])
    shards = [pool.shards[at] for at, shard_ids in sorted(scan.ids_by_shard.items()) if among(shard_ids, ids).any()]
    tables = [table for _, table in runner.map("fetch", rows_with_ids, (pool.columns, ids), shards)]
    fetched = _one_of_each(pa.concat_tables([no_rows(pool.columns), *tables]), pool.columns)
    places = {key: place for place, key in enumerate(_texts_and_domains(fetched, pool.columns))}
    wanted_places = [places[key] for key in _texts_and_domains(rows, scanned_columns)]
    return fetched.take(pa.array(wanted_places, pa.int64()))


def rows_with_ids(job: tuple[Columns, NDArray[np.uint64]], shard: Shard) -> pa.Table:
    """Return the shard's rows that have these sorted ids. Each has one row for each of its domains."""
    columns, ids = job
    tables = [no_rows(columns)]
    for chunk in read_shard(shard, columns):
        tables.append(chunk.table.filter(among(id_words(chunk.utf8)[:, 0], ids)))
    return _one_of_each(pa.concat_tables(tables), columns)


def _one_of_each(rows: pa.Table, columns: Columns) -> pa.Table:
    """Of the rows that share a text and a domain, keep the one whose other columns have the highest hash."""
    rows = rows.combine_chunks()
    keys = _texts_and_domains(rows, columns)
    places = {keys[place]: place for place in np.argsort(tie_breaks(rows)).tolist()}
    return rows.take(pa.array(places.values(), pa.int64()))


def _texts_and_domains(rows: pa.Table, columns: Columns) -> list[tuple[bytes, str | None]]:
    return list(zip(rows.column(0).to_pylist(), domain_list(rows, columns), strict=True))
