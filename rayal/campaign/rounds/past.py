"""Look at past rounds again: under another model, or with today's labels."""

from dataclasses import replace
from typing import NotRequired, TypedDict

from rayal.campaign.labels.tally import Tallier
from rayal.campaign.log.events import Finished, Reevaluated, Selected
from rayal.campaign.log.store import Store
from rayal.campaign.model.models import Models
from rayal.campaign.model.round_pool import campaign_runner
from rayal.campaign.rounds.cancellation import round_number
from rayal.campaign.rounds.draw import Drawing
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
    round_number(store, None)
    model = model or store.settings().evaluated
    resources_of(model)
    labels_of, evaluations = len(store.history) if todays_labels else None, []
    with campaign_runner(store, compute) as runner:
        for event in [logged.event for logged in store.history if isinstance(logged.event, Selected | Finished)]:
            settings = store.recorded(event, evaluation_model=model).with_seed(seed)
            models = Models.then(store, event.evaluation.model_copy(update={"labels_of": labels_of}), settings, runner)
            evaluations.append(models.evaluate(store.blobs, event.evaluation.based_on, labels_of))
    store.commit(lambda: Reevaluated(evaluations=evaluations))
    rows = [PastEvaluation(round=one.round, regime=one.regime, test=one.test[:12]) for one in evaluations]
    for row, one in zip(rows, evaluations, strict=True):
        for point in one.points:
            row[point.arm] = ArmScore(sentences=point.sentences, word_f1=point.word_f1)
    return {"model": model, "todays_labels": todays_labels, "evaluations": rows}


def what_if(
    store: Store, number: int | None, model: str | None, same_labels: bool, seed: int | None, compute: Compute | None
) -> WhatIfResult:
    """Select a past round's active batch again. Nothing is issued."""
    selected = store.rounds[round_number(store, number) - 1]
    if "active" not in selected.facts:
        raise InputError(f"Round {selected.round} had no active batch. Name another.")
    changes = {"pool": store.settings().pool} | ({"model": model, "mix": {}} if model else {})
    settings = store.recorded(selected, **changes).with_seed(seed)
    seen = selected.evaluation.model_copy(update={"labels_of": None if same_labels else len(store.history)})
    bought = [row for row in store.blobs.get_json(selected.sentences_blob) if "active" in row["arms"]]
    with campaign_runner(store, compute) as runner:
        models = Models.then(store, seen, settings, runner)
        source = replace(models.source, ledger=store.ledger_at(seen.based_on))
        drawing = replace(Drawing.plan(models, Tallier(source.ledger).tally(), selected.round), source=source)
        again = drawing.draw("active", models.scorer(), len(drawing.held_out())).first(len(bought))
    texts = again.table["text"].to_pylist()
    return {
        "round": selected.round,
        "overlap": overlap(texts, [row["text"] for row in bought]),
        "bought": by_domain([row["domain"] for row in bought], [len(row["text"]) for row in bought]),
        "what_if": by_domain(again.domains, [len(text) for text in texts]),
        "pool_changed": source.pool.fingerprint != selected.pool,
    }
