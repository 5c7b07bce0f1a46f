"""The order in which a replica sees its examples, and which features it is shown."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rayal.cancellation import stop_if_asked
from rayal.compiled import inner, read_only
from rayal.models.examples import Examples
from rayal.models.simd import prefetch
from rayal.runtime.weights import PADDING, WINDOW

EPOCHS = 4
MORE_EPOCHS, ENOUGH_STEPS, MIN_STEPS = 10, 1700, 300
"""A smaller training set gets more epochs, and a tiny one still more, or the dense layers would hardly move."""
RUN_GAPS = 32
RUNS_A_STEP = 32
DROPOUT = np.array([0.0, 0.25, 0.5, 0.6, 0.7, 0.3, 0.1], np.float32)
"""Each feature is hidden this often. Hiding long n-grams teaches the short ones what to say without them."""

_RUN_POSITIONS = RUN_GAPS + WINDOW - 1


@dataclass(frozen=True)
class Minibatch:
    """A minibatch is runs of consecutive positions laid end to end, and the labelled windows in them."""

    rows: NDArray[np.uint32]
    scales: NDArray[np.float32]
    windows: NDArray[np.int64]
    targets: NDArray[np.float32]
    weights: NDArray[np.float32]
    progress: float
    """The share of training done before this step."""


def minibatches(
    examples: Examples, seed: int, epochs: int | None = None, dropout: NDArray[np.float32] = DROPOUT
) -> Iterator[Minibatch]:
    """Yield every step's minibatch. Without `epochs`, their number follows from the size of the training set."""
    random = np.random.default_rng(seed)
    schedule = _schedule(examples, random, epochs)
    stream: tuple[Any, ...] = tuple(
        map(read_only, (examples.rows.ravel(), examples.present, examples.breaks, examples.weights))
    )
    features = examples.rows.shape[1]
    dropout = np.tile(dropout[:features], _RUN_POSITIONS)
    chances = (dropout * 256).astype(np.uint8)
    scale = np.reciprocal(1 - dropout)
    for step, starts in enumerate(schedule):
        stop_if_asked()
        size = len(starts) * _RUN_POSITIONS
        dice = random.bit_generator.random_raw(size * features // 8 + 1).view(np.uint8)
        rows = np.empty((size, features), np.uint32)
        scales = np.empty((size, features), np.float32)
        windows = np.empty(size, np.int64)
        labels = np.empty((2, size), np.float32)  # each window's target, and its weight
        count = _fill(starts, dice, chances, scale, rows.ravel(), scales.ravel(), windows, labels, *stream)
        yield Minibatch(rows, scales, windows[:count], labels[0, :count], labels[1, :count], step / len(schedule))


def _schedule(examples: Examples, random: np.random.Generator, exact_epochs: int | None) -> list[NDArray[np.int64]]:
    """List, for each step, where its runs start. Runs with no label are left out."""
    steps: list[NDArray[np.int64]] = []
    epochs = 0
    while epochs < exact_epochs if exact_epochs else _needs_more(epochs, len(steps)):
        starts = np.arange(-random.integers(RUN_GAPS), len(examples.weights), RUN_GAPS)
        starts = random.permutation(starts[np.maximum.reduceat(examples.weights, starts.clip(0)) > 0])
        steps += np.array_split(starts, math.ceil(len(starts) / RUNS_A_STEP))
        epochs += 1
    return steps


def _needs_more(epochs: int, steps: int) -> bool:
    """Say whether training should go on after so many epochs and steps."""
    wanted_steps = ENOUGH_STEPS if epochs < MORE_EPOCHS else MIN_STEPS
    return epochs < EPOCHS or steps < wanted_steps


@inner
def _fill(
    starts: NDArray[np.int64], dice: NDArray[np.uint8], chances: NDArray[np.uint8], scale: NDArray[np.float32],
    rows: NDArray[np.uint32], scales: NDArray[np.float32], windows: NDArray[np.int64], labels: NDArray[np.float32],
    all_rows: NDArray[np.uint32], present: NDArray[np.bool_], breaks: NDArray[np.bool_], weights: NDArray[np.float32],
) -> int:  # fmt: skip
    """Copy the runs into a minibatch, with dropout, and list their labelled windows. Return how many those are.

    The arrays of rows are flat, and `chances` and `scale` are as long as a run's, which is then one vector loop.
    """
    features = len(chances) // _RUN_POSITIONS
    count = 0
    for run in range(len(starts)):
        ahead = max(starts[min(run + 2, len(starts) - 1)] - PADDING, 0)
        for offset in range(0, len(chances) + 16, 16):  # each run lies somewhere else in memory
            prefetch(all_rows, ahead * features + offset)
        for offset in range(0, _RUN_POSITIONS + 16, 16):
            prefetch(weights, ahead + offset)
            prefetch(present, ahead + offset)
            prefetch(breaks, ahead + offset)
        origin = starts[run] - PADDING  # where the run starts in the examples
        in_batch = run * _RUN_POSITIONS
        first = max(origin, 0)
        last = min(origin + _RUN_POSITIONS, len(present))
        source = all_rows[first * features : last * features]
        at = (in_batch + first - origin) * features
        to_rows, to_scales, thrown = rows[at:], scales[at:], dice[at:]
        for use in range(len(source)):
            is_shown = thrown[use] >= chances[use]
            to_rows[use] = source[use] * np.uint32(is_shown)  # row 0 is always in the processor's cache
            to_scales[use] = scale[use] * np.float32(is_shown)
        for offset in range(_RUN_POSITIONS):
            if not (first <= origin + offset < last and present[np.uint64(origin + offset)]):
                for use in range((in_batch + offset) * features, (in_batch + offset + 1) * features):
                    rows[np.uint64(use)], scales[np.uint64(use)] = 0, 0
        for place in range(max(starts[run], 0), min(starts[run] + RUN_GAPS, len(present))):
            to = np.uint64(count)  # an unlabelled gap is written too, and then overwritten, to spare a branch
            gap = np.uint64(place)
            windows[to] = in_batch + place - starts[run]
            labels[0, to] = breaks[gap]
            labels[1, to] = weights[gap]
            count += weights[gap] > 0
    return count
