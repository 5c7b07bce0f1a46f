"""Score a campaign's stored models again, on other test labels than those of their time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rayal.campaign.analysis.models import digest_of, scored
from rayal.campaign.log.events import Evaluation, Point
from rayal.campaign.log.store import Store
from rayal.execution.runner import Runner
from rayal.models import stored
from rayal.models.kinds import for_scanning, resources_of
from rayal.stats.f1 import Scores
from rayal.storage.blobs import Blobs
from rayal.text.sentence import Sentence

Scored = tuple[Point, NDArray[np.int64]]
"""A point, and each test sentence's right, predicted and true words."""


@dataclass(frozen=True)
class _Test:
    blobs: str
    labels: Sequence[Sentence]
    device: str


def on_test(
    store: Store, evaluations: Sequence[Evaluation], test: Sequence[Sentence], device: str, runner: Runner
) -> list[Scored]:
    """Return every point of these evaluations, which share a kind of model, as it scores on these labels."""
    name = digest_of(test)
    stale = sorted({point.model_blob for one in evaluations if one.test != name for point in one.points})
    fresh = {}
    if stale:
        job, needs = _Test(store.blobs.url, test, device), resources_of(evaluations[0].model, device)
        fresh = {stale[at]: found for at, found in runner.map("rescore", rescore, job, stale, needs, job.blobs)}

    def now(point: Point) -> Scored:
        if point.model_blob not in fresh:
            return point, np.array(store.blobs.get_json(point.counts_blob))
        scores, counts = fresh[point.model_blob]
        return point.model_copy(update={"word_f1": scores.word_f1, "boundary_f1": scores.boundary_f1}), counts

    return [now(point) for one in evaluations for point in one.points]


def rescore(test: _Test, blob: str) -> tuple[Scores, NDArray[np.int64]]:
    """Score one stored model."""
    model = stored.from_bytes(Blobs(test.blobs).get(blob), blob).model
    return scored(for_scanning(model, test.device)[0], test.labels)
