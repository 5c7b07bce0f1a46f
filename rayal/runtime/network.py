"""This is the segmenter's network in plain numpy. It changes nothing once it is built, so threads may share it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .bonds import BOND_AFTER, BOND_BEFORE, CLOSES, OPENS
from .runs import hold_gaps
from .speller import is_unsettled
from .spelling import INSIDE_A_PAIR, may_change, normalised
from .tables import Tables
from .weights import (
    CLASSES,
    EDGE,
    FLAG_HALF,
    JOINER,
    LONGEST,
    MARK,
    MULTIPLIER,
    PADDING,
    PICTOGRAPH,
    RESERVED_ROWS,
    SHAPES,
    WHITE_SPACE,
    WINDOW,
)
from .words import Words, sums_of_substrings

_BLOCK = 2048  # positions that are scored together, so that a long text needs little memory
_BEFORE, _AFTER = PADDING + LONGEST, WINDOW - PADDING + LONGEST  # how far a gap's logit can see
_CLASS = np.uint8(CLASSES - 1)  # takes off the flags of bonds
_ONE = np.uint64(1)
_HALF = np.uint64(32)


class Network:
    """A position is the sum of its table rows, and a gap's logit is one ReLU layer over its window."""

    def __init__(self, tables: Tables) -> None:
        self._weights = tables.network
        self.classes = tables.classes
        self.speller = tables.speller if tables.respells else None
        self._table = tables.network.table
        self._gram_count = len(self._table) - RESERVED_ROWS
        self._words = [(CLASSES, Words(tables.known))]
        if tables.network.has_list:
            self._gram_count -= SHAPES
            self._words.append((len(self._table) - SHAPES, Words(tables.listed)))

    def logits(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Return the log-odds of a break after each code point of each text, or minus infinity where none can fall."""
        whole = "".join(texts)
        stream, places = _laid_out(codes_of(whole), [len(text) for text in texts])
        if self.speller is None:
            return self._logits_of(stream, may_change(whole))[places]
        traits = self.speller.traits.take(stream)
        if is_unsettled(traits):
            logits = self._given_back(stream, *self.speller.respelt(stream))
        else:
            logits = self._logits_of(stream, may_change(whole))
        hold_gaps(traits, self._weights.holds, logits)
        return logits[places]

    def _given_back(
        self, typed: NDArray[np.uint32], respelt: NDArray[np.uint32], places: NDArray[np.int64]
    ) -> NDArray[np.float32]:
        """Score the respelt stream, and return a logit for each position of the typed one."""
        scored = self._logits_of(respelt, may_have_pairs=True)
        scored[(scored == -np.inf) | (respelt == EDGE)] = INSIDE_A_PAIR
        logits = np.full(len(typed), INSIDE_A_PAIR, np.float32)
        logits[places] = scored
        return self._where_allowed(typed, logits)

    def _logits_of(self, stream: NDArray[np.uint32], may_have_pairs: bool) -> NDArray[np.float32]:
        if self._weights.normalises and may_have_pairs:
            seen, kept, inside = normalised(stream)
            logits = np.empty(len(stream), np.float32)
            logits[kept] = self._score_in_blocks(seen)
            logits[inside] = INSIDE_A_PAIR
        else:
            logits = self._score_in_blocks(stream)
        return self._where_allowed(stream, logits)

    def _where_allowed(self, stream: NDArray[np.uint32], logits: NDArray[np.float32]) -> NDArray[np.float32]:
        logits[:-1][forbidden_gaps(stream, self.classes)] = -np.inf
        return logits

    def _score_in_blocks(self, stream: NDArray[np.uint32]) -> NDArray[np.float32]:
        logits = np.zeros(len(stream), np.float32)
        end = len(stream) - _AFTER
        for first in range(_BEFORE, end, _BLOCK):
            last = min(first + _BLOCK, end)
            block = stream[first - _BEFORE : last + _AFTER]
            logits[first:last] = self._score(block.astype(np.uint64), self.classes.take(block) & _CLASS)
        return logits

    def _score(self, codes: NDArray[np.uint64], classes: NDArray[np.uint8]) -> NDArray[np.float32]:
        """Return the logits of a block, which comes with the positions that it can see on each side."""
        weights = self._weights
        gaps = len(codes) - _BEFORE - _AFTER
        seen = slice(LONGEST, LONGEST + gaps + WINDOW - 1)
        substrings = sums_of_substrings(np.concatenate((codes, codes[-1:])))
        shapes = (first_row + words.shapes(substrings)[seen] for first_row, words in self._words)
        rows = np.vstack((classes[seen], self._gram_rows(codes[seen.start - 1 : seen.stop + 2]), *shapes))
        positions = self._table.take(rows, axis=0).sum(axis=0)
        positions[codes[seen] == EDGE] = 0
        windows = np.ndarray((gaps, len(weights.hidden)), np.float32, positions, strides=positions.strides)
        sums = windows.copy() @ weights.hidden + weights.hidden_bias
        return np.maximum(sums, 0) @ weights.output + weights.output_bias

    def _gram_rows(self, codes: NDArray[np.uint64]) -> NDArray[np.int64]:
        """Hash the n-grams i, i..i+1, i-1..i+1 and i-1..i+2, for all but the first position and the last two."""
        codes = codes + _ONE
        grams = np.empty((4, len(codes) - 3), np.uint64)
        gram: NDArray[np.uint64] | np.uint64 = _ONE
        for row, added in enumerate((codes[1:-2], codes[2:-1], codes[:-3], codes[3:])):
            gram = grams[row] = ((gram ^ gram >> _HALF) + added) * MULTIPLIER
        return ((grams >> _HALF) * np.uint64(self._gram_count) >> _HALF).view(np.int64) + RESERVED_ROWS


def unbreakable(texts: Sequence[str], table: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """Say after which code points no break can fall, given every code point's class with the flags of its bonds."""
    stream, places = stream_of(texts)
    return forbidden_gaps(stream, table)[places]


def forbidden_gaps(stream: NDArray[np.uint32], table: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """Say between which positions of a stream no break can fall."""
    classes = table.take(stream, mode="clip")
    return _bonded(classes) | _joined(stream, classes & _CLASS)


def text_of(codes: NDArray[np.uint32]) -> str:
    return codes.tobytes().decode("utf-32-le", "surrogatepass")


def stream_of(texts: Sequence[str]) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    """Return the texts with edges around each, and where each code point went."""
    return _laid_out(codes_of("".join(texts)), [len(text) for text in texts])


def codes_of(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def _laid_out(codes: NDArray[np.uint32], lengths: list[int]) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    """Lay the texts end to end, with edges around and between them, and say where each code point went."""
    places = np.arange(_BEFORE, _BEFORE + len(codes)) + np.arange(0, PADDING * len(lengths), PADDING).repeat(lengths)
    stream = np.full(_BEFORE + len(codes) + PADDING * len(lengths) + _AFTER, EDGE, np.uint32)
    stream[places] = codes
    return stream, places


def _bonded(classes: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """Say where a bond forbids a break, as `bonds.py` describes."""
    current, following = classes[:-1], classes[1:]
    bonded = (current & BOND_AFTER | following & BOND_BEFORE) > 0
    if classes.max() >= CLOSES:
        are_alike = (current & _CLASS == WHITE_SPACE) == (following & _CLASS == WHITE_SPACE)
        bonded |= (current & OPENS > 0) & (following >= CLOSES) & are_alike
    return bonded


def _joined(stream: NDArray[np.uint32], classes: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """Say where no break can fall: after a text's end, before a combining mark, or inside an emoji."""
    current, following = classes[:-1], classes[1:]
    joined = (following == MARK) | (stream[1:] == EDGE)
    if classes.max() >= JOINER:
        at = np.arange(len(current))
        in_emoji = current[np.maximum.accumulate(at * ((current != MARK) & (current != JOINER)))] == PICTOGRAPH
        joined |= in_emoji & ((following == JOINER) | (following == PICTOGRAPH) & (current == JOINER))
        halves = at - np.maximum.accumulate(at * (current != FLAG_HALF))
        joined |= (halves % 2 == 1) & (following == FLAG_HALF)
    return joined
