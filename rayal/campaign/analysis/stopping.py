"""This module advises whether a campaign should stop, from what its next batch would add and cost."""

import math
from typing import TypedDict

import numpy as np

from rayal.campaign.analysis.conclusion import cost_unit
from rayal.campaign.analysis.series import Series
from rayal.campaign.analysis.trust import overlap_warning
from rayal.campaign.sizes import HELD_OUT, round_size
from rayal.settings import Prior
from rayal.stats.accuracy import accuracy_of
from rayal.stats.curves import ACTIVE, Curves, Interval, interval
from rayal.wording import many

_LEAST_ROUNDS = 2
_ENOUGH_WORDS = 2000


class NextBatch(TypedDict):
    """What the next batch should add. Its price and its value are None unless the settings give them."""

    f1_gain: Interval
    price: float | None
    value: float | None


class Needed(TypedDict):
    """How many more sentences the model needs to reach the target, and the chance that it ever will."""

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
    """From the curve of the campaign's model, advise stopping at the target, or when a batch is not worth its cost."""
    settings, unit, latest = series.settings, cost_unit(series.settings), series.points[-1]
    if 0 < settings.target_f1 <= latest.word_f1:
        doubt = _doubt_of_target(series)
        reason = doubt or f"word F1 {latest.word_f1:.3f} has reached the target of {settings.target_f1:g}"
        return Advice(stop=not doubt, next_batch=None, needed=None, reason=reason)
    if series.rounds_bought < _LEAST_ROUNDS:
        reason = "it takes two rounds of labels to see how fast the model improves"
        return Advice(stop=False, next_batch=None, needed=None, reason=reason)

    curves, size = series.fit(unit, prior), series.curve("active", unit)[-1][0]
    rise = curves.f1(ACTIVE, size * (1 + _growth(series))) - curves.f1(ACTIVE, size)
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
    """Return what the next batch should take, with its random rows, second opinions and checks."""
    settings, latest = series.settings, series.points[-1]
    second_opinions = settings.overlap if len(settings.team) > 1 else 0
    checks = len(settings.team) * settings.checks / (settings.n * len(settings.arms))
    return float(_next_rows(series) * (1 + second_opinions + checks) * series.sizes(unit)[-1] / latest.sentences)


def _doubt_of_target(series: Series) -> str | None:
    """A test set that is still being bought can pass the target by luck."""
    if overlap_warning(series.store, series.evaluations[-1]):
        return "the test set overlaps the training labels, so its F1 cannot meet the target"
    point, counts = series.scored[-1]
    accuracy = accuracy_of(counts.tolist(), point.overlooking_variance)
    words = round(counts[:, 2].sum())
    is_sure = accuracy is not None and (words >= _ENOUGH_WORDS or accuracy["low"] >= series.settings.target_f1)
    if is_sure or series.store.ledger().is_given("test"):
        return None
    return f"the test set has only {many(words, 'word')} so far, too few to be sure that the target is met"


def _needed(curves: Curves, target: float, size: float, sentences: int) -> Needed:
    more = np.maximum(curves.size_for(ACTIVE, target) - size, 0) * sentences / size
    return {"target_f1": target, "sentences": interval(more), "probability_reachable": float(np.isfinite(more).mean())}


def _next_rows(series: Series) -> float:
    settings, point, seed = series.settings, series.points[-1], series.evaluations[-1]
    labels, text = seed.seed_sentences + point.sentences, seed.seed_code_points + point.code_points
    length = point.code_points / point.sentences
    size = min(round_size(settings, labels, text, length), (settings.code_points or math.inf) / length)
    return size * len(settings.arms)


def _growth(series: Series) -> float:
    """Return the training labels of the next batch, as a share of those bought so far."""
    ledger, is_per_arm = series.store.ledger(), series.settings.per_arm
    held_out = sum(one.share for part, one in HELD_OUT.items() if not (ledger.is_given(part) or is_per_arm))
    return _next_rows(series) * (1 - held_out) / series.points[-1].sentences
