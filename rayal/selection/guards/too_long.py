"""The guard against the longest lines, whose margins are always the smallest."""

from dataclasses import dataclass
from typing import Self

from rayal.selection.guards.base import Guard, GuardInputs, Lines, Mask


@dataclass(frozen=True)
class TooLong(Guard):
    """Drops a line with more code points than the limit, which by default is the pool's 99.5th percentile."""

    reason = "too_long"
    remedy = "--max-length off"
    always = True

    limit: int

    @classmethod
    def build(cls, inputs: GuardInputs) -> Self | None:
        if inputs.settings.partial and inputs.settings.max_length == "auto":  # a stretch costs the same in any row
            return None
        limit = inputs.length_limit(inputs.settings.max_length, inputs.profile.quantile(0.995))
        return None if limit is None else cls(limit)

    def drops(self, lines: Lines) -> Mask:
        return lines.texts.lengths > self.limit
