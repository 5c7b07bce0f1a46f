"""The guard against bare URLs, mojibake and other scripts, of which a model is always unsure."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from rayal.selection.guards.base import Guard, GuardInputs, Lines, Mask
from rayal.text.fingerprints import among
from rayal.text.junk import JunkFilter
from rayal.text.packed import Packed


@dataclass(frozen=True)
class Junk(Guard):
    """Drops a line that is not written the way the scorer's training text and the rest of the pool are."""

    reason = "junk"
    remedy = "--no-junk-filter"

    filter: JunkFilter

    @classmethod
    def build(cls, inputs: GuardInputs) -> Self | None:
        if not inputs.junk_filter or not inputs.settings.junk_filter:
            return None
        sample = inputs.profile.sample
        is_known = among(np.array([line.id for line in sample], np.uint64), inputs.known.ids)
        keys = np.array([line.folded_key for line in sample], np.uint64)
        is_known |= inputs.known.copied_by(Packed.of([line.start for line in sample]), keys)
        return cls(inputs.junk_filter.adapted([sample[row].start for row in np.flatnonzero(~is_known)]))

    def drops(self, lines: Lines) -> Mask:
        return self.filter.junk(lines.texts)
