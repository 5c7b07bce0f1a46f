"""After a partial revision, issue the old labels that are likeliest to change."""

from typing import Any

from rayal.campaign.guidelines.changes import chances_of_change
from rayal.campaign.labels.entry import Entry
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.log.events import Published, Requeued, gaps_to_text
from rayal.campaign.log.lease import leased
from rayal.campaign.log.store import Store
from rayal.campaign.rounds.issuing import annotators_files
from rayal.campaign.rounds.round import write_batch
from rayal.errors import InputError
from rayal.formats import FORMATS
from rayal.text.sentence import Sentence


def relabel(store: Store, n: int, dry_run: bool) -> dict[str, Any]:
    if n < 1:
        raise InputError("-n must be at least 1.")
    if dry_run:
        return _summary(_queue(store.ledger(), n), None) | {"dry_run": True}
    settings = store.settings()
    with leased(store.path("leases"), settings.lease_seconds) as lease:
        if lease is None:
            return _summary([], None) | {"status": "busy"}

        def decide() -> Requeued | None:
            if _unpublished(store) or not (rows := _queue(store.ledger(), n)):
                return None
            number = len(list(store.events(Requeued))) + 1
            rows = [row | {"id": f"r{number}-{row['id']}"} for row in rows]
            kind = settings.batch_format if FORMATS[settings.batch_format].batch_has_ids else "csv"
            named = annotators_files(store.blobs, f"relabel-{number:04}", kind, rows)
            return Requeued(number=number, sentences_blob=store.blobs.put_json(rows), files=named)

        store.commit(decide)
        if (event := _unpublished(store)) is None or not lease.is_held():
            return _summary([], None)
        write_batch(store, event.files)
        store.commit(lambda: Published(round=event.number, relabel=True) if _unpublished(store) else None)
    return _summary(store.blobs.get_json(event.sentences_blob), store.path("batches", list(event.files)[-1]))


def _summary(rows: list[dict[str, Any]], batch: str | None) -> dict[str, Any]:
    expected = sum(row["chance"] for row in rows)
    return {
        "status": "selected" if rows else "finished",
        "batch": batch,
        "issued": len(rows),
        "expected_changes": expected,
        "dry_run": False,
    }


def _unpublished(store: Store) -> Requeued | None:
    published = {event.round for event in store.events(Published) if event.relabel}
    return next((event for event in store.events(Requeued) if event.number not in published), None)


def _queue(ledger: Ledger, n: int) -> list[dict[str, Any]]:
    if not ledger.guideline:
        raise InputError("No guideline has been revised. Run `rayal revise` on a sample of the labels first.")
    asked = {
        key.partition("-")[2]
        for key, e in ledger.relabels.items()
        if e.issue and e.issue.guideline == ledger.guideline and e.state != "released"
    }
    pairs, old = [], {}
    for key, entry in (item for part in ledger.parts.values() for item in part.items()):
        if (label := entry.label) is None:
            continue
        if not ledger.is_outdated(entry):
            if before := Entry(entry.text, answers=[a for a in entry.answers if a.guideline < ledger.guideline]).label:
                pairs.append((before, label))
        elif key not in asked and not label.is_partial:
            old[key] = label
    if not old:
        return []
    if all(before == after for before, after in pairs):
        raise InputError(
            "No label has changed under this guideline, so there is nothing to learn from. Revise some first."
        )
    ranked = sorted(zip(-chances_of_change(pairs, list(old.values())), old, strict=True))[:n]
    return [_row(key, old[key], -float(chance)) for chance, key in ranked]


def _row(key: str, label: Sentence, chance: float) -> dict[str, Any]:
    return {"id": key, "text": label.text, "suggestion": gaps_to_text(label.gaps), "chance": chance}
