"""This module holds the feed-forward network's weights and their compiled forward pass. It imports no torch."""

from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from rayal.compiled import aligned, inner, kernel
from rayal.models.features import GRAMS, PADDING, RESERVED_ROWS, WINDOW, hash_texts
from rayal.models.lexicon import SHAPES, Lexicon, word_list_arrays, word_list_in
from rayal.models.model import Arrays
from rayal.models.normalising import NORMALISES, normalised_logits, normalises_arrays
from rayal.models.simd import LANES, add, fma, load, prefetch, relu_dot, splat, store, zeros
from rayal.text.characters import CLASSES, character_classes
from rayal.text.packed import Packed

EMBEDDING = LANES
INPUTS = WINDOW * EMBEDDING
UNITS = 2 * LANES
_GROUP = 512  # positions of whole texts that are scored together
_FETCHES = 5  # positions for every four decisions, as in Thai

Weights = dict[str, NDArray[np.float32]]
"""These are the network's five arrays, named and ordered as in `FeedForward`."""
Shapes = tuple[NDArray[np.uint16], ...]
"""These are the known words' shapes, then a word list's if there is one. Each length gets a kernel of its own."""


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
    word_list: Lexicon | None = None
    normalises: bool = False
    """Every new model does: see `rayal.models.normalising`. Those of release 0.1.0 do not."""

    def __post_init__(self) -> None:
        # The kernel checks no bounds, so nothing of another shape may reach it.
        shapes = {
            "table": (max(self.table.size // EMBEDDING, RESERVED_ROWS + SHAPES * bool(self.word_list) + 1), EMBEDDING),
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
        if self.normalises:
            return normalised_logits(partial(self._logits, ties=True), texts)
        # At a tie, a model from before ties keeps its doubt and loses only its break, so its margins are as they were.
        logits = self.untied_logits(texts)
        logits[(logits > 0) & ~texts.decisions()] *= -1
        return logits

    def untied_logits(self, texts: Packed) -> NDArray[np.float32]:
        """Score every gap that training learns from, which includes the ties."""
        score = partial(self._logits, ties=False)
        return normalised_logits(score, texts) if self.normalises else score(texts)

    def _logits(self, texts: Packed, ties: bool) -> NDArray[np.float32]:
        logits = np.full(len(texts.codes), -np.inf, np.float32)
        shapes = tuple(words.shapes(texts) for words in (self.lexicon, self.word_list) if words)
        forward_pass(
            texts.codes, texts.offsets, texts.decisions(ties), shapes, character_classes(), logits,
            *self.aligned_weights,
        )  # fmt: skip
        return logits

    @cached_property
    def aligned_weights(self) -> list[NDArray[np.float32]]:
        return [aligned(array) for array in (self.table, self.hidden, self.hidden_bias, self.output, self.output_bias)]

    def __getstate__(self) -> dict[str, Any]:
        """The aligned copies stay behind when a model is sent to a worker."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def with_words(self, lexicon: Lexicon, word_list: Lexicon | None) -> Self:
        return replace(self, lexicon=lexicon, word_list=word_list)

    def widened(self, table_rows: int, has_list: bool) -> Weights:
        """Return weights that score as these do, with about so many table rows or more, and rows for a word list.

        An n-gram's row is its hash scaled to the number of rows, so repeating each row keeps every n-gram's value.
        """
        fixed, hashed, listed = np.split(self.table, [RESERVED_ROWS, len(self.table) - SHAPES * bool(self.word_list)])
        listed = listed if self.word_list else np.zeros((SHAPES * has_list, EMBEDDING), np.float32)
        table = np.concatenate([fixed, hashed.repeat(max(round(table_rows / len(self.table)), 1), axis=0), listed])
        dense = ("hidden", "hidden_bias", "output", "output_bias")
        return {"table": table, **{name: getattr(self, name) for name in dense}}

    def arrays(self) -> Arrays:
        return {
            "lexicon": self.lexicon.words,
            "table": self.table,
            "hidden": self.hidden,
            "hidden_bias": self.hidden_bias,
            "output": self.output,
            "output_bias": self.output_bias,
            **word_list_arrays(self.word_list),
            **normalises_arrays(self.normalises),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(
            lexicon=Lexicon(arrays["lexicon"]),
            table=arrays["table"],
            hidden=arrays["hidden"],
            hidden_bias=arrays["hidden_bias"],
            output=arrays["output"],
            output_bias=arrays["output_bias"],
            word_list=word_list_in(arrays),
            normalises=NORMALISES in arrays,
        )


@inner
def hidden_block(
    inputs: NDArray[np.float32],
    windows: tuple[int, int, int, int],
    hidden: NDArray[np.float32],
    hidden_bias: NDArray[np.float32],
) -> Any:
    """Return the hidden sums of four windows. Eight sums in flight is what fills the FMA units."""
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


@inner
def _embed(
    codes: NDArray[np.uint32], offsets: NDArray[np.int64], decisions: NDArray[np.bool_], shapes: Shapes,
    classes: NDArray[np.uint8], table: NDArray[np.float32], grams: NDArray[np.uint32],
    inputs: NDArray[np.float32], windows: NDArray[np.int64], gaps: NDArray[np.uint64],
) -> int:  # fmt: skip
    """Sum each position's rows into `inputs`, laid out as `hash_texts` does, behind the first padding.

    Also list each decision's window and its index among the code points, and return how many there are.
    """
    count = place = 0
    known, listed = shapes[0], shapes[-1]
    for row in range(len(offsets) - 1):
        for at in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            total = load(table, classes[codes[at]] * EMBEDDING)
            for gram in range(GRAMS):
                total = add(total, load(table, grams[gram, np.uint64(place)] * EMBEDDING))
            total = add(total, load(table, (CLASSES + known[at]) * EMBEDDING))
            if len(shapes) > 1:
                total = add(total, load(table, (len(table) - SHAPES + listed[at]) * EMBEDDING))
            store(inputs, (PADDING + place) * EMBEDDING, total)
            windows[np.uint64(count)], gaps[np.uint64(count)] = place, at
            count += decisions[at]
            place += 1
        for _ in range(PADDING):
            store(inputs, (PADDING + place) * EMBEDDING, zeros())
            place += 1
    for spare in range(count, count + 3):  # fill the last four by repeating the last decision
        windows[spare], gaps[spare] = windows[max(count - 1, 0)], gaps[max(count - 1, 0)]
    return count


@kernel
def forward_pass(
    codes: NDArray[np.uint32],
    offsets: NDArray[np.int64],
    decisions: NDArray[np.bool_],
    shapes: Shapes,
    classes: NDArray[np.uint8],
    logits: NDArray[np.float32],
    table: NDArray[np.float32],
    hidden: NDArray[np.float32],
    hidden_bias: NDArray[np.float32],
    output: NDArray[np.float32],
    output_bias: NDArray[np.float32],
) -> None:
    texts, longest = len(offsets) - 1, 0
    for row in range(texts):
        longest = max(longest, offsets[row + 1] - offsets[row])
    room = _GROUP + longest + 2 * WINDOW
    stream, grams = np.zeros(room, np.uint32), np.zeros((GRAMS, room), np.uint32)
    inputs, windows, gaps = np.zeros(room * EMBEDDING, np.float32), np.zeros(room, np.int64), np.zeros(room, np.uint64)

    first = last = 0  # the first turn, on no text, only hashes ahead
    while first < texts:
        group = offsets[first : last + 1]
        count = _embed(codes, group, decisions, shapes, classes, table, grams, inputs, windows, gaps)
        first = last
        while last < texts and offsets[last] - offsets[first] + PADDING * (last - first) < _GROUP:
            last += 1
        size = hash_texts(codes, offsets[first : last + 1], len(table) - SHAPES * (len(shapes) - 1), stream, grams)

        for at in range(0, count, 4):
            # The next group's table rows are fetched from memory while this one's arithmetic runs.
            ahead = min(at // 4 * _FETCHES, max(size - _FETCHES, 0))
            for step in range(_FETCHES):
                for gram in range(1, GRAMS):
                    prefetch(table, grams[gram, np.uint64(ahead + step)] * EMBEDDING)
            a, b, c, d = windows[at], windows[at + 1], windows[at + 2], windows[at + 3]
            a0, a1, b0, b1, c0, c1, d0, d1 = hidden_block(inputs, (a, b, c, d), hidden, hidden_bias)
            w0, w1, bias = load(output, 0), load(output, LANES), output_bias[0]
            logits[gaps[at]], logits[gaps[at + 1]] = bias + relu_dot(a0, a1, w0, w1), bias + relu_dot(b0, b1, w0, w1)
            logits[gaps[at + 2]], logits[gaps[at + 3]] = (
                bias + relu_dot(c0, c1, w0, w1),
                bias + relu_dot(d0, d1, w0, w1),
            )
