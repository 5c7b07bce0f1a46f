"""A sentence's margin is the difference in probability between its two most probable labellings.

With one independent logit z a gap, the runner-up flips the least certain gap, so

    log M = -sum(softplus(-|z|)) + log(1 - exp(-min |z|))
"""

import math

import numpy as np
from numpy.typing import NDArray

from rayal.compiled import inner, kernel

Floats = NDArray[np.float64]

LEAST_CERTAINTY = 1e-6
"""The floor under min |z|: a logit of zero would give a margin of zero, and a log of minus infinity."""


def margins(logits: NDArray[np.float32], offsets: NDArray[np.int64]) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """Return each sentence's log margin, and the number of tokens in its best labelling.

    A logit of minus infinity is no decision. A sentence with none has a log margin of zero.
    """
    log_margins = np.empty(len(offsets) - 1)
    tokens = np.empty(len(offsets) - 1, np.int64)
    _margins(logits, doubts(logits), offsets, log_margins, tokens)
    return log_margins, tokens


def doubts(logits: NDArray[np.float32]) -> NDArray[np.float64]:
    """Return exp(-|z|), the odds that a gap's likelier label is the wrong one."""
    odds = np.empty(len(logits))
    _doubts(logits, odds)
    return odds


@kernel
def _doubts(logits: NDArray[np.float32], odds: NDArray[np.float64]) -> None:
    """A series and eight squarings give exp to 1e-13. Unlike libm's, this vectorises and is the same everywhere."""
    for at in range(len(logits)):
        x = float(abs(logits[at]))
        x = (64.0 if x > 64 else x) * (-1 / 256)
        y = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * (1 / 720 + x * (1 / 5040)))))))
        for _ in range(8):
            y *= y
        odds[at] = y


@inner
def _margins(
    logits: NDArray[np.float32],
    odds: NDArray[np.float64],
    offsets: NDArray[np.int64],
    log_margins: NDArray[np.float64],
    tokens: NDArray[np.int64],
) -> None:
    for row in range(len(tokens)):
        total, worst, breaks = 0.0, 0.0, 0
        # One log serves 512 gaps: each factor is at most 2, so their product cannot overflow.
        for start in range(offsets[row], offsets[row + 1], 512):
            end = min(start + 512, offsets[row + 1])
            product = 1.0
            for value in odds[start:end]:
                product *= 1 + value
                worst = max(worst, value)
            for logit in logits[start:end]:
                breaks += logit > 0
            total += math.log(product)
        log_margins[row] = math.log1p(-min(worst, math.exp(-LEAST_CERTAINTY))) - total
        tokens[row] = breaks + 1
