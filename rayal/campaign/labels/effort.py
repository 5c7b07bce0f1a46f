"""What answers took of their annotators: the text shown, the corrections made, and the time."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypedDict

from rayal.campaign.labels.answer import GIVEN, LEAD, Answer
from rayal.campaign.labels.entry import Entry, Issue
from rayal.stats import cost
from rayal.text.sentence import BREAK, NO_BREAK, UNKNOWN

Counts = Counter[tuple[Hashable, ...]]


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
    """Each piece of work on an entry, in order of arrival. A person's later answer to it replaces their earlier one."""
    grouped: dict[tuple[str, int], list[Answer]] = {}
    for answer in entry.answers:
        if 0 <= answer.issue < len(entry.issues) and answer.voter not in (LEAD, GIVEN):
            grouped.setdefault((answer.voter, answer.issue), []).append(answer)
    for (voter, number), own in grouped.items():
        kept = [answer for answer in own if not answer.retracted]
        labels = [gaps for answer in kept or own if (gaps := answer.as_typed) is not None]
        yield WorkedRow(
            voter=voter,
            shown=entry.shown,
            corrections=corrections(labels[-1], entry.issues[number]) if labels else 0,
            seconds=max((answer.seconds for answer in kept or own if answer.seconds is not None), default=None),
            skipped=not labels,
            retracted=not kept,
        )


def corrections(gaps: bytes, issue: Issue) -> int:
    """Count the gaps that were asked about and differ from the suggestion, or the breaks if there was none.

    An edge of a stretch that is said to cut a word is one more.
    """
    start, end = issue.stretch or (0, len(gaps) + 1)
    own, suggested = gaps[start : end - 1], (issue.suggestion or b"")[start : end - 1]
    edges = (at for at in (start - 1, end - 1) if 0 <= at < len(gaps) and gaps[at] == NO_BREAK)
    cut_words = sum(not issue.suggestion or issue.suggestion[at] != NO_BREAK for at in edges)
    if not suggested:
        return cut_words + own.count(BREAK)
    if UNKNOWN not in own and UNKNOWN not in suggested:
        return cut_words + (int.from_bytes(own) ^ int.from_bytes(suggested)).bit_count()
    return cut_words + sum(a == BREAK if b == UNKNOWN else a != b for a, b in zip(own, suggested, strict=True))


def count(entry: Entry, arms: Sequence[str], counts: Counts) -> None:
    """Add an entry's rows to the sums of the campaign, of these arms and of each person, and to the timings."""
    for row in rows_of(entry):
        milliseconds, sizes = round(1000 * (row.seconds or 0)), (1, row.shown, row.corrections)
        owners = [("part", part) for part in ("all", *arms)] + [("person", row.voter)] * (not row.retracted)
        for place, value in enumerate((*sizes, milliseconds, *(sizes if row.seconds is None else ()))):
            for owner in owners:
                counts["effort", *owner, place] += value
        if row.seconds is not None and not (row.skipped or row.retracted):
            pace, terms = cost.timing(row.shown, row.corrections, milliseconds)
            for place, value in enumerate(terms):
                counts["timing", pace, place] += value


def sums(counts: Counts, kind: str, owner: str) -> list[int]:
    """The `Sums` of a "person", or of a "part" of the campaign, which is an arm or "all"."""
    return [counts["effort", kind, owner, place] for place in range(len(Sums._fields))]


def timings(counts: Counts) -> dict[str, list[int]]:
    """The sums from which the cost model is fitted, by pace."""
    places = range(len(cost.timing(0, 0, 0)[1]))
    paces = sorted({key[1] for key in counts if key[0] == "timing"}, key=str)
    return {str(pace): [counts["timing", pace, place] for place in places] for pace in paces}


def cost_model(stored: Mapping[str, Sequence[int]]) -> cost.CostModel:
    """The cost model that a tally's timings give."""
    return cost.fit({int(pace): own for pace, own in stored.items()})


def effort(stored: Sequence[int], model: cost.CostModel) -> Effort:
    """Turn a tally's `Sums` into hours."""
    own = Sums(*stored)
    recorded = own.milliseconds / 1000
    return Effort(
        rows=own.rows,
        code_points=own.shown,
        corrections=own.corrections,
        hours=(recorded + model.seconds(own.untimed_rows, own.untimed_shown, own.untimed_corrections)) / 3600,
        recorded_hours=recorded / 3600,
        timed=1 - own.untimed_rows / own.rows if own.rows else None,
    )


def timing_note(timed: float | None, fitted_to: float) -> str:
    """Say where a number of hours comes from, given the share of rows timed and the rows behind the cost model."""
    if timed == 1:
        return "Every row was timed."
    basis = "from those times" if fitted_to else "from assumed speeds"
    if not timed:
        return f"No row was timed, so the hours are estimated {basis}."
    return f"{min(max(timed, 0.01), 0.99):.0%} of rows were timed, and the rest are estimated {basis}."
