"""Get labels, models and batches out of a campaign, as of any round."""

import logging
from itertools import compress, takewhile
from typing import NotRequired, TypedDict

from rayal.campaign.labels.answer import REMARKS, Answer
from rayal.campaign.labels.entry import Entry, labels_of
from rayal.campaign.labels.ledger import ARMS, PARTS, Ledger
from rayal.campaign.labels.rows import CHECK, BatchRow, gaps_to_text
from rayal.campaign.labels.ties import was_of
from rayal.campaign.labels.votes import labels_among
from rayal.campaign.log.events import Evaluation, Point, Received, Selected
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
from rayal.text.sentence import Sentence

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
    """Return the commit of the last answers that came before the next round was selected.

    Round 0 is the start, and None is now.
    """
    if number is None:
        return len(store.history)
    starts = [1, *(logged.number for logged in store.history if isinstance(logged.event, Selected))]
    start = starts[round_number(store, number) if number else 0]
    during = takewhile(lambda logged: not isinstance(logged.event, Selected), store.history[start:])
    answers = (logged.number for logged in during if isinstance(logged.event, Received) and logged.event.answers_blob)
    return max(answers, default=start)


def export_labels(
    store: Store, out: str, which: str, arm: str | None, commit: int, kind: str | None, overwrite: bool
) -> ExportResult:
    """Write one of `SETS` as it was after this commit, in the format `kind` or else in that of the name `out`."""
    if which not in SETS:
        raise InputError(f"--set cannot be {which!r}: it should be one of {', '.join(SETS)}.")
    if arm and which not in ("training", "bought"):
        raise InputError(f"--arm does not go with --set {which}, which both arms share. Leave it out.")
    if which == "answers":
        return _export_answers(store.ledger_at(commit), out, kind, overwrite)
    if which == "pending":
        return _export_pending(store.ledger_at(commit), out, kind, overwrite)
    kind = output_format(out, kind, label_formats(), "--to")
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
    labels = labels_of(entries)
    stretches = ledger.stretches_by_row()
    was = [was_of(ledger.row(sentence_id(label.text), stretches), label.gaps) for label in labels]
    publish({out: labels_file(out, kind, labels, was)}, overwrite)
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
    chosen = next((known for known in ARMS if known == arm), None)
    if which == "training":
        return ledger.common() + ledger.own(chosen) if chosen else ledger.training()
    if which == "bought" and chosen:
        return ledger.drawn(chosen)
    return [entry for part in PARTS if part == which for entry in ledger.parts[part].values()]


def _export_answers(ledger: Ledger, out: str, kind: str | None, overwrite: bool) -> ExportResult:
    """Write each person's latest answer to each sentence, with their name and remarks. Retracted ones are left out."""
    import pyarrow as pa

    writers = {name: write for name in FORMATS if (write := FORMATS[name].write_table)}
    write = writers[output_format(out, kind, writers, "--to")]
    check_output(out, overwrite)
    rows = [
        _answer_row(ledger, identity, entry, answer)
        for identity, entry in ledger.all_issued()
        for answer in _latest_answers(entry)
    ]
    columns = ("id", "text", "segmented", "partial", "annotator", *REMARKS, "batch")
    table = pa.table({name: pa.array([row.get(name) for row in rows], pa.string()) for name in columns})
    publish({out: archives.packed(out, write(table))}, overwrite)
    return {"path": out, "sentences": len(rows)}


def _latest_answers(entry: Entry) -> list[Answer]:
    """Return each annotator's latest label of the entry, or their skip if no label of theirs stands."""
    answers = [answer for answer in entry.answers if answer.counts and answer.is_work]
    skips = [answer for answer in answers if answer.gaps is None]
    by_voter = {answer.voter: answer for answer in skips + labels_among(answers)}
    return list(by_voter.values())


def _answer_row(ledger: Ledger, identity: str, entry: Entry, answer: Answer) -> dict[str, object]:
    from rayal.formats.tables.columns import label_rows

    gaps = answer.as_typed
    label = {"segmented": "skip"} if gaps is None else label_rows([Sentence(entry.text, gaps)], False)[0]
    return {
        **label,
        "id": identity.removeprefix(CHECK),
        "text": entry.text,
        "annotator": ledger.names[answer.voter],
        "batch": entry.issues[answer.issue].batch,
        **{name: getattr(answer, name) for name in REMARKS},
    }


def _export_pending(ledger: Ledger, out: str, kind: str | None, overwrite: bool) -> ExportResult:
    """Write the rows that are still out, as a batch. With a team, each names the person who has it."""
    kind = output_format(out, kind, batch_formats(), "--to")
    check_output(out, overwrite)
    retracted = ledger.retracted_voters
    rows = []
    for identity, entry in ledger.all_issued():
        if awaited := [voter for voter in entry.awaited if voter not in retracted]:
            issue = entry.issues[-1]
            row = BatchRow(
                id=identity.removeprefix(CHECK),
                text=entry.text,
                suggestion=gaps_to_text(issue.suggestion),
                stretch=issue.stretch,
                annotators=[ledger.names[voter] for voter in awaited if voter],
                batch=issue.batch,
            )
            rows.append(row)
    table = annotators_table(rows, "pending")
    publish(batch_files(out, kind, table), overwrite)
    return {"path": out, "sentences": len(table)}


def export_model(store: Store, out: str, arm: str | None, commit: int, overwrite: bool) -> ExportResult:
    """Write the campaign's model, or an arm's, as it was trained on the labels of that commit.

    If there is none, it is the latest before them, with a warning.
    """
    check_output(out, overwrite)
    evaluation = _evaluation_at(store, commit)
    point = _point_of(evaluation, arm) if evaluation else None
    if not (evaluation and point):
        raise InputError(f"{store.url}: no such model has been trained yet. Run `rayal round` first.")
    publish({out: store.blobs.get(point.model_blob)}, overwrite)
    warnings = list(filter(None, [staleness_warning(store, evaluation, commit), overlap_warning(store, evaluation)]))
    for warning in warnings:
        log.warning(warning)
    return ExportResult(
        path=out,
        arm=point.arm,
        accuracy=store.accuracy_of(point),
        word_f1=point.word_f1,
        validation_f1=point.validation_f1,
        warnings=warnings,
    )


def _evaluation_at(store: Store, commit: int) -> Evaluation | None:
    """Return the evaluation whose labels were those of this commit, or else the latest before it."""
    earlier = [evaluation for evaluation in store.evaluations if evaluation.based_on <= commit]
    if earlier and not store.labels_changed(earlier[-1].based_on, commit):
        return earlier[-1]
    for evaluation in store.evaluations:
        if evaluation.based_on > commit and not store.labels_changed(commit, evaluation.based_on):
            return evaluation
    return earlier[-1] if earlier else None


def _point_of(evaluation: Evaluation, arm: str | None) -> Point | None:
    if not arm:
        return evaluation.current
    return next((point for point in evaluation.points if point.arm == arm), None)


def export_batch(store: Store, out: str, number: int, overwrite: bool) -> ExportResult:
    """Write the annotators' files again, byte for byte."""
    check_output(out, overwrite)
    _, batch = batch_of(store, number)
    blob_by_ending = {name.removeprefix(batch.name): blob for name, blob in batch.files.items()}
    whole_batch_ending = list(blob_by_ending)[-1]
    if not out.endswith(whole_batch_ending):
        raise InputError(f"{out}: that batch was issued as {whole_batch_ending}. End the name with that.")
    stem = out.removesuffix(whole_batch_ending)
    publish({stem + ending: store.blobs.get(blob) for ending, blob in blob_by_ending.items()}, overwrite)
    return {"path": out, "sentences": batch.issued}
