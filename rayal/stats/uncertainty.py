"""A measured F1 varies with the test set, the training sample and training itself. This module estimates how much."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
RESAMPLES = 1000


def bootstrap_covariance(counts: Sequence[NDArray[np.int64]], seed: int = 0) -> Floats:
    """Estimate the covariance of the models' word F1 by resampling the test sentences.

    Every model gets the same resample. Each model has a row for each sentence: its right, predicted and true words.
    """
    right = np.stack([2.0 * one[:, 0] for one in counts], axis=1)
    words = np.stack([1.0 * one[:, 1:].sum(axis=1) for one in counts], axis=1)
    random, size, f1s = np.random.default_rng(seed), len(right), []
    for _ in range(RESAMPLES):
        times = np.bincount(random.integers(size, size=size), minlength=size).astype(float)
        f1s.append(times @ right / np.maximum(times @ words, 1))
    return np.atleast_2d(np.cov(np.array(f1s).T))


@dataclass(frozen=True)
class Noise:
    """The two variances that training adds to one model's F1."""

    sample: float
    """This comes from which sentences happen to be in the seed and the batches."""
    training: float
    """This comes from the training run's own randomness."""


def half_sampling(f1s: Floats) -> Noise:
    """Estimate the noise from the F1s of half-sized models.

    Each row holds three F1s: from one half of the training set, its other half, and the first with another seed.

    mean((F_A - F_B)²) / 4 estimates the whole set's variance. But F_A - F_B also holds the noise
    of two training runs, which does not halve when the data doubles, so that is taken out.
    """
    training = float(np.mean((f1s[:, 0] - f1s[:, 2]) ** 2)) / 2
    between = float(np.mean((f1s[:, [0, 2]] - f1s[:, [1]]) ** 2))
    return Noise(max(between - 2 * training, 0.0) / 4, training)


def training_covariance(arms: NDArray[np.int64], sizes: Floats, seed_size: float, noise: Noise) -> Floats:
    """Two models' errors correlate by the training text that they share: the seed, and within an arm its batches."""
    totals = seed_size + sizes
    shared = np.where(arms[:, None] == arms, np.minimum.outer(totals, totals), seed_size)
    return noise.sample * shared / np.sqrt(np.outer(totals, totals)) + noise.training * np.eye(len(sizes))
