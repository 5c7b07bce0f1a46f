"""Maximal matching cuts text by a word list alone. It gives suggestions until there are labels to train on."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from rayal.models.tokens import breaks_of
from rayal.runtime.weights import DIGIT, HIRAGANA, KATAKANA, LETTER, LONGEST, LOWER, MODIFIER, UPPER, WHITE_SPACE
from rayal.text.characters import character_classes
from rayal.text.packed import Packed
from rayal.text.rules import Rules
from rayal.text.sentence import BREAK, Sentence

_RUNS = {DIGIT: DIGIT, UPPER: LOWER, LOWER: LOWER, WHITE_SPACE: WHITE_SPACE}
"""A number, a word of a spaced script and a run of spaces are never cut."""

_SPELT = (LETTER, MODIFIER, HIRAGANA, KATAKANA)
"""Where no word is listed, neighbours of one of these classes make one word. An ideograph stands alone."""


def maximal_matches(words: Iterable[str], texts: Sequence[str]) -> Iterator[Sentence]:
    """Cut each text so that the fewest code points are outside listed words, and then into the fewest words."""
    listed, packed = set(words), Packed.of(texts)
    classes = character_classes()[packed.codes]
    outside_numbers = breaks_of(packed, packed.decisions().astype(np.float32), Rules(built_in=["number"]))
    for text, (start, end) in zip(texts, pairwise(packed.offsets.tolist()), strict=True):
        own, allowed = classes[start:end].tolist(), outside_numbers[start:end].tolist()
        inner = (
            at for at in range(1, len(text)) if allowed[at - 1] and _RUNS.get(own[at - 1], -1) != _RUNS.get(own[at])
        )
        yield _cut(text, [0, *inner, len(text)], own, listed)


def _cut(text: str, places: list[int], classes: list[int], listed: Collection[str]) -> Sentence:
    """`places` are where a word may start or end."""
    costs, ends = {len(text): (0, 0)}, dict[int, tuple[int, bool]]()
    for index in reversed(range(len(places) - 1)):
        start, following = places[index], places[index + 1 : index + 1 + LONGEST]
        steps = [(end, True) for end in following if end - start > 1 and text[start:end] in listed]
        options = (
            ((costs[end][0] + (0 if is_word else end - start), costs[end][1] + 1), -end, is_word)
            for end, is_word in [*steps, (following[0], False)]
        )
        costs[start], negated_end, is_word = min(options)  # of equals, the longest first word
        ends[start] = -negated_end, is_word

    gaps, start = bytearray(max(len(text) - 1, 0)), 0
    while (end := ends[start][0]) < len(text):
        is_one_word = not (ends[start][1] or ends[end][1]) and classes[start] == classes[end] in _SPELT
        gaps[end - 1], start = BREAK * (not is_one_word), end
    return Sentence(text, bytes(gaps))
