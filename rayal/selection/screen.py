"""Which lines may be selected at all, and why the others may not."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rayal.text.fingerprints import Fingerprints, among
from rayal.text.folding import folded_keys
from rayal.text.junk import JunkFilter
from rayal.text.packed import Packed

REASONS = ("known", "copy_of_known", "too_short", "too_long", "junk")
PASSED = len(REASONS)


@dataclass(frozen=True)
class Screen:
    known: Fingerprints
    min_length: int | None = None
    max_length: int | None = None
    junk_filter: JunkFilter | None = None
    fold: bool = False
    """Whether lines with the same folded key count as one."""

    def apply(self, texts: Packed, ids: NDArray[np.uint64]) -> tuple[NDArray[np.int64], NDArray[np.uint64]]:
        """For each line, the index of the first reason against it (or PASSED), and its key for finding copies."""
        keys = folded_keys(texts) if self.fold or len(self.known.keys) else ids[:, 0]
        never = np.zeros(len(texts), np.bool_)
        against = [
            among(ids[:, 0], self.known.ids),
            among(keys, self.known.keys),
            never if self.min_length is None else texts.lengths < self.min_length,
            never if self.max_length is None else texts.lengths > self.max_length,
            never if self.junk_filter is None else self.junk_filter.junk(texts),
        ]
        return np.select(against, list(range(PASSED)), PASSED), keys if self.fold else ids[:, 0]
