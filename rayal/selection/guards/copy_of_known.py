"""The guard against known texts that were typed another way."""

from dataclasses import dataclass
from typing import Self

from rayal.selection.guards.base import Guard, GuardInputs, Lines, Mask
from rayal.text.fingerprints import Fingerprints


@dataclass(frozen=True)
class CopyOfKnown(Guard):
    """Drops a line with the folded key of a known text. The exclusions decide which texts' keys count."""

    reason = "copy_of_known"
    always = True

    known: Fingerprints

    @classmethod
    def build(cls, inputs: GuardInputs) -> Self | None:
        known = inputs.known
        return cls(known.keys_only()) if len(known.keys) or len(known.old_keys) else None

    def drops(self, lines: Lines) -> Mask:
        return self.known.copied_by(lines.texts, lines.folded_keys)
