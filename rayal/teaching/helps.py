"""Decide which *helps* are worth using: further labels, a base and a word list.

Each is compared with going without it. The validation set says which convention is wanted.

- A base or a word list is used only if it is clearly better.
- A *source* of labels was paid for, so it is trained on unless it clearly does harm. One that is the larger part of the
  labels becomes the base instead, if that is clearly best: it then teaches its words, but not its convention.
- A base that is an earlier release of the same model is only updated with the new labels, so that little changes.
"""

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

_MOST_NEW = 0.25
"""An update can take in new labels up to this share of those that the base knows."""
_FEWEST_VALIDATED = 50
"""A base shares a validation set if it knows over half of its sentences. A smaller set counts as this large."""


@dataclass(frozen=True)
class Offer:
    """Everything that a model could learn from, but for a pool."""

    trusted: TrainingSet = field(default_factory=lambda: TrainingSet([], None))
    """Labels that are always used, because they were bought as the validation set was."""
    sources: Mapping[str, TrainingSet] = field(default_factory=dict)
    """Labels from elsewhere, by name. Any of them may follow another convention."""
    words: Sequence[str] = ()
    base: FeedForward | None = None
    release: Segmenter | None = None
    """The base as it was stored, which says what it was trained and validated on."""
    base_seen: Seen = field(default_factory=Seen)
    """What the base has seen."""
    left_out: Sequence[str] = ()
    """The texts of the labels that `without` has taken away."""

    @property
    def labels(self) -> TrainingSet:
        """The trusted labels and every source's."""
        return self.trusted.joined(list(self.sources.values()))

    def without(self, held_out: Sequence[Sentence], name: str | None) -> "Offer":
        """Leave out the labels that would give a held-out sentence away. With its set's `name`, say how many."""
        hidden = Seen.of([label.text for label in held_out])

        def harmless(labels: TrainingSet) -> TrainingSet:
            return labels.only(~hidden.overlaps(Packed.of([label.text for label in labels.sentences])))

        sources = {source: harmless(labels) for source, labels in self.sources.items()}
        sources = {source: labels for source, labels in sources.items() if labels.sentences}
        rest = replace(self, trusted=harmless(self.trusted), sources=sources)
        before, after = self.labels.sentences, rest.labels.sentences
        if before and not after:
            cause = f"Every training sentence is also in the {name or 'validation or test'} set"
            raise InputError(f"{cause}. Give each set sentences of its own.")
        if name and len(after) < len(before):
            sentences = many(len(before) - len(after), "training sentence", "is")
            log.info("%s also in the %s set, and so not trained on", sentences, name)
        left_out = {label.text for label in before} - {label.text for label in after}
        return replace(rest, left_out=sorted(left_out.union(self.left_out)))

    @property
    def follows_release(self) -> bool:
        """Whether the base is an earlier model of these labels: it has most of them, or they have most of its own."""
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
        word_list = Lexicon.of_list(self.words)
        labels = doubted(self.labels, settings.seed, runner)
        new_labels = unlearnt(labels.sentences, self.release)
        # An update cannot add the word list's feature to a network that was trained without it.
        labels = replace(labels, word_list=self.base.word_list and word_list, base=self.base, new=new_labels)
        return Trainer(labels, validation, settings, runner, (), word_list, self.base_seen, self.left_out)

    def trainer(self, validation: Sequence[Sentence], settings: Training, runner: Runner) -> Trainer:
        """Return the trainer of the labels, with the helps that are worth using."""
        if updater := self._updater_if_as_good(validation, settings, runner):
            return updater
        word_list = Lexicon.of_list(self.words)
        if not validation:  # nothing can be judged, so everything is used
            labels = doubted(replace(self.labels, word_list=word_list, base=self.base), settings.seed, runner)
            return Trainer(labels, validation, settings, runner, inherited=self.base_seen, left_out=self.left_out)
        judge = Judge(validation, self._in_wanted_convention(), settings.seed, runner)
        labels, helps = self._with_useful_helps(judge, word_list, takes_a_base(settings))
        inherited = self._seen_by_base(labels.base, helps)
        labels = doubted(labels, settings.seed, runner)
        return Trainer(labels, validation, settings, runner, helps, word_list, inherited, self.left_out)

    def _updater_if_as_good(self, validation: Sequence[Sentence], settings: Training, runner: Runner) -> Trainer | None:
        """Return the updater if the base seems to be an earlier release, and full training is not clearly better."""
        if not (self._shares_validation(validation) and self.has_few_new_labels):
            return None
        updater = self.updater(validation, settings, runner)
        # A base that shares only the validation set may yet follow another convention.
        fully_trained = replace(updater.labels, new=None)
        if Judge(validation, [], settings.seed, runner).compare(fully_trained, updater.labels).helps:
            return None
        log.info("The base is updated with %s", many(len(updater.labels.new or ()), "new label"))
        return updater

    def _shares_validation(self, validation: Sequence[Sentence]) -> bool:
        if not self.release:
            return False
        return bool(2 * _are_known(validation, self.release).sum() > max(len(validation), _FEWEST_VALIDATED))

    def _in_wanted_convention(self) -> Sequence[Sentence]:
        """Return the labels that can judge beside the validation set. A lone source is taken to be like it."""
        if self.trusted.sentences:
            return self.trusted.sentences
        return self.labels.sentences if len(self.sources) == 1 else []

    def _with_useful_helps(
        self, judge: Judge, word_list: Lexicon | None, may_have_base: bool
    ) -> tuple[TrainingSet, list[HelpFacts]]:
        """Try each help beside those that are kept so far. Return what to train on, and what became of each help."""
        labels, helps = self._with_useful_sources(judge, may_have_base)
        judge = replace(judge, trusted=judge.trusted or labels.sentences)
        if self.base and may_have_base:
            labels, facts = _if_clearly_better("base", replace(labels, base=self.base), labels, judge)
            helps.append(facts)
        if word_list:
            labels, facts = _if_clearly_better("words", replace(labels, word_list=word_list), labels, judge)
            helps.append(facts)
        return labels, helps

    def _with_useful_sources(self, judge: Judge, may_have_base: bool) -> tuple[TrainingSet, list[HelpFacts]]:
        """Judge each source beside the rest. The largest goes first, since it has the most say in the convention."""
        kept = dict(self.sources)
        base = None
        helps = []
        for name in sorted(self.sources, key=lambda name: -len(self.sources[name].sentences)):
            others = [labels for other, labels in kept.items() if other != name]
            rest = replace(self.trusted.joined(others), base=base)
            if not rest.sentences:
                continue
            facts, new_base = _judge_source(name, kept[name], rest, judge, may_have_base and base is None)
            helps.append(facts)
            base = new_base or base
            if facts["use"] != "kept":
                del kept[name]
        return replace(self.trusted.joined(list(kept.values())), base=base), helps

    def _seen_by_base(self, base: FeedForward | None, helps: Sequence[HelpFacts]) -> Seen:
        """Return what the chosen base has seen. It is the offered one, or one that was trained on a source."""
        if base is None:
            return Seen()
        if base is self.base:
            return self.base_seen
        [source] = (self.sources[facts["name"]] for facts in helps if facts["use"] == "base")
        return Seen.of([label.text for label in source.sentences])


def _judge_source(
    name: str, source: TrainingSet, rest: TrainingSet, judge: Judge, may_be_base: bool
) -> tuple[HelpFacts, FeedForward | None]:
    """Say what should become of a source. If it is best as a base, also return the network trained on it."""
    merged = rest.joined([source])
    as_labels = judge.compare(merged, rest)
    if may_be_base and len(source.sentences) >= len(rest.sentences):
        network = judge.network(source)
        best_so_far = rest if as_labels.harms else merged
        as_a_base = judge.compare(replace(rest, base=network), best_so_far)
        if as_a_base.helps:
            return facts_of("source", name, "base", as_a_base), network
    return facts_of("source", name, "left_out" if as_labels.harms else "kept", as_labels), None


def _if_clearly_better(
    help: Literal["base", "words"], with_it: TrainingSet, without: TrainingSet, judge: Judge
) -> tuple[TrainingSet, HelpFacts]:
    """Return the set with the help if that is clearly better, and otherwise the one without. Say which it was."""
    evidence = judge.compare(with_it, without)
    if evidence.helps:
        return with_it, facts_of(help, "", "kept", evidence)
    return without, facts_of(help, "", "left_out", evidence)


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
    """Say which labels' texts the model was trained or validated on."""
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
    """Return the record of what became of a help, and by what evidence."""
    return HelpFacts(
        help=help,
        name=name,
        use=use,
        with_f1=by.with_f1,
        without_f1=by.without_f1,
        margin=by.margin,
        sentences=by.sentences,
    )
