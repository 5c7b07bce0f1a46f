"""Check the error bars on real text: half-sampling against the truth, and the conclusion on two random arms."""

import random
from itertools import permutations

import numpy as np
from measure import corpora

from rayal.campaign.curves.halves import half_sample
from rayal.execution.executor import Compute
from rayal.execution.runner import running
from rayal.formats.label_files import read_labels
from rayal.formats.reader import ReadOptions
from rayal.models.spec import TrainingSet
from rayal.pipeline.replicas import Trainer
from rayal.settings.prior import Prior
from rayal.settings.training import Training
from rayal.stats.curves import ACTIVE, PASSIVE, SURE, fit
from rayal.stats.f1 import word_counts
from rayal.stats.uncertainty import bootstrap_covariance, half_sampling, training_covariance
from rayal.text.packed import Packed, pack_gaps
from rayal.text.sentence import Sentence

SETS, ARMS, ROUNDS, BATCH = 20, 10, 7, 1000


def main() -> None:
    seed, validation, test, pool = (
        read_labels([str(corpora() / "best" / name)], ReadOptions())
        for name in ("seed.txt", "validation.txt", "test.txt", "pool-*")
    )
    random.Random(0).shuffle(pool)
    texts, gold = Packed.of([sentence.text for sentence in test]), pack_gaps(test)
    with running(Compute(inline=True)) as runner:

        def counts(train: list[Sentence], training_seed: int) -> np.ndarray:
            trainer = Trainer(TrainingSet(train, None), validation, Training(replicas=1), runner)
            return word_counts(texts, gold, trainer.lesson("feedforward").train(training_seed).logits(texts) > 0)

        def f1(found: np.ndarray) -> float:
            return 2 * found[:, 0].sum() / found[:, 1:].sum()

        true = np.std([f1(counts(pool[i * len(seed) :][: len(seed)], i)) for i in range(SETS)], ddof=1)
        trainer = Trainer(TrainingSet(seed, None), validation, Training(), runner)
        noise = half_sampling(half_sample(trainer, "feedforward", {s.text for s in seed}, test, 16))
        estimate = np.sqrt(noise.sample + noise.training)
        print(f"Standard deviation of test F1: {true:.5f} over {SETS} training sets, {estimate:.5f} by half-sampling")
        print(
            f"Ratio {estimate / true:.2f} (sample {noise.sample**0.5:.5f}, training {noise.training**0.5:.5f})",
            flush=True,
        )

        start, size = counts(seed, 0), ROUNDS * BATCH
        runs = [
            [counts(seed + pool[arm * size :][: r * BATCH], 0) for r in range(1, ROUNDS + 1)] for arm in range(ARMS)
        ]
    every = [start, *(point for run in runs for point in run)]
    f1s, tested = np.array([f1(point) for point in every]), bootstrap_covariance(every)
    arms, sizes = (
        np.array([ACTIVE] + [ACTIVE, PASSIVE] * ROUNDS),
        np.array([0, *np.repeat(range(1, ROUNDS + 1), 2)]) * 1.0 * BATCH,
    )
    claims = []
    for pair in permutations(range(ARMS), 2):
        rows = np.array([0, *(1 + arm * ROUNDS + r for r in range(ROUNDS) for arm in pair)])
        covariance = tested[np.ix_(rows, rows)] + training_covariance(arms, sizes, len(seed), noise)
        looks = (
            fit(arms[:n], sizes[:n], f1s[rows][:n], covariance[:n, :n], len(seed), Prior()).chance_of_gain(sizes[n - 1])
            for n in range(3, len(rows) + 1, 2)
        )
        claims.append(max(looks) >= SURE)
    print(f"Of {len(claims)} ordered pairs of {ARMS} random arms, {sum(claims)} claimed a gain after some round")


if __name__ == "__main__":
    main()
