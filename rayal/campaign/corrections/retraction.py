"""Take out a person's answers, or a delivery's, and offer the sentences that this leaves empty to others."""

import re
from collections.abc import Sequence
from typing import TypedDict

from rayal.campaign.labels import decisions
from rayal.campaign.labels.answer import voter_of
from rayal.campaign.labels.entry import Entry
from rayal.campaign.labels.ledger import Ledger, Retraction
from rayal.campaign.labels.rows import BatchKind, BatchRow, gaps_to_text
from rayal.campaign.log.events import Retracted
from rayal.campaign.log.store import Store
from rayal.campaign.rounds.batch_files import annotators_files
from rayal.campaign.rounds.publication import batch_url, publish, share_urls, unpublished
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
    if (annotator is None) == (delivery is None):
        raise InputError("Give either --annotator NAME or --delivery NUMBER. `rayal history` lists the deliveries.")
    settings, results = store.settings(), list[RetractResult]()

    def decide() -> Retracted | None:
        before, after = store.ledger(), store.ledger_at(len(store.history))
        retraction = _retraction(before, settings.team, annotator, delivery)
        decisions.retract(after, retraction)
        number, rows = len(after.retractions), _left_empty(before, after)
        results.append(_changes(before, after, len(rows), dry_run))
        if dry_run or retraction in before.retractions:
            return None
        name = BatchKind.REDO.batch_name(number)
        share_out(rows, at_work(settings, after), 0, name)
        sent = annotators_files(store.blobs, name, settings.batch_format, rows, settings.guideline_file) if rows else {}
        return Retracted(
            number=number, annotator=annotator, delivery=retraction.delivery, sentences_blob=store.blobs.put_json(rows),
            files=sent,
        )  # fmt: skip

    event = store.commit(decide)
    result = results[-1] | {"retraction": event.number if event else None}
    while not dry_run and (batch := unpublished(store, Retracted)):  # a killed run may have left one too
        publish(store, batch)
        result.update({"batch": batch_url(store, batch), "shares": share_urls(store, batch, settings.team)})
    return result


def _retraction(ledger: Ledger, team: Sequence[str], annotator: str | None, delivery: int | str | None) -> Retraction:
    if delivery is not None:
        return Retraction(None, _delivery_number(ledger, str(delivery)))
    if not (voter := voter_of(annotator)) or voter not in {*ledger.names, *map(voter_of, team)}:
        names = ", ".join(filter(None, ledger.names.values())) or "nobody"
        raise InputError(f"There is no annotator named {annotator!r}. Those with work here are: {names}.")
    return Retraction(voter, None)


def _delivery_number(ledger: Ledger, given: str) -> int:
    """A delivery is named by its number, or by a file that has its bytes or had its name."""
    rows = dict(enumerate(ledger.deliveries, 1))
    if re.fullmatch(r"\d{1,9}", given):
        found = [int(given)] if int(given) in rows else []
    else:
        name, digest = files.absolute(given), sha256(files.read(given)) if files.exists(given) else None
        alike = [number for number, row in rows.items() if row["sha256"] == digest]
        here = [number for number in alike or rows if rows[number]["name"] == name]
        found = here[-1:] or alike
    originals = sorted({rows[number].get("copy_of", number) for number in found})
    if len(originals) != 1:
        cause = (
            f"could be delivery {' or '.join(map(str, originals))}" if originals else "is no delivery of this campaign"
        )
        raise InputError(f"{given} {cause}. Give a number that `rayal history` lists.")
    return originals[0]


def _left_empty(before: Ledger, after: Ledger) -> list[BatchRow]:
    """The sentences that had an answer or were out, and now have no label and nobody working on them."""
    gone, rows = after.retracted_voters, []
    for entries, earlier in zip(after.parts.values(), before.parts.values(), strict=True):
        for identity, entry in entries.items():
            was = earlier[identity]
            had_one = was.state in ("labelled", "skipped") or {*was.awaited} - before.retracted_voters
            is_empty = entry.state not in ("labelled", "skipped") and not {*entry.awaited} - gone
            if entry.issue and had_one and is_empty:
                row = BatchRow(
                    id=identity,
                    text=entry.text,
                    suggestion=gaps_to_text(entry.issue.suggestion),
                    sureness=entry.issue.sureness,
                    stretch=entry.issue.stretch,
                )
                rows.append(row)
    return rows


def _changes(before: Ledger, after: Ledger, issued: int, dry_run: bool) -> RetractResult:
    def retracted(ledger: Ledger) -> int:
        return sum(answer.retracted and answer.issue >= 0 for entry in ledger.all_entries() for answer in entry.answers)

    def entries(ledger: Ledger) -> list[Entry]:
        return [entry for part in ledger.parts.values() for entry in part.values()]

    pairs = zip(entries(before), entries(after), strict=True)
    now = [new.label for old, new in pairs if old.answers != new.answers and old.label != new.label]
    return RetractResult(
        answers=retracted(after) - retracted(before), changed=len(now) - now.count(None), emptied=now.count(None),
        issued=issued, batch=None, shares={}, retraction=None, dry_run=dry_run,
    )  # fmt: skip
