"""Reads a stream's letters, which are what a model sees in place of each code point."""

from rayal.models.kernel.stream import add_edges, end_of_text, respell_in_room
from rayal.models.normalisation import may_change, normalise_text
from rayal.models.respeller import survey
from rayal.runtime.room import MARGIN, Room
from rayal.runtime.speller import UNSETTLED
from rayal.runtime.weights import PADDING


def _copy_letters(room: Room, start: int, end: int, count: int) -> int:
    """Add positions that are their own letters to the `count` letters so far, and return the new count."""
    typed, letters, firsts = room.text.stream[start:end], room.text.letters[count:], room.text.firsts[start:]
    for at in range(len(typed)):
        letters[at] = typed[at]
        firsts[at] = count + at
    return count + len(typed)


def _change_letters(room: Room, start: int, end: int, count: int, is_unsettled: bool) -> int:
    """Add the letters of a text that a model sees otherwise than it was typed, and return the new count."""
    text = room.text
    typed, dropped, firsts = text.stream[start:end], text.spare, text.firsts[start:]
    codes = text.respelt[: respell_in_room(room, typed)] if is_unsettled else typed
    dropped_count = normalise_text(codes, 0, text.letters[count:], dropped)
    code = passed = 0
    for at in range(len(typed)):
        firsts[at] = count + code - passed
        while code < len(codes) and (text.places[code] if is_unsettled else code) == at:
            passed += passed < dropped_count and dropped[passed] == code
            code += 1
    return count + len(codes) - dropped_count


def read_letters(room: Room, size: int, respells: int) -> int:
    """Write the room's `letters` and `firsts`, and return how many letters there are. Each edge is its own letter."""
    stream = room.text.stream
    count = unread = 0
    start = PADDING
    while start < size:
        end = end_of_text(stream, start)
        typed = stream[start:end]
        is_unsettled = respells != 0 and survey(typed, room.tables.speller.traits) & UNSETTLED != 0
        if is_unsettled or may_change(typed):
            count = _copy_letters(room, unread, start, count)
            count = _change_letters(room, start, end, count, is_unsettled)
            unread = end
        start = end + PADDING
    count = _copy_letters(room, unread, size, count)
    room.text.firsts[size] = count
    add_edges(room.text.letters, count, MARGIN)
    return count
