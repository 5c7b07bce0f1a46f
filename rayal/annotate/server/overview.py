"""The figures on the lead's page."""

from datetime import date

from rayal.annotate.server.index import LedgerIndex
from rayal.campaign import budget
from rayal.campaign.answers.annotators import annotators
from rayal.campaign.labels.answer import voter_of
from rayal.campaign.log.store import Store
from rayal.campaign.settings import CampaignSettings
from rayal.formats.tools.page.items import Member, Overview


def overview_of(store: Store, index: LedgerIndex, settings: CampaignSettings) -> Overview:
    tally, today = store.tally, date.today()
    account, latest = budget.account(settings, tally), store.evaluations[-1].current if store.evaluations else None
    people = [
        Member(
            name=name, today=index.answered[voter_of(name), today], rows=one["rows"], out=one["out"], pay=one["pay"],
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
