"""After a partial revision, issue the old labels that are likeliest to change."""

from typing import Literal, TypedDict

from rayal.campaign import budget, settings_file
from rayal.campaign.corrections.changes import chances_of_change
from rayal.campaign.labels.entry import Entry
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.rows import BatchKind, RelabelRow, gaps_to_text, sentence_of
from rayal.campaign.log.events import Requeued
from rayal.campaign.log.store import Store
from rayal.campaign.rounds.batch_files import annotators_files, rows_to_send
from rayal.campaign.rounds.publication import BusyError, batch_url, issue_batch, unpublished
from rayal.campaign.team.shares import at_work, share_out
from rayal.errors import InputError, bad_file
from rayal.formats import FORMATS
from rayal.text.sentence import Sentence
from rayal.text.stretches import Stretch, only, part_of


class RelabelResult(TypedDict):
    """The relabel batch that was issued, and how many of its labels are expected to change."""

    status: Literal["selected", "finished", "busy"]
    batch: str | None
    issued: int
    expected_changes: float
    dry_run: bool


def relabel(store: Store, n: int, dry_run: bool) -> RelabelResult:
    if n < 1:
        raise InputError("-n must be at least 1.")
    if dry_run:
        return _result(_queue(store.ledger(), n), None) | {"dry_run": True}
    settings = store.settings()

    def decide() -> Requeued | None:
        if unpublished(store, Requeued) or not (rows := _queue(store.ledger(), n)):
            return None
        number = len(list(store.events(Requeued))) + 1
        rows = [row | {"id": f"r{number}-{row['id']}"} for row in rows]
        kind = settings.batch_format if FORMATS[settings.batch_format].batch_has_ids else "csv"
        name = BatchKind.RELABEL.batch_name(number)
        if not (rows := rows[: budget.affordable(len(rows), lambda size: rows[:size], settings, store.tally)]):
            raise bad_file(store.path(settings_file.FILE), "the budget is spent", "Raise `budget` to relabel")
        share_out(rows, at_work(settings, store.ledger()), 0, name)
        named = annotators_files(store.blobs, name, kind, rows_to_send(store.ledger(), rows), settings.guideline_file)
        return Requeued(number=number, sentences_blob=store.blobs.put_json(rows), files=named)

    try:
        batch = issue_batch(store, Requeued, settings.lease_seconds, lambda _: store.commit(decide))
    except BusyError:
        return _result([], None) | {"status": "busy"}
    return _result(store.blobs.get_json(batch.sentences_blob), batch_url(store, batch)) if batch else _result([], None)


def _result(rows: list[RelabelRow], batch: str | None) -> RelabelResult:
    expected = sum(row["chance"] for row in rows)
    status: Literal["selected", "finished"] = "selected" if rows else "finished"
    return RelabelResult(status=status, batch=batch, issued=len(rows), expected_changes=expected, dry_run=False)


def _queue(ledger: Ledger, n: int) -> list[RelabelRow]:
    if not ledger.guideline:
        raise InputError("No guideline has been revised. Run `rayal revise` on a sample of the labels first.")
    name = ledger.guidelines[ledger.guideline]
    requested = {
        sentence_of(key)
        for key, entry in ledger.relabels.items()
        if entry.issues[-1].follows == name
        and ({*entry.awaited} - ledger.retracted_voters or any(not answer.retracted for answer in entry.answers))
    }
    pairs, old = [], {}
    for key, entry in (item for part in ledger.parts.values() for item in part.items()):
        if (label := entry.label) is None:
            continue
        if not ledger.is_outdated(entry):
            if before := Entry(entry.text, answers=[a for a in entry.answers if a.guideline < ledger.guideline]).label:
                pairs.append((before, label))
        elif key not in requested and (part := _askable(entry, label)):
            old[key] = label, part
    if not old:
        return []
    if all(before == after for before, after in pairs):
        raise InputError(
            "No label has changed under this guideline, so there is nothing to learn from. Revise some first."
        )
    chances = chances_of_change(pairs, [part_of(label, part) for label, part in old.values()])
    return [_row(key, *old[key], -float(chance)) for chance, key in sorted(zip(-chances, old, strict=True))[:n]]


def _askable(entry: Entry, label: Sentence) -> Stretch | None:
    """The whole row, or else the stretch that was bought, if the label knows all of its gaps and no others."""
    if not label.is_partial:
        return 0, len(label.text)
    part = entry.asked
    return part if label == only(label, part) and not part_of(label, part).is_partial else None


def _row(key: str, label: Sentence, part: Stretch, chance: float) -> RelabelRow:
    row = RelabelRow(id=key, text=label.text, suggestion=gaps_to_text(label.gaps), chance=chance)
    return row | {"stretch": part} if label.is_partial else row
