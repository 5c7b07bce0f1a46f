"""Hashes of the runs of letters in texts, by which one text is found inside another.

A passage is sixteen letters in a row, of which only two bits each are kept, so that nobody can spell a text out again
from its passages. A digit leaves no bits at all. Spacing is left out, and SARA AM and SARA AE are each one letter
however they were typed, as they are to a model.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rayal.runtime.spelling import FIRST_TONE, LAST_TONE, NIKHAHIT, SARA_AA, SARA_AE, SARA_AM, SARA_E
from rayal.runtime.weights import DIGIT, WHITE_SPACE
from rayal.text.characters import character_classes
from rayal.text.packed import Packed

_PASSAGE, _NEIGHBOURS = 16, 5
WINDOW = _PASSAGE + _NEIGHBOURS - 1
"""Two texts that share this many letters in a row share the passage that stands for them."""
_FIRST_WIDE = 0x2E80
"""From here on a character, such as a Chinese one, says as much as two letters, and counts as two."""
_MIXER = np.uint32(0x9E3779B1)
_BASE = 0x9E3779B97F4A7C15
_INVERSE_BASE = pow(_BASE, -1, 2**64)


class Windows(NamedTuple):
    """Every run of `WINDOW` letters that lies in one text."""

    starts: NDArray[np.int64]
    rows: NDArray[np.int64]
    """This is the text that each lies in."""
    passages: NDArray[np.uint32]
    """Of each window's five passages, the one with the lowest hash stands for it. This is known as winnowing."""


@dataclass(frozen=True)
class Letters:
    """The letters of many texts, one after another."""

    hashes: NDArray[np.uint32]
    is_digit: NDArray[np.bool_]
    rows: NDArray[np.int64]
    """This is the text that each letter belongs to."""
    counts: NDArray[np.int64]
    """This is the number of letters in each text."""

    @classmethod
    def of(cls, texts: Packed) -> Letters:
        classes = character_classes()[texts.codes]
        widths = np.where(classes == WHITE_SPACE, 0, 1 + (texts.codes >= _FIRST_WIDE))
        codes, first_halves = _with_vowels_joined(texts)
        widths[first_halves] = 0
        hashes = np.repeat(codes * _MIXER, widths)
        second_halves = np.cumsum(widths)[widths == 2] - 1
        hashes[second_halves] <<= np.uint32(2)
        rows = np.repeat(np.repeat(np.arange(len(texts)), texts.lengths), widths)
        return cls(hashes, np.repeat(classes == DIGIT, widths), rows, np.bincount(rows, minlength=len(texts)))

    @property
    def ends(self) -> NDArray[np.int64]:
        """The place after each text's last letter."""
        return np.cumsum(self.counts)

    @cached_property
    def passages(self) -> NDArray[np.uint32]:
        """The passage that starts at each letter. One that runs past its text's end means nothing."""
        bits = np.where(self.is_digit, np.uint32(0), self.hashes >> np.uint32(30))
        for width in (1, 2, 4, 8):  # each step doubles the letters that a value holds
            bits = bits[:-width] << np.uint32(2 * width) | bits[width:]
        return bits * _MIXER

    @cached_property
    def windows(self) -> Windows:
        count = max(len(self.hashes) - WINDOW + 1, 0)
        lowest = self.passages[:count]
        for step in range(1, _NEIGHBOURS):
            lowest = np.minimum(lowest, self.passages[step : step + count])
        starts = np.flatnonzero(self.rows[:count] == self.rows[WINDOW - 1 :])
        return Windows(starts, self.rows[starts], lowest[starts])

    def hashes_of(self, starts: NDArray[np.int64], ends: NDArray[np.int64]) -> NDArray[np.uint64]:
        """Return a hash of each of these runs of letters, which does not depend on where the run stands."""
        sums = np.zeros(len(self.hashes) + 1, np.uint64)
        np.cumsum(self.hashes * _powers(_BASE, len(self.hashes)), out=sums[1:])
        return (sums[ends] - sums[starts]) * _powers(_INVERSE_BASE, len(self.hashes))[starts]


def _with_vowels_joined(texts: Packed) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    """Write each vowel that was typed in two halves in place of its second. Return the codes, and the first halves."""
    codes = np.pad(texts.codes, (0, 2))
    firsts = np.flatnonzero((codes == NIKHAHIT) | (codes == SARA_E))
    is_nikhahit = codes[firsts] == NIKHAHIT
    has_tone_between = is_nikhahit & (codes[firsts + 1] >= FIRST_TONE) & (codes[firsts + 1] <= LAST_TONE)
    seconds = firsts + 1 + has_tone_between
    is_pair = codes[seconds] == np.where(is_nikhahit, SARA_AA, SARA_E)
    firsts, seconds = firsts[is_pair], seconds[is_pair]
    is_in_one_text = seconds < texts.offsets[np.searchsorted(texts.offsets, firsts, side="right")]
    firsts, seconds = firsts[is_in_one_text], seconds[is_in_one_text]
    codes[seconds] = np.where(codes[firsts] == NIKHAHIT, SARA_AM, SARA_AE)
    return codes[:-2], firsts


def _powers(base: int, count: int) -> NDArray[np.uint64]:
    return np.cumprod(np.full(count, base, np.uint64), dtype=np.uint64)
