"""What each person is shown and may answer, copied out of the ledger so that no request waits for a commit."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from rayal.annotate.items import Item, OtherAnswer, Question, Saved, build_items
from rayal.campaign.answers.ties import asked, disputed_label, offered
from rayal.campaign.labels.answer import LEAD, Answer, voter_of
from rayal.campaign.labels.entry import Entry, Prices
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.recording import shown_id
from rayal.campaign.labels.rows import CHECK, RULING, gaps_to_text, issue_id
from rayal.campaign.labels.votes import votes_of
from rayal.campaign.log.events import Batch, Retracted
from rayal.campaign.log.store import Store
from rayal.campaign.rounds.team import at_work
from rayal.campaign.settings import CampaignSettings
from rayal.formats.columns import label_rows
from rayal.text.sentence import Sentence
from rayal.text.stretches import within

_RULINGS_SHOWN = 200


@dataclass(frozen=True)
class Desk:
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


class _Row(NamedTuple):
    id: str
    entry: Entry
    batch: str
    answer: Answer | None


def batch_times(store: Store) -> dict[str, float]:
    """When each batch was issued, by name."""
    return {logged.event.name: logged.time for logged in store.history if isinstance(logged.event, Batch)}


def desks_of(store: Store, settings: CampaignSettings) -> dict[str, Desk]:
    """The desks of those at work and of the lead, by voter."""
    ledger, times = store.ledger(), batch_times(store)
    texts, rows = defaultdict[str, dict[str, str]](dict), defaultdict[str, list[_Row]](list)
    for voter, identity, text in _ever_given(store):
        texts[voter][identity] = text
    for identity, entry in ledger.all_issued():
        last = len(entry.issues) - 1
        given = sorted((one for one in entry.answers if one.issue == last), key=lambda one: not one.retracted)
        answers = {one.voter: one for one in given}
        for voter in (*answers, *entry.awaited):
            rows[voter].append(_Row(identity.removeprefix(CHECK), entry, entry.issues[-1].batch, answers.get(voter)))
    desks = {LEAD: _leads_desk(ledger)}
    for person in at_work(settings, ledger):
        shown = _current(rows[voter := voter_of(person)], times)
        own = texts[voter] | {row.id: row.entry.text for row in shown}
        prices = {row.id: _price(row.entry, ledger.first_prices or settings.prices) for row in shown}
        share = sum(row.batch == shown[-1].batch for row in shown)
        desks[voter] = Desk(person, _items(person, shown), own, share, prices)
    return desks


def _price(entry: Entry, otherwise: Prices) -> float:
    row, code_point, gap = entry.issues[-1].prices or otherwise
    start, end = asked(entry)
    return row + code_point * entry.shown + gap * (end - start - 1)


def _ever_given(store: Store) -> Iterator[tuple[str, str, str]]:
    """The voter, id and text of each row that anyone has held."""
    for identity, entry in store.ledger().all_issued():
        for issue in entry.issues:
            for voter in (*issue.annotators, *(move.holder for move in issue.moves)):
                yield voter, identity.removeprefix(CHECK), entry.text
    for redo in store.events(Retracted):  # an undo takes these out of the ledger, perhaps while they are being answered
        for row in store.blobs.get_json(redo.sentences_blob):
            yield from ((voter_of(name), shown_id(row), row["text"]) for name in row.get("annotators", ()))


def _current(rows: Sequence[_Row], times: Mapping[str, float]) -> list[_Row]:
    """The rows of a person's latest batch, and of any that they have not finished. Ids are hashes, so they shuffle."""
    batches = {row.batch for row in rows if row.answer is None}
    batches.add(max((row.batch for row in rows), key=times.__getitem__, default=""))
    return sorted((row for row in rows if row.batch in batches), key=lambda row: (times[row.batch], row.id))


def _items(person: str, rows: Sequence[_Row]) -> dict[str, Item]:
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
    return None if asked(entry) == (0, len(entry.text)) else asked(entry)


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


def _leads_desk(ledger: Ledger) -> Desk:
    """The lead is shown the disputes, and the latest rulings on them, which can be changed.

    A ruling is taken even if a later vote has ended its dispute meanwhile.
    """
    entries = {RULING + key: entry for part in reversed(ledger.parts.values()) for key, entry in part.items()}
    disputes = {key: (entry, label) for key, entry in sorted(entries.items()) if (label := disputed_label(entry))}
    rulings = {
        key: last
        for key, entry in entries.items()
        if entry.issues
        and entry.answers
        and (last := entry.answers[-1]).voter == LEAD
        and last.counts
        and last.delivery
    }
    latest = sorted(rulings, key=lambda key: rulings[key].time)[-_RULINGS_SHOWN:]
    disputes = {key: (entries[key], rulings[key]) for key in latest} | disputes
    items = build_items(
        Question(entry.text, within(entry.text, asked(entry), offered(entry, entry.winner or label)), _stretch(entry))
        for entry, label in disputes.values()
    )
    for item, (identity, (entry, _)) in zip(items, disputes.items(), strict=True):
        item["id"] = identity
        if identity in rulings:
            item["saved"] = _saved(None, item, rulings[identity])
        item["answers"] = [
            OtherAnswer(
                name=ledger.names.get(vote.voter) or "unsigned", gaps=gaps_to_text(vote.as_typed), comment=vote.comment
            )
            for vote in votes_of(entry.answers)[0]
        ]
    texts = {identity: entry.text for identity, entry in entries.items() if entry.issues or identity in disputes}
    return Desk(None, {item["id"]: item for item in items}, texts)
