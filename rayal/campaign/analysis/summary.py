"""The report's first screen answers a manager's four questions in plain words. The terminal prints the same."""

from typing import NamedTuple, TypedDict

from rayal.campaign import budget
from rayal.campaign.analysis.conclusion import Conclusion, Gains, amount, more_rounds
from rayal.campaign.curves.next_batch import upcoming
from rayal.campaign.curves.series import Series
from rayal.campaign.curves.stop_advice import Advice, Needed, NextBatch
from rayal.campaign.curves.units import Unit, cost_unit
from rayal.campaign.labels.effort import Effort, timing_note
from rayal.campaign.settings import CampaignSettings
from rayal.messages.wording import many
from rayal.stats.accuracy import Accuracy, in_words

_CONTROL_ADVICE = {
    "saving": "Choosing has proved itself, so set `control = false` and stop paying for random sentences.",
    "inconclusive": "Keep the random batch until the comparison is clear.",
}


class Finding(TypedDict):
    """A question, its answer in a few words, and the sentences that explain the answer."""

    question: str
    answer: str
    detail: str


class Summary(TypedDict):
    """The four answers."""

    accuracy: Finding
    spent: Finding
    next_batch: Finding
    go_on: Finding


class Spending(NamedTuple):
    """What has been delivered and what is still out. Money is None if the campaign has no prices."""

    effort: Effort
    fitted_to: float
    money: float | None
    rows_out: int
    money_out: float | None
    retracted: budget.PricedWork


def accuracy(series: Series | None, measured: Accuracy | None, is_stale: bool) -> Finding:
    """Give the accuracy that `status` gives, as words in a hundred. `is_stale` says that labels have come since."""
    question = "How accurate is the model?"
    if series is None:
        return _finding(question, "Not measured yet", "The first round that trains a model will measure it.")
    if measured is None:
        return _finding(question, "Too early to say", "There are too few test sentences. Each batch buys some more.")
    first, *later = (point for point in series.points if point.arm == "active")
    start = series.evaluations[0].round
    when = f"after round {start}" if start else "at the start"
    return _finding(
        question,
        f"About {100 * measured['word_f1']:.1f} of 100 words are right",
        f"That is {in_words(measured)}. A word counts only if both its ends are cut correctly.",
        f"It was {100 * first.word_f1:.1f} of 100 {when}." if later else "",
        "The newest labels will count after the next round." if is_stale else "",
    )


def spent(spending: Spending, settings: CampaignSettings) -> Finding:
    """Give everything that has been delivered, and then what is still out."""
    question = "What has been spent?"
    effort = spending.effort
    worth = f", worth {amount(spending.money_out, 'money', settings)}" if spending.money_out else ""
    out = f"{many(spending.rows_out, 'row', 'is')} still out{worth}." if spending.rows_out else ""
    if not effort["rows"]:
        return _finding(question, "Nothing yet", out or "No batch has been sent out.")
    return _finding(
        question,
        _cost(spending.money, effort["hours"], settings, is_estimate=effort["timed"] != 1),
        f"That bought {many(effort['rows'], 'row')} with {many(effort['corrections'], 'correction')}, "
        "counting every batch, second opinion and check.",
        _retracted(spending.retracted, settings),
        timing_note(effort["timed"], spending.fitted_to),
        out,
    )


def _retracted(work: budget.PricedWork, settings: CampaignSettings) -> str:
    if not work["sentences"]:
        return ""
    rows = f"Of those, {many(work['sentences'], 'row', 'was')} retracted"
    if not work["money"]:
        return f"{rows}."
    price = amount(work["money"], "money", settings)
    return f"{rows}, worth {price}. Their hours are counted here, but not their price."


def next_batch(series: Series | None, advice: Advice | None, is_planned: bool) -> Finding:
    """Give what the batch after those that were issued should add, and what it would take."""
    question = "What would the next batch buy?"
    rounds = series.rounds_bought if series else 0
    cost = _cost_of_next_batch(series, is_planned) if series and rounds else ""
    if advice and advice["next_batch"]:
        gain = advice["next_batch"]["f1_gain"]
        median, low, high = (10_000 * (value or 0) for value in (gain["median"], gain["low"], gain["high"]))
        target = _outlook_for_target(advice["needed"]) if advice["needed"] else ""
        if median < 0.5:
            return _finding(question, "Next to nothing", "It should add under one right word in 10,000.", cost, target)
        answer = f"About {many(round(median), 'more right word')} in 10,000"
        return _finding(question, answer, f"The likely range is {round(low):,} to {round(high):,}.", cost, target)
    if advice and advice["stop"]:
        return _finding(question, "None is needed", "The model has reached your target.", cost)
    if advice and rounds >= 2:
        return _finding(question, "Not known", f"{_sentence(advice['reason'])}.", cost)
    wait = more_rounds(2 - rounds if series else 3)
    why = f"It takes two batches of labels to see how fast the model improves, so this will be known in {wait}."
    return _finding(question, "Too early to say", why, cost)


def _cost_of_next_batch(series: Series, is_planned: bool) -> str:
    batch = upcoming(series).cost
    takes = _cost(batch["money"], batch["hours"], series.settings, is_estimate=True)
    subject = "It" if is_planned else "No further batch is planned. Another"
    return f"{subject} would be about {batch['sentences']:,} rows, and take {takes}."


def _outlook_for_target(needed: Needed) -> str:
    target = f"Your target of {needed['target_f1']:g}"
    sentences = needed["sentences"]["median"]
    if sentences is None:
        return f"{target} is probably out of reach."
    return f"{target} needs about {_roughly(sentences):,.0f} more chosen sentences."


def go_on(series: Series | None, advice: Advice | None, verdict: Conclusion, finished: str | None) -> Finding:
    """Say whether to buy more, and what an hour should buy. `finished` is why the campaign has finished, if it has."""
    question = "Should you go on?"
    batch = advice["next_batch"] if advice else None
    hour = _next_hour(series, batch) if series and batch else ""
    if advice and advice["stop"]:
        return _finding(question, "No, stop here", f"{_sentence(advice['reason'])}.", hour)
    if finished:
        how = "To buy more, change that setting or the pool."
        return _finding(question, "The campaign has finished", f"{_sentence(finished)}.", hour, how)
    if not series or not advice or not batch:
        why = advice["reason"] if advice else "there are no labels to judge by yet"
        return _finding(question, "Yes, for now", f"{_sentence(why)}.")
    if verdict["answer"] == "losing":
        remedy = "Random sentences do better, so set another `strategy`."
        return _finding(question, "Not with this strategy", remedy, hour)
    answer, reason = _worth_going_on(series, advice, batch)
    control = _CONTROL_ADVICE.get(verdict["answer"], "") if series.settings.control else ""
    return _finding(question, answer, hour, reason, control)


def _worth_going_on(series: Series, advice: Advice, batch: NextBatch) -> tuple[str, str]:
    """Return the answer and its reason, by the lead's own value or target if they have set one."""
    if batch["value"] and batch["price"]:
        worth = amount(batch["value"], "money", series.settings)
        return "Yes", f"By your own figure, the next batch is worth {worth}, which covers its cost."
    if needed := advice["needed"]:
        if (more := needed["sentences"]["median"]) is None or more > _room(series):
            return "Not for this target", "Your budget will probably not reach it."
        return "Yes", "The model has not reached your target yet."
    rule = "Set `target_f1` or `value_per_f1_point`, and the campaign will stop by itself."
    if words := _in_ten_thousand(batch["hour_gain"]["median"]):
        return f"Yes, if a gain of {many(words, 'word')} in 10,000 is worth an hour", rule
    return "Probably not", f"The model has all but stopped improving. {rule}"


def _next_hour(series: Series, batch: NextBatch) -> str:
    """Say what one more hour of work should cost and buy."""
    cost = upcoming(series).cost
    gain = batch["hour_gain"]
    price = f", for about {amount(cost['money'] / cost['hours'], 'money', series.settings)}," if cost["money"] else ""
    if not (words := _in_ten_thousand(gain["median"])):
        return f"The next hour of work{price} should buy under one more right word in 10,000."
    span = f"{_in_ten_thousand(gain['low']):,} to {_in_ten_thousand(gain['high']):,}"
    return f"The next hour of work{price} should buy about {many(words, 'more right word')} in 10,000 (likely {span})."


def _in_ten_thousand(f1_gain: float | None) -> int:
    return max(round(10_000 * (f1_gain or 0)), 0)


def net_saving(series: Series | None, gains: dict[str, Gains], verdict: Conclusion) -> str | None:
    """Set the saving against the cost of the control arm, which was bought only to measure it.

    This extends the passive arm's curve beyond its last point, so its interval is wide.
    """
    if series is None or verdict["answer"] not in ("saving", "losing", "inconclusive"):
        return None
    unit: Unit = cost_unit(series.settings)
    net = gains[unit]["net"]
    control, _ = series.curve("passive", unit)[-1]

    def signed(value: float) -> str:
        return f"{amount(_roughly(abs(value)), unit, series.settings)} {'ahead' if value >= 0 else 'behind'}"

    cost = f"The random batches that measure this took {amount(control, unit, series.settings)}."
    if net["median"] is None:
        least = "" if net["low"] is None else f" At worst you are {signed(net['low'])}, with that counted."
        return f"{cost} Random sentences alone would probably never reach today's accuracy.{least}"
    low = signed(net["low"] or 0)
    span = f"at worst {low}" if net["high"] is None else f"from {low} to {signed(net['high'])}"
    return (
        f"{cost} With that counted, you are about {signed(net['median'])} ({span}), compared with reaching today's "
        "accuracy on random sentences alone. That is a forecast."
    )


def _cost(money: float | None, hours: float, settings: CampaignSettings, is_estimate: bool) -> str:
    time = amount(hours, "hours", settings)
    if is_estimate:
        time = f"about {time}"
    return f"{amount(money, 'money', settings)} and {time}" if money else f"{time} of work"


def _room(series: Series) -> float:
    """Return about how many more sentences than the model has learnt from the budget allows."""
    settings, tally, point = series.settings, series.store.tally, series.points[-1]
    budget_a_sentence = series.sizes(settings.budget_unit)[-1] / point.sentences
    return float(budget.left(settings, tally) / budget_a_sentence + tally["pending"])


def _roughly(forecast: float) -> float:
    return float(f"{forecast:.2g}")


def _finding(question: str, answer: str, *sentences: str) -> Finding:
    return Finding(question=question, answer=_sentence(answer), detail=" ".join(filter(None, sentences)))


def _sentence(words: str) -> str:
    return words[:1].upper() + words[1:]
