"""A lexicon holds the known words, and finds how they lie around each gap of a text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rayal.compiled import inner, kernel, read_only
from rayal.models.model import Arrays
from rayal.models.normalising import as_seen
from rayal.runtime.weights import CODE_POINTS, LEVELS, LONGEST, MULTIPLIER
from rayal.runtime.words import hashes_of_sums, sieve_of_sums, sums_of_words
from rayal.text.packed import Packed
from rayal.text.sentence import UNKNOWN, Sentence

WORTH_A_TABLE = 80_000
"""Matching this many code points in all repays building a table of every move. The result is the same."""

WORD_LIST = "word_list"
"""The model file gives this name to the tensor of a word list."""

_AS_LONG_AS_A_NAME, _NOT_OF_A_WORD = 13, re.compile(r"[\d\s@]")
_BLOCK = 4096
_WALKERS, _STRIDE = 16, 260  # at a power of two, the walkers would crowd one set of the cache
_MOST_MOVES = 1 << 25


def may_identify(word: str) -> bool:
    """Say whether a word that is rare could be somebody's number, address or full name. No model keeps such a word."""
    return len(word) >= _AS_LONG_AS_A_NAME or _NOT_OF_A_WORD.search(word) is not None


def words_of(sentence: Sentence) -> list[str]:
    """Return the tokens whose every gap is labelled."""
    if not sentence.is_partial:
        return sentence.tokens
    return [sentence.text[a:b] for a, b in sentence.spans if UNKNOWN not in sentence.gaps[a : b - 1]]


@dataclass(frozen=True)
class Lexicon:
    """The known words. Each row of the array is one word, as code points plus one, padded with zeros."""

    words: NDArray[np.uint32]

    def __post_init__(self) -> None:
        if self.words.shape[1:] != (LONGEST,) or self.words.dtype != np.uint32:
            raise ValueError(f"the lexicon must be a uint32 array with {LONGEST} columns")

    @classmethod
    def of(cls, words: Iterable[str]) -> Lexicon:
        return cls.of_packed(Packed.of([word for word in words if cls.holds(word)]))

    @classmethod
    def of_list(cls, words: Sequence[str]) -> Lexicon | None:
        """Return a user's word list as a model holds it, or None if no word of it has a length that counts."""
        packed, _ = as_seen(Packed.of(words))
        rows = cls.rows_held(packed)
        return cls.of_packed(packed.take(rows)) if len(rows) else None

    @classmethod
    def of_packed(cls, packed: Packed) -> Lexicon:
        rows = np.zeros((len(packed), LONGEST), np.uint32)
        rows[np.arange(LONGEST) < packed.lengths[:, None]] = packed.codes + 1
        return cls(rows)

    @staticmethod
    def holds(word: str) -> bool:
        """Single characters are left out, since the 1-grams already know them."""
        return 2 <= len(word) <= LONGEST

    @staticmethod
    def rows_held(words: Packed) -> NDArray[np.int64]:
        """Return the rows of the words that a lexicon holds."""
        return np.flatnonzero((words.lengths >= 2) & (words.lengths <= LONGEST))

    def respelt(self) -> Lexicon:
        """Return the words of an older model as a newly trained one sees them."""
        return Lexicon.of_list(self.listed()) or Lexicon.of([])

    def hashes(self) -> NDArray[np.uint64]:
        """Return the words as a package knows them."""
        return hashes_of_sums(sums_of_words(self.words))

    def sieve(self) -> NDArray[np.uint32]:
        """Return what tells a package which substrings are worth hashing."""
        return sieve_of_sums(sums_of_words(self.words))

    def listed(self) -> list[str]:
        """Return the words as strings."""
        text = (self.words[self.words > 0] - 1).tobytes().decode("utf-32-le", "surrogatepass")
        return [text[a:b] for a, b in pairwise([0, *np.cumsum((self.words > 0).sum(axis=1)).tolist()])]

    def __getstate__(self) -> dict[str, Any]:
        """What is worked out from the words stays behind when a model is sent."""
        return {"words": self.words}

    def shapes(self, texts: Packed) -> NDArray[np.uint16]:
        """Give each gap one number for three lengths: of the longest words that end at, start at and span it."""
        ends = np.zeros(len(texts.codes) + LONGEST, np.uint16)
        met = vars(self)["_met"] = vars(self).get("_met", 0) + len(texts.codes)
        if met >= WORTH_A_TABLE and len(texts.codes) >= _STRIDE and self._table is not None:
            _match_by_table(texts.codes, texts.offsets, *self._table, ends)
        else:
            _match_words(texts.codes, texts.offsets, *self._automaton, ends)
        shapes = np.empty(len(texts.codes), np.uint16)
        _shapes_of_ends(ends, shapes)
        last = texts.offsets[1:][texts.lengths > 0] - 1
        shapes[last] -= shapes[last] % LEVELS**2  # a word that starts after a text's end is the next text's
        return shapes

    @cached_property
    def _automaton(self) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
        """Build the Aho-Corasick automaton, with its edges in a hash table so that an alphabet of any size fits.

        A state is the slot of the edge that leads to it; it holds its fallback, and a bit for
        each length of word that ends there. Slot 0 is the root.
        """
        slots = (
            1 << int(_most_states(read_only(self.words)) * 3 // 2 + min(16 * len(self.words), 1 << 16) + 1).bit_length()
        )
        edges, states = np.zeros(slots, np.int64), np.zeros((slots, 2), np.int32)
        edges[0] = -1
        _build(read_only(self.words), edges, states)
        return edges, states

    @cached_property
    def _table(self) -> tuple[NDArray[np.uint32], NDArray[Any], NDArray[np.uint16]] | None:
        """Work out every move of the automaton, if the table of them is small enough.

        The result holds where each code point's row starts, the moves by symbol and then state, and each state's words.
        States are numbered by depth, which keeps the busy ones together in the processor's cache.
        """
        edges, states = self._automaton
        if (size := np.count_nonzero(edges)) > _MOST_MOVES // 32:  # hardly an alphabet is that small
            return None
        slots, symbols = np.flatnonzero(edges), np.unique(self.words[self.words > 0])
        if size * (len(symbols) + 1) > _MOST_MOVES or (symbols > CODE_POINTS).any():
            return None
        moves = np.zeros((len(symbols) + 1, len(slots)), np.uint16 if len(slots) <= 1 << 16 else np.uint32)
        number, words = np.zeros(len(edges), np.int64), np.zeros(len(slots), np.uint16)
        level, count = slots[:1], 1
        while len(level):  # a state moves as its fallback does, but for its own edges
            moves[:, count - len(level) : count] = moves.take(number[states[level, 0]], axis=1)
            words[count - len(level) : count] = states[level, 1]
            level = slots[np.isin(edges[slots] >> 21, level, kind="table")]
            number[level], count = np.arange(count, count + len(level)), count + len(level)
            parents, own = edges[level] >> 21, edges[level] & (1 << 21) - 1
            moves[1 + np.searchsorted(symbols, own), number[parents]] = number[level]
        starts = np.zeros(CODE_POINTS, np.uint32)
        starts[symbols - 1] = len(slots) * np.arange(1, len(symbols) + 1)
        return starts, moves.reshape(-1), words


def word_list_arrays(word_list: Lexicon | None) -> Arrays:
    """Return the tensor that stores a model's word list, if it has one."""
    return {WORD_LIST: word_list.words} if word_list else {}


def word_list_in(arrays: Arrays) -> Lexicon | None:
    """Return the word list that `word_list_arrays` stored."""
    return Lexicon(arrays[WORD_LIST]) if WORD_LIST in arrays else None


@inner
def _slot(edges: NDArray[np.int64], key: int) -> np.uint64:
    """Find the slot where an edge is, or the empty slot where it would go."""
    mask = np.uint64(len(edges) - 1)
    slot = np.uint64(key) * MULTIPLIER >> np.uint64(32) & mask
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


@inner
def _most_states(words: NDArray[np.uint32]) -> int:
    """Count each word's code points after the start that it shares with the last. For sorted words, that is exact."""
    count = 0
    for row in range(len(words)):
        is_new = row == 0
        for depth in range(LONGEST):
            is_new |= words[row, depth] != words[row - 1, depth]
            count += is_new & (words[row, depth] != 0)
    return count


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
def _match_words(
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
    codes: NDArray[np.uint32], offsets: NDArray[np.int64], starts: NDArray[np.uint32], moves: NDArray[Any],
    words: NDArray[np.uint16], ends: NDArray[np.uint16],
) -> None:  # fmt: skip
    """Each move waits for memory, so several runs of a block are walked in step.

    A state depends on no more than the last LONGEST code points, so each walker starts that far back.
    """
    block = _WALKERS * _STRIDE
    rows, masks, states = np.zeros((3, block + LONGEST), np.uint32)
    walkers, text = np.zeros(_WALKERS, np.uint32), 0
    for first in range(0, len(codes), block):
        back = min(first, LONGEST)
        source, target = codes[first - back : first + block], rows[LONGEST - back :]
        for at in range(len(source)):
            target[at] = starts[source[at]]
        masks[:] = 0xFFFFFFFF
        while offsets[text] < first - back:
            text += 1
        for start in offsets[text:]:
            if start >= first + block:
                break
            masks[start - first + LONGEST] = 0  # a text starts from the root
        for step in range(_STRIDE + LONGEST):
            for walker in range(_WALKERS):
                place = np.uint64(walker * _STRIDE + step)
                walkers[walker] = states[place] = moves[rows[place] + (walkers[walker] & masks[place])]
        out, reached = ends[first : min(first + block, len(codes))], states[LONGEST:]
        for at in range(len(out)):
            out[at] = words[reached[at]]


@inner
def _longest(lengths: np.uint16) -> np.uint8:
    """Return the bit length, read from a float's exponent, which vectorises."""
    return np.uint8(max(int(np.float32(np.int32(lengths)).view(np.int32) >> 23) - 126, 0))


@kernel
def _shapes_of_ends(ends: NDArray[np.uint16], shapes: NDArray[np.uint16]) -> None:
    room = np.empty((3, _BLOCK + LONGEST), np.uint16)
    for first in range(0, len(shapes), _BLOCK):
        shapes_of_block(ends[first : first + _BLOCK + LONGEST], room, shapes[first : first + _BLOCK])


@inner
def shapes_of_block(ends: NDArray[np.uint16], room: NDArray[np.uint16], shapes: NDArray[np.uint16]) -> None:
    """No loop has a branch, so each vectorises. No word spans two texts."""
    ending, spanning, starting, top = room[0], room[1], room[2], np.uint16(LEVELS - 1)
    for at in range(len(ends)):
        ending[at] = _longest(ends[at])
    for at in range(len(shapes)):
        lengths = np.uint16(0)
        for ahead in range(1, LONGEST + 1):
            lengths = np.uint16(lengths | ends[np.uint64(at + ahead)] & np.uint16(1 << ahead - 1))
        starting[at] = lengths
    for at in range(len(shapes)):
        most = np.uint16(0)
        for ahead in range(1, LONGEST):
            length = ending[np.uint64(at + ahead)]
            most = max(most, length if length > np.uint16(ahead) else np.uint16(0))
        spanning[at] = most
    for at in range(len(shapes)):
        level = min(ending[at], top) * LEVELS + min(_longest(starting[at]), top)
        shapes[at] = level * LEVELS + min(spanning[at], top)
