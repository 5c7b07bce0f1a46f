"""A folded key is a hash that is equal for texts that differ only in how they were typed.

It ignores letter case, compatibility forms, spacing, zero-width marks, which digits a number
has, repeated characters, the order of combining marks, NIKHAHIT + SARA AA typed for SARA AM,
and two SARA E typed for SARA AE. Stored text is never folded.
"""

import unicodedata
from functools import cache

import numpy as np
from numpy.typing import NDArray

from rayal.compiled import inner
from rayal.text.characters import CODE_POINTS, codes_by_category
from rayal.text.hashing import scramble
from rayal.text.packed import Packed

FOLD_VERSION = 1
"""Models store keys, so a change to what folds together needs a new number."""

_SARA_E, _SARA_AE = 0x0E40, 0x0E41
_CASELESS = ("Lo", "So", "Sm")
_BITS = 21
_MARK_BIT = 1 << 20  # a folded code point fits in the 20 bits below
_ONE = (1 << _BITS) - 1
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def folded_keys(texts: Packed) -> NDArray[np.uint64]:
    keys = np.empty(len(texts), np.uint64)
    _fold(texts.codes, texts.offsets, _fold_table(), keys)
    return keys


@cache
def _fold_table() -> NDArray[np.int64]:
    """Map each code point to up to three folded ones, of 21 bits each. A zero drops it."""
    table = np.arange(CODE_POINTS, dtype=np.int64)
    table &= _MARK_BIT - 1
    for category, codes in codes_by_category().items():
        for character in () if category in ("Cn", "Co", "Cs") else map(chr, codes.tolist()):
            plain = category in _CASELESS and unicodedata.is_normalized("NFKD", character)
            if not plain and not "\uac00" <= character <= "\ud7a3":
                table[ord(character)] = _entry(unicodedata.normalize("NFKD", character).casefold())
    syllable = np.arange(0xD7A4 - 0xAC00)  # Hangul decomposes by arithmetic
    final = np.where(syllable % 28, 0x11A7 + syllable % 28, 0)
    table[0xAC00:0xD7A4] = 0x1100 + syllable // 588 | (0x1161 + syllable % 588 // 28) << _BITS | final << 2 * _BITS
    table[0xFE00:0xFE10] = table[0xE0100:0xE01F0] = 0  # variation selectors
    return table


def _entry(folded: str) -> int:
    parts = []
    for character in folded:
        category = unicodedata.category(character)
        if category == "Nd":
            parts.append(ord("0"))
        elif category not in ("Cf", "Cc") and not character.isspace():
            parts.append(ord(character) | (_MARK_BIT if category[0] == "M" else 0))
    return sum(part << _BITS * index for index, part in enumerate(parts[:3]))


@inner
def _absorb(part: int, key: np.uint64, cluster: np.uint64, last: np.uint64) -> tuple[np.uint64, np.uint64, np.uint64]:
    """A cluster is a base and the *set* of its marks, so their order and doubling are lost.

    Masks stand in for branches, which Thai's marks would make unpredictable.
    """
    is_mark = np.uint64(-(part >> 20))
    stays = is_mark | np.uint64(-np.int64(cluster == last))
    key = key & stays | (key ^ key >> np.uint64(29)) * _MULTIPLIER + cluster & ~stays
    marked = cluster | np.uint64(1) << np.uint64(20 + np.uint32(part) % np.uint32(43))
    return key, marked & is_mark | np.uint64(part) & ~is_mark, last & is_mark | cluster & ~is_mark


@inner
def _fold(
    codes: NDArray[np.uint32], offsets: NDArray[np.int64], table: NDArray[np.int64], keys: NDArray[np.uint64]
) -> None:
    for row in range(len(keys)):
        key, cluster, last = np.uint64(0), np.uint64(0), np.uint64(0)
        for code in codes[offsets[row] : offsets[row + 1]]:
            entry = table[code]
            if (entry ^ _SARA_E) | (np.int64(cluster) ^ _SARA_E) == 0:
                cluster = np.uint64(_SARA_AE)
                continue
            while entry:
                key, cluster, last = _absorb(entry & _ONE, key, cluster, last)
                entry >>= _BITS
        keys[row] = scramble(_absorb(0, key, cluster, last)[0])
