"""What requests share: each person's assignment, and the answers that are saved but not yet in it.

Requests read only this, and write only the spool. The committer alone reads the log, and replaces each assignment.
"""

import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from rayal.annotate.assignments import Assignment
from rayal.campaign.intake import spool
from rayal.campaign.labels.answer import LEAD, voter_of
from rayal.campaign.log.store import Store
from rayal.campaign.team.links import Links
from rayal.campaign.team.moves import Attendance
from rayal.formats.tools.page.items import VERSION, Item, Overview, PageData, Saved, Stage, Totals

_PRESENT_SECONDS = 150
"""A page that is open asks for its rows at least once a minute."""
_LEAD_SECONDS = 60
"""While the lead's page is open, the spool is committed this often."""
_LOW_ROWS = 30
"""The next round starts when someone has a third of their share left, or this many rows: about five minutes of work."""

_Row = tuple[str, str | None]
"""A row's id and its issue."""


class Spooled(NamedTuple):
    """The content of one file of the spool."""

    voter: str
    answers: Sequence[Saved]


class Server:
    """The state of a running server. A dictionary is copied before it is walked, so reading needs no lock."""

    def __init__(self, store: Store) -> None:
        self.links = Links(store)
        self.assignments: Mapping[str, Assignment] = {}
        self.overview: Overview | None = None
        self.stage: Stage = "running"
        self.reason: str | None = None
        """Why the campaign is failing or has finished. Only the lead is told."""
        self.guideline: str | None = None
        self.spooled: dict[str, Spooled] = {}
        """By file name, what this server has put in the spool and the assignments may lack."""
        self.is_urgent = False
        """Whether somebody's page is wrong until the spool is committed."""
        self.saved = 0
        """A number that grows with every answer."""
        self.url = store.url
        self._store = store
        self._key = store.key
        self._lead_waits_until = 0.0
        self._seen: dict[str, float] = {}
        self._saving = defaultdict[str, threading.Lock](threading.Lock)

    def admit(self, secret: str) -> tuple[str, Assignment] | None:
        """Return the voter and the assignment behind a secret, if it is the link of the lead or of someone at work."""
        voter = self.links.voter_with(secret)
        if voter is None or (assignment := self.assignments.get(voter)) is None:
            return None
        if voter == LEAD:
            self._catch_up_for_lead()
        self._seen[voter] = time.time()
        return voter, assignment

    def _catch_up_for_lead(self) -> None:
        """Ask for a commit if the lead's figures may be behind, but no more often than `_LEAD_SECONDS` allows."""
        may_be_behind = self.spooled or not self._is_present(LEAD)
        if may_be_behind and time.monotonic() > self._lead_waits_until:
            self.is_urgent = True
            self._lead_waits_until = time.monotonic() + _LEAD_SECONDS

    def page(self, voter: str) -> PageData | None:
        """Return everything that the voter's page shows, or None if they have no assignment."""
        # This is read before the assignment, since an answer reaches its assignment before it leaves `spooled`.
        unfiled = self._unfiled(voter)
        if (assignment := self.assignments.get(voter)) is None:
            return None
        data = PageData(
            version=VERSION,
            key=self._key,
            person=assignment.person,
            lead=voter == LEAD,
            guideline=self.guideline,
            items=[_as_it_stands(item, unfiled) for item in assignment.items.values()],
            stage=self.stage,
        )
        if (overview := self.overview) and voter == LEAD:
            uncounted = sum(len(spooled.answers) for spooled in self.spooled.copy().values())
            data["overview"] = overview | {"uncounted": uncounted, "reason": self.reason}
        elif totals := self.totals(voter):
            data["totals"] = totals
        return data

    def totals(self, voter: str) -> Totals | None:
        """Return a person's work over the whole campaign, with the answers that are only in the spool."""
        unfiled = self._unfiled(voter)
        assignment = self.assignments.get(voter)
        people = self.overview["people"] if self.overview else []
        member = next((member for member in people if voter_of(member["name"]) == voter), None)
        if not assignment or not member:
            return None
        new = [identity for identity, issue in unfiled if "saved" not in assignment.item(identity, issue)]
        earned = sum(assignment.prices.get(identity, 0) for identity in new)
        pay = None if member["pay"] is None else member["pay"] + earned
        return Totals(rows=member["rows"] + len(new), pay=pay, currency=member["currency"])

    def save(self, voter: str, assignment: Assignment, answers: Sequence[Saved]) -> list[Item]:
        """Store each answer that names its row's present answer, and return once those are durable.

        The rows of the other answers are returned as they stand, so that the person can choose.
        """
        taken: list[Saved] = []
        contested: list[Item] = []
        with self._saving[voter]:
            unfiled = self._unfiled(voter)
            assignment = self.assignments.get(voter, assignment)
            for answer in sorted(answers, key=lambda answer: answer["answered_at"]):
                item = _as_it_stands(assignment.item(*_row_of(answer)), unfiled)
                present = item.get("saved")
                if not present or present["answered_at"] in answer["replaces"]:
                    taken.append(answer)
                    unfiled[_row_of(answer)] = answer
                elif present["answered_at"] != answer["answered_at"]:
                    contested.append(item)
            if taken:
                self._spool(voter, assignment, taken)
        return contested

    def _spool(self, voter: str, assignment: Assignment, answers: Sequence[Saved]) -> None:
        file_name = spool.put(self._store, assignment.person, answers)
        self.spooled[file_name] = Spooled(voter, answers)
        self.saved += len(answers)
        is_late = any(answer["id"] not in assignment.items for answer in answers)
        if voter == LEAD or is_late or not self._rows_left(voter, assignment):
            self.is_urgent = True

    def present(self) -> set[str]:
        """Return the voters whose pages are open."""
        return set(filter(self._is_present, list(self._seen)))

    def attendance(self) -> Attendance:
        idle = [person for person, rows_left, _ in self._people_present() if not rows_left]
        return Attendance(idle, self.present(), self._seen.copy())

    def running_low(self) -> list[str]:
        """Return the people whose pages are open, and who will soon need the next batch."""
        return [person for person, left, share in self._people_present() if left <= min(share // 3, _LOW_ROWS)]

    def _people_present(self) -> Iterator[tuple[str, int, int]]:
        """Yield each person whose page is open, with the rows that they have left and their share of the last batch."""
        for voter, assignment in self.assignments.items():
            if assignment.person and self._is_present(voter):
                yield assignment.person, self._rows_left(voter, assignment), assignment.share

    def _rows_left(self, voter: str, assignment: Assignment) -> int:
        unfiled = self._unfiled(voter)
        return sum("saved" not in item and _row_of(item) not in unfiled for item in assignment.items.values())

    def _is_present(self, voter: str) -> bool:
        return voter in self._seen and time.time() - self._seen[voter] < _PRESENT_SECONDS

    def _unfiled(self, voter: str) -> dict[_Row, Saved]:
        """Return the voter's latest answer to each row, among those that the assignment may lack."""
        files = [spooled for spooled in self.spooled.copy().values() if spooled.voter == voter]
        return {_row_of(answer): answer for spooled in files for answer in spooled.answers}


def _row_of(answer: Saved | Item) -> _Row:
    return answer["id"], answer.get("issue")


def _as_it_stands(item: Item, unfiled: Mapping[_Row, Saved]) -> Item:
    """Return the item with its present answer, which may be only in the spool."""
    new = unfiled.get(_row_of(item))
    filed = item.get("saved")
    if not new or (filed and filed["answered_at"] > new["answered_at"]):
        return item
    return item | {"saved": new}
