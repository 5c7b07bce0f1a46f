"""This module holds the feed-forward network's weights and their compiled forward pass. It imports no torch."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from rayal.compiled import aligned, inner, kernel
from rayal.models.features import GRAMS, hash_texts
from rayal.models.lexicon import Lexicon, word_list_arrays, word_list_in
from rayal.models.model import Arrays
from rayal.models.normalising import NORMALISES, normalised_logits, normalises_arrays
from rayal.models.reading import logits_as_read
from rayal.models.runs import HOLDS, Holds, holds_arrays
from rayal.models.simd import LANES, add, fma, load, load_wide, prefetch, relu_dot, store, zeros
from rayal.runtime.runs import KINDS
from rayal.runtime.weights import CLASSES, PADDING, RESERVED_ROWS, SHAPES, WINDOW
from rayal.text.characters import bonded_classes
from rayal.text.packed import Packed

EMBEDDING = LANES
INPUTS = WINDOW * EMBEDDING
UNITS = 2 * LANES
_GROUP = 512  # positions of whole texts that are scored together
AT_ONCE = 6
"""So many windows' sums fill the registers of a processor with AVX2, and nearly the FMA units of one with AVX-512."""
_FETCHES = 8  # positions for every AT_ONCE decisions, as in Thai

Parameters = dict[str, NDArray[np.float32]]
"""These are the network's five arrays, named and ordered as in `FeedForward`."""
Dense = tuple[NDArray[np.float32], ...]
"""These are the last four of them."""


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
    """Whether it reads text as `rayal.models.normalising` describes. Training always gives one that does."""
    holds: Holds | None = None
    """These say which runs it keeps whole. A model that has them also respells text, and training always gives one."""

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
        if self.holds is not None and (self.holds.shape != (KINDS, KINDS) or self.holds.dtype != np.int8):
            raise ValueError(f"holds must be an int8 array of shape {(KINDS, KINDS)}")

    @property
    def network(self) -> Self:
        return self

    def logits(self, texts: Packed) -> NDArray[np.float32]:
        if self.holds is None:
            return self._normalised_logits(texts)
        return logits_as_read(self._normalised_logits, texts, self.holds)

    def _normalised_logits(self, texts: Packed) -> NDArray[np.float32]:
        return normalised_logits(self._logits, texts) if self.normalises else self._logits(texts)

    def _logits(self, texts: Packed) -> NDArray[np.float32]:
        logits = np.full(len(texts.codes), -np.inf, np.float32)
        known = self.lexicon.shapes(texts)
        listed, (table, *dense) = self.word_list.shapes(texts) if self.word_list else known[:0], self.aligned_weights
        decisions = texts.decisions()
        forward_pass(texts.codes, texts.offsets, decisions, known, listed, bonded_classes(), table, (*dense,), logits)
        return logits

    @cached_property
    def aligned_weights(self) -> list[NDArray[np.float32]]:
        return [aligned(array) for array in (self.table, self.hidden, self.hidden_bias, self.output, self.output_bias)]

    def __getstate__(self) -> dict[str, Any]:
        """The aligned copies stay behind when a model is sent to a worker."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def with_words(self, lexicon: Lexicon, word_list: Lexicon | None) -> Self:
        return replace(self, lexicon=lexicon, word_list=word_list)

    def widened(self, table_rows: int, has_list: bool) -> Parameters:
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
            **holds_arrays(self.holds),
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
            holds=arrays.get(HOLDS),
        )


@inner
def hidden_block(
    inputs: NDArray[np.float32], windows: NDArray[np.int64], first: int,
    hidden: NDArray[np.float32], hidden_bias: NDArray[np.float32],
) -> Any:  # fmt: skip
    """Return the hidden sums of AT_ONCE of the windows. The last stands in for any that are missing."""
    at, last = np.uint64(first), np.uint64(len(windows) - 1)
    starts = (
        windows[at], windows[min(np.uint64(at + 1), last)], windows[min(np.uint64(at + 2), last)],
        windows[min(np.uint64(at + 3), last)], windows[min(np.uint64(at + 4), last)],
        windows[min(np.uint64(at + 5), last)],
    )  # fmt: skip
    a = b = c = d = e = f = load_wide(hidden_bias, 0)
    for k in range(INPUTS):
        w = load_wide(hidden, k * UNITS)
        a, b = fma(inputs, starts[0] * EMBEDDING + k, w, a), fma(inputs, starts[1] * EMBEDDING + k, w, b)
        c, d = fma(inputs, starts[2] * EMBEDDING + k, w, c), fma(inputs, starts[3] * EMBEDDING + k, w, d)
        e, f = fma(inputs, starts[4] * EMBEDDING + k, w, e), fma(inputs, starts[5] * EMBEDDING + k, w, f)
    return a, b, c, d, e, f


@inner
def embed_texts(
    codes: NDArray[np.uint32], offsets: NDArray[np.int64], decisions: NDArray[np.bool_], known: NDArray[np.uint16],
    listed: NDArray[np.uint16], classes: NDArray[np.uint8], table: NDArray[np.float32], grams: NDArray[np.uint32],
    inputs: NDArray[np.float32], windows: NDArray[np.int64], gaps: NDArray[np.uint64],
) -> int:  # fmt: skip
    """Sum each position's rows into `inputs`, laid out as `hash_texts` does, behind the first padding.

    Also list each decision's window and its index among the code points, and return how many there are. `known` and
    `listed` are the shapes of the known words and of the word list's, which is empty if there is no list.
    """
    count, place, nothing = 0, 0, zeros(load(table, 0))
    for at in range(PADDING):
        store(inputs, at * EMBEDDING, nothing)
    for row in range(len(offsets) - 1):
        for at in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            total = load(table, (classes[codes[at]] & (CLASSES - 1)) * EMBEDDING)
            for gram in range(GRAMS):
                total = add(total, load(table, grams[gram, np.uint64(place)] * EMBEDDING))
            total = add(total, load(table, (CLASSES + known[at]) * EMBEDDING))
            if len(listed):
                total = add(total, load(table, (len(table) - SHAPES + listed[at]) * EMBEDDING))
            store(inputs, (PADDING + place) * EMBEDDING, total)
            windows[np.uint64(count)], gaps[np.uint64(count)] = place, at
            count += decisions[at]
            place += 1
        for _ in range(PADDING):
            store(inputs, (PADDING + place) * EMBEDDING, nothing)
            place += 1
    return count


@inner
def score_windows(
    inputs: NDArray[np.float32], windows: NDArray[np.int64], gaps: NDArray[np.uint64], dense: Dense,
    table: NDArray[np.float32], grams: NDArray[np.uint32], upcoming: int, logits: NDArray[np.float32],
) -> None:  # fmt: skip
    """Work out each window's logit. Meanwhile the table rows of so many upcoming positions are fetched from memory."""
    hidden, hidden_bias, output, output_bias = dense
    for at in range(0, len(windows), AT_ONCE):
        ahead = at // AT_ONCE * _FETCHES
        if ahead < upcoming:
            for step in range(_FETCHES):
                for gram in range(1, GRAMS):
                    prefetch(table, grams[gram, np.uint64(ahead + step)] * EMBEDDING)
        sums = hidden_block(inputs, windows, at, hidden, hidden_bias)
        for place in range(AT_ONCE):
            logit = output_bias[0] + relu_dot(sums[place], load_wide(output, 0))
            logits[gaps[np.uint64(min(at + place, len(windows) - 1))]] = logit


@kernel
def forward_pass(
    codes: NDArray[np.uint32], offsets: NDArray[np.int64], decisions: NDArray[np.bool_], known: NDArray[np.uint16],
    listed: NDArray[np.uint16], classes: NDArray[np.uint8], table: NDArray[np.float32], dense: Dense,
    logits: NDArray[np.float32],
) -> None:  # fmt: skip
    texts, longest = len(offsets) - 1, 0
    for row in range(texts):
        longest = max(longest, offsets[row + 1] - offsets[row])
    room = _GROUP + longest + 2 * WINDOW
    stream, grams = np.zeros(room, np.uint32), np.zeros((GRAMS, room), np.uint32)
    inputs, windows, gaps = np.zeros(room * EMBEDDING, np.float32), np.zeros(room, np.int64), np.zeros(room, np.uint64)

    first = last = 0  # the first turn, on no text, only hashes ahead
    while first < texts:
        group = offsets[first : last + 1]
        count = embed_texts(codes, group, decisions, known, listed, classes, table, grams, inputs, windows, gaps)
        first = last
        while last < texts and offsets[last] - offsets[first] + PADDING * (last - first) < _GROUP:
            last += 1
        size = hash_texts(codes, offsets[first : last + 1], len(table) - SHAPES * (len(listed) > 0), stream, grams)
        score_windows(inputs, windows[:count], gaps, dense, table, grams, size, logits)
