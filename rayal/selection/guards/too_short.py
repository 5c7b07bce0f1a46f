"""The guard against fragments, which a high length penalty would favour."""

from dataclasses import dataclass
from typing import Self

from rayal.selection.guards.base import Guard, GuardInputs, Lines, Mask

_LONGEST_FLOOR = 10


@dataclass(frozen=True)
class TooShort(Guard):
    """Drops a line with fewer code points than the limit. By default only a short line that is also rare goes."""

    reason = "too_short"
    remedy = "--min-length off"
    always = True

    limit: int

    @classmethod
    def build(cls, inputs: GuardInputs) -> Self | None:
        automatic = min(_LONGEST_FLOOR, inputs.profile.quantile(0.5) // 3, inputs.profile.quantile(0.02))
        limit = inputs.length_limit(inputs.settings.min_length, automatic)
        return None if limit is None else cls(limit)

    def drops(self, lines: Lines) -> Mask:
        return lines.texts.lengths < self.limit
