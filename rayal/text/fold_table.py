"""What each code point folds to: up to three parts, in small letters, with no compatibility form."""

from functools import cache

import numpy as np
import unicodedata2
from numpy.typing import NDArray

from rayal.runtime.weights import CODE_POINTS
from rayal.text.characters import codes_by_category

OLD_FOLD_VERSION, FOLD_VERSION = 1, 2
"""Models store keys, so a change to what folds together needs a new number."""

BITS = 21
ONE_PART = (1 << BITS) - 1
MARK_BIT = 1 << 20  # a folded code point fits in the 20 bits below

_CASELESS = ("Lo", "So", "Sm")
_MOST_PARTS = 3
_UNUSED_PLANE = 0xD0000


@cache
def fold_table(version: int) -> NDArray[np.int64]:
    """Map each code point to its parts, of BITS bits each. A zero drops it.

    Version 1 cuts a longer form short, and takes the last plane for the first. Both merge different characters.
    """
    table = np.arange(CODE_POINTS, dtype=np.int64)
    table[MARK_BIT:] += (0 if version == OLD_FOLD_VERSION else _UNUSED_PLANE) - MARK_BIT
    for category, codes in codes_by_category().items():
        for character in () if category in ("Cn", "Co", "Cs") else map(chr, codes.tolist()):
            plain = category in _CASELESS and unicodedata2.normalize("NFKD", character) == character
            if not plain and not "\uac00" <= character <= "\ud7a3":
                parts = _parts(unicodedata2.normalize("NFKD", character).casefold())
                if len(parts) <= _MOST_PARTS or version == OLD_FOLD_VERSION:
                    table[ord(character)] = sum(part << BITS * at for at, part in enumerate(parts[:_MOST_PARTS]))
    syllable = np.arange(0xD7A4 - 0xAC00)  # Hangul decomposes by arithmetic
    final = np.where(syllable % 28, 0x11A7 + syllable % 28, 0)
    table[0xAC00:0xD7A4] = 0x1100 + syllable // 588 | (0x1161 + syllable % 588 // 28) << BITS | final << 2 * BITS
    table[0xFE00:0xFE10] = table[0xE0100:0xE01F0] = 0  # variation selectors
    return table


def _parts(folded: str) -> list[int]:
    parts = []
    for character in folded:
        category = unicodedata2.category(character)
        if category == "Nd":
            parts.append(ord("0"))
        elif category not in ("Cf", "Cc") and not character.isspace():
            parts.append(ord(character) | (MARK_BIT if category[0] == "M" else 0))
    return parts
