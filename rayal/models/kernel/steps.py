"""The steps from a stream to its breaks and words, in the order in which `cut` takes them."""

from rayal.models.kernel.letters import read_letters
from rayal.models.kernel.sieve import sift
from rayal.models.kernel.stream import score_stream
from rayal.models.kernel.words import keep_words
from rayal.runtime.questions import FOLDED, WITH_PARTS
from rayal.runtime.room import MARGIN, Room
from rayal.runtime.rules import AS_FOLDED, AS_TYPED, apply_rules
from rayal.runtime.terms import fold_stream, take_letters


def fold(room: Room, size: int) -> int:
    """Replace the stream by its runs of letters and digits, folded and respelt. Return its new size."""
    folded_size = fold_stream(room, size)
    return take_letters(room, read_letters(room, folded_size, 1))


def overrule(room: Room, size: int, use: int) -> None:
    """Let the rules change the breaks. The dictionary matches respelt text, whether or not the model reads it."""
    if len(room.tables.rules.entry_codes):
        read_letters(room, size, 1)
    apply_rules(room, size, use)


def find_words(room: Room, size: int) -> None:
    """Note where each word that can be a part starts."""
    tables, text = room.tables, room.text
    count = read_letters(room, size, tables.respells)
    letters = text.letters[: count + MARGIN]
    word_starts, set_starts = text.word_starts, text.set_starts
    for at in range(count + MARGIN):
        word_starts[at] = 0
    for words in (tables.known, tables.listed, tables.others):
        if len(words.hashes):
            sift(words, letters, count, set_starts, text.set_ends)
            keep_words(words, room.block, letters, count, set_starts, text.set_ends)
            for at in range(count):
                word_starts[at] |= set_starts[at]


def cut(room: Room, size: int, question: int) -> int:
    """Ready the room for `find_spans`, and return the size of its stream, which folding changes."""
    if question & FOLDED:
        size = fold(room, size)
    score_stream(room, size)
    logits, breaks = room.text.logits, room.text.breaks
    for at in range(size):
        breaks[at] = logits[at] > 0
    if len(room.tables.rules.kinds):
        overrule(room, size, AS_FOLDED if question & FOLDED else AS_TYPED)
    if question & WITH_PARTS:
        find_words(room, size)
    return size
