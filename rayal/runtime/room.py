"""A room is the memory in which the kernel works, since it allocates none. One call uses it at a time.

Texts lie in its stream, with PADDING edges before the first and after each. A stream's size counts those edges. Every
array beside the stream has an entry for each of its positions, and a flag or a logit is about the gap after it.
"""

import ctypes
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .bundles import Indexed, blank
from .speller import MOST_PIECES
from .tables import Tables, aligned_copy
from .weights import EDGE, EMBEDDING, GRAMS, LONGEST, PADDING, WINDOW

USUAL_CAPACITY = 8192
"""A room that is kept for further calls holds a stream of this size. A longer text gets a room of its own."""
MARGIN = 2 * LONGEST
"""The kernel reads so far beyond a stream's end."""

BLOCK = 512
"""The network scores so many gaps at a time, so that their arrays stay in the processor's cache."""
REACH_BEHIND, REACH_AHEAD = PADDING + LONGEST, WINDOW + LONGEST
"""A block's logits depend on no word that reaches further than this outside it."""
BLOCK_ENTRIES = REACH_BEHIND + BLOCK + REACH_AHEAD + 2 * MARGIN
STARTS_AT_ONCE = 256
"""The likely words of so many positions are looked up together."""

LONGEST_TOKEN = 64
"""A longer token is an address or the like, and has no parts."""
MOST_SPAN_ENTRIES = 2 * LONGEST_TOKEN * (LONGEST + 2)
"""A token and its parts need no more entries than this."""


class TextArrays(NamedTuple):
    """The arrays that grow with the stream. Each has space for every code point to become MOST_PIECES."""

    stream: NDArray[np.uint32]
    allowed: NDArray[np.bool_]
    logits: NDArray[np.float32]
    breaks: NDArray[np.bool_]

    respelt: NDArray[np.uint32]
    respelt_logits: NDArray[np.float32]
    places: NDArray[np.int32]
    spare: NDArray[np.int64]
    letters: NDArray[np.uint32]
    """This is the stream as a model sees it."""
    letters_allowed: NDArray[np.bool_]
    letters_logits: NDArray[np.float32]
    firsts: NDArray[np.int32]
    """The letters of position i are `letters[firsts[i]:firsts[i + 1]]`. There may be none, or several."""

    word_starts: NDArray[np.uint16]
    """Bit n says that a known word of n + 1 letters starts at this letter."""
    set_starts: NDArray[np.uint16]
    set_ends: NDArray[np.uint16]
    kinds: NDArray[np.int64]
    can_end_word: NDArray[np.bool_]
    match_ends: NDArray[np.int32]
    """This is where the longest match of a pattern ends that starts here, or 0."""


class BlockArrays(NamedTuple):
    """The arrays for one block of the network."""

    grams: NDArray[np.uint32]
    likely_hashes: NDArray[np.uint64]
    likely_places: NDArray[np.uint32]
    starts: NDArray[np.uint16]
    ends: NDArray[np.uint16]
    longest_ending: NDArray[np.uint16]
    known_shapes: NDArray[np.uint16]
    listed_shapes: NDArray[np.uint16]
    inputs: NDArray[np.float32]
    windows: NDArray[np.int64]


class TokenArrays(NamedTuple):
    """The arrays for the parts of one token. Bit n of a mask stands for n + 1 code points from its place."""

    known: NDArray[np.int64]
    pieces: NDArray[np.int64]
    is_cut: NDArray[np.bool_]
    costs: NDArray[np.int64]
    steps: NDArray[np.int64]


class PythonCalls(NamedTuple):
    """The addresses of the functions by which the kernel reads Python's strings and makes its lists."""

    PyUnicode_GetLength: int
    PyUnicode_AsUCS4: int
    PyUnicode_Substring: int
    PyUnicode_FromKindAndData: int
    PyList_New: int
    PyList_Size: int
    PyList_GetItem: int
    PyList_SetItem: int
    PyList_SetSlice: int
    PyTuple_New: int
    PyTuple_SetItem: int
    PyLong_FromSsize_t: int
    Py_DecRef: int
    PyEval_SaveThread: int
    PyEval_RestoreThread: int


class Room(NamedTuple):
    """A segmenter's tables, and the arrays of one call."""

    tables: Tables
    text: TextArrays
    block: BlockArrays
    token: TokenArrays
    tokens: NDArray[np.int32]
    spans: NDArray[np.int32]
    """These are the spans of tokens alone, and those that answer a question."""
    python: PythonCalls


def new_room(tables: Tables, capacity: int) -> Room:
    """Return a room for a stream of up to this size. Memory that a call never writes costs nothing."""
    text = blank(TextArrays, MOST_PIECES * capacity + MARGIN)
    text.stream[:PADDING] = EDGE
    token = blank(TokenArrays, LONGEST_TOKEN + 1)
    tokens = np.empty(MOST_SPAN_ENTRIES // 2, np.int32)
    spans = np.empty(2 * MOST_SPAN_ENTRIES, np.int32)
    return Room(tables, text, new_block(), token, tokens, spans, blank(PythonCalls))


def new_block() -> BlockArrays:
    return blank(BlockArrays, BLOCK_ENTRIES)._replace(
        grams=np.empty(GRAMS * BLOCK_ENTRIES, np.uint32),
        likely_hashes=np.empty(STARTS_AT_ONCE * LONGEST, np.uint64),
        likely_places=np.empty(STARTS_AT_ONCE * LONGEST, np.uint32),
        inputs=aligned_copy(np.zeros(EMBEDDING * BLOCK_ENTRIES, np.float32)),
    )


class LentRoom(Indexed[Room]):
    """A room, with its address as ctypes passes it."""

    def __init__(self, room: Room) -> None:
        super().__init__(room)
        self.pointer = ctypes.c_void_p(self.address)


class Rooms:
    """Lends rooms for one segmenter. There are only as many as there have been calls at the same moment."""

    def __init__(self, tables: Tables, python: PythonCalls | None = None) -> None:
        self.tables = tables
        self._python = python or blank(PythonCalls)
        self.free: list[LentRoom] = []

    def borrow(self, longest: int) -> LentRoom:
        """Return a room that holds a text of this length."""
        capacity = max(longest + 2 * PADDING, USUAL_CAPACITY)
        if capacity == USUAL_CAPACITY:
            try:
                return self.free.pop()
            except IndexError:
                pass
        return LentRoom(new_room(self.tables, capacity)._replace(python=self._python))

    def give_back(self, room: LentRoom) -> None:
        if len(room.bundle.text.stream) == MOST_PIECES * USUAL_CAPACITY + MARGIN:
            self.free.append(room)
