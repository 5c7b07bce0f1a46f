"""The slow part of a round: retrain, evaluate, select, commit."""

import logging
import time
from collections.abc import Callable
from functools import partial

from rayal.campaign.arms import Arms
from rayal.campaign.drawing import Drawing, remaining
from rayal.campaign.events import Delivered, Evaluation, Finished, Reevaluated, Selected
from rayal.campaign.issuing import annotators_files, sentence_rows
from rayal.campaign.rounds import pool_stamp
from rayal.campaign.series import Series, grouped
from rayal.campaign.settings import CampaignSettings
from rayal.campaign.store import Store
from rayal.campaign.verdict import advice, prior_of
from rayal.execution.executor import Compute
from rayal.models import stored
from rayal.pipeline.replicas import check_models, check_scorer
from rayal.pipeline.runner import Runner, running
from rayal.pipeline.stability import compare_replicas
from rayal.pipeline.survey import survey, without_corrupt_files
from rayal.storage.cache import Cache
from rayal.storage.commit_log import check_store
from rayal.storage.pool import open_pool

log = logging.getLogger(__name__)


def advance(
    store: Store, settings: CampaignSettings, compute: Compute | None, is_holder: Callable[[], bool]
) -> Selected | Finished | None:
    """Commit the next round, or that there is none. None means that another process changed the campaign first."""
    check_store(store.url)
    check_models(settings)
    based_on, number = len(store.history), len(store.rounds) + 1
    room = {arm: left for arm in settings.arms if (left := remaining(store.tally, settings, arm))}
    stamp = pool_stamp(settings.pool) if room else None
    pool = (
        open_pool(settings.pool, settings.text_column, settings.domain_column or None, settings.skip_corrupt)
        if room
        else None
    )

    with running(compute, Cache(store.path("cache"))) as runner:
        pool = without_corrupt_files(pool, runner) if pool and settings.skip_corrupt else pool
        profile = survey(pool, runner) if pool else None
        arms = Arms(store.ledger(), settings, runner, time.time())
        evaluation = arms.evaluate(store.blobs, based_on)
        scorer, drawn = arms.trainer("active").scorer(), {}
        stop = _reason_to_stop(store, evaluation, settings, runner) if room else "the budget is spent"
        if pool and profile and not stop:
            if settings.strategy != "random" and "active" in room:
                check_scorer(scorer)
            drawing = Drawing(pool, profile, arms.ledger, settings, runner, number)
            drawn = {arm: drawing.draw(arm, scorer, left) for arm, left in room.items()}
            if settings.compare_replicas and "active" in room:
                again = partial(drawing.draw, "active", room=room["active"])
                drawn["active"].facts["replica_batches"] = compare_replicas(arms.trainer("active"), again)
        is_over = not any(len(selection.table) for selection in drawn.values())
        suggester = None
        if settings.suggestions and not is_over:
            suggester = arms.trainer(None if settings.control else "active").best(settings.evaluated)
    if runner.reused:
        log.info("Reused stored results: %s", ", ".join(f"{count} {step}" for step, count in runner.reused.items()))

    def decide() -> Selected | Finished | None:
        # Deliveries may arrive meanwhile: they change only which sentences still need issuing.
        if not is_holder() or not all(
            isinstance(logged.event, Delivered | Reevaluated) for logged in store.history[based_on:]
        ):
            return None
        recorded = settings.model_dump(mode="json")
        if is_over:
            exhausted = "the pool has nothing left to select" + " within the budget" * (
                settings.budget_unit != "sentences"
            )
            return Finished(
                reason=stop or exhausted,
                settings=recorded,
                evaluation=evaluation,
                pool=None if stop else stamp,
            )
        assert pool is not None
        pool.check_unchanged()
        rows = sentence_rows(drawn, store.ledger(), suggester)
        issued = [row for row in rows if row["issued"]]
        return Selected(
            round=number,
            settings=recorded,
            evaluation=evaluation,
            facts={arm: selection.facts for arm, selection in drawn.items()},
            pool=pool.fingerprint,
            scorer_blob=store.blobs.put(stored.to_bytes(scorer)),
            sentences_blob=store.blobs.put_json(rows),
            issued=len(issued),
            credited=sum(len(row["arms"]) for row in rows) - len(issued),
            files=annotators_files(store.blobs, f"round-{number:04}", settings.batch_format, issued),
        )

    return store.commit(decide)


def _reason_to_stop(store: Store, latest: Evaluation, settings: CampaignSettings, runner: Runner) -> str | None:
    if not settings.target_f1 and not settings.value_per_f1_point:
        return None
    evaluations = grouped(store, [*store.evaluations, latest])[-1]
    found = advice(
        Series(store, evaluations, settings, runner if settings.value_per_f1_point else None), prior_of(settings)
    )
    return found["reason"] if found["stop"] else None
