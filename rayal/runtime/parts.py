"""Lists the tokens of a stream and the words inside each, so that a search for a word finds a compound that holds it.

A token is covered by the fewest shorter words that the model knows, and so is each of those. The model's logits settle
ties between covers, and drop a short word that only happens to be spelt inside another.

This is plain Python over arrays, which the kernel compiles. Inside a token, places count from `origin`, its start.
In `known[start]` and `pieces[start]`, bit n stands for the run of n + 1 code points from `start`.
"""

import math

import numpy as np
from numpy.typing import NDArray

from .questions import FOLDED, WITH_PARTS
from .room import LONGEST_TOKEN, MOST_SPAN_ENTRIES, Room
from .spelling import SPACE
from .weights import EDGE, LONGEST

LONGEST_TERM = 255
"""A search term ends after so many code points, since engines refuse one of a few kilobytes."""
SURE_PIECE, LEAST_LOGIT = 4, -4.0
"""Beside letters that are no known word, a word counts only if it is this long, or if its gaps' logits reach this."""
LEAST_REST = 3
"""Such letters are a part themselves if there are this many."""

_OUTSIDE_COST, _PIECE_COST, _MOST_DOUBT = 1 << 50, 1 << 40, 1 << 30
"""A cover's cost counts its code points outside words, then its pieces, and then the doubt of its breaks."""
_UNREACHED = 1 << 62


def find_spans(room: Room, start: int, end: int, question: int) -> int:
    """Write each token's start and end in `room.spans`, and return the count of entries.

    The entry after those says where to go on from, which is short of `end` if the array is full. For parts, the room
    must hold the letters and their `word_starts`.
    """
    longest = LONGEST_TERM if question & FOLDED else end
    if not question & WITH_PARTS:
        return _find_tokens(room, start, end, room.spans, longest)
    tokens, spans = room.tokens, room.spans
    token_entries = _find_tokens(room, start, end, tokens, longest)
    count = entry = 0
    while entry < token_entries and count + MOST_SPAN_ENTRIES < len(spans):
        spans[count] = tokens[entry]
        spans[count + 1] = tokens[entry + 1]
        count += 2
        size = tokens[entry + 1] - tokens[entry]
        if 2 < size <= LONGEST_TOKEN:
            count = _add_parts(room, tokens[entry], size, count)
        entry += 2
    spans[count] = tokens[entry]
    return count


def _find_tokens(room: Room, start: int, end: int, spans: NDArray[np.int32], longest: int) -> int:
    """Write the spans of the tokens alone, as `find_spans` does. No branch depends on where the breaks fall."""
    stream, breaks = room.text.stream, room.text.breaks
    count = 0
    for at in range(start, end):
        if stream[at] == EDGE:
            start = at + 1
            continue
        spans[count] = start
        spans[count + 1] = min(at + 1, start + longest)
        is_last = breaks[at] | (stream[at + 1] == EDGE)
        count += 2 * is_last
        start += (at + 1 - start) & -int(is_last)  # moves on only after a token's last code point
        if count + 2 >= len(spans):
            break
    spans[count] = start
    return count


def _add_parts(room: Room, origin: int, size: int, count: int) -> int:
    """Cover a token with shorter words, and then each of those. Any known word between two of the cuts counts too."""
    has_word = _find_words(room, origin, size)
    if not (has_word or _is_space(room, origin) or _is_space(room, origin + size - 1)):
        return count
    pieces, is_cut = room.token.pieces, room.token.is_cut
    for at in range(size + 1):
        pieces[at] = 0
        is_cut[at] = (at == 0) | (at == size)
    _cover(room, origin, 0, size)
    _cover_pieces(room, origin, size)
    return _write_parts(room, origin, size, count)


def _cover_pieces(room: Room, origin: int, size: int) -> None:
    """Cover in turn each piece that is a known word, and is long enough to hold others."""
    known, pieces, is_cut = room.token.known, room.token.pieces, room.token.is_cut
    for start in range(size):
        if not is_cut[start] or known[start] | pieces[start] == 0:
            continue
        for end in range(size, start + 1, -1):  # a piece's own pieces come later in this order
            bit = end - start - 1
            is_known = known[start] >> bit & 1 != 0
            if is_known and pieces[start] >> bit & 1 and end - start > 2:
                _cover(room, origin, start, end)


def _write_parts(room: Room, origin: int, size: int, count: int) -> int:
    """Add the span of each piece and known word that lies between two cuts, and return the new count of entries."""
    known, pieces, is_cut = room.token.known, room.token.pieces, room.token.is_cut
    spans = room.spans
    for start in range(size):
        if not is_cut[start] or known[start] | pieces[start] == 0:
            continue
        for end in range(size, start, -1):
            spans[count] = origin + start
            spans[count + 1] = origin + end
            is_part = (known[start] | pieces[start]) >> end - start - 1 & is_cut[end]
            count += 2 * is_part  # any other span is written over
    return count


def _find_words(room: Room, origin: int, size: int) -> bool:
    """Note the known words that lie between gaps where a break may fall, but for the token itself."""
    firsts, word_starts, known = room.text.firsts, room.text.word_starts, room.token.known
    has_word = False
    for start in range(size):
        known[start] = 0
        first_letter = firsts[origin + start]
        last_end = size - (start == 0)
        most_letters = min(firsts[origin + last_end] - first_letter, LONGEST)
        lengths = word_starts[first_letter] & (1 << most_letters) - 1
        if lengths == 0 or not _can_cut(room, origin, start, size):
            continue
        for end in range(start + 1, last_end + 1):
            length = firsts[origin + end] - first_letter
            if length > most_letters:
                break
            ends_on_letter = firsts[origin + end] > firsts[origin + end - 1]
            if ends_on_letter and lengths >> length - 1 & 1 and _can_cut(room, origin, end, size):
                known[start] |= 1 << end - start - 1
                has_word = True
    return has_word


def _cover(room: Room, origin: int, first: int, last: int) -> None:
    """Add the pieces of the best cover of a range: its words, and if they leave letters out, the rests between them."""
    steps = room.token.steps
    is_complete = _find_best_way(room, origin, first, last)
    rest_end = end = last
    while end > first:
        start = end - abs(steps[end])
        is_word = steps[end] > 0
        if is_word and (is_complete or _is_sure(room, origin, start, end, first, last)):
            _add_piece(room, start, end)
            if not is_complete:
                _add_rest(room, origin, end, rest_end, last - first)
            rest_end = start
        end = start
    if not is_complete:
        _add_rest(room, origin, first, rest_end, last - first)


def _find_best_way(room: Room, origin: int, first: int, last: int) -> bool:
    """Write the length of the best step to each place, negated if it is no word. Say whether it leaves no letter out.

    Of equal ways, the one whose last step is longest wins.
    """
    known, costs, steps = room.token.known, room.token.costs, room.token.steps
    for at in range(first + 1, last + 1):
        costs[at] = _UNREACHED
    costs[first] = 0
    start = first
    while start < last:
        if start > first:
            costs[start] += _doubt(room, origin + start - 1)
        cost = costs[start] + _PIECE_COST
        lengths = known[start]
        for end in range(start + 1, last + (start > first)):
            if lengths == 0:
                break
            if lengths & 1 and cost < costs[end]:
                costs[end] = cost
                steps[end] = end - start
            lengths >>= 1
        following = start + 1
        while not _can_cut(room, origin, following, last):
            following += 1
        if not _is_space(room, origin + start):
            cost += (following - start) * _OUTSIDE_COST
        if cost < costs[following]:
            costs[following] = cost
            steps[following] = start - following
        start = following
    return costs[last] < _OUTSIDE_COST


def _doubt(room: Room, gap: int) -> int:
    """Return the cost of a break at this gap, which is higher the less the model believes in one."""
    logit = min(max(room.text.logits[gap], -_MOST_DOUBT), _MOST_DOUBT)
    return -math.floor(logit)


def _is_sure(room: Room, origin: int, start: int, end: int, first: int, last: int) -> bool:
    """Say whether a word beside unknown letters counts: it is long, or the model could cut at both its ends."""
    starts_clearly = start == first or _is_clear(room, origin + start - 1)
    ends_clearly = end == last or _is_clear(room, origin + end - 1)
    return end - start >= SURE_PIECE or (starts_clearly and ends_clearly)


def _is_clear(room: Room, gap: int) -> bool:
    return room.text.logits[gap] >= LEAST_LOGIT or _is_space(room, gap) or _is_space(room, gap + 1)


def _add_rest(room: Room, origin: int, start: int, end: int, whole_size: int) -> None:
    """Add the letters between two known words as a piece, without their outer spaces, if they are enough."""
    if end - start < LEAST_REST:
        return
    start += _is_space(room, origin + start)
    end -= _is_space(room, origin + end - 1)
    if LEAST_REST <= end - start < whole_size:
        _add_piece(room, start, end)


def _add_piece(room: Room, start: int, end: int) -> None:
    room.token.pieces[start] |= 1 << end - start - 1
    room.token.is_cut[start] = True
    room.token.is_cut[end] = True


def _can_cut(room: Room, origin: int, place: int, last: int) -> bool:
    return (place == 0) | (place == last) | (room.text.logits[origin + place - 1] > -math.inf)


def _is_space(room: Room, at: int) -> bool:
    return room.text.stream[at] == SPACE
