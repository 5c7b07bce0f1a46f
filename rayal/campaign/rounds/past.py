"""Look at past rounds again: under another model, or with today's labels."""

from dataclasses import replace
from typing import NotRequired, TypedDict

from rayal.campaign.labels.tally import Tallier
from rayal.campaign.log.events import Evaluation, Finished, Reevaluated, Selected
from rayal.campaign.log.store import Store
from rayal.campaign.model.models import Models
from rayal.campaign.model.round_pool import campaign_runner
from rayal.campaign.rounds.cancellation import round_number
from rayal.campaign.rounds.draw import RoundDraw
from rayal.errors import InputError
from rayal.execution.executor import Compute
from rayal.models.kinds import resources_of
from rayal.pipeline.facts import DomainShare
from rayal.pipeline.stability import by_domain, overlap


class ArmScore(TypedDict):
    """An arm's test word F1 with so many labels of its own."""

    sentences: int
    word_f1: float


class PastEvaluation(TypedDict):
    """One past round under the other model. `test` is the start of the test labels' hash."""

    round: int
    regime: int
    test: str
    active: NotRequired[ArmScore]
    passive: NotRequired[ArmScore]


class ReevaluateResult(TypedDict):
    """Every past round under the other model."""

    model: str
    todays_labels: bool
    evaluations: list[PastEvaluation]


class WhatIfResult(TypedDict):
    """A past round's batch beside the one that would be selected now, with each one's domains."""

    round: int
    overlap: float
    bought: dict[str, DomainShare]
    what_if: dict[str, DomainShare]
    pool_changed: bool


def reevaluate(
    store: Store, model: str | None, todays_labels: bool, seed: int | None, compute: Compute | None
) -> ReevaluateResult:
    """Train a model on what each arm had at each past round. The report draws the new curves beside the old."""
    round_number(store, None)  # refuses a campaign that has had no round
    model = model or store.settings().evaluated
    resources_of(model)  # refuses an unknown model
    labels_of = len(store.history) if todays_labels else None
    past_rounds = [logged.event for logged in store.history if isinstance(logged.event, Selected | Finished)]
    evaluations = []
    with campaign_runner(store, compute) as runner:
        for event in past_rounds:
            settings = store.recorded(event, evaluation_model=model).with_seed(seed)
            models = Models.then(store, event.evaluation.model_copy(update={"labels_of": labels_of}), settings, runner)
            evaluations.append(models.evaluate(store.blobs, event.evaluation.based_on, labels_of))
    store.commit(lambda: Reevaluated(evaluations=evaluations))
    return {"model": model, "todays_labels": todays_labels, "evaluations": list(map(_summary_of, evaluations))}


def _summary_of(evaluation: Evaluation) -> PastEvaluation:
    summary = PastEvaluation(round=evaluation.round, regime=evaluation.regime, test=evaluation.test[:12])
    for point in evaluation.points:
        summary[point.arm] = ArmScore(sentences=point.sentences, word_f1=point.word_f1)
    return summary


def what_if(
    store: Store, number: int | None, model: str | None, same_labels: bool, seed: int | None, compute: Compute | None
) -> WhatIfResult:
    """Select a past round's active batch again. Nothing is issued."""
    selected = store.rounds[round_number(store, number) - 1]
    if "active" not in selected.facts:
        raise InputError(f"Round {selected.round} had no active batch. Name another.")
    changes: dict[str, object] = {"pool": store.settings().pool}
    if model:
        changes |= {"model": model, "mix": {}}
    settings = store.recorded(selected, **changes).with_seed(seed)
    evaluation = selected.evaluation.model_copy(update={"labels_of": None if same_labels else len(store.history)})
    bought = [row for row in store.blobs.get_json(selected.sentences_blob) if "active" in row["arms"]]
    with campaign_runner(store, compute) as runner:
        models = Models.then(store, evaluation, settings, runner)
        # The model may have today's labels, but the pool is drawn from as it stood then.
        source = replace(models.source, ledger=store.ledger_at(evaluation.based_on))
        draw = RoundDraw.plan(models, Tallier(source.ledger).tally(), selected.round)
        draw = replace(draw, source=source)
        again = draw.for_arm("active", models.scorer(), less=len(draw.held_out_rows())).first(len(bought))
    texts = again.table["text"].to_pylist()
    return {
        "round": selected.round,
        "overlap": overlap(texts, [row["text"] for row in bought]),
        "bought": by_domain([row["domain"] for row in bought], [len(row["text"]) for row in bought]),
        "what_if": by_domain(again.domains, [len(text) for text in texts]),
        "pool_changed": source.pool.fingerprint != selected.pool,
    }
