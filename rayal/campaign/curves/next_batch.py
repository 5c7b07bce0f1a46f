"""The batch that the next round will issue, sized by the same rules as that round."""

import math
from typing import NamedTuple

from rayal.campaign import budget, sizes
from rayal.campaign.curves.series import Series
from rayal.campaign.labels.tally import Work

_FEWEST_ROWS = 10
"""A budget that covers fewer rows than this buys no batch, so the batch is priced as if the budget were raised."""


class Upcoming(NamedTuple):
    """What the next batch takes, and what it adds to the training labels."""

    cost: budget.Cost
    """It counts its random rows, second opinions and checks too."""
    labels: float
    labels_before: int
    """The bought labels that come before it: those that are back, and those that are out."""


def upcoming(series: Series) -> Upcoming:
    """Return the next batch of a campaign whose model has learnt some bought labels."""
    settings = series.settings
    ledger = series.store.ledger()
    latest = series.points[-1]
    out = sum(entry.state == "pending" for entry in ledger.bought.values())
    labels_before = max(len(ledger.own(None)) + out, latest.sentences)
    usual = _usual_size(series, labels_before)
    affordable = _affordable_size(series)
    size = usual if affordable < _FEWEST_ROWS else min(sizes.with_the_rest(settings, usual, affordable), affordable)
    bought_sets = (part for part in sizes.HELD_OUT if not ledger.is_given(part))
    held_out = sum(sizes.HELD_OUT[part].share for part in bought_sets)
    return Upcoming(_cost(series, size), size * len(settings.arms) * (1 - held_out), labels_before)


def _item_length(series: Series) -> float:
    return series.points[-1].code_points / series.points[-1].sentences


def _usual_size(series: Series, bought: int) -> int:
    """Return the items that each arm would draw if the budget were no limit."""
    settings, evaluation = series.settings, series.evaluations[-1]
    labels = evaluation.seed_sentences + bought
    text = evaluation.seed_code_points + round(bought * _item_length(series))
    pool = next(iter(series.store.rounds[-1].facts.values()))["profiles"]["pool"]
    size = sizes.round_size(settings, labels, text, sizes.item_length(settings.partial, pool["mean_length"]))
    return min(size, math.ceil(settings.code_points / _item_length(series))) if settings.code_points else size


def _affordable_size(series: Series) -> float:
    """Return the items of each arm that the rest of the budget covers."""
    settings = series.settings
    items = budget.items_left(settings, series.store.tally, _item_length(series))
    return items / _rows_an_item(series)


def _rows_an_item(series: Series) -> float:
    """Return the rows that people answer for each item that is drawn, with second opinions and checks."""
    settings = series.settings
    second_opinions = settings.overlap if len(settings.team) > 1 else 0
    checks = len(settings.team) * settings.checks / (settings.n * len(settings.arms))
    return 1 + second_opinions + checks


def _cost(series: Series, size: float) -> budget.Cost:
    rows = round(size * len(series.settings.arms) * _rows_an_item(series))
    code_points = round(rows * _item_length(series))
    work = Work(sentences=rows, code_points=code_points, gaps=code_points - rows)
    return budget.expected_cost(work, series.settings, series.store.tally)
