"""The pick turns the merged candidates into a batch, in one pass from the best to the worst."""

import copy
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from rayal.selection.near_duplicates import Shingler, SimilarTexts
from rayal.selection.quotas import apportion
from rayal.selection.shortlist import Candidates, Rows, ranked, scores
from rayal.text.folding import folded_keys
from rayal.text.packed import Packed

PENALTY_GRID = tuple(step / 4 for step in range(33))
NEAR_DUPLICATE = "near_duplicate"
"""The reason that is given for a candidate that the pick passed over."""


Offers = Callable[[list[int]], Iterable[int]]
"""Gives rows in the order in which to consider them. It may watch the list of those taken so far."""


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

    rows: Rows
    scores: NDArray[np.float64]
    penalty: float
    near_duplicates: Rows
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

    def __init__(self, candidates: Candidates, texts: Packed, depth: int, avoided: Packed, drop_copies: bool) -> None:
        """`avoided` texts may have no near-duplicate in the batch. With `drop_copies`, nor may the batch's own."""
        self._candidates, self.texts, self._depth, self._drop_copies = candidates, texts, depth, drop_copies
        self._groups, self._keys, self._sizes = candidates["group"], candidates["key"], candidates["size"]
        self._shingler = Shingler(texts, avoided)
        self._avoided = SimilarTexts(len(avoided))
        for row in range(len(avoided)):
            self._avoided.add(self._shingler.grams(avoided, row))
        self._was_cut = np.zeros(0, np.int64)
        """The groups whose lists were cut short before this picker got them."""

    @property
    def ids(self) -> NDArray[np.uint64]:
        """The high word of each candidate's id."""
        return self._candidates["high"]

    def is_avoided(self, row: int) -> bool:
        """Say whether a candidate is a near-duplicate of an avoided text."""
        return self._avoided.resembles(self._shingler.grams(self.texts, row))

    def of_parts(self, rows: Rows, ranges: Rows, base: NDArray[np.float64], spread: int) -> tuple["Picker", Rows]:
        """Return a picker whose candidates are the best of these ranges of these rows, and which ones they are.

        Its lists are `spread` times as deep as this one's. A part's key is always its folded key.
        """
        parts, kept = copy.copy(self), []
        parts._depth, groups = spread * self._depth, self._groups[rows]
        was_cut = np.bincount(self._groups[self.order(0.0)]) == self._depth
        for group in range(len(was_cut)):
            own = np.flatnonzero(groups == group)
            was_cut[group] |= len(own) > parts._depth
            kept.append(own[np.argsort(base[own], kind="stable")[: parts._depth]])
        chosen = np.concatenate([rows[:0], *kept])
        rows, (starts, ends) = rows[chosen], ranges[chosen].T
        edges = np.column_stack([starts, ends]) + self.texts.offsets[rows, None]  # every other range is a part
        parts.texts = Packed(self.texts.codes, edges.ravel()).take(2 * np.arange(len(rows)))
        parts._was_cut = np.flatnonzero(was_cut)
        found = parts._candidates = self._candidates[rows]
        found["base"], found["size"], found["tie"] = base[chosen], ends - starts, starts << 32 | ends
        found["key"] = folded_keys(parts.texts)
        parts._groups, parts._keys, parts._sizes = found["group"], found["key"], found["size"]
        return parts, chosen

    def order(self, penalty: float) -> Rows:
        """Return the candidates' rows, best first."""
        return ranked(self._candidates, penalty, self._depth)

    def top(self, size: Size, penalty: float) -> Pick:
        """Fill a batch with the lowest scores."""
        order = self.order(penalty).tolist()
        return self.fill(size, penalty, lambda _: order)

    def fill(self, size: Size, penalty: float, offers: Offers) -> Pick:
        """Fill a batch in the order of the offers.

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

    def _fill(self, size: Size, penalty: float, offers: Offers) -> tuple[Pick, bool]:
        """Share the batch out between the groups. What a group cannot fill goes to the others."""
        listed = np.bincount(self._groups[self.order(penalty)], minlength=len(size.shares))
        listed[self._was_cut] = self._depth
        exhausted: dict[int, int] = {}
        while True:
            quotas = apportion(size.sentences, size.shares, exhausted)
            rows, passed_over, is_full = self._walk(offers, quotas, size.code_points)
            filled = np.bincount(self._groups[rows], minlength=len(quotas))
            short = np.flatnonzero(filled < quotas)
            cut_short = not is_full and bool((listed[short] == self._depth).any())
            if is_full or cut_short or not len(short):
                return Pick(rows, scores(self._candidates[rows], penalty), penalty, passed_over, cut_short), is_full
            exhausted |= {int(group): int(filled[group]) for group in short}

    def _walk(self, offers: Offers, quotas: Sequence[int], code_points: int) -> tuple[Rows, Rows, bool]:
        """Return the rows taken, the near-duplicates passed over, and whether the code points ran out."""
        kept: list[int] = []
        keys = set()  # two groups may each list the same one
        passed_over: list[int] = []
        room, wanted, used = list(quotas), sum(quotas), 0
        batch = SimilarTexts(min(wanted, len(self.texts)))
        for row in offers(kept) if wanted else ():
            if not room[self._groups[row]]:
                continue
            grams = self._shingler.grams(self.texts, row)
            if self._keys[row] in keys or self._avoided.resembles(grams) or batch.resembles(grams):
                passed_over.append(row)
                continue
            used += int(self._sizes[row])
            if 0 < code_points < used:  # skipping to a line that fits would bias a random sample
                return np.array(kept, np.int64), np.array(passed_over, np.int64), True
            if self._drop_copies:
                batch.add(grams)
            kept.append(row)
            keys.add(self._keys[row])
            room[self._groups[row]] -= 1
            if len(kept) == wanted:
                break
        return np.array(kept, np.int64), np.array(passed_over, np.int64), False

    def nearest_length(self, size: Size, penalties: Sequence[float], mean_length: float) -> Pick:
        """Find the batch whose mean length is nearest the target. A higher penalty shortens it, so bisect."""
        tried: list[tuple[float, Pick]] = []
        low, high = 0, len(penalties) - 1
        while low <= high:
            middle = (low + high) // 2
            pick = self.top(size, penalties[middle])
            excess = self._sizes[pick.rows].sum() / max(len(pick.rows), 1) - mean_length
            tried.append((abs(excess), pick))
            low, high = (middle + 1, high) if excess > 0 else (low, middle - 1)
        return min(tried, key=lambda item: (item[0], item[1].penalty))[1]
