"""The tokenizer that takes the kernel's steps one by one, so that the logits can come from any model.

With the steps of this module it needs no compiler. That is how a wheel runs on a platform that it has no library for.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .bundles import for_interpreter
from .network import codes_of, forbidden_gaps, text_of
from .parts import find_spans
from .questions import AS_SPANS, FOLDED, WITH_PARTS, Tokenizer, check_texts
from .room import USUAL_CAPACITY, LentRoom, Room, Rooms
from .rules import AS_FOLDED, AS_TYPED, apply_rules
from .speller import Speller, is_unsettled
from .spelling import normalised
from .tables import Tables
from .terms import fold_stream
from .weights import EDGE, LONGEST, PADDING
from .words import Words, sums_of_substrings

Stream = NDArray[np.uint32]
Scorer = Callable[[list[str]], NDArray[np.float32]]
"""This returns a logit for each code point of each text."""

_EDGES = np.full(PADDING, EDGE, np.uint32)


class Steps(NamedTuple):
    """The steps that follow or precede scoring. `rayal.models.kernel.steps` describes each."""

    fold: Callable[[LentRoom, int], int]
    overrule: Callable[[LentRoom, int, int], None]
    find_words: Callable[[LentRoom, int], None]
    find_spans: Callable[[LentRoom, int, int, int], int]


class StepwiseTokenizer(Tokenizer):
    """A tokenizer for any scorer."""

    def __init__(self, tables: Tables, score: Scorer, steps: Steps | None = None) -> None:
        self._tables = tables
        self._score = score
        self._steps = steps or Steps(_fold, _overrule, _find_words, _find_spans)
        self._rooms = Rooms(tables)

    def answer(self, text: str, question: int) -> list[Any]:
        return self.answers([text], question)[0]

    def answers(self, texts: Sequence[str], question: int) -> list[list[Any]]:
        check_texts(texts)
        return [items for group in _groups(texts) for items in self._answer_group(group, question)]

    def _answer_group(self, texts: list[str], question: int) -> list[list[Any]]:
        streams = [np.concatenate((codes_of(text), _EDGES)) for text in texts]
        if question & FOLDED:
            streams = [self._folded(stream) for stream in streams]
        stream = np.concatenate((_EDGES, *streams))
        room = self._rooms.borrow(len(stream))
        self._cut(room, stream, question)
        whole = _with_spaces_for_edges(stream)
        answers: list[list[Any]] = []
        start = PADDING
        for size in map(len, streams):
            spans = self._spans(room, start, start + size, question)
            if question & AS_SPANS:
                answers.append([(first - start, last - start) for first, last in spans])
            else:
                answers.append([whole[first:last] for first, last in spans])
            start += size
        self._rooms.give_back(room)
        return answers

    def _folded(self, stream: Stream) -> Stream:
        room = self._rooms.borrow(len(stream))
        size = PADDING + len(stream)
        room.bundle.text.stream[PADDING:size] = stream
        size = self._steps.fold(room, size)
        folded = room.bundle.text.stream[PADDING:size].copy()
        self._rooms.give_back(room)
        return folded

    def _cut(self, room: LentRoom, stream: Stream, question: int) -> None:
        """Lay the stream in the room, score it, and apply the rules. For parts, also find its known words."""
        text = room.bundle.text
        size = len(stream)
        is_text = stream != EDGE
        text.stream[:size] = stream
        text.logits[:size] = -np.inf
        if is_text.any():
            text.logits[:size][is_text] = self._score(texts_in(stream))
        text.breaks[:size] = text.logits[:size] > 0
        if len(self._tables.rules.kinds):
            text.allowed[: size - 1] = is_text[:-1] & ~forbidden_gaps(stream, self._tables.classes)
            self._steps.overrule(room, size, AS_FOLDED if question & FOLDED else AS_TYPED)
        if question & WITH_PARTS:
            self._steps.find_words(room, size)

    def _spans(self, room: LentRoom, start: int, end: int, question: int) -> list[list[int]]:
        spans = []
        while start < end:
            count = self._steps.find_spans(room, start, end, question)
            spans += room.bundle.spans[:count].reshape(-1, 2).tolist()
            start = int(room.bundle.spans[count])
        return spans


def _groups(texts: Sequence[str]) -> Iterator[list[str]]:
    """Yield runs of texts that fit in a usual room, or a longer text alone."""
    group: list[str] = []
    size = 0
    for text in texts:
        if group and size + len(text) > USUAL_CAPACITY - 4 * PADDING:
            yield group
            group = []
            size = 0
        group.append(text)
        size += len(text) + PADDING
    if group:
        yield group


def texts_in(stream: Stream) -> list[str]:
    """Return the texts of a stream that are not empty."""
    whole = _with_spaces_for_edges(stream)
    bounds = np.flatnonzero(np.diff(stream == EDGE)) + 1
    return [whole[start:end] for start, end in bounds.reshape(-1, 2).tolist()]


def _with_spaces_for_edges(stream: Stream) -> str:
    return text_of(np.where(stream == EDGE, np.uint32(ord(" ")), stream))


def letters_of(stream: Stream, speller: Speller | None) -> tuple[Stream, NDArray[np.int64]]:
    """Return a stream as a model sees it, and where among those letters each position's start."""
    codes = stream
    places = np.arange(len(stream))
    if speller is not None and is_unsettled(speller.traits.take(stream)):
        codes, places = speller.respelt(stream)
        places[codes == EDGE] = np.flatnonzero(stream == EDGE)  # an edge takes over nothing from the text after it
    letters, kept, _ = normalised(codes)
    return letters, places[kept].searchsorted(np.arange(len(stream) + 1))


def _read_letters(room: Room, size: int, respells: int) -> int:
    """Write the stream's letters in the room, as a model sees them, and return their count."""
    letters, firsts = letters_of(room.text.stream[:size], room.tables.speller if respells else None)
    room.text.letters[: len(letters)] = letters
    room.text.firsts[: len(firsts)] = firsts
    return len(letters)


def _interpreted(room: LentRoom) -> Room:
    """Return the room with memoryviews for arrays, which is made once for each room."""
    if "interpreted" not in vars(room):
        vars(room)["interpreted"] = for_interpreter(room.bundle)
    return vars(room)["interpreted"]


def _fold(room: LentRoom, size: int) -> int:
    size = fold_stream(_interpreted(room), size)
    size = _read_letters(room.bundle, size, respells=True)
    room.bundle.text.stream[:size] = room.bundle.text.letters[:size]
    return size


def _overrule(room: LentRoom, size: int, use: int) -> None:
    _read_letters(room.bundle, size, respells=True)
    apply_rules(_interpreted(room), size, use)


def _find_words(room: LentRoom, size: int) -> None:
    tables, text = room.bundle.tables, room.bundle.text
    count = _read_letters(room.bundle, size, tables.respells)
    letters = np.pad(text.letters[:count].astype(np.uint64), (0, LONGEST - 1), constant_values=EDGE)
    substrings = sums_of_substrings(letters)
    text.word_starts[:count] = 0
    for words in (tables.known, tables.listed, tables.others):
        beyond_first, first = Words(words).matches(substrings)
        np.bitwise_or.at(text.word_starts, first, (1 << beyond_first).astype(np.uint16))


def _find_spans(room: LentRoom, start: int, end: int, question: int) -> int:
    return find_spans(_interpreted(room), start, end, question)
