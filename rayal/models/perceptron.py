"""The averaged perceptron is linear in the network's features, with a weight for each place in the window.

Platt scaling, fitted on the validation set's doubtful gaps, turns its sums into log-odds.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from rayal.compiled import kernel, read_only
from rayal.models.byte_weights import rounded
from rayal.models.examples import Examples
from rayal.models.features import counted
from rayal.models.lexicon import Lexicon, word_list_arrays, word_list_in
from rayal.models.model import Arrays
from rayal.models.network import FeedForward
from rayal.models.normalisation import NORMALISES, normalises_arrays
from rayal.models.runs import HOLDS, Holds, holds_arrays, is_learnt
from rayal.models.spec import ModelKind, Outline, TrainingJob, TrainingSet
from rayal.runtime.weights import EMBEDDING, INPUTS, PADDING, UNITS, WINDOW
from rayal.text.packed import Packed, pack_gaps
from rayal.text.sentence import BREAK, UNKNOWN, Sentence

EPOCHS = 5
_RUN = 32
_IN_DOUBT, _ENOUGH_IN_DOUBT = 3, 300


@dataclass(frozen=True)
class Perceptron:
    """A trained perceptron, calibrated so that its sums are log-odds."""

    kind: ClassVar[str] = "perceptron"

    lexicon: Lexicon
    table: NDArray[np.float32]
    """Column j of a row is its weight at the window's position j."""
    calibration: NDArray[np.float32]
    """The slope and the offset that turn a sum into log-odds."""
    word_list: Lexicon | None = None
    normalises: bool = False
    holds: Holds | None = None

    def __post_init__(self) -> None:
        _ = self.network  # checks the shapes

    @cached_property
    def network(self) -> FeedForward:
        """Write the same function as a network, to share its kernel: a sum is relu(sum) - relu(-sum)."""
        hidden = np.zeros((INPUTS, UNITS), np.float32)
        output = np.zeros(UNITS, np.float32)
        hidden[:: EMBEDDING + 1, :2] = 1, -1
        slope, offset = self.calibration
        output[:2] = slope, -slope
        bias = np.array([offset], np.float32)
        weights = self.table, hidden, output * 0, output, bias
        return FeedForward(self.lexicon, *weights, self.word_list, self.normalises, self.holds)

    def logits(self, texts: Packed) -> NDArray[np.float32]:
        return self.network.logits(texts)

    def with_words(self, lexicon: Lexicon, word_list: Lexicon | None) -> Perceptron:
        return replace(self, lexicon=lexicon, word_list=word_list)

    def arrays(self) -> Arrays:
        return {
            "lexicon": self.lexicon.words,
            "table": self.table,
            "calibration": self.calibration,
            **word_list_arrays(self.word_list),
            **normalises_arrays(self.normalises),
            **holds_arrays(self.holds),
        }


class PerceptronKind(ModelKind[Perceptron, Examples]):
    """The perceptron trains and scans on the CPU, whatever the device."""

    def material(self, labels: TrainingSet) -> Examples:
        return labels.examples

    def train(self, job: TrainingJob[Examples], seed: int) -> Perceptron:
        return train_perceptron(job.material, job.validation, seed)

    def load(self, outline: Outline, arrays: Arrays) -> Perceptron:
        return Perceptron(
            lexicon=Lexicon(arrays["lexicon"]),
            table=arrays["table"],
            calibration=arrays["calibration"],
            word_list=word_list_in(arrays),
            normalises=NORMALISES in arrays,
            holds=arrays.get(HOLDS),
        )


KIND = PerceptronKind()


def train_perceptron(examples: Examples, validation: Sequence[Sentence], seed: int) -> Perceptron:
    """Train one replica, and calibrate it on the validation set."""
    random = np.random.default_rng(seed)
    starts = np.concatenate([random.permutation(np.arange(0, len(examples.weights), _RUN)) for _ in range(EPOCHS)])
    table = np.zeros((examples.table_rows, WINDOW), np.float32)
    lagged = np.zeros((examples.table_rows, WINDOW))
    stream: tuple[Any, ...] = tuple(
        map(read_only, (examples.rows, examples.present, examples.breaks, examples.weights))
    )
    steps = _learn(counted(examples.rows), starts, table, lagged, *stream)
    averaged = rounded((table - lagged / steps).astype(np.float32))

    texts = Packed.of([sentence.text for sentence in validation])
    gold = pack_gaps(validation)
    uncalibrated = np.array([1, 0], np.float32)
    raw = Perceptron(examples.lexicon, averaged, uncalibrated, examples.word_list, True, examples.holds)
    sums = raw.network.logits(texts)
    known = is_learnt(sums) & (gold != UNKNOWN)
    return replace(raw, calibration=_calibration(sums[known].astype(float), gold[known] == BREAK))


def _calibration(sums: NDArray[np.float64], breaks: NDArray[np.bool_]) -> NDArray[np.float32]:
    """Fit the gaps that are in doubt. A few confident mistakes, mostly of one sign, would bias a fit to them all."""
    slope, offset = fit = _platt(sums, breaks)
    near = np.abs(slope * sums + offset) < _IN_DOUBT
    return _platt(sums[near], breaks[near]) if near.sum() >= _ENOUGH_IN_DOUBT else fit


def _platt(sums: NDArray[np.float64], breaks: NDArray[np.bool_]) -> NDArray[np.float32]:
    """Fit Platt scaling by Newton's method. Its softened targets keep the slope finite when nothing is wrong."""
    ones = breaks.sum()
    targets = np.where(breaks, (ones + 1) / (ones + 2), 1 / (len(breaks) - ones + 2))
    inputs = np.stack([sums, np.ones_like(sums)])
    fit = np.zeros(2)
    for _ in range(25):
        chance = 0.5 + 0.5 * np.tanh((fit[0] * sums + fit[1]) / 2)
        # einsum keeps BLAS, whose sums depend on its threads, out of the weights.
        curvature = np.einsum("in,jn,n->ij", inputs, inputs, chance * (1 - chance)) + 1e-6 * np.eye(2)
        fit -= np.linalg.solve(curvature, np.einsum("in,n->i", inputs, chance - targets))
    return fit.astype(np.float32)


@kernel
def _learn(
    columns: tuple[int, ...],
    starts: NDArray[np.int64],
    table: NDArray[np.float32],
    lagged: NDArray[np.float64],
    rows: NDArray[np.uint32],
    present: NDArray[np.bool_],
    breaks: NDArray[np.bool_],
    weights: NDArray[np.float32],
) -> int:
    """Train, and count the steps. `lagged` sums each update times its step, from which their average follows."""
    step = 1
    for start in starts:
        for gap in range(start, min(start + _RUN, len(weights))):
            if weights[gap] == 0:
                continue
            total = np.float32(0)
            for place in range(WINDOW):
                if present[gap - PADDING + place]:
                    for feature in range(len(columns)):
                        total += table[rows[gap - PADDING + place, feature], place]
            sign = 1 if breaks[gap] else -1
            if sign * total <= 0:
                for place in range(WINDOW):
                    if present[gap - PADDING + place]:
                        for feature in range(len(columns)):
                            table[rows[gap - PADDING + place, feature], place] += sign * weights[gap]
                            lagged[rows[gap - PADDING + place, feature], place] += sign * weights[gap] * step
            step += 1
    return step
