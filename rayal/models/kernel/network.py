"""The network's forward pass, over a range of a stream."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rayal.compiled import inner
from rayal.models.features import hash_grams
from rayal.models.kernel.words import find_shapes
from rayal.models.simd import add, fma, load, load_wide, prefetch, relu_dot, store, target_constant, times, zeros
from rayal.runtime.room import BLOCK, BLOCK_ENTRIES, REACH_AHEAD, REACH_BEHIND, Room
from rayal.runtime.weights import CLASSES, EDGE, EMBEDDING, GRAMS, INPUTS, PADDING, SHAPES, UNITS, WINDOW

AT_ONCE = 6
"""So many windows' sums fill the registers of a processor with AVX2, and nearly the FMA units of one with AVX-512."""
_windows_at_once = target_constant("windows_at_once", AT_ONCE)

_FETCHED_AHEAD = 48
"""An n-gram's row is asked for from memory so many positions before it is needed."""


@inner
def hidden_block(
    inputs: NDArray[np.float32], windows: NDArray[np.int64], first: int,
    hidden: NDArray[np.float32], hidden_bias: NDArray[np.float32],
) -> Any:  # fmt: skip
    """Return the hidden sums of AT_ONCE of the windows. The last stands in for any that are missing."""
    at = np.uint64(first)
    last = np.uint64(len(windows) - 1)
    starts = (
        windows[at], windows[min(np.uint64(at + 1), last)], windows[min(np.uint64(at + 2), last)],
        windows[min(np.uint64(at + 3), last)], windows[min(np.uint64(at + 4), last)],
        windows[min(np.uint64(at + 5), last)],
    )  # fmt: skip
    a = b = c = d = e = f = load_wide(hidden_bias, 0)
    for k in range(INPUTS):
        weights = load_wide(hidden, k * UNITS)
        a = fma(inputs, starts[0] * EMBEDDING + k, weights, a)
        b = fma(inputs, starts[1] * EMBEDDING + k, weights, b)
        c = fma(inputs, starts[2] * EMBEDDING + k, weights, c)
        d = fma(inputs, starts[3] * EMBEDDING + k, weights, d)
        e = fma(inputs, starts[4] * EMBEDDING + k, weights, e)
        f = fma(inputs, starts[5] * EMBEDDING + k, weights, f)
    return a, b, c, d, e, f


def _find_features(room: Room, stream: NDArray[np.uint32], start: int, size: int) -> None:
    """Work out the table rows of the positions. The first n-grams' come from memory while the words are matched."""
    tables, block = room.tables, room.block
    table, grams = tables.network.table, block.grams
    has_list = tables.network.has_list
    hash_grams(stream[start - 1 :], size, len(table) // EMBEDDING - SHAPES * has_list, grams)
    for at in range(min(size, _FETCHED_AHEAD)):
        for gram in range(1, GRAMS):
            prefetch(table, grams[gram * BLOCK_ENTRIES + at] * EMBEDDING)
    find_shapes(tables.known, block, stream[start:], size, block.known_shapes)
    if has_list:
        find_shapes(tables.listed, block, stream[start:], size, block.listed_shapes)


def _embed(room: Room, codes: NDArray[np.uint32]) -> None:
    """Sum each position's rows into `inputs`, between paddings of zeros. An edge's sum is zero too."""
    tables, block = room.tables, room.block
    table, classes = tables.network.table, tables.classes
    grams, known, listed, inputs = block.grams, block.known_shapes, block.listed_shapes, block.inputs
    has_list = tables.network.has_list
    for at in range(len(codes)):
        for gram in range(1, GRAMS):
            prefetch(table, grams[gram * BLOCK_ENTRIES + at + _FETCHED_AHEAD] * EMBEDDING)
        total = load(table, (classes[codes[at]] & (CLASSES - 1)) * EMBEDDING)
        for gram in range(GRAMS):
            total = add(total, load(table, grams[gram * BLOCK_ENTRIES + at] * EMBEDDING))
        total = add(total, load(table, (CLASSES + known[at]) * EMBEDDING))
        if has_list:
            total = add(total, load(table, len(table) + (listed[at] - SHAPES) * EMBEDDING))
        store(inputs, (PADDING + at) * EMBEDDING, times(total, np.float32(codes[at] != EDGE)))
    nothing = zeros(load(table, 0))
    for at in range(PADDING):
        store(inputs, at * EMBEDDING, nothing)
    for at in range(PADDING + len(codes), len(codes) + WINDOW):
        store(inputs, at * EMBEDDING, nothing)


def _score_gaps(room: Room, allowed: NDArray[np.bool_], logits: NDArray[np.float32], first: int, last: int) -> None:
    """Write the logit of each allowed gap from `first` to `last`, which count from the first embedded position."""
    network, inputs, windows = room.tables.network, room.block.inputs, room.block.windows
    count = 0
    for at in range(np.uint64(first), np.uint64(last)):
        windows[count] = at
        count += allowed[at]
    for index in range(0, count, _windows_at_once()):
        sums = hidden_block(inputs, windows[:count], index, network.hidden, network.hidden_bias)
        for place in range(_windows_at_once()):  # the compiler leaves out the sums that are not read
            gap = windows[min(index + place, count - 1)]
            logits[np.uint64(gap)] = network.output_bias[0] + relu_dot(sums[place], load_wide(network.output, 0))


def forward_pass(
    room: Room, stream: NDArray[np.uint32], allowed: NDArray[np.bool_], logits: NDArray[np.float32],
    first: int, last: int,
) -> None:  # fmt: skip
    """Write the logit of each allowed gap of the whole texts from `first` to `last`. A margin must follow them."""
    for block_first in range(first, last, BLOCK):
        block_last = min(block_first + BLOCK, last)
        start = max(block_first - REACH_BEHIND, first)
        end = min(block_last + REACH_AHEAD, last)
        _find_features(room, stream, start, end - start)
        _embed(room, stream[start:end])
        _score_gaps(room, allowed[start:], logits[start:], block_first - start, block_last - start)
