"""Decide which of the things that a user already has are worth using: further labels, a base and a word list."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Literal

import numpy as np

from rayal.errors import InputError, bad_file
from rayal.execution.runner import Runner
from rayal.models.facts import HelpFacts
from rayal.models.lexicon import Lexicon
from rayal.models.network import FeedForward
from rayal.models.segmenter import Segmenter
from rayal.models.spec import TrainingSet
from rayal.pipeline.replicas import Trainer
from rayal.settings import Training
from rayal.stats.evidence import Evidence
from rayal.teaching.comparing import Judge
from rayal.text.fingerprints import among, label_hashes
from rayal.text.folding import folded_keys
from rayal.text.hashing import id_words
from rayal.text.packed import Packed, Utf8
from rayal.text.sentence import Sentence
from rayal.wording import many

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

    @property
    def labels(self) -> TrainingSet:
        return self.own.joined(list(self.sources.values()))

    def without(self, held_out: Sequence[Sentence], name: str | None) -> "Offer":
        """Leave out the copies of sentences that will judge the model. With their set's `name`, say how many."""
        keys = np.unique(folded_keys(Packed.of([label.text for label in held_out])))

        def kept(labels: TrainingSet) -> TrainingSet:
            return labels.only(~among(folded_keys(Packed.of([label.text for label in labels.sentences])), keys))

        sources = {key: own for key, labels in self.sources.items() if (own := kept(labels)).sentences}
        rest, before = replace(self, own=kept(self.own), sources=sources), len(self.labels.sentences)
        if before and not rest.labels.sentences:
            cause = f"Every training sentence is also in the {name or 'validation or test'} set"
            raise InputError(f"{cause}. Give each set sentences of its own.")
        if name and (count := before - len(rest.labels.sentences)):
            log.info("%s also in the %s set, and so not trained on", many(count, "training sentence", "is"), name)
        return rest

    def news(self, validation: Sequence[Sentence]) -> list[Sentence] | None:
        """If the base is an earlier model of the same work, and few labels are new or revised, return those."""
        if not (self.base and self.release):
            return None
        known, learnt, labels = self.release.known.ids, self.release.learnt, self.labels.sentences
        is_met, is_judged_alike = (
            among(id_words(Utf8.of([label.text for label in own]))[:, 0], known) for own in (labels, validation)
        )
        if 2 * is_met.sum() <= len(labels) and 2 * is_judged_alike.sum() <= max(len(validation), _TOO_FEW):
            return None
        new = list(compress(labels, ~(among(label_hashes(labels), learnt) if len(learnt) else is_met)))
        return new if len(new) <= _MOST_NEW * len(known) else None

    def trainer(self, validation: Sequence[Sentence], settings: Training, runner: Runner) -> Trainer:
        """Try each help beside those that are kept so far, and return the trainer of the ones that hold."""
        listed = Lexicon.of_list(self.words)
        if (new := self.news(validation)) is not None and self.base:
            update = replace(self.labels, word_list=self.base.word_list and listed, base=self.base, new=new)
            # A base that shares only the validation set may yet follow another convention.
            judge, is_continued = Judge(validation, [], settings.seed, runner), 2 * len(new) < len(update.sentences)
            if is_continued or not judge.compare(replace(update, new=None), update).helps:
                log.info("The base is updated with what it has not learnt: %s of the labels", f"{len(new):,}")
                return Trainer(update, validation, settings, runner, (), listed)
        if not validation:
            return Trainer(replace(self.labels, word_list=listed, base=self.base), validation, settings, runner)
        own = self.own.sentences or (self.labels.sentences if len(self.sources) == 1 else [])
        judge, found = Judge(validation, own, settings.seed, runner), list[HelpFacts]()
        labels = self._sifted(judge, takes_a_base(settings), found)
        tried = replace(judge, own=own or labels.sentences)
        if self.base and takes_a_base(settings):
            labels = _better("base", replace(labels, base=self.base), labels, tried, found)
        if listed:
            labels = _better("words", replace(labels, word_list=listed), labels, tried, found)
        return Trainer(labels, validation, settings, runner, found, listed)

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
