"""A series turns a campaign's evaluations into learning curves, with their errors.

Every model on a curve is scored on today's test labels, so a curve stays whole as the test set grows or is mended. A
point's error has three sources: which sentences are in the test set, which a bootstrap estimates, and which were
trained on and the randomness of training, which half-sampling estimates.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rayal.campaign.curves.arm_effort import ArmEffort, arm_efforts
from rayal.campaign.curves.halves import half_sample
from rayal.campaign.curves.units import Unit
from rayal.campaign.labels.entry import Arm, labels_of
from rayal.campaign.labels.ledger import ARMS
from rayal.campaign.labels.sureness import overlooking_in
from rayal.campaign.log.events import Evaluation, Point, Reevaluated
from rayal.campaign.log.store import Store
from rayal.campaign.model.marks import Marks, TestSet
from rayal.campaign.model.models import Models, base_of, seen_by
from rayal.campaign.settings import CampaignSettings
from rayal.execution.runner import Runner
from rayal.models import stored
from rayal.models.kinds import for_scanning, resources_of
from rayal.settings.prior import Prior
from rayal.stats import curves
from rayal.stats.uncertainty import Measurements, Noise, bootstrap_covariance, half_sampling, training_covariance
from rayal.storage.blobs import Blobs

_LEAST_TO_HALVE = 4
_EFFORTS = ("corrections", "hours")


Scored = tuple[Point, NDArray[np.float64]]
"""A point, and each test sentence's right, predicted and true words."""


def grouped(store: Store, live: Sequence[Evaluation]) -> list[list[Evaluation]]:
    """Group into curves the evaluations that share a model, a regime and their arms. The current curve is last.

    `live` evaluations are those that rounds made. Those of `rayal reevaluate` are added to them. Where several have
    the same numbers of labels, the latest stands.
    """
    redone = [evaluation for event in store.events(Reevaluated) for evaluation in event.evaluations]
    in_order = sorted([*live, *redone], key=lambda evaluation: (evaluation.based_on, evaluation.labels_of or 0))
    groups: dict[tuple[str, int, int], dict[tuple[int, ...], Evaluation]] = {}
    for evaluation in in_order:
        sizes = tuple(point.sentences for point in evaluation.points)
        groups.setdefault(_curve_of(evaluation), {})[sizes] = evaluation
    current_last = sorted(groups, key=lambda curve: curve == _curve_of(live[-1]))
    return [list(groups[curve].values()) for curve in current_last]


def _curve_of(evaluation: Evaluation) -> tuple[str, int, int]:
    return evaluation.model, evaluation.regime, len(evaluation.points)


def are_comparable(first: Evaluation, second: Evaluation) -> bool:
    """Say whether two evaluations are of the same kind of model, in the same regime."""
    return (first.model, first.regime) == (second.model, second.regime)


def model_series(
    store: Store, live: Sequence[Evaluation], settings: CampaignSettings, runner: Runner, seed: int | None = None
) -> "Series":
    """Return the curve of the campaign's model. It ends with the latest of the live evaluations."""
    latest = live[-1]
    by_size = {
        evaluation.current.sentences: evaluation.model_copy(update={"points": [evaluation.current]})
        for evaluation in live
        if are_comparable(evaluation, latest)
    }
    # After a retraction, the latest evaluation can have the size of an earlier one. It still goes last.
    by_size[latest.current.sentences] = by_size.pop(latest.current.sentences)
    has_control = len(latest.points) > 1
    if has_control:  # the time for half-sampling then goes to the arms' curves
        settings = settings.model_copy(update={"half_samples": 0})
    return Series(store, list(by_size.values()), settings, runner, seed)


@dataclass
class Series:
    """One set of comparable evaluations, whose models are all scored on the same test labels."""

    store: Store
    evaluations: list[Evaluation]
    settings: CampaignSettings
    runner: Runner
    seed: int | None = None
    """If set, this random seed trains the half-sized models in place of each round's own."""
    as_of: int | None = None
    """If set, the test labels are those of this commit, and not today's."""

    @cached_property
    def test(self) -> TestSet:
        ledger = self.store.ledger() if self.as_of is None else self.store.ledger_at(self.as_of)
        return TestSet.of(ledger, overlooking_in(ledger), seen_by(base_of(self.store)))

    @cached_property
    def scored(self) -> list[Scored]:
        return on_test(self.store, self.evaluations, self.test, self.settings.device, self.runner)

    @cached_property
    def points(self) -> list[Point]:
        return [point for point, _ in self.scored]

    @cached_property
    def arms(self) -> np.ndarray:
        return np.array([ARMS.index(point.arm) for point in self.points])

    @cached_property
    def efforts(self) -> list[ArmEffort]:
        return list(arm_efforts(self.store, self.evaluations))

    @property
    def rounds_bought(self) -> int:
        """The number of the active arm's points that have labels of its own."""
        return sum(point.arm == "active" and point.sentences > 0 for point in self.points)

    def size_error(self, unit: Unit) -> float:
        """Return the relative standard error of the ratio of the arms' latest sizes. Only hours have one."""
        if unit != "hours":
            return 0.0
        efforts = zip(self.points, self.efforts, strict=True)
        latest_errors = {point.arm: effort.hours_error for point, effort in efforts}
        return math.hypot(*latest_errors.values())

    def sizes(self, unit: Unit) -> Measurements:
        """Return how much each point's arm had bought, in this unit."""
        if unit == "money":
            prices = [self.settings.price(point.sentences, point.code_points, point.gaps) for point in self.points]
            return np.array(prices, float)
        records = self.efforts if unit in _EFFORTS else self.points
        return np.array([getattr(record, unit) for record in records], float)

    def curve(self, arm: Arm, unit: Unit) -> list[tuple[float, float]]:
        """Return the arm's points, each as its size in this unit and its word F1."""
        sized_points = zip(self.sizes(unit).tolist(), self.points, strict=True)
        return [(size, point.word_f1) for size, point in sized_points if point.arm == arm]

    @cached_property
    def test_covariance(self) -> Measurements:
        return bootstrap_covariance([counts for _, counts in self.scored])

    @cached_property
    def half_f1s(self) -> list[Measurements]:
        """Each point has the test F1s of its half-sized models. The list is empty if there is no half-sampling."""
        pairs = self.settings.half_samples
        if not pairs or min(point.trained_on for point in self.points) < _LEAST_TO_HALVE:
            return []
        f1s = []
        for evaluation in self.evaluations:
            recorded = self.store.settings_at(evaluation.based_on) or self.settings
            models = Models.then(self.store, evaluation, recorded.with_seed(self.seed), self.runner)
            seed_texts = {label.text for label in labels_of(models.ledger.common())}
            for point in evaluation.points:
                trainer = models.trainer(point.arm)
                f1s.append(half_sample(trainer, evaluation.model, seed_texts, self.test.labels, pairs))
        return f1s

    @cached_property
    def noise(self) -> Noise:
        """The noise is pooled over the points, since a few pairs alone say little.

        Without half-sampling, each of its variances is taken to be a quarter of the test set's.
        """
        if self.half_f1s:
            return half_sampling(np.concatenate(self.half_f1s))
        variance = float(self.test_covariance.diagonal().mean())
        return Noise(variance / 4, variance / 4)

    def covariance(self, unit: Unit) -> Measurements:
        """Return the covariance of the points' errors, from the test set and from training."""
        from_training = training_covariance(self.arms, self.sizes(unit), self._seed_size(unit), self.noise)
        return self.test_covariance + from_training

    def fit(self, unit: Unit, prior: Prior) -> curves.Curves:
        """Fit both arms' learning curves, with sizes in this unit."""
        rows = self._first_point_of_each_model()
        f1s = np.array([point.word_f1 for point in self.points])
        covariance = self.covariance(unit)[np.ix_(rows, rows)]
        return curves.fit(self.arms[rows], self.sizes(unit)[rows], f1s[rows], covariance, self._seed_size(unit), prior)

    def _first_point_of_each_model(self) -> list[int]:
        """While an arm has no label of its own, or no new one, it has the same model. That is one observation."""
        first_points: dict[str, int] = {}
        for index, point in enumerate(self.points):
            first_points.setdefault(point.model_blob, index)
        return list(first_points.values())

    def _seed_size(self, unit: Unit) -> float:
        """Return the size of the seed set in this unit, as if it had been bought at the rate of the other labels."""
        sentences, code_points = self.evaluations[-1].seed_sentences, self.evaluations[-1].seed_code_points
        if unit == "sentences":
            return sentences
        if unit == "money":
            return self.settings.price(sentences, code_points, code_points - sentences)
        if unit in _EFFORTS and (effort := self.sizes(unit).sum()):
            return float(code_points * effort / self.sizes("code_points").sum())
        return code_points


@dataclass(frozen=True)
class _Test:
    blobs: str
    test_set: TestSet
    device: str


def on_test(
    store: Store, evaluations: Sequence[Evaluation], test: TestSet, device: str, runner: Runner
) -> list[Scored]:
    """Return every point of these evaluations, which share a kind of model, as it scores on these labels."""
    test_name = test.name
    on_other_labels = (evaluation for evaluation in evaluations if evaluation.test != test_name)
    stale_blobs = sorted({point.model_blob for evaluation in on_other_labels for point in evaluation.points})
    new_marks = {}
    if stale_blobs:
        job = _Test(store.blobs.url, test, device)
        resources = resources_of(evaluations[0].model, device)
        for index, marks in runner.map("rescore", rescore, job, stale_blobs, resources, job.blobs):
            new_marks[stale_blobs[index]] = marks

    def scored(point: Point) -> Scored:
        if point.model_blob not in new_marks:
            return point, np.array(store.blobs.get_json(point.counts_blob), float)
        scores = new_marks[point.model_blob]._asdict()
        counts = scores.pop("counts")
        return point.model_copy(update=scores), counts

    return [scored(point) for evaluation in evaluations for point in evaluation.points]


def rescore(test: _Test, blob: str) -> Marks:
    """Score one stored model."""
    model = stored.from_bytes(Blobs(test.blobs).get(blob), blob).model
    on_device, _ = for_scanning(model, test.device)
    return test.test_set.marks(on_device)
