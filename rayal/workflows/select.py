"""The steps of one `rayal select`: check and read everything, choose, describe."""

import functools
import hashlib
import logging
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from rayal import __version__
from rayal.errors import InputError, bad_file
from rayal.execution.runner import Runner
from rayal.formats.label_files import Excluded, read_exclusions, read_labels, stated_weights
from rayal.formats.reader import ReadOptions
from rayal.formats.word_lists import read_words
from rayal.models import stored
from rayal.models.facts import accuracy_in_words, in_words
from rayal.models.segmenter import Segmenter
from rayal.pipeline import selection, stability
from rayal.pipeline.batch import with_matches
from rayal.pipeline.placement import placed
from rayal.pipeline.plan import Exclusions, check_pool_size, sample_needed_by, shares_of
from rayal.pipeline.replicas import Trainer, check_models, check_scorer, with_validation_accuracy
from rayal.pipeline.scan import warm_up
from rayal.pool.pool import Pool
from rayal.pool.survey import Survey
from rayal.selection.strategies import STRATEGIES
from rayal.settings.selection import Selecting
from rayal.settings.training import Training
from rayal.storage import files
from rayal.storage.files import Location
from rayal.teaching.helps import Offer
from rayal.text.fingerprints import Fingerprints
from rayal.text.sentence import Sentence
from rayal.text.stretches import Stretch, known_stretches
from rayal.workflows.inputs import read_model, sources_of
from rayal.workflows.manifest import MANIFEST_VERSION, FileInputs, HashedFile, Manifest

log = logging.getLogger(__name__)


@dataclass
class SelectJob:
    """The checked inputs of one `rayal select`, and the steps that turn them into a batch."""

    pool: Pool
    inputs: FileInputs
    settings: Selecting
    training: Training
    offer: Offer
    validation: list[Sentence]
    excluded: Excluded
    scorer: Segmenter | None

    @classmethod
    def read(
        cls,
        pool: Pool,
        inputs: dict[str, list[str]],
        scorer: Segmenter | Location | None,
        settings: Selecting,
        training: Training,
        read_options: ReadOptions,
    ) -> "SelectJob":
        """Check that the arguments go together, and read every file, so that bad input shows before any work."""
        _check_model_source(inputs, scorer is not None, settings, training)
        check_models(training)
        check_pool_size(pool.url, pool.rows, "rows", _least(settings))
        hashed = FileInputs(train=[], validation=[], exclude=[])
        validation: list[Sentence] = []
        words: list[str] = []
        reader = _hashing_into(hashed["train"], stated_weights(inputs["train"]))
        sources = sources_of(inputs["train"], read_options, reader)
        if inputs["validation"]:
            validation = read_labels(inputs["validation"], read_options, _hashing_into(hashed["validation"]))
        if inputs["words"]:
            words = read_words(inputs["words"], read_options.encoding, _hashing_into(hashed.setdefault("words", [])))
        offer = Offer(sources=sources, words=words).without(validation, "validation")
        excluded = read_exclusions(inputs["exclude"], read_options.encoding, _hashing_into(hashed["exclude"]))
        leaves_any_out = bool(offer.labels.sentences or validation or inputs["exclude"])
        if not STRATEGIES[settings.strategy].model and not leaves_any_out:
            log.info("The same --seed gives the same sentences. For another set, --exclude the earlier batches.")
        loaded = scorer if scorer is None or isinstance(scorer, Segmenter) else read_model(os.fspath(scorer))
        return cls(pool, hashed, settings, training, offer, validation, excluded, loaded)

    @functools.cached_property
    def labels(self) -> Sequence[Sentence]:
        return self.offer.labels.sentences

    def choose(
        self, runner: Runner, skip_corrupt: bool, sweep: bool, list_dropped: bool = False
    ) -> selection.Selection:
        """Survey the pool, train a scorer if there are labels, and select."""
        settings = self.settings
        trainer = Trainer(self.offer.labels, self.validation, self.training, runner, left_out=self.offer.left_out)
        has_choices = len(self.offer.sources) > 1 or bool(self.offer.words)
        runner.start(warm_up, (lambda: None) if has_choices else trainer.prepare)
        survey = Survey(self.pool, runner, sample_needed_by(settings), skip_corrupt)
        self.pool, profile = survey.pool, survey.profile
        check_pool_size(self.pool.url, profile.lines, "usable sentences", _least(settings))
        shares_of(settings, profile)  # a wrong quota is refused before training

        if self.labels and self.validation:
            trainer = self.offer.trainer(self.validation, self.training, runner) if has_choices else trainer
            for facts in trainer.helps:
                log.info("%s", in_words(facts))
            self.scorer = with_validation_accuracy(trainer.scorer(), self.validation, settings.device, runner)
            log.info("Scorer: %s", accuracy_in_words(self.scorer.training))
        if self.scorer and STRATEGIES[settings.strategy].model:
            checked = replace(self.scorer, model=placed(self.scorer.model, settings.device, runner))
            check_scorer(checked, () if self.labels else self.validation)
        select = functools.partial(
            selection.select, survey, exclusions=self._exclusions(), settings=settings, runner=runner
        )
        chosen = select(self.scorer, sweep=sweep, list_dropped=list_dropped)
        _check_result(self.pool.url, chosen, _least(settings))
        if self.offer.words and not self.scorer:
            chosen = replace(chosen, table=with_matches(chosen.table, self.offer.words))
        if self.training.compare_replicas:
            chosen.facts["replica_batches"] = stability.compare_replicas(trainer, select)
        return chosen

    def manifest(self, path: str | None, text_column: str, chosen: selection.Selection, runner: Runner) -> Manifest:
        """Describe the batch, with all that is needed to make it again."""
        pool, scorer = self.pool, self.scorer
        columns = {"text_column": text_column, "domain_column": pool.columns.domain}
        return {
            "format_version": MANIFEST_VERSION,
            "rayal_version": __version__,
            "created": datetime.now(UTC).isoformat(timespec="seconds"),
            "batch": path,
            "selected": len(chosen.table),
            "settings": self.settings.model_dump() | self.training.model_dump() | columns,
            "inputs": {
                "pool": {"url": pool.url, "files": len(pool.files), "fingerprint": pool.fingerprint},
                **self.inputs,
            },
            "scorer": {**scorer.training, "sha256": hashlib.sha256(stored.to_bytes(scorer)).hexdigest()}
            if scorer
            else None,
            **chosen.facts,
            "skipped_files": pool.skipped,
            "reused": dict(runner.reused),
            "timings": runner.timings(),
        }

    def _exclusions(self) -> Exclusions:
        labelled = Fingerprints.of([sentence.text for sentence in (*self.labels, *self.validation)])
        if self.scorer:
            labelled |= self.scorer.known
        labelled |= Fingerprints.of_ids(self.excluded.rows)
        if self.settings.partial:  # the rest of a row that was bought in part may still be selected
            excluded = self.excluded.texts
            stretches = self._bought_stretches()
        else:
            excluded = [*self.excluded.texts, *self.excluded.stretches]
            stretches = {}
        promised = [text for text in excluded if text in self.excluded.asked]
        is_filtered = self.settings.guards and self.settings.near_duplicate_filter
        held_out = [label.text for label in self.validation] if is_filtered else []
        return Exclusions.of(
            self.settings,
            held_out=held_out,
            excluded=excluded,
            labelled=labelled,
            promised=promised,
            stretches=stretches,
        )

    def _bought_stretches(self) -> dict[str, list[Stretch]]:
        """Return what has been bought of each row that was bought in part. A whole label covers its row."""
        stretches = {text: list(bought) for text, bought in self.excluded.stretches.items()}
        whole_labels = list(self.validation)
        for label in self.labels:
            if label.is_partial:
                stretches.setdefault(label.text, []).extend(known_stretches(label))
            else:
                whole_labels.append(label)
        for label in whole_labels:
            if label.text in stretches:
                stretches[label.text] = [(0, len(label.text))]
        return stretches


def _check_model_source(
    inputs: dict[str, list[str]], has_scorer: bool, settings: Selecting, training: Training
) -> None:
    """Refuse arguments that give the model twice, by labels and by a stored scorer or not at all."""
    has_labels = bool(inputs["train"] and inputs["validation"])
    if has_scorer and inputs["train"]:
        raise InputError("--train and --scorer each give the model. Keep one; --exclude leaves more sentences out.")
    if has_scorer and inputs["words"]:
        raise InputError("--scorer is trained, and carries its own word list. Give --words to `rayal train` instead.")
    if STRATEGIES[settings.strategy].model and not has_scorer and not has_labels:
        raise InputError("Give --train and --validation, or --scorer. With no labels yet, use --strategy random.")
    if training.compare_replicas and not has_labels:
        raise InputError("--compare-replicas needs --train and --validation: a stored model is only one replica.")
    if has_scorer and (training.mix or (training.model, training.combine) != ("feedforward", "best")):
        raise InputError("--model, --mix and --combine say how to train, and --scorer is trained. Leave them out.")


def _least(settings: Selecting) -> int:
    """Return the fewest sentences that make a full batch."""
    return 1 if settings.code_points else settings.n


def _check_result(url: str, chosen: selection.Selection, n: int) -> None:
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in chosen.facts["left_out"].items() if count)
    if not len(chosen.table):
        raise bad_file(url, f"no sentence is left to select ({reasons})", "Use a larger pool, or --no-guards")
    if len(chosen.table) < n:
        log.warning(
            "The pool allows only %d of the %d sentences asked for (left out: %s). Use a larger pool, or --no-guards.",
            len(chosen.table), n, f"{reasons} and copies" if reasons else "copies",
        )  # fmt: skip


def _hashing_into(hashed: list[HashedFile], weights: Mapping[str, float] = {}) -> Callable[[str], bytes]:
    """Return a reader of files that notes each one's hash, so that the manifest describes the very bytes used."""

    def read(url: str) -> bytes:
        data = files.read(url)
        hashed.append({"url": url, "sha256": hashlib.sha256(data).hexdigest()})
        if weight := weights.get(files.absolute(url)):
            hashed[-1]["weight"] = weight
        return data

    return read
