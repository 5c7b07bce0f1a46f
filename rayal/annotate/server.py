"""What requests share: each person's assignment, and the answers that are saved but not yet in it.

Requests read only this, and write only the spool. The committer alone reads the log, and replaces each assignment.
"""

import threading
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rayal.annotate.assignments import Assignment
from rayal.campaign.intake import spool
from rayal.campaign.labels.answer import LEAD, voter_of
from rayal.campaign.log.store import Store
from rayal.campaign.team.links import Links
from rayal.formats.tools.page.items import VERSION, Item, Overview, PageData, Saved, Totals

_PRESENT_SECONDS = 150
"""A page that is open asks for its rows at least once a minute."""
_LEAD_SECONDS = 60
"""While the lead's page is open, the spool is committed this often."""
_LOW_ROWS = 30
"""The next round starts when someone has a third of their share left, or this many rows: about five minutes of work."""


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
        self.has_ended = False
        self.guideline: str | None = None
        self.spooled: dict[str, Spooled] = {}
        """By file name, what this server has put in the spool and the assignments may lack."""
        self.is_urgent = False
        """Whether somebody's page is wrong until the spool is committed."""
        self.saved = 0
        """A number that grows with every answer."""
        self._store, self._key = store, store.key
        self._lead_waits_until = 0.0
        self._seen: dict[str, float] = {}
        self._saving = defaultdict[str, threading.Lock](threading.Lock)
        self._passed: dict[str, Saved] = {}
        """The disputes that the lead has skipped. That rules on nothing, so it is not stored."""

    def admit(self, secret: str) -> tuple[str, Assignment] | None:
        """The voter and the assignment behind a secret, if it is a working link of the lead or of someone at work."""
        voter = self.links.voter_with(secret)
        if voter is None or (assignment := self.assignments.get(voter)) is None:
            return None
        if voter == LEAD and (self.spooled or not self._is_present(LEAD)) and time.monotonic() > self._lead_waits_until:
            self.is_urgent, self._lead_waits_until = True, time.monotonic() + _LEAD_SECONDS
        self._seen[voter] = time.monotonic()
        return voter, assignment

    def page(self, voter: str) -> PageData | None:
        # This is read before the assignment, since an answer reaches its assignment before it leaves `spooled`.
        latest = self._unfiled(voter)
        if (assignment := self.assignments.get(voter)) is None:
            return None
        items = [
            item | {"saved": saved} if (saved := _standing(item, latest)) else item
            for item in assignment.items.values()
        ]
        data = PageData(
            version=VERSION, key=self._key, person=assignment.person, lead=voter == LEAD, guideline=self.guideline,
            items=items, has_ended=self.has_ended,
        )  # fmt: skip
        if (overview := self.overview) and voter == LEAD:
            data["overview"] = overview | {"uncounted": sum(len(one.answers) for one in self.spooled.copy().values())}
        elif overview and (own := next((one for one in overview["people"] if voter_of(one["name"]) == voter), None)):
            new = [key for key, item in assignment.items.items() if "saved" not in item and _standing(item, latest)]
            pay = None if own["pay"] is None else own["pay"] + sum(assignment.prices[key] for key in new)
            data["totals"] = Totals(rows=own["rows"] + len(new), pay=pay, currency=own["currency"])
        return data

    def save(self, voter: str, assignment: Assignment, answers: Sequence[Saved]) -> list[Saved]:
        """Returns once the answers are durable.

        One that was made without seeing its row's present answer is not saved. Those present answers are returned.
        """
        with self._saving[voter]:
            latest, assignment, taken, unseen = (
                self._unfiled(voter),
                self.assignments.get(voter, assignment),
                list[Saved](),
                list[Saved](),
            )
            for answer in sorted(answers, key=lambda one: one["answered_at"]):
                item = assignment.items.get(answer["id"])
                standing = item and item.get("issue") == answer.get("issue") and _standing(item, latest)
                if standing and voter != LEAD and _overlooks(answer, standing):
                    unseen.append(standing)
                elif voter == LEAD and answer.get("segmented") == "skip":
                    self._passed[answer["id"]] = answer
                else:
                    taken.append(answer)
                    latest[answer["id"]] = answer
            if taken:
                self.spooled[spool.put(self._store, assignment.person, taken)] = Spooled(voter, taken)
                self.saved += len(taken)
                self.is_urgent |= voter == LEAD or any(one["id"] not in assignment.items for one in taken)
        return unseen

    def present(self) -> set[str]:
        """The voters whose pages are open."""
        return set(filter(self._is_present, list(self._seen)))

    def idle(self) -> list[str]:
        """The people whose pages are open with nothing left to answer."""
        return [assignment.person for assignment, left in self._rows_left() if assignment.person and not left]

    def running_low(self) -> list[str]:
        """The people whose pages are open, and who will soon need the next batch."""
        low = (assignment for assignment, left in self._rows_left() if left <= min(assignment.share // 3, _LOW_ROWS))
        return [assignment.person for assignment in low if assignment.person]

    def _rows_left(self) -> list[tuple[Assignment, int]]:
        answered = {(one.voter, answer["id"]) for one in self.spooled.copy().values() for answer in one.answers}
        return [
            (
                assignment,
                sum("saved" not in item and (voter, key) not in answered for key, item in assignment.items.items()),
            )
            for voter, assignment in self.assignments.items()
            if self._is_present(voter)
        ]

    def _is_present(self, voter: str) -> bool:
        return voter in self._seen and time.monotonic() - self._seen[voter] < _PRESENT_SECONDS

    def _unfiled(self, voter: str) -> dict[str, Saved]:
        latest = self._passed.copy() if voter == LEAD else {}
        for one in self.spooled.copy().values():
            for answer in one.answers if one.voter == voter else ():
                if answer["id"] not in latest or _is_later(answer, latest[answer["id"]]):
                    latest[answer["id"]] = answer
        return latest


def _is_later(answer: Saved, other: Saved) -> bool:
    return answer["answered_at"] > other["answered_at"]


def _standing(item: Item, unfiled: Mapping[str, Saved]) -> Saved | None:
    """The row's present answer, in the spool or in the assignment."""
    new, saved = unfiled.get(item["id"]), item.get("saved")
    return new if new and new.get("issue") == item.get("issue") and not (saved and _is_later(saved, new)) else saved


def _overlooks(answer: Saved, standing: Saved) -> bool:
    """Whether an answer differs from the row's present one, which it does not say that it replaces."""
    if all(answer.get(key) == standing.get(key) for key in ("segmented", "partial")):
        return False
    return standing["answered_at"] not in answer["replaces"] if "replaces" in answer else _is_later(standing, answer)
