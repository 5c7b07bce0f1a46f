"""Train, store and open segmenters."""

import logging
import os
from collections.abc import Sequence
from typing import Any

from rayal.api.training_data import TrainingData
from rayal.declaring import takes
from rayal.errors import InputError
from rayal.execution.executor import Compute
from rayal.execution.runner import running
from rayal.formats.dictionary import read_rules
from rayal.formats.label_files import read_labels
from rayal.formats.reading import ReadOptions
from rayal.models import stored
from rayal.models.segmenter import Segmenter, evaluate
from rayal.models.spec import TrainingSet
from rayal.pipeline.replicas import Trainer, check_models
from rayal.settings import PoolReading, Teaching, Training
from rayal.storage import files
from rayal.storage.cache import working
from rayal.storage.files import Location, Locations, urls_of
from rayal.storage.outputs import check_output, publish
from rayal.text.sentence import Sentence

log = logging.getLogger(__name__)


@takes(Training, Teaching, PoolReading)
def train(
    train: Locations | None = None,
    validation: Locations | None = None,
    out: Location | None = None,
    *,
    words: Locations | None = None,
    campaign: Location | None = None,
    pool: Location | None = None,
    exclude: Locations | None = None,
    work: Location | None = None,
    label_format: str | None = None,
    encoding: str | None = None,
    overwrite: bool = False,
    compute: Compute | None = None,
    **settings: Any,
) -> Segmenter:
    """Train replicas and return the best by validation word F1. With `out`, also store it there.

    With `campaign`, learn from every label of both its arms, as well as from any files that are given.
    With `pool`, also learn from its text, but for what resembles the validation set or the labels in `exclude`.
    """
    if campaign is not None:
        from rayal.campaign.log.store import Store

        own = Store.open(os.fspath(campaign)).settings()
        settings = own.model_dump(include=set(Training.model_fields)) | settings
    training = Training.among(settings)
    check_models(training)
    teaching = Teaching.among(settings)
    if pool is None and (exclude or teaching != Teaching()):
        raise InputError("--sample, --teacher, --teacher-minutes and --exclude apply to a pool. Give --pool too.")
    if out is not None:
        check_output(os.fspath(out), overwrite)
    read_options = ReadOptions(label_format, encoding, PoolReading.among(settings).skip_corrupt)
    source = None if campaign is None else os.fspath(campaign)
    data = TrainingData.read(urls_of(train), urls_of(validation), urls_of(words), source, read_options)
    warn_of_overlap(data.labels, data.validation)
    test = [
        sentence.text for sentence in (*data.test, *(read_labels(urls_of(exclude), read_options) if exclude else ()))
    ]
    course = None
    if pool is not None:
        from rayal.teaching.course import Course  # only this pays for importing torch in the driver

        course = Course.opened(os.fspath(pool), PoolReading.among(settings), teaching, training)
    beside = os.fspath(out) if course and out is not None else None  # without a pool there is little to resume
    with working(beside, None if work is None else os.fspath(work)) as cache, running(compute, cache) as runner:
        segmenter = Trainer(data.labels, data.validation, training, runner, data.weights, data.words).scorer()
        if course:
            labels = TrainingSet(data.labels, data.weights, data.words)
            segmenter = course.improved(segmenter, labels, data.validation, test, runner)
        if out is not None:
            publish({os.fspath(out): stored.to_bytes(segmenter)}, overwrite)
    if data.test:
        log.info("Word F1 on the campaign's test set: %.4f", evaluate(segmenter.model, data.test).word_f1)
    return segmenter


def load(model: Location, *, dictionary: Locations | None = None, rules: Sequence[str] = ()) -> Segmenter:
    """Open a stored model. It will obey the words in the `dictionary` files, and the built-in `rules` named."""
    segmenter = stored.from_bytes(files.read(os.fspath(model)), os.fspath(model))
    return segmenter.with_rules(read_rules(urls_of(dictionary), rules))


def warn_of_overlap(train: Sequence[Sentence], validation: Sequence[Sentence]) -> None:
    """Warn if some validation sentences are also training sentences."""
    if shared := len({s.text for s in train} & {s.text for s in validation}):
        log.warning("%d validation sentences are also training sentences, which flatters validation F1", shared)
