"""A campaign's commits, in words."""

from datetime import UTC, datetime
from typing import TypedDict

from rayal.campaign.log import events
from rayal.campaign.log.store import Store


class CommitSummary(TypedDict):
    """One commit: its number, its time in UTC, its kind of event, and what it did."""

    commit: int
    time: str
    type: str
    summary: str


class History(TypedDict):
    """Every commit, oldest first."""

    commits: list[CommitSummary]


def history(store: Store) -> History:
    rows: list[CommitSummary] = []
    revisions = 0
    for logged in store.history:
        revisions += isinstance(logged.event, events.Revised)
        when = datetime.fromtimestamp(logged.time, UTC).isoformat(timespec="seconds")
        rows.append(
            {
                "commit": logged.number,
                "time": when,
                "type": logged.event.type,
                "summary": _summary(logged.event, revisions),
            }
        )
    return {"commits": rows}


def _summary(event: events.Event, revisions: int) -> str:
    match event:
        case events.Selected():
            return f"round {event.round}: {event.issued:,} issued, {event.credited:,} credited"
        case events.Published() | events.Cancelled():
            return f"{'relabel batch' if event.relabel else 'round'} {event.round}"
        case events.Delivered():
            counts = ", ".join(f"{count:,} {key}" for key, count in event.counts.items() if count)
            return f"{event.name}: {'unreadable' if event.error else counts}"
        case events.Finished():
            return event.reason
        case events.Revised():
            return f"revision {revisions}, guideline {event.guideline}: {event.changed:,} changed"
        case events.Undone():
            return f"revision {event.revision}"
        case events.Requeued():
            return f"relabel batch {event.number}"
        case events.Reevaluated():
            return event.evaluations[0].model
    return ""
