"""This module advises whether a campaign should stop, from what its next batch would add and cost."""

from typing import TypedDict

import numpy as np

from rayal.campaign.analysis.conclusion import cost_unit
from rayal.campaign.analysis.series import Series
from rayal.campaign.analysis.trust import overlap_warning
from rayal.campaign.log.events import Point
from rayal.campaign.settings import CampaignSettings
from rayal.settings import Prior
from rayal.stats.curves import ACTIVE, Curves, Interval, interval

_LEAST_ROUNDS = 2


class NextBatch(TypedDict):
    """What the next batch should add. Its price and its value are None unless the settings give them."""

    f1_gain: Interval
    price: float | None
    value: float | None


class Needed(TypedDict):
    """How many more sentences the active arm needs to reach the target, and the chance that it ever will."""

    target_f1: float
    sentences: Interval
    probability_reachable: float


class Advice(TypedDict):
    """Whether to stop, and why. `stop` is true only by a rule that the settings turn on."""

    stop: bool
    next_batch: NextBatch | None
    needed: Needed | None
    reason: str


def advice(series: Series, prior: Prior) -> Advice:
    """Advise stopping at the target F1, or when the next batch costs more than it is worth."""
    settings, unit = series.settings, cost_unit(series.settings)
    latest = [point for point in series.points if point.arm == "active"][-1]
    if 0 < settings.target_f1 <= latest.word_f1:
        if overlap_warning(series.store, series.evaluations[-1]):
            reason = "the test set overlaps the training labels, so its F1 cannot meet the target"
            return Advice(stop=False, next_batch=None, needed=None, reason=reason)
        reason = f"word F1 {latest.word_f1:.4f} has reached the target of {settings.target_f1:g}"
        return Advice(stop=True, next_batch=None, needed=None, reason=reason)
    if series.rounds_bought < _LEAST_ROUNDS:
        reason = "it takes two rounds of labels to see how fast the model improves"
        return Advice(stop=False, next_batch=None, needed=None, reason=reason)

    curves, size = series.fit(unit, prior), series.curve("active", unit)[-1][0]
    rise = curves.f1(ACTIVE, size * (1 + _growth(latest, settings))) - curves.f1(ACTIVE, size)
    price, value = next_cost(series, "money"), 100 * float(rise.mean()) * settings.value_per_f1_point
    reason = f"the next batch should add about {np.median(rise):.4f} word F1"
    if settings.value_per_f1_point:
        reason += f", which is worth {value:,.0f} and costs {price:,.0f} {settings.currency}".rstrip()
    return Advice(
        stop=bool(settings.value_per_f1_point) and value < price,
        next_batch=NextBatch(f1_gain=interval(rise), price=price or None, value=value or None),
        needed=_needed(curves, settings.target_f1, size, latest.sentences) if settings.target_f1 else None,
        reason=reason,
    )


def next_cost(series: Series, unit: str) -> float:
    """Size the next batch of every arm that will buy one. An arm with no labels yet is sized as the active one."""
    settings, sizes = series.settings, series.sizes(unit).tolist()
    bought = {point.arm: (point, size) for point, size in zip(series.points, sizes, strict=True) if point.sentences}
    latest, latest_size = bought["active"]
    buying = [
        bought.get(arm, bought["active"])
        for arm in settings.arms
        if arm == "active" or settings.budget_left(series.store.tally, arm)
    ]
    batch = sum(_growth(point, settings) * size for point, size in buying)
    checks = len(settings.team) * settings.checks / latest.sentences
    second_opinions = settings.overlap if len(settings.team) > 1 else 0
    return float(batch * (1 + second_opinions) + checks * latest_size)


def _needed(curves: Curves, target: float, size: float, sentences: int) -> Needed:
    more = np.maximum(curves.size_for(ACTIVE, target) - size, 0) * sentences / size
    return {"target_f1": target, "sentences": interval(more), "probability_reachable": float(np.isfinite(more).mean())}


def _growth(point: Point, settings: CampaignSettings) -> float:
    """Return the size of an arm's next batch, as a share of what it has bought so far."""
    return min(settings.n / point.sentences, (settings.code_points or np.inf) / point.code_points)
