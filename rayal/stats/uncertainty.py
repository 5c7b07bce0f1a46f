"""A measured F1 varies with the test set, the training sample and training itself. This module estimates how much."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypedDict, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.stats import sem, t

from rayal.stats.gains import Curve, Gain, GainStatus, first_vs_final

Measurements = NDArray[np.float64]
_SENTENCE_RESAMPLES = 1000
_TRIAL_RESAMPLES = 2000
Value = TypeVar("Value")


def bootstrap_covariance(counts: Sequence[NDArray[Any]], seed: int = 0) -> Measurements:
    """Estimate the covariance of the models' word F1 by resampling the test sentences.

    Every model gets the same resample. Each model has a row for each sentence: its right, predicted and true words.
    """
    twice_right = np.stack([2.0 * model_counts[:, 0] for model_counts in counts], axis=1)
    words = np.stack([1.0 * model_counts[:, 1:].sum(axis=1) for model_counts in counts], axis=1)
    random = np.random.default_rng(seed)
    sentences = len(words)
    f1s = []
    for _ in range(_SENTENCE_RESAMPLES):
        times_drawn = np.bincount(random.integers(sentences, size=sentences), minlength=sentences).astype(float)
        f1s.append(times_drawn @ twice_right / np.maximum(times_drawn @ words, 1))
    return np.atleast_2d(np.cov(np.array(f1s).T))


@dataclass(frozen=True)
class Noise:
    """The two variances that training adds to one model's F1."""

    sample: float
    """From which sentences happen to be in the seed and the batches."""
    training: float
    """From the training run's own randomness."""


def half_sampling(f1s: Measurements) -> Noise:
    """Estimate the noise from the F1s of half-sized models.

    Each row holds three F1s: from one half of the training set, its other half, and the first with another seed.

    mean((F_A - F_B)²) / 4 estimates the whole set's variance. But F_A - F_B also holds the noise
    of two training runs, which does not halve when the data doubles, so that is taken out.
    """
    training = float(np.mean((f1s[:, 0] - f1s[:, 2]) ** 2)) / 2
    between = float(np.mean((f1s[:, [0, 2]] - f1s[:, [1]]) ** 2))
    return Noise(max(between - 2 * training, 0.0) / 4, training)


def training_covariance(arms: NDArray[np.int64], sizes: Measurements, seed_size: float, noise: Noise) -> Measurements:
    """Two models' errors correlate by the training text that they share: the seed, and within an arm its batches."""
    totals = seed_size + sizes
    shared = np.where(arms[:, None] == arms, np.minimum.outer(totals, totals), seed_size)
    return noise.sample * shared / np.sqrt(np.outer(totals, totals)) + noise.training * np.eye(len(sizes))


class Band(TypedDict, Generic[Value]):
    """A mean over trials and its 95% interval, of one number or of a list of them. One trial gives no interval."""

    mean: Value
    low: Value | None
    high: Value | None


class MeanGain(TypedDict):
    """The gain of the mean curves, its 95% interval, and the size at which the active curve passed the passive one."""

    status: GainStatus
    gain: float | None
    low: float | None
    high: float | None
    size: float | None


def band(values: ArrayLike) -> Band[Any]:
    """Return Student's interval for the mean over the first axis, shaped as one trial's values are."""
    trials = np.asarray(values, float)
    mean = trials.mean(axis=0)
    if len(trials) < 2:
        return {"mean": mean.tolist(), "low": None, "high": None}
    spread = t.ppf(0.975, len(trials) - 1) * sem(trials, axis=0)
    return {"mean": mean.tolist(), "low": (mean - spread).tolist(), "high": (mean + spread).tolist()}


def mean_gain(active: Sequence[Curve], passive: Sequence[Curve]) -> MeanGain:
    """Measure first-vs-final on the trials' mean curves, interpolated. The interval resamples the trials in pairs."""
    active_curves = np.array(active, float)
    passive_curves = np.array(passive, float)
    count = len(active)

    def gain_of(trials: NDArray[np.int64]) -> Gain:
        mean_active = active_curves[trials].mean(axis=0).tolist()
        mean_passive = passive_curves[trials].mean(axis=0).tolist()
        return first_vs_final(mean_active, mean_passive, interpolate=True)

    low = high = None
    if count > 1:
        random = np.random.default_rng(0)
        gains = (gain_of(random.integers(count, size=count)).gain for _ in range(_TRIAL_RESAMPLES))
        ends = np.quantile([-np.inf if gain is None else gain for gain in gains], [0.025, 0.975], method="nearest")
        low, high = (float(end) if np.isfinite(end) else None for end in ends)
    whole = gain_of(np.arange(count))
    return {"status": whole.status, "gain": whole.gain, "low": low, "high": high, "size": whole.active}
