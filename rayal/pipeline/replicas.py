"""Train replicas from different seeds, and keep the best by validation word F1."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rayal.errors import InputError
from rayal.models.examples import Examples
from rayal.models.segmenter import Model, Segmenter, evaluate, is_finite, trivial_f1
from rayal.pipeline.runner import Runner
from rayal.settings import Training
from rayal.text.familiarity import Familiarity
from rayal.text.fingerprints import Fingerprints
from rayal.text.packed import Packed
from rayal.text.sentence import Sentence

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Lesson:
    examples: Examples
    validation: Sequence[Sentence]


def train_segmenter(
    train: Sequence[Sentence], validation: Sequence[Sentence], settings: Training, runner: Runner
) -> Segmenter:
    replicas, seed = settings.replicas, settings.seed
    lesson = _Lesson(Examples.of(train), validation)
    if not lesson.examples.weights.any():
        raise InputError("The training labels have no labelled gap to learn from. Give longer, segmented sentences.")
    seeds = [int(np.random.SeedSequence([seed, index]).generate_state(1)[0]) for index in range(replicas)]

    f1s = [0.0] * replicas
    best: tuple[float, int, Model] | None = None
    for index, (model, f1) in runner.map("train", train_replica, lesson, seeds):
        f1s[index] = f1
        if best is None or (f1, -index) > (best[0], -best[1]):
            best = (f1, index, model)
    assert best is not None
    f1, index, model = best
    log.info("Replica %d of %d is best: validation word F1 %.4f (lowest %.4f)", index + 1, replicas, f1, min(f1s))

    texts = sorted(sentence.text for sentence in train)
    training = {
        "model": model.kind,
        "seed": seed,
        "sentences": len(train),
        "replicas": [{"seed": s, "word_f1": f} for s, f in zip(seeds, f1s, strict=True)],
        "best_replica": index,
        "word_f1": f1,
        "trivial_word_f1": trivial_f1(validation),
    }
    known = Fingerprints.of(texts + [sentence.text for sentence in validation])
    return Segmenter(model, Familiarity.learn(Packed.of(texts)), known, training)


def train_replica(lesson: _Lesson, seed: int) -> tuple[Model, float]:
    from rayal.models.training import train_network  # only a process that trains pays for importing torch

    model = train_network(lesson.examples, seed)
    return model, evaluate(model, lesson.validation).word_f1


def check_scorer(scorer: Segmenter, validation: Sequence[Sentence] = ()) -> None:
    """Refuse a model whose doubts mean nothing. Without `validation`, go by its figures from training."""
    if not is_finite(scorer.model):
        raise InputError("The scorer has non-finite weights. Train it again.")
    if validation:
        f1, trivial = evaluate(scorer.model, validation).word_f1, trivial_f1(validation)
    else:
        f1, trivial = scorer.training["word_f1"], scorer.training["trivial_word_f1"]
    if f1 <= trivial:
        raise InputError(
            f"The scorer's validation word F1 is {f1:.3f}, no better than a trivial rule's {trivial:.3f}, so its "
            "batch would be no better than a random one. Check that the training and validation labels follow one "
            "convention, or buy more labels with --strategy random."
        )
