"""Count the pool's contexts, in a table of bounded size, from a sample that does not depend on the sharding."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rayal.pipeline.runner import Runner
from rayal.selection.draw import draws
from rayal.storage.pool import Columns, Pool
from rayal.storage.rows import read_shard
from rayal.storage.shards import Shard, unsliced
from rayal.text.contexts import contexts_at
from rayal.text.hashing import id_words

SAMPLE_CODE_POINTS = 25_000_000
_MOST_SLOT_BITS = 24


@dataclass(frozen=True)
class _Census:
    share: float
    slots: int


def count_contexts(pool: Pool, code_points: int, runner: Runner) -> NDArray[np.uint32]:
    counts = np.zeros(1 << min(max(code_points.bit_length(), 20), _MOST_SLOT_BITS), np.uint32)
    census = _Census(SAMPLE_CODE_POINTS / max(code_points, 1), len(counts))
    for _, (slots, times) in runner.map("census", count_shard, census, unsliced(pool.shards)):
        counts[slots] += times
    return counts


def count_shard(census: _Census, shard: Shard) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
    found = [np.zeros(0, np.uint32)]
    for chunk in read_shard(shard, Columns(pa.schema([]), None)):
        texts = chunk.texts.take(np.flatnonzero(draws(id_words(chunk.utf8), 0, 0) < census.share))
        found.append(contexts_at(texts, np.flatnonzero(texts.decisions())) % np.uint32(census.slots))
    slots, times = np.unique(np.concatenate(found), return_counts=True)
    return slots, times.astype(np.uint32)
