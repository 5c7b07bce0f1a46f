"""The slow part of a round: retrain, evaluate, select, commit."""

import logging
import time
from collections.abc import Callable
from functools import partial

from rayal.campaign.analysis.arms import Arms
from rayal.campaign.analysis.conclusion import prior_of
from rayal.campaign.analysis.series import Series, grouped
from rayal.campaign.analysis.stopping import advice
from rayal.campaign.labels.entry import Arm
from rayal.campaign.log.commits import check_store
from rayal.campaign.log.events import Delivered, Evaluation, Finished, Reevaluated, Selected
from rayal.campaign.log.store import Store
from rayal.campaign.rounds.drawing import Drawing
from rayal.campaign.rounds.due import pool_stamp
from rayal.campaign.rounds.issuing import annotators_files, sentence_rows
from rayal.campaign.settings import CampaignSettings
from rayal.execution.executor import Compute
from rayal.execution.runner import Runner, running
from rayal.models import stored
from rayal.models.segmenter import Segmenter
from rayal.pipeline.replicas import check_models, check_scorer
from rayal.pipeline.selection import Selection
from rayal.pipeline.stability import compare_replicas
from rayal.storage.cache import Cache

log = logging.getLogger(__name__)


def advance(
    store: Store, settings: CampaignSettings, compute: Compute | None, is_holder: Callable[[], bool]
) -> Selected | Finished | None:
    """Commit the next round, or that there is none. None means that another process changed the campaign first."""
    check_store(store.url)
    check_models(settings)
    based_on = len(store.history)
    with running(compute, Cache(store.path("cache"))) as runner:
        event_for_now = _work_out(store, settings, runner)
    if runner.reused:
        log.info("Reused stored results: %s", ", ".join(f"{count} {step}" for step, count in runner.reused.items()))

    def decide() -> Selected | Finished | None:
        # Deliveries may arrive meanwhile: they change only which sentences still need issuing.
        since = (logged.event for logged in store.history[based_on:])
        is_current = is_holder() and all(isinstance(event, Delivered | Reevaluated) for event in since)
        return event_for_now() if is_current else None

    return store.commit(decide)


def _work_out(store: Store, settings: CampaignSettings, runner: Runner) -> Callable[[], Selected | Finished]:
    """Do all the computing. What is returned makes the event, for the campaign as it stands by then."""
    room = {arm: left for arm in settings.arms if (left := settings.budget_left(store.tally, arm))}
    arms = Arms(store.ledger(), settings, runner, time.time())
    drawing = Drawing.open(arms.ledger, settings, runner, len(store.rounds) + 1) if room else None
    evaluation = arms.evaluate(store.blobs, len(store.history))
    finished = partial(Finished, settings=settings.model_dump(mode="json"), evaluation=evaluation, pool=None)
    if drawing is None:
        return partial(finished, reason="the budget is spent")
    if reason := _reason_to_stop(store, evaluation, settings, runner):
        return partial(finished, reason=reason)

    trainer = arms.trainer("active")
    scorer = trainer.scorer()
    if settings.strategy != "random" and "active" in room:
        check_scorer(scorer)
    drawn = {arm: drawing.draw(arm, scorer, left) for arm, left in room.items()}
    if not any(len(selection.table) for selection in drawn.values()):
        limit = "" if settings.budget_unit == "sentences" else " within the budget"
        reason = f"the pool has nothing left to select{limit}"
        return partial(finished, reason=reason, pool=pool_stamp(drawing.pool.stamps))
    if settings.compare_replicas and "active" in room:
        again = partial(drawing.draw, "active", room=room["active"])
        drawn["active"].facts["replica_batches"] = compare_replicas(trainer, again)
    neutral = arms.trainer(None if settings.control else "active")
    suggester = neutral.best(settings.evaluated) if settings.suggestions else None
    return partial(_selected, store, drawing, drawn, evaluation, scorer, suggester)


def _selected(
    store: Store,
    drawing: Drawing,
    drawn: dict[Arm, Selection],
    evaluation: Evaluation,
    scorer: Segmenter,
    suggester: Segmenter | None,
) -> Selected:
    drawing.pool.check_unchanged()
    rows = sentence_rows(drawn, store.ledger(), suggester)
    issued = [row for row in rows if row["issued"]]
    return Selected(
        round=drawing.round,
        settings=drawing.settings.model_dump(mode="json"),
        evaluation=evaluation,
        facts={arm: selection.facts for arm, selection in drawn.items()},
        pool=drawing.pool.fingerprint,
        scorer_blob=store.blobs.put(stored.to_bytes(scorer)),
        sentences_blob=store.blobs.put_json(rows),
        issued=len(issued),
        credited=sum(len(row["arms"]) for row in rows) - len(issued),
        files=annotators_files(store.blobs, f"round-{drawing.round:04}", drawing.settings.batch_format, issued),
    )


def _reason_to_stop(store: Store, latest: Evaluation, settings: CampaignSettings, runner: Runner) -> str | None:
    if not settings.target_f1 and not settings.value_per_f1_point:
        return None
    evaluations = grouped(store, [*store.evaluations, latest])[-1]
    found = advice(
        Series(store, evaluations, settings, runner if settings.value_per_f1_point else None), prior_of(settings)
    )
    return found["reason"] if found["stop"] else None
