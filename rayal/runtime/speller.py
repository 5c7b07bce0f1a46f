"""Gives every way of typing a text one spelling, which is the one that a model sees. The text itself is not touched.

Each code point is taken apart, each run of marks is put in order, and pairs are joined again. The result is much like
Unicode's NFC, but marks have one order even where Unicode tells two apart. Stored models depend on all this.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

KIND_MASK, UNSETTLED, ROW_SHIFT, ROW_MASK, RANK_SHIFT = 7, 8, 4, 0xFFF, 16
"""A code point's traits are its kind for `runs.py`, a flag, its row of pieces, and its rank among the marks.

A text needs respelling only if it has a code point with the flag, or a mark after one of a higher rank.
"""
MOST_PIECES = 4
JOINING_ROUNDS = MOST_PIECES - 1
CODE_BITS = 21
CODE_MASK = (1 << CODE_BITS) - 1

COENG, FIRST_SUBSCRIPT, SUBSCRIPTS = 0x17D2, 0x1780, 52
"""In Khmer, a coeng and the letter after it move as one mark. These have the lowest ranks, in the letters' order."""

FIRST_INITIAL, INITIALS, FIRST_VOWEL, VOWELS, NO_FINAL, FINALS = 0x1100, 19, 0x1161, 21, 0x11A7, 28
FIRST_SYLLABLE, SYLLABLES = 0xAC00, INITIALS * VOWELS * FINALS
"""Hangul's syllables are too many to list, so they are joined by arithmetic."""

Codes = NDArray[np.int64]


class Speller(NamedTuple):
    """The tables by which text is respelt."""

    traits: NDArray[np.uint32]
    """This has an entry for every code point, and for the edge."""
    pieces: NDArray[np.uint32]
    """Each row is padded with zeros. Row 0 stands for a code point that is its own one piece."""
    pairs: NDArray[np.int64]
    """Each holds two codes and then the one that they join into, CODE_BITS apiece. They are in rising order."""

    def respelt(self, stream: NDArray[np.uint32]) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
        """Return the new codes, and for each the place in the stream whose gap follows it.

        Where several have one place, the gap follows the last of them. The stream must have edges at both its ends.
        """
        codes, places = self._taken_apart(stream)
        codes = _in_order(codes, self._ranks(codes))
        codes = _in_order(codes, _with_subscripts(codes, self._ranks(codes)))
        for _ in range(JOINING_ROUNDS):
            joined = self._joined(codes[:-1], codes[1:])
            starts_pair = np.append(joined > 0, False)
            starts_pair[1:] &= joined == 0
            codes[1:][starts_pair[:-1]] = joined[starts_pair[:-1]]
            codes = codes[~starts_pair]
            places = places[~starts_pair]
        return codes.astype(np.uint32), places

    def _taken_apart(self, stream: NDArray[np.uint32]) -> tuple[Codes, NDArray[np.int64]]:
        rows = self.traits.take(stream) >> ROW_SHIFT & ROW_MASK
        pieces = self.pieces.take(rows, axis=0).astype(np.int64)
        is_piece = pieces > 0
        is_piece[rows == 0, 0] = True
        pieces[rows == 0, 0] = stream[rows == 0]
        places = is_piece.nonzero()[0]
        places[:-1] = np.maximum(places[:-1], places[1:] - 1)  # what has no piece stays with what is before it
        return pieces[is_piece], places

    def _ranks(self, codes: Codes) -> NDArray[np.int64]:
        return (self.traits.take(codes) >> RANK_SHIFT).astype(np.int64)

    def _joined(self, firsts: Codes, seconds: Codes) -> Codes:
        """Return the code that each two join into, or 0."""
        keys = firsts << CODE_BITS | seconds
        nearest = self.pairs.take(self.pairs.searchsorted(keys << CODE_BITS), mode="clip")
        joined = np.where(nearest >> CODE_BITS == keys, nearest & CODE_MASK, 0)
        initials, vowels = firsts - FIRST_INITIAL, seconds - FIRST_VOWEL
        takes_vowel = _is_below(initials, INITIALS) & _is_below(vowels, VOWELS)
        joined = np.where(takes_vowel, FIRST_SYLLABLE + (initials * VOWELS + vowels) * FINALS, joined)
        syllables, finals = firsts - FIRST_SYLLABLE, seconds - NO_FINAL
        takes_final = _is_below(syllables, SYLLABLES) & (syllables % FINALS == 0) & _is_below(finals - 1, FINALS - 1)
        return np.where(takes_final, firsts + finals, joined)


def is_unsettled(traits: NDArray[np.uint32]) -> bool:
    """Say whether code points with these traits need respelling."""
    if np.bitwise_or.reduce(traits) & UNSETTLED:
        return True
    after = traits[1:]
    return bool(np.count_nonzero(after[after < traits[:-1]] >> RANK_SHIFT))  # the rank is a trait's highest part


def _is_below(numbers: Codes, count: int) -> NDArray[np.bool_]:
    return (numbers >= 0) & (numbers < count)


def _with_subscripts(codes: Codes, ranks: NDArray[np.int64]) -> NDArray[np.int64]:
    """Return the ranks, with a Khmer coeng and its letter sharing one, so that they move together."""
    letters = codes[1:] - FIRST_SUBSCRIPT
    coengs = np.flatnonzero((codes[:-1] == COENG) & _is_below(letters, SUBSCRIPTS))
    ranks[coengs] = ranks[coengs + 1] = letters[coengs] + 1
    return ranks


def _in_order(codes: Codes, ranks: NDArray[np.int64]) -> Codes:
    """Return the codes with each letter's marks sorted by rank."""
    clusters = np.cumsum(ranks == 0)
    return codes[np.argsort(clusters << RANK_SHIFT | ranks, kind="stable")]
