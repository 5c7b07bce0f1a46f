"""Have a teacher cut the sample, a task at a time."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from rayal.execution.runner import Runner
from rayal.teaching.knowledge import resources_on
from rayal.teaching.teacher import Teacher
from rayal.text.packed import Packed

_TASK, _ENCODER_TASK = 250_000, 25_000  # code points: a few seconds' work

Logits = NDArray[np.float16]
"""The log-odds of a break after each code point of some texts."""


@dataclass(frozen=True)
class Cuts:
    """One task's result, and the times at which it started and ended."""

    logits: Logits
    times: tuple[float, float]


def cut_all(teacher: Teacher, texts: Packed, runner: Runner, were_counted: bool = True) -> Logits:
    """Cut every text."""
    parts = _parts(texts, _TASK)
    cuts = dict(runner.map("cut", cut, (teacher, were_counted), parts, resources_on(teacher.device)))
    return np.concatenate([cuts[index].logits for index in range(len(parts))])


def cut_again(teacher: Teacher, texts: Packed, logits: Logits, seconds: float, runner: Runner) -> NDArray[np.int64]:
    """Replace the logits of the most doubtful texts until the time is up, and return those texts' rows.

    A text's doubt is the errors expected in it for its length. The time of the tasks of a killed run counts too.
    """
    order = _most_doubtful_first(texts, logits)
    parts = _parts(texts.take(order), _ENCODER_TASK)
    rows_of_part = np.split(order, np.cumsum([len(part) for part in parts]))
    times = []
    recut_rows = []
    for index, cuts in runner.map("recut", cut, (teacher, True), parts, resources_on(teacher.device)):
        part, rows = parts[index], rows_of_part[index]
        shifts = np.repeat(texts.offsets[rows] - part.offsets[:-1], part.lengths)
        logits[np.arange(len(part.codes)) + shifts] = cuts.logits
        times.append(cuts.times)
        recut_rows.append(rows)
        if busy_seconds(times) >= seconds:
            break
    return np.concatenate(recut_rows)


def _most_doubtful_first(texts: Packed, logits: Logits) -> NDArray[np.int64]:
    chances_of_error = expit(-np.abs(logits, dtype=np.float32))
    expected_errors = np.add.reduceat(chances_of_error, texts.offsets[:-1])
    return np.argsort(-expected_errors / texts.lengths, kind="stable")


def busy_seconds(times: Sequence[tuple[float, float]]) -> float:
    """Return the time during which at least one of these tasks ran."""
    total = 0.0
    reached = -np.inf
    for start, end in sorted(times):
        total += max(end - max(start, reached), 0)
        reached = max(reached, end)
    return total


def cut(job: tuple[Teacher, bool], texts: Packed) -> Cuts:
    """Cut some texts. The job says whether they are among those that were counted."""
    teacher, were_counted = job
    started = time.time()
    logits = teacher.logits(texts, were_counted).astype(np.float16)
    return Cuts(logits, (started, time.time()))


def _parts(texts: Packed, code_points: int) -> list[Packed]:
    """Split the texts into runs of about this many code points."""
    edges = 1 + np.flatnonzero(np.diff(texts.offsets[1:] // code_points))
    return [texts.slice(start, stop) for start, stop in pairwise([0, *edges.tolist(), len(texts)])]
