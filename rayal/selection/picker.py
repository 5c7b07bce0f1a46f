"""The pick turns the merged candidates into a batch, in one pass from the best to the worst."""

import copy
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from rayal.selection.near_duplicates import SimilarTexts, rarity_in
from rayal.selection.shortlist import Candidates, Indices, ranked, scores
from rayal.selection.walk import Offers, Walk
from rayal.text.folded_keys import folded_keys
from rayal.text.packed import Packed

PENALTY_GRID = tuple(step / 4 for step in range(33))
"""The length penalties among which `auto` chooses: 0 to 8, in steps of a quarter."""
NEAR_DUPLICATE = "near_duplicate"
"""The reason that is given for a candidate that the pick passed over."""


@dataclass(frozen=True)
class Size:
    """How large a batch should be."""

    sentences: int
    shares: Sequence[float]
    """Each group's share of the batch. A group is a quota's domain, or else the whole pool."""
    code_points: int = 0
    """The most code points that the batch may hold, or 0 for no limit."""


@dataclass(frozen=True)
class Pick:
    """The candidates that make up a batch, in rank order."""

    rows: Indices
    scores: NDArray[np.float64]
    penalty: float
    near_duplicates: Indices
    """The candidates that ranked high enough, but were passed over."""
    cut_short: bool
    """The pass ran off the end of a shortlist, so a deeper scan could change it."""
    stretches: list[tuple[int, int]] | None = None
    by_bands: bool = False
    """The batch holds the best of each band of lengths, rather than the lowest scores of all."""


class Picker:
    """Fills a batch from the candidates, passing over near-duplicates.

    Similarity is not transitive, so this runs on the whole pool's candidates and never inside a shard.
    """

    def __init__(
        self,
        candidates: Candidates,
        texts: Packed,
        depth: int,
        avoided: Packed,
        drop_copies: bool,
        is_barred: NDArray[np.bool_],
    ) -> None:
        """`avoided` texts may have no near-duplicate in the batch. With `drop_copies`, nor may the batch's own.

        A candidate that `is_barred` is passed over as a near-duplicate is.
        """
        self._depth = depth
        self._drop_copies = drop_copies
        self._avoided = SimilarTexts.of(avoided, rarity_in(texts, avoided))
        self._hold(candidates, texts, is_barred)
        self._was_cut = np.zeros(0, np.int64)
        """The groups whose lists were cut short before this picker got them."""

    def _hold(self, candidates: Candidates, texts: Packed, is_barred: NDArray[np.bool_]) -> None:
        self._candidates = candidates
        self.texts = texts
        self._is_barred = is_barred
        self._groups = candidates["group"].astype(np.int64)
        _, self._keys = np.unique(candidates["key"], return_inverse=True)
        self._batch = SimilarTexts.none_of(texts, self._avoided.rarity)
        self._last_order: tuple[float, Indices] | None = None

    @property
    def ids(self) -> NDArray[np.uint64]:
        """The high word of each candidate's id."""
        return self._candidates["high"]

    def is_avoided(self, row: int) -> bool:
        """Say whether a candidate is barred, or is a near-duplicate of an avoided text."""
        return bool(self._is_barred[row] or self._avoided.resembled_by(self.texts.slice(row, row + 1))[0])

    def of_parts(
        self, rows: Indices, ranges: Indices, base: NDArray[np.float64], spread: int
    ) -> tuple["Picker", Indices]:
        """Return a picker whose candidates are the best of these ranges of these rows, and which ones they are.

        Its lists are `spread` times as deep as this one's. A part's key is always its folded key.
        """
        depth = spread * self._depth
        groups = self._groups[rows]
        was_cut = np.bincount(self._groups[self.order(0.0)]) == self._depth
        best_of_groups = []
        for group in range(len(was_cut)):
            members = np.flatnonzero(groups == group)
            was_cut[group] |= len(members) > depth
            best_of_groups.append(members[_lowest(base[members], depth)])
        chosen = np.concatenate([rows[:0], *best_of_groups])

        candidates, texts = self._as_candidates(rows[chosen], ranges[chosen], base[chosen])
        parts = copy.copy(self)
        parts._depth = depth
        parts._was_cut = np.flatnonzero(was_cut)
        parts._hold(candidates, texts, np.zeros(len(texts), np.bool_))
        return parts, chosen

    def _as_candidates(self, rows: Indices, ranges: Indices, base: NDArray[np.float64]) -> tuple[Candidates, Packed]:
        """Return these ranges of these rows as candidates with these scores, and their texts."""
        starts, ends = ranges.T
        edges = ranges + self.texts.offsets[rows, None]
        texts = Packed(self.texts.codes, edges.ravel()).take(2 * np.arange(len(rows)))  # every other range is a part
        candidates = self._candidates[rows]
        candidates["base"] = base
        candidates["size"] = ends - starts
        candidates["tie"] = starts << 32 | ends
        candidates["key"] = folded_keys(texts)
        return candidates, texts

    def order(self, penalty: float) -> Indices:
        """Return the candidates' rows, best first."""
        if self._last_order is None or self._last_order[0] != penalty:
            self._last_order = penalty, ranked(self._candidates, penalty, self._depth)
        return self._last_order[1]

    def top(self, size: Size, penalty: float) -> Pick:
        """Fill a batch with the lowest scores."""
        return self.fill(size, penalty, None)

    def fill(self, size: Size, penalty: float, offers: Offers | None) -> Pick:
        """Fill a batch in the order of the offers, or with none in that of the scores.

        Under both quotas and a size in code points, this bisects for the most sentences whose shares fit.
        """
        pick, is_full = self._fill(size, penalty, offers)
        if not is_full or len(size.shares) == 1:
            return pick

        def overflows(sentences: int) -> bool:
            return self._fill(replace(size, sentences=sentences), penalty, offers)[1]

        fits = 0
        too_many = min(size.sentences, len(self.texts) + 1)
        while too_many - fits > 1:
            middle = (fits + too_many) // 2
            if overflows(middle):
                too_many = middle
            else:
                fits = middle
        return self._fill(replace(size, sentences=fits), penalty, offers)[0]

    def _fill(self, size: Size, penalty: float, offers: Offers | None) -> tuple[Pick, bool]:
        """Share the batch out between the groups, and say whether the code points ran out.

        What a group cannot fill goes to the others, unless a deeper scan might have filled it.
        """
        listed = np.bincount(self._groups[self.order(penalty)], minlength=len(size.shares))
        listed[self._was_cut] = self._depth
        exhausted: dict[int, int] = {}
        while True:
            quotas = apportion(size.sentences, size.shares, exhausted)
            walk = self._walk(quotas, size.code_points, penalty, offers)
            rows = walk.taken
            filled = np.bincount(self._groups[rows], minlength=len(quotas))
            short_groups = np.flatnonzero(filled < quotas)
            cut_short = not walk.is_full and bool((listed[short_groups] == self._depth).any())
            if walk.is_full or cut_short or not len(short_groups):
                pick = Pick(rows, scores(self._candidates[rows], penalty), penalty, walk.passed_over, cut_short)
                return pick, walk.is_full
            exhausted |= {int(group): int(filled[group]) for group in short_groups}

    def _walk(self, quotas: Sequence[int], code_points: int, penalty: float, offers: Offers | None) -> Walk:
        """Make one attempt at a batch with these quotas."""
        walk = Walk(
            groups=self._groups,
            keys=self._keys,
            barred_keys=self._keys[self._is_barred],
            texts=self.texts,
            avoided=self._avoided,
            batch=self._batch,
            drop_copies=self._drop_copies,
            quotas=quotas,
            code_points=code_points,
        )
        if offers is None:
            walk.offer(self.order(penalty))
        else:
            walk.follow(offers)
        return walk

    def nearest_length(self, size: Size, penalties: Sequence[float], mean_length: float) -> Pick:
        """Find the batch whose mean length is nearest the target. A higher penalty shortens it, so bisect."""

        def excess_of(pick: Pick) -> float:
            return self._candidates["size"][pick.rows].sum() / max(len(pick.rows), 1) - mean_length

        tried = []
        low = 0
        high = len(penalties) - 1
        while low <= high:
            middle = (low + high) // 2
            pick = self.top(size, penalties[middle])
            tried.append(pick)
            if excess_of(pick) > 0:
                low = middle + 1
            else:
                high = middle - 1
        return min(tried, key=lambda pick: (abs(excess_of(pick)), pick.penalty))


def _lowest(values: NDArray[np.float64], count: int) -> Indices:
    """Return the places of the lowest values, lowest first. The earlier of two equal ones goes first."""
    near = np.flatnonzero(values <= (np.partition(values, count)[count] if count < len(values) else np.inf))
    return near[np.argsort(values[near], kind="stable")[:count]]


def apportion(total: int, shares: Sequence[float], limits: Mapping[int, int] | None = None) -> list[int]:
    """Divide a total in proportion to the shares, by largest remainder; the lowest index wins a tie.

    A group in `limits` gets just that many, and the others divide what is left.
    """
    limits = limits or {}
    weights = [Fraction(0 if group in limits else str(share)) for group, share in enumerate(shares)]
    left = total - sum(limits.values())
    whole = sum(weights)
    exact = [left * weight / whole if whole else Fraction(0) for weight in weights]
    counts = [math.floor(part) for part in exact]
    by_remainder = sorted(range(len(shares)), key=lambda group: counts[group] - exact[group])
    for group in by_remainder[: left - sum(counts) if whole else 0]:
        counts[group] += 1
    return [limits.get(group, count) for group, count in enumerate(counts)]
