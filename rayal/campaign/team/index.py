"""What a server asks of the ledger, kept up to date entry by entry, so that a commit costs no more as answers mount."""

from collections import Counter, defaultdict
from dataclasses import replace
from typing import NamedTuple

from rayal.campaign.labels.answer import LEAD, Answer, voter_of
from rayal.campaign.labels.entry import Entry
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.rows import CHECK, RULING
from rayal.campaign.labels.ties import disputed_label
from rayal.campaign.labels.updates import shown_id
from rayal.campaign.labels.votes import votes_of
from rayal.campaign.log.events import BatchEvent, Retracted
from rayal.campaign.log.store import Store

_QUARTER_SECONDS = 900
"""A day begins at a whole quarter of an hour in every time zone."""


class GivenRow(NamedTuple):
    """One person's row, under the id that they see."""

    id: str
    entry: Entry
    batch: str


class LedgerIndex:
    """The index of one ledger. Only `given` may be read from another thread."""

    def __init__(self, store: Store) -> None:
        self.ledger: Ledger = store.ledger()
        self.batch_times: dict[str, float] = {}
        self.rows = defaultdict[str, defaultdict[str, dict[str, GivenRow]]](lambda: defaultdict(dict))
        """These are the rows of each voter, by batch and by id."""
        self.awaited: dict[str, Entry] = {}
        self.given = defaultdict[str, dict[str, Entry]](dict)
        """This has a copy of every row that each voter has ever been given, since a late answer still counts."""
        self.disputes: dict[str, Entry] = {}
        self.rulings: dict[str, Answer] = {}
        self._offered_to = defaultdict[str, set[str]](set)
        self.answered = Counter[tuple[str, int]]()
        """This counts the rows that each voter first answered in each quarter of an hour, by when it began."""
        self.last_delivery: dict[str, int] = {}
        self.last_answered = defaultdict[str, float](float)
        self._places: dict[str, tuple[list[tuple[str, str]], list[tuple[str, int]]]] = {}
        self._stale: set[str | None] = {*self.ledger.ids()}
        self._watcher = self._stale.add
        self.ledger.watchers.append(self._watcher)
        for redo in store.events(Retracted):  # an undo takes these out of the ledger, perhaps as they are answered
            for row in store.blobs.get_json(redo.sentences_blob):
                self._offered_to[shown_id(row)].update(map(voter_of, row.get("annotators", ())))

    def updated(self, store: Store) -> "LedgerIndex":
        """Return the index of the store's present ledger, which is this one unless any entry may have changed."""
        if store.ledger() is not self.ledger or None in self._stale:
            self.ledger.watchers.remove(self._watcher)
            return LedgerIndex(store).updated(store)
        for identity in filter(None, self._stale):
            self._take_out(identity)
            self._add_rows(identity)
            self._add_for_the_lead(identity)
        self._stale.clear()
        self.batch_times = {one.event.name: one.time for one in store.history if isinstance(one.event, BatchEvent)}
        return self

    def _take_out(self, identity: str) -> None:
        places, quarters = self._places.pop(identity, ((), ()))
        for voter, batch in places:
            self.rows[voter][batch].pop(identity, None)
        self.answered.subtract(quarters)
        self.awaited.pop(identity, None)
        self.disputes.pop(RULING + identity, None)
        self.rulings.pop(RULING + identity, None)

    def _add_rows(self, identity: str) -> None:
        if (entry := self.ledger.issued(identity)) is None:
            return
        last, batch, shown = len(entry.issues) - 1, entry.issues[-1].batch, identity.removeprefix(CHECK)
        answered = dict.fromkeys(answer.voter for answer in entry.answers if answer.issue == last)
        if awaited := entry.awaited:
            self.awaited[identity] = entry
        for voter in (voters := [*answered, *awaited]):
            self.rows[voter][batch][identity] = GivenRow(shown, entry, batch)
        copy = _copy_of(entry)
        for voter in {*voters, *entry.holders, *self._offered_to.get(identity, ())} - {LEAD}:
            self.given[voter][shown] = copy
        for one in entry.answers:
            self.last_delivery[one.voter] = max(self.last_delivery.get(one.voter, 0), one.delivery or 0)
            self.last_answered[one.voter] = max(self.last_answered[one.voter], one.time)
        first = {(one.voter, one.issue): one for one in reversed(entry.answers) if not one.retracted and one.issue >= 0}
        quarters = [(answer.voter, _quarter_of(answer)) for answer in first.values()]
        self.answered.update(quarters)
        self._places[identity] = [(voter, batch) for voter in voters], quarters

    def _add_for_the_lead(self, identity: str) -> None:
        for entry in self.ledger.entries(identity)[:1]:
            is_disputed = disputed_label(entry) is not None
            if is_disputed:
                self.disputes[RULING + identity] = entry
            if is_disputed or entry.issues:
                self.given[LEAD][RULING + identity] = _copy_of(entry)
            _, ruling = votes_of(entry.answers)
            if entry.issues and ruling and ruling.delivery:
                self.rulings[RULING + identity] = ruling


def _quarter_of(answer: Answer) -> int:
    """Return the start of the quarter of an hour in which the answer was given."""
    given_at = min(answer.answered_at / 1000, answer.time) if answer.answered_at else answer.time
    return int(given_at // _QUARTER_SECONDS) * _QUARTER_SECONDS


def _copy_of(entry: Entry) -> Entry:
    """Return the entry with lists of its own, which later commits do not change."""
    return replace(entry, answers=[*entry.answers], issues=[*entry.issues])
