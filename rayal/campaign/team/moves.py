"""Decide which rows pass to other people: those given to nobody, never opened, or held too long."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from rayal.campaign.intake.spool import is_served
from rayal.campaign.labels.answer import UNSIGNED, voter_of
from rayal.campaign.labels.entry import Entry
from rayal.campaign.labels.rows import BatchRow, MoveRow, RowKind, kind_of
from rayal.campaign.settings import CampaignSettings
from rayal.campaign.team.index import LedgerIndex
from rayal.campaign.team.shares import at_work, share_out

_AT_A_TIME = 50
"""Someone who has run out takes at most this many rows in one move."""
_IN_REACH = 30
"""Someone whose page is open keeps so many rows, which they might answer before the page hears of a move."""


class _Held(NamedTuple):
    """An unanswered row, its holder, and the time since when they have had it."""

    id: str
    entry: Entry
    holder: str
    since: float


class Attendance(NamedTuple):
    """What a server knows of people's pages."""

    idle: Sequence[str]
    """The people who are waiting for rows."""
    present: Collection[str]
    """The voters whose pages are open."""
    last_seen: Mapping[str, float]
    """When each voter's page last made a request."""


def due_moves(index: LedgerIndex, settings: CampaignSettings, attendance: Attendance) -> list[MoveRow]:
    """Return the moves that should be made now."""
    people = at_work(settings, index.ledger)
    by_holder = _held_rows(index)
    if unowned := list(_dealt(by_holder.pop(UNSIGNED, []), people)):
        return unowned
    team = set(map(voter_of, people))
    movable: list[_Held] = []
    for holder in sorted(by_holder.keys() - index.ledger.retracted_voters):  # a retraction has offered its rows again
        rows = by_holder[holder]
        if holder in team:
            rows = _spare_rows(holder, rows, index, settings, attendance)
        movable += reversed(rows)
    return list(_handed_on(movable, [name for name in attendance.idle if name in people]))


def _held_rows(index: LedgerIndex) -> dict[str, list[_Held]]:
    """Return each voter's unanswered rows, in the order of their page. Check items are left out."""
    times = index.batch_times

    def page_order(identity: str) -> tuple[float, str]:
        return times[index.awaited[identity].issues[-1].batch], identity

    by_holder = defaultdict[str, list[_Held]](list)
    for identity in sorted(index.awaited, key=page_order):
        if kind_of(identity) is RowKind.CHECK:
            continue
        entry = index.awaited[identity]
        issue = entry.issues[-1]
        for holder in entry.awaited:
            since = next((move.time for move in reversed(issue.moves) if move.taker == holder), times[issue.batch])
            by_holder[holder].append(_Held(identity, entry, holder, since))
    return by_holder


def _spare_rows(
    holder: str, rows: Sequence[_Held], index: LedgerIndex, settings: CampaignSettings, attendance: Attendance
) -> list[_Held]:
    """Return the rows that a member of the team can lose: those held too long, or never opened."""
    if not settings.hold_hours:
        return []
    overdue_before = time.time() - settings.hold_hours * 3600
    if holder in attendance.present:
        return [row for row in rows[_IN_REACH:] if row.since < overdue_before]
    if _works_in_files(holder, index):
        return []
    last_seen = max(attendance.last_seen.get(holder, 0), index.last_answered[holder])
    return [row for row in rows if row.since < overdue_before or row.since > last_seen]


def _works_in_files(voter: str, index: LedgerIndex) -> bool:
    """Say whether the voter's latest answers came in a file. They may be at work, and would not see their rows go."""
    number = index.last_delivery.get(voter, 0)
    return number > 0 and not is_served(index.ledger.deliveries[number - 1])


def _dealt(rows: Sequence[_Held], people: Sequence[str]) -> Iterator[MoveRow]:
    """Deal the rows that were issued before there was a team as a round would, evenly within each arm."""
    arms = {row.id: str([draw.arm for draw in row.entry.draws]) for row in rows}
    dealt = [BatchRow(id=row.id, text=row.entry.text, suggestion=None) for row in rows]
    share_out(dealt, people, 0, "served", group=lambda row: arms[row["id"]])
    for row in dealt:
        yield from (MoveRow(id=row["id"], holder=UNSIGNED, taker=name) for name in row.get("annotators", ()))


def _handed_on(overdue: Sequence[_Held], takers: Sequence[str]) -> Iterator[MoveRow]:
    """Give each row to the taker who has fewest so far, and never to one who has answered it or has it already."""
    taken: dict[str, set[str]] = {name: set() for name in takers}
    for row in overdue:
        barred = {answer.voter for answer in row.entry.answers} | {*row.entry.issues[-1].annotators}
        with_room = [name for name in takers if len(taken[name]) < _AT_A_TIME]
        eligible = [name for name in with_room if voter_of(name) not in barred and row.id not in taken[name]]
        if eligible:
            taker = min(eligible, key=lambda name: len(taken[name]))
            taken[taker].add(row.id)
            yield MoveRow(id=row.id, holder=row.holder, taker=taker)
