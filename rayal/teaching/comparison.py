"""Compare two ways to train, on sentences that neither has seen.

The validation set goes first. While that leaves the answer open, folds of the labels are held out in turn, so that a
small campaign need not buy more validation rows to decide. `stats.evidence` says when a difference is clear.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from rayal.execution.runner import Runner
from rayal.models.feedforward.update import network_of
from rayal.models.model import Model
from rayal.models.network import FeedForward
from rayal.models.spec import TrainingSet
from rayal.pipeline.replicas import replica_seed
from rayal.stats.evidence import Evidence, ReplicaCounts
from rayal.stats.f1 import word_counts
from rayal.text.folded_keys import folded_keys
from rayal.text.packed import Packed, pack_gaps
from rayal.text.sentence import Sentence

_ENOUGH_WORDS = 20_000
"""A difference that does not show in this many words is too small to matter."""
_FOLDS, _FEWEST_TO_FOLD = 5, 10
_REPLICAS, _FEW_CODE_POINTS = 4, 100_000
"""With few labels, chance in training moves F1 as much as a help does, so each side has several replicas."""


Trial = tuple[ReplicaCounts, ReplicaCounts]
"""How the replicas trained with something, and those trained without it, do on the same held-out sentences."""


def counts_of(models: Iterable[Model], labels: Sequence[Sentence]) -> ReplicaCounts:
    """Count each model's right, predicted and true words in each sentence."""
    texts = Packed.of([label.text for label in labels])
    gold = pack_gaps(labels)
    return np.stack([word_counts(texts, gold, model.logits(texts) > 0) for model in models])


def folds_of(labels: Sequence[Sentence], count: int) -> list[list[Sentence]]:
    """Split labels by their text, so that copies share a fold. A handful give no folds."""
    keys, key_numbers = np.unique(folded_keys(Packed.of([label.text for label in labels])), return_inverse=True)
    if len(keys) <= _FEWEST_TO_FOLD:
        return []
    return [list(compress(labels, key_numbers % count == fold)) for fold in range(count)]


def without_fold(labels: TrainingSet, fold: Sequence[Sentence]) -> TrainingSet:
    texts = {label.text for label in fold}
    return labels.only(label.text not in texts for label in labels.sentences)


def pooled_evidence(trials: Iterable[Trial]) -> Evidence:
    """Pool the counts of one trial after another, until they are clear, are enough, or run out."""
    counts_with, counts_without = [], []
    true_words = 0
    for with_it, without in trials:
        counts_with.append(with_it)
        counts_without.append(without)
        true_words += with_it[0, :, 2].sum()
        evidence = Evidence.of(np.concatenate(counts_with, axis=1), np.concatenate(counts_without, axis=1))
        if evidence.helps or evidence.harms or true_words >= _ENOUGH_WORDS:
            break
    return evidence


@dataclass(frozen=True)
class Judge:
    """Compares training sets by networks trained on each."""

    validation: Sequence[Sentence]
    trusted: Sequence[Sentence]
    """Labels that are known to follow the validation set's convention, so that folds of them can judge too."""
    seed: int
    runner: Runner

    def compare(self, with_it: TrainingSet, without: TrainingSet) -> Evidence:
        """Return the evidence that the first set trains a better network than the second."""
        return pooled_evidence(self._trials(with_it, without))

    def network(self, labels: TrainingSet) -> FeedForward:
        """Train one network on the labels."""
        [(_, model)] = self.runner.map("base", train_one, self.seed, [labels])
        return model

    def _trials(self, with_it: TrainingSet, without: TrainingSet) -> Iterator[Trial]:
        """Yield the trial on the validation set, and then one on each fold. None is run until it is asked for."""
        seeds = [replica_seed(self.seed, index) for index in range(_replicas_needed(with_it, without))]
        yield self._trial([with_it, without], self.validation, seeds)
        for fold in folds_of(self.trusted, _FOLDS):
            yield self._trial([without_fold(with_it, fold), without_fold(without, fold)], fold, seeds)

    def _trial(self, sides: list[TrainingSet], held_out: Sequence[Sentence], seeds: list[int]) -> Trial:
        counts = dict(self.runner.map("compare", train_and_count, (held_out, seeds), sides))
        return counts[0], counts[1]


def _replicas_needed(with_it: TrainingSet, without: TrainingSet) -> int:
    """Return how many replicas each side gets. Several are not worth their time if either side is large."""
    has_little_text = sum(len(label.text) for label in without.sentences) < _FEW_CODE_POINTS
    are_alike_in_size = len(with_it.sentences) < 10 * len(without.sentences)
    return _REPLICAS if has_little_text and are_alike_in_size else 1


def train_one(seed: int, labels: TrainingSet) -> FeedForward:
    """The task that trains one network."""
    return network_of(labels.examples, seed)


def train_and_count(job: tuple[Sequence[Sentence], list[int]], labels: TrainingSet) -> ReplicaCounts:
    """The task that trains a network from each seed, and counts what it gets right of the held-out labels."""
    held_out, seeds = job
    return counts_of((train_one(seed, labels) for seed in seeds), held_out)
