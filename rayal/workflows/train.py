"""The steps of one `rayal train`: read everything, keep what helps, train, and learn from a pool."""

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from rayal.errors import InputError, bad_file
from rayal.execution.executor import Compute
from rayal.execution.runner import Runner, running
from rayal.execution.startup import bytes_in, suited
from rayal.formats.label_files import read_labels
from rayal.formats.reader import ReadOptions
from rayal.formats.word_lists import read_words
from rayal.messages.wording import many
from rayal.models import stored
from rayal.models.segmenter import Segmenter
from rayal.pipeline.replicas import check_models, with_validation_accuracy
from rayal.pool.pool import TEXT_ONLY, Pool, open_pool
from rayal.pool.survey import Survey
from rayal.selection.held_out import HeldOut
from rayal.settings.declaration import from_flags
from rayal.settings.pool import PoolReading
from rayal.settings.training import Teaching, Training
from rayal.storage import files
from rayal.storage.cache import Cache
from rayal.storage.files import Location
from rayal.teaching.helps import Offer, as_base, fair_validation
from rayal.teaching.sample import code_points_to_survey
from rayal.text.sentence import Sentence
from rayal.workflows.inputs import sources_of
from rayal.workflows.second_release import better_release

if TYPE_CHECKING:
    from rayal.campaign.model.models import Models

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Course:
    """Everything that one model learns from, and what it must not see."""

    offer: Offer
    validation: list[Sentence]
    test: list[Sentence]
    reserved: list[str]
    """A campaign keeps these rows of its pool for its validation and test sets."""
    pool: Pool | None
    training: Training
    teaching: Teaching
    runner: Runner
    skip_corrupt: bool = False

    def model(self) -> Segmenter:
        """Train on the labels, and then learn from the pool if there is one."""
        if self.pool is None:
            return self.offer.trainer(self.validation, self.training, self.runner).scorer()

        from rayal.teaching.encoder import Pretrained  # only this pays for importing torch in the driver
        from rayal.teaching.steps import PoolTeaching

        texts = [label.text for label in self.offer.labels.sentences]
        encoder = Pretrained.checked(self.teaching.teacher, texts) if self.teaching.teacher else None
        hidden = HeldOut(sorted({*self.reserved, *(label.text for label in self.validation + self.test)}))
        survey = Survey(self.pool, self.runner, code_points_to_survey(self.teaching), self.skip_corrupt)
        steps = PoolTeaching(survey, hidden, texts, self.teaching, self.training, encoder, self.runner)
        return steps.improved(self.offer.trainer(self.validation, self.training, self.runner))


@dataclass(frozen=True)
class TrainJob:
    """The arguments of one `rayal train`. `settings` has only those that were given."""

    train: Sequence[str]
    validation: Sequence[str]
    words: Sequence[str]
    base: Segmenter | Location | None
    pool: str | None
    exclude: Sequence[str]
    settings: Mapping[str, Any]
    read_options: ReadOptions

    def run(self, compute: Compute | None, cache: Cache | None) -> Segmenter:
        """Train on the files alone."""
        if not (self.train and self.validation):
            raise InputError("Give --train and --validation, or --campaign.")
        training = Training.among(self.settings)
        teaching = Teaching.among(self.settings)
        if self.pool is None and teaching != Teaching():
            raise InputError("--sample, --teacher and --teacher-minutes apply to a pool. Give --pool too.")
        pool_bytes = 0 if self.pool is None else bytes_in(self.pool)
        with running(suited(compute, pool_bytes, bytes_in(*self.train), self.settings), cache) as runner:
            course = self._with_files(_Course(Offer(), [], [], [], None, training, teaching, runner))
            segmenter, validation = self._from_base(course, course.model)
            return with_validation_accuracy(segmenter, validation, training.device, runner)

    def run_on(self, campaign: str, compute: Compute | None, cache: Cache | None) -> Segmenter:
        """Make the campaign's model, taught on all of today's labels. Any files add to what the campaign holds."""
        from rayal.campaign.intake import spool
        from rayal.campaign.log.store import Store
        from rayal.campaign.model.models import Models
        from rayal.campaign.model.round_pool import suited_to
        from rayal.campaign.settings import CampaignSettings

        store = Store.open(campaign)
        spool.take_in(store)
        for part, name, label_files in (
            ("seed", "training", self.train),
            ("validation", "validation", self.validation),
        ):
            if not (label_files or store.tally["given"][part]):
                remedy = "Take in the answers to its first batch with `rayal ingest`"
                raise bad_file(campaign, f"it has no {name} labels yet", remedy)
        kind = {"evaluation_model": "", "mix": {}} if self.settings.keys() & {"model", "mix"} else {}
        settings = from_flags(CampaignSettings, **dict(store.settings()) | kind | dict(self.settings))
        check_models(settings)
        with running(suited_to(store, settings, compute), cache or Cache(store.path("cache"))) as runner:
            models = Models.now(store, settings, runner)
            has_files = bool(self.train or self.validation or self.words or self.pool or self.exclude)
            if not (has_files or self.base):
                return models.best()
            course = self._with_files(_course_of(models, has_own_pool=self.pool is not None))
            segmenter, validation = self._from_base(course, course.model if has_files else models.best)
            segmenter = models.obeying_the_lead(segmenter)
            if models.test_set.labels:
                return models.with_accuracy(segmenter, segmenter.seen)
            return with_validation_accuracy(segmenter, validation, settings.device, runner)

    def _pool(self) -> Pool | None:
        if self.pool is None:
            return None
        reading = PoolReading.among(self.settings)
        pool = open_pool(self.pool, reading.text_column, skip_corrupt=reading.skip_corrupt)
        return replace(pool, columns=TEXT_ONLY)

    def _labels(self, urls: Sequence[str]) -> list[Sentence]:
        return read_labels(urls, self.read_options) if urls else []

    def _with_files(self, course: _Course) -> _Course:
        """Add the labels, words and pool that the command names, and take the held-out sentences out of training."""
        check_models(course.training)
        sources = {**course.offer.sources, **sources_of(self.train, self.read_options)}
        words = sorted({*course.offer.words, *read_words(self.words, self.read_options.encoding)})
        validation = course.validation + self._labels(self.validation)
        test = course.test + self._labels(self.exclude)
        offer = replace(course.offer, sources=sources, words=words)
        return replace(
            course,
            offer=offer.without(validation, "validation").without(test, "test"),
            validation=validation,
            test=test,
            pool=self._pool() or course.pool,
            skip_corrupt=bool(self.read_options.skip_corrupt),
        )

    def _from_base(self, course: _Course, afresh: Callable[[], Segmenter]) -> tuple[Segmenter, list[Sentence]]:
        """Return the model, which starts from any base, and the validation sentences on which it may be scored.

        `afresh` trains the model that does without a base.
        """
        if self.base is None:
            return afresh(), course.validation
        name = "The base" if isinstance(self.base, Segmenter) else os.fspath(self.base)
        release = self.base if isinstance(self.base, Segmenter) else stored.from_bytes(files.read(name), name)
        base = as_base(release, name, course.training)
        offer = replace(course.offer, base=base, release=release, base_seen=release.seen)
        validation = _checked_validation(course.validation, release, name)
        if not offer.follows_release:
            return replace(course, offer=offer, validation=validation).model(), validation
        update = offer.updater(validation, course.training, course.runner).scorer()
        return better_release(release.model, update, afresh(), validation, offer.has_few_new_labels), validation


def _checked_validation(validation: Sequence[Sentence], base: Segmenter, base_name: str) -> list[Sentence]:
    """Return the validation sentences that the base has not learnt, and refuse a set that has none."""
    fair = fair_validation(validation, base)
    if not fair:
        cause = "this base was trained on every validation sentence"
        raise bad_file(base_name, cause, "Give a --validation that it has not learnt")
    if learnt := len(validation) - len(fair):
        log.info("%s learnt by the base, and so left out", many(learnt, "validation sentence", "was"))
    return fair


def _course_of(models: "Models", has_own_pool: bool) -> _Course:
    """Return what a campaign holds. Its pool is not read unless something will learn from a pool."""
    settings, source = models.settings, models.source
    return _Course(
        offer=models.offer(None),
        validation=models.validation,
        test=models.ledger.labels("test"),
        reserved=source.held_out if settings.is_taught or has_own_pool else [],
        pool=source.pool if settings.is_taught else None,
        training=settings.training(model=settings.evaluated),
        teaching=settings.teaching(),
        runner=source.runner,
    )
