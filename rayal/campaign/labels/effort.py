"""What answers took of their annotators: the text shown, the corrections made, and the time."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypedDict

from rayal.campaign.labels.entry import Entry, Issue, edge_gaps
from rayal.stats import cost
from rayal.text.sentence import BREAK, NO_BREAK, UNKNOWN

Counts = Counter[tuple[Hashable, ...]]
"""Running totals over entries. A key starts with the name of what is counted, and the rest says of whom or what."""


class WorkedRow(NamedTuple):
    """One person's work on one issue of a sentence. `seconds` is None if it was not timed."""

    voter: str
    shown: int
    corrections: int
    seconds: float | None
    skipped: bool
    retracted: bool


class Sums(NamedTuple):
    """The totals of some rows, as the tally stores them. The last three are what the cost model has to fill in."""

    rows: int
    shown: int
    corrections: int
    milliseconds: int
    untimed_rows: int
    untimed_shown: int
    untimed_corrections: int


class Effort(TypedDict):
    """What some delivered rows took. `hours` is the recorded time, plus the cost model's for the untimed rows."""

    rows: int
    code_points: int
    corrections: int
    hours: float
    recorded_hours: float
    timed: float | None
    """The share of the rows that were timed, or None if there are no rows."""


def rows_of(entry: Entry) -> Iterator[WorkedRow]:
    """Yield each piece of work on an entry, in order of arrival. Only a person's latest label of an issue counts."""
    for (voter, issue), all_answers in entry.work().items():
        if issue >= len(entry.issues):
            continue
        kept = [answer for answer in all_answers if not answer.retracted]
        answers = kept or all_answers
        labels = [answer.as_typed for answer in answers if answer.as_typed is not None]
        yield WorkedRow(
            voter=voter,
            shown=entry.shown,
            corrections=corrections(labels[-1], entry.issues[issue]) if labels else 0,
            seconds=max((answer.seconds for answer in answers if answer.seconds is not None), default=None),
            skipped=not labels,
            retracted=not kept,
        )


def corrections(gaps: bytes, issue: Issue) -> int:
    """Count the gaps that were asked about and differ from the suggestion, or the breaks if there was none.

    An edge of a stretch that is said to cut a word is one more.
    """
    start, end = issue.stretch or (0, len(gaps) + 1)
    joined_edges = [edge for edge in edge_gaps((start, end), len(gaps)) if gaps[edge] == NO_BREAK]
    edge_changes = sum(not issue.suggestion or issue.suggestion[edge] != NO_BREAK for edge in joined_edges)
    suggested = (issue.suggestion or b"")[start : end - 1]
    return edge_changes + _changes(gaps[start : end - 1], suggested)


def _changes(answered: bytes, suggested: bytes) -> int:
    """Count the gaps that had to be changed. Where nothing was suggested, each break is one."""
    if not suggested:
        return answered.count(BREAK)
    if UNKNOWN not in answered and UNKNOWN not in suggested:
        return differing_gaps(answered, suggested)
    pairs = zip(answered, suggested, strict=True)
    return sum(gap == BREAK if suggestion == UNKNOWN else gap != suggestion for gap, suggestion in pairs)


def differing_gaps(first: bytes, second: bytes) -> int:
    """Count where two labels differ, if neither has an unknown gap. Each gap is then one bit, which is quick."""
    return (int.from_bytes(first) ^ int.from_bytes(second)).bit_count()


def count(entry: Entry, arms: Sequence[str], counts: Counts) -> None:
    """Add an entry's rows to the sums of the campaign, of these arms and of each person, and to the timings."""
    for row in rows_of(entry):
        milliseconds = round(1000 * (row.seconds or 0))
        sizes = (1, row.shown, row.corrections)
        untimed_sizes = sizes if row.seconds is None else ()
        owners = [("part", part) for part in ("all", *arms)]
        if not row.retracted:
            owners.append(("person", row.voter))
        for place, value in enumerate((*sizes, milliseconds, *untimed_sizes)):  # in the order of `Sums`
            for owner in owners:
                counts["effort", *owner, place] += value
        shows_pace = row.seconds is not None and not (row.skipped or row.retracted)
        if shows_pace:
            pace, terms = cost.timing(row.shown, row.corrections, milliseconds)
            for place, value in enumerate(terms):
                counts["timing", pace, place] += value


def sums(counts: Counts, kind: str, owner: str) -> list[int]:
    """Return the `Sums` of a "person", or of a "part" of the campaign, which is an arm or "all"."""
    return [counts["effort", kind, owner, place] for place in range(len(Sums._fields))]


def timings(counts: Counts) -> dict[str, list[int]]:
    """Return the sums from which the cost model is fitted, by pace."""
    places = range(len(cost.timing(0, 0, 0)[1]))
    paces = sorted({key[1] for key in counts if key[0] == "timing"}, key=str)
    return {str(pace): [counts["timing", pace, place] for place in places] for pace in paces}


def cost_model(stored: Mapping[str, Sequence[int]]) -> cost.CostModel:
    """Return the cost model that a tally's timings give."""
    return cost.fit({int(pace): terms for pace, terms in stored.items()})


def effort(stored: Sequence[int], model: cost.CostModel) -> Effort:
    """Turn a tally's `Sums` into hours."""
    totals = Sums(*stored)
    recorded = totals.milliseconds / 1000
    estimated = model.seconds(totals.untimed_rows, totals.untimed_shown, totals.untimed_corrections)
    return Effort(
        rows=totals.rows,
        code_points=totals.shown,
        corrections=totals.corrections,
        hours=(recorded + estimated) / 3600,
        recorded_hours=recorded / 3600,
        timed=1 - totals.untimed_rows / totals.rows if totals.rows else None,
    )


def timing_note(timed: float | None, fitted_to: float) -> str:
    """Say where a number of hours comes from, given the share of rows timed and the rows behind the cost model."""
    if timed == 1:
        return "Every row was timed."
    basis = "from those times" if fitted_to else "from assumed speeds"
    if not timed:
        return f"No row was timed, so the hours are estimated {basis}."
    return f"{min(max(timed, 0.01), 0.99):.0%} of rows were timed, and the rest are estimated {basis}."
