"""Whether one model's word F1 is above another's by more than chance, on the same sentences.

A difference is *clear* if a one-sided paired test passes at 95%, on at least ten sentences, and it is above 0.001.
"""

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

        with_f1, pulls_with = _f1_and_pulls(with_it.mean(0))
        without_f1, pulls_without = _f1_and_pulls(without.mean(0))
        sentences = with_it.shape[1]
        if sentences < FEWEST_SENTENCES:
            return cls(with_f1, without_f1, 1.0, sentences)
        from_sentences = np.var(pulls_with - pulls_without, ddof=1) * sentences
        from_training = _variance_of_mean_f1(with_it) + _variance_of_mean_f1(without)
        margin = float(np.sqrt(from_sentences + from_training) * stdtrit(sentences - 1, CONFIDENCE))
        return cls(with_f1, without_f1, max(margin, LEAST_GAIN), sentences)

    @property
    def gain(self) -> float:
        return self.with_f1 - self.without_f1

    @property
    def helps(self) -> bool:
        return self.gain > self.margin

    @property
    def harms(self) -> bool:
        return self.gain < -self.margin


def _variance_of_mean_f1(replicas: ReplicaCounts) -> float:
    """Return the variance that the replicas' spread gives their mean. One replica shows none."""
    if len(replicas) < 2:
        return 0.0
    f1s = [_f1_and_pulls(counts)[0] for counts in replicas]
    return float(np.var(f1s, ddof=1) / len(f1s))


def _f1_and_pulls(counts: NDArray[Any]) -> tuple[float, NDArray[np.float64]]:
    """Return word F1, and how far each sentence pulls it, to first order."""
    twice_right = 2.0 * counts[:, 0]
    words = counts[:, 1:].sum(axis=1)
    all_words = max(words.sum(), 1)
    f1 = float(twice_right.sum() / all_words)
    return f1, (twice_right - f1 * words) / all_words
