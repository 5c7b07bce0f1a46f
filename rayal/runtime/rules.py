"""Rules overrule a model's breaks in production. This file is copied into wheels, so it imports nothing of rayal.

`script` and `space` add their breaks first. Then each dictionary word and each match of a pattern is cut as it says.
Where those overlap, the one that starts first wins, then the longer, and then the dictionary word.
"""

from __future__ import annotations

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, count, pairwise

import numpy as np
from numpy.typing import NDArray

from .ties import DRAWN_ON_THE_LAST, STACKERS

BUILT_IN = ("url", "email", "hashtag", "phone", "number", "script", "space")
DICTIONARY = "dictionary"
"""This is the dictionary's name among the rules that are on."""

_VERSION = 1

_URL_START = r"(?:(?:https?|ftp)://|(?<![a-z0-9])www\.)"
_IN_URL = r"[!#-'*-;=?-\[\]_a-z~]"
_BRACKETED = rf"\({_IN_URL}{{0,200}}\)"  # only a bracket that opens inside an address closes inside it

# Each pattern is bounded, or can start only at the start of a run, so that matching takes linear time.
_IN_TEXT = {
    "url": re.compile(rf"{_URL_START}(?:{_IN_URL}|{_BRACKETED})*(?:[a-z0-9/=_#-]|{_BRACKETED})", re.ASCII | re.I),
    "email": re.compile(r"(?<![\w.%+-])[\w.%+-]{1,64}@(?:[a-z0-9-]{1,63}\.){1,8}[a-z]{2,24}", re.ASCII | re.I),
    "phone": re.compile(r"(?<!\d)(?:\+\d|\([0๐]\d{1,3}\)|[0๐]\d)(?:-?\d){7,13}(?!\d)"),
    "number": re.compile(r"\d+(?:,\d{3}(?!\d))*(?:[.:]\d+)*"),
}
# These three read a text's kinds: see `_Kinds`.
_HASHTAG = re.compile(r"#[^m .#][^ .#]*")
_BEFORE_A_BREAK = {
    "script": re.compile(r"([^m .#0])m*(?!\1)(?=[^m .#0])"),
    "space": re.compile(r"[^ ](?= )| (?=[^ m])"),
}
_OTHER_SPELLING = re.compile("\u0e4d([\u0e48-\u0e4b]?)\u0e32|(?<!\u0e40)\u0e40\u0e40(?!\u0e40)")
_LEADING_VOWELS, _FOLLOWING_VOWELS = "เแโใไ", "ะาๅ"
_JAPANESE = ("HIRAGANA", "KATAKANA", "KATAKANA-HIRAGANA", "IDEOGRAPHIC")

_Match = tuple[int, int, Sequence[int]]
"""This is a match's start, its end, and how far from its start each break inside it falls."""


class _Kinds(dict[int, str]):
    """A table for `str.translate` that gives each script's letters a character of their own.

    A mark gives `m`, whitespace a space, a digit or underscore `0`, a hash sign `#`, and anything else a full stop.
    """

    def __init__(self) -> None:
        self._scripts: dict[str, str] = {"MODIFIER": "."}
        self._unused = count(0x100)

    def __missing__(self, code: int) -> str:
        character = chr(code)
        major = unicodedata.category(character)[0]
        is_emoji_part = 0x1F3FB <= code <= 0x1F3FF or 0xE0020 <= code <= 0xE007F  # skin tones and flags' tags
        if major == "M" or is_emoji_part or code in DRAWN_ON_THE_LAST:
            kind = "m"
        elif major == "L":
            script = unicodedata.name(unicodedata.normalize("NFKC", character)[0], "?").split()[0]
            kind = self._scripts.setdefault("CJK" if script in _JAPANESE else script, chr(next(self._unused)))
        else:
            kind = " " if character.isspace() else "0" if major == "N" else {"_": "0", "#": "#"}.get(character, ".")
        self[code] = kind
        return kind


_KINDS = _Kinds()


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
        entries = ((entry,) if isinstance(entry, str) else tuple(entry) for entry in dictionary)
        self.dictionary = tuple(sorted(set(entries)))
        self._cuts: dict[str, tuple[int, ...]] = {}
        lengths: dict[str, set[int]] = {}
        for entry in self.dictionary:
            if not entry or not all(entry):
                raise ValueError(f"The dictionary entry {list(entry)} has an empty token. Remove it.")
            tokens = [usual_spelling(token) for token in entry]
            if cuts_a_cluster(tokens):
                raise ValueError(f"The dictionary entry {list(entry)} parts a mark from its letter. Move the cut.")
            word, cuts = "".join(tokens), tuple(accumulate(map(len, tokens[:-1])))
            if self._cuts.setdefault(word, cuts) != cuts:
                raise ValueError(f"The dictionary cuts {word!r} in two ways. Keep one.")
            lengths.setdefault(word[0], set()).add(len(word))
        self._lengths = {first: sorted(own, reverse=True) for first, own in lengths.items()}

    @property
    def names(self) -> list[str]:
        """These are the names of the rules that are on."""
        return [DICTIONARY] * bool(self.dictionary) + list(self.built_in)

    def __bool__(self) -> bool:
        return bool(self.dictionary or self.built_in)

    def to_json(self) -> str:
        """Return the rules as JSON text. The same rules always give the same text."""
        return json.dumps({"version": _VERSION, "dictionary": self.dictionary, "built_in": self.built_in})

    @classmethod
    def from_json(cls, text: str) -> Rules:
        """Read what `to_json` wrote."""
        stored = json.loads(text)
        if stored["version"] > _VERSION:
            raise ValueError(f"The rules have format version {stored['version']}, which is newer than this code.")
        return cls(stored["dictionary"], stored["built_in"])

    def apply(self, text: str, breaks: NDArray[np.bool_]) -> None:
        """Change `breaks` in place. Entry i is the gap after code point i, and one after the last is left alone."""
        if not self:
            return
        usual = usual_spelling(text)
        if len(usual) == len(text):
            self._apply(text, breaks)
            return
        is_kept = np.ones(len(text), np.bool_)
        is_kept[[found.start() for found in _OTHER_SPELLING.finditer(text)]] = False
        gaps = np.flatnonzero(is_kept)[:-1]
        own = breaks[gaps]
        is_free = np.ones(len(gaps) + 1, np.bool_)
        for start, end in self._apply(usual, own):
            is_free[start:end] = False
        breaks[gaps] = own
        dropped = np.flatnonzero(~is_kept)
        breaks[dropped] &= is_free[dropped - np.arange(len(dropped))]  # an older model may cut inside a pair

    def _apply(self, text: str, breaks: NDArray[np.bool_]) -> list[tuple[int, int]]:
        """Apply the rules to text in its usual spelling, and return the ranges that matches have settled."""
        kinds = text.translate(_KINDS)
        for name, pattern in _BEFORE_A_BREAK.items():
            if name in self.built_in:
                for found in pattern.finditer(kinds):
                    breaks[found.end() - 1] |= ord(text[found.end() - 1]) not in STACKERS
        settled, reached = [], 0
        # The sort is stable, so a dictionary word comes before a pattern's match of the same range.
        for start, end, cuts in sorted(self._matches(text, kinds), key=lambda match: (match[0], -match[1])):
            if start >= reached:
                breaks[start : end - 1] = False
                for cut in cuts:
                    breaks[start + cut - 1] = True
                for edge in (start, end):
                    if 0 < edge < len(text) and _is_edge(text, edge):
                        breaks[edge - 1] = True
                settled.append((start, end))
                reached = end
        return settled

    def _matches(self, text: str, kinds: str) -> Iterator[_Match]:
        for start, first in enumerate(text if self._cuts else ""):
            for length in self._lengths.get(first, ()):
                end = start + length
                cuts = self._cuts.get(text[start:end]) if end <= len(text) else None
                if cuts is not None and _is_edge(text, start) and _is_edge(text, end):
                    yield start, end, cuts
                    break
        for name in self.built_in:
            if name == "hashtag" or name in _IN_TEXT:
                for found in _HASHTAG.finditer(kinds) if name == "hashtag" else _IN_TEXT[name].finditer(text):
                    yield found.start(), found.end(), ()


def usual_spelling(text: str) -> str:
    """Return the text with SARA AM for NIKHAHIT and SARA AA, and SARA AE for two SARA E."""
    if "\u0e4d" not in text and "\u0e40\u0e40" not in text:
        return text
    return _OTHER_SPELLING.sub(lambda found: "\u0e41" if found[1] is None else found[1] + "\u0e33", text)


def cuts_a_cluster(tokens: Sequence[str]) -> bool:
    """Say whether a break between two of these tokens is one that can never fall."""
    return any(_is_in_a_cluster(before[-1], after[0]) for before, after in pairwise(tokens))


def _is_in_a_cluster(before: str, after: str) -> bool:
    return _KINDS[ord(after)] == "m" or ord(before) in STACKERS


def _is_edge(text: str, at: int) -> bool:
    """Say whether a word can start or end here: not in a cluster, at a bound vowel or a joiner, nor inside `s24`."""
    if at in (0, len(text)):
        return True
    before, after = text[at - 1], text[at]
    is_bound = before in _LEADING_VOWELS or after in _FOLLOWING_VOWELS or "\u200d" in (before, after)
    return not is_bound and not _is_in_a_cluster(before, after) and not (_is_spaced(before) and _is_spaced(after))


def _is_spaced(character: str) -> bool:
    return character.isdigit() or character.islower() or character.isupper()
