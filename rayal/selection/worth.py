"""What a label for each gap is worth, and the greedy order in which to buy items that hold such gaps.

A gap's *context* is the three code points on each side of it, and its *piece* is the text between the nearest sure
breaks. Its value is the chance that the model has it wrong, times its context's count in the pool to the power 3/4.
Models are surer than they should be, so that chance is worked out from `USUAL_SLOPE` times the logit.

The value falls to a twentieth if the context already has a label. It falls so again each time that the batch buys the
context, or each time that it buys a doubt in a copy of the piece, whichever has happened more often. So a new word is
bought once, and not once for each of its neighbours.

An item's *worth* is the sum of its gaps' values, over the seconds that it should take.
"""

from __future__ import annotations

import heapq
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rayal.compiled import inner
from rayal.selection.pieces import SURE_BREAK
from rayal.stats.cost import CostModel
from rayal.stats.margin import Floats, doubts
from rayal.stats.overlook_rate import USUAL_SLOPE
from rayal.text.contexts import contexts_at
from rayal.text.folded_keys import folded_keys
from rayal.text.id_hashes import scramble
from rayal.text.packed import Packed

PAID = 0.05
"""What is left of a value once it has a label, and again for each time that it is in the batch."""
CONTEXT_SHARE = 0.5
"""How much of its value a gap keeps in a stretch's context. That is labelled too, but the doubt belongs in the core."""
COST = CostModel()
"""The default speeds price an item, even in a campaign that has fitted its own."""
SHORTLISTED = 20
"""The scan values a context in about this many of the pool's rows."""
SURE = 7.0
"""A gap whose logit is beyond this is not worth looking up."""

Places = NDArray[np.int64]


def least_cost(lengths: Places) -> Floats:
    """Return the seconds that items of these lengths take if they need no correction."""
    return COST.per_item + COST.per_code_point * lengths


@dataclass(frozen=True)
class Frequencies:
    """How often each context occurs in a sample of the pool."""

    counts: NDArray[np.float32]
    """A context's count is at its hash, modulo this array's length. It is negative if the context is paid for."""
    share: float
    """The share of the pool that was counted."""

    @classmethod
    def of(cls, counts: NDArray[np.uint32], paid: NDArray[np.uint32], share: float) -> Frequencies:
        signed = np.maximum(counts, 1).astype(np.float32)
        signed[paid % len(signed)] *= -1
        return cls(signed, share)


@dataclass(frozen=True)
class GapValues:
    """The doubtful gaps of some packed texts, with the hash of each one's context, and its value."""

    places: Places
    contexts: NDArray[np.uint32]
    values: Floats
    chances: Floats
    """The chance that the model has each gap wrong."""

    @classmethod
    def of(
        cls,
        texts: Packed,
        logits: NDArray[np.float32],
        frequencies: Frequencies | None,
        ids: NDArray[np.uint64] | None = None,
    ) -> GapValues:
        """Value the doubtful gaps. With no frequencies, every context counts the same.

        The scan passes each text's id. A context then counts in only about `SHORTLISTED` of the pool's rows, drawn by
        hash, or the commonest doubts would fill the shortlist and leave the pick nothing else to buy.
        """
        places = np.flatnonzero(np.abs(logits) < SURE)
        contexts = contexts_at(texts, places)
        odds = doubts(logits[places] * np.float32(USUAL_SLOPE))
        chances = odds / (1 + odds)
        if frequencies is None:
            return cls(places, contexts, chances, chances)
        signed = frequencies.counts[contexts % np.uint32(len(frequencies.counts))]
        counts = np.abs(signed)
        values = chances * np.sqrt(counts * np.sqrt(counts)) * np.where(signed < 0, PAID, 1.0)
        if ids is not None:
            id_of_gap = np.repeat(ids, np.diff(np.searchsorted(places, texts.offsets)))
            draws = scramble(id_of_gap ^ contexts) >> np.uint64(32)
            is_drawn = draws * counts <= 2**32 * max(SHORTLISTED * frequencies.share, 1)
            values *= is_drawn
        return cls(places, contexts, values, chances)

    def sums(self, offsets: Places) -> Floats:
        """Return each text's value, in which a repeated context counts once."""
        rows = np.repeat(np.arange(len(offsets) - 1), np.diff(np.searchsorted(self.places, offsets)))
        once = np.sort(np.unique(rows << 32 | self.contexts, return_index=True)[1])
        return np.asarray(np.bincount(rows[once], self.values[once], len(offsets) - 1), np.float64)


class WorthQueue:
    """Offers items best first. Taking one can only lower the others' worth, so only the best is valued again."""

    def __init__(self, gaps: GapValues, pieces: Packed, bounds: Places, order: Places) -> None:
        """Each item's `bounds` are four places: its start, its core's start and end, and its end.

        Only the items in `order` are offered, and it settles ties.
        """
        self._values, self._order = gaps.values, order
        self._bounds = np.searchsorted(gaps.places, bounds)
        # The running sum is of whole numbers, or its rounding would make an item's cost depend on the items before it.
        wrong = np.concatenate([[0], np.cumsum((gaps.chances * 2**24).astype(np.int64))])
        corrections = (wrong[self._bounds[:, 3]] - wrong[self._bounds[:, 0]]) / 2**24
        self._costs = least_cost(bounds[:, 3] - bounds[:, 0]) + COST.per_correction * corrections
        piece_of_gap = np.searchsorted(pieces.offsets, gaps.places, side="right") - 1
        words = folded_keys(pieces)[piece_of_gap]
        self._doubted = gaps.chances > 1 / (1 + np.exp(USUAL_SLOPE * SURE_BREAK))
        """Buying such a gap pays for its piece, wherever else that occurs."""
        self._contexts, self._words = (np.unique(keys, return_inverse=True)[1] for keys in (gaps.contexts, words))
        self.worth = np.zeros(len(bounds))
        """What each item was worth when it was last valued."""

    def offers(self, taken: list[int]) -> Iterator[int]:
        """Yield items in order. An item's contexts and pieces count as covered once it appears in `taken`."""
        contexts_left, words_left = np.ones((2, len(self._values)))
        seen = np.zeros(len(self._values), np.bool_)
        state = self._bounds, self._costs, self._values, self._contexts, self._words, contexts_left, words_left, seen
        _value_all(self.worth, *state)
        ranking = self._order[np.argsort(-self.worth[self._order], kind="stable")]
        first_worths = self.worth[ranking]
        # The heap holds minus the last known worth, and the rank, of each item that has been reached and not offered.
        heap: list[tuple[float, int]] = []
        reached = 0
        while heap or reached < len(ranking):
            may_next_be_best = reached < len(ranking) and (not heap or first_worths[reached] > -heap[0][0])
            if may_next_be_best:
                heapq.heappush(heap, (-_worth(ranking[reached], *state), reached))
                reached += 1
                continue
            minus_last_worth, rank = heap[0]
            item = int(ranking[rank])
            self.worth[item] = worth = _worth(item, *state)
            if worth < -minus_last_worth:  # it has fallen, so another may now be better
                heapq.heapreplace(heap, (-worth, rank))
                continue
            heapq.heappop(heap)
            yield item
            if taken and taken[-1] == item:
                gaps = slice(self._bounds[item, 0], self._bounds[item, 3])
                contexts_left[self._contexts[gaps]] *= PAID
                words_left[self._words[gaps][self._doubted[gaps]]] *= PAID


@inner
def _worth(
    item: int, bounds: Places, costs: Floats, values: Floats, contexts: Places, words: Places,
    contexts_left: Floats, words_left: Floats, seen: NDArray[np.bool_],
) -> float:  # fmt: skip
    """Return an item's worth as things stand. A context that it repeats counts once; `seen` is room to note that."""
    total = 0.0
    for gap in range(bounds[item, 0], bounds[item, 3]):
        if not seen[contexts[gap]]:
            share = 1.0 if bounds[item, 1] <= gap < bounds[item, 2] else CONTEXT_SHARE
            total += share * values[gap] * min(contexts_left[contexts[gap]], words_left[words[gap]])
            seen[contexts[gap]] = True
    for gap in range(bounds[item, 0], bounds[item, 3]):
        seen[contexts[gap]] = False
    return float(total / costs[item])


@inner
def _value_all(
    worth: Floats, bounds: Places, costs: Floats, values: Floats, contexts: Places, words: Places,
    contexts_left: Floats, words_left: Floats, seen: NDArray[np.bool_],
) -> None:  # fmt: skip
    for item in range(len(worth)):
        worth[item] = _worth(item, bounds, costs, values, contexts, words, contexts_left, words_left, seen)
