"""Scores the texts of a stream as a model reads them: respelt and normalised first, and with their runs held after."""

import numpy as np
from numpy.typing import NDArray

from rayal.models.kernel.network import forward_pass
from rayal.models.normalisation import may_change, normalise_text, spread
from rayal.models.respeller import give_back, respell, survey
from rayal.models.runs import hold_runs
from rayal.runtime.room import MARGIN, Room
from rayal.runtime.runs import MAY_BE_HELD
from rayal.runtime.speller import UNSETTLED
from rayal.runtime.weights import EDGE, PADDING
from rayal.text.packed import decide


def end_of_text(stream: NDArray[np.uint32], start: int) -> int:
    end = start
    while stream[np.uint64(end)] != EDGE:
        end += 1
    return end


def add_edges(stream: NDArray[np.uint32], start: int, count: int) -> None:
    for at in range(count):
        stream[np.uint64(start + at)] = EDGE


def respell_in_room(room: Room, typed: NDArray[np.uint32]) -> int:
    """Write a text's new codes in the room's `respelt`, with their `places`, and return how many there are."""
    speller, text = room.tables.speller, room.text
    tables = speller.traits, speller.pieces, speller.pairs
    return respell(typed, tables, text.respelt, text.places, text.spare)


def _score_changed(room: Room, start: int, end: int, is_unsettled: bool) -> None:
    """Score a text that the model sees otherwise than it was typed, and give each typed gap its logit."""
    text, classes = room.text, room.tables.classes
    typed = text.stream[start:end]
    codes = text.respelt[: respell_in_room(room, typed)] if is_unsettled else typed
    logits = text.respelt_logits[: len(codes)] if is_unsettled else text.logits[start:end]

    letters, allowed, scored = text.letters[PADDING:], text.letters_allowed[PADDING:], text.letters_logits[PADDING:]
    normalises = room.tables.network.normalises
    dropped = normalise_text(codes, 0, letters, text.spare) if normalises else 0
    size = len(codes) - dropped
    for at in range(size):
        letters[at] = letters[at] if normalises else codes[at]
        scored[at] = -np.inf
    add_edges(text.letters, 0, PADDING)
    add_edges(letters, size, MARGIN)
    decide(letters[:size], classes, allowed[:size])
    forward_pass(room, text.letters, text.letters_allowed, text.letters_logits, PADDING, PADDING + size)

    spread(scored, codes, text.spare[:dropped], logits)
    if is_unsettled:
        give_back(logits, text.places, typed, classes, text.allowed[start:end], text.logits[start:end])


def score_stream(room: Room, size: int) -> None:
    """Write which gaps are allowed, and their logits. Texts that need no change are scored together."""
    tables, stream, allowed, logits = room.tables, room.text.stream, room.text.allowed, room.text.logits
    add_edges(stream, size, MARGIN)
    for at in range(size):
        allowed[at] = False
        logits[at] = -np.inf
    start = unscored = PADDING
    held_start, held_end = size, 0
    while start < size:
        end = end_of_text(stream, start)
        typed = stream[start:end]
        decide(typed, tables.classes, allowed[start:end])
        traits = survey(typed, tables.speller.traits) if tables.respells else np.uint32(0)
        is_unsettled = traits & UNSETTLED != 0
        if is_unsettled or (tables.network.normalises and may_change(typed)):
            forward_pass(room, stream, allowed, logits, unscored, start - PADDING)
            _score_changed(room, start, end, is_unsettled)
            unscored = end + PADDING
        if traits & MAY_BE_HELD:
            held_start = min(held_start, start)
            held_end = end
        start = end + PADDING
    forward_pass(room, stream, allowed, logits, unscored, size - PADDING)
    hold_runs(stream[held_start:held_end], tables.speller.traits, tables.network.holds, logits[held_start:])
