"""The slow part of a round: retrain, evaluate, select, commit."""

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
from rayal.campaign.rounds.batch_files import annotators_files
from rayal.campaign.rounds.draw import Drawing
from rayal.campaign.rounds.due import missing_sets, pool_stamp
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
from rayal.models.facts import in_words
from rayal.models.segmenter import Segmenter
from rayal.pipeline.replicas import check_models
from rayal.pipeline.stability import compare_replicas
from rayal.stats import accuracy

log = logging.getLogger(__name__)

_SPENT = "the budget is spent"
_HarmlessMeanwhile = Received | Reassigned | Reevaluated | Taught | WordsWanted | Priced


@dataclass(frozen=True)
class _Choice:
    """What a round has worked out. Which of its sentences still need issuing is settled when it is committed."""

    evaluation: Evaluation
    source: RoundPool
    order: Order
    scorer: Segmenter
    teaches_after: bool


def advance(
    store: Store, settings: CampaignSettings, runner: Runner, is_holder: Callable[[], bool], is_ahead: bool = False
) -> None:
    """Commit the next batch, or that there is none. `is_ahead` says that people are still at work on the last."""
    check_store(store.url)
    check_models(settings)
    read_guideline(settings.guideline_file)  # a bad one is refused before the work
    if missing_sets(store):
        order_sets(store, settings, runner, is_holder, is_ahead)
        return
    check_labels_settled(store)
    began, models = len(store.history), Models.now(store, settings, runner)
    if budget.left(settings, store.tally):
        _ = models.source.pool  # a damaged pool is found before any training
    if models.is_teaching_due and not _would_wait(settings, is_ahead):
        models = teach_first(store, models)
    outcome = _play_round(store, models, is_ahead)
    if _is_the_end(store, outcome) and models.has_untaught_labels:
        outcome = _play_round(store, teach_first(store, models), is_ahead)
    if runner.reused:
        log.info("Reused stored results: %s", ", ".join(f"{count} {step}" for step, count in runner.reused.items()))

    def decide() -> Selected | Finished:
        # Deliveries may arrive meanwhile: they change only which sentences still need issuing.
        since = (logged.event for logged in store.history[began:])
        if not is_holder() or not all(isinstance(event, _HarmlessMeanwhile) for event in since):
            raise BusyError
        return outcome if isinstance(outcome, Finished) else _selected(store, outcome)

    store.commit(decide)


def _would_wait(settings: CampaignSettings, is_ahead: bool) -> bool:
    """Say whether people would wait for a teaching, which then comes after the batch."""
    return is_ahead or bool(settings.teacher)


def _is_the_end(store: Store, outcome: _Choice | Finished) -> bool:
    return isinstance(outcome, Finished) or _affordable(store, outcome) is None


def _play_round(store: Store, models: Models, is_ahead: bool) -> _Choice | Finished:
    """One round: train and measure the model, stop if that is due, and otherwise draw the batch."""
    source, settings, runner = models.source, models.settings, models.source.runner
    arms = list(settings.arms) if budget.left(settings, store.tally) else []
    evaluation = models.evaluate(store.blobs, len(store.history))
    log.info("Model: %s", accuracy.in_words(store.accuracy_of(evaluation.current)))
    for facts in models.current().training.get("helps", ()):
        log.info("%s", in_words(facts))
    if reason := _reason_to_stop(store, evaluation, settings, runner) if arms else _SPENT:
        return _finished(reason, settings, evaluation)

    drawing = Drawing.plan(models, store.tally, len(store.rounds) + 1)
    scorer = models.scorer()
    held_out = drawing.held_out()
    drawn = {arm: drawing.draw(arm, scorer, len(held_out)) for arm in arms}
    for_words = drawing.rows_with(waiting_words(store), scorer, drawn["active"]) if "active" in drawn else {}
    if not any(len(selection.table) for selection in drawn.values()) and not any(for_words.values()):
        limit = " within the budget" * (settings.budget_unit == "code_points")
        reason = f"the pool has nothing left to select{limit}"
        return _finished(reason, settings, evaluation, pool_stamp(source.pool.stamps))
    if settings.compare_replicas and "active" in arms:
        again = partial(drawing.draw, "active", less=len(held_out))
        drawn["active"].facts["replica_batches"] = compare_replicas(models.trainer("active"), again)
    checks = math.ceil(settings.checks * drawing.size / settings.n)
    order = Order(held_out, models.current(), drawn, checks, is_ahead, for_words)
    teaches_after = models.is_teaching_due and _would_wait(settings, is_ahead)
    return _Choice(evaluation, source, order, scorer, teaches_after)


def _affordable(store: Store, choice: _Choice) -> Order | None:
    """Return as much of the order as the budget covers, or None if the budget is spent.

    A batch that was cut to fit can cost less than was expected. What that leaves over is no reason for another.
    """
    settings, name = choice.source.settings, BatchKind.ROUND.batch_name(len(store.rounds) + 1)
    order = choice.order.within_budget(name, store.ledger(), settings, store.tally)
    if order and len(order) < SMALLEST_SHARE * len(choice.order) and _was_budget_used_up(store, settings):
        return None
    return order


def _was_budget_used_up(store: Store, settings: CampaignSettings) -> bool:
    """Say whether the last batch was cut to fit this same budget, and none of it has been cancelled since."""
    events = (logged.event for logged in reversed(store.history))
    latest = next((event for event in events if isinstance(event, Selected | Cancelled)), None)
    return isinstance(latest, Selected) and latest.is_cut_to_budget and latest.settings["budget"] == settings.budget


def _selected(store: Store, choice: _Choice) -> Selected | Finished:
    number, settings, pool = len(store.rounds) + 1, choice.source.settings, choice.source.pool
    pool.check_unchanged()
    if not (order := _affordable(store, choice)):
        return _finished(_SPENT, settings, choice.evaluation)
    name = BatchKind.ROUND.batch_name(number)
    rows = order.rows(name, store.ledger(), settings, store.tally)
    return Selected(
        round=number,
        settings=settings.model_dump(mode="json"),
        evaluation=choice.evaluation,
        facts={arm: selection.facts for arm, selection in order.drawn.items()},
        pool=pool.fingerprint,
        scorer_blob=store.blobs.put(stored.to_bytes(choice.scorer)),
        sentences_blob=store.blobs.put_json(rows.drawn),
        checks_blob=store.blobs.put_json(rows.checks) if rows.checks else None,
        sets_blob=store.blobs.put_json(rows.sets) if rows.sets else None,
        teaches_after=choice.teaches_after,
        is_cut_to_budget=len(order) < len(choice.order),
        words={word: len(asks) for word, asks in order.for_words.items()},
        issued=rows.issued,
        credited=sum(len(row["arms"]) - row["issued"] for row in rows.drawn),
        files=annotators_files(store.blobs, name, settings.batch_format, rows.sent, settings.guideline_file),
    )


def _finished(reason: str, settings: CampaignSettings, evaluation: Evaluation, pool: str | None = None) -> Finished:
    return Finished(reason=reason, settings=settings.model_dump(mode="json"), evaluation=evaluation, pool=pool)


def _reason_to_stop(store: Store, latest: Evaluation, settings: CampaignSettings, runner: Runner) -> str | None:
    if not settings.target_f1 and not settings.value_per_f1_point:
        return None
    series = model_series(store, [*store.evaluations, latest], settings, runner)
    if not series.test.labels:
        return None
    found = advice(series, prior_of(settings, runner))
    return found["reason"] if found["stop"] else None
