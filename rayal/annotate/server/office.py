"""What requests share: each person's desk, and the answers that are saved but not yet on it.

Requests read only this, and write only the spool. The keeper alone reads the log, and replaces the desks whole.
"""

import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rayal.annotate.items import VERSION, PageData, Saved
from rayal.annotate.server.desks import Desk
from rayal.annotate.server.links import Links
from rayal.campaign.answers import spool
from rayal.campaign.labels.answer import LEAD
from rayal.campaign.log.store import Store

_PRESENT_SECONDS = 150
"""A page that is open asks for its rows at least once a minute."""
_LOW_ROWS = 30
"""The next round starts when someone has a third of their share left, or this many rows: about five minutes of work."""


class Spooled(NamedTuple):
    """The content of one file of the spool."""

    voter: str
    answers: Sequence[Saved]


class Office:
    """The state of a running server. Each of its dictionaries is copied before it is walked, so none needs a lock."""

    def __init__(self, store: Store) -> None:
        self.links = Links(store)
        self.desks: Mapping[str, Desk] = {}
        self.guideline: str | None = None
        self.spooled: dict[str, Spooled] = {}
        """By file name, what this server has put in the spool and the desks may lack."""
        self.is_urgent = False
        """Whether somebody's page is wrong until the spool is committed."""
        self.saved = 0
        """A number that grows with every answer."""
        self._store, self._key = store, store.log.commits[0].sha256[:16]
        self._seen: dict[str, float] = {}
        self._passed: dict[str, Saved] = {}
        """The disputes that the lead has skipped. That rules on nothing, so it is not stored."""

    def admit(self, secret: str) -> tuple[str, Desk] | None:
        """The voter and the desk behind a secret, if it is a working link of the lead or of someone at work."""
        voter = self.links.voter_with(secret)
        if voter is None or (desk := self.desks.get(voter)) is None:
            return None
        self.is_urgent |= voter == LEAD and not self._is_present(LEAD)  # the latest answers may be in dispute
        self._seen[voter] = time.monotonic()
        return voter, desk

    def page(self, voter: str) -> PageData | None:
        latest = self._unfiled(voter)  # before the desk, since an answer reaches its desk before it leaves `spooled`
        if (desk := self.desks.get(voter)) is None:
            return None
        items = [
            item | {"saved": new}
            if (new := latest.get(item["id"])) and not ("saved" in item and _is_later(item["saved"], new))
            else item
            for item in desk.items.values()
        ]
        return PageData(
            version=VERSION,
            key=self._key,
            person=desk.person,
            lead=voter == LEAD,
            guideline=self.guideline,
            items=items,
        )

    def save(self, voter: str, desk: Desk, answers: Sequence[Saved]) -> None:
        """Returns once the answers are durable."""
        if voter == LEAD:
            self._passed.update({one["id"]: one for one in answers if one.get("segmented") == "skip"})
            answers = [one for one in answers if one.get("segmented") != "skip"]
        if answers:
            self.spooled[spool.put(self._store, desk.person, answers)] = Spooled(voter, answers)
            self.saved += len(answers)
            self.is_urgent |= any(one["id"] not in desk.items for one in answers)  # somebody else may have it now

    def present(self) -> set[str]:
        """The voters whose pages are open."""
        return set(filter(self._is_present, list(self._seen)))

    def idle(self) -> list[str]:
        """The people whose pages are open with nothing left to answer."""
        return [desk.person for desk, left in self._rows_left() if desk.person and not left]

    def running_low(self) -> list[str]:
        """The people whose pages are open, and who will soon need the next batch."""
        low = (desk for desk, left in self._rows_left() if left <= min(desk.share // 3, _LOW_ROWS))
        return [desk.person for desk in low if desk.person]

    def _rows_left(self) -> list[tuple[Desk, int]]:
        answered = {(one.voter, answer["id"]) for one in self.spooled.copy().values() for answer in one.answers}
        return [
            (desk, sum("saved" not in item and (voter, key) not in answered for key, item in desk.items.items()))
            for voter, desk in self.desks.items()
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
