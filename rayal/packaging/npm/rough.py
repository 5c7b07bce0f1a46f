"""The hidden layer in 16-bit whole numbers, which settles most gaps sooner, and a bound on how wrong it can be."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rayal.models.features import GRAMS
from rayal.runtime.weights import Weights

_INPUT_SCALE = 32.0  # a trained table is in such steps, so its sums lose nothing
_MOST_16, _MOST_32 = 32_000, 2e9
_ROWS_A_POSITION = GRAMS + 3
_ROUNDING = 1e-3


class Rough(NamedTuple):
    hidden: NDArray[np.int16]
    """For each pair of inputs, this has each unit's two weights side by side."""
    input_scale: float
    unit: float
    """This is what one in a unit's sum stands for."""
    doubt: float


def rough_layer(weights: Weights) -> Rough:
    table, hidden = weights.table * weights.units[weights.steps, None], np.abs(weights.hidden).astype(float)
    largest = max(float(np.abs(table).max()) * _ROWS_A_POSITION, 1)
    input_scale = min(_INPUT_SCALE, _MOST_16 / largest)
    scale = min(_MOST_16 / (hidden.max() + 1), _MOST_32 / (largest * input_scale * (hidden.sum(axis=0).max() + 1)))
    input_error = 0.5 / input_scale if (table * input_scale % 1).any() else 0
    errors = input_error * hidden.sum(axis=0) + len(hidden) * (largest + input_error) * 0.5 / scale
    whole = np.rint(weights.hidden * scale).astype(np.int16).reshape(len(hidden) // 2, 2, -1).transpose(0, 2, 1)
    return Rough(
        whole, input_scale, float(1 / (input_scale * scale)), float(errors @ np.abs(weights.output)) + _ROUNDING
    )
