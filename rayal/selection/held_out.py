"""Finds the lines that would give a held-out sentence away."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rayal.selection.near_duplicates import SimilarTexts
from rayal.text.fingerprints import among
from rayal.text.folded_keys import folded_keys
from rayal.text.packed import Packed
from rayal.text.seen import Seen


@dataclass(frozen=True)
class HeldOut:
    """The validation and test text, from which nothing may learn."""

    texts: Sequence[str]

    def copied_by(self, lines: Packed) -> NDArray[np.bool_]:
        """Say which lines are a held-out text, the same typed another way, or a near-copy of one."""
        keys, similar = self._index
        return similar.resembled_by(lines) | among(folded_keys(lines), keys)

    def given_away_by(self, lines: Sequence[str]) -> NDArray[np.bool_]:
        """Say which lines copy a held-out text, stand inside one, or hold a line of one, however either is spaced."""
        packed = Packed.of(lines)
        return self.copied_by(packed) | self._seen.overlaps(packed)

    @cached_property
    def _seen(self) -> Seen:
        return Seen.of(self.texts)

    @cached_property
    def _index(self) -> tuple[NDArray[np.uint64], SimilarTexts]:
        texts = Packed.of(self.texts)
        return np.unique(folded_keys(texts)), SimilarTexts.of(texts)
