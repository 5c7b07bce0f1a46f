"""Share a batch out among a team: who gets which sentence, and which go to two people."""

import hashlib
import math
from collections.abc import Callable, Sequence
from typing import TypeVar

from rayal.campaign.labels.answer import voter_of
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.rows import BatchRow
from rayal.campaign.labels.tally import Tally
from rayal.campaign.settings import CampaignSettings
from rayal.text.stretches import stretch_in

R = TypeVar("R", bound=BatchRow)


def shuffled(rows: Sequence[R], salt: str) -> list[R]:
    """Return the rows in an order that depends only on their texts, their stretches and the salt."""

    def place(row: BatchRow) -> bytes:
        return hashlib.sha256(f"{salt} {row['text']}{stretch_in(row.get('id')) or ''}".encode()).digest()

    return sorted(rows, key=place)


def at_work(settings: CampaignSettings, ledger: Ledger) -> list[str]:
    """Return the team, without anyone who has been retracted."""
    return [name for name in settings.team if voter_of(name) not in ledger.retracted_voters]


def takers(settings: CampaignSettings, ledger: Ledger, tally: Tally, rows: int | None) -> list[str]:
    """Return who gets a share of a batch of so many rows: those at work who do not hold more than a share already.

    If everyone does, it is the one who holds least. With no size, it is everyone at work.
    """
    people = at_work(settings, ledger)
    if rows is None:
        return people
    rows_out = {voter_of(name): figures["out"] for name, figures in tally["people"].items()}
    free = [name for name in people if rows_out.get(voter_of(name), 0) <= rows / len(people)]
    return free or sorted(people, key=lambda name: rows_out[voter_of(name)])[:1]


def share_out(
    rows: Sequence[R], people: Sequence[str], overlap: float, batch: str, group: Callable[[R], str] = lambda _: ""
) -> None:
    """Set each row's annotators. Each group is dealt evenly, so that nobody's habits favour one arm."""
    if not people:
        return
    dealt = sorted(shuffled(rows, f"{batch} deal"), key=group)
    first_seat = hashlib.sha256(batch.encode()).digest()[0]  # so that the odd rows do not always go to one person
    for place, row in enumerate(dealt, first_seat):
        row["annotators"] = [people[place % len(people)]]
    if len(people) > 1:
        _add_second_opinions(dealt, people, first_seat, round(overlap * len(rows)))


def _add_second_opinions(dealt: Sequence[BatchRow], people: Sequence[str], first_seat: int, count: int) -> None:
    """Give this many of the dealt rows to a second person too.

    A turn of the deal gives everyone one row. Whole turns are doubled, so the load stays even. They are spread
    along the deal, and each pairs people who sit another distance apart, so that every two share some rows.
    """
    seats = len(people)
    doubled_turns = math.ceil(count / seats)
    all_turns = max(len(dealt) // seats, doubled_turns)
    for number in range(count):
        nth_doubled, seat = divmod(number, seats)
        turn = (2 * nth_doubled + 1) * all_turns // (2 * doubled_turns)  # the middle of its part of the deal
        place = turn * seats + seat
        distance = 1 + (first_seat + nth_doubled) % (seats - 1)
        dealt[place]["annotators"].append(people[(first_seat + place + distance) % seats])
