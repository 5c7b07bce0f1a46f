"""Several models as one. At each gap, the probability of a break is the weighted mean of theirs."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from rayal.compiled import kernel
from rayal.models.model import Model
from rayal.stats.margin import doubts
from rayal.text.packed import Packed


@dataclass(frozen=True)
class Mixture:
    kind: ClassVar[str] = "mixture"

    members: tuple[Model, ...]
    weights: tuple[float, ...]

    def logits(self, texts: Packed) -> NDArray[np.float32]:
        # Both chances are summed: one minus a sum near one would lose the doubt that selection looks for.
        chances = np.zeros((2, len(texts.codes)))
        for member, weight in zip(self.members, self.weights, strict=True):
            logits = member.logits(texts)
            _add(logits, doubts(logits), weight, chances[0], chances[1])
        return np.where(texts.decisions(), np.log(chances[0] / chances[1]), -np.inf).astype(np.float32)

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {
            f"{i}.{name}": array for i, member in enumerate(self.members) for name, array in member.arrays().items()
        }


@kernel
def _add(
    logits: NDArray[np.float32],
    odds: NDArray[np.float64],
    weight: float,
    yes: NDArray[np.float64],
    no: NDArray[np.float64],
) -> None:
    for at in range(len(logits)):
        likelier = weight / (1 + odds[at])
        yes[at] += likelier if logits[at] > 0 else likelier * odds[at]
        no[at] += likelier * odds[at] if logits[at] > 0 else likelier
