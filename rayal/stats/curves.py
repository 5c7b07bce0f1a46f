"""A Bayesian power law for each arm's learning curve.

With x labels bought beyond a seed of size s, an arm's F1 is

    start + reach * (1 - (1 + worth * x / s) ** -exponent)

The arms share their start. `worth` is what one of an arm's labels is worth in seed labels.
The start and the reaches enter linearly, so they are integrated exactly; the other
parameters are weighed over a fixed quasi-random sample of their prior.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri
from scipy.stats import qmc

from rayal.settings import Prior

Floats = NDArray[np.float64]
ACTIVE, PASSIVE = 0, 1
SURE = 0.99
"""The probability at which a verdict is given. It is this high because users look after every round."""

_SHAPES, _DRAWS = 2048, 4000
_WORTH_SPREAD = 1.0  # of the log of the arms' common worth: the pool may be unlike the seed
_REACH_GAP = 0.1  # how far the arms' reaches may differ, as a share of the error at the start


@dataclass(frozen=True)
class Curves:
    """Draws from the posterior, along the last axis. Where there are two rows, they are by arm."""

    seed_size: float
    start: Floats
    reach: Floats
    worth: Floats
    exponent: Floats

    def f1(self, arm: int, size: float) -> Floats:
        return self.start + self.reach[arm] * (1 - (1 + self.worth[arm] * size / self.seed_size) ** -self.exponent)

    def size_for(self, arm: int, f1: Floats | float) -> Floats:
        """Infinite where the curve never gets there."""
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            left = 1 - np.maximum(f1 - self.start, 0) / np.maximum(self.reach[arm], 1e-12)
            return np.where(left > 0, (left ** (-1 / self.exponent) - 1) * self.seed_size / self.worth[arm], np.inf)

    def gain(self, size: float) -> Floats:
        """The share saved by the active arm in reaching the F1 that the passive arm has at this size."""
        return 1 - self.size_for(ACTIVE, self.f1(PASSIVE, size)) / size

    def chance_of_gain(self, size: float) -> float:
        return float(np.mean(self.f1(ACTIVE, size) > self.f1(PASSIVE, size)))

    def as_prior(self) -> Prior:
        """For another campaign, with the spreads widened: it will not be quite like this one."""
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
    arms: NDArray[np.int64], sizes: Floats, f1s: Floats, covariance: Floats, seed_size: float, prior: Prior
) -> Curves:
    """One entry a measured point, with the covariance of their errors."""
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


def interval(draws: Floats) -> dict[str, float | None]:
    """The median and the 90% interval. None stands for a value without bound."""
    found = np.quantile(draws, [0.5, 0.05, 0.95], method="nearest").tolist()
    return {
        name: value if np.isfinite(value) else None
        for name, value in zip(("median", "low", "high"), found, strict=True)
    }


@cache
def _normal_sample() -> Floats:
    """Mirrored in the arms' efficiency, so that the sample itself favours neither."""
    half = ndtri(qmc.Sobol(3, seed=0).random(_SHAPES // 2)).T
    return np.concatenate([half, half * [[1], [-1], [1]]], axis=1)
