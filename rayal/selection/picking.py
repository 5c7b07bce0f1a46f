"""From the merged candidates to a batch: one greedy pass, best first."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from rayal.selection.near_duplicates import Shingler, SimilarTexts
from rayal.selection.quotas import apportion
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
        self._groups, self._keys = candidates["group"], candidates["key"]
        self._shingler = Shingler(texts, avoided)
        self._avoided = SimilarTexts(len(avoided))
        for row in range(len(avoided)):
            self._avoided.add(self._shingler.grams(avoided, row))

    def top(self, n: int, shares: Sequence[float], penalty: float) -> Pick:
        """The best `n`, shared out between the groups. What a group cannot fill goes to the others."""
        order = ranked(self._candidates, penalty, self._depth)
        groups = self._candidates["group"]
        listed = np.bincount(groups[order], minlength=len(shares))
        exhausted: dict[int, int] = {}
        while True:
            quotas = apportion(n, shares, exhausted)
            rows, passed_over = self.walk(order.tolist(), quotas)
            filled = np.bincount(groups[rows], minlength=len(shares))
            short = np.flatnonzero(filled < quotas)
            cut_short = bool((listed[short] == self._depth).any())
            if cut_short or not len(short):
                return Pick(rows, penalty, passed_over, cut_short)
            exhausted |= {int(group): int(filled[group]) for group in short}

    def walk(self, order: Iterable[int], quotas: Sequence[int]) -> tuple[Rows, int]:
        """Take rows in order until the quotas are full. Also count the near-duplicates passed over."""
        kept: dict[int, int] = {}  # by key, which two groups may share
        room, wanted, passed_over = list(quotas), sum(quotas), 0
        batch = SimilarTexts(min(wanted, len(self._texts)))
        for row in order:
            if not room[self._groups[row]]:
                continue
            grams = self._shingler.grams(self._texts, row)
            if self._keys[row] in kept or self._avoided.resembles(grams) or batch.resembles(grams):
                passed_over += 1
                continue
            if self._spread:
                batch.add(grams)
            kept[self._keys[row]] = row
            room[self._groups[row]] -= 1
            if len(kept) == wanted:
                break
        return np.array(list(kept.values()), np.int64), passed_over

    def nearest_length(self, n: int, shares: Sequence[float], penalties: Sequence[float], mean_length: float) -> Pick:
        """The batch whose mean length is nearest the target. A higher penalty shortens it, so bisect."""
        tried: list[tuple[float, Pick]] = []
        low, high = 0, len(penalties) - 1
        while low <= high:
            middle = (low + high) // 2
            pick = self.top(n, shares, penalties[middle])
            excess = self._candidates["size"][pick.rows].sum() / max(len(pick.rows), 1) - mean_length
            tried.append((abs(excess), pick))
            low, high = (middle + 1, high) if excess > 0 else (low, middle - 1)
        return min(tried, key=lambda item: (item[0], item[1].penalty))[1]
