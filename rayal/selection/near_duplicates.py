"""Near-duplicates are texts whose sets of character 5-grams overlap by Jaccard 0.7 or more.

The search is exact. Put all 5-grams in one order: two sets that overlap that much must share
one of the first 30% of each, so only those are indexed. Rare ones go first, to keep the
index's lists short.
"""

import numpy as np
from numpy.typing import NDArray

from rayal.compiled import inner, kernel
from rayal.text.hashing import scramble
from rayal.text.packed import Packed

GRAM = 5
_TENTHS = 7
_COUNTERS = 1 << 22

Grams = NDArray[np.uint64]


class Shingler:
    """Turns a text into its sorted 5-grams. The texts given here say which are rare."""

    def __init__(self, *samples: Packed) -> None:
        self._counts = np.zeros(_COUNTERS, np.uint8)
        for texts in samples:
            _count(texts.codes, self._counts)

    def grams(self, texts: Packed, row: int) -> Grams:
        grams = _hashes(texts.codes[texts.offsets[row] : texts.offsets[row + 1]], self._counts)
        grams.sort()
        return grams[: _compact(grams)]


class SimilarTexts:
    """A growing set of texts that can say whether another resembles any of them."""

    def __init__(self, expected: int) -> None:
        self._heads = np.zeros(1 << (32 * expected).bit_length(), np.int32)
        self._grams = np.empty(1024, np.uint64)
        self._links = np.zeros((1024, 5), np.int32)
        """For an indexed gram: the next link, a few of its bits, its place in `_grams`, and its text's end and size."""
        self._stored, self._linked = 0, 1

    def add(self, grams: Grams) -> None:
        if self._stored + len(grams) > len(self._grams):
            self._grams = np.resize(self._grams, 2 * (self._stored + len(grams)))
        if self._linked + len(grams) > len(self._links):
            self._links = np.resize(self._links, (2 * (self._linked + len(grams)), 5))
        self._linked = _add(grams, self._heads, self._links, self._grams, self._stored, self._linked)
        self._stored += len(grams)

    def resembles(self, grams: Grams) -> bool:
        return _resembles(grams, self._heads, self._links, self._grams)


@kernel
def _hash(codes: NDArray[np.uint32], start: int) -> np.uint64:
    word = np.uint64(1)
    for at in range(start, min(start + GRAM, len(codes))):
        word = (word ^ word >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(codes[at])
    return scramble(word)


@kernel
def _count(codes: NDArray[np.uint32], counts: NDArray[np.uint8]) -> None:
    for start in range(len(codes) - GRAM + 1):
        slot = _hash(codes, start) & np.uint64(_COUNTERS - 1)
        counts[slot] = min(counts[slot] + 1, 255)


@kernel
def _hashes(text: NDArray[np.uint32], counts: NDArray[np.uint8]) -> Grams:
    """A text shorter than a gram is one gram. The top byte is how common the gram is."""
    grams = np.empty(max(len(text) - GRAM + 1, 1), np.uint64)
    for start in range(len(grams)):
        word = _hash(text, start)
        grams[start] = np.uint64(counts[word & np.uint64(_COUNTERS - 1)]) << np.uint64(56) | word >> np.uint64(8)
    return grams


@kernel
def _compact(ordered: Grams) -> int:
    count = 1
    for at in range(1, len(ordered)):
        if ordered[at] != ordered[count - 1]:
            ordered[count] = ordered[at]
            count += 1
    return count


@inner
def _indexed(size: int) -> int:
    return size - (_TENTHS * size + 9) // 10 + 1


@inner
def _tag(gram: np.uint64) -> np.int32:
    return np.int32(gram >> np.uint64(25) & np.uint64(0x7FFFFFFF))


@inner
def _add(grams: Grams, heads: NDArray[np.int32], links: NDArray[np.int32], store: Grams, stored: int, link: int) -> int:
    for at in range(len(grams)):
        store[stored + at] = grams[at]
    for at, gram in enumerate(grams[: _indexed(len(grams))]):
        slot, entry = gram & np.uint64(len(heads) - 1), links[link]
        entry[0], entry[1], entry[2] = heads[slot], _tag(gram), stored + at
        entry[3], entry[4] = stored + len(grams), len(grams)
        heads[slot] = link
        link += 1
    return link


@inner
def _resembles(grams: Grams, heads: NDArray[np.int32], links: NDArray[np.int32], store: Grams) -> bool:
    """Two texts are compared from a gram that they share onwards: from the first such gram, that counts them all."""
    for at, gram in enumerate(grams[: _indexed(len(grams))]):
        link = heads[gram & np.uint64(len(heads) - 1)]
        while link:
            link, tag, theirs, end, size = links[link]
            needed = (_TENTHS * (len(grams) + size) + 9 + _TENTHS) // (10 + _TENTHS)
            mine, shared = at, 0
            while tag == _tag(gram) and shared < needed <= shared + min(len(grams) - mine, end - theirs):
                a, b = grams[mine], store[theirs]
                shared += a == b
                mine += a <= b
                theirs += a >= b
            if shared >= needed:
                return True
    return False
