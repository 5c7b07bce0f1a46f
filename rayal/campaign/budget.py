"""One budget covers everything that a campaign issues. It is worked out from the tally alone."""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from typing import TypedDict

from rayal.campaign.labels.effort import Sums, cost_model, effort
from rayal.campaign.labels.people import total
from rayal.campaign.labels.rows import BatchRow
from rayal.campaign.labels.tally import Tally, Work
from rayal.campaign.labels.updates import shown_length
from rayal.campaign.settings import CampaignSettings

# Until some work is back, a code point is expected to need this many corrections.
_CORRECTIONS_IF_UNCUT = 0.22
_CORRECTIONS_IF_SUGGESTED = 0.06


class Cost(TypedDict):
    """Some work in each unit that a budget can have. Money is 0 if the campaign has no prices."""

    sentences: int
    code_points: int
    hours: float
    money: float


class PricedWork(Work):
    """An amount of work, and what it costs if the campaign has prices."""

    money: float | None


def work_of(rows: Iterable[BatchRow]) -> Work:
    """Count each row once for each person who is given it."""
    lengths = [shown_length(row) for row in rows for _ in row.get("annotators") or [""]]
    return Work(sentences=len(lengths), code_points=sum(lengths), gaps=sum(lengths) - len(lengths))


def outstanding(tally: Tally) -> Work:
    """Return the work that has been issued and is not back."""
    return _less(tally["spent"], tally["delivered"])


def _less(spent: Work, back: Work) -> Work:
    return Work(
        sentences=spent["sentences"] - back["sentences"],
        code_points=spent["code_points"] - back["code_points"],
        gaps=spent["gaps"] - back["gaps"],
    )


def account(settings: CampaignSettings, tally: Tally) -> dict[str, PricedWork]:
    """Return the work that is "kept", "retracted" and "out", each at the prices that it was issued at."""
    works = {
        "kept": _less(tally["delivered"], tally["retracted"]),
        "retracted": tally["retracted"],
        "out": outstanding(tally),
    }
    money = tally["money"] or {kind: settings.price(**work) for kind, work in works.items() if any(settings.prices)}
    return {kind: PricedWork(**work, money=money.get(kind)) for kind, work in works.items()}


def expected_cost(work: Work, settings: CampaignSettings, tally: Tally, has_suggester: bool = False) -> Cost:
    """Return what work that is not done yet should cost."""
    rows = work["sentences"]
    text = work["code_points"]
    corrections = text * _corrections_a_code_point(settings, tally, has_suggester)
    hours = cost_model(tally["timings"]).seconds(rows, text, corrections) / 3600
    return Cost(sentences=rows, code_points=text, hours=hours, money=settings.price(**work))


def _corrections_a_code_point(settings: CampaignSettings, tally: Tally, has_suggester: bool) -> float:
    """Suggestions improve, so the next work is expected to go as the latest round's did, and not as all of it did."""
    done = Sums(*tally["effort"]["all"])
    will_suggest = settings.suggestions and (has_suggester or tally["given"]["seed"])
    if not will_suggest:
        return done.corrections / done.shown if done.shown else _CORRECTIONS_IF_UNCUT
    by_person = [person["recent"] for person in tally["people"].values()]
    latest_round = max((number for rounds in by_person for number in rounds), key=int, default="")
    latest = total(rounds[latest_round] for rounds in by_person if latest_round in rounds)
    return latest.differing / latest.gaps if latest.gaps else _CORRECTIONS_IF_SUGGESTED


def used(settings: CampaignSettings, tally: Tally) -> float:
    """Return how much of the budget has been issued."""
    if settings.budget_unit == "hours":
        out = expected_cost(outstanding(tally), settings, tally)["hours"]
        return out + effort(tally["effort"]["all"], cost_model(tally["timings"]))["hours"]
    if settings.budget_unit == "money":
        return sum(work["money"] or 0 for work in account(settings, tally).values())
    return expected_cost(tally["spent"], settings, tally)[settings.budget_unit]


def left(settings: CampaignSettings, tally: Tally) -> float:
    """Return what may still be issued, in the budget's unit."""
    return max(settings.budget - used(settings, tally), 0)


def room(settings: CampaignSettings, tally: Tally) -> float:
    """Return the most that each arm may draw, in the budget's unit."""
    return left(settings, tally) / len(settings.arms)


def items_left(settings: CampaignSettings, tally: Tally, item_length: float) -> float:
    """Return about how many more items of this length each arm can have."""
    length = max(round(item_length), 2)
    item = Work(sentences=1, code_points=length, gaps=length - 1)
    return room(settings, tally) / expected_cost(item, settings, tally)[settings.budget_unit]


def affordable(most: int, rows: Callable[[int], Iterable[BatchRow]], settings: CampaignSettings, tally: Tally) -> int:
    """Return the size, up to `most`, of the largest batch that the budget covers. `rows` gives a batch of any size."""

    def fits(size: int) -> bool:
        return expected_cost(work_of(rows(size)), settings, tally)[settings.budget_unit] <= limit

    limit = left(settings, tally) * (1 + 1e-9)  # allows for rounding
    if fits(most):
        return most
    # The count of the sizes from 1 up that fit is also the largest of them.
    return bisect_left(range(1, most), True, key=lambda size: not fits(size))
