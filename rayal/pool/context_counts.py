"""Count the contexts of a sample's gaps, in a table of bounded size."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rayal.execution.inline import InlineExecutor
from rayal.pool.rows import utf8_of
from rayal.text.contexts import contexts_at
from rayal.text.packed import decode

_FEWEST_SLOT_BITS, _MOST_SLOT_BITS = 20, 24
_BYTES_AT_ONCE = 1 << 20


def count_contexts(texts: pa.ChunkedArray, pool_code_points: int) -> NDArray[np.uint32]:
    """Return a table that holds each context's count at its hash, modulo the table's length."""
    slot_bits = min(max(pool_code_points.bit_length(), _FEWEST_SLOT_BITS), _MOST_SLOT_BITS)
    counts = np.zeros(1 << slot_bits, np.uint32)
    step = max(len(texts) * _BYTES_AT_ONCE // max(texts.nbytes, 1), 1)
    blocks = [texts.slice(start, step) for start in range(0, len(texts), step)]
    for _, slots in InlineExecutor().map(_slots_of, len(counts), blocks, {}):
        np.add.at(counts, slots, np.uint32(1))
    return counts


def _slots_of(slot_count: int, block: pa.ChunkedArray) -> NDArray[np.uint32]:
    texts, _ = decode(utf8_of(block))
    return contexts_at(texts, np.flatnonzero(texts.decisions())) % np.uint32(slot_count)
