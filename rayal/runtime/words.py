"""Finds how known words lie around each gap, by hashing every substring that is short enough to be one."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .weights import LEVELS, LONGEST, MULTIPLIER

_POWERS = [pow(int(MULTIPLIER), place + 1, 1 << 64) for place in range(LONGEST)]
FACTORS = np.array([(power ^ power >> 32) * int(MULTIPLIER) % (1 << 64) | 1 for power in _POWERS], np.uint64)
"""A word's sum is that of its code points plus one, each times its place's factor, in 64 bits.

A sum can be solved for its word, so none is stored. The word's hash is its sum, sealed.
"""

SEALING_ROUNDS = 4
SIEVE_BITS = 6
"""A stored sieve has this many more bits of each word's sum than it takes to count the words."""

SLOT_BITS = np.uint64(3)
"""The compiled code's table has one slot for 2 to this power of the sieve's entries."""

_LENGTHS = np.arange(1, LONGEST + 1, dtype=np.uint8)[:, None]


def sealed(sums: Any) -> Any:
    """Return the hash of a sum, or of each in an array.

    The rounds alone could be undone one by one. Adding the sum to their result leaves nothing to undo them from.
    """
    mixed = sums
    for _ in range(SEALING_ROUNDS):
        mixed = (mixed ^ mixed >> np.uint64(32)) * MULTIPLIER
    return mixed + sums


def sums_of_words(words: NDArray[np.uint32]) -> NDArray[np.uint64]:
    """Return the sum of each row of code points plus one, which is padded with zeros."""
    return np.einsum("wp,p->w", words, FACTORS)


def hashes_of_sums(sums: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Return the distinct hashes in rising order."""
    return _distinct(sealed(sums))


def sieve_of_sums(sums: NDArray[np.uint64]) -> NDArray[np.uint32]:
    """Return the top bits of the sums, padded with zeros. Their order does not say which hash any belongs to."""
    distinct_sums = _distinct(sums)
    bits = len(distinct_sums).bit_length() + SIEVE_BITS
    top_bits = distinct_sums >> np.uint64(64 - bits)
    return _distinct(top_bits << np.uint64(32 - bits)).astype(np.uint32)


def _distinct(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    rising = np.sort(values)
    return rising[np.diff(rising, prepend=~rising[:1]) != 0]  # `unique` takes ten times as long


def sums_of_substrings(codes: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Row k holds the sum of the k + 1 codes from each position. The last LONGEST - 1 positions start none."""
    return np.add.accumulate(shifted(codes + np.uint64(1), LONGEST) * FACTORS[:, None])


def shifted(values: NDArray[Any], rows: int) -> NDArray[Any]:
    """Return a view of a contiguous vector in which row k starts at entry k."""
    return np.ndarray((rows, len(values) - rows + 1), values.dtype, values, strides=values.strides * 2)


class Words:
    """A set of words. A sieve of their sums' top bits spares nearly every other substring the seal and the search."""

    def __init__(self, hashes: NDArray[np.uint64], sieve: NDArray[np.uint32]) -> None:
        self._hashes = hashes
        bits = len(self._hashes).bit_length() + SIEVE_BITS - 1
        self.shift, self.sieve = np.uint64(64 - bits), np.zeros(1 << bits, np.bool_)
        self.sieve[sieve >> np.uint32(32 - bits)] = True

    @cached_property
    def slots(self) -> NDArray[np.uint64]:
        """Each hash lies at the slot that its top bits name, or as soon after as there is room, in rising order."""
        order, homes = np.arange(len(self._hashes)), (self._hashes >> self.shift + SLOT_BITS).view(np.int64)
        slots = np.full((len(self.sieve) >> int(SLOT_BITS)) + len(order) + 1, 2**64 - 1, np.uint64)
        slots[np.maximum.accumulate(homes - order) + order] = self._hashes
        return slots

    def shapes(self, substrings: NDArray[np.uint64]) -> NDArray[np.intp]:
        """Give each gap one number for three lengths: of the longest words that end at, start at and span it."""
        size = substrings.shape[1]
        sums = substrings.reshape(-1)
        likely = self.sieve.take((sums >> self.shift).view(np.int64)).nonzero()[0]
        hashes = sealed(sums[likely])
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
