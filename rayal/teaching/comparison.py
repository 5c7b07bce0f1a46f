"""Compare two ways to train, on sentences that neither has seen.

The validation set goes first. While that leaves the answer open, folds of the labels are held out in turn, so that a
small campaign need not buy more validation rows to decide.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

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
_FEWEST_TO_FOLD = 10
_REPLICAS, _FEW_CODE_POINTS = 4, 100_000
"""With few labels, chance in training moves F1 as much as a help does, so each side has several replicas."""


def counts_of(models: Iterable[Model], labels: Sequence[Sentence]) -> ReplicaCounts:
    texts, gold = Packed.of([label.text for label in labels]), pack_gaps(labels)
    return np.stack([word_counts(texts, gold, model.logits(texts) > 0) for model in models])


def folds_of(labels: Sequence[Sentence], count: int) -> list[list[Sentence]]:
    """Split labels by their text, so that copies share a fold. A handful give no folds."""
    places = np.unique(folded_keys(Packed.of([label.text for label in labels])), return_inverse=True)[1].tolist()
    folds = [[label for label, at in zip(labels, places, strict=True) if at % count == fold] for fold in range(count)]
    return folds if max(places, default=0) >= _FEWEST_TO_FOLD else []


def without_fold(labels: TrainingSet, fold: Sequence[Sentence]) -> TrainingSet:
    texts = {label.text for label in fold}
    return labels.only(label.text not in texts for label in labels.sentences)


def gathered(trials: Iterable[tuple[ReplicaCounts, ReplicaCounts]]) -> Evidence:
    """Pool the counts of one trial after another, until they are clear, are enough, or run out."""
    done = []
    for trial in trials:
        done.append(np.stack(trial))
        found = Evidence.of(*(pooled := np.concatenate(done, axis=2)))
        if found.helps or found.harms or pooled[0, 0, :, 2].sum() >= _ENOUGH_WORDS:
            break
    return found


@dataclass(frozen=True)
class Judge:
    """Compares training sets by networks trained on each."""

    validation: Sequence[Sentence]
    own: Sequence[Sentence]
    """These labels are known to follow the validation set's convention, so folds of them can judge too."""
    seed: int
    runner: Runner

    def compare(self, with_it: TrainingSet, without: TrainingSet) -> Evidence:
        is_few = sum(len(label.text) for label in without.sentences) < _FEW_CODE_POINTS
        is_few &= len(with_it.sentences) < 10 * len(without.sentences)
        seeds = [replica_seed(self.seed, index) for index in range(_REPLICAS if is_few else 1)]

        def trials() -> Iterator[tuple[ReplicaCounts, ReplicaCounts]]:
            for fold in [[], *folds_of(self.own, 5)]:
                sets = [without_fold(labels, fold) for labels in (with_it, without)]
                found = dict(self.runner.map("compare", tried, (fold or self.validation, seeds), sets))
                yield found[0], found[1]

        return gathered(trials())

    def network(self, labels: TrainingSet) -> FeedForward:
        [(_, model)] = self.runner.map("base", trained, self.seed, [labels])
        return model


def trained(seed: int, labels: TrainingSet) -> FeedForward:
    return network_of(labels.examples, seed)


def tried(job: tuple[Sequence[Sentence], list[int]], labels: TrainingSet) -> ReplicaCounts:
    """Train a network from each seed, and count what it gets right of the held-out labels."""
    return counts_of((trained(seed, labels) for seed in job[1]), job[0])
