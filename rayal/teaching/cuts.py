"""Have a teacher cut the sample, a task at a time."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from rayal.execution.runner import Runner
from rayal.teaching.knowledge import resources_on
from rayal.teaching.teacher import Teacher
from rayal.text.packed import Packed

_TASK, _ENCODER_TASK = 250_000, 25_000  # code points: a few seconds' work

Logits = NDArray[np.float16]
"""These are the log-odds of a break after each code point of some texts."""


@dataclass(frozen=True)
class Cuts:
    """One task's result, and the times at which it started and ended."""

    logits: Logits
    times: tuple[float, float]


def cut_all(teacher: Teacher, texts: Packed, runner: Runner, were_counted: bool = True) -> Logits:
    """Cut every text."""
    parts = _parts(texts, _TASK)
    found = dict(runner.map("cut", cut, (teacher, were_counted), parts, resources_on(teacher.device)))
    return np.concatenate([found[index].logits for index in range(len(parts))])


def cut_again(teacher: Teacher, texts: Packed, logits: Logits, seconds: float, runner: Runner) -> NDArray[np.int64]:
    """Replace the logits of the most doubtful texts until the time is up, and return those texts' rows.

    A text's doubt is the errors expected in it for its length. The time of the tasks of a killed run counts too.
    """
    odds = np.exp(-np.abs(logits, dtype=np.float32))
    order = np.argsort(-np.add.reduceat(odds / (1 + odds), texts.offsets[:-1]) / texts.lengths, kind="stable")
    parts, times, done = _parts(texts.take(order), _ENCODER_TASK), [], []
    rows = np.split(order, np.cumsum([len(part) for part in parts]))
    for index, cuts in runner.map("recut", cut, (teacher, True), parts, resources_on(teacher.device)):
        part = parts[index]
        logits[np.repeat(texts.offsets[rows[index]] - part.offsets[:-1], part.lengths) + np.arange(len(part.codes))] = (
            cuts.logits
        )
        times.append(cuts.times)
        done.append(rows[index])
        if busy_seconds(times) >= seconds:
            break
    return np.concatenate(done)


def busy_seconds(times: Sequence[tuple[float, float]]) -> float:
    """Return the time during which at least one of these tasks ran."""
    total, reached = 0.0, -np.inf
    for start, end in sorted(times):
        total += max(end - max(start, reached), 0)
        reached = max(reached, end)
    return total


def cut(job: tuple[Teacher, bool], texts: Packed) -> Cuts:
    """Cut some texts. The job says whether they are among those that were counted."""
    started = time.time()
    return Cuts(job[0].logits(texts, job[1]).astype(np.float16), (started, time.time()))


def _parts(texts: Packed, code_points: int) -> list[Packed]:
    edges = 1 + np.flatnonzero(np.diff(texts.offsets[1:] // code_points))
    return [texts.slice(start, stop) for start, stop in pairwise([0, *edges.tolist(), len(texts)])]
