"""What a server asks of the ledger, kept up to date entry by entry, so that a commit costs no more as answers mount."""

from collections import Counter, defaultdict
from dataclasses import replace
from typing import NamedTuple

from rayal.campaign.labels.answer import LEAD, NO_ISSUE, Answer, voter_of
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


class _Footprint(NamedTuple):
    """What one entry has added to the index, which is taken out again when the entry changes."""

    batch: str
    voters: list[str]
    quarters: list[tuple[str, int]]


class LedgerIndex:
    """The index of one ledger. Only `ever_given` may be read from another thread."""

    def __init__(self, store: Store) -> None:
        self.ledger: Ledger = store.ledger()
        self.batch_times: dict[str, float] = {}
        """This has the time at which each batch was issued."""
        self.rows = defaultdict[str, defaultdict[str, dict[str, GivenRow]]](lambda: defaultdict(dict))
        """These are the rows of each voter, by batch and by id."""
        self.awaited: dict[str, Entry] = {}
        self.ever_given = defaultdict[str, dict[str, Entry]](dict)
        """This has a copy of every row that each voter has ever been given, since a late answer still counts."""
        self.disputes: dict[str, Entry] = {}
        self.rulings: dict[str, Answer] = {}
        self._offered_to = defaultdict[str, set[str]](set)
        self.answered = Counter[tuple[str, int]]()
        """This counts the rows that each voter first answered in each quarter of an hour, by when it began."""
        self.last_delivery: dict[str, int] = {}
        self.last_answered = defaultdict[str, float](float)
        self._footprints: dict[str, _Footprint] = {}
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
        self.batch_times = {
            logged.event.name: logged.time for logged in store.history if isinstance(logged.event, BatchEvent)
        }
        return self

    def _take_out(self, identity: str) -> None:
        if footprint := self._footprints.pop(identity, None):
            for voter in footprint.voters:
                self.rows[voter][footprint.batch].pop(identity, None)
            self.answered.subtract(footprint.quarters)
        self.awaited.pop(identity, None)
        self.disputes.pop(RULING + identity, None)
        self.rulings.pop(RULING + identity, None)

    def _add_rows(self, identity: str) -> None:
        if (entry := self.ledger.issued(identity)) is None:
            return
        batch = entry.issues[-1].batch
        visible_id = identity.removeprefix(CHECK)
        if awaited := entry.awaited:
            self.awaited[identity] = entry
        last_issue = len(entry.issues) - 1
        answerers = dict.fromkeys(answer.voter for answer in entry.answers if answer.issue == last_issue)
        voters = [*answerers, *awaited]
        for voter in voters:
            self.rows[voter][batch][identity] = GivenRow(visible_id, entry, batch)
        copy = _copy_of(entry)
        for voter in {*voters, *entry.holders, *self._offered_to.get(identity, ())} - {LEAD}:
            self.ever_given[voter][visible_id] = copy
        self._note_activity(entry)
        quarters = [(answer.voter, _quarter_of(answer)) for answer in _first_answers(entry)]
        self.answered.update(quarters)
        self._footprints[identity] = _Footprint(batch, voters, quarters)

    def _note_activity(self, entry: Entry) -> None:
        for answer in entry.answers:
            voter = answer.voter
            self.last_delivery[voter] = max(self.last_delivery.get(voter, 0), answer.delivery or 0)
            self.last_answered[voter] = max(self.last_answered[voter], answer.time)

    def _add_for_the_lead(self, identity: str) -> None:
        for entry in self.ledger.entries(identity)[:1]:
            is_disputed = disputed_label(entry) is not None
            if is_disputed:
                self.disputes[RULING + identity] = entry
            if is_disputed or entry.issues:
                self.ever_given[LEAD][RULING + identity] = _copy_of(entry)
            _, ruling = votes_of(entry.answers)
            if entry.issues and ruling and ruling.delivery:
                self.rulings[RULING + identity] = ruling


def _first_answers(entry: Entry) -> list[Answer]:
    """Return each voter's first answer to each issue, leaving out those that are retracted."""
    first: dict[tuple[str, int], Answer] = {}
    for answer in entry.answers:
        if not answer.retracted and answer.issue != NO_ISSUE:
            first.setdefault((answer.voter, answer.issue), answer)
    return list(first.values())


def _quarter_of(answer: Answer) -> int:
    """Return the start of the quarter of an hour in which the answer was given."""
    given_at = min(answer.answered_at / 1000, answer.time) if answer.answered_at else answer.time
    return int(given_at // _QUARTER_SECONDS) * _QUARTER_SECONDS


def _copy_of(entry: Entry) -> Entry:
    """Return the entry with lists of its own, which later commits do not change."""
    return replace(entry, answers=[*entry.answers], issues=[*entry.issues])
