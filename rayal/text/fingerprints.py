"""Sets of texts, held as hashes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from rayal.compiled import kernel, read_only
from rayal.text.folded_keys import folded_keys
from rayal.text.id_hashes import id_words
from rayal.text.old_folded_keys import old_folded_keys
from rayal.text.packed import Packed, Utf8
from rayal.text.sentence import Sentence
from rayal.text.suggested import gaps_as_given


@dataclass(frozen=True)
class Fingerprints:
    """A set of texts, held as the sorted high words of their ids and their sorted folded keys.

    Sixty-four bits can only err towards leaving a line out: one line in a billion-line pool,
    once in 60,000 runs against 300,000 known texts.
    """

    ids: NDArray[np.uint64]
    keys: NDArray[np.uint64]
    old_keys: NDArray[np.uint64] = field(default_factory=lambda: np.zeros(0, np.uint64))
    """A model of release 0.1.0 has these in place of `keys`. It holds no text from which to make them again."""

    @classmethod
    def of(cls, texts: Sequence[str]) -> Fingerprints:
        return cls(np.unique(id_words(Utf8.of(texts))[:, 0]), np.unique(folded_keys(Packed.of(texts))))

    @classmethod
    def of_ids(cls, ids: Sequence[str]) -> Fingerprints:
        return cls(
            np.unique(np.array([int(identity[1:17], 16) for identity in ids], np.uint64)), np.zeros(0, np.uint64)
        )

    def __or__(self, other: Fingerprints) -> Fingerprints:
        pairs = (self.ids, other.ids), (self.keys, other.keys), (self.old_keys, other.old_keys)
        return Fingerprints(*(np.union1d(*pair) for pair in pairs))

    def without(self, texts: Sequence[str]) -> Fingerprints:
        other = Fingerprints.of(texts)
        old_keys = self.old_keys
        if len(old_keys):
            old_keys = np.setdiff1d(old_keys, old_folded_keys(Packed.of(texts)))
        return Fingerprints(np.setdiff1d(self.ids, other.ids), np.setdiff1d(self.keys, other.keys), old_keys)

    def copied_by(self, texts: Packed, keys: NDArray[np.uint64]) -> NDArray[np.bool_]:
        """Say which texts, whose folded keys these are, are copies of a text in the set."""
        is_copy = among(keys, self.keys)
        if len(self.old_keys):
            is_copy |= among(old_folded_keys(texts), self.old_keys)
        return is_copy

    def exact_only(self) -> Fingerprints:
        return Fingerprints(self.ids, self.keys[:0])

    def keys_only(self) -> Fingerprints:
        return Fingerprints(self.ids[:0], self.keys, self.old_keys)


def label_hashes(labels: Sequence[Sentence]) -> NDArray[np.uint64]:
    """Hash each label's text together with its cuts, as people gave them."""
    return id_words(Utf8.of([label.text + gaps_as_given(label).decode() for label in labels]))[:, 0]


def among(values: NDArray[np.uint64], ordered: NDArray[np.uint64]) -> NDArray[np.bool_]:
    """Say which values are in a sorted array."""
    is_present = np.zeros(len(values), np.bool_)
    if len(ordered):
        _among(read_only(np.ascontiguousarray(values)), read_only(ordered), is_present)
    return is_present


@kernel
def _among(values: NDArray[np.uint64], ordered: NDArray[np.uint64], is_present: NDArray[np.bool_]) -> None:
    """Search for all the values at once, a step of each at a time, so that none waits on a branch or on memory."""
    places = np.zeros(len(values), np.uint64)
    size = len(ordered)
    while size > 1:
        half = np.uint64(size // 2)
        for row in range(len(values)):
            places[row] += half * np.uint64(ordered[places[row] + half] <= values[row])
        size -= size // 2
    for row in range(len(values)):
        is_present[row] = ordered[places[row]] == values[row]
