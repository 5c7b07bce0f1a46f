"""The random strategy selects a uniform sample of the pool's distinct texts."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rayal.selection.draw import draws
from rayal.selection.strategies.base import Strategy, StrategyInputs
from rayal.stats.margin import Floats
from rayal.text.packed import Packed


@dataclass(frozen=True)
class AtRandom(Strategy):
    """Scores a sentence by a random number that depends only on its id, the seed and the stream."""

    seed: int
    stream: int

    @classmethod
    def build(cls, inputs: StrategyInputs) -> Strategy:
        return cls(inputs.settings.seed, inputs.stream)

    def rank(self, texts: Packed, ids: NDArray[np.uint64]) -> tuple[Floats, Floats]:
        return draws(ids, self.seed, self.stream), np.zeros(len(texts))

    def depth(self, n: int) -> int:
        return n + n // 4 + 200
