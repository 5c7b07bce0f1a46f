"""Stop waiting for a batch, and let its sentences be issued again."""

from typing import NotRequired, TypedDict

from rayal.campaign.labels.entry import Entry
from rayal.campaign.log.events import Cancelled, Released, Requeued, Selected, SetsOrdered
from rayal.campaign.log.store import Store
from rayal.errors import InputError


class CancelResult(TypedDict):
    """How many sentences were cancelled, and of which round or relabel batch."""

    round: NotRequired[int]
    relabel: NotRequired[int]
    cancelled: int


class ReleaseResult(TypedDict):
    """How many sentences may now be drawn again."""

    released: int


def round_number(store: Store, number: int | None) -> int:
    """Return the number if the campaign has such a round. None stands for the latest."""
    rounds = len(store.rounds)
    if not rounds:
        raise InputError(f"{store.url}: there is no round yet. Run `rayal round` first.")
    if number is not None and not 1 <= number <= rounds:
        raise InputError(f"{store.url}: there is no round {number}. Name one from 1 to {rounds}.")
    return number or rounds


def batch_of(store: Store, number: int | None) -> tuple[int, SetsOrdered | Selected]:
    """Return a round's number and its batch. None stands for the latest round, and 0 for the first, random batch."""
    first_batches = list(store.events(SetsOrdered))
    means_first_batch = number == 0 or (number is None and not store.rounds)
    if first_batches and means_first_batch:
        return 0, first_batches[-1]
    number = round_number(store, number)
    return number, store.rounds[number - 1]


def cancel(store: Store, number: int | None) -> CancelResult:
    """Stop waiting for a round's unanswered rows. An answer that comes later still counts."""
    number, _ = batch_of(store, number)
    unanswered = 0

    def decide() -> Cancelled | None:
        nonlocal unanswered
        unanswered = store.tally["pending_by_round"].get(str(number), 0)
        return Cancelled(round=number) if unanswered or _awaits_answers(store, number) else None

    store.commit(decide)
    return {"round": number, "cancelled": unanswered}


def _awaits_answers(store: Store, number: int) -> bool:
    """Say whether any row of the round is still out, if only for a second opinion or as a check."""
    awaited_issues = (entry.issues[-1] for _, entry in store.ledger().all_issued() if entry.awaited)
    return any(issue.round == number and issue.revision is None for issue in awaited_issues)


def cancel_relabelling(store: Store, number: int) -> CancelResult:
    """Stop waiting for a relabel batch. Its unanswered sentences go back in the queue."""
    if not any(event.number == number for event in store.events(Requeued)):
        raise InputError(f"{store.url}: there is no relabel batch {number}. `rayal history` lists them.")
    out_before = store.tally["relabelling"]
    store.commit(lambda: Cancelled(round=number, relabel=True))
    return {"relabel": number, "cancelled": out_before - store.tally["relabelling"]}


def release(store: Store, number: int | None, skipped: bool) -> ReleaseResult:
    """Release the cancelled sentences of one round or of all, and with `skipped` the skipped ones too."""
    if number:
        round_number(store, number)
    states = ("cancelled", "skipped") if skipped else ("cancelled",)
    released: list[str] = []

    def is_to_release(entry: Entry) -> bool:
        return entry.state in states and entry.issue is not None and number in (None, entry.issue.round)

    def decide() -> Released | None:
        nonlocal released
        released = [identity for identity, entry in store.ledger().bought.items() if is_to_release(entry)]
        return Released(ids_blob=store.blobs.put_json(released)) if released else None

    store.commit(decide)
    return {"released": len(released)}
