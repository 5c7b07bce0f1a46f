"""Decide which of the things that a user already has are worth using: further labels, a base and a word list."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from rayal.errors import InputError, bad_file
from rayal.execution.runner import Runner
from rayal.messages.wording import many
from rayal.models.facts import HelpFacts
from rayal.models.lexicon import Lexicon
from rayal.models.network import FeedForward
from rayal.models.segmenter import Segmenter
from rayal.models.spec import TrainingSet
from rayal.pipeline.replicas import Trainer
from rayal.settings.training import Training
from rayal.stats.evidence import Evidence
from rayal.teaching.comparison import Judge
from rayal.teaching.doubts import doubted
from rayal.text.fingerprints import among, label_hashes
from rayal.text.id_hashes import id_words
from rayal.text.packed import Packed, Utf8
from rayal.text.seen import Seen
from rayal.text.sentence import Sentence

log = logging.getLogger(__name__)

_MOST_NEW, _TOO_FEW = 0.25, 50


@dataclass(frozen=True)
class Offer:
    """Everything that a model could learn from, but for a pool."""

    own: TrainingSet = field(default_factory=lambda: TrainingSet([], None))
    """These labels are always used: they were bought as the validation set was."""
    sources: Mapping[str, TrainingSet] = field(default_factory=dict)
    """These are labels from elsewhere, by name. Any of them may follow another convention."""
    words: Sequence[str] = ()
    base: FeedForward | None = None
    release: Segmenter | None = None
    """This is the base as it was stored, which says what it was trained and validated on."""
    base_seen: Seen = field(default_factory=Seen)
    """This is what the base has seen."""
    left_out: Sequence[str] = ()
    """These are the texts of the labels that `without` has taken away."""

    @property
    def labels(self) -> TrainingSet:
        return self.own.joined(list(self.sources.values()))

    def without(self, held_out: Sequence[Sentence], name: str | None) -> "Offer":
        """Leave out the labels that would give a held-out sentence away. With its set's `name`, say how many."""
        hidden = Seen.of([label.text for label in held_out])

        def kept(labels: TrainingSet) -> TrainingSet:
            return labels.only(~hidden.overlaps(Packed.of([label.text for label in labels.sentences])))

        sources = {key: own for key, labels in self.sources.items() if (own := kept(labels)).sentences}
        rest, before = replace(self, own=kept(self.own), sources=sources), len(self.labels.sentences)
        if before and not rest.labels.sentences:
            cause = f"Every training sentence is also in the {name or 'validation or test'} set"
            raise InputError(f"{cause}. Give each set sentences of its own.")
        if name and (count := before - len(rest.labels.sentences)):
            log.info("%s also in the %s set, and so not trained on", many(count, "training sentence", "is"), name)
        texts_before = {label.text for label in self.labels.sentences}
        left_out = texts_before - {label.text for label in rest.labels.sentences}
        return replace(rest, left_out=sorted(left_out.union(self.left_out)))

    @property
    def follows_release(self) -> bool:
        """Whether the base is an earlier model of these labels: most of theirs, or most of its own, are shared."""
        if not self.release:
            return False
        labels = self.labels.sentences
        shared = _are_known(labels, self.release).sum()
        return bool(2 * shared > min(len(labels), self.release.training["sentences"]))

    @property
    def has_few_new_labels(self) -> bool:
        """Whether the base has learnt so many of the labels that an update can take in the rest."""
        assert self.release is not None
        return len(unlearnt(self.labels.sentences, self.release)) <= _MOST_NEW * len(self.release.known.ids)

    def updater(self, validation: Sequence[Sentence], settings: Training, runner: Runner) -> Trainer:
        """Return the trainer that updates the base with the labels that it has not learnt."""
        assert self.base is not None
        assert self.release is not None
        listed = Lexicon.of_list(self.words)
        labels = doubted(self.labels, settings.seed, runner)
        new = unlearnt(labels.sentences, self.release)
        labels = replace(labels, word_list=self.base.word_list and listed, base=self.base, new=new)
        return Trainer(labels, validation, settings, runner, (), listed, self.base_seen, self.left_out)

    def trainer(self, validation: Sequence[Sentence], settings: Training, runner: Runner) -> Trainer:
        """Try each help beside those that are kept so far, and return the trainer of the ones that hold."""
        if self._shares_validation(validation) and self.has_few_new_labels:
            updater = self.updater(validation, settings, runner)
            # A base that shares only the validation set may yet follow another convention.
            judge = Judge(validation, [], settings.seed, runner)
            if not judge.compare(replace(updater.labels, new=None), updater.labels).helps:
                log.info("The base is updated with %s", many(len(updater.labels.new or ()), "new label"))
                return updater
        listed = Lexicon.of_list(self.words)
        if not validation:
            labels = replace(self.labels, word_list=listed, base=self.base)
            labels = doubted(labels, settings.seed, runner)
            return Trainer(labels, validation, settings, runner, inherited=self.base_seen, left_out=self.left_out)
        own = self.own.sentences or (self.labels.sentences if len(self.sources) == 1 else [])
        judge, found = Judge(validation, own, settings.seed, runner), list[HelpFacts]()
        labels = self._sifted(judge, takes_a_base(settings), found)
        tried = replace(judge, own=own or labels.sentences)
        if self.base and takes_a_base(settings):
            labels = _better("base", replace(labels, base=self.base), labels, tried, found)
        if listed:
            labels = _better("words", replace(labels, word_list=listed), labels, tried, found)
        inherited = self._seen_by_base(labels.base, found)
        labels = doubted(labels, settings.seed, runner)
        return Trainer(labels, validation, settings, runner, found, listed, inherited, self.left_out)

    def _seen_by_base(self, base: FeedForward | None, helps: Sequence[HelpFacts]) -> Seen:
        """Return what the chosen base has seen. It is the given one, or one that was trained on a source."""
        if base is None:
            return Seen()
        if base is self.base:
            return self.base_seen
        [source] = (self.sources[facts["name"]] for facts in helps if facts["use"] == "base")
        return Seen.of([label.text for label in source.sentences])

    def _shares_validation(self, validation: Sequence[Sentence]) -> bool:
        if not self.release:
            return False
        return bool(2 * _are_known(validation, self.release).sum() > max(len(validation), _TOO_FEW))

    def _sifted(self, judge: Judge, may_be_a_base: bool, found: list[HelpFacts]) -> TrainingSet:
        """Labels were paid for, so a source stays unless it clearly harms, or is clearly better as the base.

        The largest goes first, since it has the most say in the convention.
        """
        kept, base = dict(self.sources), None
        for name in sorted(self.sources, key=lambda name: -len(self.sources[name].sentences)):
            rest = replace(self.own.joined([kept[other] for other in kept if other != name]), base=base)
            if not rest.sentences:
                continue
            merged = rest.joined([kept[name]])
            evidence = judge.compare(merged, rest)
            facts = facts_of("source", name, "left_out" if evidence.harms else "kept", evidence)
            if may_be_a_base and base is None and len(kept[name].sentences) >= len(rest.sentences):
                started = replace(rest, base=judge.network(kept[name]))
                if (evidence := judge.compare(started, rest if evidence.harms else merged)).helps:
                    base, facts = started.base, facts_of("source", name, "base", evidence)
            if facts["use"] != "kept":
                del kept[name]
            found.append(facts)
        return replace(self.own.joined(list(kept.values())), base=base)


def fair_validation(validation: Sequence[Sentence], base: Segmenter) -> list[Sentence]:
    """Return the validation sentences that the base has not learnt. The others would flatter it."""
    sentences = base.seen.unlearnt(validation)
    # A model before format version 4 knows what it learnt only by these hashes.
    return list(compress(sentences, ~among(label_hashes(sentences), base.learnt)))


def unlearnt(labels: Sequence[Sentence], model: Segmenter) -> list[Sentence]:
    """Return the labels that are new to the model, or have been revised since it learnt them."""
    is_learnt = among(label_hashes(labels), model.learnt) if len(model.learnt) else _are_known(labels, model)
    return list(compress(labels, ~is_learnt))


def _are_known(labels: Sequence[Sentence], model: Segmenter) -> NDArray[np.bool_]:
    return among(id_words(Utf8.of([label.text for label in labels]))[:, 0], model.known.ids)


def takes_a_base(settings: Training) -> bool:
    """Say whether the settings train the network, which is the one kind that can start from a base."""
    return "feedforward" in (settings.mix or [settings.model])


def as_base(segmenter: Segmenter, name: str, settings: Training) -> FeedForward:
    """Return a model's network, or refuse a model or settings that have none."""
    if not takes_a_base(settings):
        raise InputError(f"Only the feedforward model can start from a base, and not {settings.model}. Leave one out.")
    if not isinstance(segmenter.model, FeedForward):
        remedy = "Cut some text with it by `rayal segment`, train on that, and give the result"
        raise bad_file(name, f"a base must be a feedforward model, and this is a {segmenter.model.kind}", remedy)
    return segmenter.model


def facts_of(
    help: Literal["source", "base", "words", "pool"], name: str, use: Literal["kept", "base", "left_out"], by: Evidence
) -> HelpFacts:
    return HelpFacts(
        help=help, name=name, use=use, with_f1=by.with_f1, without_f1=by.without_f1, margin=by.margin,
        sentences=by.sentences,
    )  # fmt: skip


def _better(
    help: Literal["base", "words"], with_it: TrainingSet, without: TrainingSet, judge: Judge, found: list[HelpFacts]
) -> TrainingSet:
    evidence = judge.compare(with_it, without)
    found.append(facts_of(help, "", "kept" if evidence.helps else "left_out", evidence))
    return with_it if evidence.helps else without
