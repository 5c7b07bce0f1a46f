"""Computes the hash behind `sentence_id` for a whole column at once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rayal.compiled import kernel, read_only
from rayal.text.packed import Utf8

_C1 = np.uint64(0x87C37B91114253D5)
_C2 = np.uint64(0x4CF5AD432745937F)


def id_words(texts: Utf8) -> NDArray[np.uint64]:
    """Return each text's id as two words, high then low. They sort as the ids do."""
    words = np.empty((len(texts.offsets) - 1, 2), np.uint64)
    _murmur(read_only(texts.data), read_only(texts.offsets), words)
    return words


@kernel
def scramble(word: Any) -> Any:
    """Spread each bit of a 64-bit word, or of an array of them, over the others. No two words collide."""
    word = (word ^ word >> np.uint64(33)) * np.uint64(0xFF51AFD7ED558CCD)
    word = (word ^ word >> np.uint64(33)) * np.uint64(0xC4CEB9FE1A85EC53)
    return word ^ word >> np.uint64(33)


@kernel
def _rotate(word: np.uint64, bits: int) -> np.uint64:
    return word << np.uint64(bits) | word >> np.uint64(64 - bits)


@kernel
def _murmur(data: NDArray[np.uint8], offsets: NDArray[np.int64], words: NDArray[np.uint64]) -> None:
    """Write each text's MurmurHash3 (x64, 128 bits, seed 0): its blocks of 16 bytes, its tail, and a final mix."""
    for row in range(len(words)):
        text = data[offsets[row] : offsets[row + 1]]
        whole = len(text) & ~15
        blocks = text[:whole].view(np.uint64)
        high = low = np.uint64(0)
        for at in range(0, len(blocks), 2):
            high ^= _rotate(blocks[at] * _C1, 31) * _C2
            high = (_rotate(high, 27) + low) * np.uint64(5) + np.uint64(0x52DCE729)
            low ^= _rotate(blocks[at + 1] * _C2, 33) * _C1
            low = (_rotate(low, 31) + high) * np.uint64(5) + np.uint64(0x38495AB5)
        first = second = np.uint64(0)
        for at in range(len(text) - whole):
            shifted = np.uint64(text[whole + at]) << np.uint64(8 * (at & 7))
            if at < 8:
                first |= shifted
            else:
                second |= shifted
        high ^= _rotate(first * _C1, 31) * _C2 ^ np.uint64(len(text))
        low ^= _rotate(second * _C2, 33) * _C1 ^ np.uint64(len(text))
        high += low
        low = scramble(low + high)
        high = scramble(high)
        words[row, 0] = high + low
        words[row, 1] = high + low + low
