"""Known words, and how they lie around each gap of a text."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rayal.compiled import inner, kernel, read_only
from rayal.text.characters import CODE_POINTS
from rayal.text.packed import Packed
from rayal.text.sentence import UNKNOWN, Sentence

LONGEST = 16
"""Longer words are left out. Single characters are too: the 1-grams already know them."""

_LEVELS = 9  # lengths from 8 up count as one
SHAPES = _LEVELS**3
_BLOCK = 4096
_WALKERS = 16
_WORTH_A_TABLE = 150_000  # code points at once
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def words_of(sentence: Sentence) -> list[str]:
    """The tokens whose every gap is labelled."""
    if not sentence.is_partial:
        return sentence.tokens
    return [sentence.text[a:b] for a, b in sentence.spans if UNKNOWN not in sentence.gaps[a : b - 1]]


@dataclass(frozen=True)
class Lexicon:
    """One word a row, as code points plus one, padded with zeros."""

    words: NDArray[np.uint32]

    def __post_init__(self) -> None:
        if self.words.shape[1:] != (LONGEST,) or self.words.dtype != np.uint32:
            raise ValueError(f"the lexicon must be a uint32 array with {LONGEST} columns")

    @classmethod
    def of(cls, words: Iterable[str]) -> Lexicon:
        packed = Packed.of([word for word in words if cls.holds(word)])
        rows = np.zeros((len(packed), LONGEST), np.uint32)
        rows[np.arange(LONGEST) < packed.lengths[:, None]] = packed.codes + 1
        return cls(rows)

    @staticmethod
    def holds(word: str) -> bool:
        return 2 <= len(word) <= LONGEST

    def shapes(self, texts: Packed) -> NDArray[np.uint16]:
        """For each gap, one number for three lengths: the longest word that ends at it, starts at it, and spans it."""
        ends = np.zeros(len(texts.codes) + LONGEST, np.uint16)
        edges, states = self._automaton
        if len(texts.codes) >= _WORTH_A_TABLE and self._table is not None:
            _match_by_table(texts.codes, texts.offsets, *self._table, ends)
        else:
            _match(texts.codes, texts.offsets, read_only(edges), read_only(states), ends)
        shapes = np.empty(len(texts.codes), np.uint16)
        _shapes(ends, shapes)
        last = texts.offsets[1:][texts.lengths > 0] - 1
        shapes[last] -= shapes[last] % _LEVELS**2  # a word that starts after a text's end is the next text's
        return shapes

    @cached_property
    def _automaton(self) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
        """Aho-Corasick, with the edges in a hash table so that an alphabet of any size fits.

        A state is the slot of the edge that leads to it; it holds its fallback, and a bit for
        each length of word that ends there. Slot 0 is the root.
        """
        ordered = self.words[np.lexsort(self.words.T[::-1])]
        fresh = np.logical_or.accumulate(np.diff(ordered, axis=0, prepend=np.uint32(0)) != 0, axis=1)
        slots = 1 << int(4 * np.count_nonzero(fresh & (ordered > 0)) + 4).bit_length()
        edges, states = np.zeros(slots, np.int64), np.zeros((slots, 2), np.int32)
        edges[0] = -1
        _build(ordered, edges, states)
        return edges, states

    @cached_property
    def _table(self) -> tuple[NDArray[np.uint8], NDArray[np.uint16], NDArray[np.uint16]] | None:
        """The automaton with every move worked out, if that is small: the columns, moves and words' lengths."""
        edges, states = self._automaton
        slots, symbols = np.flatnonzero(edges), np.unique(self.words[self.words > 0])
        if len(slots) > 1 << 16 or len(symbols) > 255 or (symbols > CODE_POINTS).any():
            return None
        columns, number = np.zeros(CODE_POINTS, np.uint8), np.zeros(len(edges), np.int64)
        columns[symbols - 1], number[slots] = np.arange(1, len(symbols) + 1), np.arange(len(slots))
        moves, level = np.zeros((len(slots), len(symbols) + 1), np.uint16), slots[:1]
        while len(level):  # a state moves as its fallback does, but for its own edges
            moves[number[level]] = moves[number[states[level, 0]]]
            level = slots[np.isin(edges[slots] >> 21, level, kind="table")]
            moves[number[edges[level] >> 21], columns[(edges[level] & (1 << 21) - 1) - 1]] = number[level]
        return columns, moves, states[slots, 1].astype(np.uint16)


@inner
def _slot(edges: NDArray[np.int64], key: int) -> np.uint64:
    """Where an edge is, or the empty slot where it would go."""
    mask = np.uint64(len(edges) - 1)
    slot = np.uint64(key) * _MULTIPLIER >> np.uint64(32) & mask
    while edges[slot] != key and edges[slot] != 0:
        slot = slot + np.uint64(1) & mask
    return slot


@inner
def _advance(edges: NDArray[np.int64], states: NDArray[np.int32], state: int, symbol: int) -> int:
    while True:
        slot = _slot(edges, state << 21 | symbol)
        if edges[slot] != 0:
            return np.int64(slot)  # type: ignore[return-value]
        if state == 0:
            return 0
        state = states[np.uint64(state), 0]


@kernel
def _build(words: NDArray[np.uint32], edges: NDArray[np.int64], states: NDArray[np.int32]) -> None:
    reached = np.zeros(len(words), np.int64)
    for depth in range(LONGEST):  # level by level, so that every fallback is complete before it is used
        for row in range(len(words)):
            symbol, parent = words[row, depth], reached[row]
            if symbol == 0:
                continue
            slot = _slot(edges, parent << 21 | symbol)
            if edges[slot] == 0:
                fallback = _advance(edges, states, int(states[parent, 0]), symbol) if depth else 0
                edges[slot] = parent << 21 | symbol
                states[slot, 0], states[slot, 1] = fallback, states[fallback, 1]
            if depth + 1 == LONGEST or words[row, depth + 1] == 0:
                states[slot, 1] |= 1 << depth
            reached[row] = slot


@inner
def _match(
    codes: NDArray[np.uint32],
    offsets: NDArray[np.int64],
    edges: NDArray[np.int64],
    states: NDArray[np.int32],
    ends: NDArray[np.uint16],
) -> None:
    for row in range(len(offsets) - 1):
        text, out = codes[offsets[row] : offsets[row + 1]], ends[offsets[row] : offsets[row + 1]]
        state = 0
        for at in range(len(text)):
            state = _advance(edges, states, state, text[at] + 1)
            out[at] = states[np.uint64(state), 1]


@kernel
def _match_by_table(
    codes: NDArray[np.uint32], offsets: NDArray[np.int64], columns: NDArray[np.uint8], moves: NDArray[np.uint16],
    words: NDArray[np.uint16], ends: NDArray[np.uint16],
) -> None:  # fmt: skip
    """Each move waits for memory, so several stretches of the text are walked in step."""
    span = len(codes) // _WALKERS + 1
    goes_on = np.ones(len(codes) + 1, np.uint16)
    for start in offsets:
        goes_on[start] = 0
    walkers = np.zeros(_WALKERS, np.uint16)
    for step in range(-LONGEST, span):  # a state depends on no more than the last LONGEST code points
        for walker in range(_WALKERS):
            at = np.uint64(walker * span + step)
            if at < np.uint64(len(codes)):
                walkers[walker] = moves[np.uint64(walkers[walker] * goes_on[at]), columns[codes[at]]]
                if step >= 0:
                    ends[at] = words[walkers[walker]]


@kernel
def _shapes(ends: NDArray[np.uint16], shapes: NDArray[np.uint16]) -> None:
    """Every inner loop runs over a block with no branch, so that it vectorises. No word spans two texts."""
    longest = np.empty(_BLOCK + LONGEST, np.uint16)
    starting, spanning = np.empty(_BLOCK, np.uint16), np.empty(_BLOCK, np.uint16)
    top = np.uint16(_LEVELS - 1)
    for first in range(0, len(shapes), _BLOCK):
        out, block = shapes[first : first + _BLOCK], ends[first : first + _BLOCK + LONGEST]
        for at in range(len(block)):
            longest[at] = 0
        for length in range(2, LONGEST + 1):
            bit, value = np.uint16(1 << length - 1), np.uint16(length)
            for at in range(len(block)):
                longest[at] = max(longest[at], value if block[at] & bit else np.uint16(0))
        for at in range(len(out)):
            starting[at] = spanning[at] = 0
        for ahead in range(1, LONGEST + 1):
            bit, value = np.uint16(1 << ahead - 1), np.uint16(ahead)
            later, lengths = block[ahead:], longest[ahead:]
            for at in range(len(out)):
                starting[at] = max(starting[at], value if later[at] & bit else np.uint16(0))
            for at in range(len(out)):
                length = lengths[at]
                spanning[at] = max(spanning[at], length if length > value else np.uint16(0))
        for at in range(len(out)):
            out[at] = (min(longest[at], top) * _LEVELS + min(starting[at], top)) * _LEVELS + min(spanning[at], top)
