"""This module fits a Bayesian power law to each arm's learning curve.

With x labels bought beyond a seed of size s, an arm's F1 is

    start + reach * (1 - (1 + worth * x / s) ** -exponent)

The arms share their start. `worth` is what one of an arm's labels is worth in seed labels.
The start and the reaches enter linearly, so they are integrated exactly; the other
parameters are weighed over a fixed quasi-random sample of their prior.
"""

import math
from dataclasses import dataclass
from functools import cache
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri
from scipy.stats import qmc

from rayal.settings.prior import Prior
from rayal.stats.uncertainty import Measurements

ACTIVE, PASSIVE = 0, 1
SURE = 0.99
"""A conclusion is drawn only at this probability, which is high because users look after every round."""
FORESEEN = 20
"""A conclusion is foreseen at most this many rounds ahead."""

_SHAPES, _DRAWS = 2048, 4000
_WORTH_SPREAD = 1.0  # of the log of the arms' common worth: the pool may be unlike the seed
_REACH_GAP = 0.1  # how far the arms' reaches may differ, as a share of the error at the start


class Interval(TypedDict):
    """A median and its interval, which is 90% unless stated. None stands for a value without bound."""

    median: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Curves:
    """The fitted curves, as draws from the posterior along the last axis. An array with two rows has one an arm."""

    seed_size: float
    start: Measurements
    reach: Measurements
    worth: Measurements
    exponent: Measurements

    def f1(self, arm: int, size: float) -> Measurements:
        """Return the arm's F1 once it has bought labels of this size."""
        return self.start + self.reach[arm] * (1 - (1 + self.worth[arm] * size / self.seed_size) ** -self.exponent)

    def size_for(self, arm: int, f1: Measurements | float) -> Measurements:
        """Return the size at which the arm reaches this F1, or infinity where its curve never does."""
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            left = 1 - np.maximum(f1 - self.start, 0) / np.maximum(self.reach[arm], 1e-12)
            return np.where(left > 0, (left ** (-1 / self.exponent) - 1) * self.seed_size / self.worth[arm], np.inf)

    def gain(self, size: float) -> Measurements:
        """Return the share that the active arm saves in reaching the F1 that the passive arm has at this size."""
        return 1 - self.size_for(ACTIVE, self.f1(PASSIVE, size)) / size

    def chance_of_gain(self, size: float) -> float:
        """Return the probability that the active arm is ahead at this size."""
        return float(np.mean(self.f1(ACTIVE, size) > self.f1(PASSIVE, size)))

    def sure_gain(self, size: float, size_error: float = 0) -> Measurements:
        """Return the gain's draws, which are positive only where the active arm is ahead.

        `size_error` is the relative standard error of the ratio of the arms' sizes, where those were measured.
        """
        gain = self.gain(size)
        gain = np.where(self.f1(ACTIVE, size) > self.f1(PASSIVE, size), gain, np.minimum(gain, 0))
        return 1 - (1 - gain) * np.exp(size_error * np.random.default_rng(0).standard_normal(len(gain)))

    def net_saving(self, active: float, passive: float) -> Measurements:
        """Return what random labels alone would take to reach the active arm's F1, less both arms' sizes."""
        return self.size_for(PASSIVE, self.f1(ACTIVE, active)) - active - passive

    def as_prior(self) -> Prior:
        """Make a prior for another campaign. The spreads are widened, since it will not be quite like this one."""
        logs, headroom = (
            np.log([self.exponent, self.worth[ACTIVE] / self.worth[PASSIVE]]),
            self.reach.mean(0) / (1 - self.start),
        )
        exponent, efficiency = np.exp(logs.mean(axis=1))
        spreads = np.hypot([*logs.std(axis=1), headroom.std()], [0.2, 0.3, 0.1])
        return Prior(
            exponent=exponent, exponent_spread=spreads[0], efficiency=efficiency, efficiency_spread=spreads[1],
            headroom=np.clip(headroom.mean(), 0.01, 1), headroom_spread=spreads[2],
        )  # fmt: skip


def fit(
    arms: NDArray[np.int64],
    sizes: Measurements,
    f1s: Measurements,
    covariance: Measurements,
    seed_size: float,
    prior: Prior,
) -> Curves:
    """Fit the curves to measured points, given each one's arm, size and F1, and the covariance of their errors."""
    normal = _normal_sample()
    exponent = prior.exponent * np.exp(prior.exponent_spread * normal[0])
    edge = (np.log(prior.efficiency) + prior.efficiency_spread * normal[1]) / 2
    worth = np.exp(_WORTH_SPREAD * normal[2] + np.array([edge, -edge]))
    rise = 1 - (1 + worth[arms].T * sizes / seed_size) ** -exponent[:, None]

    # The linear parameters, each scaled to a standard normal: the start, the mean reach, the gap between reaches.
    error = max(1 - float(f1s.min()), 1e-4)
    centre, scales = (
        np.array([f1s.min(), prior.headroom * error, 0]),
        error * np.array([1, prior.headroom_spread, _REACH_GAP]),
    )
    design = np.stack([np.ones_like(rise), rise, rise * (0.5 - arms)], axis=2)
    whiten = np.linalg.inv(np.linalg.cholesky(covariance + 1e-12 * np.eye(len(sizes))))
    columns, residuals = whiten @ (design * scales), (f1s - design @ centre) @ whiten.T
    precision = np.linalg.cholesky(np.eye(3) + columns.transpose(0, 2, 1) @ columns)
    pull = np.linalg.solve(precision, np.einsum("spk,sp->sk", columns, residuals)[..., None])
    evidence = ((pull**2).sum(axis=(1, 2)) - (residuals**2).sum(axis=1)) / 2 - np.log(
        precision[:, range(3), range(3)]
    ).sum(1)

    random, chances = np.random.default_rng(0), np.exp(evidence - evidence.max())
    drawn = random.choice(_SHAPES, _DRAWS, p=chances / chances.sum())
    standard = np.linalg.solve(
        precision[drawn].transpose(0, 2, 1), pull[drawn] + random.standard_normal((_DRAWS, 3, 1))
    )
    start, reach, gap = (centre + scales * standard[..., 0]).T
    return Curves(seed_size, start, np.array([reach + gap / 2, reach - gap / 2]), worth[:, drawn], exponent[drawn])


def rounds_to_know(chance: float, rounds: int) -> int | None:
    """Guess how many more rounds make a lead sure, or return None if it is too slight to say.

    This takes the evidence, as a z-score, to grow with the square root of the number of rounds.
    """
    z = abs(float(ndtri(np.clip(chance, 1 - SURE, SURE))))
    more = rounds * ((float(ndtri(SURE)) / max(z, 1e-6)) ** 2 - 1)
    return max(math.ceil(more), 1) if more <= FORESEEN else None


def interval(draws: Measurements, tail: float = 0.05) -> Interval:
    """Sum up draws by their median and the interval that leaves out this share at each end."""
    found = np.quantile(draws, [0.5, tail, 1 - tail], method="nearest").tolist()
    median, low, high = (value if np.isfinite(value) else None for value in found)
    return {"median": median, "low": low, "high": high}


@cache
def _normal_sample() -> Measurements:
    """Draw the fixed sample of the prior. It is mirrored in the arms' efficiency, so that it favours neither."""
    half = ndtri(qmc.Sobol(3, seed=0).random(_SHAPES // 2)).T
    return np.concatenate([half, half * [[1], [-1], [1]]], axis=1)
