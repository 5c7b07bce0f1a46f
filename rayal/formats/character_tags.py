"""Turns characters into words by their tags: B begins a word, M or I continues it, E ends it, and S is all of it."""

import re
from collections.abc import Sequence

# B2 and B3 are a word's second and third characters. What follows a hyphen is a part of speech, as in B-NN.
# BILU has L for the last character, and U for a word of one.
_TAG = re.compile(r"(B[23]|[BMIES]|(?-i:[LU]))(?:[-_](\S+))?", re.IGNORECASE)


def is_character_tag(tag: object) -> bool:
    return isinstance(tag, str) and _TAG.fullmatch(tag) is not None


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
        found = _TAG.fullmatch(tag) if isinstance(tag, str) else None
        if not found or (found[2] and len(character) != 1):
            return None
        place = found[1].upper()
        if place in ("B", "S", "U"):
            words.append(character)
        elif is_open:
            words[-1] += character
        else:
            return None
        is_open = place not in ("E", "S", "L", "U")
    return words
