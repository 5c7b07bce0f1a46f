"""The guard against fragments, which a high length penalty would favour."""

from dataclasses import dataclass
from typing import Self

from rayal.selection.guards.base import Guard, GuardInputs, Lines, Mask


@dataclass(frozen=True)
class TooShort(Guard):
    """Drops a line with fewer code points than the limit, which by default is a third of the pool's median."""

    reason = "too_short"
    always = True

    limit: int

    @classmethod
    def build(cls, inputs: GuardInputs) -> Self | None:
        limit = inputs.length_limit(inputs.settings.min_length, inputs.profile.quantile(0.5) // 3)
        return None if limit is None else cls(limit)

    def drops(self, lines: Lines) -> Mask:
        return lines.texts.lengths < self.limit
