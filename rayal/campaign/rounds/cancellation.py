"""Stop waiting for a batch, and let its sentences be issued again."""

from typing import NotRequired, TypedDict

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
    """The given round, or else the latest."""
    rounds = len(store.rounds)
    if not rounds:
        raise InputError(f"{store.url}: there is no round yet. Run `rayal round` first.")
    if number is not None and not 1 <= number <= rounds:
        raise InputError(f"{store.url}: there is no round {number}. Name one from 1 to {rounds}.")
    return number or rounds


def batch_of(store: Store, number: int | None) -> tuple[int, SetsOrdered | Selected]:
    """The given round and its batch, or else the latest. Round 0 is the first batch."""
    if (starts := list(store.events(SetsOrdered))) and (number == 0 or (number is None and not store.rounds)):
        return 0, starts[-1]
    return (number := round_number(store, number)), store.rounds[number - 1]


def cancel(store: Store, number: int | None) -> CancelResult:
    number, counts = batch_of(store, number)[0], []

    def decide() -> Cancelled | None:
        counts.append(store.tally["pending_by_round"].get(str(number), 0))
        issued = (entry.issues[-1] for _, entry in store.ledger().all_issued() if entry.awaited)
        is_out = counts[-1] or any(issue.round == number and issue.revision is None for issue in issued)
        return Cancelled(round=number) if is_out else None

    store.commit(decide)
    return {"round": number, "cancelled": counts[-1]}


def cancel_relabelling(store: Store, number: int) -> CancelResult:
    """Its unanswered sentences go back in the queue."""
    if not any(event.number == number for event in store.events(Requeued)):
        raise InputError(f"{store.url}: there is no relabel batch {number}. `rayal history` lists them.")
    before = store.tally["relabelling"]
    store.commit(lambda: Cancelled(round=number, relabel=True))
    return {"relabel": number, "cancelled": before - store.tally["relabelling"]}


def release(store: Store, number: int | None, skipped: bool) -> ReleaseResult:
    """Release the cancelled sentences of one round or of all, and with `skipped` the skipped ones too."""
    number, counts = number and round_number(store, number), []
    states = ("cancelled", "skipped") if skipped else ("cancelled",)

    def decide() -> Released | None:
        entries = store.ledger().bought.items()
        ids = [key for key, e in entries if e.state in states and e.issue and number in (None, e.issue.round)]
        counts.append(len(ids))
        return Released(ids_blob=store.blobs.put_json(ids)) if ids else None

    store.commit(decide)
    return {"released": counts[-1]}
