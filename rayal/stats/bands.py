"""This module takes means over a simulation's trials, with 95% intervals."""

from collections.abc import Sequence
from typing import Any, Generic, TypedDict, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.stats import t

from rayal.stats.gains import Curve, Status, first_vs_final

_RESAMPLES = 2000
Value = TypeVar("Value")


class Band(TypedDict, Generic[Value]):
    """A mean over trials and its 95% interval, of one number or of a list of them. One trial gives no interval."""

    mean: Value
    low: Value | None
    high: Value | None


class MeanGain(TypedDict):
    """The gain of the mean curves, its 95% interval, and the size at which the active curve passed the passive one."""

    status: Status
    gain: float | None
    low: float | None
    high: float | None
    size: float | None


def band(values: ArrayLike) -> Band[Any]:
    """Return Student's interval for the mean over the first axis, shaped as one trial's values are."""
    trials = np.asarray(values, float)
    mean, count = trials.mean(axis=0), len(trials)
    if count < 2:
        return {"mean": mean.tolist(), "low": None, "high": None}
    spread = t.ppf(0.975, count - 1) * trials.std(axis=0, ddof=1) / np.sqrt(count)
    return {"mean": mean.tolist(), "low": (mean - spread).tolist(), "high": (mean + spread).tolist()}


def mean_gain(active: Sequence[Curve], passive: Sequence[Curve]) -> MeanGain:
    """Measure first-vs-final on the trials' mean curves, interpolated. The interval resamples the trials in pairs."""
    curves = np.array(active, float), np.array(passive, float)

    def gain(trials: NDArray[np.int64]) -> float:
        found = first_vs_final(curves[0][trials].mean(axis=0).tolist(), curves[1][trials].mean(axis=0).tolist(), True)
        return -np.inf if found.gain is None else found.gain

    count, random = len(active), np.random.default_rng(0)
    whole = first_vs_final(curves[0].mean(axis=0).tolist(), curves[1].mean(axis=0).tolist(), interpolate=True)
    resampled = [gain(random.integers(count, size=count)) for _ in range(_RESAMPLES)] if count > 1 else [-np.inf]
    low, high = (float(x) if np.isfinite(x) else None for x in np.quantile(resampled, [0.025, 0.975], method="nearest"))
    return {"status": whole.status, "gain": whole.gain, "low": low, "high": high, "size": whole.active}
