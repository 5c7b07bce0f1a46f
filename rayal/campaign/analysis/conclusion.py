"""The conclusion says whether choosing sentences saves money, compared with buying random ones.

A *gain* is the share of labels that the active arm saved in reaching the passive arm's F1. The conclusion rests on the
gain between the two fitted curves. The paper's two measures, which take the points as they are, are given beside it.
"""

from typing import Literal, TypedDict

from rayal.campaign.curves.series import Series
from rayal.campaign.curves.units import Unit, cost_unit
from rayal.campaign.settings import CampaignSettings
from rayal.messages.wording import many
from rayal.settings.prior import Prior
from rayal.stats.curves import FORESEEN, SURE, Interval, interval, rounds_to_know
from rayal.stats.gains import PaperGains, paper_gains
from rayal.stats.wording import is_telling

_COST_IN_WORDS = {"money": "cost", "hours": "time", "code_points": "text"}
GainVerdict = Literal["too early", "no control", "saving", "losing", "inconclusive"]


class Gains(PaperGains):
    """The gain in one unit: by the paper's two measures, and by the fitted curves."""

    fitted: Interval
    """The share saved in reaching the passive arm's latest F1."""
    saved: Interval
    """The same saving as an amount of the unit."""
    probability: float
    """The probability that the active arm is ahead at all."""
    sure: Interval
    """`fitted` with a 98% interval, which excludes zero exactly when a conclusion is drawn."""
    net: Interval
    """What random labels alone would take to reach the active arm's latest F1, less what both arms took."""


class Conclusion(TypedDict):
    """Whether choosing saves money, as a word for programs and as a sentence for people."""

    answer: GainVerdict
    sentence: str
    rounds_needed: int | None
    """A rough number of further rounds until more can be said. It is None if that is past, or not in sight."""


def gains(series: Series, prior: Prior) -> dict[str, Gains]:
    """Return the gains in each unit. There are none until both arms have bought labels."""
    units: list[Unit] = ["sentences", "code_points", "gaps", "corrections", "hours", cost_unit(series.settings)]
    if not series.settings.partial:  # whole rows have as many gaps as code points, or nearly
        units.remove("gaps")
    by_unit = {unit: _gains_in(unit, series, prior) for unit in dict.fromkeys(units)}
    return {unit: unit_gains for unit, unit_gains in by_unit.items() if unit_gains}


def _gains_in(unit: Unit, series: Series, prior: Prior) -> Gains | None:
    active = series.curve("active", unit)
    passive = series.curve("passive", unit)
    if not passive:
        return None
    active_size, passive_size = active[-1][0], passive[-1][0]
    if not (active_size and passive_size):
        return None
    curves = series.fit(unit, prior)
    size_error = series.size_error(unit)
    sure_gain = curves.sure_gain(passive_size, size_error)
    gain = sure_gain if size_error else curves.gain(passive_size)
    return {
        **paper_gains(active, passive),
        "fitted": interval(gain),
        "saved": interval(passive_size * gain),
        "probability": float((sure_gain > 0).mean()),
        "sure": interval(sure_gain, 1 - SURE),
        "net": interval(curves.net_saving(active_size, passive_size)),
    }


def conclude(series: Series | None, gains_by_unit: dict[str, Gains], settings: CampaignSettings) -> Conclusion:
    """Draw the conclusion from the current curves and the gains found on them."""
    has_control = bool(series.curve("passive", "sentences")) if series else settings.control
    if not has_control:
        how = "`rayal simulate` estimates it on labels that you have, and `control = true` measures it."
        return _say("no control", f"This campaign buys no random batch to compare with. {how}")
    unit = cost_unit(settings)
    if series is None or unit not in gains_by_unit:
        wait = 1 if series else 2
        return _say("too early", f"It is too early to say. The first comparison comes in {more_rounds(wait)}.", wait)
    gain, cost = gains_by_unit[unit], _COST_IN_WORDS[unit]
    if gain["probability"] >= SURE:
        saving = "about {median:.0%} (almost surely {low:.0%} to {high:.0%})".format(**gain["sure"])
        return _say("saving", f"Yes: choosing saves {saving} of the {cost} that random sentences need to do as well.")
    if gain["probability"] <= 1 - SURE:
        return _say("losing", f"No: for the same {cost}, random sentences are doing better than chosen ones.")
    rounds = rounds_to_know(gain["probability"], series.rounds_bought)
    return _say("inconclusive", _best_guess(gain["sure"], cost, rounds), rounds)


def _best_guess(saving: Interval, cost: str, rounds: int | None) -> str:
    """Say what an open comparison suggests so far, and when it should be settled."""
    if not is_telling(saving):
        return "The report cannot tell yet: the arms have too few labels to compare."
    if (saving["median"] or 0) > 0:
        guess = f"a saving of {saving['median']:.0%} of the {cost}, but a loss is possible"
    else:
        guess = "that it does not, but a saving is possible"
    if rounds:
        when = f"At this rate it should be clear in about {more_rounds(rounds)}."
    else:
        when = f"The two are so close that {FORESEEN} more rounds may not settle it."
    return f"It is not clear yet. The best guess is {guess}. {when}"


def _say(answer: GainVerdict, sentence: str, rounds_needed: int | None = None) -> Conclusion:
    return {"answer": answer, "sentence": sentence, "rounds_needed": rounds_needed}


def more_rounds(count: int) -> str:
    return many(count, "more round")


def amount(value: float, unit: Unit, settings: CampaignSettings) -> str:
    """Write an amount of a unit as a person would say it."""
    if unit == "hours":
        minutes = max(round(60 * value), 1)
        return f"{value:,.1f} hours" if value >= 1 else many(minutes, "minute")
    if unit == "money":
        decimals = 2 if value < 100 else 0
        return f"{value:,.{decimals}f} {settings.currency or 'in pay'}"
    return f"{value:,.0f} {unit.replace('_', ' ')}"
