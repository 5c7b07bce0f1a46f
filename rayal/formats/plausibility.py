"""Looks for signs that labels were misread, or that they will teach a model little, whatever format they came in."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from rayal.formats.text.raw_text import ADDRESS, is_unspaced
from rayal.text.sentence import BREAK, Sentence

Placed = tuple[int, Sentence]
"""A sentence, and its line in its file."""

_ENDS_IN_A_TAG = re.compile(r"[^\0-\x7f][/／_#\\(:,;@=^][A-Za-z][\w-]{0,15}\)?$|\w[/_][A-Z]{1,6}$|./\w{0,4}(?:詞|記号)")
_COMPOUND = re.compile(r"[^\0-\x7f][_~^+＿][^\0-\x7f]")
_MARKUP = re.compile(r"</[A-Za-z]\w*>|<[A-Za-z_]{2,}(?: [^<>]*)?>|\{[a-z]+\d\}|^-[LR][RSC]B-$|▁|.@@$|^##\w")
_SEPARATOR = re.compile(r"\S(?:[\t｜¦│]|\u200b+)\S")
_TAG_ALONE = re.compile(r"\(?[A-Z][A-Z_-]{0,9}\)*")
_LINE_NUMBER = re.compile(r"[A-Za-z#\[(]{0,12}[\d._:-]*\d[.):\]]?(?:\s|$)", re.ASCII)
_HASHTAG = re.compile("[#@][^#]")
_ENOUGH_CHARACTERS = 8
_MISREAD = 0.03
"""Real text has a little of what looks like markup, but never in this share of its words."""


class Doubt(NamedTuple):
    """Something implausible in a file's labels."""

    sign: str
    """What was seen, in words that fit any file."""
    line: int
    example: str
    is_misreading: bool = True
    """False if the labels may well be meant as they were read."""


def doubts(sample: Sequence[Placed]) -> Iterator[Doubt]:
    """Yields what is implausible about a sample of one file's labels."""
    whole = [(line, sentence.tokens) for line, sentence in sample if not sentence.is_partial]
    words = [(line, token) for line, tokens in whole for token in tokens if not token.isspace()]
    words = [(line, word) for line, word in words if not (ADDRESS.match(word) or _HASHTAG.match(word))]
    in_unspaced_script = is_unspaced("".join(word for _, word in words))
    signs: list[tuple[Callable[[str], object], float, str]] = [
        (_ENDS_IN_A_TAG.search, 0.1, "tokens end in what look like tags, which were read as text"),
        (_COMPOUND.search, 0.01, "`_`, `~` or the like inside words looks like compound markup, and was read as text"),
        (_MARKUP.search, 0.005, "tokens hold what looks like leftover markup, which was read as text"),
        (_SEPARATOR.search, 0.02, "tokens hold a tab, a zero-width space or a bar, which was read as text"),
        (lambda word: word != word.strip(), 0.5, "most words have a space stuck to them, which was read as text"),
        (lambda word: word == "_" and in_unspaced_script, 0.03, "`_` seems to stand for a space, but was read as text"),
    ]
    for shows, share, sign in signs:
        if len(found := [(line, word) for line, word in words if shows(word)]) > share * len(words):
            yield Doubt(sign, *found[0], len(found) > _MISREAD * len(words))
    if len(words) >= _ENOUGH_CHARACTERS and all(len(word) == 1 for _, word in words):
        sign = "every token is a single character, so these may not be words"
        yield Doubt(sign, whole[0][0], "|".join(whole[0][1]), len(whole) > 1)
    tags = [(line, word) for line, word in words if _TAG_ALONE.fullmatch(word)]
    if 3 * len(tags) > len(words) >= _ENOUGH_CHARACTERS:
        yield Doubt("many tokens look like tags, which were read as words", *tags[0])
    numbers = {number[0] for _, tokens in whole if tokens and (number := _LINE_NUMBER.match(tokens[0]))}
    if len(numbers) > max(0.9 * len(whole), 2):
        yield Doubt("each sentence starts with a number or an id, which was read as text", whole[0][0], whole[0][1][0])
    pairs = [(line, a, b) for line, tokens in whole for a, b in pairwise(tokens) if not a.isspace()]
    spaced = [(line, a + b) for line, a, b in pairs if b.isspace()]
    if in_unspaced_script and len(spaced) > max(0.9 * len(pairs), 2):
        yield Doubt("a space follows every word of a script that has none, so the labels teach nothing", *spaced[0])


def impossible_breaks(labels: Sequence[Placed]) -> Iterator[Doubt]:
    """Yields the first break that falls where no model cuts, such as before a combining mark."""
    import numpy as np

    from rayal.runtime.network import unbreakable  # the kernel's twin, so that taking in answers needs no numba
    from rayal.text.characters import bonded_classes

    texts = [sentence.text for _, sentence in labels]
    gaps = np.frombuffer(b"".join(sentence.gaps + b"\0" for _, sentence in labels if sentence.text), np.uint8)
    for at in np.flatnonzero((gaps == BREAK) & unbreakable(texts, bonded_classes()))[:1]:
        offsets = np.cumsum([0, *map(len, texts)])
        row = int(np.searchsorted(offsets, at, side="right")) - 1
        (line, sentence), cut = labels[row], int(at - offsets[row]) + 1
        around = f"{sentence.text[max(cut - 8, 0) : cut]}|{sentence.text[cut : cut + 4]}"
        sign = "the labels have breaks that a model can never make, such as before a combining mark"
        yield Doubt(sign, line, f"{around} (before U+{ord(sentence.text[cut]):04X})", False)
