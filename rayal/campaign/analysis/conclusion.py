"""The conclusion says whether choosing sentences saves money, compared with buying random ones."""

from typing import Literal, TypedDict

from rayal.campaign.analysis.series import Series, grouped
from rayal.campaign.log.store import Store
from rayal.campaign.settings import CampaignSettings
from rayal.errors import bad_file
from rayal.settings import Prior
from rayal.stats.curves import SURE, Interval, interval
from rayal.stats.gains import PaperGains, paper_gains

_WORDS = {"money": "cost", "gaps": "labelled gaps", "code_points": "annotated text"}
Unit = Literal["sentences", "code_points", "gaps", "money"]
Answer = Literal["too early", "no control", "saving", "losing", "inconclusive"]


class Gains(PaperGains):
    """The gain in one unit: by the paper's two measures, and by the fitted curves."""

    fitted: Interval
    """This is the share saved in reaching the passive arm's latest F1."""
    saved: Interval
    """This is the same saving as an amount of the unit."""
    probability: float
    """This is the probability that the active arm is ahead at all."""


class Conclusion(TypedDict):
    """Whether choosing saves money, as a word for programs and as a sentence for people."""

    answer: Answer
    sentence: str


def cost_unit(settings: CampaignSettings) -> Unit:
    """Name the unit in which the arms are compared. It is not sentences, because chosen ones tend to be longer."""
    return "money" if settings.price(1, 1, 1) else "gaps" if settings.partial else "code_points"


def prior_of(settings: CampaignSettings) -> Prior:
    """Return the settings' own prior, or the one fitted to the earlier campaign that they name."""
    if not settings.prior_from:
        return settings.prior
    earlier = Store.open(settings.prior_from)
    if not earlier.evaluations:
        raise bad_file(settings.prior_from, "this campaign has no round to take a prior from", "Change prior_from")
    theirs = earlier.settings()
    series = Series(earlier, grouped(earlier, earlier.evaluations)[-1], theirs, None)
    return series.fit(cost_unit(theirs), theirs.prior).as_prior()


def gains(series: Series, prior: Prior) -> dict[str, Gains]:
    """Return the gains in each unit. There are none until both arms have bought labels."""
    found: dict[str, Gains] = {}
    for unit in dict.fromkeys(("sentences", "code_points", cost_unit(series.settings))):
        active, passive = series.curve("active", unit), series.curve("passive", unit)
        if passive and passive[-1][0] and active[-1][0]:
            curves, size = series.fit(unit, prior), passive[-1][0]
            found[unit] = {
                **paper_gains(active, passive),
                "fitted": interval(curves.gain(size)),
                "saved": interval(size * curves.gain(size)),
                "probability": curves.chance_of_gain(size),
            }
    return found


def conclude(series: Series | None, found: dict[str, Gains], settings: CampaignSettings) -> Conclusion:
    """Draw the conclusion from the current curves and the gains found on them."""

    def say(answer: Answer, sentence: str) -> Conclusion:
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
