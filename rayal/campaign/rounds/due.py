"""Whether a round is due. It is decided from the log alone, so a round that only waits reads no label and no pool."""

import json
import time
from typing import Literal

from rayal.campaign import budget
from rayal.campaign.labels.rows import Part
from rayal.campaign.log.events import (
    BatchEvent,
    Cancelled,
    Event,
    Finished,
    Priced,
    Reassigned,
    Received,
    Reevaluated,
    Selected,
    SetsOrdered,
    Taught,
    WordsWanted,
)
from rayal.campaign.log.store import Store
from rayal.campaign.rounds.publication import unpublished
from rayal.campaign.settings import CampaignSettings
from rayal.storage import files
from rayal.storage.blobs import sha256

_NEEDED_SETS: tuple[Part, ...] = ("seed", "validation", "test")
_ROUNDING = 1e-9


def expiry_warning(store: Store, settings: CampaignSettings) -> str | None:
    """Return a warning if labels have expired, or are about to."""
    return settings.expiry.warning(store.tally["cohorts"], time.time(), len(store.rounds))


def idle_status(
    store: Store, settings: CampaignSettings, ahead_of: str | None = None
) -> Literal["waiting", "finished"] | None:
    """Return `waiting` or `finished`, or None if a round has work to do.

    The batch named `ahead_of` is not waited for, as long as there is budget left for another.
    """
    if unpublished(store, BatchEvent):
        return None
    if batch := latest_batch(store):
        may_run_ahead = batch.name == ahead_of and budget.left(settings, store.tally)
        if not may_run_ahead and _needs_more_answers(store, settings, batch):
            return "waiting"
    if not _is_still_finished(store, settings):
        return None
    return "waiting" if store.tally["pending"] else "finished"


def _needs_more_answers(store: Store, settings: CampaignSettings, batch: Selected | SetsOrdered) -> bool:
    """Say whether too little of the batch is back, or a set that has no label yet may still get one from it."""
    number = batch.round if isinstance(batch, Selected) else 0
    pending = store.tally["pending_by_round"].get(str(number), 0)
    returned = batch.issued - pending
    if returned < settings.min_returned * batch.issued - _ROUNDING:
        return True
    return bool(pending and missing_sets(store))


def plans_no_batch(store: Store, settings: CampaignSettings) -> bool:
    """Say whether the budget is spent, or the latest round found another reason to stop, as far as the log shows."""
    latest = latest_event(store, Selected, Finished, Cancelled)
    has_stopped = isinstance(latest, Finished) and store.recorded(latest) == settings
    return has_stopped or used_up_budget(latest, settings) or not budget.left(settings, store.tally)


def used_up_budget(event: Event | None, settings: CampaignSettings) -> bool:
    """Say whether the event is a batch that was cut to fit the budget that is still in force."""
    return isinstance(event, Selected) and event.is_cut_to_budget and event.settings["budget"] == settings.budget


def is_teaching_put_off(store: Store, settings: CampaignSettings) -> bool:
    """Say whether the latest round left a teaching for afterwards, which has not been done."""
    latest = latest_event(store, Selected, Finished, Taught)
    return settings.is_taught and isinstance(latest, Selected) and latest.teaches_after


def missing_sets(store: Store) -> list[Part]:
    """Return those of the seed, validation and test sets that have no label, and so must be bought before any round."""
    return [part for part in _NEEDED_SETS if not store.tally["given"][part]]


def latest_event(store: Store, *kinds: type[Event]) -> Event | None:
    """Return the last event that is of one of these kinds."""
    return next((logged.event for logged in reversed(store.history) if isinstance(logged.event, kinds)), None)


def latest_batch(store: Store) -> Selected | SetsOrdered | None:
    """Return the batch of the latest round, once its files have been written."""
    batch = latest_event(store, Selected, SetsOrdered)
    if isinstance(batch, Selected | SetsOrdered) and not unpublished(store, type(batch)):
        return batch
    return None


def _is_still_finished(store: Store, settings: CampaignSettings) -> bool:
    """Say whether a round has found a reason to stop, and the labels, the settings and the pool are as they were."""
    finish = latest_event(store, Finished)
    if not isinstance(finish, Finished) or store.recorded(finish) != settings:
        return False
    events_since = (logged.event for logged in store.history[finish.evaluation.based_on :])
    if any(_may_reopen(event) for event in events_since if event is not finish):
        return False
    if finish.pool is None:
        return True
    from rayal.pool.pool import stamps_of  # slow to import, and seldom needed

    return finish.pool == pool_stamp(stamps_of(files.absolute(settings.pool)))


def _may_reopen(event: Event) -> bool:
    """Say whether the event could give a finished campaign something to do."""
    if isinstance(event, Received):
        return bool(event.answers_blob)
    return not isinstance(event, Reassigned | Reevaluated | WordsWanted | Priced)


def pool_stamp(stamps: dict[str, str]) -> str:
    """Return a hash that changes whenever one of the pool's files does."""
    return sha256(json.dumps(stamps).encode())
