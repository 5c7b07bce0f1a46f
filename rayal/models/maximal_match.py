"""Maximal matching cuts text by a word list alone. It gives suggestions until there are labels to train on."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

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


class _Way(NamedTuple):
    """The best way to cut a text from some place on. The lowest of several is the best."""

    unlisted_code_points: int
    words: int
    negated_end: int
    """Where its first word ends, negated so that of equal ways the one with the longest first word wins."""
    is_listed: bool
    """Whether that word is listed."""

    @property
    def end(self) -> int:
        return -self.negated_end


def maximal_matches(words: Iterable[str], texts: Sequence[str]) -> Iterator[Sentence]:
    """Cut each text so that the fewest code points are outside listed words, and then into the fewest words."""
    listed = set(words)
    packed = Packed.of(texts)
    classes = character_classes()[packed.codes]
    outside_numbers = breaks_of(packed, packed.decisions().astype(np.float32), Rules(built_in=["number"]))
    for text, (start, end) in zip(texts, pairwise(packed.offsets.tolist()), strict=True):
        text_classes = classes[start:end].tolist()
        places = _places_of_breaks(text_classes, outside_numbers[start:end].tolist())
        yield _cut(text, _best_ways(text, places, listed), text_classes)


def _places_of_breaks(classes: list[int], allowed: list[bool]) -> list[int]:
    """Return the places at which a word may start or end."""

    def is_inside_run(at: int) -> bool:
        return classes[at] in _RUNS and _RUNS[classes[at]] == _RUNS.get(classes[at - 1])

    inner = (at for at in range(1, len(classes)) if allowed[at - 1] and not is_inside_run(at))
    return [0, *inner, len(classes)]


def _best_ways(text: str, places: list[int], listed: Collection[str]) -> dict[int, _Way]:
    """Return the best way on from each place, working back from the text's end."""
    ways = {len(text): _Way(0, 0, -len(text), False)}
    for index in reversed(range(len(places) - 1)):
        start = places[index]
        ends = places[index + 1 : index + 1 + LONGEST]
        rest = ways[ends[0]]
        best = _Way(rest.unlisted_code_points + ends[0] - start, rest.words + 1, -ends[0], False)
        for end in ends:
            if end - start > 1 and text[start:end] in listed:
                best = min(best, _Way(ways[end].unlisted_code_points, ways[end].words + 1, -end, True))
        ways[start] = best
    return ways


def _cut(text: str, ways: dict[int, _Way], classes: list[int]) -> Sentence:
    """Follow the best way from the text's start. Unlisted neighbours of one spelt script make one word."""
    gaps = bytearray(max(len(text) - 1, 0))
    start = 0
    while (end := ways[start].end) < len(text):
        are_unlisted = not (ways[start].is_listed or ways[end].is_listed)
        are_spelt_alike = classes[start] == classes[end] and classes[start] in _SPELT
        if not (are_unlisted and are_spelt_alike):
            gaps[end - 1] = BREAK
        start = end
    return Sentence(text, bytes(gaps))
