"""The feed-forward segmenter's weights and their compiled forward pass. No torch here."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from rayal.compiled import aligned, inner, kernel
from rayal.models.features import FEATURES, MARGIN, RESERVED_ROWS, WINDOW, text_rows
from rayal.models.lexicon import Lexicon
from rayal.models.simd import LANES, add, fma, load, prefetch, relu_dot, splat, store
from rayal.text.characters import character_classes
from rayal.text.packed import Packed

EMBEDDING = LANES
INPUTS = WINDOW * EMBEDDING
UNITS = 2 * LANES


@dataclass(frozen=True)
class FeedForward:
    """A position is the sum of its table rows; a gap's logit is one ReLU layer over its window."""

    kind: ClassVar[str] = "feedforward"

    lexicon: Lexicon
    table: NDArray[np.float32]
    hidden: NDArray[np.float32]
    hidden_bias: NDArray[np.float32]
    output: NDArray[np.float32]
    output_bias: NDArray[np.float32]

    def __post_init__(self) -> None:
        # The kernel checks no bounds, so nothing of another shape may reach it.
        shapes = {
            "table": (max(self.table.size // EMBEDDING, RESERVED_ROWS + 1), EMBEDDING),
            "hidden": (INPUTS, UNITS),
            "hidden_bias": (UNITS,),
            "output": (UNITS,),
            "output_bias": (1,),
        }
        for name, shape in shapes.items():
            array = getattr(self, name)
            if array.shape != shape or array.dtype != np.float32 or not array.flags.c_contiguous:
                raise ValueError(f"{name} must be a contiguous float32 array of shape {shape}")

    def logits(self, texts: Packed) -> NDArray[np.float32]:
        logits = np.full(len(texts.codes), -np.inf, np.float32)
        _forward(
            texts.codes, texts.offsets, texts.decisions(), self.lexicon.shapes(texts), character_classes(),
            logits, *self._weights,
        )  # fmt: skip
        return logits

    @cached_property
    def _weights(self) -> list[NDArray[np.float32]]:
        return [aligned(array) for array in (self.table, self.hidden, self.hidden_bias, self.output, self.output_bias)]

    def __getstate__(self) -> dict[str, Any]:
        """The aligned copies stay behind when a model is sent to a worker."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def arrays(self) -> dict[str, NDArray[Any]]:
        return self.__getstate__() | {"lexicon": self.lexicon.words}

    @classmethod
    def from_arrays(cls, arrays: dict[str, NDArray[Any]]) -> "FeedForward":
        return cls(Lexicon(arrays["lexicon"]), **{name: array for name, array in arrays.items() if name != "lexicon"})


@inner
def hidden_block(
    inputs: NDArray[np.float32],
    windows: tuple[int, int, int, int],
    hidden: NDArray[np.float32],
    hidden_bias: NDArray[np.float32],
) -> Any:
    """The hidden sums of four windows. Eight sums in flight is what fills the FMA units."""
    a, b, c, d = windows
    a0 = b0 = c0 = d0 = load(hidden_bias, 0)
    a1 = b1 = c1 = d1 = load(hidden_bias, LANES)
    for k in range(INPUTS):
        w0, w1 = load(hidden, k * UNITS), load(hidden, k * UNITS + LANES)
        x = splat(inputs, a * EMBEDDING + k)
        a0, a1 = fma(x, w0, a0), fma(x, w1, a1)
        x = splat(inputs, b * EMBEDDING + k)
        b0, b1 = fma(x, w0, b0), fma(x, w1, b1)
        x = splat(inputs, c * EMBEDDING + k)
        c0, c1 = fma(x, w0, c0), fma(x, w1, c1)
        x = splat(inputs, d * EMBEDDING + k)
        d0, d1 = fma(x, w0, d0), fma(x, w1, d1)
    return a0, a1, b0, b1, c0, c1, d0, d1


@kernel
def _forward(
    codes: NDArray[np.uint32],
    offsets: NDArray[np.int64],
    decisions: NDArray[np.bool_],
    shapes: NDArray[np.uint16],
    classes: NDArray[np.uint8],
    logits: NDArray[np.float32],
    table: NDArray[np.float32],
    hidden: NDArray[np.float32],
    hidden_bias: NDArray[np.float32],
    output: NDArray[np.float32],
    output_bias: NDArray[np.float32],
) -> None:
    longest = 0
    for row in range(len(offsets) - 1):
        longest = max(longest, offsets[row + 1] - offsets[row])
    rows = np.empty((longest, FEATURES), np.uint32)
    inputs = np.zeros((longest + 2 * MARGIN) * EMBEDDING, np.float32)
    gaps = np.zeros(longest + 4, np.int64)

    for row in range(-1, len(offsets) - 1):  # the first turn, on no text, only hashes ahead
        start, end, next_end = offsets[max(row, 0)], offsets[row + 1], offsets[min(row + 2, len(offsets) - 1)]
        allowed, out = decisions[start:end], logits[start:end]
        count = 0
        for at in range(end - start):
            total = load(table, rows[at, 0] * EMBEDDING)
            for feature in range(1, FEATURES):
                total = add(total, load(table, rows[at, feature] * EMBEDDING))
            store(inputs, (at + MARGIN) * EMBEDDING, total)
            gaps[np.uint64(count)] = at
            count += allowed[at]
        for at in range(MARGIN * EMBEDDING):
            inputs[(end - start + MARGIN) * EMBEDDING + at] = 0
        for at in range(count, count + 3):  # fill the last group of four by repeating its last gap
            gaps[at] = gaps[max(count - 1, 0)]

        # The next text's table rows are fetched from memory while this one's arithmetic runs.
        text_rows(codes[end:next_end], shapes[end:next_end], classes, len(table), rows)
        for at in range(0, count, 4):
            for ahead in range(at * 3 // 2, min(at * 3 // 2 + 6, next_end - end)):
                for feature in range(2, FEATURES - 1):
                    prefetch(table, rows[np.uint64(ahead), feature] * EMBEDDING)
            a, b, c, d = gaps[at], gaps[at + 1], gaps[at + 2], gaps[at + 3]
            a0, a1, b0, b1, c0, c1, d0, d1 = hidden_block(inputs, (a, b, c, d), hidden, hidden_bias)
            w0, w1, bias = load(output, 0), load(output, LANES), output_bias[0]
            out[a], out[b] = bias + relu_dot(a0, a1, w0, w1), bias + relu_dot(b0, b1, w0, w1)
            out[c], out[d] = bias + relu_dot(c0, c1, w0, w1), bias + relu_dot(d0, d1, w0, w1)
