"""Folds a text for search, before it is cut, so that every way of typing it gives the same terms.

Letters lose their case and their width. Whatever is not part of a word ends one, as the edge of a text does.

This is plain Python over arrays, which the kernel compiles.
"""

from .room import Room
from .speller import MOST_PIECES
from .tables import paged_entry
from .weights import CLASSES, EDGE, MARK, PADDING

NOT_OF_A_WORD, UNCHANGED, FIRST_CHANGED = range(3)
"""A code point has one of these in `fold_rows`. From FIRST_CHANGED on, that is the row of what it becomes."""


def fold_stream(room: Room, size: int) -> int:
    """Replace the stream by one whose texts are its folded runs of letters and digits, and return its size."""
    folds, classes = room.tables.folds, room.tables.classes
    pages, rows, folded_codes = folds.fold_pages, folds.fold_rows, folds.folded_codes
    stream, folded = room.text.stream, room.text.letters
    end = run_start = PADDING
    for at in range(PADDING, size):
        row = paged_entry(pages, rows, stream[at])
        if row == UNCHANGED:
            folded[end] = stream[at]
            end += 1
        elif row >= FIRST_CHANGED:
            for piece in range(row * MOST_PIECES, (row + 1) * MOST_PIECES):
                folded[end] = folded_codes[piece]
                end += folded_codes[piece] != 0
        elif end > run_start:
            for _ in range(PADDING):
                folded[end] = EDGE
                end += 1
            run_start = end
        if end > run_start and classes[folded[run_start]] & (CLASSES - 1) == MARK:  # a mark that has no letter
            end = run_start
    return take_letters(room, end)


def take_letters(room: Room, size: int) -> int:
    """Make the room's letters, which have this size, its stream. Return the size."""
    stream, letters = room.text.stream, room.text.letters
    for at in range(PADDING, size):
        stream[at] = letters[at]
    return size
