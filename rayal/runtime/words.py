"""Finds how known words lie around each gap, by hashing every substring that is short enough to be one."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .weights import LEVELS, LONGEST, MULTIPLIER

_POWERS = [pow(int(MULTIPLIER), place + 1, 1 << 64) for place in range(LONGEST)]
FACTORS = np.array([(power ^ power >> 32) * int(MULTIPLIER) % (1 << 64) | 1 for power in _POWERS], np.uint64)
"""A word's hash is the sum of its code points plus one, each times its place's factor, in 64 bits."""

SLOT_BITS = np.uint64(3)
"""A slot of the compiled code's table stands for 2 to this power of the sieve's entries."""

_LENGTHS = np.arange(1, LONGEST + 1, dtype=np.uint8)[:, None]


def hashes_of_words(words: NDArray[np.uint32]) -> NDArray[np.uint64]:
    """Return the distinct hashes, in rising order, of rows of code points plus one that are padded with zeros."""
    hashes = np.sort(np.einsum("wp,p->w", words, FACTORS))
    return hashes[np.diff(hashes, prepend=~hashes[:1]) != 0]  # `unique` takes ten times as long


def hashes_of_substrings(codes: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Row k holds the hash of the k + 1 codes from each position. The last LONGEST - 1 positions start none."""
    return np.add.accumulate(shifted(codes + np.uint64(1), LONGEST) * FACTORS[:, None])


def shifted(values: NDArray[Any], rows: int) -> NDArray[Any]:
    """Return a view of a contiguous vector in which row k starts at entry k."""
    return np.ndarray((rows, len(values) - rows + 1), values.dtype, values, strides=values.strides * 2)


class Words:
    """A set of words. A sieve of their hashes' top bits spares nearly every other substring the search."""

    def __init__(self, hashes: NDArray[np.uint64]) -> None:
        self._hashes = hashes
        bits = len(self._hashes).bit_length() + 5
        self.shift, self.sieve = np.uint64(64 - bits), np.zeros(1 << bits, np.bool_)
        self.sieve[self._hashes >> self.shift] = True

    @cached_property
    def slots(self) -> NDArray[np.uint64]:
        """Each hash lies at the slot that its top bits name, or as soon after as there is room, in rising order."""
        order, homes = np.arange(len(self._hashes)), (self._hashes >> self.shift + SLOT_BITS).view(np.int64)
        slots = np.full((len(self.sieve) >> int(SLOT_BITS)) + len(order) + 1, 2**64 - 1, np.uint64)
        slots[np.maximum.accumulate(homes - order) + order] = self._hashes
        return slots

    def shapes(self, substrings: NDArray[np.uint64]) -> NDArray[np.intp]:
        """Give each gap one number for three lengths: of the longest words that end at, start at and span it."""
        size, hashes = substrings.shape[1], substrings.reshape(-1)
        likely = self.sieve.take((hashes >> self.shift).view(np.int64)).nonzero()[0]
        hashes = hashes[likely]
        found = likely[self._hashes.take(self._hashes.searchsorted(hashes), mode="clip") == hashes]
        beyond_first, first = np.divmod(found, size)
        lengths = (beyond_first + 1).astype(np.uint8)

        ending, starting = np.zeros((2, size + LONGEST), np.uint8)
        np.maximum.at(ending, first + beyond_first, lengths)
        np.maximum.at(starting, first + LONGEST - 1, lengths)
        earlier = shifted(starting, LONGEST + 1)[::-1]  # row k: the words that start k positions before the next
        spanning = (earlier[1:] * (earlier[1:] > _LENGTHS)).max(axis=0)
        levels = np.minimum((ending[:size], earlier[0], spanning), LEVELS - 1)
        return np.ravel_multi_index(tuple(levels), (LEVELS,) * 3)
