"""The figures on the lead's page."""

import time
from collections import defaultdict

from rayal.annotate.items import Member, Overview
from rayal.campaign import budget
from rayal.campaign.answers.annotators import annotators
from rayal.campaign.labels.answer import voter_of
from rayal.campaign.log.store import Store
from rayal.campaign.settings import CampaignSettings


def midnight() -> float:
    """When today began, by the server's clock."""
    return time.mktime((*time.localtime()[:3], 0, 0, 0, 0, 0, -1))


def overview_of(store: Store, settings: CampaignSettings) -> Overview:
    tally, since, today = store.tally, midnight(), defaultdict[str, int](int)
    for _, entry in store.ledger().all_issued():
        if entry.answers and entry.answers[-1].time >= since:
            first = {(one.voter, one.issue): one for one in reversed(entry.answers) if not one.retracted}
            for answer in first.values():
                today[answer.voter] += answer.issue >= 0 and answer.time >= since
    account, latest = budget.account(settings, tally), store.evaluations[-1].current if store.evaluations else None
    people = [
        Member(
            name=name, today=today[voter_of(name)], rows=one["rows"], out=one["out"], pay=one["pay"],
            currency=settings.currency, far_off=one["far_off"],
        )
        for name, one in annotators(store, None, None, False)["annotators"].items()
    ]  # fmt: skip
    return Overview(
        word_f1=latest.word_f1 if latest else None,
        test_sentences=len(store.blobs.get_json(latest.counts_blob)) if latest else 0,
        to_pay=account["kept"]["money"],
        money_out=account["out"]["money"],
        currency=settings.currency,
        disputes=tally["disputes"],
        rejected=tally["rejected"],
        uncounted=0,
        people=people,
    )
