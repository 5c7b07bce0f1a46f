"""Finds how known words lie around each gap, by hashing every substring that is short enough to be one.

A word's hash cannot be solved for the word, but it is quick and has no secret. Whoever has a package can confirm a
guess, and can try millions a second. That is why no model keeps a rare word that could identify someone.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .weights import LEVELS, LONGEST, MULTIPLIER

_POWERS = [pow(int(MULTIPLIER), place + 1, 1 << 64) for place in range(LONGEST)]
FACTORS = np.array([(power ^ power >> 32) * int(MULTIPLIER) % (1 << 64) | 1 for power in _POWERS], np.uint64)
"""A word's sum is that of its code points plus one, each times its place's factor, in 64 bits.

A sum can be solved for its word, so none is stored. The word's hash is its sum, sealed.
"""

SEALING_ROUNDS = 4

_SLOT_BITS, _FILTER_BITS = 2, 4
"""A set's slots, and numpy's filter, have this many more bits of index than it takes to count the words."""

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
    rising = np.sort(sealed(sums))
    return rising[np.diff(rising, prepend=~rising[:1]) != 0]  # `unique` takes ten times as long


def sums_of_substrings(codes: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Return the sum of every substring that could be a word. Row k has those of k + 1 codes, by their starts.

    The last LONGEST - 1 positions start none.
    """
    return np.add.accumulate(shifted(codes + np.uint64(1), LONGEST) * FACTORS[:, None])


def shifted(values: NDArray[Any], rows: int) -> NDArray[Any]:
    """Return a view of a contiguous vector in which row k starts at entry k."""
    return np.ndarray((rows, len(values) - rows + 1), values.dtype, values, strides=values.strides * 2)


class WordSet(NamedTuple):
    """A set of words, as the kernel looks them up."""

    hashes: NDArray[np.uint64]
    sieve: NDArray[np.uint32]
    """This spares most substrings the hash, as `rayal.models.kernel.sieve` describes."""
    sieve_shift: int
    slots: NDArray[np.uint64]
    """Each hash lies at the slot that its top bits name, or as soon after as there is room, in rising order."""
    slot_shift: int


def word_set(hashes: NDArray[np.uint64], sieve: NDArray[np.uint32] | None = None) -> WordSet:
    """Return the set of these rising hashes. Without a sieve, every substring is hashed."""
    sieve = np.full(2, 2**32 - 1, np.uint32) if sieve is None else sieve
    sieve_bits = len(sieve).bit_length() - 1
    slot_bits = len(hashes).bit_length() + _SLOT_BITS
    order = np.arange(len(hashes))
    homes = (hashes >> np.uint64(64 - slot_bits)).view(np.int64)
    slots = np.full((1 << slot_bits) + len(hashes) + 2, 2**64 - 1, np.uint64)
    slots[np.maximum.accumulate(homes - order) + order] = hashes
    return WordSet(hashes, sieve, 32 - sieve_bits, slots, 64 - slot_bits)


class Words:
    """Finds a set's words with numpy. It hashes every substring, and so checks the kernel's sieve."""

    def __init__(self, words: WordSet) -> None:
        self._hashes = words.hashes
        bits = len(words.hashes).bit_length() + _FILTER_BITS
        self._shift = np.uint64(64 - bits)
        self._has_top_bits = np.zeros(1 << bits, np.bool_)
        self._has_top_bits[words.hashes >> self._shift] = True

    def matches(self, substrings: NDArray[np.uint64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Return the row and the column of each substring that is a word."""
        hashes = sealed(substrings.reshape(-1))
        likely = self._has_top_bits.take((hashes >> self._shift).view(np.int64)).nonzero()[0]
        is_word = self._hashes.take(self._hashes.searchsorted(hashes[likely]), mode="clip") == hashes[likely]
        return np.divmod(likely[is_word], substrings.shape[1])

    def shapes(self, substrings: NDArray[np.uint64]) -> NDArray[np.intp]:
        """Give each gap one number for three lengths: of the longest words that end at, start at and span it."""
        size = substrings.shape[1]
        beyond_first, first = self.matches(substrings)
        lengths = (beyond_first + 1).astype(np.uint8)

        ending, starting = np.zeros((2, size + LONGEST), np.uint8)
        np.maximum.at(ending, first + beyond_first, lengths)
        np.maximum.at(starting, first + LONGEST - 1, lengths)
        earlier = shifted(starting, LONGEST + 1)[::-1]  # row k: the words that start k positions before the next
        spanning = (earlier[1:] * (earlier[1:] > _LENGTHS)).max(axis=0)
        levels = np.minimum((ending[:size], earlier[0], spanning), LEVELS - 1)
        return np.ravel_multi_index(tuple(levels), (LEVELS,) * 3)
