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


def scores(candidates: Candidates, penalty: float) -> NDArray[np.float64]:
    return np.asarray(candidates["base"] + penalty * candidates["slope"])


def ranked(candidates: Candidates, penalty: float, depth: int) -> Rows:
    """The `depth` best rows of each group, with distinct keys, best first."""
    score = scores(candidates, penalty)
    rows = np.concatenate([_best(candidates, score, group, depth) for group in _groups(candidates)])
    return _in_order(candidates, score, rows)


def survivors(candidates: Candidates, penalties: Sequence[float], depth: int) -> Rows:
    """Every row that `ranked` gives for any of the penalties."""
    kept = np.zeros(len(candidates), np.bool_)
    groups = _groups(candidates)
    base, slope = candidates["base"].copy(), candidates["slope"].copy()
    for penalty in penalties:
        score = base + penalty * slope
        for group in groups:
            kept[_best(candidates, score, group, depth)] = True
    return np.flatnonzero(kept)


def _groups(candidates: Candidates) -> list[Rows]:
    order = np.argsort(candidates["group"], kind="stable")
    return np.split(order, np.flatnonzero(np.diff(candidates["group"][order])) + 1)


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
