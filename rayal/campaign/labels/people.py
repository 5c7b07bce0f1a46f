"""Each person's figures, as the tally counts and stores them."""

from collections import Counter
from collections.abc import Hashable
from typing import TypedDict

from rayal.campaign.labels.entry import Entry
from rayal.campaign.labels.ledger import Ledger


class Figures(TypedDict):
    """One person's work that has not been retracted, and how many of their rows are skips, retracted or still out."""

    rows: int
    code_points: int
    gaps: int
    skips: int
    retracted: int
    out: int


def count(ledger: Ledger, identity: str, entry: Entry, counts: Counter[tuple[Hashable, ...]]) -> None:
    """Add what one issued entry says about the people who answered it."""
    for number in range(len(entry.issues)):
        for voter in entry.answered_by(number):
            own = [one for one in entry.answers if (one.voter, one.issue) == (voter, number) and not one.retracted]
            counts["skips", voter] += bool(own) and all(answer.gaps is None for answer in own)


def summary(ledger: Ledger, counts: Counter[tuple[Hashable, ...]]) -> dict[str, Figures]:
    """Each person's figures, by name. Unsigned work is under the empty name."""
    return {
        name: Figures(
            rows=counts["work", "kept", voter, "sentences"],
            code_points=counts["work", "kept", voter, "code_points"],
            gaps=counts["work", "kept", voter, "gaps"],
            skips=counts["skips", voter],
            retracted=counts["work", "retracted", voter, "sentences"],
            out=counts["work", "out", voter, "sentences"],
        )
        for voter, name in sorted(ledger.names.items())
    }
