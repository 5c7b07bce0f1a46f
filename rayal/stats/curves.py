"""Fits a Bayesian power law to each arm's learning curve.

With x labels bought beyond a seed of size s, an arm's F1 is

    start + reach * (1 - (1 + worth * x / s) ** -exponent)

`start` is the F1 of the seed set alone, and `reach` is the most that more labels could add. `worth` is what one of the
arm's labels is worth in seed labels. The arms share `start` and `exponent`. The fit allows for the points' errors being
correlated, through the common test set and through the training text that two models share.

The exponent and the two worths are a curve's *shape*. Shapes are weighed over a fixed quasi-random sample of their
prior. The start and the reaches enter linearly, so for each shape they are integrated exactly.
"""

import math
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, TypedDict

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve_triangular
from scipy.special import ndtri, softmax
from scipy.stats import qmc

from rayal.settings.prior import Prior
from rayal.stats.uncertainty import Measurements

ACTIVE, PASSIVE = 0, 1
SURE = 0.99
"""A conclusion is drawn only at this probability, which is high because each round's look risks a false alarm."""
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
        log_exponents = np.log(self.exponent)
        log_efficiencies = np.log(self.worth[ACTIVE] / self.worth[PASSIVE])
        headrooms = self.reach.mean(0) / (1 - self.start)
        return Prior(
            exponent=np.exp(log_exponents.mean()),
            exponent_spread=np.hypot(log_exponents.std(), 0.2),
            efficiency=np.exp(log_efficiencies.mean()),
            efficiency_spread=np.hypot(log_efficiencies.std(), 0.3),
            headroom=np.clip(headrooms.mean(), 0.01, 1),
            headroom_spread=np.hypot(headrooms.std(), 0.1),
        )


class _LinearPosterior(NamedTuple):
    """For each shape, the normal posterior of linear parameters whose prior is a standard normal."""

    cholesky: NDArray[np.floating]
    """The Cholesky factor L of its precision."""
    pull: NDArray[np.floating]
    """Its mean, multiplied by the transpose of L."""
    log_evidence: Measurements
    """How well the shape explains the points, with the linear parameters integrated out."""

    @classmethod
    def of(cls, design: Measurements, residuals: Measurements, covariance: Measurements) -> "_LinearPosterior":
        """`design` has the axes shape, point and parameter. `residuals` are the points' from the prior's mean."""
        identity = np.eye(len(covariance))
        whiten = solve_triangular(np.linalg.cholesky(covariance + 1e-12 * identity), identity, lower=True)
        design = whiten @ design
        residuals = residuals @ whiten.T
        cholesky = np.linalg.cholesky(np.eye(design.shape[2]) + design.transpose(0, 2, 1) @ design)
        pull = np.linalg.solve(cholesky, np.einsum("spk,sp->sk", design, residuals)[..., None])
        misfit = (residuals**2).sum(axis=1) - (pull**2).sum(axis=(1, 2))
        log_determinant = np.log(cholesky.diagonal(axis1=1, axis2=2)).sum(axis=1)
        return cls(cholesky, pull, -misfit / 2 - log_determinant)

    def draw(self, shapes: NDArray[np.int64], random: np.random.Generator) -> NDArray[np.floating]:
        """Draw the linear parameters once for each of these shapes."""
        noisy_pull = self.pull[shapes] + random.standard_normal(self.pull[shapes].shape)
        return np.linalg.solve(self.cholesky[shapes].transpose(0, 2, 1), noisy_pull)[..., 0]


def fit(
    arms: NDArray[np.int64],
    sizes: Measurements,
    f1s: Measurements,
    covariance: Measurements,
    seed_size: float,
    prior: Prior,
) -> Curves:
    """Fit the curves to measured points, given each one's arm, size and F1, and the covariance of their errors."""
    exponent, worth = _shapes_from(prior)
    share_of_reach = 1 - (1 + worth[arms].T * sizes / seed_size) ** -exponent[:, None]

    # The linear parameters are the start, the mean of the two reaches, and the gap between those.
    design = np.stack([np.ones_like(share_of_reach), share_of_reach, share_of_reach * (0.5 - arms)], axis=2)
    error_at_start = max(1 - float(f1s.min()), 1e-4)
    prior_means = np.array([f1s.min(), prior.headroom * error_at_start, 0])
    prior_spreads = error_at_start * np.array([1, prior.headroom_spread, _REACH_GAP])
    posterior = _LinearPosterior.of(design * prior_spreads, f1s - design @ prior_means, covariance)

    random = np.random.default_rng(0)
    shapes = random.choice(_SHAPES, _DRAWS, p=softmax(posterior.log_evidence))
    start, mean_reach, gap = (prior_means + prior_spreads * posterior.draw(shapes, random)).T
    reach = np.array([mean_reach + gap / 2, mean_reach - gap / 2])
    return Curves(seed_size, start, reach, worth[:, shapes], exponent[shapes])


def _shapes_from(prior: Prior) -> tuple[Measurements, Measurements]:
    """Return a sample of the prior: each shape's exponent, and each arm's worth in it."""
    normal = _normal_sample()
    exponent = prior.exponent * np.exp(prior.exponent_spread * normal[0])
    log_efficiency = np.log(prior.efficiency) + prior.efficiency_spread * normal[1]
    worth = np.exp(_WORTH_SPREAD * normal[2] + np.array([log_efficiency / 2, -log_efficiency / 2]))
    return exponent, worth


def rounds_to_know(chance: float, rounds: int) -> int | None:
    """Guess how many more rounds make a lead sure, or return None if it is too slight to say.

    This takes the evidence, as a z-score, to grow with the square root of the number of rounds.
    """
    z = abs(float(ndtri(np.clip(chance, 1 - SURE, SURE))))
    more = rounds * ((float(ndtri(SURE)) / max(z, 1e-6)) ** 2 - 1)
    return max(math.ceil(more), 1) if more <= FORESEEN else None


def interval(draws: Measurements, tail: float = 0.05) -> Interval:
    """Sum up draws by their median and the interval that leaves out this share at each end."""
    quantiles = np.quantile(draws, [0.5, tail, 1 - tail], method="nearest").tolist()
    median, low, high = (value if np.isfinite(value) else None for value in quantiles)
    return {"median": median, "low": low, "high": high}


@cache
def _normal_sample() -> Measurements:
    """Draw the fixed sample of the prior. It is mirrored in the arms' efficiency, so that it favours neither."""
    half = ndtri(qmc.Sobol(3, seed=0).random(_SHAPES // 2)).T
    return np.concatenate([half, half * [[1], [-1], [1]]], axis=1)
