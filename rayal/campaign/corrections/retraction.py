"""Take out a person's answers, or a delivery's, and offer the sentences that this leaves empty to others."""

import re
from collections.abc import Iterator, Sequence
from typing import TypedDict

from rayal.campaign.labels import decisions
from rayal.campaign.labels.answer import NO_ISSUE, voter_of
from rayal.campaign.labels.entry import Entry
from rayal.campaign.labels.ledger import Ledger, Retraction
from rayal.campaign.labels.rows import BatchKind, BatchRow, DeliveryRow, gaps_to_text
from rayal.campaign.log.events import Retracted
from rayal.campaign.log.store import Store
from rayal.campaign.rounds.batch_files import annotators_files
from rayal.campaign.rounds.publication import batch_url, publish, share_urls, unpublished
from rayal.campaign.settings import CampaignSettings
from rayal.campaign.team.shares import at_work, share_out
from rayal.errors import InputError
from rayal.storage import files
from rayal.storage.blobs import sha256


class RetractResult(TypedDict):
    """What a retraction changes. `retraction` is its number, or None if nothing was stored."""

    answers: int
    changed: int
    """The labels that other people's answers now decide differently."""
    emptied: int
    """The labels that are lost."""
    issued: int
    """The sentences that are offered to others: the emptied ones, and any that the person had not answered."""
    batch: str | None
    shares: dict[str, str]
    retraction: int | None
    dry_run: bool


def retract(store: Store, annotator: str | None, delivery: int | str | None, dry_run: bool) -> RetractResult:
    """Retract a person or a delivery, and publish the redo batch if any sentence needs one."""
    if (annotator is None) == (delivery is None):
        raise InputError("Give either --annotator NAME or --delivery NUMBER. `rayal history` lists the deliveries.")
    settings = store.settings()
    attempts: list[RetractResult] = []

    def decide() -> Retracted | None:
        before = store.ledger()
        retraction = _retraction(before, settings.team, annotator, delivery)
        after = store.ledger_at(len(store.history))  # a copy, on which the retraction is tried
        decisions.retract(after, retraction)
        rows = _left_empty(before, after)
        attempts.append(_changes(before, after, len(rows), dry_run))
        if dry_run or retraction in before.retractions:
            return None
        redo_files = _redo_files(store, settings, after, rows)
        return Retracted(
            number=len(after.retractions),
            annotator=annotator,
            delivery=retraction.delivery,
            sentences_blob=store.blobs.put_json(rows),
            files=redo_files,
        )

    event = store.commit(decide)
    result = attempts[-1]
    result["retraction"] = event.number if event else None
    while not dry_run and (batch := unpublished(store, Retracted)):  # a killed run may have left one too
        publish(store, batch)
        result["batch"] = batch_url(store, batch)
        result["shares"] = share_urls(store, batch, settings.team)
    return result


def _redo_files(store: Store, settings: CampaignSettings, after: Ledger, rows: list[BatchRow]) -> dict[str, str]:
    """Share the rows out among those who are still at work, and store their files."""
    if not rows:
        return {}
    name = BatchKind.REDO.batch_name(len(after.retractions))
    share_out(rows, at_work(settings, after), 0, name)
    return annotators_files(store.blobs, name, settings.batch_format, rows, settings.guideline_file)


def _retraction(ledger: Ledger, team: Sequence[str], annotator: str | None, delivery: int | str | None) -> Retraction:
    if delivery is not None:
        return Retraction(None, _delivery_number(ledger, str(delivery)))
    if not (voter := voter_of(annotator)) or voter not in {*ledger.names, *map(voter_of, team)}:
        names = ", ".join(filter(None, ledger.names.values())) or "nobody"
        raise InputError(f"There is no annotator named {annotator!r}. Those with work here are: {names}.")
    return Retraction(voter, None)


def _delivery_number(ledger: Ledger, name: str) -> int:
    """Return the one delivery that the user's number or file stands for. A copy stands for its original."""
    deliveries = dict(enumerate(ledger.deliveries, 1))
    if re.fullmatch(r"\d{1,9}", name):
        numbers = [int(name)] if int(name) in deliveries else []
    else:
        numbers = _deliveries_of_file(deliveries, name)
    originals = sorted({deliveries[number].get("copy_of", number) for number in numbers})
    if len(originals) == 1:
        return originals[0]
    cause = f"could be delivery {' or '.join(map(str, originals))}" if originals else "is no delivery of this campaign"
    raise InputError(f"{name} {cause}. Give a number that `rayal history` lists.")


def _deliveries_of_file(deliveries: dict[int, DeliveryRow], url: str) -> list[int]:
    """Return the deliveries that had this file's bytes, or else its name. The latest that had both comes alone."""
    digest = sha256(files.read(url)) if files.exists(url) else None
    name = files.absolute(url)
    same_bytes = [number for number, row in deliveries.items() if row["sha256"] == digest]
    same_name = [number for number in same_bytes or deliveries if deliveries[number]["name"] == name]
    return same_name[-1:] or same_bytes


def _entry_pairs(before: Ledger, after: Ledger) -> Iterator[tuple[str, Entry, Entry]]:
    """Yield each sentence's id, with its entry before the retraction and after it."""
    for part, entries in after.parts.items():
        for identity, entry in entries.items():
            yield identity, before.parts[part][identity], entry


def _left_empty(before: Ledger, after: Ledger) -> list[BatchRow]:
    """Return the sentences that had an answer or were out, and now have no label and nobody working on them."""
    rows = []
    for identity, old, new in _entry_pairs(before, after):
        if (issue := new.issue) and _is_covered(old, before) and not _is_covered(new, after):
            suggestion = gaps_to_text(issue.suggestion)
            rows.append(
                BatchRow(
                    id=identity, text=new.text, suggestion=suggestion, sureness=issue.sureness, stretch=issue.stretch
                )
            )
    return rows


def _is_covered(entry: Entry, ledger: Ledger) -> bool:
    """Whether the entry has been answered, or is out with someone who is still at work."""
    return entry.state in ("labelled", "skipped") or bool(set(entry.awaited) - ledger.retracted_voters)


def _changes(before: Ledger, after: Ledger, issued: int, dry_run: bool) -> RetractResult:
    touched = ((old, new) for _, old, new in _entry_pairs(before, after) if old.answers != new.answers)
    new_labels = [new.label for old, new in touched if old.label != new.label]
    emptied = new_labels.count(None)
    return RetractResult(
        answers=_retracted_answers(after) - _retracted_answers(before),
        changed=len(new_labels) - emptied,
        emptied=emptied,
        issued=issued,
        batch=None,
        shares={},
        retraction=None,
        dry_run=dry_run,
    )


def _retracted_answers(ledger: Ledger) -> int:
    answers = (answer for entry in ledger.all_entries() for answer in entry.answers)
    return sum(answer.retracted and answer.issue != NO_ISSUE for answer in answers)
