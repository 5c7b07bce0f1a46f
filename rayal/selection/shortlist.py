"""Keep the best candidates, so that merging shards' lists equals sorting the whole pool.

A candidate's score is `base + penalty * slope`: lowest first, ties by id. Of candidates that
share a key only the best counts. A line among a pool's `depth` best is also among its own
shard's `depth` best, so cutting each list to that depth loses nothing.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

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
Rows = NDArray[np.int64]
Depth = int | tuple[int, ...]
"""How many candidates each group keeps. Several numbers go to the groups in turn."""
Cutoffs = dict[int, NDArray[np.float64]]
"""For each group, this holds the score of its list's last candidate under each penalty."""


def scores(candidates: Candidates, penalty: float) -> NDArray[np.float64]:
    return np.asarray(candidates["base"] + penalty * candidates["slope"])


def ranked(candidates: Candidates, penalty: float, depth: Depth) -> Rows:
    """Return the `depth` best rows of each group, with distinct keys, best first."""
    score = scores(candidates, penalty)
    best = [_best(candidates, score, rows, _depth(candidates, rows, depth)) for rows in _groups(candidates)]
    return _in_order(candidates, score, np.concatenate(best))


def survivors(candidates: Candidates, penalties: Sequence[float], depth: Depth) -> tuple[Rows, Cutoffs]:
    """Return every row that `ranked` gives for any of the penalties, and what a later candidate must beat."""
    if len(candidates) <= np.min(depth):
        return np.arange(len(candidates)), {}
    kept = np.zeros(len(candidates), np.bool_)
    groups = {int(candidates["group"][rows[0]]): rows for rows in _groups(candidates)}
    cutoffs = {group: np.full(len(penalties), np.inf) for group in groups}
    base, slope = candidates["base"].copy(), candidates["slope"].copy()
    for index, penalty in enumerate(penalties):
        score = base + penalty * slope
        for group, rows in groups.items():
            wanted = _depth(candidates, rows, depth)
            best = _best(candidates, score, rows, wanted)
            kept[best] = True
            if len(best) == wanted:
                cutoffs[group][index] = score[best[-1]]
    return np.flatnonzero(kept), cutoffs


def could_survive(candidates: Candidates, penalties: Sequence[float], cutoffs: Cutoffs) -> NDArray[np.bool_]:
    """Say which candidates beat a cutoff. This quick test spares most newcomers the sorting."""
    hopeful = np.ones(len(candidates), np.bool_)
    for rows in _groups(candidates):
        if len(rows) and (limits := cutoffs.get(int(candidates["group"][rows[0]]))) is not None:
            base, slope = candidates["base"][rows], candidates["slope"][rows]
            hopeful[rows] = np.any(
                [base + p * slope <= limit for p, limit in zip(penalties, limits, strict=True)], axis=0
            )
    return hopeful


def _groups(candidates: Candidates) -> list[Rows]:
    order = np.argsort(candidates["group"], kind="stable")
    return np.split(order, np.flatnonzero(np.diff(candidates["group"][order])) + 1)


def _depth(candidates: Candidates, rows: Rows, depth: Depth) -> int:
    if isinstance(depth, tuple):
        return depth[candidates["group"][rows[0]] % len(depth)] if len(rows) else 0
    return depth


def _best(candidates: Candidates, score: NDArray[np.float64], rows: Rows, depth: int) -> Rows:
    own = score if len(rows) == len(score) else score[rows]
    reach = depth + depth // 4
    while True:  # sort only the head, and look further when copies have crowded it
        head = rows if reach >= len(rows) else rows[own <= np.partition(own, reach)[reach]]
        head = _in_order(candidates, score, head)
        keys = candidates["key"][head]
        ordered = np.sort(keys)
        if (ordered[1:] == ordered[:-1]).any():
            by_key = np.argsort(keys)
            starts = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1]]))
            head = head[np.sort(np.minimum.reduceat(by_key, starts))]
        if len(head) >= depth or reach >= len(rows):
            return head[:depth]
        reach *= 4


def _in_order(candidates: Candidates, score: NDArray[np.float64], rows: Rows) -> Rows:
    rows = rows[np.argsort(score[rows])]
    equal = np.diff(score[rows]) == 0
    if equal.any():
        places = np.flatnonzero(np.concatenate([equal, [False]]) | np.concatenate([[False], equal]))
        tied = candidates[rows[places]]
        rows[places] = rows[places][
            np.lexsort((tied["group"], tied["tie"], tied["low"], tied["high"], score[rows[places]]))
        ]
    return rows
