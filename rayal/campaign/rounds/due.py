"""Whether a round is due, from the log alone."""

import json
import time
from typing import Literal

from rayal.campaign.log.events import Delivered, Finished, Reevaluated, Selected
from rayal.campaign.log.store import Store
from rayal.campaign.rounds.publishing import unpublished
from rayal.campaign.settings import CampaignSettings
from rayal.storage import files
from rayal.storage.blobs import sha256


def expiry_warning(store: Store, settings: CampaignSettings) -> str | None:
    return settings.expiry.warning(store.tally["cohorts"], time.time(), len(store.rounds))


def idle_status(store: Store, settings: CampaignSettings) -> Literal["waiting", "finished"] | None:
    """`waiting` or `finished`, or None if there is work to do."""
    if unpublished(store, Selected):
        return None
    if rounds := store.rounds:
        pending = store.tally["pending_by_round"].get(str(len(rounds)), 0)
        if rounds[-1].issued - pending < settings.min_returned * rounds[-1].issued - 1e-9:
            return "waiting"
    return "finished" if _still_finished(store, settings) else None


def _still_finished(store: Store, settings: CampaignSettings) -> bool:
    """New labels, new settings or a new pool reopen the question."""
    last = next(reversed(list(store.events(Finished))), None)
    if last is None or CampaignSettings.recorded(last.settings) != settings:
        return False
    since = [logged.event for logged in store.history[last.evaluation.based_on :] if logged.event is not last]
    if not all(
        isinstance(event, Reevaluated) or (isinstance(event, Delivered) and not event.answers_blob) for event in since
    ):
        return False
    if last.pool is None:
        return True
    from rayal.pool.pool import stamps_of

    return last.pool == pool_stamp(stamps_of(files.absolute(settings.pool)))


def pool_stamp(stamps: dict[str, str]) -> str:
    return sha256(json.dumps(stamps).encode())
