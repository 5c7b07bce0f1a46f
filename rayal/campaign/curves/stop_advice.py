"""Whether a campaign should stop, from what its next batch would add and cost.

It stops by itself in two cases, if the lead has set them: the test F1 has reached `target_f1`, or the next batch costs
more than its expected gain times `value_per_f1_point`.
"""

from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

from rayal.campaign.curves.next_batch import upcoming
from rayal.campaign.curves.series import Series
from rayal.campaign.curves.units import cost_unit
from rayal.campaign.model.trust import overlap_warning
from rayal.messages.wording import many
from rayal.settings.prior import Prior
from rayal.stats.accuracy import accuracy_of
from rayal.stats.curves import ACTIVE, Curves, Interval, interval

_LEAST_ROUNDS = 2
_ENOUGH_WORDS = 2000
"""While a test set that is being bought has fewer words, the low end of its F1's interval must reach the target."""


class NextBatch(TypedDict):
    """What the next batch should add. Its price and its value are None unless the settings give them."""

    f1_gain: Interval
    hour_gain: Interval
    """What the first hour of work on it should add."""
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
    settings, latest = series.settings, series.points[-1]
    if 0 < settings.target_f1 <= latest.word_f1:
        doubt = _doubt_of_target(series)
        reason = doubt or f"word F1 {latest.word_f1:.3f} has reached the target of {settings.target_f1:g}"
        return Advice(stop=not doubt, next_batch=None, needed=None, reason=reason)
    if series.rounds_bought < _LEAST_ROUNDS:
        reason = "it takes two rounds of labels to see how fast the model improves"
        return Advice(stop=False, next_batch=None, needed=None, reason=reason)
    return _forecast(series, prior)


def _forecast(series: Series, prior: Prior) -> Advice:
    """Read off the fitted curve what the next batch should add, and weigh that against its price."""
    settings, latest = series.settings, series.points[-1]
    unit = cost_unit(settings)
    curves = series.fit(unit, prior)
    size, _ = series.curve("active", unit)[-1]
    batch = upcoming(series)

    def rise_from(labels: float) -> NDArray[np.float64]:
        before = batch.labels_before * size / latest.sentences
        return curves.f1(ACTIVE, before + labels * size / latest.sentences) - curves.f1(ACTIVE, before)

    rise = rise_from(batch.labels)
    hour_gain = interval(rise_from(batch.labels / batch.cost["hours"]))
    price = batch.cost["money"]
    value = 100 * float(rise.mean()) * settings.value_per_f1_point
    reason = f"the next batch should add about {np.median(rise):.4f} word F1"
    if settings.value_per_f1_point:
        reason += f", which is worth {value:,.0f} and costs {price:,.0f} {settings.currency}".rstrip()
    return Advice(
        stop=bool(settings.value_per_f1_point) and value < price,
        next_batch=NextBatch(f1_gain=interval(rise), hour_gain=hour_gain, price=price or None, value=value or None),
        needed=_needed(curves, settings.target_f1, size, latest.sentences) if settings.target_f1 else None,
        reason=reason,
    )


def _doubt_of_target(series: Series) -> str | None:
    """Return why the target may not truly be met. A test set that is still being bought can pass it by luck."""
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
