"""The lengths and domains of a set of lines, in a form that adds up across shards."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, TypedDict


class ProfileSummary(TypedDict):
    """The figures of a profile that are shown and stored. Lengths are in code points."""

    sentences: int
    code_points: int
    mean_length: float
    median_length: int
    p95_length: int
    max_length: int
    domains: dict[str, int]


class SampledLine(NamedTuple):
    """The start of a line, with the hashes of all of it, by which a known sentence can be left out."""

    id: int
    folded_key: int
    start: str


@dataclass
class Profile:
    """Counts of a set of lines by their length and by their domain."""

    lengths: Counter[int] = field(default_factory=Counter)
    """The number of lines of each length, in code points."""
    domains: Counter[str] = field(default_factory=Counter)
    unusable: Counter[str] = field(default_factory=Counter)
    """The number of rows that hold no sentence, for each reason. They are in neither count above."""
    sample: list[SampledLine] = field(default_factory=list, repr=False)
    """Some of a surveyed pool's lines, chosen by id, from which the junk filter learns what is ordinary."""

    @classmethod
    def of(cls, texts: Iterable[str], domains: Iterable[str] = ()) -> Profile:
        return cls(Counter(map(len, texts)), Counter(domains))

    @classmethod
    def of_lengths(cls, lengths: Iterable[int]) -> Profile:
        return cls(Counter(lengths))

    def within(self, least: int | str, most: int | str) -> Profile:
        """Return the lengths between two limits, of which only a number counts."""
        low = least if isinstance(least, int) else 0
        high = most if isinstance(most, int) else math.inf
        return Profile(Counter({length: count for length, count in self.lengths.items() if low <= length <= high}))

    def add(self, other: Profile) -> None:
        self.lengths.update(other.lengths)
        self.domains.update(other.domains)
        self.unusable.update(other.unusable)

    def in_order(self) -> Profile:
        """Return a copy with sorted counts, so that a cache key does not depend on the order of the shards."""
        lengths, domains, unusable = (
            dict(sorted(counts.items())) for counts in (self.lengths, self.domains, self.unusable)
        )
        return Profile(Counter(lengths), Counter(domains), Counter(unusable))  # type: ignore[arg-type]

    @property
    def lines(self) -> int:
        return self.lengths.total()

    @property
    def code_points(self) -> int:
        return sum(length * count for length, count in self.lengths.items())

    @property
    def mean_length(self) -> float:
        return self.code_points / max(self.lines, 1)

    def quantile(self, share: float) -> int:
        """Return the least length that at least this share of the lines do not exceed."""
        wanted = share * self.lines
        below = 0
        for length in sorted(self.lengths):
            below += self.lengths[length]
            if below >= wanted:
                return length
        return 0

    def summary(self) -> ProfileSummary:
        return {
            "sentences": self.lines,
            "code_points": self.code_points,
            "mean_length": self.mean_length,
            "median_length": self.quantile(0.5),
            "p95_length": self.quantile(0.95),
            "max_length": max(self.lengths, default=0),
            "domains": dict(sorted(self.domains.items(), key=lambda item: (-item[1], item[0]))),
        }
