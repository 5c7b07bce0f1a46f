"""Campaigns with a known truth, for checking that the intervals and the conclusion are calibrated.

No curve here is the fitted law, the errors are correlated by another rule than the one that
the fit assumes, and the fit is given only noisy estimates of their sizes.
"""

import numpy as np
from scipy.optimize import brentq

from rayal.settings.prior import Prior
from rayal.stats.curves import ACTIVE, PASSIVE, SURE, fit
from rayal.stats.uncertainty import Noise, training_covariance


class World:
    def __init__(self, seed, rounds, identical):
        self.random = random = np.random.default_rng(seed)
        self.seed_size = random.uniform(3, 12)
        self.rounds = rounds
        self.error = random.uniform(0.05, 0.12)
        self.floor = random.uniform(0.1, 0.5)
        self.power = random.uniform(0.2, 0.6)
        self.blend = random.uniform(0, 0.4)
        self.efficiency = 1.0 if identical else np.exp(random.normal(0.3, 0.6))
        self.fade = 0.0 if identical else random.uniform(-0.03, 0.03)

        self.arms = np.array([ACTIVE] + [ACTIVE, PASSIVE] * rounds)
        self.sizes = np.array([0.0, *np.repeat(np.arange(1.0, rounds + 1), 2)])
        test, sample, training = random.uniform([0.001, 0.0004, 0.0003], [0.003, 0.001, 0.0008])
        apart = np.where(
            self.arms[:, None] == self.arms, abs(self.sizes[:, None] - self.sizes), self.sizes[:, None] + self.sizes
        )
        self.test_covariance = test**2 * (0.9 + 0.1 * np.exp(-apart / 4))
        true = (
            self.test_covariance
            + sample**2 * np.exp(-apart / (2 * self.seed_size + rounds))
            + training**2 * np.eye(len(self.sizes))
        )
        means = [self.f1(arm, size) for arm, size in zip(self.arms, self.sizes, strict=True)]
        self.f1s = random.multivariate_normal(means, true)
        self.noise = Noise(sample**2 * random.chisquare(4) / 4, training**2 * random.chisquare(16) / 16)

    def f1(self, arm, size):
        """A blend of a power law and an exponential, where the active arm's edge drifts."""
        grown = (
            1
            + (self.efficiency * np.exp(self.fade * min(size, self.rounds)) if arm == ACTIVE else 1)
            * size
            / self.seed_size
        )
        left = (1 - self.blend) * grown**-self.power + self.blend * np.exp(-self.power * (grown - 1))
        return 1 - self.error * (self.floor + (1 - self.floor) * left)

    def look(self, after):
        seen = slice(0, 1 + 2 * after)
        arms, sizes = self.arms[seen], self.sizes[seen]
        covariance = self.test_covariance[seen, seen] + training_covariance(arms, sizes, self.seed_size, self.noise)
        return fit(arms, sizes, self.f1s[seen], covariance, self.seed_size, Prior())


def coverage(runs, rounds=7):
    """How often each 90% interval holds the truth."""
    hits = []
    for seed in range(runs):
        world = World(seed, rounds, identical=False)
        curves = world.look(rounds)
        target = world.f1(PASSIVE, rounds)
        needed = brentq(lambda size, world=world, target=target: world.f1(ACTIVE, size) - target, 0, 1e6)
        cases = {
            "gain": (curves.gain(rounds), 1 - needed / rounds),
            "lead": (curves.f1(ACTIVE, rounds) - curves.f1(PASSIVE, rounds), world.f1(ACTIVE, rounds) - target),
            "f1": (curves.f1(ACTIVE, rounds), world.f1(ACTIVE, rounds)),
            "next f1": (curves.f1(ACTIVE, rounds + 2), world.f1(ACTIVE, rounds + 2)),
        }
        hits.append([0.05 <= np.mean(draws < truth) <= 0.95 for draws, truth in cases.values()])
    return dict(zip(cases, np.mean(hits, axis=0).tolist(), strict=True))


def false_claims(runs, rounds=15):
    """With identical arms, how often a gain is claimed after any round."""
    worlds = (World(10**6 + seed, rounds, identical=True) for seed in range(runs))
    return float(np.mean([any(w.look(r).chance_of_gain(r) >= SURE for r in range(1, rounds + 1)) for w in worlds]))
