"""The conclusion says whether choosing sentences saves money, compared with buying random ones."""

from typing import Literal, TypedDict

from rayal.campaign.curves.series import Series
from rayal.campaign.curves.units import Unit, cost_unit
from rayal.campaign.settings import CampaignSettings
from rayal.settings.prior import Prior
from rayal.stats.curves import FORESEEN, SURE, Interval, interval, rounds_to_know
from rayal.stats.gains import PaperGains, paper_gains
from rayal.stats.wording import is_telling

_WORDS = {"money": "cost", "hours": "time", "code_points": "text"}
GainVerdict = Literal["too early", "no control", "saving", "losing", "inconclusive"]


class Gains(PaperGains):
    """The gain in one unit: by the paper's two measures, and by the fitted curves."""

    fitted: Interval
    """This is the share saved in reaching the passive arm's latest F1."""
    saved: Interval
    """This is the same saving as an amount of the unit."""
    probability: float
    """This is the probability that the active arm is ahead at all."""
    sure: Interval
    """This is `fitted` with a 98% interval, which excludes zero exactly when a conclusion is drawn."""
    net: Interval
    """This is what random labels alone would take to reach the active arm's latest F1, less what both arms took."""


class Conclusion(TypedDict):
    """Whether choosing saves money, as a word for programs and as a sentence for people."""

    answer: GainVerdict
    sentence: str
    rounds_needed: int | None
    """A rough number of further rounds until more can be said. It is None if that is past, or not in sight."""


def gains(series: Series, prior: Prior) -> dict[str, Gains]:
    """Return the gains in each unit. There are none until both arms have bought labels."""
    found: dict[str, Gains] = {}
    gaps = ["gaps"] * bool(series.settings.partial)
    for unit in dict.fromkeys(("sentences", "code_points", *gaps, "corrections", "hours", cost_unit(series.settings))):
        active, passive = series.curve("active", unit), series.curve("passive", unit)
        if passive and passive[-1][0] and active[-1][0]:
            curves, size = series.fit(unit, prior), passive[-1][0]
            sure = curves.sure_gain(size, error := series.size_error(unit))
            gain = sure if error else curves.gain(size)
            found[unit] = {
                **paper_gains(active, passive),
                "fitted": interval(gain),
                "saved": interval(size * gain),
                "probability": float((sure > 0).mean()),
                "sure": interval(sure, 1 - SURE),
                "net": interval(curves.net_saving(active[-1][0], size)),
            }
    return found


def conclude(series: Series | None, found: dict[str, Gains], settings: CampaignSettings) -> Conclusion:
    """Draw the conclusion from the current curves and the gains found on them."""

    def say(answer: GainVerdict, sentence: str, rounds: int | None = None) -> Conclusion:
        return {"answer": answer, "sentence": sentence, "rounds_needed": rounds}

    if not (series.curve("passive", "sentences") if series else settings.control):
        how = "`rayal simulate` estimates it on labels that you have, and `control = true` measures it."
        return say("no control", f"This campaign buys no random batch to compare with. {how}")
    if series is None or not (gain := found.get(unit := cost_unit(settings))):
        wait = 1 if series else 2
        return say("too early", f"It is too early to say. The first comparison comes in {more_rounds(wait)}.", wait)
    chance, sure, words = gain["probability"], gain["sure"], _WORDS[unit]
    if chance >= SURE:
        saving = "about {median:.0%} (almost surely {low:.0%} to {high:.0%})".format(**sure)
        return say("saving", f"Yes: choosing saves {saving} of the {words} that random sentences need to do as well.")
    if chance <= 1 - SURE:
        return say("losing", f"No: for the same {words}, random sentences are doing better than chosen ones.")
    more = rounds_to_know(chance, series.rounds_bought)
    if not is_telling(sure):
        return say("inconclusive", "The report cannot tell yet: the arms have too few labels to compare.", more)
    guess = f"a saving of {sure['median']:.0%} of the {words}" if (sure["median"] or 0) > 0 else "that it does not"
    other = "a loss" if (sure["median"] or 0) > 0 else "a saving"
    when = (
        f"At this rate it should be clear in about {more_rounds(more)}."
        if more
        else f"The two are so close that {FORESEEN} more rounds may not settle it."
    )
    return say("inconclusive", f"It is not clear yet. The best guess is {guess}, but {other} is possible. {when}", more)


def more_rounds(count: int) -> str:
    return "1 more round" if count == 1 else f"{count} more rounds"


def amount(value: float, unit: Unit, settings: CampaignSettings) -> str:
    """Write an amount of a unit as a person would say it."""
    if unit == "hours":
        minutes = max(round(60 * value), 1)
        return f"{value:,.1f} hours" if value >= 1 else f"{minutes} minute{'s' * (minutes > 1)}"
    if unit == "money":
        return f"{value:,.{2 * (value < 100)}f} {settings.currency or 'in pay'}"
    return f"{value:,.0f} {unit.replace('_', ' ')}"
