"""A gap's context is the three code points on each side of it."""

import numpy as np
from numpy.typing import NDArray

from rayal.compiled import inner
from rayal.text.packed import Packed

REACH = 3


def contexts_at(texts: Packed, places: NDArray[np.int64]) -> NDArray[np.uint32]:
    """Hash the context of the gap after each of these positions, which must rise."""
    hashes = np.empty(len(places), np.uint32)
    _contexts(texts.codes, texts.offsets, places, hashes)
    return hashes


@inner
def _contexts(
    codes: NDArray[np.uint32], offsets: NDArray[np.int64], places: NDArray[np.int64], hashes: NDArray[np.uint32]
) -> None:
    row = 0
    for index in range(len(places)):
        while offsets[row + 1] <= places[index]:
            row += 1
        word = np.uint64(1)
        for at in range(places[index] + 1 - REACH, places[index] + 1 + REACH):
            code = np.uint64(codes[at]) + np.uint64(1) if offsets[row] <= at < offsets[row + 1] else np.uint64(0)
            word = ((word ^ word >> np.uint64(32)) + code) * np.uint64(0x9E3779B97F4A7C15)
        hashes[index] = word >> np.uint64(32)
