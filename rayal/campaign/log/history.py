"""A campaign's commits, in words."""

from datetime import UTC, datetime
from itertools import islice
from typing import NotRequired, TypedDict

from rayal.campaign.labels.rows import DeliveryRow
from rayal.campaign.log import events
from rayal.campaign.log.store import Store
from rayal.messages.wording import many


class DeliverySummary(TypedDict):
    """One file that was taken in. `rayal retract --delivery` takes its number."""

    delivery: int
    name: str
    summary: str


class CommitSummary(TypedDict):
    """One commit: its number, its time in UTC, its kind of event, and what it did."""

    commit: int
    time: str
    type: str
    summary: str
    deliveries: NotRequired[list[DeliverySummary]]


class History(TypedDict):
    """Every commit, oldest first."""

    commits: list[CommitSummary]


def history(store: Store) -> History:
    rows: list[CommitSummary] = []
    revisions = 0
    numbered_deliveries = enumerate(store.deliveries(), 1)
    for logged in store.history:
        event = logged.event
        revisions += isinstance(event, events.Revised)
        when = datetime.fromtimestamp(logged.time, UTC).isoformat(timespec="seconds")
        row = CommitSummary(commit=logged.number, time=when, type=event.type, summary=_summary(event, revisions))
        if isinstance(event, events.Received):
            count = len(event.deliveries(store.blobs.get_json))
            deliveries = [_delivery(number, delivery) for number, delivery in islice(numbered_deliveries, count)]
            summary = "; ".join(map("delivery {delivery}, {name}: {summary}".format_map, deliveries))
            row.update({"type": "delivered", "summary": summary or "the inbox was tidied", "deliveries": deliveries})
        rows.append(row)
    return {"commits": rows}


def _delivery(number: int, row: DeliveryRow) -> DeliverySummary:
    counts = ", ".join(f"{count:,} {key}" for key, count in row["counts"].items() if count)
    summary = "unreadable" if row["error"] and not counts else counts or "empty"
    copy = f" (a copy of delivery {row['copy_of']})" if "copy_of" in row else ""
    return DeliverySummary(delivery=number, name=row["name"], summary=summary + copy)


def _summary(event: events.Event, revisions: int) -> str:
    match event:
        case events.Selected():
            return f"round {event.round}: {event.issued:,} issued, {event.credited:,} credited"
        case events.SetsOrdered():
            return f"{event.issued:,} issued for the seed, validation and test sets"
        case events.Taught():
            return "the student was kept" if event.kept else "the student was no better, and was left out"
        case events.Published():
            return event.batch
        case events.Retracted():
            return f"retraction {event.number}: {event.annotator or f'delivery {event.delivery}'}"
        case events.Reinstated():
            return f"retraction {event.retraction}"
        case events.Reassigned():
            return f"{many(event.moved, 'row')} passed to other people"
        case events.Cancelled():
            return f"{'relabel batch' if event.relabel else 'round'} {event.round}"
        case events.Priced():
            return "the work that had no price took the first prices that were set"
        case events.Finished():
            return event.reason
        case events.WordsWanted():
            return f"the next batch is to ask about {', '.join(event.words)}"
        case events.Revised() if event.added:
            return f"revision {revisions}: {many(event.added, 'label')} added"
        case events.Revised():
            return f"revision {revisions}, guideline {event.guideline}: {event.changed:,} changed"
        case events.Undone():
            return f"revision {event.revision}"
        case events.RulingsUndone():
            return f"delivery {event.delivery}"
        case events.Requeued():
            return f"relabel batch {event.number}"
        case events.Reevaluated():
            return event.evaluations[0].model
    return ""
