"""The ledger's totals. Each commit stores them, so that `status` and a waiting round read no labels."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from itertools import combinations
from typing import TypedDict, cast

from rayal.campaign.labels import effort, people
from rayal.campaign.labels.answer import UNSIGNED
from rayal.campaign.labels.effort import Counts
from rayal.campaign.labels.entry import Entry, Issue, Prices
from rayal.campaign.labels.expiry import day_of
from rayal.campaign.labels.ledger import ARMS, PARTS, Ledger
from rayal.campaign.labels.rows import Part
from rayal.campaign.labels.votes import votes_of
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
        self._ledger = ledger
        self._counts: Counts | None = None
        """None means that every entry must be counted."""
        self._stale: set[str] = set()
        """The ids of the entries that are not in the counts."""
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
        return _summary(ledger, +self._counts)  # the plus drops the counts that are zero

    def _take_out(self, identity: str | None) -> None:
        """Subtract an entry from the counts before it changes. The next tally adds it again."""
        if identity is None:
            self._counts = None
        elif self._counts is not None:
            for key in {identity, *self._checks_marked_by(identity)} - self._stale:
                before: Counts = Counter()
                _count(self._ledger, key, self._ledger.guideline, before)
                self._counts.subtract(before)
                self._stale.add(key)

    def _checks_marked_by(self, identity: str) -> list[str]:
        """Return the ids of the check items that are marked against this sentence's label, and so change with it."""
        entry = self._ledger.checked(identity)
        if not (entry and entry.answers):
            return []
        row = row_of(identity)
        return [key for key in self._ledger.checks if row_of(key) == row]


def _count(ledger: Ledger, identity: str, guideline: int, counts: Counts) -> None:
    """Add all that the ledger has under one id to the counts."""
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
    if entry.issues and len(entry.answers) > 1:
        _count_agreement(entry, counts)


def _count_agreement(entry: Entry, counts: Counts) -> None:
    votes, _ = votes_of(entry.answers)
    cuts = [vote.gaps or b"" for vote in votes]
    if len(cuts) < 2:
        return
    counts["compared",] += 1
    counts["differing",] += len(set(cuts)) > 1
    for first, second in combinations(cuts, 2):
        compared, differing = people.compare(first, second)
        counts["gaps_agreed",] += compared - differing
        counts["gaps_compared",] += compared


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
    """Count each person's work on each issue once, by its fate: "kept", "retracted" or still "out"."""

    def add(fate: str, voter: str, issue: Issue) -> None:
        start, end = issue.stretch or (0, len(entry.text))
        for place, size in enumerate((1, entry.shown, end - start - 1)):  # in the order of the units and the prices
            counts["work", fate, voter, _UNITS[place]] += size
            counts["priced", fate, voter, issue.prices, place] += size

    for (voter, number), answers in entry.work().items():
        if number < len(entry.issues):
            is_retracted = all(answer.retracted for answer in answers)
            add("retracted" if is_retracted else "kept", voter, entry.issues[number])
    for voter in entry.awaited:
        if voter == UNSIGNED or voter not in ledger.retracted_voters:
            add("out", voter, entry.issues[-1])
            counts["out", entry.issues[-1].batch] += 1


def _money(ledger: Ledger, counts: Counts) -> dict[tuple[str, str], float]:
    """Return the price of the work, by fate and voter. The keys are sorted, so that rounding is always the same."""
    money = defaultdict[tuple[str, str], float](float)
    for key in sorted((key for key in counts if key[0] == "priced"), key=repr):
        fate, voter, prices, place = cast(tuple[str, str, Prices | None, int], key[1:])
        prices = prices or ledger.first_prices or (0, 0, 0)
        money[fate, voter] += counts[key] * prices[place]
    return money


def _breakdown(counts: Counts, name: str) -> dict[str, int]:
    """Return the counts whose keys are this name and one thing more, by that thing."""
    keys = sorted(key for key in counts if key[0] == name)
    return {str(key[1]): counts[key] for key in keys}


def _work(counts: Counts, *fates: str) -> Work:
    by_unit = Counter[Hashable]()
    for key, size in counts.items():
        if key[0] == "work" and key[1] in fates:
            by_unit[key[-1]] += size
    return Work(sentences=by_unit["sentences"], code_points=by_unit["code_points"], gaps=by_unit["gaps"])


def _arm_tally(counts: Counts, arm: str) -> ArmTally:
    labelled = counts["arm", arm, "labelled"]
    pending = counts["arm", arm, "pending"]
    sentences = labelled + pending + counts["arm", arm, "skipped"]
    return ArmTally(
        sentences=sentences, code_points=counts["arm", arm, "code_points"], labelled=labelled, pending=pending
    )


def _agreement(counts: Counts) -> Agreement:
    gaps = counts["gaps_compared",]
    share = counts["gaps_agreed",] / gaps if gaps else None
    return Agreement(compared=counts["compared",], disputed=counts["differing",], gap_agreement=share)


def _summary(ledger: Ledger, counts: Counts) -> Tally:
    money = _money(ledger, counts)
    money_by_fate: dict[str, float] = {"kept": 0, "retracted": 0, "out": 0}
    for (fate, _), amount in money.items():
        money_by_fate[fate] += amount
    out_by_batch = _breakdown(counts, "out")
    # A rejected row with no known sentence matters only while it could be an answer that is missing.
    unmatched = sum(ledger.unmatched.values()) if out_by_batch else 0
    return Tally(
        labelled=counts["state", "labelled"],
        pending=counts["state", "pending"],
        skipped=counts["state", "skipped"],
        cancelled=counts["state", "cancelled"],
        pending_by_round=_breakdown(counts, "pending"),
        out_by_batch=out_by_batch,
        spent=_work(counts, "kept", "retracted", "out"),
        delivered=_work(counts, "kept", "retracted"),
        retracted=_work(counts, "retracted"),
        money=money_by_fate if ledger.first_prices else None,
        shared=counts["shared",],
        arms={arm: _arm_tally(counts, arm) for arm in ARMS},
        given={part: counts["labels", part] for part in PARTS if part != "bought"},
        agreement=_agreement(counts),
        disputes=counts["disputes",],
        rejected=len(ledger.rejected) + unmatched,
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
