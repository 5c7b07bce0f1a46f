"""Is choosing saving money, and is it time to stop?"""

from dataclasses import asdict
from typing import Any

import numpy as np

from rayal.campaign.analysis.series import Series, grouped
from rayal.campaign.log.events import Point
from rayal.campaign.log.store import Store
from rayal.campaign.settings import CampaignSettings
from rayal.errors import bad_file
from rayal.settings import Prior
from rayal.stats.curves import ACTIVE, SURE, Curves, interval
from rayal.stats.gains import first_vs_final, last_vs_max

_LEAST_ROUNDS = 2
_WORDS = {"money": "cost", "gaps": "labelled gaps", "code_points": "annotated text"}


def cost_unit(settings: CampaignSettings) -> str:
    """Never sentences, unless that is what is paid for: chosen sentences tend to be longer."""
    return "money" if settings.price(1, 1, 1) else "gaps" if settings.partial else "code_points"


def prior_of(settings: CampaignSettings) -> Prior:
    if not settings.prior_from:
        return settings.prior
    earlier = Store.open(settings.prior_from)
    if not earlier.evaluations:
        raise bad_file(settings.prior_from, "this campaign has no round to take a prior from", "Change prior_from")
    theirs = earlier.settings()
    series = Series(earlier, grouped(earlier, earlier.evaluations)[-1], theirs, None)
    return series.fit(cost_unit(theirs), theirs.prior).as_prior()


def gains(series: Series, prior: Prior) -> dict[str, Any]:
    """By unit: the paper's two measures, and the fitted gain. Empty until both arms have bought labels."""
    found = {}
    for unit in dict.fromkeys(("sentences", "code_points", cost_unit(series.settings))):
        active, passive = series.curve("active", unit), series.curve("passive", unit)
        if passive and passive[-1][0] and active[-1][0]:
            curves, size = series.fit(unit, prior), passive[-1][0]
            found[unit] = {
                "last_vs_max": asdict(last_vs_max(active, passive)),
                "first_vs_final": asdict(first_vs_final(active, passive)),
                "fitted": interval(curves.gain(size)),
                "saved": interval(size * curves.gain(size)),
                "probability": curves.chance_of_gain(size),
            }
    return found


def conclude(series: Series | None, found: dict[str, Any], settings: CampaignSettings) -> dict[str, Any]:
    def say(answer: str, sentence: str) -> dict[str, Any]:
        return {"answer": answer, "sentence": sentence}

    if series is None:
        return say("too early", "Nothing can be said yet: no round has been run.")
    if not series.curve("passive", "sentences"):
        return say("no control", "Without a control arm, there is no telling whether choosing sentences saves money.")
    if not (gain := found.get(unit := cost_unit(settings))):
        return say("too early", "Nothing can be said yet: no round's labels have been evaluated.")
    chance, fitted = gain["probability"], gain["fitted"]
    if chance >= SURE and fitted["low"] is not None:
        saving = "about {median:.0%} (90% interval {low:.0%} to {high:.0%})".format(**fitted)
        return say(
            "saving",
            f"Yes: choosing sentences saves {saving} of the {_WORDS[unit]} that random ones need for the same F1.",
        )
    if chance <= 1 - SURE:
        return say("losing", f"No: for the same {_WORDS[unit]}, random sentences are doing better than chosen ones.")
    return say(
        "inconclusive",
        f"It is not clear yet that choosing sentences saves anything: the probability is {min(chance, 0.98):.0%}.",
    )


def advice(series: Series, prior: Prior) -> dict[str, Any]:
    """`stop` is true only by a rule that the settings turn on."""
    settings, unit = series.settings, cost_unit(series.settings)
    latest = [point for point in series.points if point.arm == "active"][-1]
    found: dict[str, Any] = {"stop": False, "next_batch": None, "needed": None}
    if 0 < settings.target_f1 <= latest.word_f1:
        return found | {
            "stop": True,
            "reason": f"word F1 {latest.word_f1:.4f} has reached the target of {settings.target_f1:g}",
        }
    if sum(size > 0 for size, _ in series.curve("active", "sentences")) < _LEAST_ROUNDS:
        return found | {"reason": "it takes two rounds of labels to see the curve's slope"}

    curves, size = series.fit(unit, prior), series.curve("active", unit)[-1][0]
    bought = {point.arm: point if point.sentences else latest for point in series.evaluations[-1].points}
    rise = curves.f1(ACTIVE, size * (1 + _growth(latest, settings))) - curves.f1(ACTIVE, size)
    buying = [
        bought.get(arm, latest)
        for arm in settings.arms
        if arm == "active" or settings.budget_left(series.store.tally, arm)
    ]
    price = sum(_growth(one, settings) * settings.price(one.sentences, one.code_points, one.gaps) for one in buying)
    value = 100 * float(rise.mean()) * settings.value_per_f1_point
    found["next_batch"] = {"f1_gain": interval(rise), "price": price or None, "value": value or None}
    reason = f"the next batch should add about {np.median(rise):.4f} word F1"
    if settings.target_f1:
        found["needed"] = _needed(curves, settings.target_f1, size, latest.sentences)
    if settings.value_per_f1_point:
        found["stop"] = value < price
        reason += f", which is worth {value:,.0f} and costs {price:,.0f} {settings.currency}".rstrip()
    return found | {"reason": reason}


def _needed(curves: Curves, target: float, size: float, sentences: int) -> dict[str, Any]:
    more = np.maximum(curves.size_for(ACTIVE, target) - size, 0) * sentences / size
    return {"target_f1": target, "sentences": interval(more), "probability_reachable": float(np.isfinite(more).mean())}


def _growth(point: Point, settings: CampaignSettings) -> float:
    """An arm's next batch, as a share of what it has bought so far."""
    return min(settings.n / point.sentences, (settings.code_points or np.inf) / point.code_points)
