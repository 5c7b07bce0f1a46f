"""Get labels, models and batches out of a campaign, as of any round."""

from itertools import takewhile
from typing import NotRequired, TypedDict

from rayal.campaign.analysis.arms import labels_of
from rayal.campaign.labels.ledger import ARMS
from rayal.campaign.log.events import Delivered, Evaluation, Selected
from rayal.campaign.log.store import Store
from rayal.campaign.rounds.cancelling import round_number
from rayal.errors import InputError
from rayal.formats.label_files import label_writer
from rayal.storage.outputs import check_output, publish

SETS = ("training", "bought", "seed", "validation", "test")


class ExportResult(TypedDict):
    """What was written: so many sentences, or one arm's model with its scores."""

    path: str
    sentences: NotRequired[int]
    arm: NotRequired[str]
    word_f1: NotRequired[float]
    validation_f1: NotRequired[float]


def end_of_round(store: Store, number: int | None) -> int:
    """A round ends with the last answers that came before the next was selected. Round 0 is the start."""
    if number is None:
        return len(store.history)
    starts = [1, *(logged.number for logged in store.history if isinstance(logged.event, Selected))]
    start = starts[number and round_number(store, number)]
    during = takewhile(lambda logged: not isinstance(logged.event, Selected), store.history[start:])
    return max((at.number for at in during if isinstance(at.event, Delivered) and at.event.answers_blob), default=start)


def export_labels(
    store: Store, out: str, which: str, arm: str | None, commit: int, kind: str | None, overwrite: bool
) -> ExportResult:
    if which not in SETS:
        raise InputError(f"--set cannot be {which!r}: it should be one of {', '.join(SETS)}.")
    write = label_writer(out, kind, overwrite)
    ledger = store.ledger_at(commit)
    chosen = next((one for one in ARMS if one == arm), None)
    if which == "training":
        entries = (
            ledger.common() + ledger.own(chosen)
            if chosen
            else [*ledger.parts["seed"].values(), *ledger.bought.values()]
        )
    else:
        entries = ledger.drawn(chosen) if chosen and which == "bought" else list(ledger.parts[which].values())  # type: ignore[index]
    labels = labels_of(entries)
    write(labels)
    return {"path": out, "sentences": len(labels)}


def export_model(store: Store, out: str, arm: str | None, commit: int, overwrite: bool) -> ExportResult:
    """Of the models trained on the labels that there were by then, the latest round's best by validation F1."""
    check_output(out, overwrite)
    evaluations: list[Evaluation] = [one for one in store.evaluations if one.based_on <= commit]
    points = [point for one in evaluations[-1:] for point in one.points if arm in (None, point.arm)]
    if not points:
        raise InputError(f"{store.url}: no such model has been trained yet. Run `rayal round` first.")
    best = max(points, key=lambda point: point.validation_f1)
    publish({out: store.blobs.get(best.model_blob)}, overwrite)
    return {"path": out, "arm": best.arm, "word_f1": best.word_f1, "validation_f1": best.validation_f1}


def export_batch(store: Store, out: str, number: int, overwrite: bool) -> ExportResult:
    """The annotators' file again, byte for byte."""
    check_output(out, overwrite)
    selected = store.rounds[round_number(store, number) - 1]
    name = list(selected.files)[-1]
    if not out.endswith(ending := name[name.index(".") :]):
        raise InputError(f"{out}: that batch was issued as {ending}. End the name with that.")
    publish({out + one.removeprefix(name): store.blobs.get(blob) for one, blob in selected.files.items()}, overwrite)
    return {"path": out, "sentences": selected.issued}
