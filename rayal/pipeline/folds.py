"""Judge every label by a model that has not seen it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from rayal.execution.runner import Runner, inline
from rayal.models.kinds import for_scanning, resources_of, trained
from rayal.models.spec import TrainingSet
from rayal.pipeline.replicas import Trainer, replica_seed
from rayal.settings.training import Training
from rayal.text.folded_keys import folded_keys
from rayal.text.packed import Packed
from rayal.text.sentence import BREAK, UNKNOWN, Sentence

FOLDS = 5
FEWEST_SENTENCES = 4 * FOLDS
_VALIDATES = 20  # of a fold's training sentences, one in this many is its validation set instead
_SURE = 30.0  # the logit of a gap where no break can fall


@dataclass(frozen=True)
class _Study:
    """What the folds of one cross-validation share."""

    labels: TrainingSet
    folds: NDArray[np.int64]
    settings: Training


def distinct_sentences(labels: Sequence[Sentence]) -> int:
    """Count the labels' texts, with the copies of a text as one."""
    return len(np.unique(folded_keys(Packed.of([label.text for label in labels]))))


def unseen_logits(labels: TrainingSet, settings: Training, runner: Runner) -> list[NDArray[np.float32]]:
    """Return each label's logits from a model of the other folds. Copies share a fold, so none vouches for another."""
    texts = Packed.of([label.text for label in labels.sentences])
    keys, key_numbers = np.unique(folded_keys(texts), return_inverse=True)
    fold_of_key = np.random.default_rng(settings.seed).permutation(len(keys)) % FOLDS
    folds = fold_of_key[key_numbers]
    study = _Study(labels, folds, settings)
    logits = np.zeros(len(texts.codes), np.float32)
    resources = resources_of(settings.model, settings.device)
    for fold, fold_logits in runner.map("folds", logits_of_fold, study, range(FOLDS), resources):
        is_in_fold = np.repeat(folds == fold, texts.lengths)
        logits[is_in_fold] = np.clip(fold_logits, -_SURE, _SURE)
    # Each text has a logit for every code point, and the last of them stands for no gap.
    return [label_logits[:-1] for label_logits in np.split(logits, texts.offsets[1:-1])]


def logits_of_fold(study: _Study, fold: int) -> NDArray[np.float32]:
    """Train one model on the other folds, and return its logits for this one."""
    others = study.labels.only(study.folds != fold)
    validates = np.arange(len(others.sentences)) % _VALIDATES == 0
    training = replace(others.only(~validates), new=None)
    trainer = Trainer(training, others.only(validates).sentences, study.settings, inline())
    job = trainer.job(study.settings.model)
    model, _ = for_scanning(trained(job, replica_seed(study.settings.seed, fold)), job.device)
    texts = [label.text for label in compress(study.labels.sentences, study.folds == fold)]
    return model.logits(Packed.of(texts))


def odds_against(label: Sentence, logits: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return a model's log-odds that each gap of the label is wrong, or minus infinity at an unknown gap."""
    gaps = np.frombuffer(label.gaps, np.uint8)
    against = np.where(gaps == BREAK, -logits, logits)
    return np.where(gaps == UNKNOWN, np.float32(-np.inf), against)
