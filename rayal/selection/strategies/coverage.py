"""The coverage strategy values doubt by how often its context occurs in the pool, and pays for no context twice."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from rayal.models.model import Model
from rayal.selection.picking import Pick, Picker, Size
from rayal.selection.strategies.base import ContextCounts, Floats, Strategy, StrategyInputs
from rayal.stats.margin import doubts
from rayal.text.contexts import contexts_at
from rayal.text.packed import Packed

FREQUENCY_POWER = 0.75
PAID = 0.05
"""What is left of a context's value once it has a label, or is in the batch."""
OVERHEAD = 5
"""What opening a sentence costs, in code points."""
_SURE = 7.0  # a logit beyond which a gap is worth nothing


@dataclass(frozen=True)
class ByCoverage(Strategy):
    """Shortlists sentences by their worth alone, and then picks greedily, discounting what the batch already covers."""

    model: Model
    weights: NDArray[np.float32]
    partial: bool

    @classmethod
    def build(cls, inputs: StrategyInputs) -> Strategy:
        assert inputs.model is not None
        assert inputs.contexts is not None
        return cls(inputs.model, context_weights(inputs.contexts), inputs.settings.partial)

    def rank(self, texts: Packed, ids: NDArray[np.uint64]) -> tuple[Floats, Floats]:
        gaps = GapValues.of(texts, self.model.logits(texts), self.weights)
        return -gaps.worth(texts.lengths, self.partial), np.zeros(len(texts))

    def depth(self, n: int) -> int:
        return min(30 * n, 2 * n + 100_000) + 1000

    def pick(self, picker: Picker, size: Size, penalties: Sequence[float], mean_length: float) -> Pick:
        gaps = GapValues.of(picker.texts, self.model.logits(picker.texts), self.weights)
        queue = WorthQueue(picker.texts, gaps, picker.order(0.0), self.partial, PAID if len(self.weights) > 1 else 1.0)
        pick = picker.fill(size, 0.0, queue.offers)
        rows = pick.rows.tolist()
        stretches = [queue.stretches[row] for row in rows] if self.partial else None
        return replace(pick, scores=-np.array([queue.worth[row] for row in rows]), stretches=stretches)


def context_weights(contexts: ContextCounts) -> NDArray[np.float32]:
    """Return the weight of each slot of the table of counts."""
    weights = np.maximum(contexts.counts, 1).astype(np.float32) ** np.float32(FREQUENCY_POWER)
    weights[contexts.paid % len(weights)] *= PAID
    return weights


@dataclass(frozen=True)
class GapValues:
    """The value of each gap that is worth a label. Text `i` has those from `starts[i]` to `starts[i + 1]`."""

    places: NDArray[np.int64]
    starts: NDArray[np.int64]
    slots: NDArray[np.uint32]
    values: Floats

    @classmethod
    def of(cls, texts: Packed, logits: NDArray[np.float32], weights: NDArray[np.float32]) -> "GapValues":
        places = np.flatnonzero(np.abs(logits) < _SURE)
        odds, slots = doubts(logits[places]), contexts_at(texts, places) % np.uint32(len(weights))
        return cls(places, np.searchsorted(places, texts.offsets), slots, odds / (1 + odds) * weights[slots])

    def worth(self, lengths: NDArray[np.int64], partial: bool) -> Floats:
        """Return each text's value for its cost, or with `partial` its best gap's, since a stretch's cost is fixed."""
        rows = np.repeat(np.arange(len(lengths)), np.diff(self.starts))
        if partial:
            best = np.zeros(len(lengths))
            np.maximum.at(best, rows, self.values)
            return best
        once = np.sort(np.unique(rows << 32 | self.slots, return_index=True)[1])  # a repeated context counts once
        return np.bincount(rows[once], self.values[once], len(lengths)) / (lengths + OVERHEAD)


def stretch_around(decisions: NDArray[np.bool_], gap: int) -> tuple[int, int]:
    """Return the stretch that holds this decision and its two neighbours. No mark is cut from its base."""
    cuts = np.concatenate([[0], np.flatnonzero(decisions) + 1, [len(decisions)]])
    at = int(np.searchsorted(cuts, gap + 1))
    return int(cuts[max(at - 2, 0)]), int(cuts[min(at + 2, len(cuts) - 1)])


@dataclass
class WorthQueue:
    """Offers texts best first. Taking one can only lower the others' worth, so only the best is valued again."""

    texts: Packed
    gap_values: GapValues
    order: NDArray[np.int64]
    """The candidates, best first by their worth alone."""
    partial: bool
    discount: float
    worth: dict[int, float] = field(default_factory=dict)
    """What each text was worth when it was offered."""
    stretches: dict[int, tuple[int, int]] = field(default_factory=dict)

    def offers(self, taken: list[int]) -> Iterator[int]:
        """Yield rows in order. A row's contexts count as covered once it appears in `taken`."""
        lengths, covered = self.texts.lengths, set[int]()
        alone = self.gap_values.worth(lengths, self.partial)
        queue = [(-alone[row], rank, row) for rank, row in enumerate(self.order.tolist())]
        heapq.heapify(queue)
        while queue:
            _, rank, row = heapq.heappop(queue)
            own = slice(self.gap_values.starts[row], self.gap_values.starts[row + 1])
            slots = self.gap_values.slots[own].tolist()
            values = [
                v * (self.discount if s in covered else 1)
                for s, v in zip(slots, self.gap_values.values[own].tolist(), strict=True)
            ]
            once = dict(zip(reversed(slots), reversed(values), strict=True))
            worth = (
                max(values, default=0.0) if self.partial else sum(reversed(once.values())) / (lengths[row] + OVERHEAD)
            )
            if queue and (-worth, rank) > queue[0][:2]:
                heapq.heappush(queue, (-worth, rank, row))
                continue
            self.worth[row] = float(worth)
            if self.partial:
                gaps = (self.gap_values.places[own] - self.texts.offsets[row]).tolist()
                decisions = self.texts.slice(row, row + 1).decisions()
                start, end = stretch_around(decisions, gaps[values.index(worth)] if gaps else int(decisions.argmax()))
                self.stretches[row] = start, end
                slots = [slot for slot, gap in zip(slots, gaps, strict=True) if start <= gap < end - 1]
            yield row
            if taken and taken[-1] == row:
                covered.update(slots)
