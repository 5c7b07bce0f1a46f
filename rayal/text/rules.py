"""A dictionary and the built-in rules, as a user states them. `runtime/rules.py` applies them."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property
from itertools import islice, pairwise
from os.path import commonprefix

import numpy as np
import unicodedata2
from numpy.typing import NDArray

from rayal.compiled import entry as kernel_entry
from rayal.compiled.bundles import Indexed
from rayal.runtime import bonds, patterns, rules, weights
from rayal.runtime.bundles import blank
from rayal.runtime.network import stream_of, text_of
from rayal.runtime.rules import AS_FOLDED, AS_TYPED, BUILT_IN
from rayal.runtime.tables import RuleTables
from rayal.runtime.tokenizer import letters_of
from rayal.runtime.weights import CODE_POINTS, EDGE
from rayal.text.characters import character_classes, codes_by_category, paged
from rayal.text.packed import Packed
from rayal.text.spelling_tables import speller
from rayal.text.term_tables import folded_word

Entry = tuple[str, ...]

DICTIONARY = "dictionary"
"""This is the dictionary's name among the rules that are on."""

_LEADING_VOWELS, _FOLLOWING_VOWELS = "เแโใไ\u200d", "ะาๅ"
_JAPANESE = ("HIRAGANA", "KATAKANA", "KATAKANA-HIRAGANA", "IDEOGRAPHIC")

_fill_trie: Callable[[Indexed[RuleTables]], None] = kernel_entry(rules.fill_trie)  # type: ignore[assignment]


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
        self.dictionary = _checked([(entry,) if isinstance(entry, str) else tuple(entry) for entry in dictionary])

    @property
    def names(self) -> list[str]:
        """These are the names of the rules that are on."""
        return [DICTIONARY, *self.built_in] if self.dictionary else list(self.built_in)

    def __bool__(self) -> bool:
        return bool(self.dictionary or self.built_in)

    def __getstate__(self) -> dict[str, object]:
        """What is worked out from the rules stays behind when they are sent to a worker."""
        return {"built_in": self.built_in, "dictionary": self.dictionary}

    def stored_tables(self) -> RuleTables:
        """Return the rules as a package stores them, with the trie not yet filled."""
        if not self:
            return blank(RuleTables)
        uses = _uses_of_entries(self.dictionary)
        tokens = Packed.of([token for entry in uses for token in entry])
        breaks = np.zeros(len(tokens.codes), np.bool_)
        breaks[tokens.offsets[1:] - 1] = True
        kind_pages, kinds = paged(_kinds("script" in self.built_in))
        return RuleTables(
            built_in=sum(1 << BUILT_IN.index(name) for name in self.built_in),
            kind_pages=kind_pages,
            kinds=kinds,
            entry_codes=tokens.codes,
            entry_breaks=breaks,
            entry_offsets=tokens.offsets[np.cumsum([0, *map(len, uses)])].astype(np.int32),
            entry_uses=np.array(list(uses.values()), np.uint8),
            trie=np.zeros(2 << (_count_of_prefixes(uses) * 3 // 2 + 1).bit_length(), np.int64),
        )

    @cached_property
    def tables(self) -> RuleTables:
        """These are the rules as the kernel reads them."""
        tables = self.stored_tables()
        if self.dictionary:
            _fill_trie(Indexed(tables))
        return tables


def _checked(typed: Sequence[Entry]) -> tuple[Entry, ...]:
    """Return the distinct entries as a newly trained model sees them, or refuse one that cannot be used."""
    for place, tokens in enumerate(typed):
        if not tokens or not all(tokens):
            raise BadEntryError(place, f"the entry {list(tokens)} has an empty token", "Remove it")
        if len(tokens) > 1 and _cuts_a_cluster(tokens):
            raise BadEntryError(place, f"the entry {'|'.join(tokens)} parts a mark from its letter", "Move the cut")
    entries: dict[str, Entry] = {}
    for place, tokens in enumerate(_as_seen(typed)):
        word = "".join(tokens)
        if entries.setdefault(word, tokens) != tokens:
            raise BadEntryError(place, f"{word!r} is cut in two ways", "Keep one of them")
    return tuple(entries[word] for word in sorted(entries) if word)


def _uses_of_entries(dictionary: Sequence[Entry]) -> dict[Entry, int]:
    """Return each entry as it is spelt for text as typed and for folded text, with a bit for each of those uses.

    Folding parts a text at whatever is not of a word, so an entry that holds such a sign has no folded form.
    """
    foldable = filter(all, (tuple(map(folded_word, entry)) for entry in dictionary))
    folded = {"".join(entry): entry for entry in _as_seen(list(foldable)) if entry}
    uses = dict.fromkeys(dictionary, 1 << AS_TYPED)
    for entry in folded.values():
        uses[entry] = uses.get(entry, 0) | 1 << AS_FOLDED
    return uses


def _count_of_prefixes(entries: Iterable[Entry]) -> int:
    """Return how many edges the entries' trie has."""
    words = sorted(map("".join, entries))
    return sum(len(word) - len(commonprefix([before, word])) for before, word in pairwise(["", *words]))  # noqa: RUF071


def _as_seen(entries: Sequence[Entry]) -> list[Entry]:
    """Return the entries as a newly trained model sees them, less any token of which it sees nothing."""
    if not entries:
        return []
    tokens = [token for entry in entries for token in entry]
    stream, places = stream_of(tokens)
    letters, firsts = letters_of(stream, speller())
    whole = text_of(letters % np.uint32(EDGE))
    lengths = np.array(list(map(len, tokens)))
    starts = places[np.cumsum(lengths) - lengths]
    bounds = zip(firsts[starts].tolist(), firsts[starts + lengths].tolist(), strict=True)
    seen_tokens = (whole[start:end] for start, end in bounds)
    return [tuple(filter(None, islice(seen_tokens, len(entry)))) for entry in entries]


def _cuts_a_cluster(tokens: Sequence[str]) -> bool:
    ends = np.cumsum([len(token) for token in tokens[:-1]])
    return not Packed.of(["".join(tokens)]).decisions()[ends - 1].all()


@cache
def _kinds(with_scripts: bool) -> NDArray[np.uint32]:
    """Return the kind of every code point, whose four bytes `runtime/patterns.py` describes."""
    sorts, flags = _sorts_and_flags()
    scripts = _scripts(sorts) if with_scripts else np.zeros(CODE_POINTS, np.uint8)
    return np.stack([_signs(), sorts, flags, scripts], axis=1).view("<u4").reshape(-1)


def _signs() -> NDArray[np.uint8]:
    signs = np.zeros(CODE_POINTS, np.uint8)
    digits = codes_by_category()["Nd"]
    signs[digits] = patterns.OTHER_DIGIT
    signs[[code for code in digits.tolist() if unicodedata2.decimal(chr(code)) == 0]] = patterns.OTHER_ZERO
    signs[0x21:0x7F] = list(bytes(range(0x21, 0x7F)).lower())
    signs[list(map(ord, patterns.NUMBER_SIGNS))] = list(patterns.NUMBER_SIGNS.values())
    return signs


def _sorts_and_flags() -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    sort_of_class = np.zeros(weights.CLASSES, np.uint8)
    flag_of_class = np.zeros(weights.CLASSES, np.uint8)
    for sort, flag, classes in (
        (patterns.CASED, rules.SPACED, [weights.UPPER, weights.LOWER]),
        (patterns.KANA_OR_IDEOGRAPH, 0, [weights.HAN, weights.HIRAGANA, weights.KATAKANA]),
        (patterns.OTHER_LETTER, 0, [weights.LETTER, weights.MODIFIER]),
        (patterns.COMBINING, rules.ON_THE_LAST, [weights.MARK]),
        (patterns.DIGIT_OR_UNDERSCORE, rules.SPACED, [weights.DIGIT]),
        (0, rules.BLANK, [weights.WHITE_SPACE]),
    ):
        sort_of_class[classes] = sort
        flag_of_class[classes] = flag
    sorts = sort_of_class[character_classes()]
    flags = flag_of_class[character_classes()]

    like_marks = list(bonds.DRAWN_ON_THE_LAST)
    sorts[like_marks] = patterns.COMBINING
    flags[like_marks] = rules.ON_THE_LAST
    sorts[ord("_")] = patterns.DIGIT_OR_UNDERSCORE
    sorts[list(map(ord, "#＃"))] = patterns.HASH_SIGN
    sorts[list(map(ord, "ー々"))] = patterns.KANA_OR_IDEOGRAPH
    flags[list(map(ord, _LEADING_VOWELS))] |= rules.HOLDS_NEXT
    flags[list(map(ord, _FOLLOWING_VOWELS))] |= rules.HOLDS_LAST
    return sorts, flags


def _scripts(sorts: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Number each letter's script, by the first word of its Unicode name. Kana and ideographs are one script."""
    scripts = np.zeros(CODE_POINTS, np.uint8)
    numbers = {"MODIFIER": 0, "CJK": 1}
    scripts[sorts == patterns.KANA_OR_IDEOGRAPH] = numbers["CJK"]
    for code in np.flatnonzero((sorts == patterns.CASED) | (sorts == patterns.OTHER_LETTER)).tolist():
        name = unicodedata2.name(unicodedata2.normalize("NFKC", chr(code))[0], "?").split()[0]
        scripts[code] = numbers.setdefault("CJK" if name in _JAPANESE else name, 2 + len(numbers) % 254)
    return scripts
