"""Lists the rows that a selection dropped. This is a pass of its own, so the scan pays nothing for it."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from rayal.execution.runner import Runner
from rayal.pipeline.batch import with_pool_columns
from rayal.pipeline.scan import no_rows, tie_breaks
from rayal.pool.pool import Columns, Pool
from rayal.pool.rows import read_shard, utf8_of
from rayal.pool.shards import Shard
from rayal.selection.guards.base import Guard, Lines
from rayal.selection.guards.chain import apply_guards
from rayal.selection.picker import NEAR_DUPLICATE
from rayal.text.id_hashes import id_words

ROWS_PER_REASON = 100_000
"""This bounds the memory, and lets the list fit in a spreadsheet."""


def dropped_table(pool: Pool, guards: tuple[Guard, ...], near_duplicates: pa.Table, runner: Runner) -> pa.Table:
    """Return each dropped row's text, its reason and the pool's columns, in order of reason and then of id."""
    samples = {guard.reason: _Sample(pool.columns, ROWS_PER_REASON) for guard in guards}
    for _, in_shard in runner.map("dropped", dropped_in_shard, (pool.columns, guards, ROWS_PER_REASON), pool.shards):
        for reason, rows in in_shard.items():
            samples[reason].add(rows)
    listed = {reason: sample.rows() for reason, sample in samples.items()}
    listed[NEAR_DUPLICATE] = _lowest_ids([near_duplicates], ROWS_PER_REASON)
    rows = pa.concat_tables(listed.values())
    reasons = pa.array([reason for reason, table in listed.items() for _ in range(len(table))], pa.string())
    return with_pool_columns({"text": rows.column(0).cast(pa.large_string()), "reason": reasons}, rows)


def dropped_in_shard(job: tuple[Columns, tuple[Guard, ...], int], shard: Shard) -> dict[str, pa.Table]:
    """Return the rows of one shard that were dropped for each reason."""
    columns, guards, limit = job
    samples: dict[str, _Sample] = defaultdict(lambda: _Sample(columns, limit))
    for chunk in read_shard(shard, columns):
        _, dropped = apply_guards(guards, Lines(chunk.texts, id_words(chunk.utf8)))
        for reason, mask in dropped.items():
            samples[reason].add(chunk.table.filter(mask))
    return {reason: sample.rows() for reason, sample in samples.items()}


class _Sample:
    """Keeps the rows with the lowest ids. An id is a hash, so they are a fair sample, and the same in any order."""

    def __init__(self, columns: Columns, limit: int) -> None:
        self._parts = [no_rows(columns)]
        self._row_count = 0
        self._limit = limit

    def add(self, rows: pa.Table) -> None:
        if len(rows):
            self._parts.append(rows)
            self._row_count += len(rows)
        if self._row_count > 2 * self._limit:
            self._parts = [self.rows()]
            self._row_count = self._limit

    def rows(self) -> pa.Table:
        return _lowest_ids(self._parts, self._limit)


def _lowest_ids(parts: Sequence[pa.Table], limit: int) -> pa.Table:
    rows = pa.concat_tables(parts).combine_chunks()
    ids = id_words(utf8_of(rows.column(0)))
    return rows.take(np.lexsort((tie_breaks(rows), ids[:, 1], ids[:, 0]))[:limit])
