"""The ledger's totals. Each commit stores them, so that `status` and a waiting round read no labels."""

from collections import Counter
from itertools import combinations
from typing import TypedDict

from rayal.campaign.labels.expiry import day_of
from rayal.campaign.labels.ledger import ARMS, PARTS, Ledger
from rayal.text.sentence import UNKNOWN


class Size(TypedDict):
    """An amount of text."""

    sentences: int
    code_points: int


class ArmTally(Size):
    """What counts against an arm's budget, and how many of those sentences are labelled or still out."""

    labelled: int
    pending: int


class Agreement(TypedDict):
    """Of the sentences with two votes or more, how many differ, and the share of gaps on which two votes agree."""

    compared: int
    disputed: int
    gap_agreement: float | None


class Tally(TypedDict):
    """The totals after a commit. A cancelled sentence costs nothing unless its answer comes; a skipped one does."""

    labelled: int
    pending: int
    skipped: int
    cancelled: int
    pending_by_round: dict[str, int]
    spent: Size
    shared: int
    arms: dict[str, ArmTally]
    given: dict[str, int]
    agreement: Agreement
    regime: int
    guideline: str
    relabelling: int
    outdated: int
    cohorts: list[list[int]]
    """The training labels by age: a day, a round, and how many came then."""


def tally(ledger: Ledger) -> Tally:
    states, pending, shared = Counter[str](), Counter[str](), 0
    arms: dict[str, ArmTally] = {arm: ArmTally(sentences=0, code_points=0, labelled=0, pending=0) for arm in ARMS}
    spent = Size(sentences=0, code_points=0)
    for entry in ledger.bought.values():
        state = entry.state
        states[state] += 1
        if state == "pending" and entry.issue:
            pending[str(entry.issue.round)] += 1
        if state not in ("cancelled", "released"):
            claims = [arms[arm] for arm in ARMS if entry.draw_by(arm)]
            shared += len(claims) > 1
            for size in (spent, *claims):
                size["sentences"] += 1
                size["code_points"] += len(entry.text)
            for claim in claims:
                claim["labelled"] += state == "labelled"
                claim["pending"] += state == "pending"
    outdated, cohorts = _ages(ledger)
    return Tally(
        labelled=states["labelled"],
        pending=states["pending"],
        skipped=states["skipped"],
        cancelled=states["cancelled"],
        pending_by_round=dict(pending),
        spent=spent,
        shared=shared,
        arms=arms,
        given={part: len(ledger.parts[part]) for part in PARTS[:3]},
        agreement=_agreement(ledger),
        regime=ledger.regime,
        guideline=ledger.guidelines[ledger.guideline],
        relabelling=sum(entry.state == "pending" for entry in ledger.relabels.values()),
        outdated=outdated,
        cohorts=cohorts,
    )


def _ages(ledger: Ledger) -> tuple[int, list[list[int]]]:
    guideline, outdated, cohorts = ledger.guideline, 0, Counter[tuple[int, int]]()
    for part, entries in ledger.parts.items():
        for entry in entries.values():
            if winner := entry.winner:
                outdated += winner.guideline < guideline
                cohorts[day_of(winner.time), winner.round] += part in ("seed", "bought")
    return outdated, [[*when, count] for when, count in cohorts.items() if count]


def _agreement(ledger: Ledger) -> Agreement:
    compared = disputed = same = gaps = 0
    for entry in ledger.bought.values():
        if len(entry.answers) > 1 and len(votes := [vote.gaps or b"" for vote in entry.votes()]) > 1:
            compared += 1
            disputed += len(set(votes)) > 1
            for first, second in combinations(votes, 2):
                known = [a == b for a, b in zip(first, second, strict=True) if UNKNOWN not in (a, b)]
                same, gaps = same + sum(known), gaps + len(known)
    return Agreement(compared=compared, disputed=disputed, gap_agreement=same / gaps if gaps else None)
