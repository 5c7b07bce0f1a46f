"""What each code point folds to: up to three parts, in small letters, with no compatibility form."""

from collections.abc import Iterator
from functools import cache

import numpy as np
import unicodedata2
from numpy.typing import NDArray

from rayal.runtime.speller import (
    FINALS,
    FIRST_INITIAL,
    FIRST_SYLLABLE,
    FIRST_VOWEL,
    INITIALS,
    NO_FINAL,
    SYLLABLES,
    VOWELS,
)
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
    # The last plane's code points have MARK_BIT set, so they are moved to another plane.
    table[MARK_BIT:] += (0 if version == OLD_FOLD_VERSION else _UNUSED_PLANE) - MARK_BIT
    for character in _characters_that_may_fold():
        parts = _parts(unicodedata2.normalize("NFKD", character).casefold())
        if len(parts) <= _MOST_PARTS or version == OLD_FOLD_VERSION:
            table[ord(character)] = sum(part << BITS * at for at, part in enumerate(parts[:_MOST_PARTS]))
    table[FIRST_SYLLABLE : FIRST_SYLLABLE + SYLLABLES] = _parts_of_hangul()
    table[0xFE00:0xFE10] = table[0xE0100:0xE01F0] = 0  # variation selectors
    return table


def _characters_that_may_fold() -> Iterator[str]:
    """Yield the assigned characters, less Hangul's syllables and those with neither a case nor a decomposition."""
    for category, codes in codes_by_category().items():
        if category in ("Cn", "Co", "Cs"):
            continue
        for character in map(chr, codes.tolist()):
            is_plain = category in _CASELESS and unicodedata2.normalize("NFKD", character) == character
            if not is_plain and not "\uac00" <= character <= "\ud7a3":
                yield character


def _parts_of_hangul() -> NDArray[np.int64]:
    """Return the initial, the vowel and any final of each syllable, which Unicode gives by arithmetic."""
    initials, vowels, finals = np.unravel_index(np.arange(SYLLABLES), (INITIALS, VOWELS, FINALS))
    final_codes = np.where(finals > 0, NO_FINAL + finals, 0)
    return (FIRST_INITIAL + initials) | (FIRST_VOWEL + vowels) << BITS | final_codes << 2 * BITS


def _parts(folded: str) -> list[int]:
    """Return the code points that count: every digit as 0, a mark with MARK_BIT, and no spacing or control."""
    parts = []
    for character in folded:
        category = unicodedata2.category(character)
        if category == "Nd":
            parts.append(ord("0"))
        elif category not in ("Cf", "Cc") and not character.isspace():
            parts.append(ord(character) | (MARK_BIT if category[0] == "M" else 0))
    return parts
