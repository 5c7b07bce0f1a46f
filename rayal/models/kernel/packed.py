"""Runs the kernel on packed texts, a roomful at a time. Other threads can run meanwhile."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rayal.compiled import entry, read_only
from rayal.models.kernel.steps import overrule
from rayal.models.kernel.stream import add_edges, score_stream
from rayal.runtime.room import Room, Rooms
from rayal.runtime.rules import AS_TYPED
from rayal.runtime.weights import PADDING
from rayal.text.packed import Packed

Offsets = NDArray[np.int64]

_GROUP = 2048  # positions, whose arrays stay in the processor's cache


def score_texts(rooms: Rooms, texts: Packed) -> NDArray[np.float32]:
    """Return the logit of the gap after each code point."""
    logits = np.empty(len(texts.codes), np.float32)
    _run(_score_groups, rooms, texts, logits)
    return logits


def overrule_texts(rooms: Rooms, texts: Packed, breaks: NDArray[np.bool_]) -> None:
    """Let the rooms' rules change the breaks in place."""
    _run(_overrule_groups, rooms, texts, texts.decisions(), breaks)


def _run(compiled: Any, rooms: Rooms, texts: Packed, *arrays: NDArray[Any]) -> None:
    room = rooms.borrow(int(texts.lengths.max(initial=0)))
    compiled(room, read_only(texts.codes), read_only(texts.offsets), *arrays)
    rooms.give_back(room)


def _end_of_group(offsets: Offsets, first: int) -> int:
    """Return the row after the last that joins the text at `first` in one stream."""
    last = first + 1
    while last < len(offsets) - 1 and offsets[last + 1] - offsets[first] + PADDING * (last - first) < _GROUP:
        last += 1
    return last


def _spread(values: NDArray[Any], offsets: Offsets, laid: NDArray[Any]) -> None:
    """Copy each code point's value to its position in the stream."""
    for row in range(len(offsets) - 1):
        source = values[offsets[row] : offsets[row + 1]]
        target = laid[offsets[row] - offsets[0] + PADDING * (row + 1) :]
        for at in range(len(source)):
            target[at] = source[at]


def _gather(laid: NDArray[Any], offsets: Offsets, values: NDArray[Any]) -> None:
    """Undo `_spread`."""
    for row in range(len(offsets) - 1):
        source = laid[offsets[row] - offsets[0] + PADDING * (row + 1) :]
        target = values[offsets[row] : offsets[row + 1]]
        for at in range(len(target)):
            target[at] = source[at]


def _lay_out(room: Room, codes: NDArray[np.uint32], offsets: Offsets) -> int:
    """Put texts in the room's stream, and return its size."""
    size = offsets[-1] - offsets[0] + PADDING * len(offsets)
    add_edges(room.text.stream, 0, size)
    _spread(codes, offsets, room.text.stream)
    return size


@entry
def _score_groups(room: Room, codes: NDArray[np.uint32], offsets: Offsets, logits: NDArray[np.float32]) -> None:
    first = 0
    while first < len(offsets) - 1:
        last = _end_of_group(offsets, first)
        group = offsets[first : last + 1]
        score_stream(room, _lay_out(room, codes, group))
        _gather(room.text.logits, group, logits)
        first = last


@entry
def _overrule_groups(
    room: Room, codes: NDArray[np.uint32], offsets: Offsets, allowed: NDArray[np.bool_], breaks: NDArray[np.bool_]
) -> None:  # fmt: skip
    first = 0
    while first < len(offsets) - 1:
        last = _end_of_group(offsets, first)
        group = offsets[first : last + 1]
        size = _lay_out(room, codes, group)
        _spread(allowed, group, room.text.allowed)
        _spread(breaks, group, room.text.breaks)
        overrule(room, size, AS_TYPED)
        _gather(room.text.breaks, group, breaks)
        first = last
