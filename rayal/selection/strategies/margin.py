"""The margin strategy selects the sentences whose two likeliest labellings are closest in probability.

This is the paper's method. The margin falls exponentially with length, so the score has a penalty for length. With the
paper's penalty of 1 it still buys the longest and strangest lines, which is why there are guards, and `lengths.py`.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rayal.errors import InputError
from rayal.models.model import Model
from rayal.selection.strategies.base import Strategy, StrategyInputs
from rayal.selection.strategies.stretches import InStretches
from rayal.stats.margin import Floats, margins
from rayal.text.packed import Packed


@dataclass(frozen=True)
class ByMargin(Strategy):
    """Scores a sentence as the log of its margin, plus the length penalty times the log of its number of tokens."""

    model: Model

    @classmethod
    def build(cls, inputs: StrategyInputs) -> Strategy:
        assert inputs.model is not None
        if inputs.settings.partial:
            return InStretches.build(inputs)
        return cls(inputs.model)

    def rank(self, texts: Packed, ids: NDArray[np.uint64]) -> tuple[Floats, Floats]:
        log_margins, tokens = margins(self.model.logits(texts), texts.offsets)
        if not np.isfinite(log_margins).all():
            raise InputError("The scorer gives non-finite scores. Train it again.")
        return log_margins, np.log(tokens)
