"""This is one training step of the network, compiled for a CPU. The tests hold it to autograd's step.

A step is so small that torch's dispatch would cost several times its arithmetic. This one
updates the weights in place.
"""

import numpy as np
from numpy.typing import NDArray

from rayal.compiled import inner, kernel
from rayal.models.features import FEATURES, WINDOW
from rayal.models.feedforward.weights import EMBEDDING, INPUTS, UNITS, hidden_block
from rayal.models.simd import LANES, add, fma, load, prefetch, splat, store, times, where_positive, zeros

Floats = NDArray[np.float32]


@kernel
def step(
    table: Floats, squares: Floats, dense: tuple[Floats, ...], moments: Floats,
    rows: NDArray[np.uint32], scales: Floats, windows: NDArray[np.int64], targets: Floats, weights: Floats,
    number: int, dense_rate: float, table_rate: np.float32, columns: tuple[int, ...],
) -> None:  # fmt: skip
    """Take one step. `dense` holds the dense layers' weights and biases, each flat, and `moments` Adam's state."""
    hidden, hidden_bias, output, output_bias = dense
    gradient = np.zeros(moments.shape[1], np.float32)
    d_hidden, d_rest = gradient[: len(hidden)], gradient[len(hidden) :]
    positions, d_positions = np.zeros((2, len(rows), EMBEDDING), np.float32)
    sums, transposed = np.empty((len(windows), UNITS), np.float32), np.empty((UNITS, INPUTS), np.float32)
    for unit in range(UNITS):
        for k in range(INPUTS):
            transposed[unit, k] = hidden[k * UNITS + unit]

    embed(table, rows, scales, positions, len(columns))
    hidden_sums(positions, windows, hidden, hidden_bias, sums)
    _output_gradients(sums, targets, weights, output, output_bias, np.empty(len(windows), np.float32), d_rest)
    _hidden_gradient(positions, windows, sums, d_hidden)
    _position_gradient(windows, sums, transposed, d_positions)

    at = 0
    for values in dense:
        _adam(values, gradient[at:], moments[0, at:], moments[1, at:], number, dense_rate)
        at += len(values)
    _adagrad(table, squares, rows, scales, d_positions, table_rate, columns)


@inner
def embed(table: Floats, rows: NDArray[np.uint32], scales: Floats, positions: Floats, features: int) -> None:
    for at in range(len(rows)):
        for feature in range(2, FEATURES - 1):  # the longer n-grams' rows are seldom in the processor's cache
            prefetch(table, rows[np.uint64(min(at + 16, len(rows) - 1)), feature] * EMBEDDING)
        total = zeros()
        for feature in range(features):
            total = fma(splat(scales, at * features + feature), load(table, rows[at, feature] * EMBEDDING), total)
        store(positions, at * EMBEDDING, total)


@inner
def hidden_sums(positions: Floats, windows: NDArray[np.int64], hidden: Floats, bias: Floats, sums: Floats) -> None:
    last = len(windows) - 1
    for a in range(0, len(windows), 4):
        b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
        block = hidden_block(positions, (windows[a], windows[b], windows[c], windows[d]), hidden, bias)
        for index, gap in enumerate((a, b, c, d)):
            store(sums, gap * UNITS, block[2 * index])
            store(sums, gap * UNITS + LANES, block[2 * index + 1])


@inner
def _output_gradients(
    sums: Floats, targets: Floats, weights: Floats, output: Floats, bias: Floats, errors: Floats, d_rest: Floats
) -> None:
    """Differentiate the weighted log loss. `sums` is overwritten with its own gradient.

    `d_rest` gets the gradients of the hidden bias, the output and its bias. Short loops let the processor overlap gaps.
    """
    zero = np.float32(0)
    for gap in range(len(sums)):
        logit = bias[0]
        for unit in range(UNITS):
            logit += max(sums[gap, unit], zero) * output[unit]
        errors[gap] = logit
    for gap in range(len(sums)):
        error = np.float32((1 / (1 + np.exp(-np.float64(errors[gap]))) - targets[gap]) * weights[gap])
        errors[gap] = error if abs(error) > 1e-12 else zero  # subnormal numbers are very slow
        d_rest[2 * UNITS] += errors[gap]
    for unit in range(0, UNITS, LANES):
        d_hidden_bias = d_output = zeros()
        for gap in range(len(sums)):
            own = load(sums, gap * UNITS + unit)
            d_own = where_positive(own, times(load(output, unit), errors[gap]))
            store(sums, gap * UNITS + unit, d_own)
            d_hidden_bias = add(d_hidden_bias, d_own)
            d_output = add(d_output, times(where_positive(own, own), errors[gap]))
        store(d_rest, unit, d_hidden_bias)
        store(d_rest, UNITS + unit, d_output)


@inner
def _hidden_gradient(positions: Floats, windows: NDArray[np.int64], d_sums: Floats, d_hidden: Floats) -> None:
    for k in range(0, INPUTS, 4):
        a0 = a1 = b0 = b1 = c0 = c1 = d0 = d1 = zeros()
        for gap in range(len(windows)):
            g0, g1 = load(d_sums, gap * UNITS), load(d_sums, gap * UNITS + LANES)
            at = windows[gap] * EMBEDDING + k
            x = splat(positions, at)
            a0, a1 = fma(x, g0, a0), fma(x, g1, a1)
            x = splat(positions, at + 1)
            b0, b1 = fma(x, g0, b0), fma(x, g1, b1)
            x = splat(positions, at + 2)
            c0, c1 = fma(x, g0, c0), fma(x, g1, c1)
            x = splat(positions, at + 3)
            d0, d1 = fma(x, g0, d0), fma(x, g1, d1)
        for index, total in enumerate((a0, a1, b0, b1, c0, c1, d0, d1)):
            store(d_hidden, (k + index // 2) * UNITS + index % 2 * LANES, total)


@inner
def _position_gradient(windows: NDArray[np.int64], d_sums: Floats, transposed: Floats, d_positions: Floats) -> None:
    for gap in range(len(windows)):
        p0 = p1 = p2 = p3 = p4 = p5 = p6 = p7 = zeros()
        for unit in range(UNITS):
            g, at = splat(d_sums, gap * UNITS + unit), unit * INPUTS
            p0, p1 = fma(g, load(transposed, at), p0), fma(g, load(transposed, at + 8), p1)
            p2, p3 = fma(g, load(transposed, at + 16), p2), fma(g, load(transposed, at + 24), p3)
            p4, p5 = fma(g, load(transposed, at + 32), p4), fma(g, load(transposed, at + 40), p5)
            p6, p7 = fma(g, load(transposed, at + 48), p6), fma(g, load(transposed, at + 56), p7)
        totals = (p0, p1, p2, p3, p4, p5, p6, p7)
        for index in range(WINDOW):
            at = (windows[gap] + index) * EMBEDDING
            store(d_positions, at, add(load(d_positions, at), totals[index]))


@kernel
def _adagrad(
    table: Floats, squares: Floats, rows: NDArray[np.uint32], scales: Floats, d_positions: Floats, rate: np.float32,
    columns: tuple[int, ...],
) -> None:  # fmt: skip
    """Apply Adagrad use by use, with one accumulator a row, so the sparse gradient is never sorted."""
    used, places = np.empty(rows.size, np.uint32), np.empty(rows.size, np.uint32)
    steps, sizes, count = np.empty(rows.size, np.float32), np.empty(rows.size, np.float32), np.uint64(0)
    for at in range(len(rows)):
        square = np.float32(0)
        for lane in range(EMBEDDING):
            square += d_positions[at, lane] * d_positions[at, lane]
        square /= np.float32(EMBEDDING)
        for feature in range(len(columns)):  # list the uses that were not dropped
            row, scale = rows[at, feature], scales[at, feature]
            prefetch(squares, row)
            used[count], places[count], steps[count], sizes[count] = row, at, scale, square * scale * scale
            count += np.uint64(scale > 0)
    for use in range(count):
        squares[used[use]] += sizes[use]
    for use in range(count):
        sizes[use] = squares[used[use]]
    for use in range(count):  # apart, so that the roots and divisions vectorise
        steps[use] = -rate * steps[use] / np.sqrt(sizes[use])
    for use in range(count):
        gradient, place = load(d_positions, places[use] * EMBEDDING), used[use] * EMBEDDING
        store(table, place, fma(splat(steps, use), gradient, load(table, place)))


@inner
def _adam(values: Floats, gradient: Floats, mean: Floats, square: Floats, step: int, rate: float) -> None:
    """Take a step of torch.optim.Adam with its default settings."""
    size, spread = rate / (1 - 0.9**step), 1 / (1 - 0.999**step)
    for at in range(len(values)):
        mean[at] = 0.9 * mean[at] + 0.1 * gradient[at]
        mean[at] = mean[at] if abs(mean[at]) > 1e-30 else 0  # a dead unit's mean would turn subnormal
        square[at] = 0.999 * square[at] + 0.001 * gradient[at] * gradient[at]
        values[at] -= size * mean[at] / (np.sqrt(square[at] * spread) + 1e-8)
