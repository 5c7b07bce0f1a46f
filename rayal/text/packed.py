"""Many texts as flat arrays, which is what every kernel reads."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from rayal.compiled import inner, kernel, read_only
from rayal.runtime.bonds import BOND_AFTER, BOND_BEFORE, CLOSES, OPENS
from rayal.runtime.weights import CLASSES, FLAG_HALF, JOINER, MARK, PICTOGRAPH, WHITE_SPACE
from rayal.text.characters import bonded_classes
from rayal.text.sentence import NO_BREAK, Sentence


@dataclass(frozen=True)
class Utf8:
    """Many texts as bytes. Text `i` is `data[offsets[i]:offsets[i + 1]]`, as in an Arrow column."""

    data: NDArray[np.uint8]
    offsets: NDArray[np.int64]

    @classmethod
    def of(cls, texts: Sequence[str]) -> Utf8:
        encoded = [text.encode() for text in texts]
        return cls(np.frombuffer(b"".join(encoded), np.uint8), _offsets([len(item) for item in encoded]))


@dataclass(frozen=True)
class Packed:
    """Many texts as code points. Text `i` is `codes[offsets[i]:offsets[i + 1]]`.

    An array with one entry a code point describes the gap *after* that code point.
    """

    codes: NDArray[np.uint32]
    offsets: NDArray[np.int64]

    @classmethod
    def of(cls, texts: Sequence[str]) -> Packed:
        codes = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.uint32).copy()
        return cls(codes, _offsets(np.fromiter(map(len, texts), np.int64, len(texts))))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    def strings(self) -> list[str]:
        joined = self.codes.tobytes().decode("utf-32-le", "surrogatepass")
        return [joined[start:end] for start, end in pairwise(self.offsets.tolist())]

    def slice(self, start: int, stop: int) -> Packed:
        offsets = self.offsets[start : stop + 1]
        return Packed(self.codes[offsets[0] : offsets[-1]], offsets - offsets[0])

    def take(self, rows: NDArray[np.int64]) -> Packed:
        offsets = _offsets(self.lengths[rows])
        codes = np.empty(offsets[-1], np.uint32)
        _gather(self.codes, self.offsets[rows], offsets, codes)
        return Packed(codes, offsets)

    def decisions(self) -> NDArray[np.bool_]:
        """Say where a break can fall: not at a text's end, before a combining mark, inside an emoji, or at a bond."""
        allowed = np.empty(len(self.codes), np.bool_)
        _decisions(self.codes, self.offsets, bonded_classes(), allowed)
        return allowed

    def undecidable(self) -> NDArray[np.bool_]:
        """Say which texts give an annotator nothing to decide: blank ones, and a single character or emoji."""
        is_undecidable = np.empty(len(self), np.bool_)
        _undecidable(self.codes, self.offsets, bonded_classes(), np.empty(len(self.codes), np.bool_), is_undecidable)
        return is_undecidable


def pack_gaps(sentences: Sequence[Sentence]) -> NDArray[np.uint8]:
    """Line the sentences' gaps up with their packed code points."""
    end = bytes([NO_BREAK])
    return np.frombuffer(b"".join(s.gaps + end for s in sentences if s.text), np.uint8)


def decode(texts: Utf8) -> tuple[Packed, NDArray[np.bool_]]:
    """Decode UTF-8. A text that is not valid comes out empty, and is flagged in the second array."""
    codes = np.empty(texts.offsets[-1] - texts.offsets[0], np.uint32)
    offsets = np.zeros(len(texts.offsets), np.int64)
    invalid = np.zeros(len(offsets) - 1, np.bool_)
    _decode(read_only(texts.data), read_only(texts.offsets), codes, offsets, invalid)
    return Packed(codes[: offsets[-1]], offsets), invalid


def _offsets(lengths: list[int] | NDArray[np.int64]) -> NDArray[np.int64]:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:], dtype=np.int64)
    return offsets


@kernel
def _gather(
    source: NDArray[np.uint32], starts: NDArray[np.int64], offsets: NDArray[np.int64], codes: NDArray[np.uint32]
) -> None:
    for row in range(len(starts)):
        text, out = source[starts[row] :], codes[offsets[row] : offsets[row + 1]]
        for at in range(len(out)):
            out[at] = text[at]


@inner
def _decode(
    data: NDArray[np.uint8],
    starts: NDArray[np.int64],
    codes: NDArray[np.uint32],
    offsets: NDArray[np.int64],
    invalid: NDArray[np.bool_],
) -> None:
    for row in range(len(invalid)):
        text, out = data[starts[row] : starts[row + 1]], codes[offsets[row] :]
        at, count, bad = 0, 0, False
        while at < len(text) and not bad:
            lead = int(text[np.uint64(at)])  # an unsigned index skips numba's wrap-around test
            if lead & 0xF0 == 0xE0 and at + 2 < len(text):
                second = int(text[np.uint64(at + 1)]) ^ 0x80
                third = int(text[np.uint64(at + 2)]) ^ 0x80
                code = (lead & 0x0F) << 12 | second << 6 | third
                bad = (second | third) > 0x3F or code < 0x800 or code >> 11 == 0x1B
                at += 3
            elif lead < 0x80:
                code = lead
                at += 1
            else:
                size = 2 if lead < 0xE0 else 4
                code = lead & (0x1F if size == 2 else 0x07)
                bad = lead < 0xC2 or 0xE0 <= lead < 0xF0 or lead > 0xF4 or at + size > len(text)
                for following in range(at + 1, min(at + size, len(text))):
                    bad |= text[following] & 0xC0 != 0x80
                    code = code << 6 | int(text[following]) & 0x3F
                bad |= size == 4 and not 0x10000 <= code <= 0x10FFFF
                at += size
            out[np.uint64(count)] = code
            count += 1
        invalid[row] = bad
        offsets[row + 1] = offsets[row] + (0 if bad else count)


@inner
def decide(text: NDArray[np.uint32], classes: NDArray[np.uint8], allowed: NDArray[np.bool_]) -> None:
    """Write, for each code point of one text, whether a break may follow it."""
    highest = classes[text[0]] if len(text) else np.uint8(0)
    following = text[1:]
    for at in range(len(following)):
        kind = classes[following[at]]
        highest = max(highest, np.uint8(kind & ~(BOND_BEFORE | CLOSES)))
        allowed[at] = (kind & (CLASSES - 1) != MARK) & (kind & BOND_BEFORE == 0)
    # Emoji and the rarer bonds are left to this loop, so that the one above stays free of branches.
    if highest >= JOINER:
        in_emoji = open_flag = is_open = False
        previous = -1
        for at in range(len(text)):
            flags = classes[text[at]]
            kind = flags & (CLASSES - 1)
            allowed[at] &= flags & BOND_AFTER == 0
            if is_open and flags & CLOSES and (kind == WHITE_SPACE) == (previous == WHITE_SPACE):
                allowed[at - 1] = False
            is_open = flags & OPENS != 0
            joined = in_emoji and (kind == JOINER or (kind == PICTOGRAPH and previous == JOINER))
            if joined or (kind == FLAG_HALF and open_flag):
                allowed[at - 1] = False
            open_flag = kind == FLAG_HALF and not open_flag
            in_emoji = kind == PICTOGRAPH or (in_emoji and kind in (MARK, JOINER))
            previous = kind
    if len(text):
        allowed[-1] = False


@inner
def _decisions(
    codes: NDArray[np.uint32], offsets: NDArray[np.int64], classes: NDArray[np.uint8], allowed: NDArray[np.bool_]
) -> None:
    for row in range(len(offsets) - 1):
        start, end = offsets[row], offsets[row + 1]
        decide(codes[start:end], classes, allowed[start:end])


@inner
def _undecidable(
    codes: NDArray[np.uint32],
    offsets: NDArray[np.int64],
    classes: NDArray[np.uint8],
    room: NDArray[np.bool_],
    is_undecidable: NDArray[np.bool_],
) -> None:
    for row in range(len(is_undecidable)):
        text = codes[offsets[row] : offsets[row + 1]]
        visible, bases = False, 0
        for code in text:
            kind = classes[code]
            visible |= kind & (CLASSES - 1) > WHITE_SPACE
            bases += (kind != MARK and kind < PICTOGRAPH) - (kind & BOND_AFTER != 0)
            if visible and bases > 1:  # settles nearly every line within two code points
                break
        is_undecidable[row] = not visible
        if visible and bases < 2:
            allowed = room[: len(text)]
            decide(text, classes, allowed)
            is_undecidable[row] = True
            for is_decision in allowed:  # `any` would have numba import scipy in every process
                is_undecidable[row] &= not is_decision
