"""Every figure of the report."""

from collections import defaultdict
from dataclasses import asdict
from typing import Any

import numpy as np

from rayal.campaign.analysis import conclusion, stopping
from rayal.campaign.analysis.series import Series, grouped
from rayal.campaign.log.events import Revised, Undone
from rayal.campaign.log.store import Store
from rayal.campaign.status import status
from rayal.execution.runner import Runner
from rayal.models import stored
from rayal.pipeline.batch import doubtful_samples
from rayal.pipeline.facts import DoubtfulSample
from rayal.settings import Prior
from rayal.stats.curves import interval
from rayal.stats.uncertainty import half_sampling

_Z90 = 1.645


def assess(store: Store, runner: Runner, half_samples: int | None, seed: int | None) -> dict[str, Any]:
    settings = store.settings()
    settings = settings if half_samples is None else settings.model_copy(update={"half_samples": half_samples})
    prior, unit, standing = conclusion.prior_of(settings), conclusion.cost_unit(settings), status(store)
    every = [Series(store, group, settings, runner, seed) for group in grouped(store, store.evaluations)]
    described, current = [_describe(series, prior) for series in every], every[-1] if every else None
    gains = described[-1]["gains"] if described else {}
    return {
        "campaign": store.url,
        "verdict": conclusion.conclude(current, gains, settings),
        "advice": stopping.advice(current, prior) if current else None,
        "unit": unit,
        "currency": settings.currency,
        **{key: standing[key] for key in ("status", "rounds", "labelled", "pending", "spent")},
        "gains": gains,
        "series": described,
        "changes": _changes(store),
        "batches": [{"round": one.round, **_batch(one.facts)} for one in store.rounds],
        "f1_by_domain": _by_domain(store),
        "samples": _samples(store),
        "prior": prior.model_dump(),
        "posterior": current.fit(unit, prior).as_prior().model_dump() if current else None,
    }


def _describe(series: Series, prior: Prior) -> dict[str, Any]:
    first, points = series.evaluations[0], []
    covariance, money = series.covariance("sentences"), series.sizes("money")
    rounds = [one.round for one in series.evaluations for _ in one.points]
    fitted = series.fit("sentences", prior)
    for at, point in enumerate(series.points):
        spread = _Z90 * float(np.sqrt(covariance[at, at]))
        row = point.model_dump(exclude={"model_blob", "counts_blob"}) | {"round": rounds[at], "money": money[at]}
        row |= {"low": point.word_f1 - spread, "high": min(point.word_f1 + spread, 1.0)}
        row["fitted"] = interval(fitted.f1(series.arms[at], point.sentences))
        row["test_variance"] = series.test_covariance[at, at]
        row["half_sampling"] = asdict(half_sampling(series.half_f1s[at])) if series.half_f1s else None
        points.append(row)
    differences = []
    for at, point in enumerate(series.points):
        if point.arm == "passive" and point.sentences:  # its evaluation's active point is the one before
            lead = series.points[at - 1].word_f1 - point.word_f1
            spread = _Z90 * float(np.sqrt(covariance[at, at] + covariance[at - 1, at - 1] - 2 * covariance[at, at - 1]))
            differences.append({"round": rounds[at], "lead": lead, "low": lead - spread, "high": lead + spread})
    return {
        "model": first.model,
        "test": first.test[:12],
        "regime": first.regime,
        "noise": asdict(series.noise) | {"measured": bool(series.half_f1s)},
        "points": points,
        "differences": differences,
        "gains": conclusion.gains(series, prior),
    }


def _changes(store: Store) -> list[dict[str, Any]]:
    """Switches, revisions and regimes, each with the number of rounds before it."""
    found = []
    for before, after in zip(store.rounds, store.rounds[1:], strict=False):
        if any(before.settings[key] != after.settings[key] for key in ("model", "mix")):
            found.append((before.round, f"scorer: {'a mix' if after.settings['mix'] else after.settings['model']}"))
        if before.evaluation.model != after.evaluation.model:
            found.append((before.round, f"evaluation model: {after.evaluation.model}"))
    rounds = 0
    for logged in store.history:
        rounds += logged.event.type == "selected"
        if isinstance(logged.event, Revised):
            found.append((rounds, f"revision to guideline {logged.event.guideline}"))
        elif isinstance(logged.event, Undone) or logged.event.type == "regime":
            found.append((rounds, "a revision undone" if isinstance(logged.event, Undone) else "new regime"))
    return [{"after_round": rounds, "change": change} for rounds, change in sorted(found, key=lambda item: item[0])]


def _batch(facts: dict[str, dict[str, Any]]) -> dict[str, Any]:
    profiles = {arm: one["profiles"]["batch"] for arm, one in facts.items()}
    active = facts.get("active", {})
    shown = {key: active.get(key) for key in ("length_penalty", "replica_batches")}
    return shown | {"profiles": profiles | {"pool": next(iter(facts.values()))["profiles"]["pool"]}}


def _by_domain(store: Store) -> dict[str, dict[str, float]]:
    if not store.evaluations:
        return {}
    latest, rows = store.evaluations[-1], defaultdict(list)
    for row, entry in enumerate(store.ledger_at(latest.based_on).parts["test"].values()):
        rows[entry.domain].append(row)
    found: dict[str, dict[str, float]] = {name: {"sentences": len(rows[name])} for name in sorted(filter(None, rows))}
    for point in latest.points:
        counts = np.array(store.blobs.get_json(point.counts_blob))
        for name in found:
            right, predicted, true = counts[rows[name]].sum(axis=0).tolist()
            found[name][point.arm] = 2 * right / max(predicted + true, 1)
    return found


def _samples(store: Store) -> list[DoubtfulSample]:
    if not store.rounds:
        return []
    latest = store.rounds[-1]
    rows = [row for row in store.blobs.get_json(latest.sentences_blob) if "active" in row["arms"]]
    scorer = stored.from_bytes(store.blobs.get(latest.scorer_blob), latest.scorer_blob)
    return doubtful_samples(scorer, [row["text"] for row in rows], [row["domain"] for row in rows])
