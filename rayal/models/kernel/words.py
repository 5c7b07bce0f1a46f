"""Finds known words by their hashes alone, and how they lie around each gap."""

import numpy as np
from numpy.typing import NDArray

from rayal.compiled import entry
from rayal.compiled.bundles import Indexed
from rayal.models.kernel.sieve import Masks, sift, whole_vectors
from rayal.models.simd import trailing_zeros
from rayal.runtime.room import BLOCK, MARGIN, REACH_AHEAD, REACH_BEHIND, STARTS_AT_ONCE, BlockArrays, new_block
from rayal.runtime.weights import LEVELS, LONGEST
from rayal.runtime.words import FACTORS, WordSet, sealed

_FACTORS_BY_LENGTH = (np.tri(LONGEST, dtype=np.uint64) * FACTORS).reshape(-1)
_ONES = np.cumsum(FACTORS)  # a sum counts each code point plus one
_MASKS_AT_ONCE, _USUAL_BITS, _USUAL_LENGTH = 4, 7, 8


def keep_words(
    words: WordSet, block: BlockArrays, codes: NDArray[np.uint32], size: int, starts: Masks, ends: Masks
) -> None:  # fmt: skip
    """Leave in the masks of `sift` only the real words, and write the masks of those at their last code points."""
    for at in range(whole_vectors(size + LONGEST)):
        ends[at] = 0
    for first in range(0, size, STARTS_AT_ONCE):
        count = _list_places(starts[first:], min(STARTS_AT_ONCE, size - first), block.likely_places)
        _hash_places(block, count, codes[first:])
        _look_up(words, block, count, starts[first:], ends[first:])


def _list_places(starts: Masks, size: int, places: NDArray[np.uint32]) -> np.uint64:
    """Empty the masks into a list of where their bits lay, and return its length.

    Four masks are read as one number. Its usual few bits are listed with no branch, since one would be mispredicted.
    """
    count = np.uint64(0)
    for first in range(np.uint64(0), np.uint64(size), np.uint64(_MASKS_AT_ONCE)):
        bits = np.uint64(0)
        for at in range(np.uint64(_MASKS_AT_ONCE)):
            bits |= np.uint64(starts[first + at]) << np.uint64(LONGEST) * at
            starts[first + at] = 0
        while True:
            for _ in range(_USUAL_BITS):
                places[count] = first * np.uint64(LONGEST) + trailing_zeros(bits)
                count += np.uint64(bits != 0)
                bits &= bits - np.uint64(1)
            if bits == 0:
                break
    return count


def _hash_places(block: BlockArrays, count: np.uint64, codes: NDArray[np.uint32]) -> None:
    hashes, places = block.likely_hashes, block.likely_places
    for index in range(count):
        start = np.uint64(places[index] // np.uint32(LONGEST))
        beyond_first = np.uint64(places[index] % np.uint32(LONGEST))
        factors = beyond_first * np.uint64(LONGEST)
        summed = _ONES[beyond_first]
        for at in range(np.uint64(_USUAL_LENGTH)):
            summed += np.uint64(codes[start + at]) * _FACTORS_BY_LENGTH[factors + at]
        if beyond_first >= _USUAL_LENGTH:
            for at in range(np.uint64(_USUAL_LENGTH), np.uint64(LONGEST)):
                summed += np.uint64(codes[start + at]) * _FACTORS_BY_LENGTH[factors + at]
        hashes[index] = summed
    for index in range(count):  # in a loop of their own, several seals are worked out at once
        hashes[index] = sealed(hashes[index])


def _look_up(words: WordSet, block: BlockArrays, count: np.uint64, starts: Masks, ends: Masks) -> None:
    """Add to the masks each listed substring whose hash is a word's."""
    hashes, places, slots = block.likely_hashes, block.likely_places, words.slots
    slot_shift = np.uint64(words.slot_shift)
    for index in range(count):
        hashed = hashes[index]
        slot = hashed >> slot_shift
        slot += np.uint64(slots[slot] < hashed)  # nearly every search ends here, with no branch to mispredict
        while slots[slot] < hashed:
            slot += np.uint64(1)
        start = places[index] // np.uint32(LONGEST)
        beyond_first = places[index] % np.uint32(LONGEST)
        bit = np.uint16(np.uint32(slots[slot] == hashed) << beyond_first)
        starts[start] |= bit
        ends[start + beyond_first] |= bit


def _longest(lengths: np.uint16) -> np.uint16:
    """Return the bit length, read from a float's exponent, which vectorises."""
    return np.uint16(max(int(np.float32(np.int32(lengths)).view(np.int32) >> 23) - 126, 0))


def find_shapes(words: WordSet, block: BlockArrays, codes: NDArray[np.uint32], size: int, shapes: Masks) -> None:
    """Give each gap one number for three lengths: of the longest words that end at, start at and span it.

    No loop has a branch, so each vectorises.
    """
    starts, ends, ending = block.starts, block.ends, block.longest_ending
    sift(words, codes, size, starts, ends)
    keep_words(words, block, codes, size, starts, ends)
    rounded = whole_vectors(size)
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
