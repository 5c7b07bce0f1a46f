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

Cut = Literal["apart", "inside", "attached"]
"""How a run of spaces is cut: as a token of its own, inside a word, or joined to one neighbour."""

_SPACES = re.compile(r"(?<=\S)\s+(?=\S)")
_THROUGHOUT = 0.25
_BY_CHANCE = 0.01
_ENOUGH_TO_SAY_NEVER = 20


def _cuts(label: Sentence) -> Iterator[tuple[Cut, tuple[int, int]]]:
    """Each run of spaces whose two outer gaps are known, with the places of those gaps."""
    for run in _SPACES.finditer(label.text):
        places = run.start() - 1, run.end() - 1
        outer = {label.gaps[place] for place in places}
        if UNKNOWN not in outer:
            yield "apart" if outer == {BREAK} else "inside" if outer == {NO_BREAK} else "attached", places


@dataclass(frozen=True)
class Habits:
    """How often the seed set cuts its spaces in each way."""

    counts: Counter[Cut]

    @classmethod
    def of(cls, labels: Iterable[Sentence]) -> "Habits":
        return cls(Counter(cut for label in labels for cut, _ in _cuts(label)))

    def joins(self) -> int:
        """How many runs of spaces are not tokens of their own."""
        return self.counts.total() - self.counts["apart"]

    def are_broken_by(self, labels: Sequence[Sentence]) -> bool:
        """Whether one person's answers join spaces to words throughout, and far more often than the seed set does."""
        theirs = Habits.of(labels)
        total, joined = theirs.counts.total(), theirs.joins()
        usual = (self.joins() + 0.1) / (self.counts.total() + 0.2)
        if not joined or joined / total < max(_THROUGHOUT, 2 * usual):
            return False
        share = joined / total  # Chernoff's bound on a binomial's tail
        surprise = share * math.log(share / usual) + (share < 1 and (1 - share) * math.log((1 - share) / (1 - usual)))
        return math.exp(-total * surprise) < _BY_CHANCE

    def applied(self, label: Sentence) -> Sentence:
        """The label with breaks wherever the seed set leaves no doubt. Any other joined space becomes unknown."""
        gaps = bytearray(label.gaps)
        for cut, places in _cuts(label):
            is_certain = not self.counts[cut] and self.counts.total() >= _ENOUGH_TO_SAY_NEVER
            for place in places:
                if gaps[place] == NO_BREAK:
                    gaps[place] = BREAK if is_certain else UNKNOWN
        return Sentence(label.text, bytes(gaps))
