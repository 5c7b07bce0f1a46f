"""Train, store and open segmenters."""

import logging
import os
from collections.abc import Sequence
from typing import Any

from rayal.declaring import takes
from rayal.execution.executor import Compute
from rayal.execution.runner import running
from rayal.formats.label_files import read_labels
from rayal.formats.reading import ReadOptions
from rayal.models import stored
from rayal.models.segmenter import Segmenter
from rayal.pipeline.replicas import Trainer, check_models
from rayal.settings import Training
from rayal.storage import files
from rayal.storage.files import Location, Locations, urls_of
from rayal.storage.outputs import check_output, publish
from rayal.text.sentence import Sentence

log = logging.getLogger(__name__)


@takes(Training)
def train(
    train: Locations,
    validation: Locations,
    out: Location | None = None,
    *,
    label_format: str | None = None,
    encoding: str | None = None,
    overwrite: bool = False,
    compute: Compute | None = None,
    **settings: Any,
) -> Segmenter:
    """Train replicas and return the best by validation word F1. With `out`, also store it there."""
    training = Training.among(settings)
    check_models(training)
    if out is not None:
        check_output(os.fspath(out), overwrite)
    read_options = ReadOptions(label_format, encoding)
    labels, held_out = read_labels(urls_of(train), read_options), read_labels(urls_of(validation), read_options)
    warn_of_overlap(labels, held_out)
    with running(compute) as runner:
        segmenter = Trainer(labels, held_out, training, runner).scorer()
    if out is not None:
        publish({os.fspath(out): stored.to_bytes(segmenter)}, overwrite)
    return segmenter


def load(model: Location) -> Segmenter:
    """Open a stored model."""
    return stored.from_bytes(files.read(os.fspath(model)), os.fspath(model))


def warn_of_overlap(train: Sequence[Sentence], validation: Sequence[Sentence]) -> None:
    """Warn if some validation sentences are also training sentences."""
    if shared := len({s.text for s in train} & {s.text for s in validation}):
        log.warning("%d validation sentences are also training sentences, which flatters validation F1", shared)
