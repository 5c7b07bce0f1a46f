"""Add the lead's own labels, of sentences that the campaign never issued.

They are stored as a revision, so `undo` takes them back.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field

from rayal.campaign.intake.inbox import printable
from rayal.campaign.intake.intake import IntakeResult
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.rows import RevisionRow, gaps_to_text
from rayal.campaign.log.events import Revised
from rayal.campaign.log.store import Store
from rayal.errors import InputError, RowError, bad_file
from rayal.formats.label_files import answers_in
from rayal.formats.labelled import by_row
from rayal.formats.reader import ReadOptions
from rayal.formats.text.pipe import to_pipe
from rayal.selection.held_out import HeldOut
from rayal.storage import files
from rayal.text.ids import sentence_id
from rayal.text.sentence import Sentence

log = logging.getLogger(__name__)

_SHOWN = 10
_ALREADY_HELD = RowError("the campaign has this sentence already", "`rayal revise` changes its label")
_STILL_OUT = RowError("this sentence is out with an annotator", "Leave out --add to take this in as its answer")
_HELD_OUT = RowError(
    "this holds a validation or test sentence, or a near-copy of one, which no model may learn",
    "Label another sentence with the same word",
)


@dataclass(frozen=True)
class _OwnLabel:
    """One of the lead's labels, and where it was read."""

    label: Sentence
    file: str
    line: int


@dataclass
class _Verdicts:
    """What becomes of the labels of one run."""

    new: dict[str, Sentence] = field(default_factory=dict)
    unchanged: int = 0
    refusals: list[tuple[_OwnLabel, RowError]] = field(default_factory=list)


def add_labels(store: Store, urls: Sequence[str], read_options: ReadOptions, dry_run: bool) -> IntakeResult:
    """Read the files, and record their labels for training."""
    contents = {url: files.read(url) for url in urls}
    labels = _read(contents, read_options)
    deliveries = [] if dry_run else [store.deliveries_folder.put(data) for data in contents.values()]
    return _reported(_record(store, labels, deliveries, dry_run), dry_run)


def add_label(store: Store, label: Sentence) -> bool:
    """Record one label that was typed on a page. Return False if the campaign had that very label already."""
    delivery = store.deliveries_folder.put(to_pipe(label).encode())
    verdicts = _record(store, [_OwnLabel(label, delivery, 1)], [delivery], dry_run=False)
    if verdicts.refusals:
        [(_, problem)] = verdicts.refusals
        raise InputError(f"It was not added, because {problem.cause}. {_HELD_OUT.remedy}.")
    return bool(verdicts.new)


def _record(store: Store, labels: Sequence[_OwnLabel], deliveries: list[str], dry_run: bool) -> _Verdicts:
    attempts: list[_Verdicts] = []

    def decide() -> Revised | None:
        ledger = store.ledger()
        verdicts = _judged(labels, ledger)
        attempts.append(verdicts)
        if dry_run or not verdicts.new:
            return None
        rows = [
            RevisionRow(id=identity, gaps=gaps_to_text(label.gaps), text=label.text)
            for identity, label in verdicts.new.items()
        ]
        return Revised(
            guideline=ledger.guidelines[ledger.guideline],
            deliveries=deliveries,
            labels_blob=store.blobs.put_json(rows),
            changed=0,
            added=len(rows),
        )

    store.commit(decide)
    return attempts[-1]


def _read(contents: dict[str, bytes], read_options: ReadOptions) -> list[_OwnLabel]:
    answers = list(answers_in(list(contents), read_options, contents.__getitem__))
    labels = []
    for place, label in by_row([answer for _, answer in answers]):
        file, (record, _) = answers[place]
        labels.append(_OwnLabel(label, file, record.line))
    return labels


def _judged(labels: Sequence[_OwnLabel], ledger: Ledger) -> _Verdicts:
    """Sort the labels into new, unchanged and refused. Of two labels for one sentence, the later stands."""
    held_out = HeldOut([entry.text for part in ("validation", "test") for entry in ledger.parts[part].values()])
    leaks = held_out.given_away_by([own_label.label.text for own_label in labels])
    stretches = ledger.stretches_by_row()
    verdicts = _Verdicts()
    for own_label, is_leak in zip(labels, leaks, strict=True):
        identity = sentence_id(own_label.label.text)
        entries = ledger.row(identity, stretches)
        not_added = [entry for entry in entries if not entry.is_added]
        if any(entry.label == own_label.label for entry in entries):
            verdicts.unchanged += 1
        elif not_added:
            verdicts.refusals.append((own_label, _STILL_OUT if not_added[0].awaited else _ALREADY_HELD))
        elif is_leak:
            verdicts.refusals.append((own_label, _HELD_OUT))
        else:
            verdicts.new[identity] = own_label.label
    return verdicts


def _refusal_note(own_label: _OwnLabel, problem: RowError) -> str:
    return printable(str(bad_file(own_label.file, problem.cause, problem.remedy, own_label.line)))


def _reported(verdicts: _Verdicts, dry_run: bool) -> IntakeResult:
    notes = [_refusal_note(own_label, problem) for own_label, problem in verdicts.refusals]
    for refusal in notes[:_SHOWN]:
        log.warning("%s", refusal)
    if len(verdicts.refusals) > _SHOWN:
        log.warning("More rows were rejected, which --json lists under `notes`")
    return IntakeResult(
        accepted=len(verdicts.new),
        unchanged=verdicts.unchanged,
        skipped=0,
        outranked=0,
        unissued=0,
        rejected=len(verdicts.refusals),
        unanswered=0,
        notes=notes,
        rejects=[],
        unreadable=[],
        dry_run=dry_run,
    )
