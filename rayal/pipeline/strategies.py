"""A strategy scores every line in the scan, as `base + penalty * slope`, and then picks from the merged candidates."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from rayal.errors import InputError
from rayal.models.model import Model
from rayal.selection.coverage import PAID, Doubts, Greedy
from rayal.selection.draw import draws
from rayal.selection.picking import Pick, Picker, Size
from rayal.stats.margin import margins
from rayal.text.packed import Packed

Floats = NDArray[np.float64]


class Strategy(Protocol):
    def depth(self, n: int) -> int:
        """How many candidates a batch of n needs, spares included."""

    def rank(self, texts: Packed, ids: NDArray[np.uint64]) -> tuple[Floats, Floats]:
        """Each line's base and slope."""

    def pick(self, picker: Picker, size: Size, mean_length: float) -> Pick:
        """`mean_length` is that of the lines that passed the guards."""


@dataclass(frozen=True)
class ByMargin:
    model: Model
    penalties: tuple[float, ...]

    def depth(self, n: int) -> int:
        return 2 * n + 200

    def rank(self, texts: Packed, ids: NDArray[np.uint64]) -> tuple[Floats, Floats]:
        log_margins, tokens = margins(self.model.logits(texts), texts.offsets)
        if not np.isfinite(log_margins).all():
            raise InputError("The scorer gives non-finite scores. Train it again.")
        return log_margins, np.log(tokens)

    def pick(self, picker: Picker, size: Size, mean_length: float) -> Pick:
        return picker.nearest_length(size, self.penalties, mean_length)


@dataclass(frozen=True)
class AtRandom:
    seed: int
    stream: int

    def depth(self, n: int) -> int:
        return n + n // 4 + 200

    def rank(self, texts: Packed, ids: NDArray[np.uint64]) -> tuple[Floats, Floats]:
        return draws(ids, self.seed, self.stream), np.zeros(len(texts))

    def pick(self, picker: Picker, size: Size, mean_length: float) -> Pick:
        return picker.top(size, 0.0)


@dataclass(frozen=True)
class ByCoverage:
    """With one weight for all contexts, and `partial`, this is margin's choice of the least certain gap."""

    model: Model
    weights: NDArray[np.float32]
    partial: bool

    def depth(self, n: int) -> int:
        return min(30 * n, 2 * n + 100_000) + 1000

    def rank(self, texts: Packed, ids: NDArray[np.uint64]) -> tuple[Floats, Floats]:
        doubts = Doubts.of(texts, self.model.logits(texts), self.weights)
        return -doubts.worth(texts.lengths, self.partial), np.zeros(len(texts))

    def pick(self, picker: Picker, size: Size, mean_length: float) -> Pick:
        doubts = Doubts.of(picker.texts, self.model.logits(picker.texts), self.weights)
        greedy = Greedy(picker.texts, doubts, picker.order(0.0), self.partial, PAID if len(self.weights) > 1 else 1.0)
        pick = picker.fill(size, 0.0, greedy.offers)
        rows = pick.rows.tolist()
        stretches = [greedy.stretches[row] for row in rows] if self.partial else None
        return replace(pick, scores=-np.array([greedy.worth[row] for row in rows]), stretches=stretches)
