"""What each person and the lead are shown, copied out of the ledger so that no request waits for a commit."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field

from rayal.annotate.questions import dispute_items, row_items
from rayal.campaign.labels.answer import LEAD, voter_of
from rayal.campaign.labels.entry import Entry, Prices
from rayal.campaign.labels.rows import issue_parts
from rayal.campaign.settings import CampaignSettings
from rayal.campaign.team.index import GivenRow, LedgerIndex
from rayal.campaign.team.shares import at_work
from rayal.formats.tools.page.items import Item

_RULINGS_SHOWN = 200


@dataclass(frozen=True)
class Assignment:
    """One person's rows at one moment. A `person` of None is the lead."""

    person: str | None
    items: Mapping[str, Item]
    """The rows to show, by id and in order."""
    entries: Mapping[str, Entry]
    """Every row that they have ever been given, by id, since a late answer still counts."""
    share: int = 0
    """How many of the rows are from their latest batch."""
    prices: Mapping[str, float] = field(default_factory=dict)
    """What each of the rows pays."""
    names: Mapping[str, str] = field(default_factory=dict)
    """Each voter's name, for the lead."""

    def item(self, identity: str, issue: str | None) -> Item:
        """Return a row that was given to this person, as that issue asked it, whether or not it is still shown."""
        shown = self.items.get(identity)
        if shown and issue in (None, shown.get("issue")):
            return shown
        entry = self.entries[identity]
        if self.person is None:
            return dispute_items({identity: entry}, self.names)[0]
        batch = issue_parts(issue)[0] or entry.issues[-1].batch
        return row_items(self.person, [GivenRow(identity, entry, batch)])[0]


def assignments_of(index: LedgerIndex, settings: CampaignSettings) -> dict[str, Assignment]:
    """Return the assignments of those at work and of the lead, by voter."""
    ledger = index.ledger
    assignments = {LEAD: _leads_assignment(index)}
    unfinished = {(voter, entry.issues[-1].batch) for entry in index.awaited.values() for voter in entry.awaited}
    for person in at_work(settings, ledger):
        voter = voter_of(person)
        shown = _current(index, voter, unfinished)
        prices = {row.id: _price(row.entry, ledger.first_prices or settings.prices) for row in shown}
        share = sum(row.batch == shown[-1].batch for row in shown)
        assignments[voter] = Assignment(
            person, _by_id(row_items(person, shown)), index.ever_given[voter], share, prices
        )
    return assignments


def _price(entry: Entry, otherwise: Prices) -> float:
    """Return what the entry's latest issue pays. `otherwise` applies if it was issued with no price."""
    row, code_point, gap = entry.issues[-1].prices or otherwise
    start, end = entry.asked
    return row + code_point * entry.shown + gap * (end - start - 1)


def _current(index: LedgerIndex, voter: str, unfinished: Container[tuple[str, str]]) -> list[GivenRow]:
    """Return the rows of a person's latest batch, and of any that they have not finished.

    Within a batch they are in the order of their ids, which are hashes, so the order gives nothing away.
    """
    by_batch = index.rows[voter]
    batches = sorted((batch for batch, rows in by_batch.items() if rows), key=index.batch_times.__getitem__)
    shown = (batch for batch in batches if batch == batches[-1] or (voter, batch) in unfinished)
    return [row for batch in shown for row in sorted(by_batch[batch].values(), key=lambda row: row.id)]


def _leads_assignment(index: LedgerIndex) -> Assignment:
    """Return the disputes, after the latest rulings, which the lead can still change."""
    rulings = index.rulings
    names = index.ledger.names
    entries = index.ever_given[LEAD]
    latest = sorted(rulings, key=lambda identity: (rulings[identity].time, identity))[-_RULINGS_SHOWN:]
    shown = {identity: entries[identity] for identity in [*latest, *sorted(index.disputes)]}
    return Assignment(None, _by_id(dispute_items(shown, names)), entries, names=names)


def _by_id(items: Sequence[Item]) -> dict[str, Item]:
    return {item["id"]: item for item in items}
