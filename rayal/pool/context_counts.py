"""Count the pool's contexts, in a table of bounded size, from a sample that does not depend on the sharding."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rayal.execution.runner import Runner
from rayal.pool.pool import Columns, Pool
from rayal.pool.rows import read_shard
from rayal.pool.shards import Shard, unsliced
from rayal.selection.draw import draws
from rayal.text.contexts import contexts_at
from rayal.text.hashing import id_words

SAMPLE_CODE_POINTS = 25_000_000
_MOST_SLOT_BITS = 24


@dataclass(frozen=True)
class _Sample:
    """The share of the lines to count, and the size of the table."""

    share: float
    slots: int


def count_contexts(pool: Pool, code_points: int, runner: Runner) -> NDArray[np.uint32]:
    """Return a table that holds each context's count at its hash, modulo the table's length."""
    counts = np.zeros(1 << min(max(code_points.bit_length(), 20), _MOST_SLOT_BITS), np.uint32)
    sample = _Sample(SAMPLE_CODE_POINTS / max(code_points, 1), len(counts))
    for _, (slots, times) in runner.map("count", count_shard, sample, unsliced(pool.shards)):
        counts[slots] += times
    return counts


def count_shard(sample: _Sample, shard: Shard) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
    """Return the slots that one shard's sample falls in, and how many times each."""
    found = [np.zeros(0, np.uint32)]
    for chunk in read_shard(shard, Columns(pa.schema([]), None)):
        texts = chunk.texts.take(np.flatnonzero(draws(id_words(chunk.utf8), 0, 0) < sample.share))
        found.append(contexts_at(texts, np.flatnonzero(texts.decisions())) % np.uint32(sample.slots))
    slots, times = np.unique(np.concatenate(found), return_counts=True)
    return slots, times.astype(np.uint32)
