"""What each person and the lead are shown, copied out of the ledger so that no request waits for a commit."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date

from rayal.campaign import budget
from rayal.campaign.labels.answer import LEAD, Answer, voter_of
from rayal.campaign.labels.entry import Entry, Prices
from rayal.campaign.labels.rows import gaps_to_text, issue_id
from rayal.campaign.labels.ties import offered
from rayal.campaign.labels.votes import votes_of
from rayal.campaign.log.store import Store
from rayal.campaign.settings import CampaignSettings
from rayal.campaign.team.annotators import annotators
from rayal.campaign.team.index import GivenRow, LedgerIndex
from rayal.campaign.team.sharing import at_work
from rayal.formats.tables.columns import label_rows
from rayal.formats.tools.page.items import Item, Member, OtherAnswer, Overview, Question, Saved, build_items
from rayal.text.sentence import Sentence
from rayal.text.stretches import within

_RULINGS_SHOWN = 200


@dataclass(frozen=True)
class Assignment:
    """One person's rows at one moment. A `person` of None is the lead."""

    person: str | None
    items: Mapping[str, Item]
    """The rows to show, by id and in order."""
    texts: Mapping[str, str]
    """The text of every row that they have ever been given, by id, since a late answer still counts."""
    share: int = 0
    """How many of the rows are from their latest batch."""
    prices: Mapping[str, float] = field(default_factory=dict)
    """What each of the rows pays."""


def assignments_of(index: LedgerIndex, settings: CampaignSettings) -> dict[str, Assignment]:
    """The assignments of those at work and of the lead, by voter."""
    ledger, assignments = index.ledger, {LEAD: _leads_assignment(index)}
    unfinished = {(voter, entry.issues[-1].batch) for entry in index.awaited.values() for voter in entry.awaited}
    for person in at_work(settings, ledger):
        shown = _current(index, voter := voter_of(person), unfinished)
        prices = {row.id: _price(row.entry, ledger.first_prices or settings.prices) for row in shown}
        share = sum(row.batch == shown[-1].batch for row in shown)
        assignments[voter] = Assignment(person, _items(person, shown), index.texts[voter], share, prices)
    return assignments


def _price(entry: Entry, otherwise: Prices) -> float:
    row, code_point, gap = entry.issues[-1].prices or otherwise
    start, end = entry.asked
    return row + code_point * entry.shown + gap * (end - start - 1)


def _current(index: LedgerIndex, voter: str, unfinished: Container[tuple[str, str]]) -> list[GivenRow]:
    """The rows of a person's latest batch, and of any that they have not finished. Ids are hashes, so they shuffle."""
    own = index.rows[voter]
    batches = sorted(filter(own.get, own), key=index.batch_times.__getitem__)
    shown = (batch for batch in batches if batch == batches[-1] or (voter, batch) in unfinished)
    return [row for batch in shown for row in sorted(own[batch].values(), key=lambda row: row.id)]


def _items(person: str, rows: Sequence[GivenRow]) -> dict[str, Item]:
    def question(entry: Entry) -> Question:
        gaps = entry.issues[-1].suggestion
        return Question(entry.text, None if gaps is None else Sentence(entry.text, gaps), _stretch(entry))

    items = build_items(question(row.entry) for row in rows)
    for item, row in zip(items, rows, strict=True):
        item["id"], item["issue"] = row.id, issue_id(row.batch, person)
        if row.answer:
            item["saved"] = _saved(person, item, row.answer)
    return {item["id"]: item for item in items}


def _stretch(entry: Entry) -> tuple[int, int] | None:
    """A stretch that is the whole sentence is left out, since only one arm would have it."""
    return None if entry.asked == (0, len(entry.text)) else entry.asked


def _saved(person: str | None, item: Item, answer: Answer) -> Saved:
    text, suggestion = item["text"], item["suggestion"]
    saved = Saved(
        id=item["id"], text=text, annotator=person, comment=answer.comment or "", seconds=answer.seconds or 0,
        corrections=sum(a != b for a, b in zip(gaps_to_text(answer.gaps) or "", suggestion or "", strict=False)),
        answered_at=answer.answered_at or int(answer.time * 1000), replaces=list(answer.replaces),
    )  # fmt: skip
    label = None if answer.gaps is None else label_rows([Sentence(text, answer.gaps)], lists=False)[0]
    if label and "partial" in label:
        saved["partial"] = label["partial"]
    else:
        saved["segmented"] = label["segmented"] if label else "skip"
    return saved


def _leads_assignment(index: LedgerIndex) -> Assignment:
    """The lead is shown the disputes, and the latest rulings on them, which can be changed.

    A ruling is taken even if a later vote has ended its dispute meanwhile.
    """
    rulings = index.rulings
    latest = sorted(rulings, key=lambda key: (rulings[key][1].time, key))[-_RULINGS_SHOWN:]
    disputes = {key: rulings[key] for key in latest} | {key: index.disputes[key] for key in sorted(index.disputes)}
    items = build_items(
        Question(entry.text, within(entry.text, entry.asked, offered(entry, entry.winner or label)), _stretch(entry))
        for entry, label in disputes.values()
    )
    for item, (identity, (entry, _)) in zip(items, disputes.items(), strict=True):
        item["id"] = identity
        if identity in rulings:
            item["saved"] = _saved(None, item, rulings[identity][1])
        item["answers"] = [
            OtherAnswer(
                name=index.ledger.names.get(vote.voter) or "unsigned",
                gaps=gaps_to_text(vote.as_typed),
                comment=vote.comment,
            )
            for vote in votes_of(entry.answers)[0]
        ]
    return Assignment(None, {item["id"]: item for item in items}, index.texts[LEAD])


def overview_of(store: Store, index: LedgerIndex, settings: CampaignSettings) -> Overview:
    tally, today = store.tally, date.today()
    account = budget.account(settings, tally)
    people = [
        Member(
            name=name, today=index.answered[voter_of(name), today], rows=one["rows"], out=one["out"], pay=one["pay"],
            currency=settings.currency, far_off=one["far_off"],
        )
        for name, one in annotators(store, None, None, False)["annotators"].items()
    ]  # fmt: skip
    return Overview(
        accuracy=store.accuracy,
        to_pay=account["kept"]["money"],
        money_out=account["out"]["money"],
        currency=settings.currency,
        disputes=tally["disputes"],
        rejected=tally["rejected"],
        uncounted=0,
        people=people,
    )
