"""Builds the tables of `runtime/terms.py` from one fixed release of Unicode. Users' indexes depend on them."""

from functools import cache

import numpy as np
import unicodedata2
from numpy.typing import NDArray

from rayal.runtime import bonds
from rayal.runtime.speller import MOST_PIECES
from rayal.runtime.tables import FoldTables
from rayal.runtime.terms import FIRST_CHANGED, UNCHANGED
from rayal.runtime.weights import CODE_POINTS
from rayal.text.characters import ALPHABETS_END, codes_by_category, paged

_UNSEEN = (0xAD, 0x200C, 0x200D, 0x2060, 0xFEFF, 0x20E3, *range(0xFE00, 0xFE10), *range(0xE0100, 0xE01F0))
"""A soft hyphen, the joiners, a keycap and the variation selectors neither belong to a term nor end one."""
_KEPT = (0x0E33, 0x0EB3)
"""Unicode would take Thai and Lao AM apart."""
_TURKISH_I = {0x130: "i", 0x131: "i"}
_IDEOGRAPHS_END = 0x40000


@cache
def fold_tables() -> FoldTables:
    """Return the tables by which text is folded for search."""
    changes = _changes()
    rows = _is_of_word() * np.uint16(UNCHANGED)
    rows[list(changes)] = FIRST_CHANGED + np.arange(len(changes))
    padded = "".join(folded.ljust(MOST_PIECES, "\0") for folded in [""] * FIRST_CHANGED + list(changes.values()))
    fold_pages, fold_rows = paged(rows)
    return FoldTables(fold_pages, fold_rows, np.array(list(map(ord, padded)), np.uint32))


def folded_word(word: str) -> str:
    """Return a word without its case and width, or nothing if it holds a sign that would end a term."""
    folded = word.translate(_changes())
    return "" if folded.translate(_word_codes()) else folded


@cache
def _word_codes() -> dict[int, None]:
    return dict.fromkeys(np.flatnonzero(_is_of_word()).tolist())


@cache
def _is_of_word() -> NDArray[np.bool_]:
    is_of_word = np.zeros(CODE_POINTS, np.bool_)
    for category, codes in codes_by_category().items():
        is_of_word[codes] = category[0] in "LMN"
    is_of_word[ALPHABETS_END:_IDEOGRAPHS_END] = True
    is_of_word[list(bonds.DRAWN_ON_THE_LAST)] = True
    return is_of_word


@cache
def _changes() -> dict[int, str]:
    """Return what each code point of a word becomes, if that differs. One that would grow too long stays as it is."""
    is_of_word = _is_of_word()
    changes = {}
    for letter in map(chr, np.flatnonzero(is_of_word[:ALPHABETS_END]).tolist()):
        if ord(letter) in _KEPT or (unicodedata2.category(letter) == "Lo" and not unicodedata2.decomposition(letter)):
            continue
        plain = unicodedata2.normalize("NFKC", letter)
        folded = unicodedata2.normalize("NFKC", "".join(map(_without_case, plain)))
        is_word = all(is_of_word[ord(piece)] for piece in folded)
        if folded != letter and is_word and len(unicodedata2.normalize("NFD", folded)) <= MOST_PIECES:
            changes[ord(letter)] = folded
    return changes | _TURKISH_I | dict.fromkeys(_UNSEEN, "")


def _without_case(letter: str) -> str:
    """Return a letter's small form. A capital newer than this Python is looked up by name, so all Pythons agree."""
    if letter.lower() != letter or unicodedata2.category(letter) != "Lu":
        return letter.casefold()
    try:
        return unicodedata2.lookup(unicodedata2.name(letter).replace("CAPITAL", "SMALL"))
    except KeyError:
        return letter
