"""Rehearse a campaign on labelled text: several strategies, several trials, one task each."""

import logging
import math
from collections.abc import Sequence
from typing import Literal, TypedDict, get_args

import pyarrow as pa
import pyarrow.parquet as pq

from rayal.campaign.labels.rows import gaps_to_text
from rayal.errors import InputError
from rayal.execution.executor import Compute
from rayal.execution.runner import Runner, running
from rayal.models.kinds import code_of, resources_of
from rayal.pool.pool import Pool, open_pool
from rayal.pool.survey import surveyed
from rayal.simulation.posts import as_posts
from rayal.simulation.settings import Simulating
from rayal.simulation.trials import (
    Run,
    Study,
    TrialPoint,
    parse_strategy,
    quiet,
    run_trial,
    seed_set_of,
    unlogged,
)
from rayal.stats.bands import Band, MeanGain, band, mean_gain
from rayal.stats.cost import CostModel
from rayal.stats.profile import Profile
from rayal.storage import files
from rayal.storage.blobs import sha256
from rayal.storage.cache import Cache
from rayal.text.sentence import Sentence

log = logging.getLogger(__name__)

Unit = Literal["sentences", "code_points", "gaps", "items", "corrections", "hours"]
UNITS: tuple[Unit, ...] = get_args(Unit)
_THROTTLING_SHARE = 0.1


class CurvePoint(TrialPoint):
    """A point of a run, with the hours that the cost model gives its work."""

    hours: float


class SegmentationResult(TypedDict):
    """Each strategy's curves in every trial, their means with intervals, and its saving over random sampling."""

    settings: dict[str, object]
    cost_model: dict[str, float]
    """The seconds for each item, code point shown and correction, from which the hours come."""
    curves: dict[str, list[list[CurvePoint]]]
    bands: dict[str, dict[str, Band[list[float]]]]
    gains: dict[str, dict[str, MeanGain]]
    warnings: list[str]
    reused: int


def simulate(
    labels: dict[str, list[Sentence]],
    strategies: Sequence[str],
    settings: Simulating,
    out: str,
    compute: Compute | None,
) -> SegmentationResult:
    """`labels` has the train, validation, test and gold sets. Finished runs are kept in `out`, and reused."""
    names = list(dict.fromkeys(["random", *strategies]))
    kinds = sorted({settings.model, *(scorer for _, scorer in map(parse_strategy, names) if scorer)})
    needs = {name: amount for kind in kinds for name, amount in resources_of(kind).items()}
    settings = settings if settings.n or settings.code_points else settings.model_copy(update={"n": 1000})
    if any(sentence.is_partial for sentence in labels["gold"]):
        raise InputError("The gold labels are partial, and cannot stand in for an annotator. Give whole labels.")
    sentences = labels["train"] + labels["gold"]
    pool = open_pool(gold_pool(sentences, out))
    with running(compute, Cache(files.join(out, "cache"))) as runner:
        sets = labels["train"], labels["validation"], labels["test"]
        study = Study(
            pool,
            surveyed(pool, runner)[1],
            *sets,
            code=tuple(filter(None, map(code_of, kinds))),
            **settings.model_dump(exclude={"trials", "posts"}),
        )
        trials = range(settings.trials)
        posts = [_posts(study, trial, sentences, out, runner) if settings.posts else None for trial in trials]
        warnings = _throttling(settings, posts[0][1] if posts[0] else Profile.of({s.text for s in labels["gold"]}))
        runs = [Run(name, trial, posts[trial]) for trial in trials for name in names]
        with unlogged():
            done = {
                (runs[index].strategy, runs[index].trial): points
                for index, points in runner.map("simulate", run_trial, study, runs, needs, pool.url)
            }
    cost = CostModel()
    curves = {name: [[_with_hours(point, cost) for point in done[name, trial]] for trial in trials] for name in names}

    def pairs(name: str, unit: Unit) -> list[list[tuple[float, float]]]:
        return [[(point[unit], point["word_f1"]) for point in trial] for trial in curves[name]]

    def band_of(name: str, key: Literal[Unit, "word_f1"]) -> Band[list[float]]:
        return band([[point[key] for point in trial] for trial in curves[name]])

    return {
        "settings": settings.model_dump(),
        "cost_model": {
            "per_item": cost.per_item,
            "per_code_point": cost.per_code_point,
            "per_correction": cost.per_correction,
        },
        "curves": curves,
        "bands": {
            name: {key: band_of(name, key) for key in UNITS} | {"word_f1": band_of(name, "word_f1")} for name in names
        },
        "gains": {
            name: {unit: mean_gain(pairs(name, unit), pairs("random", unit)) for unit in UNITS} for name in names[1:]
        },
        "warnings": warnings,
        "reused": runner.reused["simulate"],
    }


def _with_hours(point: TrialPoint, cost: CostModel) -> CurvePoint:
    return CurvePoint(**point, hours=cost.seconds(point["items"], point["code_points"], point["corrections"]) / 3600)


def _posts(study: Study, trial: int, sentences: Sequence[Sentence], out: str, runner: Runner) -> tuple[Pool, Profile]:
    """Each trial has a pool of its own, because its posts must leave out its seed set."""
    known = [*seed_set_of(study, trial), *study.validation, *study.test]
    if not (posts := list(as_posts(sentences, known, study.seed * 1000 + trial))):
        raise InputError("Every gold sentence is in the seed, validation or test set. Give other text as --gold.")
    with quiet():
        return surveyed(open_pool(gold_pool(posts, out)), runner)


def gold_pool(sentences: Sequence[Sentence], out: str) -> str:
    """Named by its content and written once, so that a rerun finds the same pool."""
    table = pa.table({"text": [s.text for s in sentences], "gold": [gaps_to_text(s.gaps) for s in sentences]})
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, row_group_size=50_000)
    data = bytes(sink.getvalue())
    if not files.exists(url := files.join(out, "cache", f"gold-{sha256(data)[:16]}.parquet")):
        files.write(url, data)
    return url


def _throttling(settings: Simulating, pool: Profile) -> list[str]:
    by_text = (settings.code_points or math.inf) / pool.code_points
    share = settings.rounds * min((settings.n or math.inf) / pool.lines, by_text)
    if share <= _THROTTLING_SHARE:
        return []
    rows = "posts" if settings.posts else "sentences"
    warning = (
        f"A run takes up to {min(share, 1):.0%} of the {pool.lines:,} gold {rows}. So small a pool throttles the "
        "comparison: the strategies end up with much the same text, and gains look smaller than they are."
    )
    log.warning(warning)
    return [warning]
