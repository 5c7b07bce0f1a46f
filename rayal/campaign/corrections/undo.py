"""Take back one of the lead's acts: a revision, a retraction, or the rulings of one delivery."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, NotRequired, TypedDict

from rayal.campaign.labels.answer import LEAD, voter_of
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.log.events import Received, Reinstated, Retracted, Revised, RulingsUndone, Undone
from rayal.campaign.log.store import Store
from rayal.errors import InputError
from rayal.messages.wording import many

log = logging.getLogger(__name__)

_Undoing = Undone | Reinstated | RulingsUndone


class UndoResult(TypedDict):
    """What was undone, and the guideline that is now in force."""

    undone: str
    """The act, in words."""
    revision: int | None
    guideline: str
    retraction: NotRequired[int]
    """Set in place of `revision` if a retraction was undone."""


class _Act(NamedTuple):
    """A decision that is still in force, and the event that would undo it."""

    event: Revised | Retracted | Received
    undoing: _Undoing
    description: str


def undo(store: Store, revision: int | None) -> UndoResult:
    """Undo that revision, or else the lead's latest act that is still in force."""

    def choose(acts: Sequence[_Act]) -> _Act:
        wanted = [act for act in acts if revision is None or act.undoing == Undone(revision=revision)]
        if not wanted:
            raise InputError(f"{store.url}: there is no such revision to undo. `rayal history` lists them.")
        return wanted[-1]

    return _undo_chosen(store, choose)


def reinstate(store: Store, annotator: str) -> UndoResult:
    """Undo this person's retraction. It must be the latest, since a later one may have offered the same rows again."""

    def retracts_them(act: _Act) -> bool:
        retracted = act.event.annotator if isinstance(act.event, Retracted) else None
        return retracted is not None and voter_of(retracted) == voter_of(annotator)

    def choose(acts: Sequence[_Act]) -> _Act:
        retractions = [act for act in acts if isinstance(act.event, Retracted)]
        if not any(map(retracts_them, retractions)):
            raise InputError(f"{annotator!r} is not retracted.")
        latest = retractions[-1]
        if not retracts_them(latest):
            raise InputError(f"First take back {latest.description}, which came later. You can then make it again.")
        return latest

    return _undo_chosen(store, choose)


def _undo_chosen(store: Store, choose: Callable[[Sequence[_Act]], _Act]) -> UndoResult:
    chosen: list[_Act] = []

    def decide() -> _Undoing:
        chosen.append(choose(list(_acts(store))))
        return chosen[-1].undoing

    store.refresh()
    out_before = store.tally["out_by_batch"]
    aside_before = _set_aside(store.ledger())
    event = store.commit(decide)
    if not store.is_rehearsal:
        _warn_of_effects(store, out_before, aside_before)
    revision = event.revision if isinstance(event, Undone) else None
    result = UndoResult(undone=chosen[-1].description, revision=revision, guideline=store.tally["guideline"])
    return result | {"retraction": event.retraction} if isinstance(event, Reinstated) else result


def _warn_of_effects(store: Store, out_before: dict[str, int], aside_before: int) -> None:
    aside = _set_aside(store.ledger()) - aside_before
    if aside > 0:
        log.warning("%s set aside until that guideline is revised again", many(aside, "relabelled answer", "is"))
    for batch, count in out_before.items():
        withdrawn = count - store.tally["out_by_batch"].get(batch, 0)
        if withdrawn > 0:
            log.warning("Of %s, %s no longer wanted. Tell whoever has that batch", batch, many(withdrawn, "row", "is"))


def _acts(store: Store) -> Iterator[_Act]:
    """Yield the acts that are still in force, oldest first."""
    ledger = store.ledger()
    rulings = _rulings_by_delivery(ledger)
    revision = delivery = 0
    for event in (logged.event for logged in store.history):
        if isinstance(event, Revised):
            revision += 1
            effect = f"added {many(event.added, 'label')}" if event.added else f"changed {many(event.changed, 'label')}"
            if ledger.revisions[revision - 1] is not None:
                yield _Act(event, Undone(revision=revision), f"revision {revision}, which {effect}")
        elif isinstance(event, Retracted) and ledger.retractions[event.number - 1]:
            whose = event.annotator or f"delivery {event.delivery}"
            yield _Act(event, Reinstated(retraction=event.number), f"retraction {event.number}, of {whose}")
        elif isinstance(event, Received) and rulings:
            for _ in event.deliveries(store.blobs.get_json):
                delivery += 1
                if rulings[delivery]:
                    description = f"{many(rulings[delivery], 'ruling')} from delivery {delivery}"
                    yield _Act(event, RulingsUndone(delivery=delivery), description)


def _rulings_by_delivery(ledger: Ledger) -> Counter[int]:
    rulings = (answer for entry in ledger.all_entries() for answer in entry.answers if answer.voter == LEAD)
    return Counter(ruling.delivery for ruling in rulings if ruling.delivery and ruling.counts)


def _set_aside(ledger: Ledger) -> int:
    """Count the relabelled answers whose guideline has been undone."""
    return sum(answer.undone for entry in ledger.relabels.values() for answer in entry.answers)
