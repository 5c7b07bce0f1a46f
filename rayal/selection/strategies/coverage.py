"""The coverage strategy values doubt by how often its context occurs in the pool, and pays for no word twice."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from rayal.models.model import Model
from rayal.selection.picking import Pick, Picker, Size
from rayal.selection.pieces import pieces_of
from rayal.selection.strategies.base import ContextCounts, Floats, Strategy, StrategyInputs
from rayal.selection.strategies.stretches import InStretches
from rayal.selection.worth import FREQUENCY_POWER, OVERHEAD, PAID, GapValues, WorthQueue
from rayal.text.packed import Packed


@dataclass(frozen=True)
class ByCoverage(Strategy):
    """Shortlists sentences by their worth alone, and then picks greedily, discounting what the batch already covers."""

    model: Model
    weights: NDArray[np.float32]

    @classmethod
    def build(cls, inputs: StrategyInputs) -> Strategy:
        assert inputs.model is not None
        assert inputs.contexts is not None
        weights = context_weights(inputs.contexts)
        return InStretches.build(inputs, weights) if inputs.settings.partial else cls(inputs.model, weights)

    def rank(self, texts: Packed, ids: NDArray[np.uint64]) -> tuple[Floats, Floats]:
        gaps = GapValues.of(texts, self.model.logits(texts), self.weights)
        return -gaps.sums(texts.offsets) / (texts.lengths + OVERHEAD), np.zeros(len(texts))

    def depth(self, n: int) -> int:
        return min(30 * n, 2 * n + 100_000) + 1000

    def pick(self, picker: Picker, size: Size, penalties: Sequence[float], mean_length: float) -> Pick:
        texts = picker.texts
        logits, rows = self.model.logits(texts), np.column_stack([texts.offsets[:-1], texts.offsets[1:]])
        gaps, costs = GapValues.of(texts, logits, self.weights), texts.lengths + OVERHEAD
        queue = WorthQueue(gaps, pieces_of(texts, logits), rows, rows, costs, picker.order(0.0))
        pick = picker.fill(size, 0.0, queue.offers)
        return replace(pick, scores=-queue.worth[pick.rows])


def context_weights(contexts: ContextCounts) -> NDArray[np.float32]:
    """Return the weight of each slot of the table of counts."""
    weights = np.maximum(contexts.counts, 1).astype(np.float32) ** np.float32(FREQUENCY_POWER)
    weights[contexts.paid % len(weights)] *= PAID
    return weights
