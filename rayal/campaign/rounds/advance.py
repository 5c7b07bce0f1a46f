"""The slow part of a round: retrain, evaluate, select, commit."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from rayal.campaign.analysis.arms import Arms
from rayal.campaign.analysis.conclusion import prior_of
from rayal.campaign.analysis.series import Series, grouped
from rayal.campaign.analysis.stopping import advice
from rayal.campaign.labels.entry import Arm
from rayal.campaign.labels.recording import batch_name
from rayal.campaign.log.commits import check_store
from rayal.campaign.log.events import Evaluation, Finished, Reassigned, Received, Reevaluated, Selected
from rayal.campaign.log.store import Store
from rayal.campaign.rounds.checks import check_rows
from rayal.campaign.rounds.drawing import Drawing
from rayal.campaign.rounds.due import pool_stamp
from rayal.campaign.rounds.issuing import annotators_files, round_rows, rows_to_send
from rayal.campaign.rounds.publishing import BusyError
from rayal.campaign.rounds.team import at_work, share_out
from rayal.campaign.settings import CampaignSettings
from rayal.execution.executor import Compute
from rayal.execution.runner import Runner, running
from rayal.formats.briefing import read_guideline
from rayal.models import stored
from rayal.models.segmenter import Segmenter
from rayal.pipeline.replicas import check_models, check_scorer
from rayal.pipeline.selection import Selection
from rayal.pipeline.stability import compare_replicas
from rayal.selection.strategies import STRATEGIES
from rayal.storage.cache import Cache

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Choice:
    """What a round has worked out. Which of its sentences still need issuing is settled when it is committed."""

    evaluation: Evaluation
    drawing: Drawing
    drawn: dict[Arm, Selection]
    scorer: Segmenter
    suggester: Segmenter | None


def advance(store: Store, settings: CampaignSettings, compute: Compute | None, is_holder: Callable[[], bool]) -> None:
    """Commit the next round, or that there is none."""
    check_store(store.url)
    check_models(settings)
    read_guideline(settings.guideline_file)  # a bad one is refused before the work
    based_on = len(store.history)
    with running(compute, Cache(store.path("cache"))) as runner:
        outcome = _play_round(store, settings, runner)
    if runner.reused:
        log.info("Reused stored results: %s", ", ".join(f"{count} {step}" for step, count in runner.reused.items()))

    def decide() -> Selected | Finished:
        # Deliveries may arrive meanwhile: they change only which sentences still need issuing.
        since = (logged.event for logged in store.history[based_on:])
        if not is_holder() or not all(isinstance(event, Received | Reassigned | Reevaluated) for event in since):
            raise BusyError
        return outcome if isinstance(outcome, Finished) else _selected(store, outcome)

    store.commit(decide)


def _play_round(store: Store, settings: CampaignSettings, runner: Runner) -> _Choice | Finished:
    """One round: evaluate each arm, stop if that is due, and otherwise draw each arm's batch."""
    room = {arm: left for arm in settings.arms if (left := settings.budget_left(store.tally, arm))}
    arms = Arms(store.ledger(), settings, runner, time.time())
    drawing = Drawing.open(arms.ledger, settings, runner, len(store.rounds) + 1) if room else None
    evaluation = arms.evaluate(store.blobs, len(store.history))

    def finished(reason: str, pool: str | None = None) -> Finished:
        return Finished(reason=reason, settings=settings.model_dump(mode="json"), evaluation=evaluation, pool=pool)

    if drawing is None:
        return finished("the budget is spent")
    if reason := _reason_to_stop(store, evaluation, settings, runner):
        return finished(reason)

    scorer = arms.scorer()
    if STRATEGIES[settings.strategy].model and "active" in room:
        check_scorer(scorer)
    drawn = {arm: drawing.draw(arm, scorer, left) for arm, left in room.items()}
    if not any(len(selection.table) for selection in drawn.values()):
        limit = "" if settings.budget_unit == "sentences" else " within the budget"
        return finished(f"the pool has nothing left to select{limit}", pool_stamp(drawing.pool.stamps))
    if settings.compare_replicas and "active" in room:
        again = partial(drawing.draw, "active", room=room["active"])
        drawn["active"].facts["replica_batches"] = compare_replicas(arms.trainer("active"), again)
    return _Choice(evaluation, drawing, drawn, scorer, arms.suggester())


def _selected(store: Store, choice: _Choice) -> Selected:
    number, settings = len(store.rounds) + 1, choice.drawing.settings
    choice.drawing.pool.check_unchanged()
    rows = round_rows(choice.drawn, store.ledger(), choice.suggester)
    ledger, name, issued = store.ledger(), batch_name("round", number), [row for row in rows if row["issued"]]
    people = at_work(settings, ledger)
    share_out(issued, people, settings.overlap, name, group=lambda row: str(row["arms"]))
    checks = check_rows(ledger, people, settings.checks if issued else 0, name, choice.suggester, issued)
    sent = rows_to_send(ledger, issued)
    return Selected(
        round=number,
        settings=settings.model_dump(mode="json"),
        evaluation=choice.evaluation,
        facts={arm: selection.facts for arm, selection in choice.drawn.items()},
        pool=choice.drawing.pool.fingerprint,
        scorer_blob=store.blobs.put(stored.to_bytes(choice.scorer)),
        sentences_blob=store.blobs.put_json(rows),
        checks_blob=store.blobs.put_json(checks) if checks else None,
        issued=len(sent),
        credited=sum(len(row["arms"]) for row in rows) - len(issued),
        files=annotators_files(
            store.blobs, name, settings.batch_format, sent + rows_to_send(ledger, checks), settings.guideline_file
        ),
    )


def _reason_to_stop(store: Store, latest: Evaluation, settings: CampaignSettings, runner: Runner) -> str | None:
    if not settings.target_f1 and not settings.value_per_f1_point:
        return None
    evaluations = grouped(store, [*store.evaluations, latest])[-1]
    series = Series(store, evaluations, settings, runner if settings.value_per_f1_point else None)
    found = advice(series, prior_of(settings))
    return found["reason"] if found["stop"] else None
