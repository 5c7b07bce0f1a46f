"""Coverage: doubt, weighted by how often its context occurs in the pool, with no context paid for twice."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from rayal.stats.margin import doubts
from rayal.text.contexts import contexts_at
from rayal.text.packed import Packed

FREQUENCY_POWER = 0.75
PAID = 0.05
"""What is left of a context's value once it has a label, or is in the batch."""
OVERHEAD = 5
"""What opening a sentence costs, in code points."""
_SURE = 7.0  # a logit beyond which a gap is worth nothing

Floats = NDArray[np.float64]


def context_weights(counts: NDArray[np.uint32], paid: NDArray[np.uint32]) -> NDArray[np.float32]:
    """By slot, from the pool's counts and the hashes of the contexts that have labels."""
    weights = np.maximum(counts, 1).astype(np.float32) ** np.float32(FREQUENCY_POWER)
    weights[paid % len(counts)] *= PAID
    return weights


@dataclass(frozen=True)
class Doubts:
    """The gaps worth anything, in order. Text `i` has those from `starts[i]` to `starts[i + 1]`."""

    places: NDArray[np.int64]
    starts: NDArray[np.int64]
    slots: NDArray[np.uint32]
    values: Floats

    @classmethod
    def of(cls, texts: Packed, logits: NDArray[np.float32], weights: NDArray[np.float32]) -> "Doubts":
        places = np.flatnonzero(np.abs(logits) < _SURE)
        odds, slots = doubts(logits[places]), contexts_at(texts, places) % np.uint32(len(weights))
        return cls(places, np.searchsorted(places, texts.offsets), slots, odds / (1 + odds) * weights[slots])

    def worth(self, lengths: NDArray[np.int64], partial: bool) -> Floats:
        """Each text's value for its cost. With `partial`, that of its best gap, whose stretch has a fixed cost."""
        rows = np.repeat(np.arange(len(lengths)), np.diff(self.starts))
        if partial:
            best = np.zeros(len(lengths))
            np.maximum.at(best, rows, self.values)
            return best
        once = np.sort(np.unique(rows << 32 | self.slots, return_index=True)[1])  # a repeated context counts once
        return np.bincount(rows[once], self.values[once], len(lengths)) / (lengths + OVERHEAD)


def stretch_around(decisions: NDArray[np.bool_], gap: int) -> tuple[int, int]:
    """The code points whose inner decisions are this one and its two neighbours. No mark is cut from its base."""
    cuts = np.concatenate([[0], np.flatnonzero(decisions) + 1, [len(decisions)]])
    at = int(np.searchsorted(cuts, gap + 1))
    return int(cuts[max(at - 2, 0)]), int(cuts[min(at + 2, len(cuts) - 1)])


@dataclass
class Greedy:
    """Lazy greedy: taking a text can only lower the others' worth, so only the best need be valued again."""

    texts: Packed
    doubts: Doubts
    order: NDArray[np.int64]
    """The candidates, best first by their worth alone."""
    partial: bool
    discount: float
    worth: dict[int, float] = field(default_factory=dict)
    """Of each text, when it was offered."""
    stretches: dict[int, tuple[int, int]] = field(default_factory=dict)

    def offers(self, taken: list[int]) -> Iterator[int]:
        lengths, covered = self.texts.lengths, set[int]()
        alone = self.doubts.worth(lengths, self.partial)
        queue = [(-alone[row], rank, row) for rank, row in enumerate(self.order.tolist())]
        heapq.heapify(queue)
        while queue:
            _, rank, row = heapq.heappop(queue)
            own = slice(self.doubts.starts[row], self.doubts.starts[row + 1])
            slots = self.doubts.slots[own].tolist()
            values = [
                v * (self.discount if s in covered else 1)
                for s, v in zip(slots, self.doubts.values[own].tolist(), strict=True)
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
                gaps = (self.doubts.places[own] - self.texts.offsets[row]).tolist()
                decisions = self.texts.slice(row, row + 1).decisions()
                start, end = stretch_around(decisions, gaps[values.index(worth)] if gaps else int(decisions.argmax()))
                self.stretches[row] = start, end
                slots = [slot for slot, gap in zip(slots, gaps, strict=True) if start <= gap < end - 1]
            yield row
            if taken and taken[-1] == row:
                covered.update(slots)
