"""Find the labels that are likeliest to be wrong, by models that did not see them and by strings cut two ways."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rayal.errors import InputError
from rayal.execution.runner import Runner, inline
from rayal.models.kinds import for_scanning, resources_of, trained
from rayal.models.lexicon import Lexicon
from rayal.models.spec import TrainingSet
from rayal.pipeline.replicas import Trainer, replica_seed
from rayal.settings import Training
from rayal.text.cuts import CutCounts
from rayal.text.folding import folded_keys
from rayal.text.packed import Packed
from rayal.text.sentence import BREAK, UNKNOWN, Sentence

FOLDS = 5
_FEWEST = 4 * FOLDS
_VALIDATES = 20  # of a fold's training sentences, one in this many is its validation set instead
_SURE = 30.0  # the logit of a gap where no break can fall
# These two were tuned with benchmarks/audit.py, on another seed than the one that is reported.
_WEIGHT_OF_COUNTS, _PRIOR_COUNT = 1.0, 0.1


class Suspicion(NamedTuple):
    """What speaks against one label. Each array has an entry for each gap."""

    logits: NDArray[np.float32]
    """These are the log-odds of a break, from a model that did not see the sentence."""
    against: NDArray[np.float32]
    """These are that model's log-odds that the label is wrong, or minus infinity at an unknown gap."""
    same: NDArray[np.int32]
    """This is how often the gap's string is cut the same way elsewhere."""
    other: NDArray[np.int32]
    """This is how often it is cut the other way."""

    @property
    def suspicion(self) -> NDArray[np.float64]:
        """Both signs as one score, which is above 0 where the label is more likely wrong than right."""
        return self.against + _WEIGHT_OF_COUNTS * np.log((self.other + _PRIOR_COUNT) / (self.same + _PRIOR_COUNT))


@dataclass(frozen=True)
class _Study:
    """What the folds of one cross-validation share."""

    labels: Sequence[Sentence]
    folds: NDArray[np.int64]
    settings: Training
    word_list: Lexicon | None


def evidence_against(
    labels: Sequence[Sentence], settings: Training, runner: Runner, words: Sequence[str] = ()
) -> list[Suspicion]:
    """Weigh each label. Copies of a text share a fold, so that none of them vouches for another."""
    packed = Packed.of([label.text for label in labels])
    keys, texts = np.unique(folded_keys(packed), return_inverse=True)
    if len(keys) < _FEWEST:
        raise InputError(f"An audit needs {_FEWEST} different labelled sentences, and there are {len(keys)}. Add more.")
    study = _Study(
        labels,
        np.random.default_rng(settings.seed).permutation(len(keys))[texts] % FOLDS,
        settings,
        Lexicon.of_list(words),
    )
    logits, needs = np.zeros(len(packed.codes), np.float32), resources_of(settings.model, settings.device)
    for fold, own in runner.map("audit", logits_of_fold, study, range(FOLDS), needs):
        logits[np.repeat(study.folds == fold, packed.lengths)] = np.clip(own, -_SURE, _SURE)
    counts, starts = CutCounts.of(labels), packed.offsets[:-1].tolist()
    return [_evidence(one, logits[at : at + len(one.gaps)], counts) for one, at in zip(labels, starts, strict=True)]


def logits_of_fold(study: _Study, fold: int) -> NDArray[np.float32]:
    """Train one model on the other folds, and return its logits for this one."""
    rest = [study.labels[row] for row in np.flatnonzero(study.folds != fold).tolist()]
    train = [label for row, label in enumerate(rest) if row % _VALIDATES]
    job = Trainer(TrainingSet(train, None, study.word_list), rest[::_VALIDATES], study.settings, inline()).job(
        study.settings.model
    )
    model, _ = for_scanning(trained(job, replica_seed(study.settings.seed, fold)), job.device)
    return model.logits(Packed.of([study.labels[row].text for row in np.flatnonzero(study.folds == fold).tolist()]))


def _evidence(label: Sentence, logits: NDArray[np.float32], counts: CutCounts) -> Suspicion:
    gaps, (same, other) = np.frombuffer(label.gaps, np.uint8), np.zeros((2, len(label.gaps)), np.int32)
    for gap, alike, unlike in counts.around(label):
        same[gap], other[gap] = alike, unlike
    against = np.where(gaps == UNKNOWN, np.float32(-np.inf), np.where(gaps == BREAK, -logits, logits))
    return Suspicion(logits, against, same, other)
