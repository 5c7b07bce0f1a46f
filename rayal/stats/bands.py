"""Means over trials, with 95% intervals."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import t

from rayal.stats.gains import first_vs_final

_RESAMPLES = 2000


def band(values: ArrayLike) -> dict[str, Any]:
    """Student's interval for the mean over the first axis. One trial gives none."""
    trials = np.asarray(values, float)
    mean, count = trials.mean(axis=0), len(trials)
    if count < 2:
        return {"mean": mean.tolist(), "low": None, "high": None}
    spread = t.ppf(0.975, count - 1) * trials.std(axis=0, ddof=1) / np.sqrt(count)
    return {"mean": mean.tolist(), "low": (mean - spread).tolist(), "high": (mean + spread).tolist()}


def mean_gain(active: Sequence[Any], passive: Sequence[Any]) -> dict[str, Any]:
    """First-vs-final on the mean curves, interpolated. A trial is a list of (size, F1). They resample in pairs."""
    curves = np.array(active, float), np.array(passive, float)

    def gain(trials: Any) -> float:
        found = first_vs_final(curves[0][trials].mean(axis=0).tolist(), curves[1][trials].mean(axis=0).tolist(), True)
        return -np.inf if found.gain is None else found.gain

    count, random = len(active), np.random.default_rng(0)
    whole = first_vs_final(curves[0].mean(axis=0).tolist(), curves[1].mean(axis=0).tolist(), interpolate=True)
    resampled = [gain(random.integers(count, size=count)) for _ in range(_RESAMPLES)] if count > 1 else [-np.inf]
    low, high = (float(x) if np.isfinite(x) else None for x in np.quantile(resampled, [0.025, 0.975], method="nearest"))
    return {"status": whole.status, "gain": whole.gain, "low": low, "high": high, "size": whole.active}
