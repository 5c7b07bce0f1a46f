"""Get labels, models and batches out of a campaign, as of any round."""

import logging
from itertools import compress, takewhile
from typing import NotRequired, TypedDict

from rayal.campaign.labels.answer import GIVEN, LEAD
from rayal.campaign.labels.entry import Entry, labels_of
from rayal.campaign.labels.ledger import ARMS, PARTS, Ledger
from rayal.campaign.labels.rows import CHECK, BatchRow, gaps_to_text
from rayal.campaign.labels.ties import was_of
from rayal.campaign.labels.votes import labels_among
from rayal.campaign.log.events import Received, Selected
from rayal.campaign.log.store import Store
from rayal.campaign.model.trust import overlap_warning, staleness_warning
from rayal.campaign.rounds.batch_files import annotators_table
from rayal.campaign.rounds.cancellation import batch_of, round_number
from rayal.errors import InputError
from rayal.formats import FORMATS
from rayal.formats.names import batch_formats, label_formats, output_format
from rayal.formats.writer import batch_files, labels_file
from rayal.io import archives
from rayal.messages.wording import many
from rayal.stats.accuracy import Accuracy
from rayal.storage.outputs import check_output, publish
from rayal.text.ids import sentence_id
from rayal.text.packed import Packed
from rayal.text.seen import Seen

log = logging.getLogger(__name__)

SETS = ("training", "bought", "seed", "validation", "test", "answers", "pending")


class ExportResult(TypedDict):
    """What was written: so many sentences, or a model with its scores."""

    path: str
    sentences: NotRequired[int]
    arm: NotRequired[str]
    accuracy: NotRequired[Accuracy | None]
    word_f1: NotRequired[float]
    validation_f1: NotRequired[float]
    warnings: NotRequired[list[str]]


def end_of_round(store: Store, number: int | None) -> int:
    """A round ends with the last answers that came before the next was selected. Round 0 is the start."""
    if number is None:
        return len(store.history)
    starts = [1, *(logged.number for logged in store.history if isinstance(logged.event, Selected))]
    start = starts[number and round_number(store, number)]
    during = takewhile(lambda logged: not isinstance(logged.event, Selected), store.history[start:])
    answers = (at.number for at in during if isinstance(at.event, Received) and at.event.answers_blob)
    return max(answers, default=start)


def export_labels(
    store: Store, out: str, which: str, arm: str | None, commit: int, kind: str | None, overwrite: bool
) -> ExportResult:
    if which not in SETS:
        raise InputError(f"--set cannot be {which!r}: it should be one of {', '.join(SETS)}.")
    if arm and which not in ("training", "bought"):
        raise InputError(f"--arm does not go with --set {which}, which both arms share. Leave it out.")
    if which in ("answers", "pending"):
        return (_export_answers if which == "answers" else _export_pending)(
            store.ledger_at(commit), out, kind, overwrite
        )
    settled = output_format(out, kind, label_formats(), "--to")
    check_output(out, overwrite)
    ledger = store.ledger_at(commit)
    entries = _entries(ledger, which, arm)
    if which == "training":
        entries = _without_held_out(entries, ledger)
    unsettled = sum(bool(entry.unsettled(winner)) for entry in entries if (winner := entry.winner))
    if unsettled:
        log.warning(
            "%s a tied or unsure gap, which is unknown until `rayal disputes` settles it",
            many(unsettled, "label", "has"),
        )
    labels, stretches = labels_of(entries), ledger.stretches_by_row()
    was = [was_of(ledger.row(sentence_id(label.text), stretches), label.gaps) for label in labels]
    publish({out: labels_file(out, settled, labels, was)}, overwrite)
    return {"path": out, "sentences": len(labels)}


def _without_held_out(entries: list[Entry], ledger: Ledger) -> list[Entry]:
    """Leave out the labels that would give away a validation or test sentence, as the campaign's own model does."""
    held_out = Seen.of([label.text for label in ledger.labels("validation") + ledger.labels("test")])
    labelled = [entry for entry in entries if entry.label]
    is_leak = held_out.overlaps(Packed.of([entry.text for entry in labelled]))
    if is_leak.any():
        log.info(
            "%s partly in the validation or test set, and so left out. Find them with --set seed or --set bought",
            many(is_leak.sum(), "training label", "is"),
        )
    return list(compress(labelled, ~is_leak))


def _entries(ledger: Ledger, which: str, arm: str | None) -> list[Entry]:
    chosen = next((one for one in ARMS if one == arm), None)
    if which == "training":
        return ledger.common() + ledger.own(chosen) if chosen else ledger.training()
    if which == "bought" and chosen:
        return ledger.drawn(chosen)
    return [entry for part in PARTS if part == which for entry in ledger.parts[part].values()]


def _export_answers(ledger: Ledger, out: str, kind: str | None, overwrite: bool) -> ExportResult:
    """Each person's latest answer to each sentence, with their name and comment. Retracted ones are left out."""
    import pyarrow as pa

    from rayal.formats.tables.columns import label_rows
    from rayal.text.sentence import Sentence

    write = FORMATS[
        output_format(out, kind, [name for name in FORMATS if FORMATS[name].write_table], "--to")
    ].write_table
    check_output(out, overwrite)
    rows = []
    for identity, entry in ledger.all_issued():
        own = [
            answer
            for answer in entry.answers
            if answer.counts and answer.issue >= 0 and answer.voter not in (LEAD, GIVEN)
        ]
        for answer in {
            one.voter: one for one in [*(one for one in own if one.gaps is None), *labels_among(own)]
        }.values():
            label = (
                {"segmented": "skip"}
                if answer.as_typed is None
                else label_rows([Sentence(entry.text, answer.as_typed)], False)[0]
            )
            about = {
                "annotator": ledger.names[answer.voter],
                "comment": answer.comment,
                "batch": entry.issues[answer.issue].batch,
            }
            rows.append(label | {"id": identity.removeprefix(CHECK), "text": entry.text} | about)
    columns = ("id", "text", "segmented", "partial", "annotator", "comment", "batch")
    assert write is not None
    table = pa.table({name: pa.array([row.get(name) for row in rows], pa.string()) for name in columns})
    publish({out: archives.packed(out, write(table))}, overwrite)
    return {"path": out, "sentences": len(rows)}


def _export_pending(ledger: Ledger, out: str, kind: str | None, overwrite: bool) -> ExportResult:
    """The rows that are still out, as a batch. With a team, each names the person who has it."""
    rows = [
        BatchRow(
            id=identity.removeprefix(CHECK), text=entry.text, suggestion=gaps_to_text(entry.issues[-1].suggestion),
            stretch=entry.issues[-1].stretch, annotators=[ledger.names[voter] for voter in awaited if voter],
            batch=entry.issues[-1].batch,
        )
        for identity, entry in ledger.all_issued()
        if (awaited := [voter for voter in entry.awaited if voter not in ledger.retracted_voters])
    ]  # fmt: skip
    settled = output_format(out, kind, batch_formats(), "--to")
    check_output(out, overwrite)
    publish(batch_files(out, settled, table := annotators_table(rows, "pending")), overwrite)
    return {"path": out, "sentences": len(table)}


def export_model(store: Store, out: str, arm: str | None, commit: int, overwrite: bool) -> ExportResult:
    """The campaign's model, or an arm's, as it was trained on the labels of that commit.

    If there is none, it is the latest before them, with a warning.
    """
    check_output(out, overwrite)
    current = [
        one for one in store.evaluations if one.based_on > commit and not store.labels_changed(commit, one.based_on)
    ]
    earlier = [one for one in store.evaluations if one.based_on <= commit]
    is_stale = not earlier or store.labels_changed(earlier[-1].based_on, commit)
    evaluations = current[:1] if current and is_stale else earlier[-1:]
    points = [
        point for one in evaluations for point in (one.points if arm else [one.current]) if arm in (None, point.arm)
    ]
    if not points:
        raise InputError(f"{store.url}: no such model has been trained yet. Run `rayal round` first.")
    [best] = points
    publish({out: store.blobs.get(best.model_blob)}, overwrite)
    warnings = list(
        filter(None, [staleness_warning(store, evaluations[0], commit), overlap_warning(store, evaluations[0])])
    )
    for warning in warnings:
        log.warning(warning)
    return ExportResult(
        path=out,
        arm=best.arm,
        accuracy=store.accuracy_of(best),
        word_f1=best.word_f1,
        validation_f1=best.validation_f1,
        warnings=warnings,
    )


def export_batch(store: Store, out: str, number: int, overwrite: bool) -> ExportResult:
    """The annotators' files again, byte for byte."""
    check_output(out, overwrite)
    selected = batch_of(store, number)[1]
    if not out.endswith(ending := list(selected.files)[-1].removeprefix(selected.name)):
        raise InputError(f"{out}: that batch was issued as {ending}. End the name with that.")
    stem = out.removesuffix(ending)
    publish(
        {stem + name.removeprefix(selected.name): store.blobs.get(blob) for name, blob in selected.files.items()},
        overwrite,
    )
    return {"path": out, "sentences": selected.issued}
