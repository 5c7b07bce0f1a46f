"""Notice a person who types no pipes around spaces, and leave those gaps for the lead to rule on.

A space already looks like a break, so people often leave the pipes out. That would store two words as one. Some names
do hold a space, though, so only a person can say which was meant.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from rayal.campaign.labels.entry import edge_gaps
from rayal.text.sentence import BREAK, NO_BREAK, UNKNOWN, Sentence

_SPACES = re.compile(r"\s+")
_THROUGHOUT = 0.25
"""A habit shows at this share of a person's spaces, or more."""
_BY_CHANCE = 0.001
_SLIPS = 0.05
"""A person may get this share of gaps wrong, at random, without having a habit."""
_UNLUCKY = 3
"""A sample can easily lack this many of something, by chance alone."""
_MOST_UNSEEN = 0.1
"""However small the sample, no convention is taken to join this many more of its spaces than the sample shows."""


class SpaceKind(Enum):
    """How a run of spaces is cut."""

    APART = auto()
    """It is a token of its own."""
    INSIDE = auto()
    """It is inside a word."""
    ATTACHED = auto()
    """It is joined to one neighbour."""


def _cuts(label: Sentence) -> Iterator[tuple[SpaceKind, list[int]]]:
    """Yield the kind of each run of spaces whose outer gaps are known, with the places of those gaps."""
    for run in _SPACES.finditer(label.text):
        places = edge_gaps(run.span(), len(label.gaps))
        outer = [label.gaps[place] for place in places]
        if not outer or UNKNOWN in outer:
            continue
        if all(gap == BREAK for gap in outer):
            yield SpaceKind.APART, places
        else:
            yield SpaceKind.INSIDE if outer == [NO_BREAK, NO_BREAK] else SpaceKind.ATTACHED, places


def _is_habit(count: int, total: int, usual: float) -> bool:
    """Whether something is common, and too far above its usual share to be chance, by Chernoff's bound."""
    share = count / total
    if share < max(_THROUGHOUT, 2 * usual):
        return False
    divergence = share * math.log(share / usual)
    if share < 1:
        divergence += (1 - share) * math.log((1 - share) / (1 - usual))
    return math.exp(-total * divergence) < _BY_CHANCE


@dataclass(frozen=True)
class Spacing:
    """How often some labels cut their spaces in each way."""

    counts: Counter[SpaceKind]

    @classmethod
    def of(cls, labels: Iterable[Sentence]) -> "Spacing":
        return cls(Counter(cut for label in labels for cut, _ in _cuts(label)))

    def joins(self) -> int:
        """How many runs of spaces are not tokens of their own."""
        return self.counts.total() - self.counts[SpaceKind.APART]

    def are_broken_by(self, labels: Sequence[Sentence]) -> bool:
        """Whether one person's answers join spaces to words throughout, and far more often than these labels do.

        A few rows prove nothing, so they are suspect as soon as they keep no space apart, unlike these labels.
        """
        theirs = Spacing.of(labels)
        if not theirs.joins():
            return False
        if not theirs.counts[SpaceKind.APART] and self.joins() <= self.counts[SpaceKind.APART]:
            return True
        spaces = theirs.counts.total()
        usual_joins = self._highest_share(self.joins()) + 2 * _SLIPS
        usual_insides = 2 * self._highest_share(self.counts[SpaceKind.INSIDE])
        joins_by_habit = _is_habit(theirs.joins(), spaces, usual_joins)
        return joins_by_habit or _is_habit(theirs.counts[SpaceKind.INSIDE], spaces, usual_insides)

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
