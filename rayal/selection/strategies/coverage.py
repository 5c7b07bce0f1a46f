"""The coverage strategy values doubt by how often its context occurs in the pool, and pays for no word twice."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from rayal.models.model import Model
from rayal.selection.picker import Pick, Picker, Size
from rayal.selection.pieces import pieces_of
from rayal.selection.strategies.base import Strategy, StrategyInputs
from rayal.selection.strategies.stretches import InStretches
from rayal.selection.worth import Frequencies, GapValues, WorthQueue, least_cost
from rayal.stats.margin import Floats
from rayal.text.packed import Packed


@dataclass(frozen=True)
class ByCoverage(Strategy):
    """Shortlists sentences by their worth alone, and then picks greedily, discounting what the batch already covers."""

    model: Model
    frequencies: Frequencies

    @classmethod
    def build(cls, inputs: StrategyInputs) -> Strategy:
        assert inputs.model is not None
        assert inputs.contexts is not None
        frequencies = Frequencies.of(inputs.contexts.counts, inputs.contexts.paid, inputs.contexts.share)
        return InStretches.build(inputs, frequencies) if inputs.settings.partial else cls(inputs.model, frequencies)

    def rank(self, texts: Packed, ids: NDArray[np.uint64]) -> tuple[Floats, Floats]:
        gaps = GapValues.of(texts, self.model.logits(texts), self.frequencies, ids[:, 0])
        return -gaps.sums(texts.offsets) / least_cost(texts.lengths), np.zeros(len(texts))

    def depth(self, n: int) -> int:
        """The scan ranks rows as if each were bought alone, so the greedy pick needs many to choose from."""
        return min(30 * n, 2 * n + 100_000) + 1000

    def pick(self, picker: Picker, size: Size, penalties: Sequence[float], mean_length: float) -> Pick:
        texts = picker.texts
        logits = self.model.logits(texts)
        starts, ends = texts.offsets[:-1], texts.offsets[1:]
        bounds = np.column_stack([starts, starts, ends, ends])  # a whole row is all core
        gaps = GapValues.of(texts, logits, self.frequencies)
        queue = WorthQueue(gaps, pieces_of(texts, logits), bounds, picker.order(0))
        pick = picker.fill(size, 0.0, queue.offers)
        return replace(pick, scores=-queue.worth[pick.rows])
