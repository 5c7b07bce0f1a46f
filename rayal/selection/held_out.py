"""Finds the lines that would give a held-out sentence away."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import ahocorasick
import numpy as np
from numpy.typing import NDArray

from rayal.selection.near_duplicates import SimilarTexts
from rayal.text.fingerprints import among
from rayal.text.folding import folded_keys
from rayal.text.packed import Packed

_SENTENCE, _FEW = 16, 10  # code points, and lines


@dataclass(frozen=True)
class HeldOut:
    """The validation and test text, from which nothing may learn."""

    texts: Sequence[str]

    def copied_by(self, lines: Packed) -> NDArray[np.bool_]:
        """Say which lines are a held-out text, the same typed another way, or a near-copy of one."""
        keys, similar = self._index
        return similar.resembled_by(lines) | among(folded_keys(lines), keys)

    def given_away_by(self, lines: Sequence[str]) -> NDArray[np.bool_]:
        """Say which lines copy a held-out text, or hold one, or a line of one, however either is spaced.

        A short text that many lines hold is a word or a phrase of the language, and gives nothing away.
        """
        found, automaton = self.copied_by(Packed.of(lines)), ahocorasick.Automaton()
        for part in {"".join(line.split()) for text in self.texts for line in text.splitlines()} - {""}:
            automaton.add_word(part, part)
        automaton.make_automaton()
        holders = defaultdict[str, set[int]](set)
        for row, line in enumerate(lines if len(automaton) else ()):
            for _, part in automaton.iter("".join(line.split())):
                if len(part) >= _SENTENCE or len(holders[part]) <= _FEW:
                    holders[part].add(row)
        found[
            [row for part, rows in holders.items() if len(part) >= _SENTENCE or len(rows) <= _FEW for row in rows]
        ] = True
        return found

    @cached_property
    def _index(self) -> tuple[NDArray[np.uint64], SimilarTexts]:
        texts = Packed.of(self.texts)
        return np.unique(folded_keys(texts)), SimilarTexts.of(texts)
