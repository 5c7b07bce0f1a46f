"""The figures on the lead's page. They come from the functions behind `status` and `annotators`."""

import time

from rayal.campaign import budget
from rayal.campaign.labels.answer import voter_of
from rayal.campaign.labels.effort import cost_model, effort
from rayal.campaign.log.store import Store
from rayal.campaign.settings import CampaignSettings
from rayal.campaign.team.annotators import Annotator, annotators
from rayal.campaign.team.index import LedgerIndex
from rayal.formats.tools.page.items import CurvePoint, Member, Overview
from rayal.stats.accuracy import Accuracy

_LONGEST_DAY_SECONDS = 26 * 3600


class Overviews:
    """Works out a campaign's overview after each commit. Each model's accuracy is read only once."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._accuracies: dict[tuple[str, float], Accuracy | None] = {}

    def latest(self, index: LedgerIndex, settings: CampaignSettings) -> Overview:
        store = self._store
        tally = store.tally
        account = budget.account(settings, tally)
        people = annotators(store, None, None, False)["annotators"]
        return Overview(
            round=len(store.rounds),
            budget=settings.budget,
            budget_used=budget.used(settings, tally),
            budget_unit=settings.budget_unit,
            hours=effort(tally["effort"]["all"], cost_model(tally["timings"]))["hours"],
            has_model=bool(store.evaluations),
            accuracy=store.accuracy,
            curve=self._curve(),
            to_pay=account["kept"]["money"],
            money_out=account["out"]["money"],
            currency=settings.currency,
            rows_out=account["out"]["sentences"],
            disputes=tally["disputes"],
            rejected=tally["rejected"],
            people=[_member(name, figures, index, settings.currency) for name, figures in people.items()],
        )

    def _curve(self) -> list[CurvePoint]:
        """Return the latest accuracy at each number of labels, as its round measured it."""
        by_labels: dict[int, CurvePoint] = {}
        for point in (evaluation.current for evaluation in self._store.evaluations):
            key = point.counts_blob, point.overlooking_variance
            if key not in self._accuracies:
                self._accuracies[key] = self._store.accuracy_of(point)
            if accuracy := self._accuracies[key]:
                by_labels[point.trained_on] = CurvePoint(**accuracy, labels=point.trained_on)
        return [by_labels[labels] for labels in sorted(by_labels)]


def _member(name: str, figures: Annotator, index: LedgerIndex, currency: str) -> Member:
    voter = voter_of(name)
    since = time.time() - _LONGEST_DAY_SECONDS
    return Member(
        name=name,
        recent=[(start, rows) for (who, start), rows in index.answered.items() if who == voter and start > since],
        rows=figures["rows"],
        out=figures["out"],
        hours=figures["hours"],
        overlooked=figures["overlooked"],
        pay=figures["pay"],
        currency=currency,
        far_off=figures["far_off"],
        is_retracted=voter in index.ledger.retracted_voters,
        retracted=figures["retracted"],
    )
