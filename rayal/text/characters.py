"""What rayal knows about a code point, whatever the script. It comes from one fixed release of Unicode."""

from functools import cache
from typing import TypeVar

import numpy as np
import unicodedata2
from numpy.typing import NDArray

from rayal.runtime import bonds
from rayal.runtime.weights import (
    CODE_POINTS,
    DIGIT,
    FLAG_HALF,
    HAN,
    HIRAGANA,
    JOINER,
    KATAKANA,
    LETTER,
    LOWER,
    MARK,
    MODIFIER,
    OTHER,
    PAGE,
    PICTOGRAPH,
    PUNCTUATION,
    SYMBOL,
    UPPER,
    WHITE_SPACE,
)

T = TypeVar("T", bound=np.generic)

ALPHABETS_END = 0x20000
"""Above this code point there are only ideographs, tags, variation selectors and private use."""

_BY_CATEGORY = {"Lu": UPPER, "Lt": UPPER, "Ll": LOWER, "Lm": MODIFIER, "Lo": LETTER}
_BY_MAJOR_CATEGORY = {"N": DIGIT, "P": PUNCTUATION, "S": SYMBOL, "M": MARK}
_LETTER_RANGES = (
    (0x3041, 0x309F, HIRAGANA),
    (0x30A0, 0x30FF, KATAKANA),
    (0xFF66, 0xFF9D, KATAKANA),
    (0x3400, 0x9FFF, HAN),
    (0xF900, 0xFAFF, HAN),
)
_RANGES = (
    (0x2194, 0x21AA, PICTOGRAPH),
    (0x2300, 0x23FF, PICTOGRAPH),
    (0x25A0, 0x2767, PICTOGRAPH),
    (0x2794, 0x27BF, PICTOGRAPH),
    (0x2B00, 0x2BFF, PICTOGRAPH),
    (0x1F000, 0x1FAFF, PICTOGRAPH),
    (0x200D, 0x200D, JOINER),
    (0x1F1E6, 0x1F1FF, FLAG_HALF),
    (0x1F3FB, 0x1F3FF, MARK),  # skin tones
    (0x20000, 0x3FFFF, HAN),
    (0xE0020, 0xE007F, MARK),  # the tags that spell a region's flag
    (0xE0100, 0xE01EF, MARK),  # variation selectors
)


@cache
def character_classes() -> NDArray[np.uint8]:
    """Return the class of every code point."""
    table = np.zeros(CODE_POINTS, np.uint8)
    for category, codes in codes_by_category().items():
        table[codes] = _BY_CATEGORY.get(category) or _BY_MAJOR_CATEGORY.get(category[0], OTHER)
        if category[0] == "Z" or category == "Cc":
            table[[code for code in codes.tolist() if chr(code).isspace()]] = WHITE_SPACE
    for first, last, kind in _LETTER_RANGES:
        block = table[first : last + 1]
        block[block == LETTER] = kind
    for first, last, kind in _RANGES:
        table[first : last + 1] = kind
    return table


@cache
def bonded_classes() -> NDArray[np.uint8]:
    """Return the class of every code point, plus the flag of any bond that it has."""
    table = character_classes().copy()
    table[list(bonds.DRAWN_ON_THE_LAST)] |= bonds.BOND_BEFORE
    table[list(bonds.STACKERS | bonds.PREFIXES)] |= bonds.BOND_AFTER
    table[list(bonds.OPENERS)] |= bonds.OPENS
    table[list(bonds.CLOSERS)] |= bonds.CLOSES
    return table


@cache
def codes_by_category() -> dict[str, NDArray[np.int64]]:
    """Return the code points below ALPHABETS_END, by Unicode general category."""
    names = "".join(map(unicodedata2.category, map(chr, range(ALPHABETS_END))))
    categories = np.frombuffer(names.encode(), np.uint16)  # each name of two letters, as one number
    distinct = np.flatnonzero(np.bincount(categories)).astype(np.uint16)
    return {category.tobytes().decode(): np.flatnonzero(categories == category) for category in distinct}


def paged(table: NDArray[T]) -> tuple[NDArray[np.uint16], NDArray[T]]:
    """Return a table of every code point as the number of each page, and the distinct pages. One more is the edge's."""
    pages: dict[bytes, int] = {}
    blocks = [*table.reshape(-1, PAGE), np.zeros(PAGE, table.dtype)]
    numbers = [pages.setdefault(block.tobytes(), len(pages)) for block in blocks]
    return np.array(numbers, np.uint16), np.frombuffer(b"".join(pages), table.dtype).reshape(-1, PAGE)
