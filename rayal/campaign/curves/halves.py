"""Half-sampling trains on complementary halves of a training set, to see how much F1 owes to the sample.

Each split costs three half-sized trainings: one on each half, and one more on the first half from another seed, which
shows the noise of training itself. The half-sized models are not taught. The method cannot see that another run of the
campaign would have chosen other sentences, so its errors hold only for the selections that were made.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rayal.execution.runner import inline
from rayal.models.kinds import for_scanning, resources_of, trained
from rayal.models.segmenter import evaluate
from rayal.models.spec import TrainingSet
from rayal.pipeline.replicas import Trainer, replica_seed
from rayal.selection.draw import draws
from rayal.settings.training import Training
from rayal.text.id_hashes import id_words
from rayal.text.packed import Utf8
from rayal.text.sentence import Sentence

_RUNS = ((0, 0), (1, 1), (0, 2))  # each run's half and seed: both halves, then the first again
_CHOICE_OF_SCORER = ("replicas", "model", "mix", "combine", "compare_replicas")


@dataclass(frozen=True)
class _Study:
    """What all the runs of one half-sampling share."""

    kind: str
    labels: TrainingSet
    is_seed: NDArray[np.bool_]
    validation: Sequence[Sentence]
    test: Sequence[Sentence]
    settings: Training


def half_sample(
    trainer: Trainer, kind: str, seed_texts: Collection[str], test: Sequence[Sentence], pairs: int
) -> NDArray[np.float64]:
    """Return, for each pair, the three test F1s that `stats.uncertainty.half_sampling` takes."""
    is_seed = np.array([sentence.text in seed_texts for sentence in trainer.train])
    settings = for_one_model(trainer.settings)
    study = _Study(kind, trainer.labels, is_seed, trainer.validation, test, settings)
    runs = [(pair, *run) for pair in range(pairs) for run in _RUNS]
    f1s = dict(trainer.runner.map("halves", train_on_half, study, runs, resources_of(kind, trainer.settings.device)))
    return np.array([f1s[index] for index in range(len(runs))]).reshape(pairs, len(_RUNS))


def for_one_model(settings: Training) -> Training:
    """Keep every training setting but those that choose the scorer among models.

    A half trains one model of a given kind, so changing those, or a campaign's other settings, keeps its cached result.
    """
    return Training(**{name: getattr(settings, name) for name in Training.model_fields.keys() - _CHOICE_OF_SCORER})


def halves(texts: Sequence[str], is_seed: NDArray[np.bool_], seed: int, pair: int) -> NDArray[np.int64]:
    """Put each text in half 0 or 1. The seed set is split by itself, so both arms get the same halves of it."""
    random_numbers = draws(id_words(Utf8.of(texts)), seed + 1, pair)
    half = np.zeros(len(texts), np.int64)
    for rows in (np.flatnonzero(is_seed), np.flatnonzero(~is_seed)):
        shuffled = rows[np.argsort(random_numbers[rows])]
        half[shuffled[len(rows) // 2 :]] = 1
    return half


def train_on_half(study: _Study, run: tuple[int, int, int]) -> float:
    """Train one model on one half, and return its test word F1."""
    pair, half, variant = run
    sides = halves([label.text for label in study.labels.sentences], study.is_seed, study.settings.seed, pair)
    job = Trainer(study.labels.only(sides == half), study.validation, study.settings, inline()).job(study.kind)
    model = trained(job, replica_seed(study.settings.seed, len(_RUNS) * pair + variant))
    on_device, _ = for_scanning(model, job.device)
    return evaluate(on_device, study.test).word_f1
