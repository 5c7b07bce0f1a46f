"""`rayal round`: take in, decide whether there is work, do it once, and publish only what is committed.

This module imports nothing slow, since most runs from cron only find that they must wait.
"""

import logging
from functools import partial
from typing import Literal, NotRequired, TypedDict

from rayal.campaign.intake import spool
from rayal.campaign.intake.intake import Intake, IntakeResult
from rayal.campaign.log.events import BatchEvent, Finished, Selected, SetsOrdered
from rayal.campaign.log.lease import Lease
from rayal.campaign.log.store import Store
from rayal.campaign.rounds.due import expiry_warning, idle_status, is_teaching_put_off, latest_batch
from rayal.campaign.rounds.last_run import note_start, note_success, noting_failure
from rayal.campaign.rounds.publication import BusyError, batch_url, issue_batch, share_urls
from rayal.campaign.rounds.wanted_words import waiting_words
from rayal.campaign.settings import CampaignSettings
from rayal.errors import in_a_sentence
from rayal.execution.executor import Compute
from rayal.messages.wording import many

log = logging.getLogger(__name__)

_SPENT_STEPS = ("survey", "scan", "search")
"""What these steps store lets a round resume, and is of no use once it has been committed."""

RoundStatus = Literal["selected", "waiting", "busy", "finished"]


class RoundResult(TypedDict):
    """What `rayal round` did, and where that leaves the campaign."""

    status: RoundStatus
    round: int
    batch: str | None
    shares: dict[str, str]
    """Each team member's own file of the batch."""
    issued: NotRequired[int]
    credited: NotRequired[int]
    reason: NotRequired[str]
    pending: int
    labelled: int
    inbox: IntakeResult


def run_round(
    store: Store, compute: Compute | None, seed: int | None = None, ahead_of: str | None = None
) -> RoundResult:
    """Run one round. `ahead_of` names a batch that people are about to run out of, which is then not waited for."""
    with noting_failure(store):
        inbox = _take_in_answers(store)
        settings = store.settings().with_seed(seed)
        if warning := expiry_warning(store, settings):
            log.warning(warning)
        try:
            status, batch = _issue_next(store, settings, compute, ahead_of)
        except BusyError:
            status, batch = "busy", None
    new_batch = batch if status == "selected" else None
    if status != "busy":
        note_success(store)
        _teach_if_put_off(store, settings, compute, new_batch)
    store.write_digest()
    _report_words(store, new_batch)
    return _result(store, settings, status, batch, inbox.summary())


def _take_in_answers(store: Store) -> Intake:
    """Take in what the server has saved, and the files in the inbox."""
    spool.take_in(store)
    intake = Intake(store)
    intake.take_inbox()
    for error in intake.errors:
        log.warning("%s It will be read again when it changes.", error)
    return intake


def _issue_next(
    store: Store, settings: CampaignSettings, compute: Compute | None, ahead_of: str | None
) -> tuple[RoundStatus, BatchEvent | None]:
    """Issue a batch if one is due. Return the status, with the new batch or the one that is waited for.

    It goes round again after publishing a batch of another kind that a killed run left, or one that needs no work.
    """
    commit = partial(_commit_round, store, settings, compute, ahead_of)
    while not (status := idle_status(store, settings, ahead_of)):
        batch = issue_batch(store, BatchEvent, settings.lease_seconds, commit)
        if batch is None:
            status = idle_status(store, settings) or "finished"
            break
        if isinstance(batch, Selected | SetsOrdered) and not _was_answered(store, batch):
            return "selected", batch
    return status, latest_batch(store) if status == "waiting" else None


def _commit_round(
    store: Store, settings: CampaignSettings, compute: Compute | None, ahead_of: str | None, lease: Lease
) -> None:
    """Do the slow work, under the lease."""
    if idle_status(store, settings, ahead_of):  # another process did it before this one had the lease
        return
    if compute and compute.patience:
        lease.pulse.patience = compute.patience
    note_start(store)
    from rayal.campaign.model.round_pool import campaign_runner
    from rayal.campaign.rounds.advance import advance

    with campaign_runner(store, compute) as runner:
        advance(store, settings, runner, lease.is_held, is_ahead=ahead_of is not None)
        runner.forget_outdated(*_SPENT_STEPS)


def _teach_if_put_off(
    store: Store, settings: CampaignSettings, compute: Compute | None, issued: BatchEvent | None
) -> None:
    """Do a teaching that a round left until after its batch. If it fails, the round has still succeeded."""
    if not is_teaching_put_off(store, settings):
        return
    from rayal.campaign.rounds.new_student import teach_afterwards

    if issued:
        log.info("The batch is ready in %s", batch_url(store, issued))
    try:
        teach_afterwards(store, settings, compute)
    except Exception as error:
        log.warning("%s The next round will try again to learn from the pool.", in_a_sentence(error))


def _report_words(store: Store, issued: BatchEvent | None) -> None:
    """Say what became of the words that the lead wants asked about."""
    rows_by_word = issued.words if isinstance(issued, Selected) else {}
    for word, rows in rows_by_word.items():
        if rows:
            log.info("The batch asks about %s with %s", many(rows, "row"), word)
        else:
            log.warning("The pool has no new row with %s. Label a sentence yourself, for `rayal ingest --add`", word)
    if waiting := ", ".join(waiting_words(store)):
        is_out_of_budget = isinstance(issued, Selected) and issued.is_cut_to_budget
        if is_out_of_budget:
            log.warning("The budget left no room for %s. Raise it, and the next batch will ask about that", waiting)
        else:
            log.info("The next round's batch will ask about %s", waiting)


def _was_answered(store: Store, batch: Selected | SetsOrdered) -> bool:
    """Say whether every new row of the batch had its answer already, as it can after a backup is restored."""
    return not batch.issued and any(row.get("issued", True) for row in store.blobs.get_json(batch.sentences_blob))


def _result(
    store: Store, settings: CampaignSettings, status: RoundStatus, batch: BatchEvent | None, inbox: IntakeResult
) -> RoundResult:
    result = RoundResult(
        status=status,
        round=len(store.rounds),
        batch=batch_url(store, batch) if batch else None,
        shares=share_urls(store, batch, settings.team) if batch else {},
        pending=store.tally["pending"],
        labelled=store.tally["labelled"],
        inbox=inbox,
    )
    if status == "selected" and isinstance(batch, Selected | SetsOrdered):
        result["issued"] = batch.issued
        result["credited"] = batch.credited if isinstance(batch, Selected) else 0
    if status == "finished":
        result["reason"] = list(store.events(Finished))[-1].reason
    return result
