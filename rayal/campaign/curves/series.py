"""A series turns a campaign's evaluations into learning curves, with their errors."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rayal.campaign.curves.arm_effort import ArmEffort, arm_efforts
from rayal.campaign.curves.halves import half_sample
from rayal.campaign.labels.entry import labels_of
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
    """Group into curves the evaluations that share a model, a regime and their arms. The current one is last."""

    def curve_of(one: Evaluation) -> tuple[str, int, int]:
        return one.model, one.regime, len(one.points)

    groups: dict[tuple[str, int, int], dict[tuple[int, ...], Evaluation]] = {}
    redone = [one for event in store.events(Reevaluated) for one in event.evaluations]
    for one in sorted([*live, *redone], key=lambda one: (one.based_on, one.labels_of or 0)):
        groups.setdefault(curve_of(one), {})[tuple(point.sentences for point in one.points)] = one
    return [list(groups[key].values()) for key in sorted(groups, key=lambda key: key == curve_of(live[-1]))]


def model_series(
    store: Store, live: Sequence[Evaluation], settings: CampaignSettings, runner: Runner, seed: int | None = None
) -> "Series":
    """Return the curve of the campaign's model. It ends with the latest of the live evaluations."""
    own = [one for one in live if (one.model, one.regime) == (live[-1].model, live[-1].regime)]
    by_size = {one.current.sentences: one.model_copy(update={"points": [one.current]}) for one in own}
    by_size[live[-1].current.sentences] = by_size.pop(live[-1].current.sentences)
    is_halved = len(live[-1].points) == 1  # beside a control, the arms' curves take that time
    settings = settings if is_halved else settings.model_copy(update={"half_samples": 0})
    return Series(store, list(by_size.values()), settings, runner, seed)


@dataclass
class Series:
    """One set of comparable evaluations, whose models are all scored on the same test labels."""

    store: Store
    evaluations: list[Evaluation]
    settings: CampaignSettings
    runner: Runner
    seed: int | None = None
    """If given, this random seed trains the half-sized models in place of each round's own."""
    as_of: int | None = None
    """If given, the test labels are those of this commit, and not today's."""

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

    def size_error(self, unit: str) -> float:
        """Return the relative standard error of the ratio of the arms' latest sizes. Only hours have one."""
        if unit != "hours":
            return 0.0
        return math.hypot(*{p.arm: own.hours_error for p, own in zip(self.points, self.efforts, strict=True)}.values())

    def sizes(self, unit: str) -> Measurements:
        """Return how much each point's arm had bought, in this unit."""
        if unit == "money":
            return np.array([self.settings.price(p.sentences, p.code_points, p.gaps) for p in self.points], float)
        return np.array([getattr(one, unit) for one in (self.efforts if unit in _EFFORTS else self.points)], float)

    def curve(self, arm: str, unit: str) -> list[tuple[float, float]]:
        return [
            (size, p.word_f1) for size, p in zip(self.sizes(unit).tolist(), self.points, strict=True) if p.arm == arm
        ]

    @cached_property
    def test_covariance(self) -> Measurements:
        return bootstrap_covariance([counts for _, counts in self.scored])

    @cached_property
    def half_f1s(self) -> list[Measurements]:
        """Each point has the test F1s of its half-sized models. The list is empty if there is no half-sampling."""
        pairs, found = self.settings.half_samples, []
        if not pairs or min(point.trained_on for point in self.points) < _LEAST_TO_HALVE:
            return []
        for one in self.evaluations:
            recorded = self.store.settings_at(one.based_on) or self.settings
            models = Models.then(self.store, one, recorded.with_seed(self.seed), self.runner)
            seed_texts = {label.text for label in labels_of(models.ledger.common())}
            for point in one.points:
                trainer = models.trainer(point.arm)
                found.append(half_sample(trainer, one.model, seed_texts, self.test.labels, pairs))
        return found

    @cached_property
    def noise(self) -> Noise:
        """The noise is pooled over the points, since a few pairs alone say little.

        Without half-sampling, each of its variances is taken to be a quarter of the test set's.
        """
        if self.half_f1s:
            return half_sampling(np.concatenate(self.half_f1s))
        variance = float(self.test_covariance.diagonal().mean())
        return Noise(variance / 4, variance / 4)

    def covariance(self, unit: str) -> Measurements:
        """Return the covariance of the points' errors, from the test set and from training."""
        return self.test_covariance + training_covariance(
            self.arms, self.sizes(unit), self._seed_size(unit), self.noise
        )

    def fit(self, unit: str, prior: Prior) -> curves.Curves:
        """Fit both arms' learning curves, with sizes in this unit."""
        # While an arm has no label of its own, or no new one, it has the same model: that is one observation.
        first = {point.model_blob: index for index, point in reversed(list(enumerate(self.points)))}
        rows = sorted(first.values())
        f1s, covariance = np.array([point.word_f1 for point in self.points]), self.covariance(unit)
        return curves.fit(
            self.arms[rows],
            self.sizes(unit)[rows],
            f1s[rows],
            covariance[np.ix_(rows, rows)],
            self._seed_size(unit),
            prior,
        )

    def _seed_size(self, unit: str) -> float:
        sentences, code_points = self.evaluations[-1].seed_sentences, self.evaluations[-1].seed_code_points
        if unit in _EFFORTS and (bought := self.sizes(unit).sum()):  # as if the seed had been bought at the same rate
            return float(code_points * bought / self.sizes("code_points").sum())
        sizes = {"sentences": sentences, "money": self.settings.price(sentences, code_points, code_points - sentences)}
        return sizes.get(unit, code_points)


@dataclass(frozen=True)
class _Test:
    blobs: str
    test_set: TestSet
    device: str


def on_test(
    store: Store, evaluations: Sequence[Evaluation], test: TestSet, device: str, runner: Runner
) -> list[Scored]:
    """Return every point of these evaluations, which share a kind of model, as it scores on these labels."""
    name = test.name
    stale = sorted({point.model_blob for one in evaluations if one.test != name for point in one.points})
    fresh = {}
    if stale:
        job, needs = _Test(store.blobs.url, test, device), resources_of(evaluations[0].model, device)
        fresh = {stale[at]: found for at, found in runner.map("rescore", rescore, job, stale, needs, job.blobs)}

    def now(point: Point) -> Scored:
        if point.model_blob not in fresh:
            return point, np.array(store.blobs.get_json(point.counts_blob), float)
        scores = fresh[point.model_blob]._asdict()
        counts = scores.pop("counts")
        return point.model_copy(update=scores), counts

    return [now(point) for one in evaluations for point in one.points]


def rescore(test: _Test, blob: str) -> Marks:
    """Score one stored model."""
    model = stored.from_bytes(Blobs(test.blobs).get(blob), blob).model
    return test.test_set.marks(for_scanning(model, test.device)[0])
