"""Train replicas from different seeds, and make a segmenter of the best, or of a mix.

A replica depends only on its seed and its data. The order of the sentences, and the worker that trains it, make no
difference.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rayal.errors import InputError
from rayal.execution.runner import Runner
from rayal.messages.advice import Setting
from rayal.messages.wording import many
from rayal.models import KINDS
from rayal.models.facts import HelpFacts, ModelFacts
from rayal.models.kinds import for_scanning, kind_named, resources_of, trained
from rayal.models.lexicon import Lexicon, words_of
from rayal.models.mixture import Mixture
from rayal.models.model import Model
from rayal.models.rare_words import gaps_of_words, private_words
from rayal.models.segmenter import Segmenter, evaluate, is_finite, trivial_f1
from rayal.models.spec import TrainingJob, TrainingSet
from rayal.pipeline.placement import placed
from rayal.settings.training import Training
from rayal.stats.accuracy import accuracy_of
from rayal.stats.f1 import word_counts
from rayal.text.contexts import contexts_at
from rayal.text.fingerprints import Fingerprints, label_hashes
from rayal.text.junk import JunkFilter
from rayal.text.packed import Packed, pack_gaps
from rayal.text.seen import Seen
from rayal.text.sentence import UNKNOWN, Sentence
from rayal.text.suggested import packed_risks

log = logging.getLogger(__name__)

_SETTLED_RISK = 0.05
"""A gap's context, the few code points around it, need not be bought again once it has a label that can be trusted.

An annotator may have overlooked a wrong suggestion there. This is the highest chance that all of them did so.
"""


@dataclass(frozen=True)
class _Replicas:
    """One kind's replicas, and each one's validation word F1."""

    models: dict[int, Model]
    """Only the best is kept, unless the settings call for all."""
    f1s: list[float]

    @property
    def best(self) -> int:
        return self.f1s.index(max(self.f1s))

    def drop_all_but_best(self) -> None:
        for index in self.models.keys() - {self.best}:
            del self.models[index]


class _Common(NamedTuple):
    """What every segmenter of one training set carries beside its model."""

    junk_filter: JunkFilter
    known: Fingerprints
    contexts: NDArray[np.uint32]
    trivial_f1: float
    labelled_words: NDArray[np.uint64]
    listed_words: NDArray[np.uint64]
    learnt: NDArray[np.uint64]


@dataclass
class Trainer:
    """A trainer makes the models of one training set. Each kind is trained once, when first asked for."""

    labels: TrainingSet
    validation: Sequence[Sentence]
    settings: Training
    runner: Runner
    helps: Sequence[HelpFacts] = ()
    """Which base, word list and files of labels were kept or left out, and why. Each model records this."""
    word_list: Lexicon | None = None
    """The user's word list, whether or not `labels` holds it."""
    inherited: Seen = field(default_factory=Seen)
    """What the base has seen."""
    left_out: Sequence[str] = ()
    """These labelled texts overlap a validation or test sentence. They are not learnt, nor chosen again."""
    _trained: dict[str, _Replicas] = field(default_factory=dict)

    @property
    def train(self) -> Sequence[Sentence]:
        """The training sentences."""
        return self.labels.sentences

    def best(self, kind: str) -> Segmenter:
        """Return the kind's best replica by validation word F1. The lowest index wins a tie."""
        replicas = self._replicas(kind)
        return self._segmenter(replicas.models[replicas.best], self._facts(kind))

    def scorer(self, replica: int | None = None) -> Segmenter:
        """Return the model that the settings describe, which is one kind or a weighted mix of kinds.

        Each kind is its best replica, or under `combine = "mean"` all of them. Given `replica`, it is just that one.
        """
        shares = self.settings.shares_at(len(self.train))
        models: list[Model] = []
        weights: list[float] = []
        for kind, share in shares.items():
            members = self._members(kind, replica)
            models += members
            weights += [share / len(members)] * len(members)
        heaviest = max(shares, key=shares.__getitem__)
        if len(models) == 1:
            return self._segmenter(models[0], self._facts(heaviest))
        mixture = Mixture.of(models, weights)
        facts: ModelFacts = {
            **self._facts(heaviest),
            "model": mixture.kind,
            "combine": self.settings.combine,
            "mix": [{**self._facts(kind), "weight": share} for kind, share in shares.items()],
            "word_f1": evaluate(placed(mixture, self.settings.device, self.runner), self.validation).word_f1,
        }
        return self._segmenter(mixture, facts)

    def prepare(self) -> None:
        """Do the driver's part of training now. It can run in a thread while Ray starts."""
        if not (self.train and self.validation):
            return
        for kind in self.settings.shares_at(len(self.train)):
            self.job(kind)
        _ = self._common, self._seen

    def job(self, kind: str) -> TrainingJob[Any]:
        """Return what each of the kind's replicas is trained from."""
        return kind_named(kind).job(kind, self.labels, self.validation, self.settings.device)

    def _members(self, kind: str, replica: int | None) -> list[Model]:
        """Return the replicas that stand for a kind in the scorer."""
        replicas = self._replicas(kind)
        if replica is not None:
            return [replicas.models[replica]]
        if self.settings.combine == "mean":
            return [replicas.models[index] for index in sorted(replicas.models)]
        return [replicas.models[replicas.best]]

    def _replicas(self, kind: str) -> _Replicas:
        if kind not in self._trained:
            self._trained[kind] = self._train_replicas(kind)
        return self._trained[kind]

    def _train_replicas(self, kind: str) -> _Replicas:
        """Train the kind's replicas in parallel. Those that will not be needed are let go as better ones arrive."""
        settings = self.settings
        if self.labels.word_list and kind not in KINDS:
            log.warning("The model %s does not use the word list. Only %s do.", kind, " and ".join(KINDS))
        needs_all = settings.combine == "mean" or settings.compare_replicas
        replicas = _Replicas({}, [-1.0] * settings.replicas)
        resources = resources_of(kind, settings.device)
        for index, (model, f1) in self.runner.map("train", train_replica, self.job(kind), self._seeds, resources):
            replicas.models[index] = model
            replicas.f1s[index] = f1
            if not needs_all:
                replicas.drop_all_but_best()
        log.debug("Trained %s", many(settings.replicas, f"{kind} model"))
        return replicas

    def _facts(self, kind: str) -> ModelFacts:
        replicas = self._replicas(kind)
        return {
            "model": kind,
            "replicas": [{"seed": seed, "word_f1": f1} for seed, f1 in zip(self._seeds, replicas.f1s, strict=True)],
            "best_replica": replicas.best,
            "word_f1": max(replicas.f1s),
        }

    def _segmenter(self, model: Model, facts: ModelFacts) -> Segmenter:
        common = self._common
        if self.helps:
            facts = {**facts, "helps": list(self.helps)}
        return Segmenter(
            model,
            common.junk_filter,
            common.known,
            common.contexts,
            {**facts, "seed": self.settings.seed, "sentences": len(self.train), "trivial_word_f1": common.trivial_f1},
            common.labelled_words,
            common.listed_words,
            common.learnt,
            self._seen,
        )

    @cached_property
    def _seen(self) -> Seen:
        learnt = [label.text for label in self.train]
        return Seen.of(learnt, [label.text for label in self.validation]) | self.inherited

    @cached_property
    def _seeds(self) -> list[int]:
        return [replica_seed(self.settings.seed, index) for index in range(self.settings.replicas)]

    @cached_property
    def _common(self) -> _Common:
        # Chosen labels have passed an earlier junk filter, and so share its bias. The validation set does not, so the
        # new filter learns from that too.
        texts = sorted(sentence.text for sentence in (*self.train, *self.validation))
        private = private_words(self.train)
        labelled_words = {word for sentence in self.train for word in words_of(sentence)} - private
        return _Common(
            junk_filter=JunkFilter.learn(Packed.of(texts)),
            known=Fingerprints.of([*texts, *self.left_out]),
            contexts=_settled_contexts(self.train, private),
            trivial_f1=trivial_f1(self.validation),
            labelled_words=_hashes_of(Lexicon.of_list(list(labelled_words))),
            listed_words=_hashes_of(self.word_list),
            learnt=np.unique(label_hashes(self.train)),
        )


def _hashes_of(words: Lexicon | None) -> NDArray[np.uint64]:
    return (words or Lexicon.of([])).hashes()


def _settled_contexts(labels: Sequence[Sentence], private: set[str]) -> NDArray[np.uint32]:
    """Return the contexts that need not be asked about again: those that are unlikely to be wrong in every label.

    `private` holds the rare words that could identify someone. Their contexts are left out, as they would spell them.
    """
    texts = Packed.of([label.text for label in labels])
    is_labelled = texts.decisions() & (pack_gaps(labels) != UNKNOWN)
    labelled = np.flatnonzero(is_labelled & ~gaps_of_words(labels, private))
    contexts, numbers = np.unique(contexts_at(texts, labelled), return_inverse=True)
    risks = np.ones(len(contexts))
    np.multiply.at(risks, numbers, packed_risks(labels)[labelled])
    return contexts[risks <= _SETTLED_RISK]


def with_validation_accuracy(
    segmenter: Segmenter, validation: Sequence[Sentence], device: str, runner: Runner
) -> Segmenter:
    """Record in the segmenter how accurate it is on its validation set."""
    validation = segmenter.seen.unlearnt(validation)
    texts = Packed.of([label.text for label in validation])
    breaks = placed(segmenter.model, device, runner).logits(texts) > 0
    accuracy = accuracy_of(word_counts(texts, pack_gaps(validation), breaks).tolist())
    return replace(segmenter, training={**segmenter.training, "accuracy": accuracy, "measured_on": "validation"})


def replica_seed(seed: int, index: int) -> int:
    """Derive one replica's random seed from the run's."""
    return int(np.random.SeedSequence([seed, index]).generate_state(1)[0])


def train_replica(job: TrainingJob[Any], seed: int) -> tuple[Model, float]:
    """Train one replica, and return it with its validation word F1."""
    model = trained(job, seed)
    on_device, _ = for_scanning(model, job.device)
    return model, evaluate(on_device, job.validation).word_f1


def check_models(settings: Training) -> None:
    """Refuse settings that name a model which cannot be found, before any work is done."""
    for kind in settings.mix or [settings.model]:
        resources_of(kind)


def can_choose(scorer: Segmenter) -> bool:
    """Say whether a model's doubts mean anything, by its figures from training."""
    return is_finite(scorer.model) and scorer.training["word_f1"] > scorer.training["trivial_word_f1"]


def check_scorer(scorer: Segmenter, validation: Sequence[Sentence] = ()) -> None:
    """Refuse a model whose doubts mean nothing. Without `validation`, go by its figures from training."""
    if not is_finite(scorer.model):
        raise InputError("The scorer has non-finite weights. Train it again.")
    if validation:
        f1 = evaluate(scorer.model, validation).word_f1
        trivial = trivial_f1(validation)
    else:
        f1 = scorer.training["word_f1"]
        trivial = scorer.training["trivial_word_f1"]
    if f1 <= trivial:
        raise InputError(
            f"The scorer's validation word F1 is {f1:.3f}, no better than a trivial rule's {trivial:.3f}, so its "
            "batch would be no better than a random one. Check that the training and validation labels follow one "
            "convention, or buy more labels with ",
            Setting("strategy", "random"),
            ".",
        )
