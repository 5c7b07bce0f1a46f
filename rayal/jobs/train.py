"""The steps of one `rayal train`: read everything, keep what helps, train, and learn from a pool."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from rayal.declaring import from_flags
from rayal.errors import InputError, bad_file
from rayal.execution.executor import Compute
from rayal.execution.runner import Runner, running
from rayal.execution.starting import bytes_in, suited
from rayal.formats.label_files import read_labels
from rayal.formats.reading import ReadOptions
from rayal.formats.word_lists import read_words
from rayal.jobs.inputs import sources_of
from rayal.models import stored
from rayal.models.segmenter import Segmenter, evaluate
from rayal.pipeline.placing import placed
from rayal.pipeline.replicas import check_models
from rayal.pool.pool import Pool, open_pool
from rayal.selection.held_out import HeldOut
from rayal.settings import PoolReading, Teaching, Training
from rayal.storage import files
from rayal.storage.cache import Cache
from rayal.storage.files import Location
from rayal.teaching.helps import Offer, as_base
from rayal.text.sentence import Sentence
from rayal.wording import many

log = logging.getLogger(__name__)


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
        training, teaching = Training.among(self.settings), Teaching.among(self.settings)
        if self.pool is None and teaching != Teaching():
            raise InputError("--sample, --teacher and --teacher-minutes apply to a pool. Give --pool too.")
        pool_bytes = 0 if self.pool is None else bytes_in(self.pool)
        with running(suited(compute, pool_bytes, bytes_in(*self.train), self.settings), cache) as runner:
            return self._trained(Offer(), [], [], self._pool(), training, teaching, runner)

    def run_on(self, campaign: str, compute: Compute | None, cache: Cache | None) -> Segmenter:
        """Make the model that the campaign's next round would have. Any files add to what the campaign holds."""
        from rayal.campaign.analysis.models import Models
        from rayal.campaign.analysis.round_pool import suited_to
        from rayal.campaign.intake import spool
        from rayal.campaign.log.store import Store
        from rayal.campaign.settings import CampaignSettings

        spool.take_in(store := Store.open(campaign))
        for part, name, given in (("seed", "training", self.train), ("validation", "validation", self.validation)):
            if not (given or store.tally["given"][part]):
                remedy = "Take in the answers to its first batch with `rayal ingest`"
                raise bad_file(campaign, f"it has no {name} labels yet", remedy)
        kind = {"evaluation_model": "", "mix": {}} if self.settings.keys() & {"model", "mix"} else {}
        settings = from_flags(CampaignSettings, **dict(store.settings()) | kind | dict(self.settings))
        check_models(settings)
        with running(suited_to(store, settings, compute), cache or Cache(store.path("cache"))) as runner:
            models = Models.now(store, settings, runner)
            test = models.ledger.labels("test")
            if self.train or self.validation or self.words or self.base or self.pool or self.exclude:
                pool = self._pool() or (models.source.pool if settings.is_taught else None)
                held_out = models.source.held_out if pool else []
                segmenter = self._trained(
                    models.offer(None), models.ledger.labels("validation"), held_out, pool,
                    settings.training(model=settings.evaluated), settings.teaching(), runner, test,
                )  # fmt: skip
            else:
                segmenter = (models.taught() if models.is_teaching_due else models).current()
            if test:
                f1 = evaluate(placed(segmenter.model, settings.device, runner), test).word_f1
                log.info("Word F1 on the campaign's %s: %.4f", many(len(test), "test sentence"), f1)
        return segmenter

    def _pool(self) -> Pool | None:
        reading = PoolReading.among(self.settings)
        return (
            None if self.pool is None else open_pool(self.pool, reading.text_column, skip_corrupt=reading.skip_corrupt)
        )

    def _labels(self, urls: Sequence[str]) -> list[Sentence]:
        return read_labels(urls, self.read_options) if urls else []

    def _trained(
        self, offer: Offer, validation: list[Sentence], held_out: list[str], pool: Pool | None, training: Training,
        teaching: Teaching, runner: Runner, test: Sequence[Sentence] = (),
    ) -> Segmenter:  # fmt: skip
        check_models(training)
        offer = replace(
            offer,
            sources={**offer.sources, **sources_of(self.train, self.read_options)},
            words=sorted(dict.fromkeys([*offer.words, *read_words(self.words, self.read_options.encoding)])),
        )
        if (base := self.base) is not None:
            name = "The base" if isinstance(base, Segmenter) else os.fspath(base)
            base = base if isinstance(base, Segmenter) else stored.from_bytes(files.read(name), name)
            offer = replace(offer, base=as_base(base, name, training), release=base)
        validation = validation + self._labels(self.validation)
        offer = offer.without(validation, "validation").without([*test, *self._labels(self.exclude)], "test")
        labels = offer.labels.sentences
        if pool is None or (self.pool is None and offer.news(validation) is not None):
            return offer.trainer(validation, training, runner).scorer()

        from rayal.teaching.encoder import Pretrained  # only this pays for importing torch in the driver
        from rayal.teaching.steps import PoolTeaching

        texts = [label.text for label in labels]
        encoder = Pretrained.checked(teaching.teacher, texts) if teaching.teacher else None
        hidden = HeldOut(sorted({*held_out, *(label.text for label in validation + self._labels(self.exclude))}))
        steps = PoolTeaching(
            pool, hidden, texts, teaching, training, encoder, runner, bool(self.read_options.skip_corrupt)
        )
        return steps.improved(offer.trainer(validation, training, runner))
