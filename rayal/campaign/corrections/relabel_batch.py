"""After a partial revision, issue the old labels that are likeliest to change."""

from dataclasses import replace
from typing import Literal, TypedDict

from rayal.campaign import budget, settings_file
from rayal.campaign.corrections.changes import chances_of_change
from rayal.campaign.labels.entry import Entry
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.rows import BatchKind, RelabelRow, gaps_to_text, relabel_id, sentence_of
from rayal.campaign.log.events import Requeued
from rayal.campaign.log.store import Store
from rayal.campaign.rounds.batch_files import annotators_files, rows_to_send
from rayal.campaign.rounds.publication import BusyError, batch_url, issue_batch, unpublished
from rayal.campaign.settings import CampaignSettings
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
    """Issue up to `n` labels of an earlier guideline, to be checked against the present one."""
    if n < 1:
        raise InputError("-n must be at least 1.")
    if dry_run:
        return _result(_queue(store.ledger(), n), None) | {"dry_run": True}
    settings = store.settings()

    def decide() -> Requeued | None:
        if unpublished(store, Requeued):  # a killed run left it, and it is published in place of a new one
            return None
        rows = _queue(store.ledger(), n)
        return _batch_of(store, settings, rows) if rows else None

    try:
        batch = issue_batch(store, Requeued, settings.lease_seconds, lambda _: store.commit(decide))
    except BusyError:
        return _result([], None) | {"status": "busy"}
    if batch is None:
        return _result([], None)
    return _result(store.blobs.get_json(batch.sentences_blob), batch_url(store, batch))


def _batch_of(store: Store, settings: CampaignSettings, queue: list[RelabelRow]) -> Requeued:
    """Return the event that issues as many of these rows as the budget covers."""
    number = len(list(store.events(Requeued))) + 1
    name = BatchKind.RELABEL.batch_name(number)
    requests = [row | {"id": relabel_id(number, row["id"])} for row in queue]
    rows = requests[: budget.affordable(len(requests), lambda size: requests[:size], settings, store.tally)]
    if not rows:
        raise bad_file(store.path(settings_file.FILE), "the budget is spent", "Raise `budget` to relabel")
    share_out(rows, at_work(settings, store.ledger()), 0, name)
    # Without its id, an unchanged label could not be told from an old file that was sent again.
    kind = settings.batch_format if FORMATS[settings.batch_format].batch_has_ids else "csv"
    files = annotators_files(store.blobs, name, kind, rows_to_send(store.ledger(), rows), settings.guideline_file)
    return Requeued(number=number, sentences_blob=store.blobs.put_json(rows), files=files)


def _result(rows: list[RelabelRow], batch: str | None) -> RelabelResult:
    expected = sum(row["chance"] for row in rows)
    status: Literal["selected", "finished"] = "selected" if rows else "finished"
    return RelabelResult(status=status, batch=batch, issued=len(rows), expected_changes=expected, dry_run=False)


def _queue(ledger: Ledger, n: int) -> list[RelabelRow]:
    """Return the `n` outdated labels that are likeliest to change, judging by those that have been revised."""
    if not ledger.guideline:
        raise InputError("No guideline has been revised. Run `rayal revise` on a sample of the labels first.")
    outdated = _outdated(ledger)
    if not outdated:
        return []
    revised = _revised(ledger)
    if all(before == after for before, after in revised):
        raise InputError(
            "No label has changed under this guideline, so there is nothing to learn from. Revise some first."
        )
    chances = chances_of_change(revised, [part_of(label, part) for label, part in outdated.values()])
    chance_of = dict(zip(outdated, map(float, chances), strict=True))
    likeliest = sorted(outdated, key=lambda identity: (-chance_of[identity], identity))[:n]
    return [_row(identity, *outdated[identity], chance_of[identity]) for identity in likeliest]


def _outdated(ledger: Ledger) -> dict[str, tuple[Sentence, Stretch]]:
    """Return each label of an earlier guideline that can still be asked about, with the part to ask about."""
    requested = _requested(ledger)
    outdated = {}
    for entries in ledger.parts.values():
        for identity, entry in entries.items():
            is_due = ledger.is_outdated(entry) and identity not in requested
            if is_due and (label := entry.label) and (part := _askable(entry, label)):
                outdated[identity] = label, part
    return outdated


def _requested(ledger: Ledger) -> set[str]:
    """Return the sentences whose relabelling under this guideline is out, or has been paid for."""
    guideline = ledger.guidelines[ledger.guideline]
    requested = set()
    for identity, request in ledger.relabels.items():
        is_out = bool(set(request.awaited) - ledger.retracted_voters)
        is_answered = any(not answer.retracted for answer in request.answers)
        if request.issues[-1].follows == guideline and (is_out or is_answered):
            requested.add(sentence_of(identity))
    return requested


def _revised(ledger: Ledger) -> list[tuple[Sentence, Sentence]]:
    """Return the earlier and the present label of each sentence that has been labelled again under this guideline."""
    guideline = ledger.guideline
    pairs = []
    for entries in ledger.parts.values():
        for entry in entries.values():
            if (label := entry.label) and not ledger.is_outdated(entry):
                old_answers = [answer for answer in entry.answers if answer.guideline < guideline]
                if old_label := replace(entry, answers=old_answers).label:
                    pairs.append((old_label, label))
    return pairs


def _askable(entry: Entry, label: Sentence) -> Stretch | None:
    """Return the whole row, or else the stretch that was bought, if the label knows all its gaps and no others."""
    if not label.is_partial:
        return 0, len(label.text)
    part = entry.asked
    return part if label == only(label, part) and not part_of(label, part).is_partial else None


def _row(key: str, label: Sentence, part: Stretch, chance: float) -> RelabelRow:
    row = RelabelRow(id=key, text=label.text, suggestion=gaps_to_text(label.gaps), chance=chance)
    return row | {"stretch": part} if label.is_partial else row
