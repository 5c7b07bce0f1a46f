"""Keep the best candidates, so that merging shards' lists equals sorting the whole pool.

A candidate's score is `base + penalty * slope`: lowest first, ties by id. Of candidates that
share a key only the best counts. A line among a pool's `depth` best is also among its own
shard's `depth` best, so cutting each list to that depth loses nothing.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from rayal.compiled import inner
from rayal.stats.margin import Floats

CANDIDATE = np.dtype(
    [
        ("high", np.uint64),  # the id, in two words
        ("low", np.uint64),
        ("tie", np.uint64),  # settles between equal texts whose other columns differ
        ("key", np.uint64),
        ("base", np.float64),
        ("slope", np.float64),
        ("size", np.int32),  # code points
        ("group", np.int32),  # each group has a list of its own
    ]
)
Candidates = NDArray[np.void]
Indices = NDArray[np.int64]
Depth = int | tuple[int, ...]
"""How many candidates each group keeps. Several numbers go to the groups in turn."""
Cutoffs = NDArray[np.float64]
"""Each group's row holds the score of its list's last candidate under each penalty, or infinity if it has room."""
NO_CUTOFFS: Cutoffs = np.zeros((0, 0))


def scores(candidates: Candidates, penalty: float) -> NDArray[np.float64]:
    return np.asarray(candidates["base"] + penalty * candidates["slope"])


def ranked(candidates: Candidates, penalty: float, depth: Depth) -> Indices:
    """Return the `depth` best rows of each group, with distinct keys, best first."""
    best = [group.best(penalty)[0] for group in _groups(candidates, depth)]
    return _in_order(candidates, scores(candidates, penalty), np.concatenate([np.zeros(0, np.int64), *best]))


def survivors(candidates: Candidates, penalties: Sequence[float], depth: Depth) -> tuple[Indices, Cutoffs]:
    """Return every row that `ranked` gives for any of the penalties, and what a later candidate must beat."""
    if len(candidates) <= np.min(depth):
        return np.arange(len(candidates)), NO_CUTOFFS
    kept = np.zeros(len(candidates), np.bool_)
    cutoffs = np.full((candidates["group"].max() + 1, len(penalties)), np.inf)
    for group in _groups(candidates, depth):
        for index, penalty in enumerate(penalties):
            best, cutoffs[group.number, index] = group.best(penalty)
            kept[best] = True
    return np.flatnonzero(kept), cutoffs


def could_survive(candidates: Candidates, penalties: Sequence[float], cutoffs: Cutoffs) -> NDArray[np.bool_]:
    """Say which candidates beat a cutoff. This quick test spares most newcomers the selection."""
    hopeful = np.ones(len(candidates), np.bool_)
    if len(cutoffs):
        groups, base, slope = (candidates[name].copy() for name in ("group", "base", "slope"))
        _beat(groups, base, slope, np.array(penalties, np.float64), cutoffs, hopeful)
    return hopeful


@inner
def _beat(
    groups: NDArray[np.int32],
    base: Floats,
    slope: Floats,
    penalties: Floats,
    cutoffs: Cutoffs,
    is_hopeful: NDArray[np.bool_],
) -> None:
    for row in range(len(is_hopeful)):
        if 0 <= groups[row] < len(cutoffs):
            limits, beats = cutoffs[groups[row]], False
            for index in range(len(penalties)):
                beats |= base[row] + penalties[index] * slope[row] <= limits[index]
            is_hopeful[row] = beats


class _Group:
    """One group's candidates, laid out so that finding its best under a penalty sorts nothing."""

    def __init__(self, candidates: Candidates, rows: Indices, depth: Depth) -> None:
        self._candidates = candidates
        self.number = int(candidates["group"][rows[0]])
        self._depth = depth[self.number % len(depth)] if isinstance(depth, tuple) else depth
        is_copy = _are_repeated(candidates["key"][rows])
        copies = candidates[rows[is_copy]]
        order = np.lexsort([copies[name] for name in ("tie", "low", "high", "key")])
        self._rows = np.concatenate([rows[~is_copy], rows[is_copy][order]])
        """Those that share a key come last, with each key's rows together and in the order that settles ties."""
        self._base = candidates["base"][self._rows]
        self._slope = candidates["slope"][self._rows]
        self._unique = len(rows) - len(copies)
        _, self._key_starts, self._key_sizes = np.unique(copies["key"][order], return_index=True, return_counts=True)

    def best(self, penalty: float) -> tuple[Indices, float]:
        """Return the best rows with distinct keys, in no order, and the cutoff."""
        rows, score = self._best_of_each_key(penalty)
        if not 0 < self._depth <= len(rows):
            return rows[: self._depth], np.inf
        cutoff = np.partition(score, self._depth - 1)[self._depth - 1]
        better = rows[np.flatnonzero(score < cutoff)]
        tied = rows[score == cutoff]
        if len(tied) > 1:
            tied = tied[np.lexsort([self._candidates[name][tied] for name in ("tie", "low", "high")])]
        return np.concatenate([better, tied[: self._depth - len(better)]]), cutoff

    def _best_of_each_key(self, penalty: float) -> tuple[Indices, Floats]:
        """Return one row for each key, with its score. Of rows that share a key, the first with the lowest wins."""
        score = self._base + penalty * self._slope
        if not len(self._key_starts):
            return self._rows, score
        copies_score = score[self._unique :]
        lowest_of_key = np.minimum.reduceat(copies_score, self._key_starts)
        with_lowest = np.flatnonzero(copies_score == np.repeat(lowest_of_key, self._key_sizes))
        winners = self._unique + with_lowest[np.searchsorted(with_lowest, self._key_starts)]
        rows = np.concatenate([self._rows[: self._unique], self._rows[winners]])
        return rows, np.concatenate([score[: self._unique], score[winners]])


def _are_repeated(keys: NDArray[np.uint64]) -> NDArray[np.bool_]:
    by_key = np.argsort(keys)
    repeats = np.flatnonzero(np.diff(keys[by_key]) == 0)
    is_repeated = np.zeros(len(keys), np.bool_)
    is_repeated[by_key[repeats]] = True
    is_repeated[by_key[repeats + 1]] = True
    return is_repeated


def _groups(candidates: Candidates, depth: Depth) -> Iterator[_Group]:
    if not len(candidates):
        return
    order = np.argsort(candidates["group"], kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(candidates["group"][order])) + 1):
        yield _Group(candidates, rows, depth)


def _in_order(candidates: Candidates, score: NDArray[np.float64], rows: Indices) -> Indices:
    """Sort the rows by score. Only the few with equal scores pay for the slower sort by id."""
    rows = rows[np.argsort(score[rows])]
    equal = np.diff(score[rows]) == 0
    if equal.any():
        places = np.flatnonzero(np.concatenate([equal, [False]]) | np.concatenate([[False], equal]))
        tied = candidates[rows[places]]
        order = np.lexsort((tied["group"], tied["tie"], tied["low"], tied["high"], score[rows[places]]))
        rows[places] = rows[places][order]
    return rows
