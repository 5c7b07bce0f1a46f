"""`rayal round`: take in, decide whether there is work, do it once, and publish only what is committed.

This module imports nothing slow, since most runs from cron only find that they must wait.
"""

import logging
import re
from typing import Any

from rayal.campaign.answers.intake import Intake
from rayal.campaign.log.events import Finished, Published, Selected
from rayal.campaign.log.lease import Lease, leased
from rayal.campaign.log.store import Store
from rayal.campaign.rounds.due import batch_url, expiry_warning, idle_status, unpublished
from rayal.campaign.settings import CampaignSettings
from rayal.execution.executor import Compute
from rayal.storage import files, folders
from rayal.storage.blobs import damaged

log = logging.getLogger(__name__)


def run_round(store: Store, compute: Compute | None, seed: int | None = None) -> dict[str, Any]:
    intake = Intake(store)
    intake.take_inbox()
    for error in intake.errors:
        log.warning("%s It will be read again when it changes.", error)
    settings = store.settings().with_seed(seed)
    if warning := expiry_warning(store, settings):
        log.warning(warning)
    status = idle_status(store, settings)
    if status is None:
        with leased(store.path("leases"), settings.lease_seconds) as lease:
            status = _work(store, settings, lease, compute) if lease else "busy"
    rounds, tally = store.rounds, store.tally
    is_out = rounds and status in ("selected", "waiting") and not unpublished(store)
    result = {"status": status, "round": len(rounds), "batch": batch_url(store, rounds[-1]) if is_out else None}
    if status == "selected":
        result |= {"issued": rounds[-1].issued, "credited": rounds[-1].credited}
    if status == "finished":
        result["reason"] = list(store.events(Finished))[-1].reason
    return result | {"pending": tally["pending"], "labelled": tally["labelled"], "inbox": intake.summary()}


def _work(store: Store, settings: CampaignSettings, lease: Lease, compute: Compute | None) -> str:
    store.refresh()
    if status := idle_status(store, settings):
        return status
    if not unpublished(store):
        _check_no_lost_round(store)
        from rayal.campaign.rounds.advance import advance

        event = advance(store, settings, compute, lease.is_held)
        if not isinstance(event, Selected):
            return "finished" if event else "busy"
    selected = unpublished(store)
    if selected is None or not lease.is_held():
        return "busy"
    write_batch(store, selected.files)
    return (
        "selected" if store.commit(lambda: Published(round=selected.round) if unpublished(store) else None) else "busy"
    )


def write_batch(store: Store, blobs: dict[str, str]) -> None:
    for name, blob in blobs.items():
        if not files.exists(store.path("batches", name)):  # one that is there may hold an annotator's work
            files.write(store.path("batches", name), store.blobs.get(blob))


def _check_no_lost_round(store: Store) -> None:
    """A log cut back to an earlier commit looks whole, but would issue a batch's sentences again."""
    for name in folders.listing(store.path("batches")):
        if (found := re.match(r"round-(\d+)\.", name)) and int(found[1]) > len(store.rounds):
            store.refresh()
            if int(found[1]) > len(store.rounds):
                raise damaged(
                    store.log.url, f"batches/{name} exists, but the log's last entries, which made it, are gone"
                )
