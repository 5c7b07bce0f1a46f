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
    """The rows in an order that depends only on their texts, their stretches and the salt."""

    def place(row: BatchRow) -> bytes:
        return hashlib.sha256(f"{salt} {row['text']}{stretch_in(row.get('id')) or ''}".encode()).digest()

    return sorted(rows, key=place)


def at_work(settings: CampaignSettings, ledger: Ledger) -> list[str]:
    """The team, without anyone who has been retracted."""
    return [name for name in settings.team if voter_of(name) not in ledger.retracted_voters]


def takers(settings: CampaignSettings, ledger: Ledger, tally: Tally, rows: int | None) -> list[str]:
    """Those at work. Given the size of a batch, only those who do not hold more than a share of it already."""
    people = at_work(settings, ledger)
    held = {voter_of(name): figures["out"] for name, figures in tally["people"].items()}
    free = [name for name in people if rows is None or held.get(voter_of(name), 0) <= rows / len(people)]
    return free or sorted(people, key=lambda name: held[voter_of(name)])[:1]


def share_out(
    rows: Sequence[R], people: Sequence[str], overlap: float, batch: str, group: Callable[[R], str] = lambda _: ""
) -> None:
    """Set each row's annotators. Each group is dealt evenly, so that nobody's habits favour one arm."""
    if not people:
        return
    dealt = sorted(shuffled(rows, f"{batch} deal"), key=group)
    count, first = len(people), hashlib.sha256(batch.encode()).digest()[0]
    for place, row in enumerate(dealt, first):
        row["annotators"] = [people[place % count]]
    doubled = round(overlap * len(rows)) if count > 1 else 0
    # Whole turns of the deal are doubled, spread along it, and each pairs people at another distance.
    wanted = math.ceil(doubled / count)
    turns = max(len(dealt) // count, wanted)
    for number in range(doubled):
        turn, seat = divmod(number, count)
        place = (2 * turn + 1) * turns // (2 * wanted) * count + seat
        dealt[place]["annotators"].append(people[(first + place + 1 + (first + turn) % (count - 1)) % count])
