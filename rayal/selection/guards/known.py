"""The guard that stops a text from being bought twice."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from rayal.selection.guards.base import Guard, GuardInputs, Lines, Mask
from rayal.text.fingerprints import among


@dataclass(frozen=True)
class Known(Guard):
    """Drops a line that is already labelled, held out or excluded."""

    reason = "known"
    always = True

    ids: NDArray[np.uint64]

    @classmethod
    def build(cls, inputs: GuardInputs) -> Self | None:
        return cls(inputs.known.ids)

    def drops(self, lines: Lines) -> Mask:
        return among(lines.ids[:, 0], self.ids)
