"""Take back a revision or a retraction."""

import logging
from typing import NotRequired, TypedDict

from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.log.events import Reinstated, Retracted, Revised, Undone
from rayal.campaign.log.store import Store
from rayal.errors import InputError
from rayal.wording import many

log = logging.getLogger(__name__)


class UndoResult(TypedDict):
    """The revision that was undone, and the guideline that is now in force."""

    revision: int | None
    guideline: str
    retraction: NotRequired[int]
    """Set in place of `revision` if a retraction was undone."""


def undo(store: Store, revision: int | None) -> UndoResult:
    """Undo that revision, or else the latest revision or retraction that is still in force."""

    def decide() -> Undone | Reinstated:
        in_force = _in_force(store)
        if not in_force or (revision is not None and Undone(revision=revision) not in in_force):
            raise InputError(f"{store.url}: there is no such revision to undo. `rayal history` lists them.")
        return in_force[-1] if revision is None else Undone(revision=revision)

    store.refresh()
    out_before, aside_before = store.tally["out_by_batch"], _set_aside(store.ledger())
    event = store.commit(decide)
    if (aside := _set_aside(store.ledger()) - aside_before) > 0:
        log.warning("%s set aside until that guideline is revised again", many(aside, "relabelled answer", "is"))
    for batch, count in out_before.items():
        if withdrawn := max(count - store.tally["out_by_batch"].get(batch, 0), 0):
            log.warning("Of %s, %s no longer wanted. Tell whoever has that batch", batch, many(withdrawn, "row", "is"))
    result = UndoResult(
        revision=event.revision if isinstance(event, Undone) else None, guideline=store.tally["guideline"]
    )
    return result | {"retraction": event.retraction} if isinstance(event, Reinstated) else result


def _in_force(store: Store) -> list[Undone | Reinstated]:
    """The event that would undo each decision that is still in force, oldest first."""
    ledger, revisions = store.ledger(), 0
    found: list[Undone | Reinstated] = []
    for event in (logged.event for logged in store.history):
        revisions += isinstance(event, Revised)
        if isinstance(event, Revised) and ledger.revisions[revisions - 1] is not None:
            found.append(Undone(revision=revisions))
        elif isinstance(event, Retracted) and ledger.retractions[event.number - 1]:
            found.append(Reinstated(retraction=event.number))
    return found


def _set_aside(ledger: Ledger) -> int:
    return sum(answer.undone for entry in ledger.relabels.values() for answer in entry.answers)
