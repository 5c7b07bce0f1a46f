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


class _Tokens(NamedTuple):
    """The tokens of a sentence that is wholly labelled."""

    line: int
    tokens: list[str]


class _Word(NamedTuple):
    line: int
    text: str


def doubts(sample: Sequence[Placed]) -> Iterator[Doubt]:
    """Yields what is implausible about a sample of one file's labels."""
    sentences = [_Tokens(line, sentence.tokens) for line, sentence in sample if not sentence.is_partial]
    words = [_Word(line, token) for line, tokens in sentences for token in tokens if _is_plain_word(token)]
    in_unspaced_script = is_unspaced("".join(word.text for word in words))
    yield from _markup_in_words(words, in_unspaced_script)
    yield from _single_characters(sentences, words)
    yield from _tags_as_words(words)
    yield from _numbered_sentences(sentences)
    if in_unspaced_script:
        yield from _space_after_every_word(sentences)


def _is_plain_word(token: str) -> bool:
    """Says whether a token is judged for markup. An address or a hashtag is not, since it may hold any sign."""
    return not (token.isspace() or ADDRESS.match(token) or _HASHTAG.match(token))


def _markup_in_words(words: Sequence[_Word], in_unspaced_script: bool) -> Iterator[Doubt]:
    """Yields each sign that more than its share of the words show."""
    signs: list[tuple[Callable[[str], object], float, str]] = [
        (_ENDS_IN_A_TAG.search, 0.1, "tokens end in what look like tags, which were read as text"),
        (_COMPOUND.search, 0.01, "`_`, `~` or the like inside words looks like compound markup, and was read as text"),
        (_MARKUP.search, 0.005, "tokens hold what looks like leftover markup, which was read as text"),
        (_SEPARATOR.search, 0.02, "tokens hold a tab, a zero-width space or a bar, which was read as text"),
        (lambda word: word != word.strip(), 0.5, "most words have a space stuck to them, which was read as text"),
        (lambda word: word == "_" and in_unspaced_script, 0.03, "`_` seems to stand for a space, but was read as text"),
    ]
    for shows_sign, share, sign in signs:
        marked = [word for word in words if shows_sign(word.text)]
        if len(marked) > share * len(words):
            yield Doubt(sign, marked[0].line, marked[0].text, is_misreading=len(marked) > _MISREAD * len(words))


def _single_characters(sentences: Sequence[_Tokens], words: Sequence[_Word]) -> Iterator[Doubt]:
    if len(words) >= _ENOUGH_CHARACTERS and all(len(word.text) == 1 for word in words):
        sign = "every token is a single character, so these may not be words"
        yield Doubt(sign, sentences[0].line, "|".join(sentences[0].tokens), is_misreading=len(sentences) > 1)


def _tags_as_words(words: Sequence[_Word]) -> Iterator[Doubt]:
    tags = [word for word in words if _TAG_ALONE.fullmatch(word.text)]
    if 3 * len(tags) > len(words) >= _ENOUGH_CHARACTERS:
        yield Doubt("many tokens look like tags, which were read as words", tags[0].line, tags[0].text)


def _numbered_sentences(sentences: Sequence[_Tokens]) -> Iterator[Doubt]:
    matches = (_LINE_NUMBER.match(tokens[0]) for _, tokens in sentences if tokens)
    distinct_numbers = {match[0] for match in matches if match}
    if len(distinct_numbers) > max(0.9 * len(sentences), 2):
        sign = "each sentence starts with a number or an id, which was read as text"
        yield Doubt(sign, sentences[0].line, sentences[0].tokens[0])


def _space_after_every_word(sentences: Sequence[_Tokens]) -> Iterator[Doubt]:
    pairs = [(line, *pair) for line, tokens in sentences for pair in pairwise(tokens) if not pair[0].isspace()]
    spaced = [_Word(line, word + following) for line, word, following in pairs if following.isspace()]
    if len(spaced) > max(0.9 * len(pairs), 2):
        sign = "a space follows every word of a script that has none, so the labels teach nothing"
        yield Doubt(sign, spaced[0].line, spaced[0].text)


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
        line, sentence = labels[row]
        cut = int(at - offsets[row]) + 1
        around = f"{sentence.text[max(cut - 8, 0) : cut]}|{sentence.text[cut : cut + 4]}"
        sign = "the labels have breaks that a model can never make, such as before a combining mark"
        yield Doubt(sign, line, f"{around} (before U+{ord(sentence.text[cut]):04X})", is_misreading=False)
