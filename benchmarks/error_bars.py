"""Check the error bars on real text: half-sampling against the truth, and the conclusion on two random arms."""

import random
from dataclasses import dataclass
from itertools import permutations

import numpy as np
from measure import INLINE, corpus

from rayal.campaign.curves.halves import half_sample
from rayal.execution.runner import Runner, running
from rayal.models.spec import TrainingSet
from rayal.pipeline.replicas import Trainer
from rayal.settings.prior import Prior
from rayal.settings.training import Training
from rayal.stats.curves import ACTIVE, PASSIVE, SURE, fit
from rayal.stats.f1 import word_counts
from rayal.stats.mistakes import WordCounts
from rayal.stats.uncertainty import Noise, bootstrap_covariance, half_sampling, training_covariance
from rayal.text.packed import Packed, pack_gaps
from rayal.text.sentence import Sentence

SETS = 20
SPLITS = 16
ARMS = 10
ROUNDS = 7
BATCH = 1000


@dataclass(frozen=True)
class Bench:
    """BEST's sets, and a runner on which to train."""

    seed: list[Sentence]
    validation: list[Sentence]
    test: list[Sentence]
    pool: list[Sentence]
    runner: Runner

    def counts(self, train: list[Sentence], training_seed: int) -> WordCounts:
        """Train one model, and return its right, predicted and true words in each test sentence."""
        settings = Training(replicas=1, seed=training_seed)
        model = Trainer(TrainingSet(train, None), self.validation, settings, self.runner).best("feedforward").model
        texts = Packed.of([sentence.text for sentence in self.test])
        return word_counts(texts, pack_gaps(self.test), model.logits(texts) > 0)


def f1(counts: WordCounts) -> float:
    return 2 * counts[:, 0].sum() / counts[:, 1:].sum()


def check_half_sampling(bench: Bench) -> Noise:
    """Print the spread of test F1 over separate training sets, beside its estimate from one. Return that estimate."""
    size = len(bench.seed)
    true = np.std([f1(bench.counts(bench.pool[n * size :][:size], n)) for n in range(SETS)], ddof=1)
    trainer = Trainer(TrainingSet(bench.seed, None), bench.validation, Training(), bench.runner)
    seed_texts = {sentence.text for sentence in bench.seed}
    noise = half_sampling(half_sample(trainer, "feedforward", seed_texts, bench.test, SPLITS))
    estimate = np.sqrt(noise.sample + noise.training)
    print(f"Standard deviation of test F1: {true:.5f} over {SETS} training sets, {estimate:.5f} by half-sampling")
    return noise


def check_false_claims(bench: Bench, noise: Noise) -> None:
    """Print how many pairs of random arms, which differ only by luck, ever lead the report to claim a gain."""
    points = [bench.counts(bench.seed, 0)]
    for arm in range(ARMS):
        bought = bench.pool[arm * ROUNDS * BATCH :]
        points += [bench.counts(bench.seed + bought[: rounds * BATCH], 0) for rounds in range(1, ROUNDS + 1)]
    f1s = np.array([f1(point) for point in points])
    test_covariance = bootstrap_covariance(points)
    claims = []
    for pair in permutations(range(ARMS), 2):
        rows = np.array([0, *(1 + arm * ROUNDS + number for number in range(ROUNDS) for arm in pair)])
        claims.append(claims_gain(f1s[rows], test_covariance[np.ix_(rows, rows)], len(bench.seed), noise))
    print(f"Of {len(claims)} ordered pairs of {ARMS} random arms, {sum(claims)} claimed a gain after some round")


def claims_gain(f1s: np.ndarray, test_covariance: np.ndarray, seed_size: int, noise: Noise) -> bool:
    """Say whether the fit is sure of a gain after any round. The points are the seed's, and then each arm's in turn."""
    arms = np.array([ACTIVE] + [ACTIVE, PASSIVE] * ROUNDS)
    sizes = np.array([0.0, *np.repeat(range(1, ROUNDS + 1), 2)]) * BATCH
    covariance = test_covariance + training_covariance(arms, sizes, seed_size, noise)
    for n in range(3, len(f1s) + 1, 2):
        curves = fit(arms[:n], sizes[:n], f1s[:n], covariance[:n, :n], seed_size, Prior())
        if curves.chance_of_gain(sizes[n - 1]) >= SURE:
            return True
    return False


def main() -> None:
    seed, validation, test = (corpus(f"best/{name}.txt") for name in ("seed", "validation", "test"))
    pool = corpus("best/pool-*")
    random.Random(0).shuffle(pool)
    with running(INLINE) as runner:
        bench = Bench(seed, validation, test, pool, runner)
        check_false_claims(bench, check_half_sampling(bench))


if __name__ == "__main__":
    main()
