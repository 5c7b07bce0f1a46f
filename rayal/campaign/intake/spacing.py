"""Hold typed answers to the way that the seed set cuts around spaces.

People often leave out the pipes beside a space, since the space already looks like a break. That would store two words
as one.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from rayal.text.sentence import BREAK, NO_BREAK, UNKNOWN, Sentence

SpaceKind = Literal["apart", "inside", "attached"]
"""How a run of spaces is cut: as a token of its own, inside a word, or joined to one neighbour."""

_SPACES = re.compile(r"\s+")
_THROUGHOUT = 0.25
_BY_CHANCE = 0.001
_SLIPS = 0.05  # the share of gaps that a person may get wrong, at random, without having a habit
_ENOUGH_TO_SAY_NEVER = 20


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
    """How often the seed set cuts its spaces in each way."""

    counts: Counter[SpaceKind]

    @classmethod
    def of(cls, labels: Iterable[Sentence]) -> "Spacing":
        return cls(Counter(cut for label in labels for cut, _ in _cuts(label)))

    def joins(self) -> int:
        """How many runs of spaces are not tokens of their own."""
        return self.counts.total() - self.counts["apart"]

    def are_broken_by(self, labels: Sequence[Sentence]) -> bool:
        """Whether one person's answers join spaces to words throughout, and far more often than the seed set does.

        A few rows prove nothing, so they are suspect as soon as they keep no space apart, unlike the seed set.
        """
        theirs, seen = Spacing.of(labels), self.counts.total() + 0.2
        total, usual = theirs.counts.total(), (self.joins() + 0.1) / seen
        if not theirs.joins():
            return False
        return (
            (not theirs.counts["apart"] and usual <= 0.5)
            or _is_habit(theirs.joins(), total, usual + 2 * _SLIPS)
            or _is_habit(theirs.counts["inside"], total, 2 * self.counts["inside"] / seen + _SLIPS**2)
        )

    def applied(self, label: Sentence) -> Sentence:
        """The label with breaks wherever the seed set leaves no doubt. Any other joined space becomes unknown."""
        gaps = bytearray(label.gaps)
        for cut, places in _cuts(label):
            is_certain = not self.counts[cut] and self.counts.total() >= _ENOUGH_TO_SAY_NEVER
            for place in places:
                if gaps[place] == NO_BREAK:
                    gaps[place] = BREAK if is_certain else UNKNOWN
        return Sentence(label.text, bytes(gaps))
