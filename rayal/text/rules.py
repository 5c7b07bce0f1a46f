"""A dictionary and the built-in rules, as a user states them. `runtime/rules.py` applies them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import product
from typing import Any

import numpy as np
import unicodedata2
from numpy.typing import NDArray

from rayal.compiled import kernel
from rayal.runtime import bonds, rules, weights
from rayal.runtime.rules import BUILT_IN, RuleData, Ruler
from rayal.runtime.weights import CODE_POINTS
from rayal.text.characters import character_classes, codes_by_category, paged
from rayal.text.packed import Packed

DICTIONARY = "dictionary"
"""This is the dictionary's name among the rules that are on."""

_OTHER_SPELLING = re.compile("\u0e4d([\u0e48-\u0e4b]?)\u0e32|(?<!\u0e40)\u0e40\u0e40(?!\u0e40)")
_TWO_SPELLINGS = re.compile("([\u0e48-\u0e4b]?\u0e33|\u0e41)")
_MOST_MIXED = 4  # an entry with more such vowels is matched only where they are all spelt one way
_LEADING_VOWELS, _FOLLOWING_VOWELS = "เแโใไ\u200d", "ะาๅ"
_JAPANESE = ("HIRAGANA", "KATAKANA", "KATAKANA-HIRAGANA", "IDEOGRAPHIC")
_KERNELS: dict[object, Any] = {loop: kernel(loop) for loop in (rules.build_trie, rules.settle)}


class BadEntryError(ValueError):
    """The dictionary's entry at this place cannot be used."""

    def __init__(self, place: int, cause: str, remedy: str) -> None:
        super().__init__(f"In the dictionary, {cause}. {remedy}.")
        self.place, self.cause, self.remedy = place, cause, remedy


class Rules:
    """A dictionary of words to cut a stated way, and the built-in rules that are on.

    A dictionary entry is a string, which stays whole, or the list of tokens that it is cut into.
    `built_in` holds names from `BUILT_IN`, or "all".
    """

    def __init__(self, dictionary: Iterable[str | Sequence[str]] = (), built_in: Iterable[str] = ()) -> None:
        if isinstance(dictionary, str) or isinstance(built_in, str):
            raise TypeError("Rules takes lists, not a string. Put the string in a list.")
        asked = set(built_in)
        if unknown := sorted(asked - {*BUILT_IN, "all"}):
            raise ValueError(f"There is no rule named {unknown[0]!r}. Choose from {', '.join(BUILT_IN)}, or all.")
        self.built_in = tuple(name for name in BUILT_IN if name in asked or "all" in asked)
        entries: dict[str, tuple[str, ...]] = {}
        for place, entry in enumerate(dictionary):
            tokens = tuple(map(usual_spelling, [entry] if isinstance(entry, str) else entry))
            if not tokens or not all(tokens):
                raise BadEntryError(place, f"the entry {list(tokens)} has an empty token", "Remove it")
            if len(tokens) > 1 and _cuts_a_cluster(tokens):
                raise BadEntryError(place, f"the entry {'|'.join(tokens)} parts a mark from its letter", "Move the cut")
            if entries.setdefault(word := "".join(tokens), tokens) != tokens:
                raise BadEntryError(place, f"{word!r} is cut in two ways", "Keep one of them")
        self.dictionary = tuple(entries[word] for word in sorted(entries))

    @property
    def names(self) -> list[str]:
        """These are the names of the rules that are on."""
        return [DICTIONARY] * bool(self.dictionary) + list(self.built_in)

    def __bool__(self) -> bool:
        return bool(self.dictionary or self.built_in)

    def __getstate__(self) -> dict[str, object]:
        """What is worked out from the rules stays behind when they are sent to a worker."""
        return {"built_in": self.built_in, "dictionary": self.dictionary}

    def data(self) -> RuleData:
        """Return the rules as the runtime reads them, with each entry in all its spellings."""
        entries = [spelt for entry in self.dictionary for form in _forms(entry) for spelt in _spellings(form)]
        tokens = Packed.of([token for entry in entries for token in entry])
        breaks = np.zeros(len(tokens.codes), np.bool_)
        breaks[tokens.offsets[1:] - 1] = True
        offsets = tokens.offsets[np.cumsum([0, *map(len, entries)])]
        is_on = np.array([name in self.built_in for name in BUILT_IN])
        return RuleData(*paged(_kinds("script" in self.built_in)), tokens.codes, breaks, offsets, is_on)

    def apply(self, texts: Packed, breaks: NDArray[np.bool_]) -> None:
        """Change `breaks`, which has an entry for each code point, in place."""
        if self:
            self._ruler.apply(texts.codes, texts.offsets, texts.decisions(), breaks)

    @cached_property
    def _ruler(self) -> Ruler:
        return Ruler(self.data(), lambda loop, *arrays: _KERNELS[loop](*arrays))


def usual_spelling(text: str) -> str:
    """Return the text with SARA AM for NIKHAHIT and SARA AA, and SARA AE for two SARA E."""
    if "\u0e4d" not in text and "\u0e40\u0e40" not in text:
        return text
    return _OTHER_SPELLING.sub(lambda found: "\u0e41" if found[1] is None else found[1] + "\u0e33", text)


def _forms(entry: tuple[str, ...]) -> list[tuple[str, ...]]:
    """Return the entry as it was typed, composed and decomposed, without repeats."""
    composed = tuple(unicodedata2.normalize("NFC", token) for token in entry)
    decomposed = tuple(unicodedata2.normalize("NFD", token) for token in entry)
    return list(dict.fromkeys([entry, composed, decomposed]))


def _spellings(entry: tuple[str, ...]) -> Iterator[Sequence[str]]:
    if not any(map(_TWO_SPELLINGS.search, entry)):
        yield entry
        return
    split = [_TWO_SPELLINGS.split(token) for token in entry]
    vowels = [vowel for pieces in split for vowel in pieces[1::2]]
    choices = [
        (one, *["\u0e40\u0e40"] * 2) if one == "\u0e41" else (one, f"\u0e4d{one[:-1]}\u0e32", f"{one[:-1]}\u0e4d\u0e32")
        for one in vowels
    ]
    for chosen in dict.fromkeys(product(*choices) if len(vowels) <= _MOST_MIXED else zip(*choices, strict=True)):
        spelt = iter(chosen)
        yield ["".join(next(spelt) if at % 2 else piece for at, piece in enumerate(pieces)) for pieces in split]


def _cuts_a_cluster(tokens: Sequence[str]) -> bool:
    ends = np.cumsum([len(token) for token in tokens[:-1]])
    return not Packed.of(["".join(tokens)]).decisions()[ends - 1].all()


@cache
def _kinds(with_scripts: bool) -> NDArray[np.uint32]:
    """Return the kind of every code point."""
    classes, table = character_classes(), np.zeros((4, CODE_POINTS), np.uint8)
    signs, sorts, flags, scripts = (table[byte] for byte in (rules.SIGN, rules.SORT, rules.FLAGS, rules.SCRIPT))
    digits = codes_by_category()["Nd"]
    signs[digits] = [1 + bool(unicodedata2.decimal(chr(code))) for code in digits.tolist()]
    signs[0x21:0x7F] = range(0x21, 0x7F)
    signs[list(map(ord, rules.NUMBER_SIGNS))] = list(rules.NUMBER_SIGNS.values())
    by_class = np.zeros((2, weights.CLASSES), np.uint8)
    for sort, flag, own in (
        ("a", rules.SPACED, [weights.UPPER, weights.LOWER]),
        ("c", 0, [weights.HAN, weights.HIRAGANA, weights.KATAKANA]),
        ("l", 0, [weights.LETTER, weights.MODIFIER]),
        ("m", rules.ON_THE_LAST, [weights.MARK]),
        ("0", rules.SPACED, [weights.DIGIT]),
        ("\0", rules.BLANK, [weights.WHITE_SPACE]),
    ):
        by_class[:, own] = [[ord(sort)], [flag]]
    sorts[:], flags[:] = by_class[:, classes]
    sorts[drawn := list(bonds.DRAWN_ON_THE_LAST)], flags[drawn] = ord("m"), rules.ON_THE_LAST
    sorts[[ord("_"), ord("#"), ord("＃"), ord("ー"), ord("々")]] = list(b"0##cc")
    flags[list(map(ord, _LEADING_VOWELS))] |= rules.HOLDS_NEXT
    flags[list(map(ord, _FOLLOWING_VOWELS))] |= rules.HOLDS_LAST
    if with_scripts:
        numbers = {"MODIFIER": 0, "CJK": 1}
        scripts[sorts == ord("c")] = numbers["CJK"]
        for code in np.flatnonzero((sorts == ord("a")) | (sorts == ord("l"))).tolist():
            name = unicodedata2.name(unicodedata2.normalize("NFKC", chr(code))[0], "?").split()[0]
            scripts[code] = numbers.setdefault("CJK" if name in _JAPANESE else name, 2 + len(numbers) % 254)
    return np.ascontiguousarray(table.T).view("<u4").reshape(-1)
