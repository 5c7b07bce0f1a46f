"""A piece is the text between two sure breaks. A stretch is a core of a few pieces, and one more on each side."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rayal.compiled import inner, kernel
from rayal.runtime.weights import DIGIT, KATAKANA, UPPER, WHITE_SPACE
from rayal.text.characters import character_classes
from rayal.text.packed import Packed

SURE_BREAK = 3.0
"""A break is sure if its logit is above this."""
LONGEST_PIECE = 24
"""A longer run without a sure break is cut where a break is likeliest."""
CORE_PIECES = 3
LONGEST_STRETCH = 3 * LONGEST_PIECE + 2

ROW, START, CORE_START, CORE_END, END = range(5)


class Stretches(NamedTuple):
    """Some stretches of packed texts, which may overlap."""

    bounds: NDArray[np.int64]
    """The columns are ROW, and then START, CORE_START, CORE_END and END as places in the packed code points."""
    worth: NDArray[np.float64]


def pieces_of(texts: Packed, logits: NDArray[np.float32]) -> Packed:
    """Cut every text into pieces. They share the texts' array of code points."""
    cuts = np.empty(len(texts.codes) + 2, np.int64)
    return Packed(texts.codes, cuts[: _cut(texts.offsets, logits, cuts)])


def addresses(texts: Packed) -> NDArray[np.bool_]:
    """Say which code points are part of a web address."""
    found = np.zeros(len(texts.codes), np.bool_)
    marks = np.flatnonzero((texts.codes | 1) == ord("/"))  # full stops too
    _addresses(texts.codes, texts.offsets, marks, found)
    return found


def stretches_of(
    texts: Packed, pieces: Packed, values: NDArray[np.float64], closed: NDArray[np.bool_], overhead: float, best: bool
) -> Stretches:
    """List the stretches that hold no `closed` code point, or with `best` only the best one of each text.

    A stretch's worth is the sum of the `values` of its core's gaps, over its length plus the `overhead`.
    """
    room = len(texts) if best else CORE_PIECES * len(pieces)
    bounds, worth = np.empty((room, 5), np.int64), np.empty(room)
    count = _stretches(
        texts.codes, texts.offsets, pieces.offsets, character_classes(), values, closed, overhead, best, bounds, worth
    )
    return Stretches(bounds[:count], worth[:count])


@kernel
def _cut(offsets: NDArray[np.int64], logits: NDArray[np.float32], cuts: NDArray[np.int64]) -> int:
    count, cuts[0] = 1, 0
    for row in range(len(offsets) - 1):
        last, end = offsets[row], offsets[row + 1]
        for at in range(last + 1, end + 1):  # the gap before `at`
            if at - last > LONGEST_PIECE:
                likeliest = at - 1
                for other in range(at - 2, last, -1):
                    likeliest = other if logits[other - 1] > logits[likeliest - 1] else likeliest
                if logits[likeliest - 1] > -np.inf:
                    cuts[count] = likeliest
                    count += 1
                last = likeliest
            is_cut = (logits[np.uint64(at - 1)] > SURE_BREAK) | (at == end)
            cuts[np.uint64(count)] = at  # written either way, since a branch here could not be predicted
            count += is_cut
            last = max(last, at * is_cut)
    return count


@inner
def _in_address(code: np.uint32) -> bool:
    return bool(ord(" ") < code < 0x7F)


@kernel
def _addresses(
    codes: NDArray[np.uint32], offsets: NDArray[np.int64], marks: NDArray[np.int64], found: NDArray[np.bool_]
) -> None:
    """An address is a run of visible ASCII that holds `://`, `www.`, or a full stop, two or three letters and `/`."""
    row = 0
    for at in marks:
        while offsets[row + 1] <= at:
            row += 1
        if found[at] or at - 3 < offsets[row]:
            continue
        a, b, c = codes[at - 3], codes[at - 2], codes[at - 1]
        if codes[at] == ord("."):
            is_address = a == b == c == ord("w")
        else:
            dotted = a == ord(".") or (at - 3 > offsets[row] and codes[at - 4] == ord("."))
            is_address = (b == ord(":") and c == ord("/")) or (
                dotted and ord("a") <= min(b, c) <= max(b, c) <= ord("z")
            )
        if is_address:
            start, end = at, at
            while start > offsets[row] and _in_address(codes[start - 1]):
                start -= 1
            while end < offsets[row + 1] and _in_address(codes[end]):
                end += 1
            found[start:end] = True


@inner
def _holds(codes: NDArray[np.uint32], classes: NDArray[np.uint8], start: int, end: int, low: int, high: int) -> bool:
    """Say whether a code point in this range has a class from `low` to `high`."""
    while start < end and not low <= classes[codes[start]] <= high:
        start += 1
    return start < end


@inner
def _is_open(closed: NDArray[np.bool_], start: int, end: int) -> bool:
    while start < end and not closed[np.uint64(start)]:
        start += 1
    return start == end


@kernel
def _stretches(
    codes: NDArray[np.uint32], offsets: NDArray[np.int64], cuts: NDArray[np.int64], classes: NDArray[np.uint8],
    values: NDArray[np.float64], closed: NDArray[np.bool_], overhead: float, best: bool,
    bounds: NDArray[np.int64], worth: NDArray[np.float64],
) -> int:  # fmt: skip
    count, last, sums = 0, 0, np.zeros(len(codes) + 1)
    for row in range(len(offsets) - 1):
        first, base = last, offsets[row]
        while cuts[last] < offsets[row + 1]:
            last += 1
        total, own = 0.0, values[base : offsets[row + 1]]
        for at in range(len(own)):  # each text's sums start from zero, so that their rounding is its own
            total += own[at]
            sums[np.uint64(at + 1)] = total
        # Seeking only the best, start from a bound that it usually beats, since most cores then need no closer look.
        for floor in (total / (len(own) + overhead) / 2 if best else 0.0, 0.0):
            found = False
            for left in range(first, last):
                core_start = cuts[np.uint64(left)]
                before = sums[np.uint64(core_start - base)]
                reach = sums[np.uint64(cuts[np.uint64(min(left + CORE_PIECES, last))] - base)] - before
                if reach <= floor * (cuts[np.uint64(left + 1)] - cuts[np.uint64(max(left - 1, first))] + overhead):
                    continue
                outer = max(left - 1, first)
                # Nobody can see an edge that is a space.
                while outer > first and classes[codes[cuts[outer]]] == WHITE_SPACE:
                    outer -= 1
                start = cuts[outer]
                for right in range(left + 1, min(left + CORE_PIECES, last) + 1):
                    core_end, outer = cuts[right], min(right + 1, last)
                    value = sums[core_end - base] - before
                    if value <= floor * (cuts[outer] - start + overhead):
                        continue
                    while outer < last and classes[codes[cuts[outer] - 1]] == WHITE_SPACE:
                        outer += 1
                    end = cuts[outer]
                    if (
                        value > floor * (end - start + overhead)
                        and end - start <= LONGEST_STRETCH
                        and (
                            _holds(codes, classes, core_start, core_end, UPPER, KATAKANA)
                            or (
                                _holds(codes, classes, core_start, core_end, DIGIT, DIGIT)
                                and _holds(codes, classes, start, end, UPPER, KATAKANA)
                            )
                        )
                        and _is_open(closed, start, end)
                    ):
                        count -= best and found
                        bounds[count, ROW], bounds[count, START], bounds[count, END] = row, start, end
                        bounds[count, CORE_START], bounds[count, CORE_END] = core_start, core_end
                        worth[count], found = value / (end - start + overhead), True
                        floor = worth[count] if best else 0.0
                        count += 1
            if found or not best:
                break
    return count
