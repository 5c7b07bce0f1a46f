"""The kernel's door for Python, which goes from a string to a list by CPython's own functions.

Making the list any other way takes longer than the network does. Here an object is its address, and a function that
fails returns 0, with Python's exception set.
"""

from numba import types

from rayal.compiled import c_entry
from rayal.compiled.bundles import bundle_reader
from rayal.models.kernel.calls import address_in, call
from rayal.models.kernel.steps import cut
from rayal.models.kernel.stream import add_edges, end_of_text
from rayal.runtime.parts import find_spans
from rayal.runtime.questions import AS_SPANS, FOLDED, OF_MANY, TOKENS
from rayal.runtime.room import MARGIN, Room
from rayal.runtime.speller import MOST_PIECES
from rayal.runtime.weights import PADDING

SIGNATURE = (types.int64, types.int64, types.int32)

_WORTH_UNLOCKING = 2048
"""From a stream of this size on, other threads may run while it is cut. Getting the lock back can take milliseconds."""
_CODE_BYTES = 4
_LIST_END = 1 << 62

room_at = bundle_reader(Room)


def _capacity(room: Room) -> int:
    return (len(room.text.stream) - MARGIN) // MOST_PIECES


def _add_text(room: Room, text: int, length: int, size: int) -> int:
    """Add a string to a stream of this size, and return the new size. Python refuses a string that does not fit."""
    stream = room.text.stream
    space = _capacity(room) - size - PADDING
    if length < 0 or not call(room.python.PyUnicode_AsUCS4, (text, address_in(stream, size), space, 0)):
        return 0
    add_edges(stream, size + length, PADDING)
    return size + length + PADDING


def _cut_unlocked(room: Room, size: int, question: int) -> int:
    thread = call(room.python.PyEval_SaveThread, ()) if size >= _WORTH_UNLOCKING else 0
    size = cut(room, size, question)
    if thread:
        call(room.python.PyEval_RestoreThread, (thread,))
    return size


def _new_item(room: Room, text: int, origin: int, start: int, end: int, question: int) -> int:
    """Return a span of the stream as a term, as a slice of the text that starts at `origin`, or as two offsets."""
    python = room.python
    if question & FOLDED:
        return call(python.PyUnicode_FromKindAndData, (_CODE_BYTES, address_in(room.text.stream, start), end - start))
    if not question & AS_SPANS:
        return call(python.PyUnicode_Substring, (text, start - origin, end - origin))
    pair = call(python.PyTuple_New, (2,))
    if pair:
        call(python.PyTuple_SetItem, (pair, 0, call(python.PyLong_FromSsize_t, (start - origin,))))
        call(python.PyTuple_SetItem, (pair, 1, call(python.PyLong_FromSsize_t, (end - origin,))))
    return pair


def _new_list(room: Room, text: int, origin: int, end: int, question: int) -> int:
    """Return the answer for the text that lies from `origin` to `end` in a stream that has been cut."""
    python, spans = room.python, room.spans
    items = 0
    start = origin
    while not items or start < end:
        count = find_spans(room, start, end, question)
        more_items = call(python.PyList_New, (count // 2,))
        if not more_items:
            call(python.Py_DecRef, (items,))
            return 0
        for index in range(count // 2):
            item = _new_item(room, text, origin, spans[2 * index], spans[2 * index + 1], question)
            call(python.PyList_SetItem, (more_items, index, item))
        if items:
            call(python.PyList_SetSlice, (items, _LIST_END, _LIST_END, more_items))
            call(python.Py_DecRef, (more_items,))
        else:
            items = more_items
        start = spans[count]
    return items


def _add_texts(room: Room, texts: int, first: int, count: int) -> tuple[int, int]:
    """Put as many of a list's strings in the stream as fit. Return its size, and the row after the last."""
    size = PADDING
    row = first
    while size and row < count:
        text = call(room.python.PyList_GetItem, (texts, row))
        length = call(room.python.PyUnicode_GetLength, (text,))
        if row > first and size + length + PADDING > _capacity(room):
            break
        size = _add_text(room, text, length, size)
        row += 1
    return size, row


def _tokens_of_many(room: Room, texts: int) -> int:
    python = room.python
    count = call(python.PyList_Size, (texts,))
    answers = call(python.PyList_New, (count,))
    first = 0
    while answers and first < count:
        size, last = _add_texts(room, texts, first, count)
        if not size:
            call(python.Py_DecRef, (answers,))
            return 0
        _cut_unlocked(room, size, TOKENS)
        start = PADDING
        for row in range(first, last):
            text = call(python.PyList_GetItem, (texts, row))
            end = end_of_text(room.text.stream, start)
            tokens = _new_list(room, text, start, end, TOKENS)
            call(python.PyList_SetItem, (answers, row, tokens))
            start = end + PADDING
        first = last
    return answers


@c_entry
def answer(address: int, subject: int, question: int) -> int:
    """Return the list that answers a question about a string, or the tokens of each string of a list."""
    room = room_at(address)
    if question & OF_MANY:
        return _tokens_of_many(room, subject)
    size = _add_text(room, subject, call(room.python.PyUnicode_GetLength, (subject,)), PADDING)
    if not size:
        return 0
    wide_question = question + 0  # with one type of argument, each step is compiled once
    size = _cut_unlocked(room, size, wide_question)
    return _new_list(room, subject, PADDING, size, wide_question)
