"""The lengths and domains of a set of lines, in a form that adds up across shards."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Profile:
    lengths: Counter[int] = field(default_factory=Counter)
    """Lines by their length in code points."""
    domains: Counter[str] = field(default_factory=Counter)
    unusable: Counter[str] = field(default_factory=Counter)
    """Rows that hold no sentence, by reason. They are in neither count above."""

    @classmethod
    def of(cls, texts: Iterable[str], domains: Iterable[str] = ()) -> Profile:
        return cls(Counter(map(len, texts)), Counter(domains))

    def add(self, other: Profile) -> None:
        self.lengths.update(other.lengths)
        self.domains.update(other.domains)
        self.unusable.update(other.unusable)

    def in_order(self) -> Profile:
        """The same, whatever the order in which its parts were added: it goes into cache keys."""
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

    def quantile(self, share: float) -> int:
        """The least length that at least this share of the lines do not exceed."""
        below, wanted = 0, share * self.lines
        for length in sorted(self.lengths):
            below += self.lengths[length]
            if below >= wanted:
                return length
        return 0

    def summary(self) -> dict[str, Any]:
        return {
            "sentences": self.lines,
            "code_points": self.code_points,
            "mean_length": self.code_points / max(self.lines, 1),
            "median_length": self.quantile(0.5),
            "p95_length": self.quantile(0.95),
            "max_length": max(self.lengths, default=0),
            "domains": dict(sorted(self.domains.items(), key=lambda item: (-item[1], item[0]))),
        }
