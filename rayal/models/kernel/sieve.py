"""A sieve says which substrings may be words, by how they start and end, so that few need to be hashed.

Its index is the top bits of a short hash of up to four codes. Bit n of an entry says that a word of n + 1 codes may
start with those, and bit LONGEST + n that one may end with them.
"""

from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rayal.runtime.room import MARGIN
from rayal.runtime.weights import LONGEST
from rayal.runtime.words import WordSet

Masks = NDArray[np.uint16]
"""Bit n of each stands for a word of n + 1 code points."""

_CODES = 4
_MULTIPLIER = np.uint32(0x9E3779B1)
_SPARE_BITS = 4
"""The words of each length get this many more bits of index than it takes to count them, and no more.

A finer sieve would tell whoever has a package how its words start and end.
"""
_OF_TWO = np.uint32(0b010)
_OF_THREE = np.uint32(0b100)
_OF_MORE = np.uint32(0xFFFFFFF8)
"""These bits of an entry are read at the hashes of two codes, of three, and of four."""


def _extended(short_hash: Any, code: Any) -> Any:
    return np.uint32((short_hash + code) * _MULTIPLIER)


def sieve_of(words: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """Return the sieve of rows of code points plus one, which are padded with zeros."""
    lengths = np.count_nonzero(words, axis=1)
    planes = {}
    for length in np.unique(lengths[lengths > 1]).tolist():
        codes = words[lengths == length, :length] - np.uint32(1)
        planes[length - 1] = _plane(codes[:, :_CODES])
        planes[LONGEST + length - 1] = _plane(codes[:, -_CODES:])
    sieve = np.zeros(max(map(len, planes.values()), default=2), np.uint32)
    for bit, plane in planes.items():
        sieve.reshape(len(plane), -1)[plane] |= np.uint32(1 << bit)
    return sieve


def _plane(codes: NDArray[np.uint32]) -> NDArray[np.bool_]:
    """Return one bit of the sieve for these rows, at the coarsest index that suits their number."""
    short_hashes = np.unique(reduce(_extended, codes.T, np.uint32(0)))
    bits = len(short_hashes).bit_length() + _SPARE_BITS
    plane = np.zeros(1 << bits, np.bool_)
    plane[short_hashes >> np.uint32(32 - bits)] = True
    return plane


def whole_vectors(size: int) -> np.uint64:
    """Round a size up, so that a loop over a short text leaves no remainder for slower code."""
    return np.uint64((size + LONGEST - 1) // LONGEST * LONGEST)


def sift(words: WordSet, codes: NDArray[np.uint32], size: int, starts: Masks, ends: Masks) -> None:
    """Write in `starts` the masks of the likely words that lie within the first `size` codes. `ends` is room.

    Every array must go on for a margin beyond those.
    """
    sieve = words.sieve
    shift = np.uint32(words.sieve_shift)
    following, third, fourth = codes[1:], codes[2:], codes[3:]
    for at in range(np.uint64(size)):
        two = _extended(_extended(np.uint32(0), codes[at]), following[at])
        three = _extended(two, third[at])
        four = _extended(three, fourth[at])
        entry = sieve[two >> shift] & _OF_TWO | sieve[three >> shift] & _OF_THREE | sieve[four >> shift] & _OF_MORE
        starts[at] = entry
        ends[at] = entry >> np.uint32(LONGEST)
    for at in range(MARGIN):
        starts[size + at] = 0
    first_overhanging = max(size - _CODES + 1, 0)
    for at in range(MARGIN):
        ends[first_overhanging + at] = 0
    for at in range(whole_vectors(size)):
        may_end = np.uint16(_OF_TWO | _OF_THREE)
        for ahead in range(LONGEST - _CODES + 1):
            may_end = np.uint16(may_end | ends[at + np.uint64(ahead)] & np.uint16(1 << ahead + _CODES - 1))
        starts[at] &= may_end
