"""A gap's context is the three code points on each side of it, or fewer if one is an ideograph.

An ideograph says as much as three letters do, and a run of six would hardly ever occur twice.
"""

import numpy as np
from numpy.typing import NDArray

from rayal.compiled import inner
from rayal.runtime.weights import MULTIPLIER
from rayal.text.packed import Packed

REACH = 3


def contexts_at(texts: Packed, places: NDArray[np.int64]) -> NDArray[np.uint32]:
    """Hash the context of the gap after each of these positions, which must rise."""
    hashes = np.empty(len(places), np.uint32)
    _contexts(texts.codes, texts.offsets, places, hashes)
    return hashes


@inner
def _is_ideograph(code: np.uint32) -> bool:
    return bool(code >= 0x3400 and (code <= 0x9FFF or 0x20000 <= code <= 0x3FFFF))


@inner
def _contexts(
    codes: NDArray[np.uint32], offsets: NDArray[np.int64], places: NDArray[np.int64], hashes: NDArray[np.uint32]
) -> None:
    row = 0
    for index in range(len(places)):
        while offsets[row + 1] <= places[index]:
            row += 1
        first = places[index]
        last = places[index] + 1
        word = np.uint64(1)
        while first > max(offsets[row], places[index] + 1 - REACH) and not _is_ideograph(codes[first]):
            first -= 1
        while last < min(offsets[row + 1] - 1, places[index] + REACH) and not _is_ideograph(codes[last]):
            last += 1
        last = min(last, offsets[row + 1] - 1)
        for at in range(places[index] + 1 - REACH, places[index] + 1 + REACH):
            code = np.uint64(codes[at]) + np.uint64(1) if first <= at <= last else np.uint64(0)
            word = ((word ^ word >> np.uint64(32)) + code) * MULTIPLIER
        hashes[index] = word >> np.uint64(32)
