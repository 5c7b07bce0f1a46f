"""The junk filter says whether a line is written the way the labelled text is, and the pool around it.

A model is least sure of what it has never seen, so without it junk would top every batch.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from rayal.compiled import inner, kernel, read_only
from rayal.runtime.weights import CODE_POINTS, HAN, KATAKANA, MARK, MULTIPLIER, PICTOGRAPH, WHITE_SPACE
from rayal.text.characters import character_classes
from rayal.text.packed import Packed

_MAIN_SCRIPT_SHARE, _LINE_SHARE = 0.2, 0.02  # of the labelled letters, and of the labelled lines
_SLOT_BITS = 18
_SMOOTHING = 10  # keeps one odd pair from condemning a short line
_BLANK, _FOREIGN, _NATIVE, _GUEST, _BROKEN = 0, 1, 2, 3, 4
_TIMES_SEEN, _TELLTALE = 3, 4  # the bits of a slot
_TELLTALE_RUN = 5
_FEWEST_LINES = 3  # nothing is learnt from fewer of the pool's lines
_GUEST_SHARE, _PAIR_SHARE = 0.005, 0.0005  # of the pool's lines
_LENIENCE = 1.5  # how far past the limits a line of the pool may be, and still be learnt from


_SINGLE_BYTE = ("cp874", "cp1251", "cp1252", "cp1256", "mac_roman")
_MULTI_BYTE = ("gbk", "cp932", "cp949", "cp950")


@dataclass(frozen=True)
class JunkFilter:
    """Records what the labelled text holds, and how far its own lines stray from that."""

    scripts: NDArray[np.int64]
    seen: NDArray[np.uint8]
    """Whether each hashed character (row 0) and pair of characters (row 1) was seen in 0, 1 or more places."""
    limits: NDArray[np.float64]
    """A line's least share in the main scripts, then its greatest share of new characters, new pairs and echoes."""
    guests: tuple[int, ...] = ()
    """The other kinds of character that the pool often mixes with the main scripts. They count against no line."""
    least_with_guests: float = 0.0
    """A line's least share in the main scripts when guests are counted too. A stored model holds neither of these."""

    def __post_init__(self) -> None:
        if self.seen.shape != (2, 1 << _SLOT_BITS) or self.seen.dtype != np.uint8 or self.limits.shape != (4,):
            raise ValueError("the junk filter's arrays have the wrong shape")

    @classmethod
    def learn(cls, texts: Packed) -> JunkFilter:
        used = _scripts()[texts.codes]
        counts = np.bincount(used[used > 0], minlength=1)
        scripts = np.flatnonzero(counts >= max(min(_MAIN_SCRIPT_SHARE * counts.sum(), counts.max()), 1))
        scripts = np.union1d(scripts, _scripts_of_lines(texts))
        seen = np.zeros((2, 1 << _SLOT_BITS), np.uint8)
        _count(texts.codes, seen)
        # What was seen once would have been new, had its own line been held out.
        shares = cls(scripts, seen, np.zeros(4))._measure(texts, new_below=2)
        least = np.clip(np.quantile(shares[:, 0], 0.02), 0.2, 0.5) if len(scripts) else 0.0
        return cls(scripts, seen, np.array([least, *1.5 * np.quantile(shares[:, 1:4], 0.99, axis=0) + 0.1]))

    def adapted(self, sample: Sequence[str]) -> JunkFilter:
        """Return a filter that also takes for ordinary what is common in a sample of the pool.

        It learns only from lines whose main-script part is sound, so junk cannot become ordinary by being common.
        """
        is_native, texts = self._roles == _NATIVE, Packed.of(sample)
        shares = self._measure(texts, new_below=1)
        is_sound = (shares[:, 0] > 0) & (shares[:, 1:5] <= [*_LENIENCE * self.limits[1:3], self.limits[3], 0]).all(1)
        if is_native[0x4E00] or is_native[0xAC00]:  # such mojibake is foreign to any other script
            is_sound &= ~misread_as_ideographs(sample, is_native)
        texts = texts.take(np.flatnonzero(is_sound))
        if len(texts) < _FEWEST_LINES:
            return self
        lines = np.zeros((3, 1 << _SLOT_BITS), np.int32)
        _count_lines(texts.codes, texts.offsets, read_only(_kinds()), lines)
        seen = np.maximum(self.seen, lines[:2] >= max(_FEWEST_LINES, _PAIR_SHARE * len(texts)))
        guests = np.flatnonzero(lines[2] >= max(_FEWEST_LINES, _GUEST_SHARE * len(texts)))
        least = min(self.limits[0], np.quantile(shares[is_sound, 0], 0.02) / 2)
        return JunkFilter(self.scripts, seen, self.limits, tuple(guests[guests > 0].tolist()), float(least))

    def junk(self, texts: Packed) -> NDArray[np.bool_]:
        shares = self._measure(texts, new_below=1)
        is_foreign = (shares[:, 5] < self.limits[0]) | (shares[:, 0] < self.least_with_guests)
        return np.asarray(is_foreign | (shares[:, 1:5] > [*self.limits[1:], 0]).any(axis=1))

    def _measure(self, texts: Packed, new_below: int) -> NDArray[np.float64]:
        shares = np.empty((len(texts), 6))
        _shares(texts.codes, texts.offsets, read_only(self._roles), read_only(self._slots), new_below, shares)
        return shares

    @cached_property
    def _roles(self) -> NDArray[np.uint8]:
        roles = np.full(CODE_POINTS, _FOREIGN, np.uint8)
        roles[np.isin(_kinds(), self.guests)] = _GUEST
        roles[character_classes() == WHITE_SPACE] = _BLANK
        roles[np.isin(_scripts(), self.scripts)] = _NATIVE
        roles[0x80:0xA0] = roles[0xFFFD] = _BROKEN  # only a wrong decoding leaves these in prose
        return roles

    @cached_property
    def _slots(self) -> NDArray[np.uint8]:
        """This is `seen`, with a flag on each pair that the main scripts turn into as mojibake."""
        slots = self.seen.copy()
        for pair in telltale_pairs(np.flatnonzero(self._roles == _NATIVE).tolist()):
            slots[1, _slot(ord(pair[0]), ord(pair[1]))] |= _TELLTALE
        return slots


def _scripts_of_lines(texts: Packed) -> NDArray[np.int64]:
    """Return the scripts that enough of these lines are mostly written in, as shop names are in Latin letters."""
    used, rows = _scripts()[texts.codes].astype(np.int64), np.repeat(np.arange(len(texts)), texts.lengths)
    pairs, letters = np.unique((rows << 16 | used)[used > 0], return_counts=True)
    lines = np.bincount(pairs[2 * letters > np.bincount(rows[used > 0])[pairs >> 16]] & 0xFFFF, minlength=1)
    return np.flatnonzero(lines >= max(_LINE_SHARE * len(texts), 2))


@cache
def _kinds() -> NDArray[np.int16]:
    """Give each character the kind under which it can be a guest: its script, or else its class. Kind 0 never is."""
    classes, scripts = character_classes(), _scripts()
    kinds = np.where(scripts > 0, scripts, scripts.max() + 1 + np.minimum(classes, PICTOGRAPH)).astype(np.int16)
    kinds[0xFE0F] = kinds[0x1F3FB:0x1F400] = kinds[0x1F600]  # these modify an emoji
    kinds[0x80:0x100] = 0  # any encoding read as Latin-1 lands here
    return kinds


@cache
def _scripts() -> NDArray[np.int16]:
    """Give each letter and mark a rough script: its block of 128, except in the big alphabets. The rest get 0."""
    classes = character_classes()
    scripts = (1 + (np.arange(CODE_POINTS, dtype=np.int32) >> 7)).astype(np.int16)
    for first, last in ((0x1000, 0x109F), (0x1200, 0x139F), (0xA000, 0xA48F), (0xAC00, 0xD7A3)):
        scripts[first : last + 1] = scripts[first]  # Myanmar, Ethiopic, Yi, Hangul
    scripts[(classes >= HAN) & (classes <= KATAKANA)] = scripts[0x30FC] = scripts[0x4E00]  # Japanese mixes them
    scripts[(classes < MARK) | (classes > KATAKANA)] = 0
    return scripts


@kernel
def _slot(first: int, second: int) -> np.uint64:
    return np.uint64(first << 21 | second) * MULTIPLIER >> np.uint64(64 - _SLOT_BITS)


@kernel
def _count(codes: NDArray[np.uint32], seen: NDArray[np.uint8]) -> None:
    previous = 0
    for code in codes:
        for row, slot in enumerate((_slot(0, int(code)), _slot(previous, int(code)))):
            seen[row, slot] = min(seen[row, slot] + 1, 2)
        previous = int(code)


@kernel
def _count_lines(
    codes: NDArray[np.uint32], offsets: NDArray[np.int64], kinds: NDArray[np.int16], lines: NDArray[np.int32]
) -> None:
    """Count the lines that hold each hashed character (row 0), hashed pair (row 1) and kind of character (row 2)."""
    last = np.full(lines.shape, -1, np.int32)
    for line in range(len(offsets) - 1):
        previous = 0
        for code in codes[offsets[line] : offsets[line + 1]]:
            for row, slot in enumerate((_slot(0, int(code)), _slot(previous, int(code)), np.uint64(kinds[code]))):
                lines[row, slot] += last[row, slot] != line
                last[row, slot] = line
            previous = int(code)


@inner
def _shares(
    codes: NDArray[np.uint32],
    offsets: NDArray[np.int64],
    roles: NDArray[np.uint8],
    seen: NDArray[np.uint8],
    new_below: int,
    shares: NDArray[np.float64],
) -> None:
    for row in range(len(shares)):
        text = codes[offsets[row] : offsets[row + 1]]
        visible = native = new_characters = new_pairs = previous = any_role = guests = wide = telltales = 0
        was_native = False
        for code in text:
            role = roles[code]
            is_native = role == _NATIVE
            any_role |= role
            visible += role != _BLANK
            native += is_native
            new_characters += is_native & (seen[0, _slot(0, int(code))] < new_below)
            pair = seen[1, _slot(previous, int(code))]
            new_pairs += is_native & was_native & (pair & _TIMES_SEEN < new_below)
            telltales += pair >= _TELLTALE
            guests += role == _GUEST
            wide += code > 0x7F
            previous, was_native = int(code), is_native
        # Mojibake has a telltale pair in every three characters beyond ASCII, or in every two where a byte was dropped.
        is_garbled = telltales > 1 and 10 * telltales >= 3 * wide
        if telltales >= _TELLTALE_RUN and not is_garbled:  # it may be only a part of the line
            run = last = 0
            for at in range(1, len(text)):
                if seen[1, _slot(int(text[at - 1]), int(text[at]))] >= _TELLTALE:
                    run, last = run + 1 if at - last <= 3 else 1, at
                    is_garbled |= run >= _TELLTALE_RUN
        # Any script's UTF-8, read a byte at a time, repeats its lead bytes every third character. In cp874
        # those are Thai letters, which the other measures would let through.
        echoes, later = 0, text[3:]
        for at in range(len(later)):
            echoes += (later[at] == text[at]) & (text[at + 1] != text[at]) & (text[at] > 0x7F)
        is_url = False
        if visible == len(text):
            is_url = len(text) > 4 and text[0] == text[1] == text[2] == ord("w") and text[3] == ord(".")
            for at in range(min(len(text) - 2, 8)):
                is_url |= text[at] == ord(":") and text[at + 1] == ord("/") and text[at + 2] == ord("/")
        shares[row, 0] = native / max(visible, 1)
        shares[row, 1] = new_characters / (native + _SMOOTHING)
        shares[row, 2] = new_pairs / (native + _SMOOTHING)
        shares[row, 3] = echoes / (len(text) + _SMOOTHING)
        shares[row, 4] = is_url or is_garbled or any_role >= _BROKEN
        shares[row, 5] = native / max(visible - guests, 1)


def telltale_pairs(codes: Iterable[int]) -> list[str]:
    """Return what the first two bytes of these characters become when each is read as a character.

    Those two survive when a reader drops the bytes that it cannot decode, and a whole script shares a few of them.
    """
    starts = {chr(code).encode()[:2] for code in codes if code > 0x7F}
    pairs = {start.decode(encoding, "ignore") for start in starts for encoding in _SINGLE_BYTE}
    return sorted(pair for pair in pairs if len(pair) == 2)


def misread_as_ideographs(texts: Sequence[str], is_native: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Say which texts turn largely into native characters when a reading in an East Asian encoding is undone."""
    found, lengths = np.zeros(len(texts), np.bool_), np.array([len(text) for text in texts])
    for encoding in _MULTI_BYTE:
        mended = Packed.of([text.encode(encoding, "ignore").decode(errors="ignore") for text in texts])
        native = np.concatenate([[0], np.cumsum(is_native[mended.codes] & (mended.codes > 0x7FF))])
        found |= 4 * np.diff(native[mended.offsets]) > lengths
    return found
