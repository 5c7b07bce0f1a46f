"""`rayal round`: take in, decide whether there is work, do it once, and publish only what is committed.

This module imports nothing slow, since most runs from cron only find that they must wait.
"""

import logging
import re
from typing import Literal, NotRequired, TypedDict

from rayal.campaign.answers.intake import Intake, IntakeResult
from rayal.campaign.log.events import Finished, Selected
from rayal.campaign.log.lease import Lease
from rayal.campaign.log.store import Store
from rayal.campaign.rounds.due import expiry_warning, idle_status
from rayal.campaign.rounds.publishing import BusyError, batch_url, issue_batch, unpublished
from rayal.campaign.settings import CampaignSettings
from rayal.execution.executor import Compute
from rayal.storage import folders
from rayal.storage.blobs import damaged

log = logging.getLogger(__name__)

RoundStatus = Literal["selected", "waiting", "busy", "finished"]


class RoundResult(TypedDict):
    """What `rayal round` did, and where that leaves the campaign."""

    status: RoundStatus
    round: int
    batch: str | None
    issued: NotRequired[int]
    credited: NotRequired[int]
    reason: NotRequired[str]
    pending: int
    labelled: int
    inbox: IntakeResult


def run_round(store: Store, compute: Compute | None, seed: int | None = None) -> RoundResult:
    intake = Intake(store)
    intake.take_inbox()
    for error in intake.errors:
        log.warning("%s It will be read again when it changes.", error)
    settings = store.settings().with_seed(seed)
    if warning := expiry_warning(store, settings):
        log.warning(warning)
    status = idle_status(store, settings) or _issue_next(store, settings, compute)
    return _result(store, status, intake.summary())


def _issue_next(store: Store, settings: CampaignSettings, compute: Compute | None) -> RoundStatus:
    def commit(lease: Lease) -> None:
        if not idle_status(store, settings):  # a rival may have done the work while we waited for the lease
            _check_no_lost_round(store)
            from rayal.campaign.rounds.advance import advance

            advance(store, settings, compute, lease.is_held)

    try:
        batch = issue_batch(store, Selected, settings.lease_seconds, commit)
    except BusyError:
        return "busy"
    return "selected" if batch else idle_status(store, settings) or "finished"


def _result(store: Store, status: RoundStatus, inbox: IntakeResult) -> RoundResult:
    rounds, tally = store.rounds, store.tally
    is_out = rounds and status in ("selected", "waiting") and not unpublished(store, Selected)
    result = RoundResult(
        status=status,
        round=len(rounds),
        batch=batch_url(store, rounds[-1]) if is_out else None,
        pending=tally["pending"],
        labelled=tally["labelled"],
        inbox=inbox,
    )
    if status == "selected":
        result.update({"issued": rounds[-1].issued, "credited": rounds[-1].credited})
    if status == "finished":
        result["reason"] = list(store.events(Finished))[-1].reason
    return result


def _check_no_lost_round(store: Store) -> None:
    """A log cut back to an earlier commit looks whole, but would issue a batch's sentences again."""
    for name in folders.listing(store.path("batches")):
        if (found := re.match(r"round-(\d+)\.", name)) and int(found[1]) > len(store.rounds):
            store.refresh()
            if int(found[1]) > len(store.rounds):
                raise damaged(
                    store.log.url, f"batches/{name} exists, but the log's last entries, which made it, are gone"
                )
