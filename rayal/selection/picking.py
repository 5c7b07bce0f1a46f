"""From the merged candidates to a batch: one greedy pass, best first."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from rayal.selection.near_duplicates import Shingler, SimilarTexts
from rayal.selection.shortlist import Candidates, Rows, ranked
from rayal.text.packed import Packed

PENALTY_GRID = tuple(step / 4 for step in range(33))


@dataclass(frozen=True)
class Pick:
    rows: Rows
    penalty: float
    near_duplicates: int
    """Candidates that ranked high enough, and were passed over."""
    cut_short: bool
    """The pass ran off the end of a shortlist, so a deeper scan could change it."""


class Picker:
    """Similarity is not transitive, so this runs on the whole pool's candidates and never inside a shard."""

    def __init__(self, candidates: Candidates, texts: Packed, depth: int, avoided: Packed, spread: bool) -> None:
        """`avoided` texts may have no near-duplicate in the batch. With `spread`, nor may the batch's own."""
        self._candidates, self._texts, self._depth, self._spread = candidates, texts, depth, spread
        self._shingler = Shingler(texts, avoided)
        self._avoided = SimilarTexts(len(avoided))
        for row in range(len(avoided)):
            self._avoided.add(self._shingler.grams(avoided, row))

    def top(self, n: int, penalty: float) -> Pick:
        return self.walk(ranked(self._candidates, penalty, self._depth).tolist(), n, penalty)

    def walk(self, order: Iterable[int], n: int, penalty: float) -> Pick:
        kept: list[int] = []
        batch = SimilarTexts(min(n, len(self._texts)))
        seen = 0
        for row in order:
            seen += 1
            grams = self._shingler.grams(self._texts, row)
            if self._avoided.resembles(grams) or batch.resembles(grams):
                continue
            if self._spread:
                batch.add(grams)
            kept.append(row)
            if len(kept) == n:
                break
        return Pick(np.array(kept, np.int64), penalty, seen - len(kept), len(kept) < n and seen == self._depth)

    def nearest_length(self, n: int, penalties: Sequence[float], mean_length: float) -> Pick:
        """The batch whose mean length is nearest the target. A higher penalty shortens it, so bisect."""
        tried: list[tuple[float, Pick]] = []
        low, high = 0, len(penalties) - 1
        while low <= high:
            middle = (low + high) // 2
            pick = self.top(n, penalties[middle])
            excess = self._candidates["size"][pick.rows].sum() / max(len(pick.rows), 1) - mean_length
            tried.append((abs(excess), pick))
            low, high = (middle + 1, high) if excess > 0 else (low, middle - 1)
        return min(tried, key=lambda item: (item[0], item[1].penalty))[1]
