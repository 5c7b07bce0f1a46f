"""The kernel behind `runtime/native.py`, which goes from one text to its tokens. A wheel carries its machine code.

It allocates nothing, and knows words by their hashes alone, as a package does.
"""

from typing import Any

import numpy as np
from numba import types
from numpy.typing import NDArray

from rayal.compiled import address_of, c_function, inner
from rayal.models.features import GRAMS, hash_texts
from rayal.models.lexicon import shapes_of_block
from rayal.models.network import EMBEDDING, INPUTS, UNITS, FeedForward, embed_texts, score_windows
from rayal.models.normalising import may_change, normalise_text, spread
from rayal.models.respelling import give_back, respell, survey
from rayal.models.runs import hold_runs
from rayal.models.simd import array_at, prefetch
from rayal.runtime.native import MOST_CODE_POINTS, READING_ENTRIES, ROOMS, SEPARATOR, LineCutter, function_at
from rayal.runtime.respelling import MOST_PIECES, UNSETTLED
from rayal.runtime.runs import KINDS, MAY_BE_HELD
from rayal.runtime.weights import EDGE, LONGEST, SHAPES, WINDOW
from rayal.runtime.words import FACTORS, SLOT_BITS, Words, sealed
from rayal.text.characters import bonded_classes
from rayal.text.packed import decide
from rayal.text.spelling_tables import speller

SIGNATURE = (types.int64, types.int64, types.int32)

_READING = ROOMS + 9
_WORDS = _READING + READING_ENTRIES
"""These are where the plan's entries for reading and for the sets of words start."""

_sealed = inner(sealed)


def line_cutter(network: FeedForward) -> LineCutter:
    words = [Words(lexicon.hashes(), lexicon.sieve()) for lexicon in (network.lexicon, network.word_list) if lexicon]
    function = function_at(address_of(cut_line, SIGNATURE))
    tables = None if network.holds is None else speller()
    holds = np.zeros(0, np.int8) if network.holds is None else network.holds
    return LineCutter(function, bonded_classes(), network.aligned_weights, words, network.normalises, tables, holds)


@inner
def _match_hashes(codes: NDArray[np.uint32], words: NDArray[np.int64], room: int, ends: NDArray[np.uint16]) -> None:
    """Set a bit for each length of word that ends at each position. The codes are followed by LONGEST edges."""
    shift, sieve, slots = np.uint64(words[0]), array_at(words[1], (0,), np.bool_), array_at(words[2], (0,), np.uint64)
    likely, size = array_at(room, (64 * LONGEST, 2), np.uint64), len(ends) - LONGEST
    for at in range(len(ends)):
        ends[at] = 0
    for first in range(0, size, 64):
        count = np.uint64(0)
        for start in range(first, min(first + 64, size)):
            summed = (np.uint64(codes[np.uint64(start)]) + np.uint64(1)) * FACTORS[0]
            for more in range(1, LONGEST):
                summed += (np.uint64(codes[np.uint64(start + more)]) + np.uint64(1)) * FACTORS[more]
                likely[count, 0], likely[count, 1] = summed, (start + more) * LONGEST + more
                count += np.uint64(sieve[summed >> shift])
        for index in range(count):  # in a loop of their own, several seals are worked out at once
            likely[index, 0] = _sealed(likely[index, 0])
        for index in range(count):
            hashed, where = likely[index, 0], likely[index, 1]
            slot = hashed >> shift + SLOT_BITS
            while slots[slot] < hashed:
                slot += np.uint64(1)
            ends[where // np.uint64(LONGEST)] |= np.uint64(slots[slot] == hashed) << where % np.uint64(LONGEST)


@inner
def _logits(plan: NDArray[np.int64], codes: NDArray[np.uint32], decisions: NDArray[np.bool_], logits: Any) -> None:
    size, (rows, sets, classes, table, hidden, hidden_bias, output, output_bias) = (
        len(codes),
        plan[ROOMS + 1 : ROOMS + 9],
    )
    room, offsets = size + LONGEST + 2 * WINDOW, array_at(plan[0], (2,), np.int64)
    stream, grams = array_at(plan[1], (room,), np.uint32), array_at(plan[2], (GRAMS, room), np.uint32)
    table = array_at(table, (rows, EMBEDDING), np.float32)
    offsets[0], offsets[1] = 0, size
    hash_texts(codes, offsets, rows - SHAPES * (sets - 1), stream, grams)
    for at in range(size):
        for gram in range(1, GRAMS):
            prefetch(table, grams[gram, np.uint64(at)] * EMBEDDING)
    for at in range(size, size + LONGEST):
        stream[np.uint64(1 + at)] = EDGE
    shapes, ends = array_at(plan[3], (2, size), np.uint16), array_at(plan[4], (size + LONGEST,), np.uint16)
    for own in range(sets):
        _match_hashes(stream[1:], plan[_WORDS + 3 * own :], plan[5], ends)
        shapes_of_block(ends, array_at(plan[5], (3, room), np.uint16), shapes[own])
    inputs = array_at(plan[6], (room * EMBEDDING,), np.float32)
    windows, gaps = array_at(plan[7], (room,), np.int64), array_at(plan[8], (room,), np.uint64)
    listed, classes = shapes[1][: size * (sets - 1)], array_at(classes, (0,), np.uint8)
    count = embed_texts(codes, offsets, decisions, shapes[0], listed, classes, table, grams, inputs, windows, gaps)
    dense = (
        array_at(hidden, (INPUTS, UNITS), np.float32), array_at(hidden_bias, (UNITS,), np.float32),
        array_at(output, (UNITS,), np.float32), array_at(output_bias, (1,), np.float32),
    )  # fmt: skip
    score_windows(inputs, windows[:count], gaps, dense, table, grams, 0, logits)


@inner
def _normalised_logits(plan: NDArray[np.int64], codes: NDArray[np.uint32]) -> int:
    """Score the codes, and return the address of their logits."""
    size = len(codes)
    count = 0
    seen = array_at(plan[9], (size,), np.uint32)
    dropped = array_at(plan[10], (size,), np.int64)
    is_changed = plan[ROOMS] != 0 and may_change(codes)
    if is_changed:
        count = normalise_text(codes, 0, seen, dropped)
    seen = seen[: size - count] if is_changed else codes
    decisions = array_at(plan[11], (len(seen),), np.bool_)
    decide(seen, array_at(plan[ROOMS + 3], (0,), np.uint8), decisions)
    scored = array_at(plan[12], (size,), np.float32)
    for at in range(size):
        scored[at] = -np.inf
    _logits(plan, seen, decisions, scored)
    if not is_changed:
        return plan[12]
    spread(scored, codes, dropped[:count], array_at(plan[13], (size,), np.float32))
    return plan[13]


@inner
def _separated(codes: NDArray[np.uint32], logits: NDArray[np.float32], room: int) -> int:
    out = array_at(room, (2 * len(codes) + 1,), np.uint32)
    end = np.uint64(0)
    has_separator = False
    for at in range(len(codes)):
        out[end], out[end + np.uint64(1)] = codes[at], SEPARATOR
        end += np.uint64(1 + (logits[at] > 0))
        has_separator |= codes[at] == SEPARATOR
    out[end] = 0
    return 0 if has_separator else room


@c_function
def cut_line(addresses: int, text: int, size: int) -> int:
    """Return the address of the text with SEPARATOR at each break and a zero at its end.

    Return 0 if the text has a SEPARATOR, or is too long for the rooms once it is respelt.
    """
    plan = array_at(addresses, (_WORDS + 6,), np.int64)
    typed = array_at(text, (size,), np.uint32)
    pair_count, holds, traits_at, pieces, pairs = plan[_READING:_WORDS]
    traits = array_at(traits_at, (0,), np.uint32)
    union = survey(typed, traits) if holds else np.uint32(0)
    codes = typed
    places = array_at(plan[15], (MOST_PIECES * size,), np.int32)
    if union & UNSETTLED:
        tables = traits, array_at(pieces, (0, MOST_PIECES), np.uint32), array_at(pairs, (pair_count,), np.int64)
        codes = array_at(plan[16], (len(places),), np.uint32)
        codes = codes[: respell(typed, tables, codes, places, array_at(plan[17], (len(places),), np.int64))]
        if len(codes) > MOST_CODE_POINTS:
            return 0
    logits = array_at(_normalised_logits(plan, codes), (len(codes),), np.float32)
    if union & UNSETTLED:
        scored = logits
        logits = array_at(plan[18], (size,), np.float32)
        classes = array_at(plan[ROOMS + 3], (0,), np.uint8)
        give_back(scored, places, typed, classes, array_at(plan[19], (size,), np.bool_), logits)
    if union & MAY_BE_HELD:
        hold_runs(typed, traits, array_at(holds, (KINDS, KINDS), np.int8), logits)
    return _separated(typed, logits, plan[14])
