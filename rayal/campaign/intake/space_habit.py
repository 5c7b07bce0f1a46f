"""Notice a person who types no pipes around spaces, and leave those gaps for the lead to rule on.

A space already looks like a break, so people often leave the pipes out. That would store two words as one. Some names
do hold a space, though, so only a person can say which was meant.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from rayal.text.sentence import NO_BREAK, UNKNOWN, Sentence

SpaceKind = Literal["apart", "inside", "attached"]
"""How a run of spaces is cut: as a token of its own, inside a word, or joined to one neighbour."""

_SPACES = re.compile(r"\s+")
_THROUGHOUT = 0.25
_BY_CHANCE = 0.001
_SLIPS = 0.05  # the share of gaps that a person may get wrong, at random, without having a habit
_UNLUCKY = 3
"""A sample can easily lack this many of something, by chance alone."""
_MOST_UNSEEN = 0.1
"""However small the sample, no convention is taken to join this many more of its spaces than the sample shows."""


def _cuts(label: Sentence) -> Iterator[tuple[SpaceKind, list[int]]]:
    """Each run of spaces whose outer gaps are known, with the places of those gaps."""
    for run in _SPACES.finditer(label.text):
        places = [place for place in (run.start() - 1, run.end() - 1) if 0 <= place < len(label.gaps)]
        outer = [label.gaps[place] for place in places]
        if outer and UNKNOWN not in outer:
            yield "apart" if NO_BREAK not in outer else "inside" if outer == [NO_BREAK] * 2 else "attached", places


def _is_habit(count: int, total: int, usual: float) -> bool:
    """Whether something is common, and too far above its usual share to be chance, by Chernoff's bound."""
    if (share := count / total) < max(_THROUGHOUT, 2 * usual):
        return False
    surprise = share * math.log(share / usual) + (share < 1 and (1 - share) * math.log((1 - share) / (1 - usual)))
    return math.exp(-total * surprise) < _BY_CHANCE


@dataclass(frozen=True)
class Spacing:
    """How often some labels cut its spaces in each way."""

    counts: Counter[SpaceKind]

    @classmethod
    def of(cls, labels: Iterable[Sentence]) -> "Spacing":
        return cls(Counter(cut for label in labels for cut, _ in _cuts(label)))

    def joins(self) -> int:
        """How many runs of spaces are not tokens of their own."""
        return self.counts.total() - self.counts["apart"]

    def are_broken_by(self, labels: Sequence[Sentence]) -> bool:
        """Whether one person's answers join spaces to words throughout, and far more often than these labels do.

        A few rows prove nothing, so they are suspect as soon as they keep no space apart, unlike these labels.
        """
        theirs = Spacing.of(labels)
        if not theirs.joins():
            return False
        if not theirs.counts["apart"] and self.joins() <= self.counts["apart"]:
            return True
        spaces = theirs.counts.total()
        usual_joins = self._highest_share(self.joins()) + 2 * _SLIPS
        usual_insides = 2 * self._highest_share(self.counts["inside"])
        return _is_habit(theirs.joins(), spaces, usual_joins) or _is_habit(
            theirs.counts["inside"], spaces, usual_insides
        )

    def _highest_share(self, count: int) -> float:
        """Return the highest true share of spaces that could well have given this count."""
        spaces = self.counts.total()
        by_chance = (count + _UNLUCKY) / (spaces + _UNLUCKY)
        return min(by_chance, count / max(spaces, 1) + _MOST_UNSEEN)


def with_joins_in_doubt(label: Sentence) -> Sentence:
    """Return the label with an unknown gap wherever it joins a space to a word."""
    gaps = bytearray(label.gaps)
    for _, places in _cuts(label):
        for place in places:
            if gaps[place] == NO_BREAK:
                gaps[place] = UNKNOWN
    return Sentence(label.text, bytes(gaps))
