"""Knows the tags that corpora put beside their tokens, and turns tagged tokens into a sentence."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from rayal.errors import RowError
from rayal.text.sentence import Sentence

# B2 and B3 are a word's second and third characters. What follows a hyphen is a part of speech, as in B-NN.
# BILU has L for the last character, and U for a word of one.
_OF_A_CHARACTER = re.compile(r"(B[23]|[BMIES]|(?-i:[LU]))(?:[-_](\S+))?", re.IGNORECASE)


JAPANESE_TAG = re.compile(r"\w{0,5}(?:[詞词辞]|記号|語尾|空白|その他|フィラー|未知語)(?:[-,].*)?")
_TAG = re.compile(r"-?[A-Za-z][\w$+*:=.,-]{0,39}|[.,:;$#()`'\"]{1,2}", re.ASCII)
_ENTITY_TAG = re.compile(r"O|[BIMESLU][-_]\S+|[01]")
_SPACES_ARE_TEXT = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]")  # Thai, Lao, Myanmar and Khmer

Token = tuple[str, Sequence[str]]
"""A word or a character, and the tags beside it."""


def is_character_tag(tag: object) -> bool:
    return isinstance(tag, str) and _OF_A_CHARACTER.fullmatch(tag) is not None


def words_from_tags(characters: Sequence[str], tags: Sequence[object]) -> list[str] | None:
    """Gives the words that BMES, BIES or BI tags make of the characters, or None if the tags are not such.

    Tags of named entities, which have an `O`, are not such. Nor are tags such as B-NP on whole words, which mark
    phrases. Bare tags may be on syllables.
    """
    if len(characters) != len(tags) or not tags:
        return None
    words: list[str] = []
    is_open = False
    for character, tag in zip(characters, tags, strict=True):
        parsed = _OF_A_CHARACTER.fullmatch(tag) if isinstance(tag, str) else None
        if not parsed:
            return None
        place, part_of_speech = parsed.groups()
        if part_of_speech and len(character) != 1:
            return None
        place = place.upper()
        if place in ("B", "S", "U"):
            words.append(character)
        elif is_open:
            words[-1] += character
        else:
            return None
        is_open = place not in ("E", "S", "L", "U")
    return words


def is_tag(field: str) -> bool:
    return bool(_TAG.fullmatch(field) or JAPANESE_TAG.fullmatch(field))


@dataclass(frozen=True)
class Tagging:
    """What a file's tags say about its words."""

    places: int | None
    """Which of a token's tags gives its place in a word, if the tokens are characters."""
    lacks_words: bool
    """The tokens are characters, and no tag says where a word ends."""
    underscore_is_space: bool

    @classmethod
    def of(cls, tokens: Sequence[Token]) -> "Tagging":
        """Judges a file by its first tokens."""
        words = [word for word, _ in tokens]
        columns = [[tags[at] for _, tags in tokens if at < len(tags)] for at in range(8)]
        places = _column_of_places(words, columns)
        are_characters = len(words) > 3 and all(len(word) == 1 for word in words)
        has_only_entities = any(columns) and all(_ENTITY_TAG.fullmatch(tag) for column in columns for tag in column)
        return cls(
            places=places,
            lacks_words=places is None and are_characters and has_only_entities,
            underscore_is_space=any(map(_SPACES_ARE_TEXT.search, words)) and " " not in words,  # as LST20 writes it
        )

    def sentence(self, tokens: Sequence[Token]) -> Sentence:
        words = [" " if word == "_" and self.underscore_is_space else word for word, _ in tokens]
        if self.lacks_words:
            cause = "each character has a tag, but not one such as B, M, E or S that says where its word ends"
            raise RowError(cause, "Use a corpus that is cut into words")
        if (at := self.places) is None:
            return Sentence.from_tokens(words)
        if joined_words := words_from_tags(words, [tags[at] if at < len(tags) else None for _, tags in tokens]):
            return Sentence.from_tokens(joined_words)
        raise RowError("its tags do not spell out words", "Start each word with B or S, and go on with M, I or E")


def _column_of_places(words: Sequence[str], columns: Sequence[Sequence[str]]) -> int | None:
    """Gives the column in which nine tags in ten are such as B, M, E and S, if there is one."""
    nearly_all = 0.9 * len(words)
    are_characters = sum(len(word) == 1 for word in words) > nearly_all
    candidates = []
    for at, column in enumerate(columns):
        if sum(is_character_tag(tag) and (are_characters or len(tag) == 1) for tag in column) > nearly_all:
            candidates.append(at)
    # Bare tags come first, since B-LOC beside a bare B marks an entity.
    return min(candidates, key=lambda at: any(len(tag) > 2 for tag in columns[at]), default=None)
