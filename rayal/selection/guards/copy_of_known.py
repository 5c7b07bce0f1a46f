"""The guard against known texts that were typed another way."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from rayal.selection.guards.base import Guard, GuardInputs, Lines, Mask
from rayal.text.fingerprints import among


@dataclass(frozen=True)
class CopyOfKnown(Guard):
    """Drops a line with the folded key of a known text. The exclusions decide which texts' keys count."""

    reason = "copy_of_known"
    always = True

    keys: NDArray[np.uint64]

    @classmethod
    def build(cls, inputs: GuardInputs) -> Self | None:
        return cls(inputs.known.keys) if len(inputs.known.keys) else None

    def drops(self, lines: Lines) -> Mask:
        return among(lines.folded_keys, self.keys)
