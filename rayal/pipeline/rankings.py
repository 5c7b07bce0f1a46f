"""What each strategy asks of a scan: a score for every line, as `base + penalty * slope`."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from rayal.errors import InputError
from rayal.models.model import Model
from rayal.selection.draw import draws
from rayal.selection.margin import margins
from rayal.text.packed import Packed

Floats = NDArray[np.float64]


class Ranking(Protocol):
    def rank(self, texts: Packed, ids: NDArray[np.uint64]) -> tuple[Floats, Floats]:
        """Each line's base and slope."""


@dataclass(frozen=True)
class ByMargin:
    model: Model

    def rank(self, texts: Packed, ids: NDArray[np.uint64]) -> tuple[Floats, Floats]:
        log_margins, tokens = margins(self.model.logits(texts), texts.offsets)
        if not np.isfinite(log_margins).all():
            raise InputError("The scorer gives non-finite scores. Train it again.")
        return log_margins, np.log(tokens)


@dataclass(frozen=True)
class AtRandom:
    seed: int
    round_number: int

    def rank(self, texts: Packed, ids: NDArray[np.uint64]) -> tuple[Floats, Floats]:
        return draws(ids, self.seed, self.round_number), np.zeros(len(texts))
