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
from rayal.text.sentence import Sentence

_TASK, _ENCODER_TASK = 250_000, 25_000  # code points: a few seconds' work


@dataclass(frozen=True)
class Cuts:
    """One task's result."""

    breaks: NDArray[np.bool_]
    """This says whether a break follows each code point."""
    doubts: NDArray[np.float64]
    """These are the errors that the teacher expects in each text, for each of its code points."""
    times: tuple[float, float]
    """The task started and ended at these times."""

    def sentences(self, texts: Sequence[str]) -> list[Sentence]:
        gaps, offsets = self.breaks.tobytes(), np.cumsum([0, *map(len, texts)]).tolist()
        return [
            Sentence(text, gaps[start : start + len(text) - 1]) for text, start in zip(texts, offsets, strict=False)
        ]


def cut_all(teacher: Teacher, texts: list[str], runner: Runner) -> list[Sentence]:
    """Cut every text, and return them with the most doubtful first."""
    parts = _parts(texts, _TASK)
    found = dict(runner.map("cut", cut, teacher, [Packed.of(part) for part in parts], resources_on(teacher.device)))
    sentences = [sentence for index, part in enumerate(parts) for sentence in found[index].sentences(part)]
    doubts = np.concatenate([found[index].doubts for index in range(len(parts))])
    return [sentences[index] for index in np.argsort(-doubts, kind="stable")]


def cut_first(teacher: Teacher, texts: list[str], seconds: float, runner: Runner) -> dict[str, Sentence]:
    """Cut the texts from the first on, until the time is up. The time of the tasks of a killed run counts too."""
    parts = _parts(texts, _ENCODER_TASK)
    sentences: dict[str, Sentence] = {}
    times = []
    tasks = [Packed.of(part) for part in parts]
    for index, cuts in runner.map("recut", cut, teacher, tasks, resources_on(teacher.device)):
        sentences.update(zip(parts[index], cuts.sentences(parts[index]), strict=True))
        times.append(cuts.times)
        if busy_seconds(times) >= seconds:
            break
    return sentences


def busy_seconds(times: Sequence[tuple[float, float]]) -> float:
    """Return the time during which at least one of these tasks ran."""
    total, reached = 0.0, -np.inf
    for start, end in sorted(times):
        total += max(end - max(start, reached), 0)
        reached = max(reached, end)
    return total


def cut(teacher: Teacher, texts: Packed) -> Cuts:
    """Cut some of the sample's texts."""
    started = time.time()
    logits = teacher.logits(texts, were_counted=True)
    odds = np.exp(-np.abs(logits, dtype=np.float64))
    doubts = np.add.reduceat(odds / (1 + odds), texts.offsets[:-1]) / texts.lengths
    return Cuts(logits > 0, doubts, (started, time.time()))


def _parts(texts: list[str], code_points: int) -> list[list[str]]:
    edges = 1 + np.flatnonzero(np.diff(np.cumsum([len(text) for text in texts]) // code_points))
    return [texts[start:stop] for start, stop in pairwise([0, *edges.tolist(), len(texts)])]
