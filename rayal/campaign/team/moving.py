"""Decide which rows pass to other people: those given to nobody, and those that have been held too long."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from rayal.campaign.intake.spool import SERVED
from rayal.campaign.labels.answer import UNSIGNED, voter_of
from rayal.campaign.labels.entry import Entry
from rayal.campaign.labels.rows import CHECK, BatchRow, MoveRow
from rayal.campaign.settings import CampaignSettings
from rayal.campaign.team.index import LedgerIndex
from rayal.campaign.team.sharing import at_work, share_out

_AT_A_TIME = 50
_IN_REACH = 30
"""Someone whose page is open keeps so many rows, which they might answer before the page hears of a move."""


class _Held(NamedTuple):
    id: str
    entry: Entry
    holder: str
    since: float


def due_moves(
    index: LedgerIndex, settings: CampaignSettings, idle: Sequence[str], present: Collection[str]
) -> list[MoveRow]:
    """`idle` names the people who are waiting for rows, and `present` has the voters whose pages are open."""
    ledger, times = index.ledger, index.batch_times
    people, retracted = at_work(settings, ledger), ledger.retracted_voters
    held = defaultdict[str, list[_Held]](list)
    for identity, entry in sorted(index.awaited.items()):
        for holder in () if identity.startswith(CHECK) else entry.awaited:
            issue = entry.issues[-1]
            since = next((move.time for move in reversed(issue.moves) if move.taker == holder), times[issue.batch])
            held[holder].append(_Held(identity, entry, holder, since))
    if unowned := list(_dealt(held.pop(UNSIGNED, []), people)):
        return unowned
    team, overdue = set(map(voter_of, people)), list[_Held]()
    in_files = _working_in_files(index) - {*present}
    limit = time.time() - settings.hold_hours * 3600 if settings.hold_hours else 0
    for holder in sorted(held.keys() - retracted):  # a retraction has offered those rows again itself
        rows = sorted(held[holder], key=lambda row: (times[row.entry.issues[-1].batch], row.id))
        if holder in team and holder in in_files:
            continue
        if holder in team:
            rows = [row for row in rows[_IN_REACH if holder in present else 0 :] if row.since < limit]
        overdue += reversed(rows)
    return list(_handed_on(overdue, [name for name in idle if name in people]))


def _working_in_files(index: LedgerIndex) -> set[str]:
    """The voters whose latest answers came in a file. They may be at work on their rows, and would not see them go."""
    latest, deliveries = index.last_delivery, index.ledger.deliveries
    return {voter for voter, n in latest.items() if n and not deliveries[n - 1]["name"].startswith(SERVED)}


def _dealt(rows: Sequence[_Held], people: Sequence[str]) -> Iterator[MoveRow]:
    """Rows that were issued before there was a team are dealt as a round would deal them, evenly within each arm."""
    arms = {row.id: str([draw.arm for draw in row.entry.draws]) for row in rows}
    dealt = [BatchRow(id=row.id, text=row.entry.text, suggestion=None) for row in rows]
    share_out(dealt, people, 0, "served", group=lambda row: arms[row["id"]])
    for row in dealt:
        yield from (MoveRow(id=row["id"], holder=UNSIGNED, taker=name) for name in row.get("annotators", ()))


def _handed_on(overdue: Sequence[_Held], takers: Sequence[str]) -> Iterator[MoveRow]:
    """Each row goes to the taker who has fewest so far, and never to one who has answered it or has it already."""
    taken: dict[str, set[str]] = {name: set() for name in takers}
    for row in overdue:
        barred = {answer.voter for answer in row.entry.answers} | {*row.entry.issues[-1].annotators}
        free = (name for name, own in taken.items() if len(own) < _AT_A_TIME and row.id not in own)
        if taker := min((n for n in free if voter_of(n) not in barred), key=lambda n: len(taken[n]), default=None):
            taken[taker].add(row.id)
            yield MoveRow(id=row.id, holder=row.holder, taker=taker)
