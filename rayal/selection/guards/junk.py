"""The guard against bare URLs, mojibake and other scripts, of which a model is always unsure."""

from dataclasses import dataclass
from typing import Self

from rayal.selection.guards.base import Guard, GuardInputs, Lines, Mask
from rayal.text.junk import JunkFilter


@dataclass(frozen=True)
class Junk(Guard):
    """Drops a line that is not written the way the scorer's training text is."""

    reason = "junk"

    filter: JunkFilter

    @classmethod
    def build(cls, inputs: GuardInputs) -> Self | None:
        return cls(inputs.junk_filter) if inputs.junk_filter and inputs.settings.junk_filter else None

    def drops(self, lines: Lines) -> Mask:
        return self.filter.junk(lines.texts)
