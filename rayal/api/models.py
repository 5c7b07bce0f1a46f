"""Train, store and open segmenters."""

import os
from collections.abc import Sequence
from typing import Any

from rayal.api.values import Labels, Texts, taking_values
from rayal.execution.executor import Compute
from rayal.formats.reader import ReadOptions
from rayal.formats.word_lists import read_rules
from rayal.models import stored
from rayal.models.segmenter import Segmenter
from rayal.settings.arguments import takes
from rayal.settings.pool import PoolReading
from rayal.settings.training import Teaching, Training
from rayal.storage.cache import working
from rayal.storage.files import Location, Locations, urls_of
from rayal.storage.outputs import check_output, publish
from rayal.workflows.inputs import read_model
from rayal.workflows.train import TrainJob


@taking_values(labels=["train", "validation", "exclude"], pools=["pool"], words=["words"])
@takes(Training, Teaching, PoolReading)
def train(
    train: Labels | None = None,
    validation: Labels | None = None,
    out: Location | None = None,
    *,
    words: Locations | None = None,
    base: Segmenter | Location | None = None,
    campaign: Location | None = None,
    pool: Texts | None = None,
    exclude: Locations | None = None,
    work: Location | None = None,
    label_format: str | None = None,
    encoding: str | None = None,
    overwrite: bool = False,
    compute: Compute | None = None,
    **settings: Any,
) -> Segmenter:
    """Train replicas and return the best by validation word F1. With `out`, also store it there.

    With `base`, start from that model. With `pool`, also learn from its text, but for what resembles the validation
    set or the labels in `exclude`. With `campaign`, make that campaign's model: its settings stand where none is given.
    """
    if out is not None:
        check_output(os.fspath(out), overwrite)
    job = TrainJob(
        urls_of(train), urls_of(validation), urls_of(words), base, _path(pool), urls_of(exclude), settings,
        ReadOptions(label_format, encoding, PoolReading.among(settings).skip_corrupt),
    )  # fmt: skip
    beside = _path(out) if pool is not None else None  # without a pool there is little to resume
    with working(beside, _path(work)) as cache:
        segmenter = job.run(compute, cache) if campaign is None else job.run_on(os.fspath(campaign), compute, cache)
        if out is not None:
            publish({os.fspath(out): stored.to_bytes(segmenter)}, overwrite)
    return segmenter


def _path(location: Location | None) -> str | None:
    return None if location is None else os.fspath(location)


@taking_values(words=["dictionary"])
def load(model: Location, *, dictionary: Locations | None = None, rules: Sequence[str] = ()) -> Segmenter:
    """Open a stored model. It will obey the words in the `dictionary` files, and the built-in `rules` named."""
    return read_model(os.fspath(model)).with_rules(read_rules(urls_of(dictionary), rules))
