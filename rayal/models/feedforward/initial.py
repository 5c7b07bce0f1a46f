"""A network's weights before training, worked out without the seconds that importing torch takes.

The random ones are bit for bit what `torch.randn` gives on x86, so a seed always gives the same model. That fixes
the generator, the Box-Muller transform, and the Cephes library's series for its logarithm, sine and cosine.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rayal.models.feedforward.weights import EMBEDDING, INPUTS, UNITS, Weights

Floats = NDArray[np.float32]

_LOG = (
    7.0376836292e-2, -1.1514610310e-1, 1.1676998740e-1, -1.2420140846e-1, 1.4249322787e-1,
    -1.6668057665e-1, 2.0000714765e-1, -2.4999993993e-1, 3.3333331174e-1,
)  # fmt: skip
_SINE = (-1.9515295891e-4, 8.3321608736e-3, -1.6666654611e-1)
_COSINE = (2.443315711809948e-5, -1.388731625493765e-3, 4.166664568298827e-2)
# Each of these two constants is a sum of parts, so that a multiple of it loses no precision.
_LOG_2 = (0.693359375, -2.12194440e-4)
_QUARTER_PI = (0.78515625, 2.4187564849853515625e-4, 3.77489497744594108e-8)


def initial_weights(table_rows: int, seed: int) -> Weights:
    """Return the weights that the replica with this seed starts from."""
    hidden, output = np.split(normal_draws(INPUTS * UNITS + UNITS, seed), [INPUTS * UNITS])
    return {
        "table": np.zeros((table_rows, EMBEDDING), np.float32),  # an n-gram that training never saw says nothing
        "hidden": hidden.reshape(INPUTS, UNITS) * np.float32(INPUTS**-0.5),
        "hidden_bias": np.full(UNITS, 0.01, np.float32),
        "output": output * np.float32(UNITS**-0.5),
        "output_bias": np.zeros(1, np.float32),
    }


def normal_draws(count: int, seed: int) -> Floats:
    """Draw from the standard normal distribution, in blocks of 16."""
    bits = np.random.RandomState(seed % 2**32).randint(2**32, size=(count // 16, 2, 8), dtype=np.uint32)
    far, around = ((bits % 2**24).astype(np.float32) / 2**24).swapaxes(0, 1)
    radius = np.sqrt(-2 * _log(1 - far))
    return np.stack([radius * part for part in _on_circle(np.float32(2 * np.pi) * around)], axis=1).ravel()


def _fma(a: Any, b: Any, c: Any) -> Floats:
    """Return `a * b + c` in float32, without rounding the product."""
    a, b, c = (np.asarray(value, np.float32).astype(np.float64) for value in (a, b, c))
    return np.asarray(a * b + c, np.float32)


def _series(coefficients: tuple[float, ...], x: Floats) -> Floats:
    total = np.zeros_like(x)
    for coefficient in coefficients:
        total = _fma(total, x, coefficient)
    return total


def _log(value: Floats) -> Floats:
    fraction, exponent = np.frexp(value)
    is_low = fraction < np.float32(0.5**0.5)
    x, power = fraction - 1 + fraction * is_low, (exponent - is_low).astype(np.float32)
    tail = _fma(_series(_LOG, x) * x, x * x, power * _LOG_2[1])
    return _fma(power, _LOG_2[0], x + _fma(x * x, -0.5, tail))


def _on_circle(angle: Floats) -> tuple[Floats, Floats]:
    """Return the cosine and the sine."""
    quadrant, x = ((angle * np.float32(4 / np.pi)).astype(np.int32) + 1) // 2, angle
    for part in _QUARTER_PI:
        x = _fma(2 * quadrant, -part, x)
    square = x * x
    cosine = _fma(_series(_COSINE, square) * square, square, -0.5 * square) + 1
    sine = _fma(_series(_SINE, square) * square, x, x)
    turned = [cosine, -sine, -cosine, sine]
    return np.choose(quadrant, turned, mode="wrap"), np.choose(quadrant - 1, turned, mode="wrap")
