"""The slow part of a round: train the model, measure it, draw the next batch and commit it.

The work takes minutes, and answers may arrive meanwhile. So a round first works out what it wants to buy, as an
`Order`. Only inside the commit does it settle which of those rows the budget covers, and which still need issuing.
"""

import logging
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from rayal.campaign import budget
from rayal.campaign.curves.prior import prior_of
from rayal.campaign.curves.series import model_series
from rayal.campaign.curves.stop_advice import advice
from rayal.campaign.labels.rows import BatchKind
from rayal.campaign.log.commits import check_store
from rayal.campaign.log.events import (
    Cancelled,
    Evaluation,
    Finished,
    Priced,
    Reassigned,
    Received,
    Reevaluated,
    Selected,
    Taught,
    WordsWanted,
)
from rayal.campaign.log.store import Store
from rayal.campaign.model.models import Models
from rayal.campaign.model.round_pool import RoundPool
from rayal.campaign.rounds import news
from rayal.campaign.rounds.batch_files import annotators_files
from rayal.campaign.rounds.draw import RoundDraw
from rayal.campaign.rounds.due import latest_event, missing_sets, pool_stamp, used_up_budget
from rayal.campaign.rounds.new_student import teach_first
from rayal.campaign.rounds.order import Order
from rayal.campaign.rounds.publication import BusyError
from rayal.campaign.rounds.start import check_labels_settled, order_sets
from rayal.campaign.rounds.wanted_words import waiting_words
from rayal.campaign.settings import CampaignSettings
from rayal.campaign.sizes import SMALLEST_SHARE
from rayal.execution.runner import Runner
from rayal.formats.tables.briefing import read_guideline
from rayal.models import stored
from rayal.models.segmenter import Segmenter
from rayal.pipeline.replicas import check_models
from rayal.pipeline.stability import compare_replicas

log = logging.getLogger(__name__)

_BUDGET_IS_SPENT = "the budget is spent"
_HarmlessMeanwhile = Received | Reassigned | Reevaluated | Taught | WordsWanted | Priced
"""The events that others may commit while a round works. At most, they change which rows still need issuing."""


@dataclass(frozen=True)
class _Proposal:
    """The batch that a round wants to buy, and what the log should record of how it was chosen."""

    evaluation: Evaluation
    source: RoundPool
    order: Order
    scorer: Segmenter
    teaches_after: bool


def advance(
    store: Store, settings: CampaignSettings, runner: Runner, is_holder: Callable[[], bool], is_ahead: bool = False
) -> None:
    """Commit the next batch, or that the campaign has finished.

    `is_holder` says whether this process still holds the lease. `is_ahead` means that people are still at work on the
    last batch, and will soon need the next.
    """
    check_store(store.url)
    check_models(settings)
    read_guideline(settings.guideline_file)  # a bad one is refused before the work
    if missing_sets(store):  # no model can be trained and measured yet, so the batch is of random rows
        order_sets(store, settings, runner, is_holder, is_ahead)
        return
    check_labels_settled(store)
    commits_at_start = len(store.history)
    news.report_labels(store)
    models, outcome = _teach_and_propose(store, Models.now(store, settings, runner), is_ahead)
    news.report_model(store, outcome.evaluation, models.current())
    news.report_reuse(runner)

    def decide() -> Selected | Finished:
        events_since = (logged.event for logged in store.history[commits_at_start:])
        is_still_valid = all(isinstance(event, _HarmlessMeanwhile) for event in events_since)
        if not (is_holder() and is_still_valid):
            raise BusyError
        return outcome if isinstance(outcome, Finished) else _event_for(store, outcome)

    store.commit(decide)


def _teach_and_propose(store: Store, models: Models, is_ahead: bool) -> tuple[Models, _Proposal | Finished]:
    """Learn from the pool if that is due, and propose a batch or an end. Return the models used, and that outcome."""
    if budget.left(models.settings, store.tally):
        _ = models.source.pool  # a damaged pool is found before any training
    if models.is_teaching_due and not _teaches_after_batch(models.settings, is_ahead):
        models = teach_first(store, models)
    outcome = _propose(store, models, is_ahead)
    is_last_round = isinstance(outcome, Finished) or _affordable_order(store, outcome) is None
    if is_last_round and models.has_untaught_labels:  # the model that ships is taught on every label
        models = teach_first(store, models)
        outcome = _propose(store, models, is_ahead)
    return models, outcome


def _teaches_after_batch(settings: CampaignSettings, is_ahead: bool) -> bool:
    """Say whether a teaching should follow the batch, because people are waiting or an encoder makes it slow."""
    return is_ahead or bool(settings.teacher)


def _propose(store: Store, models: Models, is_ahead: bool) -> _Proposal | Finished:
    """Train and measure the model. Then draw the batch, unless there is a reason to stop."""
    settings, source = models.settings, models.source
    evaluation = models.evaluate(store.blobs, len(store.history))
    if not budget.left(settings, store.tally):
        return _finished(_BUDGET_IS_SPENT, settings, evaluation)
    if reason := _reason_to_stop(store, evaluation, settings, source.runner):
        return _finished(reason, settings, evaluation)

    draw = RoundDraw.plan(models, store.tally, len(store.rounds) + 1)
    scorer = models.scorer()
    held_out = draw.held_out_rows()
    drawn = {arm: draw.for_arm(arm, scorer, less=len(held_out)) for arm in settings.arms}
    for_words = draw.for_words(waiting_words(store), scorer, drawn["active"])
    has_drawn_rows = any(len(selection.table) for selection in drawn.values()) or any(for_words.values())
    if not has_drawn_rows:
        return _finished(_empty_pool_reason(settings), settings, evaluation, pool_stamp(source.pool.stamps))

    if settings.compare_replicas:
        draw_again = partial(draw.for_arm, "active", less=len(held_out))
        drawn["active"].facts["replica_batches"] = compare_replicas(models.trainer("active"), draw_again)
    checks = math.ceil(settings.checks * draw.size / settings.n)
    order = Order(held_out, models.current(), drawn, checks, is_ahead, for_words)
    teaches_after = models.is_teaching_due and _teaches_after_batch(settings, is_ahead)
    return _Proposal(evaluation, source, order, scorer, teaches_after)


def _reason_to_stop(store: Store, latest: Evaluation, settings: CampaignSettings, runner: Runner) -> str | None:
    """Return why the lead's own rules say to stop: the target is met, or the next batch is not worth its price."""
    if not settings.target_f1 and not settings.value_per_f1_point:
        return None
    series = model_series(store, [*store.evaluations, latest], settings, runner)
    if not series.test.labels:
        return None
    stop_advice = advice(series, prior_of(settings, runner))
    return stop_advice["reason"] if stop_advice["stop"] else None


def _empty_pool_reason(settings: CampaignSettings) -> str:
    if settings.budget_unit == "code_points":  # the rows that are left may only be too long for it
        return "the pool has nothing left to select within the budget"
    return "the pool has nothing left to select"


def _affordable_order(store: Store, proposal: _Proposal) -> Order | None:
    """Return as much of the order as the budget covers, or None if the budget is spent.

    The last batch may have been cut to fit the budget, and then have cost less than was expected. If the remainder
    covers only a small part of this order, the budget counts as spent, so that a campaign does not end in tiny batches.
    """
    settings = proposal.source.settings
    name = BatchKind.ROUND.batch_name(len(store.rounds) + 1)
    order = proposal.order.within_budget(name, store.ledger(), settings, store.tally)
    if order is None:
        return None
    is_small = len(order) < SMALLEST_SHARE * len(proposal.order)
    is_leftover = used_up_budget(latest_event(store, Selected, Cancelled), settings)
    return None if is_small and is_leftover else order


def _event_for(store: Store, proposal: _Proposal) -> Selected | Finished:
    """Turn the proposal into a batch, by the ledger and the budget as they now stand."""
    settings, pool = proposal.source.settings, proposal.source.pool
    pool.check_unchanged()
    order = _affordable_order(store, proposal)
    if order is None:
        return _finished(_BUDGET_IS_SPENT, settings, proposal.evaluation)
    number = len(store.rounds) + 1
    name = BatchKind.ROUND.batch_name(number)
    rows = order.rows(name, store.ledger(), settings, store.tally)
    return Selected(
        round=number,
        settings=settings.model_dump(mode="json"),
        evaluation=proposal.evaluation,
        facts={arm: selection.facts for arm, selection in order.drawn.items()},
        pool=pool.fingerprint,
        scorer_blob=store.blobs.put(stored.to_bytes(proposal.scorer)),
        sentences_blob=store.blobs.put_json(rows.drawn),
        checks_blob=store.blobs.put_json(rows.checks) if rows.checks else None,
        sets_blob=store.blobs.put_json(rows.sets) if rows.sets else None,
        teaches_after=proposal.teaches_after,
        is_cut_to_budget=len(order) < len(proposal.order),
        words={word: len(asks) for word, asks in order.for_words.items()},
        issued=rows.issued,
        credited=rows.credited,
        files=annotators_files(store.blobs, name, settings.batch_format, rows.sent, settings.guideline_file),
    )


def _finished(reason: str, settings: CampaignSettings, evaluation: Evaluation, pool: str | None = None) -> Finished:
    return Finished(reason=reason, settings=settings.model_dump(mode="json"), evaluation=evaluation, pool=pool)
