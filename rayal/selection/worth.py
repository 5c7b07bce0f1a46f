"""What a label for each gap is worth, and the greedy order in which to buy items that hold such gaps."""

from __future__ import annotations

import heapq
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rayal.compiled import inner
from rayal.selection.pieces import SURE_BREAK
from rayal.stats.margin import doubts
from rayal.text.contexts import contexts_at
from rayal.text.folding import folded_keys
from rayal.text.packed import Packed

FREQUENCY_POWER = 0.75
PAID = 0.05
"""What is left of a value once it has a label, and again for each time that it is in the batch."""
OVERHEAD = 5.0
"""What opening an item costs, in code points."""
SURE = 7.0
"""A gap whose logit is beyond this is not worth looking up."""

Floats = NDArray[np.float64]
Places = NDArray[np.int64]


@dataclass(frozen=True)
class GapValues:
    """The doubtful gaps of some packed texts, with the slot of each one's context, and its value."""

    places: Places
    slots: NDArray[np.uint32]
    values: Floats
    chances: Floats

    @classmethod
    def of(cls, texts: Packed, logits: NDArray[np.float32], weights: NDArray[np.float32] | None) -> GapValues:
        """A gap's value is the chance that the model has it wrong, times its context's weight if there are any."""
        places = np.flatnonzero(np.abs(logits) < SURE)
        odds, slots = doubts(logits[places]), contexts_at(texts, places)
        chances = odds / (1 + odds)
        if weights is None:
            return cls(places, slots, chances, chances)
        slots %= np.uint32(len(weights))
        return cls(places, slots, chances * weights[slots], chances)

    def sums(self, offsets: Places) -> Floats:
        """Return each text's value, in which a repeated context counts once."""
        rows = np.repeat(np.arange(len(offsets) - 1), np.diff(np.searchsorted(self.places, offsets)))
        once = np.sort(np.unique(rows << 32 | self.slots, return_index=True)[1])
        return np.bincount(rows[once], self.values[once], len(offsets) - 1)


class WorthQueue:
    """Offers items best first. Taking one can only lower the others' worth, so only the best is valued again."""

    def __init__(
        self, gaps: GapValues, pieces: Packed, cores: Places, extents: Places, costs: Floats, order: Places
    ) -> None:
        """An item is valued by the gaps in its core, and covers those in its extent. Both are pairs of places."""
        self._values, self._costs, self._order = gaps.values, costs, order
        self._cores, self._extents = np.searchsorted(gaps.places, cores), np.searchsorted(gaps.places, extents)
        own = np.searchsorted(pieces.offsets, gaps.places, side="right") - 1
        words = folded_keys(pieces)[own]
        self._doubted = gaps.chances > 1 / (1 + np.exp(SURE_BREAK))
        self._contexts, self._words = (np.unique(keys, return_inverse=True)[1] for keys in (gaps.slots, words))
        self.worth = np.zeros(len(costs))
        """What each item was worth when it was last valued."""

    def offers(self, taken: list[int]) -> Iterator[int]:
        """Yield items in order. An item's contexts and pieces count as covered once it appears in `taken`."""
        contexts_left, words_left = np.ones((2, len(self._values)))
        seen = np.zeros(len(self._values), np.bool_)
        state = self._cores, self._costs, self._values, self._contexts, self._words, contexts_left, words_left, seen
        _value_all(self.worth, *state)
        fresh = self._order[np.argsort(-self.worth[self._order], kind="stable")]
        bounds = -self.worth[fresh]
        waiting: list[tuple[float, int]] = []
        reached = 0
        while waiting or reached < len(fresh):
            if not waiting or (reached < len(fresh) and bounds[reached] < waiting[0][0]):
                heapq.heappush(waiting, (-_worth(fresh[reached], *state), reached))
                reached += 1
                continue
            bound, rank = waiting[0]
            item = int(fresh[rank])
            self.worth[item] = worth = _worth(item, *state)
            if worth < -bound:
                heapq.heapreplace(waiting, (-worth, rank))
                continue
            heapq.heappop(waiting)
            yield item
            if taken and taken[-1] == item:
                own = slice(*self._extents[item])
                contexts_left[self._contexts[own]] *= PAID
                words_left[self._words[own][self._doubted[own]]] *= PAID


@inner
def _worth(
    item: int, cores: Places, costs: Floats, values: Floats, contexts: Places, words: Places,
    contexts_left: Floats, words_left: Floats, seen: NDArray[np.bool_],
) -> float:  # fmt: skip
    total = 0.0
    for gap in range(cores[item, 0], cores[item, 1]):
        if not seen[contexts[gap]]:
            total += values[gap] * min(contexts_left[contexts[gap]], words_left[words[gap]])
            seen[contexts[gap]] = True
    for gap in range(cores[item, 0], cores[item, 1]):
        seen[contexts[gap]] = False
    return float(total / costs[item])


@inner
def _value_all(
    worth: Floats, cores: Places, costs: Floats, values: Floats, contexts: Places, words: Places,
    contexts_left: Floats, words_left: Floats, seen: NDArray[np.bool_],
) -> None:  # fmt: skip
    for item in range(len(worth)):
        worth[item] = _worth(item, cores, costs, values, contexts, words, contexts_left, words_left, seen)
