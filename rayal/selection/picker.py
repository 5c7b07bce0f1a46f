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
        self._depth, self._drop_copies = depth, drop_copies
        self._avoided = SimilarTexts.of(avoided, rarity_in(texts, avoided))
        self._hold(candidates, texts, is_barred)
        self._was_cut = np.zeros(0, np.int64)
        """The groups whose lists were cut short before this picker got them."""

    def _hold(self, candidates: Candidates, texts: Packed, is_barred: NDArray[np.bool_]) -> None:
        self._is_barred = is_barred
        self._candidates, self.texts, self._groups = candidates, texts, candidates["group"].astype(np.int64)
        self._keys = np.unique(candidates["key"], return_inverse=True)[1]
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
        parts, kept = copy.copy(self), []
        parts._depth, groups = spread * self._depth, self._groups[rows]
        was_cut = np.bincount(self._groups[self.order(0.0)]) == self._depth
        for group in range(len(was_cut)):
            own = np.flatnonzero(groups == group)
            was_cut[group] |= len(own) > parts._depth
            kept.append(own[_lowest(base[own], parts._depth)])
        chosen = np.concatenate([rows[:0], *kept])
        rows, (starts, ends) = rows[chosen], ranges[chosen].T
        edges = np.column_stack([starts, ends]) + self.texts.offsets[rows, None]  # every other range is a part
        texts = Packed(self.texts.codes, edges.ravel()).take(2 * np.arange(len(rows)))
        parts._was_cut = np.flatnonzero(was_cut)
        found = self._candidates[rows]
        found["base"], found["size"], found["tie"] = base[chosen], ends - starts, starts << 32 | ends
        found["key"] = folded_keys(texts)
        parts._hold(found, texts, np.zeros(len(texts), np.bool_))
        return parts, chosen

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
        if is_full and len(size.shares) > 1:
            fits, too_many = 0, min(size.sentences, len(self.texts) + 1)
            while too_many - fits > 1:
                middle = (fits + too_many) // 2
                is_full = self._fill(replace(size, sentences=middle), penalty, offers)[1]
                fits, too_many = (fits, middle) if is_full else (middle, too_many)
            pick = self._fill(replace(size, sentences=fits), penalty, offers)[0]
        return pick

    def _fill(self, size: Size, penalty: float, offers: Offers | None) -> tuple[Pick, bool]:
        """Share the batch out between the groups. What a group cannot fill goes to the others."""
        listed = np.bincount(self._groups[self.order(penalty)], minlength=len(size.shares))
        listed[self._was_cut] = self._depth
        exhausted: dict[int, int] = {}
        while True:
            quotas = apportion(size.sentences, size.shares, exhausted)
            walk = Walk(
                self._groups,
                self._keys,
                self._keys[self._is_barred],
                self.texts,
                self._avoided,
                self._batch,
                self._drop_copies,
                quotas,
                size.code_points,
            )
            if offers is None:
                walk.offer(self.order(penalty))
            else:
                walk.follow(offers)
            rows, passed_over, is_full = walk.taken, walk.passed_over, walk.is_full
            filled = np.bincount(self._groups[rows], minlength=len(quotas))
            short = np.flatnonzero(filled < quotas)
            cut_short = not is_full and bool((listed[short] == self._depth).any())
            if is_full or cut_short or not len(short):
                return Pick(rows, scores(self._candidates[rows], penalty), penalty, passed_over, cut_short), is_full
            exhausted |= {int(group): int(filled[group]) for group in short}

    def nearest_length(self, size: Size, penalties: Sequence[float], mean_length: float) -> Pick:
        """Find the batch whose mean length is nearest the target. A higher penalty shortens it, so bisect."""
        tried: list[tuple[float, Pick]] = []
        low, high = 0, len(penalties) - 1
        while low <= high:
            middle = (low + high) // 2
            pick = self.top(size, penalties[middle])
            excess = self._candidates["size"][pick.rows].sum() / max(len(pick.rows), 1) - mean_length
            tried.append((abs(excess), pick))
            low, high = (middle + 1, high) if excess > 0 else (low, middle - 1)
        return min(tried, key=lambda item: (item[0], item[1].penalty))[1]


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
    left, whole = total - sum(limits.values()), sum(weights)
    exact = [left * weight / whole if whole else Fraction(0) for weight in weights]
    counts = [math.floor(part) for part in exact]
    by_remainder = sorted(range(len(shares)), key=lambda group: counts[group] - exact[group])
    for group in by_remainder[: left - sum(counts) if whole else 0]:
        counts[group] += 1
    return [limits.get(group, count) for group, count in enumerate(counts)]
