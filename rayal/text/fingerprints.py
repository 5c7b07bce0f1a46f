"""Sets of texts, held as hashes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rayal.text.folding import folded_keys
from rayal.text.hashing import id_words
from rayal.text.packed import Packed, Utf8


@dataclass(frozen=True)
class Fingerprints:
    """Sorted high words of ids, and sorted folded keys.

    Sixty-four bits can only err towards leaving a line out: one line in a billion-line pool,
    once in 60,000 runs against 300,000 known texts.
    """

    ids: NDArray[np.uint64]
    keys: NDArray[np.uint64]

    @classmethod
    def of(cls, texts: Sequence[str]) -> Fingerprints:
        return cls(np.unique(id_words(Utf8.of(texts))[:, 0]), np.unique(folded_keys(Packed.of(texts))))

    def __or__(self, other: Fingerprints) -> Fingerprints:
        return Fingerprints(np.union1d(self.ids, other.ids), np.union1d(self.keys, other.keys))

    def exact_only(self) -> Fingerprints:
        return Fingerprints(self.ids, self.keys[:0])


def among(values: NDArray[np.uint64], ordered: NDArray[np.uint64]) -> NDArray[np.bool_]:
    """Which values are in a sorted array."""
    if not len(ordered):
        return np.zeros(len(values), np.bool_)
    found: NDArray[np.bool_] = ordered[np.searchsorted(ordered, values) % len(ordered)] == values
    return found
