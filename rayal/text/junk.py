"""The junk filter says whether a line is written the way the labelled text is.

A model is least sure of what it has never seen, so without it junk would top every batch.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from rayal.compiled import inner, kernel, read_only
from rayal.text.characters import CODE_POINTS, HAN, KATAKANA, MARK, SPACE, character_classes
from rayal.text.packed import Packed

_MAIN_SCRIPT_SHARE = 0.2
_SLOT_BITS = 18
_SMOOTHING = 10  # keeps one odd pair from condemning a short line
_BLANK, _FOREIGN, _NATIVE, _BROKEN = 0, 1, 2, 4


@dataclass(frozen=True)
class JunkFilter:
    """Records what the labelled text holds, and how far its own lines stray from that."""

    scripts: NDArray[np.int64]
    seen: NDArray[np.uint8]
    """Whether each hashed character (row 0) and pair of characters (row 1) was seen in 0, 1 or more places."""
    limits: NDArray[np.float64]
    """A line's least share in the main scripts, then its greatest share of new characters, new pairs and echoes."""

    def __post_init__(self) -> None:
        if self.seen.shape != (2, 1 << _SLOT_BITS) or self.seen.dtype != np.uint8 or self.limits.shape != (4,):
            raise ValueError("the junk filter's arrays have the wrong shape")

    @classmethod
    def learn(cls, texts: Packed) -> JunkFilter:
        used = _scripts()[texts.codes]
        counts = np.bincount(used[used > 0], minlength=1)
        scripts = np.flatnonzero(counts >= max(min(_MAIN_SCRIPT_SHARE * counts.sum(), counts.max()), 1))
        seen = np.zeros((2, 1 << _SLOT_BITS), np.uint8)
        _count(texts.codes, seen)
        # What was seen once would have been new, had its own line been held out.
        shares = cls(scripts, seen, np.zeros(4))._measure(texts, new_below=2)
        least = np.clip(np.quantile(shares[:, 0], 0.02), 0.2, 0.5) if len(scripts) else 0.0
        return cls(scripts, seen, np.array([least, *1.5 * np.quantile(shares[:, 1:4], 0.99, axis=0) + 0.1]))

    def junk(self, texts: Packed) -> NDArray[np.bool_]:
        shares = self._measure(texts, new_below=1)
        return np.asarray((shares[:, 0] < self.limits[0]) | (shares[:, 1:] > [*self.limits[1:], 0]).any(axis=1))

    def _measure(self, texts: Packed, new_below: int) -> NDArray[np.float64]:
        shares = np.empty((len(texts), 5))
        _shares(texts.codes, texts.offsets, read_only(self._roles), read_only(self.seen), new_below, shares)
        return shares

    @cached_property
    def _roles(self) -> NDArray[np.uint8]:
        roles = np.full(CODE_POINTS, _FOREIGN, np.uint8)
        roles[character_classes() == SPACE] = _BLANK
        roles[np.isin(_scripts(), self.scripts)] = _NATIVE
        roles[0x80:0xA0] = roles[0xFFFD] = _BROKEN  # only a wrong decoding leaves these in prose
        return roles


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
    return np.uint64(first << 21 | second) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(64 - _SLOT_BITS)


@kernel
def _count(codes: NDArray[np.uint32], seen: NDArray[np.uint8]) -> None:
    previous = 0
    for code in codes:
        for row, slot in enumerate((_slot(0, int(code)), _slot(previous, int(code)))):
            seen[row, slot] = min(seen[row, slot] + 1, 2)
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
        visible = native = new_characters = new_pairs = previous = any_role = 0
        was_native = False
        for code in text:
            role = roles[code]
            is_native = role == _NATIVE
            any_role |= role
            visible += role != _BLANK
            native += is_native
            new_characters += is_native & (seen[0, _slot(0, int(code))] < new_below)
            new_pairs += is_native & was_native & (seen[1, _slot(previous, int(code))] < new_below)
            previous, was_native = int(code), is_native
        # UTF-8 read a byte at a time repeats its lead bytes every third character, and in cp874
        # those are Thai letters, which the other measures would let through.
        echoes, later = 0, text[3:]
        for at in range(len(later)):
            echoes += (later[at] == text[at]) & (text[at + 1] != text[at]) & (text[at] > 0x7F)
        is_url = False
        if visible == len(text):
            for at in range(min(len(text) - 2, 8)):
                is_url |= text[at] == ord(":") and text[at + 1] == ord("/") and text[at + 2] == ord("/")
        shares[row, 0] = native / max(visible, 1)
        shares[row, 1] = new_characters / (native + _SMOOTHING)
        shares[row, 2] = new_pairs / (native + _SMOOTHING)
        shares[row, 3] = echoes / (len(text) + _SMOOTHING)
        shares[row, 4] = is_url or any_role >= _BROKEN
