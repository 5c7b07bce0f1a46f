"""The ledger's totals. Each commit stores them, so that `status` and a waiting round read no labels."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from itertools import combinations
from typing import TypedDict, cast

from rayal.campaign.labels import effort, people
from rayal.campaign.labels.effort import Counts
from rayal.campaign.labels.entry import Entry, Issue, Prices
from rayal.campaign.labels.expiry import day_of
from rayal.campaign.labels.ledger import ARMS, PARTS, Ledger
from rayal.campaign.labels.rows import Part
from rayal.campaign.labels.votes import votes_of
from rayal.text.sentence import UNKNOWN
from rayal.text.stretches import row_of

_UNITS = ("sentences", "code_points", "gaps")


class Work(TypedDict):
    """An amount of annotators' work. A sentence counts once for each person and each time that it was sent out."""

    sentences: int
    code_points: int
    gaps: int


class ArmTally(TypedDict):
    """What an arm has drawn, and how many of those sentences are labelled or still out."""

    sentences: int
    code_points: int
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
    out_by_batch: dict[str, int]
    """The rows that are still out, second opinions and check items included."""
    spent: Work
    """What has been delivered, and what is still out."""
    delivered: Work
    retracted: Work
    """The part of what was delivered that has been retracted."""
    money: dict[str, float] | None
    """What the "kept", "retracted" and "out" work was issued at. It is None if no batch has had a price."""
    shared: int
    arms: dict[str, ArmTally]
    given: dict[str, int]
    """The labels in the seed, validation and test sets."""
    agreement: Agreement
    disputes: int
    rejected: int
    unissued: int
    regime: int
    guideline: str
    relabelling: int
    outdated: int
    changes: int
    cohorts: list[list[int]]
    """The training labels by age: a day, a round, and how many came then."""
    people: dict[str, people.Figures]
    effort: dict[str, list[int]]
    """The `effort.Sums` of "all" the delivered rows, and of those whose sentence each arm drew."""
    timings: dict[str, list[int]]
    """The sums from which the cost model is fitted."""


class Tallier:
    """Keeps a ledger's totals. After the first time, it counts again only the entries that have changed."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._stale = ledger, set[str]()
        self._counts: Counts | None = None
        ledger.watchers.append(self._take_out)

    def tally(self) -> Tally:
        ledger = self._ledger
        if self._counts is None:
            self._counts = Counter()
            self._stale = ledger.ids()
        guideline = ledger.guideline
        for identity in self._stale:
            _count(ledger, identity, guideline, self._counts)
        self._stale = set()
        return _summary(ledger, +self._counts)

    def _checks_of_row(self, row: str) -> list[str]:
        return [key for key in self._ledger.checks if row_of(key) == row]

    def _take_out(self, identity: str | None) -> None:
        if identity is None:
            self._counts = None
        elif self._counts is not None:
            entry = self._ledger.checked(identity)  # a check is marked against its sentence's label
            checks = self._checks_of_row(row_of(identity)) if entry and entry.answers else []
            for key in {identity, *checks} - self._stale:
                before: Counts = Counter()
                _count(self._ledger, key, self._ledger.guideline, before)
                self._counts.subtract(before)
                self._stale.add(key)


def _count(ledger: Ledger, identity: str, guideline: int, counts: Counts) -> None:
    for part, entries in ledger.parts.items():
        if entry := entries.get(identity):
            _count_label(entry, part, guideline, counts)
            if entry.issues:
                _count_state(entry, counts)
    if entry := ledger.issued(identity):
        _count_work(entry, ledger, counts)
        people.count(ledger, identity, entry, counts)
        effort.count(entry, [arm for arm in ARMS if entry.claims_by(arm)], counts)
        counts["relabelling",] += identity in ledger.relabels and bool(entry.awaited)


def _count_label(entry: Entry, part: Part, guideline: int, counts: Counts) -> None:
    if (winner := entry.winner) is None:
        return
    counts["labels", part] += 1
    counts["outdated",] += winner.guideline < guideline
    counts["disputes",] += bool(entry.unsettled(winner))
    counts["cohort", day_of(winner.time), winner.round] += part in ("seed", "bought")
    if (
        entry.issues
        and len(entry.answers) > 1
        and len(votes := [v.gaps or b"" for v in votes_of(entry.answers)[0]]) > 1
    ):
        counts["compared",] += 1
        counts["differing",] += len(set(votes)) > 1
        for first, second in combinations(votes, 2):
            known = [a == b for a, b in zip(first, second, strict=True) if UNKNOWN not in (a, b)]
            counts["gaps_agreed",] += sum(known)
            counts["gaps_compared",] += len(known)


def _count_state(entry: Entry, counts: Counts) -> None:
    state = entry.state
    counts["state", state] += 1
    if state == "pending":
        counts["pending", entry.issues[-1].round] += 1
    if state not in ("cancelled", "released"):
        claims = [(arm, claim) for arm in ARMS for claim in entry.claims_by(arm)]
        counts["shared",] += len({arm for arm, _ in claims}) > 1
        for arm, claim in claims:
            counts["arm", arm, "code_points"] += claim.shown
            counts["arm", arm, state] += not claim.continues


def _count_work(entry: Entry, ledger: Ledger, counts: Counts) -> None:
    def add(what: str, voter: str, issue: Issue) -> None:
        start, end = issue.stretch or (0, len(entry.text))
        for place, size in enumerate((1, entry.shown, end - start - 1)):
            counts["work", what, voter, _UNITS[place]] += size
            counts["priced", what, voter, issue.prices, place] += size

    for number, issue in enumerate(entry.issues):
        for voter in entry.answered_by(number):
            own = (answer for answer in entry.answers if (answer.voter, answer.issue) == (voter, number))
            add("retracted" if all(answer.retracted for answer in own) else "kept", voter, issue)
    for voter in entry.awaited:
        if not voter or voter not in ledger.retracted_voters:
            add("out", voter, entry.issues[-1])
            counts["out", entry.issues[-1].batch] += 1


def _money(ledger: Ledger, counts: Counts) -> dict[tuple[str, str], float]:
    """The price of each kind of work of each voter. The order of the sums does not depend on that of the commits."""
    money = defaultdict[tuple[str, str], float](float)
    for key in sorted((key for key in counts if key[0] == "priced"), key=repr):
        what, voter, prices, place = cast(tuple[str, str, Prices | None, int], key[1:])
        money[what, voter] += counts[key] * (prices or ledger.first_prices or (0, 0, 0))[place]
    return money


def _summary(ledger: Ledger, counts: Counts) -> Tally:
    def by(kind: str) -> dict[str, int]:
        return {str(key[1]): counts[key] for key in sorted(key for key in counts if key[0] == kind)}

    def work(*kinds: str) -> Work:
        totals = Counter[Hashable]()
        for key in counts:
            totals[key[-1]] += counts[key] if key[0] == "work" and key[1] in kinds else 0
        return Work(sentences=totals["sentences"], code_points=totals["code_points"], gaps=totals["gaps"])

    def arm_tally(arm: str) -> ArmTally:
        labelled, pending, skipped = (counts["arm", arm, state] for state in ("labelled", "pending", "skipped"))
        size = counts["arm", arm, "code_points"]
        return ArmTally(sentences=labelled + pending + skipped, code_points=size, labelled=labelled, pending=pending)

    agreed = counts["gaps_agreed",] / counts["gaps_compared",] if counts["gaps_compared",] else None
    money = _money(ledger, counts)
    sums = {kind: sum(own for (what, _), own in money.items() if what == kind) for kind in ("kept", "retracted", "out")}
    return Tally(
        labelled=counts["state", "labelled"],
        pending=counts["state", "pending"],
        skipped=counts["state", "skipped"],
        cancelled=counts["state", "cancelled"],
        pending_by_round=by("pending"),
        out_by_batch=by("out"),
        spent=work("kept", "retracted", "out"),
        delivered=work("kept", "retracted"),
        retracted=work("retracted"),
        money=sums if ledger.first_prices else None,
        shared=counts["shared",],
        arms={arm: arm_tally(arm) for arm in ARMS},
        given={part: counts["labels", part] for part in PARTS[:3]},
        agreement=Agreement(compared=counts["compared",], disputed=counts["differing",], gap_agreement=agreed),
        disputes=counts["disputes",],
        # A row with no known sentence matters only while it could be an answer that is missing.
        rejected=len(ledger.rejected) + (sum(ledger.unmatched.values()) if by("out") else 0),
        unissued=len(ledger.unissued),
        regime=ledger.regime,
        guideline=ledger.guidelines[ledger.guideline],
        relabelling=counts["relabelling",],
        outdated=counts["outdated",],
        changes=ledger.changes,
        cohorts=sorted([*cast(tuple[int, int], key[1:]), counts[key]] for key in counts if key[0] == "cohort"),
        people=people.summary(ledger, counts, money),
        effort={part: effort.sums(counts, "part", part) for part in ("all", *ARMS)},
        timings=effort.timings(counts),
    )
