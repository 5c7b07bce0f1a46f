"""Train, store and open segmenters."""

import logging
import os
from collections.abc import Sequence
from typing import Any

from rayal.api.training_data import TrainingData
from rayal.declaring import takes
from rayal.execution.executor import Compute
from rayal.execution.runner import running
from rayal.formats.dictionary import read_rules
from rayal.formats.reading import ReadOptions
from rayal.models import stored
from rayal.models.segmenter import Segmenter, evaluate
from rayal.pipeline.replicas import Trainer, check_models
from rayal.settings import Training
from rayal.storage import files
from rayal.storage.files import Location, Locations, urls_of
from rayal.storage.outputs import check_output, publish
from rayal.text.sentence import Sentence

log = logging.getLogger(__name__)


@takes(Training)
def train(
    train: Locations | None = None,
    validation: Locations | None = None,
    out: Location | None = None,
    *,
    words: Locations | None = None,
    campaign: Location | None = None,
    label_format: str | None = None,
    encoding: str | None = None,
    overwrite: bool = False,
    compute: Compute | None = None,
    **settings: Any,
) -> Segmenter:
    """Train replicas and return the best by validation word F1. With `out`, also store it there.

    With `campaign`, learn from every label of both its arms, as well as from any files that are given.
    """
    training = Training.among(settings)
    check_models(training)
    if out is not None:
        check_output(os.fspath(out), overwrite)
    read_options = ReadOptions(label_format, encoding)
    source = None if campaign is None else os.fspath(campaign)
    data = TrainingData.read(urls_of(train), urls_of(validation), urls_of(words), source, read_options)
    warn_of_overlap(data.labels, data.validation)
    with running(compute) as runner:
        segmenter = Trainer(data.labels, data.validation, training, runner, data.weights, data.words).scorer()
    if data.test:
        log.info("Word F1 on the campaign's test set: %.4f", evaluate(segmenter.model, data.test).word_f1)
    if out is not None:
        publish({os.fspath(out): stored.to_bytes(segmenter)}, overwrite)
    return segmenter


def load(model: Location, *, dictionary: Locations | None = None, rules: Sequence[str] = ()) -> Segmenter:
    """Open a stored model. It will obey the words in the `dictionary` files, and the built-in `rules` named."""
    segmenter = stored.from_bytes(files.read(os.fspath(model)), os.fspath(model))
    return segmenter.with_rules(read_rules(urls_of(dictionary), rules))


def warn_of_overlap(train: Sequence[Sentence], validation: Sequence[Sentence]) -> None:
    """Warn if some validation sentences are also training sentences."""
    if shared := len({s.text for s in train} & {s.text for s in validation}):
        log.warning("%d validation sentences are also training sentences, which flatters validation F1", shared)
