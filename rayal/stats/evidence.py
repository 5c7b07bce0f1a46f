"""Whether one model's word F1 is above another's by more than chance, on the same sentences."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rayal.stats.accuracy import FEWEST_SENTENCES

ReplicaCounts = NDArray[np.int64]
"""For each of some replicas, these have a row for each sentence: its right, predicted and true words."""

CONFIDENCE = 0.95
LEAST_GAIN = 0.001
"""Two trainings from other random seeds differ by about this much, however many sentences measure them."""


class Evidence(NamedTuple):
    """The word F1s with something and without it, and the difference that chance alone could make."""

    with_f1: float
    without_f1: float
    margin: float
    sentences: int

    @classmethod
    def of(cls, with_it: ReplicaCounts, without: ReplicaCounts) -> "Evidence":
        """Apply a one-sided paired t-test to each sentence's share in the two F1s, and add the replicas' spread."""
        from scipy.special import stdtrit  # a run with nothing to compare does not wait for this import

        (first, own), (second, other), count = _shares(with_it.mean(0)), _shares(without.mean(0)), with_it.shape[1]
        if count < FEWEST_SENTENCES:
            return cls(first, second, 1.0, count)
        spreads = ([_shares(one)[0] for one in side] for side in (with_it, without) if len(side) > 1)
        variance = np.var(own - other, ddof=1) * count + sum(np.var(f1s, ddof=1) / len(f1s) for f1s in spreads)
        return cls(first, second, max(float(np.sqrt(variance) * stdtrit(count - 1, CONFIDENCE)), LEAST_GAIN), count)

    @property
    def gain(self) -> float:
        return self.with_f1 - self.without_f1

    @property
    def helps(self) -> bool:
        return self.gain > self.margin

    @property
    def harms(self) -> bool:
        return self.gain < -self.margin


def _shares(counts: NDArray[Any]) -> tuple[float, NDArray[np.float64]]:
    """Return word F1, and how far each sentence pulls it, to first order."""
    right, words = 2.0 * counts[:, 0], counts[:, 1:].sum(axis=1)
    f1 = float(right.sum() / (total := max(words.sum(), 1)))
    return f1, (right - f1 * words) / total
