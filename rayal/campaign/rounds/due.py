"""Whether a round is due, from the log alone."""

import json
import time
from typing import Literal

from rayal.campaign import budget
from rayal.campaign.labels.ledger import PARTS
from rayal.campaign.labels.rows import Part
from rayal.campaign.log.events import (
    BatchEvent,
    Cancelled,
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


def expiry_warning(store: Store, settings: CampaignSettings) -> str | None:
    return settings.expiry.warning(store.tally["cohorts"], time.time(), len(store.rounds))


def idle_status(
    store: Store, settings: CampaignSettings, ahead_of: str | None = None
) -> Literal["waiting", "finished"] | None:
    """`waiting` or `finished`, or None if there is work to do. The batch named `ahead_of` is not waited for."""
    if unpublished(store, BatchEvent):
        return None
    batch = latest_batch(store)
    if batch and not (batch.name == ahead_of and budget.left(settings, store.tally)):
        pending = store.tally["pending_by_round"].get(str(batch.round if isinstance(batch, Selected) else 0), 0)
        is_short = batch.issued - pending < settings.min_returned * batch.issued - 1e-9
        if is_short or (pending and missing_sets(store)):
            return "waiting"
    if not _still_finished(store, settings):
        return None
    return "waiting" if store.tally["pending"] else "finished"


def plans_no_batch(store: Store, settings: CampaignSettings) -> bool:
    """Whether the budget is spent, or the latest round found another reason to stop, as far as the log can say."""
    events = (logged.event for logged in reversed(store.history))
    latest = next((event for event in events if isinstance(event, Selected | Finished | Cancelled)), None)
    has_stopped = isinstance(latest, Finished) and store.recorded(latest) == settings
    was_cut = isinstance(latest, Selected) and latest.is_cut_to_budget and latest.settings["budget"] == settings.budget
    return has_stopped or was_cut or not budget.left(settings, store.tally)


def is_teaching_put_off(store: Store, settings: CampaignSettings) -> bool:
    """Whether the latest round left a teaching for afterwards, which has not been done."""
    events = (logged.event for logged in reversed(store.history))
    latest = next((event for event in events if isinstance(event, Selected | Finished | Taught)), None)
    return settings.is_taught and isinstance(latest, Selected) and latest.teaches_after


def missing_sets(store: Store) -> list[Part]:
    """Those of the seed, validation and test sets that have no label, and so must be bought before any round."""
    return [part for part in PARTS[:3] if not store.tally["given"][part]]


def latest_batch(store: Store) -> Selected | SetsOrdered | None:
    """The batch of the latest round, once its files have been written."""
    batches = [batch for batch in store.events(BatchEvent) if isinstance(batch, Selected | SetsOrdered)]
    return batches[-1] if batches and not unpublished(store, type(batches[-1])) else None


def _still_finished(store: Store, settings: CampaignSettings) -> bool:
    """New labels, new settings or a new pool reopen the question."""
    last = next(reversed(list(store.events(Finished))), None)
    if last is None or store.recorded(last) != settings:
        return False
    since = [logged.event for logged in store.history[last.evaluation.based_on :] if logged.event is not last]
    if not all(
        isinstance(event, Reassigned | Reevaluated | WordsWanted | Priced)
        or (isinstance(event, Received) and not event.answers_blob)
        for event in since
    ):
        return False
    if last.pool is None:
        return True
    from rayal.pool.pool import stamps_of

    return last.pool == pool_stamp(stamps_of(files.absolute(settings.pool)))


def pool_stamp(stamps: dict[str, str]) -> str:
    return sha256(json.dumps(stamps).encode())
