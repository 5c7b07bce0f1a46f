"""Works out every fact of a campaign's report."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import pairwise

import numpy as np
from scipy.special import ndtri

from rayal.campaign.analysis import conclusion, summary
from rayal.campaign.analysis.report_facts import BatchFacts, Change, Difference, PointFacts, ReportFacts, SeriesFacts
from rayal.campaign.curves import stop_advice
from rayal.campaign.curves.prior import prior_of
from rayal.campaign.curves.series import Series, are_comparable, grouped, model_series
from rayal.campaign.curves.units import cost_unit
from rayal.campaign.log.events import Event, Finished, RegimeStarted, Revised, Selected, Undone
from rayal.campaign.log.store import Store
from rayal.campaign.rounds.due import plans_no_batch
from rayal.campaign.status import Status, problems, status
from rayal.campaign.team.annotators import annotators
from rayal.execution.runner import Runner
from rayal.messages.wording import many
from rayal.models import stored
from rayal.pipeline.batch import doubtful_samples
from rayal.pipeline.facts import DoubtfulSample
from rayal.settings.prior import Prior
from rayal.stats.accuracy import word_f1_of
from rayal.stats.curves import interval
from rayal.stats.profile import ProfileSummary
from rayal.stats.uncertainty import half_sampling

_Z90 = float(ndtri(0.95))
"""A 90% interval reaches this many standard errors each way."""


def assess(store: Store, runner: Runner, half_samples: int | None, seed: int | None) -> ReportFacts:
    """Work out the report. If given, `half_samples` and `seed` stand in for the campaign's own settings."""
    settings = store.settings()
    if half_samples is not None:
        settings = settings.model_copy(update={"half_samples": half_samples})
    prior = prior_of(settings, runner)
    unit = cost_unit(settings)
    state = status(store)

    all_series = [Series(store, group, settings, runner, seed) for group in grouped(store, store.evaluations)]
    all_series = [series for series in all_series if series.test.labels]
    described = [_describe(series, prior) for series in all_series]
    current = compared = None
    gains = {}
    if all_series:
        current = model_series(store, store.evaluations, settings, runner, seed)
        place = _place_of_comparison(all_series)
        compared = all_series[place]
        gains = described[place]["gains"]

    verdict = conclusion.conclude(compared, gains, settings)
    advice = stop_advice.advice(current, prior) if current else None
    finished = list(store.events(Finished))[-1].reason if state["status"] == "finished" else None
    is_stale = bool(all_series) and store.labels_changed(store.evaluations[-1].based_on, len(store.history))
    far_off = [f"{name} is far off: {why}." for name, why in state["far_off"].items()]
    return {
        "campaign": store.url,
        "name": store.url.rstrip("/").rpartition("/")[2],
        "date": date.fromtimestamp(store.history[-1].time).isoformat(),
        "summary": {
            "accuracy": summary.accuracy(current, state["accuracy"], is_stale),
            "spent": summary.spent(_spending(state), settings),
            "next_batch": summary.next_batch(current, advice, not plans_no_batch(store, settings)),
            "go_on": summary.go_on(current, advice, verdict, finished),
        },
        "warnings": problems(store, settings) + far_off,
        "verdict": verdict,
        "net_saving": summary.net_saving(compared, gains, verdict),
        "advice": advice,
        "unit": unit,
        "currency": settings.currency,
        "status": state["status"],
        "rounds": state["rounds"],
        "labelled": state["labelled"],
        "pending": state["pending"],
        "spent": state["spent"],
        "effort": {arm: figures["effort"] for arm, figures in state["arms"].items()} | {"all": state["effort"]},
        "annotators": annotators(store, None, None, False)["annotators"],
        "cost_model": state["cost_model"],
        "gains": gains,
        "series": described,
        "changes": _changes(store),
        "batches": [_batch(selected) for selected in store.rounds],
        "f1_by_domain": _by_domain(store, all_series[-1]) if all_series else {},
        "samples": _samples(store),
        "prior": prior.model_dump(),
        "posterior": compared.fit(unit, prior).as_prior().model_dump() if compared else None,
    }


def _place_of_comparison(all_series: Sequence[Series]) -> int:
    """Find the curves on which the arms were last compared. They still stand once the control is turned off."""
    firsts = [series.evaluations[0] for series in all_series]
    like_the_current = (place for place, first in enumerate(firsts) if are_comparable(first, firsts[-1]))
    return max(like_the_current, key=lambda place: len(firsts[place].points))


def _spending(state: Status) -> summary.Spending:
    out, fitted_to = state["outstanding"], state["cost_model"]["fitted_to"]
    money = state["delivered"]["money"]
    return summary.Spending(state["effort"], fitted_to, money, out["sentences"], out["money"], state["retracted"])


def _describe(series: Series, prior: Prior) -> SeriesFacts:
    first, noise = series.evaluations[0], series.noise
    rounds = [evaluation.round for evaluation in series.evaluations for _ in evaluation.points]
    return {
        "model": first.model,
        "test": series.test.name[:12],
        "regime": first.regime,
        "noise": {"sample": noise.sample, "training": noise.training, "measured": bool(series.half_f1s)},
        "points": list(_points(series, rounds, prior)),
        "differences": list(_differences(series, rounds)),
        "gains": conclusion.gains(series, prior),
    }


def _points(series: Series, rounds: list[int], prior: Prior) -> Iterator[PointFacts]:
    covariance = series.covariance("sentences")
    money = series.sizes("money")
    fitted = series.fit("sentences", prior)
    for at, point in enumerate(series.points):
        spread = _Z90 * float(np.sqrt(covariance[at, at]))
        noise = half_sampling(series.half_f1s[at]) if series.half_f1s else None
        yield {
            "arm": point.arm,
            "sentences": point.sentences,
            "code_points": point.code_points,
            "gaps": point.gaps,
            "corrections": series.efforts[at].corrections,
            "hours": series.efforts[at].hours,
            "trained_on": point.trained_on,
            "word_f1": point.word_f1,
            "boundary_f1": point.boundary_f1,
            "validation_f1": point.validation_f1,
            "replica_f1": list(point.replica_f1),
            "round": rounds[at],
            "money": money[at],
            "low": point.word_f1 - spread,
            "high": min(point.word_f1 + spread, 1.0),
            "fitted": interval(fitted.f1(series.arms[at], point.sentences)),
            "test_variance": series.test_covariance[at, at],
            "half_sampling": {"sample": noise.sample, "training": noise.training} if noise else None,
        }


def _differences(series: Series, rounds: list[int]) -> Iterator[Difference]:
    covariance = series.covariance("sentences")
    for at, point in enumerate(series.points):
        if point.arm == "passive" and point.sentences:  # its evaluation's active point is the one before
            lead = series.points[at - 1].word_f1 - point.word_f1
            variance = covariance[at, at] + covariance[at - 1, at - 1] - 2 * covariance[at, at - 1]
            spread = _Z90 * float(np.sqrt(variance))
            yield {"round": rounds[at], "lead": lead, "low": lead - spread, "high": lead + spread}


def _changes(store: Store) -> list[Change]:
    """List the switches of model, the revisions and the regimes, each with the number of rounds before it."""
    changes = []
    for before, after in pairwise(store.rounds):
        changes += [Change(after_round=before.round, change=switch) for switch in _switches(before, after)]
    rounds = 0
    for logged in store.history:
        if isinstance(logged.event, Selected):
            rounds += 1
        elif change := _change_of_labels(logged.event):
            changes.append(Change(after_round=rounds, change=change))
    return sorted(changes, key=lambda change: change["after_round"])


def _switches(before: Selected, after: Selected) -> Iterator[str]:
    if any(before.settings[key] != after.settings[key] for key in ("model", "mix")):
        yield f"scorer: {'a mix' if after.settings['mix'] else after.settings['model']}"
    if before.evaluation.model != after.evaluation.model:
        yield f"evaluation model: {after.evaluation.model}"


def _change_of_labels(event: Event) -> str | None:
    match event:
        case Revised() if event.added:
            return f"{many(event.added, 'label')} added"
        case Revised():
            return f"revision to guideline {event.guideline}"
        case Undone():
            return "a revision undone"
        case RegimeStarted():
            return "new regime"
    return None


def _batch(selected: Selected) -> BatchFacts:
    profiles: dict[str, ProfileSummary] = {arm: facts["profiles"]["batch"] for arm, facts in selected.facts.items()}
    profiles["pool"] = next(iter(selected.facts.values()))["profiles"]["pool"]
    active = selected.facts.get("active")
    return {
        "round": selected.round,
        "length_penalty": active.get("length_penalty") if active else None,
        "replica_batches": active.get("replica_batches") if active else None,
        "profiles": profiles,
    }


def _by_domain(store: Store, series: Series) -> dict[str, dict[str, float]]:
    """Return each domain's number of test sentences, and each arm's latest word F1 on them."""
    domain_of_text = {entry.text: entry.domain for entry in store.ledger().parts["test"].values()}
    rows_by_domain = defaultdict(list)
    for row, label in enumerate(series.test.labels):
        if domain := domain_of_text[label.text]:
            rows_by_domain[domain].append(row)
    latest_points = series.scored[-len(series.evaluations[-1].points) :]
    figures: dict[str, dict[str, float]] = {}
    for domain, rows in sorted(rows_by_domain.items()):
        figures[domain] = {"sentences": len(rows)}
        for point, counts in latest_points:
            figures[domain][point.arm] = word_f1_of(counts[rows].tolist())
    return figures


def _samples(store: Store) -> list[DoubtfulSample]:
    if not store.rounds:
        return []
    latest = store.rounds[-1]
    rows = [row for row in store.blobs.get_json(latest.sentences_blob) if "active" in row["arms"]]
    scorer = stored.from_bytes(store.blobs.get(latest.scorer_blob), latest.scorer_blob)
    return doubtful_samples(scorer, [row["text"] for row in rows], [row["domain"] for row in rows])
