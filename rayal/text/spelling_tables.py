"""Builds the tables of `runtime/speller.py` from one fixed release of Unicode. Stored models depend on them."""

from enum import IntEnum, auto
from functools import cache

import numpy as np
import unicodedata2
from numpy.typing import NDArray

from rayal.runtime import bonds, runs
from rayal.runtime.speller import (
    CODE_BITS,
    COENG,
    FINALS,
    FIRST_SYLLABLE,
    FIRST_VOWEL,
    JOINING_ROUNDS,
    MOST_PIECES,
    NO_FINAL,
    RANK_SHIFT,
    ROW_SHIFT,
    SUBSCRIPTS,
    SYLLABLES,
    UNSETTLED,
    Speller,
)
from rayal.runtime.weights import CODE_POINTS, PAGE
from rayal.text.characters import ALPHABETS_END, codes_by_category

_WORD_JOINER = 0x2060
_INVISIBLE = (_WORD_JOINER, 0xAD, 0xFEFF)
"""A model does not see a word joiner, a soft hyphen or a zero-width no-break space."""

_LOOK_ALIKES = {
    (0x0ECD, 0x0EB2): 0x0EB3,  # Lao AM
    (0x0EC0, 0x0EC0): 0x0EC1,  # Lao EI
    (0x17C1, 0x17B6): 0x17C4,  # Khmer OO
    (0x17C1, 0x17B8): 0x17BE,  # Khmer OE
}
"""People type these pairs for one vowel, though Unicode does not call them equivalent. Thai's are in `spelling.py`."""

_COMPATIBILITY_IDEOGRAPHS = range(0x2F800, 0x2FA20)
_IDEOGRAPHS_END = 0x40000
_LATIN_END = 0x300  # a letter before this that has no case, such as º, belongs to a Latin word or to a number
_AM = (0x0E33, 0x0EB3)
_VOWELS_DRAWN_FIRST = (0x1031, 0x1084, 0x17C1)
_OF_A_CONSONANT = ("MEDIAL", "SUBJOINED", "CONSONANT SIGN", "MUUSIKATOAN", "TRIISAP")

Decompositions = dict[int, list[int]]
Pairs = dict[tuple[int, int], int]


@cache
def speller() -> Speller:
    """Return the tables by which every newly trained model respells text."""
    decompositions = _decompositions()
    accents = _accents(decompositions)
    ranks = _ranks(accents)
    pairs = _pairs(decompositions, ranks) | _LOOK_ALIKES
    pieces: Decompositions = decompositions | {code: [] for code in _INVISIBLE}

    traits = _kinds()
    traits[list(ranks)] |= np.array(list(ranks.values()), np.uint32) << RANK_SHIFT
    traits[list(pieces)] |= np.arange(1, len(pieces) + 1, dtype=np.uint32) << ROW_SHIFT
    traits[list(_unsettled(decompositions, pairs, accents))] |= UNSETTLED
    rows = [codes + [0] * (MOST_PIECES - len(codes)) for codes in ([], *pieces.values())]
    packed_pairs = [(first << CODE_BITS | second) << CODE_BITS | joined for (first, second), joined in pairs.items()]
    return Speller(traits, np.array(rows, np.uint32), np.array(sorted(packed_pairs), np.int64))


def _decompositions() -> Decompositions:
    """Return Unicode's full canonical decompositions, but for those of Hangul's syllables."""
    syllables = range(FIRST_SYLLABLE, FIRST_SYLLABLE + SYLLABLES)
    codes = (*range(syllables.start), *range(syllables.stop, ALPHABETS_END), *_COMPATIBILITY_IDEOGRAPHS)
    candidates = filter(unicodedata2.decomposition, map(chr, codes))
    decomposed = {letter: unicodedata2.normalize("NFD", letter) for letter in candidates}
    return {ord(letter): list(map(ord, pieces)) for letter, pieces in decomposed.items() if pieces != letter}


def _accents(decompositions: Decompositions) -> set[int]:
    """Return the marks that Unicode reorders and that are a piece of some letter or symbol."""
    of_letters = (pieces for code, pieces in decompositions.items() if not _is_mark(code))
    return {piece for pieces in of_letters for piece in pieces if unicodedata2.combining(chr(piece))}


def _is_mark(code: int) -> bool:
    return unicodedata2.category(chr(code)).startswith("M")


def _marks() -> list[int]:
    """Return the combining marks. What makes an emoji of a digit is not among them."""
    codes = [*codes_by_category()["Mn"].tolist(), *codes_by_category()["Mc"].tolist()]
    return [code for code in codes if "VARIATION SELECTOR" not in unicodedata2.name(chr(code))]


def _ranks(accents: set[int]) -> dict[int, int]:
    ordered = sorted([*_marks(), *_AM], key=lambda code: (_stage(code, accents), code))
    return {code: rank for rank, code in enumerate(ordered, SUBSCRIPTS + 1)}


class _Stage(IntEnum):
    """The order of a letter's marks. It is the one in which they are mostly typed, so most text needs no change."""

    ACCENT = auto()
    OF_THE_CONSONANT = auto()
    VOWEL_DRAWN_FIRST = auto()
    VOWEL = auto()
    TONE_OR_OTHER = auto()
    FINAL = auto()
    BINDS_NEXT_LETTER = auto()


def _stage(code: int, accents: set[int]) -> _Stage:
    name = unicodedata2.name(chr(code))
    if code in accents:
        return _Stage.ACCENT
    if code in bonds.STACKERS or code in bonds.OPENERS:
        return _Stage.BINDS_NEXT_LETTER
    if any(word in name for word in _OF_A_CONSONANT):
        return _Stage.OF_THE_CONSONANT
    if code in _VOWELS_DRAWN_FIRST:
        return _Stage.VOWEL_DRAWN_FIRST
    if "VOWEL" in name and code not in _AM:
        return _Stage.VOWEL
    if code in _AM or "VISARGA" in name:
        return _Stage.FINAL
    return _Stage.TONE_OR_OTHER


def _pairs(decompositions: Decompositions, ranks: dict[int, int]) -> Pairs:
    """Return the pairs that rebuild each code point of NFC from its ordered pieces, one piece at a time."""
    rebuilt: dict[tuple[int, ...], int] = {}
    for code, pieces in decompositions.items():
        if unicodedata2.normalize("NFC", chr(code)) == chr(code):
            rebuilt.setdefault(tuple(sorted(pieces, key=lambda piece: ranks.get(piece, 0))), code)
    pairs = {}
    for ordered, code in rebuilt.items():
        first = ordered[0] if len(ordered) == 2 else rebuilt.get(ordered[:-1])
        if first is not None:
            pairs[first, ordered[-1]] = code
    return pairs


def _unsettled(decompositions: Decompositions, pairs: Pairs, accents: set[int]) -> set[int]:
    """Return the code points that may change, or change a neighbour, even where the marks are in order.

    A letter such as é is not one: it is rebuilt as it was, unless an accent follows it.
    """
    rebuilt = {code for (first, _), code in pairs.items() if first not in decompositions}
    for _ in range(JOINING_ROUNDS - 1):
        rebuilt |= {code for (first, _), code in pairs.items() if first in rebuilt}
    accented = {code for code, pieces in decompositions.items() if accents.issuperset(pieces[1:])}
    settled = {code for code in rebuilt & accented if not _is_mark(code)}
    seconds = {second for _, second in pairs}
    jamo = range(FIRST_VOWEL, NO_FINAL + FINALS)
    return (decompositions.keys() - settled) | seconds | accents | {*jamo, *_INVISIBLE, COENG}


def _kinds() -> NDArray[np.uint32]:
    kinds = np.zeros(CODE_POINTS + PAGE, np.uint32)
    for category, kind in {"Nd": runs.NUMERAL, "Lu": runs.CAPITAL, "Lt": runs.CAPITAL, "Ll": runs.SMALL}.items():
        kinds[codes_by_category()[category]] = kind
    uncased = codes_by_category()["Lo"]
    kinds[uncased[uncased >= _LATIN_END]] = runs.UNCASED
    kinds[ALPHABETS_END:_IDEOGRAPHS_END] = runs.UNCASED
    kinds[[*_marks(), *_INVISIBLE]] = runs.PASSED_OVER
    kinds[_WORD_JOINER] = runs.WORD_JOINER
    return kinds
