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
    in_address = np.zeros(len(texts.codes), np.bool_)
    marks = np.flatnonzero((texts.codes | 1) == ord("/"))  # full stops too
    _addresses(texts.codes, texts.offsets, marks, in_address)
    return in_address


def stretches_of(
    texts: Packed, pieces: Packed, values: NDArray[np.float64], closed: NDArray[np.bool_], overhead: float, best: bool
) -> Stretches:
    """List the stretches that hold no `closed` code point, or with `best` only the best one of each text.

    A stretch's worth is the sum of the `values` of its core's gaps, over its length plus the `overhead`.
    """
    room = len(texts) if best else CORE_PIECES * len(pieces)
    bounds = np.empty((room, 5), np.int64)
    worth = np.empty(room)
    count = _stretches(
        texts.codes, texts.offsets, pieces.offsets, character_classes(), values, closed, overhead, best, bounds, worth
    )
    return Stretches(bounds[:count], worth[:count])


@kernel
def _cut(offsets: NDArray[np.int64], logits: NDArray[np.float32], cuts: NDArray[np.int64]) -> int:
    """Write the pieces' offsets into `cuts`, and return how many there are."""
    cuts[0] = 0
    count = 1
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
def _is_visible_ascii(code: np.uint32) -> bool:
    return bool(ord(" ") < code < 0x7F)


@inner
def _shows_address(codes: NDArray[np.uint32], text_start: int, at: int) -> bool:
    """Say whether the full stop or slash here ends `www.`, `://`, or a full stop, two or three letters and `/`."""
    if at - 3 < text_start:
        return False
    third_last, second_last, last = codes[at - 3], codes[at - 2], codes[at - 1]
    if codes[at] == ord("."):
        return bool(third_last == second_last == last == ord("w"))
    if second_last == ord(":") and last == ord("/"):
        return True
    follows_full_stop = third_last == ord(".") or (at - 3 > text_start and codes[at - 4] == ord("."))
    return bool(follows_full_stop and ord("a") <= min(second_last, last) and max(second_last, last) <= ord("z"))


@kernel
def _addresses(
    codes: NDArray[np.uint32], offsets: NDArray[np.int64], marks: NDArray[np.int64], in_address: NDArray[np.bool_]
) -> None:
    """Flag each run of visible ASCII in which one of the `marks` shows an address."""
    row = 0
    for at in marks:
        while offsets[row + 1] <= at:
            row += 1
        if in_address[at] or not _shows_address(codes, offsets[row], at):
            continue
        start = end = at
        while start > offsets[row] and _is_visible_ascii(codes[start - 1]):
            start -= 1
        while end < offsets[row + 1] and _is_visible_ascii(codes[end]):
            end += 1
        in_address[start:end] = True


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


@inner
def _has_words(
    codes: NDArray[np.uint32], classes: NDArray[np.uint8], start: int, core_start: int, core_end: int, end: int
) -> bool:
    """Say whether a stretch's core holds a letter, or holds a digit and has a letter in its context."""
    if _holds(codes, classes, core_start, core_end, UPPER, KATAKANA):
        return True
    has_digit = _holds(codes, classes, core_start, core_end, DIGIT, DIGIT)
    return has_digit and _holds(codes, classes, start, end, UPPER, KATAKANA)


@kernel
def _stretches(
    codes: NDArray[np.uint32], offsets: NDArray[np.int64], cuts: NDArray[np.int64], classes: NDArray[np.uint8],
    values: NDArray[np.float64], closed: NDArray[np.bool_], overhead: float, best: bool,
    bounds: NDArray[np.int64], worth: NDArray[np.float64],
) -> int:  # fmt: skip
    """Fill in `bounds` and `worth` as `stretches_of` describes, and return the number of stretches.

    A text's pieces run from cut `first` to cut `last`, and a core from cut `left` to cut `right`. Only a stretch whose
    worth is above `floor` is listed. Each test of that uses a bound on the worth that is cheaper than the next test's.
    """
    count = last = 0
    sums = np.zeros(len(codes) + 1)
    for row in range(len(offsets) - 1):
        first, text_start = last, offsets[row]
        while cuts[last] < offsets[row + 1]:
            last += 1
        text_values = values[text_start : offsets[row + 1]]
        total = 0.0
        for at in range(len(text_values)):  # each text's sums start from zero, so that their rounding is its own
            total += text_values[at]
            sums[np.uint64(at + 1)] = total
        # Seeking only the best, start from a floor that it usually beats, since most cores then need no closer look.
        hopeful_floor = total / (len(text_values) + overhead) / 2 if best else 0.0
        for floor in (hopeful_floor, 0.0):
            has_stretch = False
            for left in range(first, last):
                core_start = cuts[np.uint64(left)]
                value_before = sums[np.uint64(core_start - text_start)]
                furthest_end = cuts[np.uint64(min(left + CORE_PIECES, last))]
                most_value = sums[np.uint64(furthest_end - text_start)] - value_before
                outer = max(left - 1, first)
                least_length = cuts[np.uint64(left + 1)] - cuts[np.uint64(outer)]
                if most_value <= floor * (least_length + overhead):
                    continue
                # Nobody can see an edge that is a space.
                while outer > first and classes[codes[cuts[outer]]] == WHITE_SPACE:
                    outer -= 1
                start = cuts[outer]
                for right in range(left + 1, min(left + CORE_PIECES, last) + 1):
                    core_end = cuts[right]
                    value = sums[core_end - text_start] - value_before
                    outer = min(right + 1, last)
                    if value <= floor * (cuts[outer] - start + overhead):
                        continue
                    while outer < last and classes[codes[cuts[outer] - 1]] == WHITE_SPACE:
                        outer += 1
                    end = cuts[outer]
                    if value <= floor * (end - start + overhead) or end - start > LONGEST_STRETCH:
                        continue
                    if not _has_words(codes, classes, start, core_start, core_end, end):
                        continue
                    if not _is_open(closed, start, end):
                        continue
                    if best and has_stretch:  # this one replaces the text's best so far
                        count -= 1
                    bounds[count, ROW], bounds[count, START], bounds[count, END] = row, start, end
                    bounds[count, CORE_START], bounds[count, CORE_END] = core_start, core_end
                    worth[count] = value / (end - start + overhead)
                    floor = worth[count] if best else 0.0
                    has_stretch = True
                    count += 1
            if has_stretch or not best:
                break
    return count
