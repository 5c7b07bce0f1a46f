"""Finds known words by their hashes alone, and how they lie around each gap."""

import numpy as np
from numpy.typing import NDArray

from rayal.compiled import entry
from rayal.compiled.bundles import Indexed
from rayal.runtime.room import BLOCK, MARGIN, REACH_AHEAD, REACH_BEHIND, STARTS_AT_ONCE, BlockArrays, new_block
from rayal.runtime.weights import LEVELS, LONGEST
from rayal.runtime.words import FACTORS, WordSet, sealed

Masks = NDArray[np.uint16]
"""Bit n of each stands for a word of n + 1 code points."""

_ONES = np.cumsum(FACTORS)  # a sum counts each code point plus one


def match_words(
    words: WordSet, block: BlockArrays, codes: NDArray[np.uint32], size: int, starts: Masks, ends: Masks
) -> None:  # fmt: skip
    """Add the words that start at the first `size` codes to the masks of their first and last code points.

    Every array must go on for LONGEST entries beyond those.
    """
    sums, places, slots = block.likely_sums, block.likely_places, words.slots
    slot_shift = np.uint64(words.slot_shift)
    for first in range(0, size, STARTS_AT_ONCE):
        count = _sift(words, block, codes, first, min(first + STARTS_AT_ONCE, size))
        for index in range(count):  # in a loop of their own, several seals are worked out at once
            sums[index] = sealed(sums[index])
        for index in range(count):
            hashed = sums[index]
            slot = hashed >> slot_shift
            slot += np.uint64(slots[slot] < hashed)  # nearly every search ends here, with no branch to mispredict
            while slots[slot] < hashed:
                slot += np.uint64(1)
            start = places[index] // np.uint32(LONGEST)
            beyond_first = places[index] % np.uint32(LONGEST)
            bit = np.uint16(np.uint32(slots[slot] == hashed) << beyond_first)
            starts[start] |= bit
            ends[start + beyond_first] |= bit


def _sift(words: WordSet, block: BlockArrays, codes: NDArray[np.uint32], first: int, last: int) -> np.uint64:
    """List the sums and places of the substrings that pass the sieve, and return how many there are."""
    sums, places, sieve = block.likely_sums, block.likely_places, words.sieve
    shift = np.uint64(words.sieve_shift)
    count = np.uint64(0)
    for start in range(first, last):
        summed = np.uint64(codes[np.uint64(start)]) * FACTORS[0]
        for beyond_first in range(1, LONGEST):
            summed += np.uint64(codes[np.uint64(start + beyond_first)]) * FACTORS[beyond_first]
            whole_sum = summed + _ONES[beyond_first]
            sums[count] = whole_sum
            places[count] = start * LONGEST + beyond_first
            count += np.uint64(sieve[whole_sum >> shift])
    return count


def _longest(lengths: np.uint16) -> np.uint16:
    """Return the bit length, read from a float's exponent, which vectorises."""
    return np.uint16(max(int(np.float32(np.int32(lengths)).view(np.int32) >> 23) - 126, 0))


def find_shapes(words: WordSet, block: BlockArrays, codes: NDArray[np.uint32], size: int, shapes: Masks) -> None:
    """Give each gap one number for three lengths: of the longest words that end at, start at and span it.

    No loop has a branch, so each vectorises. They run in whole vectors, which leaves a short text no remainder.
    """
    starts, ends, ending = block.starts, block.ends, block.longest_ending
    rounded = np.uint64((size + LONGEST - 1) // LONGEST * LONGEST)
    for at in range(rounded + np.uint64(LONGEST)):
        starts[at] = 0
        ends[at] = 0
    match_words(words, block, codes, size, starts, ends)
    for at in range(rounded + np.uint64(LONGEST)):
        ending[at] = _longest(ends[at])
    top = np.uint16(LEVELS - 1)
    for at in range(rounded):
        spanning = np.uint16(0)
        for ahead in range(1, LONGEST):
            length = ending[at + np.uint64(ahead)]
            spanning = max(spanning, length if length > np.uint16(ahead) else np.uint16(0))
        shapes[at] = min(spanning, top)
    for at in range(rounded):
        starting = _longest(starts[at + np.uint64(1)])
        shapes[at] += (min(ending[at], top) * LEVELS + min(starting, top)) * LEVELS


@entry
def _shapes_in_blocks(words: WordSet, block: BlockArrays, stream: NDArray[np.uint32], shapes: Masks) -> None:
    for first in range(0, len(shapes), BLOCK):
        last = min(first + BLOCK, len(shapes))
        start = max(first - REACH_BEHIND, 0)
        end = min(last + REACH_AHEAD, len(shapes))
        find_shapes(words, block, stream[start:], end - start, block.known_shapes)
        for at in range(np.uint64(first), np.uint64(last)):
            shapes[at] = block.known_shapes[at - np.uint64(start)]


def shapes_of_stream(words: WordSet, stream: NDArray[np.uint32]) -> NDArray[np.uint16]:
    """Return the shape of each gap of a stream that ends in a margin of edges."""
    shapes = np.empty(len(stream) - MARGIN, np.uint16)
    _shapes_in_blocks(Indexed(words), Indexed(new_block()), stream, shapes)  # type: ignore[arg-type]
    return shapes
