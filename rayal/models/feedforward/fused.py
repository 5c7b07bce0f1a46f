"""One training step of the network, compiled for a CPU. The tests hold it to autograd's step.

A step is so small that torch's dispatch would cost several times its arithmetic. This one
updates the weights in place. A name that starts with `d_` is the loss's gradient with respect to the rest of the name.
"""

import numpy as np
from numpy.typing import NDArray

from rayal.compiled import inner, kernel
from rayal.models.features import FEATURES
from rayal.models.kernel.network import AT_ONCE, hidden_block
from rayal.models.simd import add, fma, load, load_wide, prefetch, store, times, where_positive, zeros
from rayal.runtime.weights import EMBEDDING, INPUTS, UNITS, WINDOW

Singles = NDArray[np.float32]


@kernel
def step(
    table: Singles, squares: Singles, dense: tuple[Singles, ...], moments: Singles,
    rows: NDArray[np.uint32], scales: Singles, windows: NDArray[np.int64], targets: Singles, weights: Singles,
    number: int, dense_rate: float, table_rate: np.float32, columns: tuple[int, ...],
) -> None:  # fmt: skip
    """Take one step. `dense` holds the dense layers' weights and biases, each flat, and `moments` Adam's state."""
    hidden, hidden_bias, output, output_bias = dense
    gradient = np.zeros(moments.shape[1], np.float32)
    d_hidden = gradient[: len(hidden)]
    d_rest = gradient[len(hidden) :]
    positions, d_positions = np.zeros((2, len(rows) + WINDOW, EMBEDDING), np.float32)
    sums = np.empty((len(windows), UNITS), np.float32)
    transposed = np.empty((UNITS, INPUTS), np.float32)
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
def embed(table: Singles, rows: NDArray[np.uint32], scales: Singles, positions: Singles, features: int) -> None:
    """Sum each position's rows of the table, each scaled by its dropout."""
    for at in range(len(rows)):
        for feature in range(2, FEATURES - 1):  # the longer n-grams' rows are seldom in the processor's cache
            prefetch(table, rows[np.uint64(min(at + 16, len(rows) - 1)), feature] * EMBEDDING)
        total = zeros(load(table, 0))
        for feature in range(features):
            total = fma(scales, at * features + feature, load(table, rows[at, feature] * EMBEDDING), total)
        store(positions, at * EMBEDDING, total)


@inner
def hidden_sums(positions: Singles, windows: NDArray[np.int64], hidden: Singles, bias: Singles, sums: Singles) -> None:
    for at in range(0, len(windows), AT_ONCE):
        block = hidden_block(positions, windows, at, hidden, bias)
        for place in range(AT_ONCE):
            store(sums, min(at + place, len(windows) - 1) * UNITS, block[place])


@inner
def _output_gradients(
    sums: Singles, targets: Singles, weights: Singles, output: Singles, bias: Singles, errors: Singles, d_rest: Singles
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
    d_hidden_bias = d_output = zeros(load_wide(output, 0))
    for gap in range(len(sums)):
        gap_sums = load_wide(sums, gap * UNITS)
        d_gap_sums = where_positive(gap_sums, times(load_wide(output, 0), errors[gap]))
        store(sums, gap * UNITS, d_gap_sums)
        d_hidden_bias = add(d_hidden_bias, d_gap_sums)
        d_output = add(d_output, times(where_positive(gap_sums, gap_sums), errors[gap]))
    store(d_rest, 0, d_hidden_bias)
    store(d_rest, UNITS, d_output)


@inner
def _hidden_gradient(positions: Singles, windows: NDArray[np.int64], d_sums: Singles, d_hidden: Singles) -> None:
    """Sum the hidden weights' gradient over the gaps. Four inputs go together, so that their sums stay in registers."""
    for k in range(0, INPUTS, 4):
        a = b = c = d = zeros(load_wide(d_hidden, 0))
        for gap in range(len(windows)):
            d_gap_sums = load_wide(d_sums, gap * UNITS)
            at = windows[gap] * EMBEDDING + k
            a = fma(positions, at, d_gap_sums, a)
            b = fma(positions, at + 1, d_gap_sums, b)
            c = fma(positions, at + 2, d_gap_sums, c)
            d = fma(positions, at + 3, d_gap_sums, d)
        for index, total in enumerate((a, b, c, d)):
            store(d_hidden, (k + index) * UNITS, total)


@inner
def _position_gradient(windows: NDArray[np.int64], d_sums: Singles, transposed: Singles, d_positions: Singles) -> None:
    """Add each gap's gradient to the positions of its window, whose 64 inputs are held as four vectors."""
    totals = d_positions[-WINDOW:]  # these rows are spare
    for gap in range(len(windows)):
        a = b = c = d = zeros(load_wide(transposed, 0))
        for unit in range(UNITS):
            sum_at = gap * UNITS + unit
            at = unit * INPUTS
            a = fma(d_sums, sum_at, load_wide(transposed, at), a)
            b = fma(d_sums, sum_at, load_wide(transposed, at + 16), b)
            c = fma(d_sums, sum_at, load_wide(transposed, at + 32), c)
            d = fma(d_sums, sum_at, load_wide(transposed, at + 48), d)
        for index, total in enumerate((a, b, c, d)):
            store(totals, 16 * index, total)
        for at in range(0, INPUTS, EMBEDDING):  # in eights, as the last gap stored them
            place = windows[gap] * EMBEDDING + at
            store(d_positions, place, add(load(d_positions, place), load(totals, at)))


@kernel
def _adagrad(
    table: Singles, squares: Singles, rows: NDArray[np.uint32], scales: Singles, d_positions: Singles, rate: np.float32,
    columns: tuple[int, ...],
) -> None:  # fmt: skip
    """Apply Adagrad use by use, with one accumulator a row, so the sparse gradient is never sorted."""
    used = np.empty(rows.size, np.uint32)
    places = np.empty(rows.size, np.uint32)
    steps = np.empty(rows.size, np.float32)
    sizes = np.empty(rows.size, np.float32)
    count = np.uint64(0)
    for at in range(len(rows)):
        square = np.float32(0)
        for lane in range(EMBEDDING):
            square += d_positions[at, lane] * d_positions[at, lane]
        square /= np.float32(EMBEDDING)
        for feature in range(len(columns)):  # list the uses that were not dropped
            row, scale = rows[at, feature], scales[at, feature]
            prefetch(squares, row)
            used[count] = row
            places[count] = at
            steps[count] = scale
            sizes[count] = square * scale * scale
            count += np.uint64(scale > 0)
    for use in range(count):
        squares[used[use]] += sizes[use]
    for use in range(count):
        sizes[use] = squares[used[use]]
    for use in range(count):  # apart, so that the roots and divisions vectorise
        steps[use] = -rate * steps[use] / np.sqrt(sizes[use])
    for use in range(count):
        gradient = load(d_positions, places[use] * EMBEDDING)
        place = used[use] * EMBEDDING
        store(table, place, fma(steps, use, gradient, load(table, place)))


@inner
def _adam(values: Singles, gradient: Singles, mean: Singles, square: Singles, step: int, rate: float) -> None:
    """Take a step of torch.optim.Adam with its default settings."""
    size, spread = rate / (1 - 0.9**step), 1 / (1 - 0.999**step)
    for at in range(len(values)):
        mean[at] = 0.9 * mean[at] + 0.1 * gradient[at]
        mean[at] = mean[at] if abs(mean[at]) > 1e-30 else 0  # a dead unit's mean would turn subnormal
        square[at] = 0.999 * square[at] + 0.001 * gradient[at] * gradient[at]
        values[at] -= size * mean[at] / (np.sqrt(square[at] * spread) + 1e-8)
