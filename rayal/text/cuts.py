"""A cut is one way of dividing a string into words. This module counts a string's cuts, and changes them."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from rayal.text.sentence import BREAK, NO_BREAK, UNKNOWN, Sentence
from rayal.text.stretches import Stretch

_END = bytes([BREAK])
_LONGEST = 64  # a longer token is not a word that recurs


def whole_words(label: Sentence) -> list[Stretch]:
    """List the tokens whose every gap is labelled."""
    return [(start, end) for start, end in label.spans if UNKNOWN not in label.gaps[start : end - 1]]


def places_of(string: str, label: Sentence) -> Iterator[Stretch]:
    """Yield each place where the string is one or more whole words, from left to right and without overlap."""
    padded = _END + label.gaps + _END
    start = label.text.find(string)
    while start >= 0:
        end = start + len(string)
        is_whole = padded[start] == padded[end] == BREAK and UNKNOWN not in padded[start:end]
        if is_whole:
            yield start, end
        start = label.text.find(string, end if is_whole else start + 1)


def recut(label: Sentence, cut: Sentence, places: Iterable[Stretch]) -> Sentence:
    """Give the label this cut at each of the places."""
    gaps = bytearray(label.gaps)
    for start, end in places:
        gaps[start : end - 1] = cut.gaps
    return Sentence(label.text, bytes(gaps))


def flipped(label: Sentence, gaps: Iterable[int]) -> Sentence:
    """Put in a break at each of these gaps that has none, and take out the others."""
    changed = bytearray(label.gaps)
    for gap in gaps:
        changed[gap] = NO_BREAK if changed[gap] == BREAK else BREAK
    return Sentence(label.text, bytes(changed))


@dataclass(frozen=True)
class CutCounts:
    """How often each string is one word, and how often it is two words that meet at a given place."""

    joined: Counter[str]
    split: dict[str, Counter[int]]

    @classmethod
    def of(cls, labels: Iterable[Sentence]) -> "CutCounts":
        counts = cls(Counter(), {})
        for label in labels:
            words = [(start, end) for start, end in whole_words(label) if end - start <= _LONGEST]
            counts.joined.update(label.text[start:end] for start, end in words)
            for (start, middle), (following, end) in pairwise(words):
                if middle == following:
                    counts.split.setdefault(label.text[start:end], Counter())[middle - start] += 1
        return counts

    def around(self, label: Sentence) -> Iterator[tuple[int, int, int]]:
        """Yield each gap of a counted label, and how often its string is cut this way elsewhere, and the other way.

        A break's string is the two words that meet at it, and any other gap's is its word.
        """
        words = [(start, end) for start, end in whole_words(label) if end - start <= _LONGEST]
        for start, end in words:
            word = label.text[start:end]
            same = self.joined[word] - 1
            splits = self.split.get(word, Counter())
            yield from ((start + at - 1, same, splits[at]) for at in range(1, end - start))
        for (start, middle), (following, end) in pairwise(words):
            if middle == following:
                both = label.text[start:end]
                yield middle - 1, self.split[both][middle - start] - 1, self.joined[both]
