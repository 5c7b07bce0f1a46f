"""Rehearse a campaign on labelled text: several strategies, several trials, one task each."""

import logging
from collections.abc import Iterator, Sequence
from itertools import compress, islice
from typing import Literal, TypedDict, get_args

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from rayal.campaign.labels.rows import gaps_to_text
from rayal.errors import InputError
from rayal.execution.executor import Compute
from rayal.execution.runner import running
from rayal.models.kinds import code_of, resources_of
from rayal.models.spec import ALONE
from rayal.selection.held_out import HeldOut
from rayal.simulation.settings import Simulating
from rayal.simulation.trials import (
    Run,
    Study,
    TrialPoint,
    parse_strategy,
    run_trial,
    seed_set_of,
    unlogged,
)
from rayal.stats.cost import CostModel
from rayal.stats.uncertainty import Band, MeanGain, band, mean_gain
from rayal.storage import files
from rayal.storage.blobs import sha256
from rayal.storage.cache import Cache
from rayal.text.fingerprints import Fingerprints, among
from rayal.text.folded_keys import folded_keys
from rayal.text.packed import Packed
from rayal.text.sentence import Sentence

log = logging.getLogger(__name__)

Measure = Literal["sentences", "code_points", "gaps", "items", "corrections", "hours"]
UNITS: tuple[Measure, ...] = get_args(Measure)
_THROTTLING_SHARE = 0.1


RUNS = (1, 1, 2, 2, 3, 4, 6, 12)
"""A post's number of sentences is one of these, at random. Most posts are short, and a few hold much of the text."""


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
    """Play every strategy in every trial, and compare each with random sampling.

    `labels` has the train, validation, test and gold sets. Finished runs are kept in `out`, and reused.
    """
    names = list(dict.fromkeys(["random", *strategies]))
    kinds = sorted({settings.model, *(scorer for _, scorer in map(parse_strategy, names) if scorer)})
    resources = {name: amount for kind in kinds for name, amount in resources_of(kind).items()}
    if settings.teach:
        resources |= ALONE
    if not settings.n and not settings.code_points:
        settings = settings.model_copy(update={"n": 1000})
    runs, pool_rows = _planned_runs(names, labels, settings, out)
    shared_settings = settings.model_copy(update={"trials": 1})  # so that more trials reuse the earlier ones
    study = Study(labels["validation"], labels["test"], shared_settings, tuple(filter(None, map(code_of, kinds))))
    with running(compute, Cache(files.join(out, "cache"))) as runner, unlogged():
        points_by_run = dict(runner.map("simulate", run_trial, study, runs, resources, runs[-1].pool))
    cost = CostModel()
    curves = _curves_of(runs, points_by_run, cost)
    warnings = _warn_of_small_pool(curves["random"][-1][-1]["sentences"], pool_rows, settings)

    def pairs(name: str, unit: Measure) -> list[list[tuple[float, float]]]:
        return [[(point[unit], point["word_f1"]) for point in trial] for trial in curves[name]]

    def band_of(name: str, key: Literal[Measure, "word_f1"]) -> Band[list[float]]:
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


def _planned_runs(
    names: Sequence[str], labels: dict[str, list[Sentence]], settings: Simulating, out: str
) -> tuple[list[Run], int]:
    """Write the pools. Return a run for each strategy in each trial, and the number of rows in the last pool."""
    sentences = _usable_sentences(labels)
    runs = []
    for trial in range(settings.trials):
        seed_set = seed_set_of(labels["train"], sentences, trial, settings.seed)
        if settings.posts or not trial:  # each trial has posts of its own, because they must leave out its seed set
            rows = list(as_posts(sentences, seed_set, settings.seed * 1000 + trial)) if settings.posts else sentences
            pool = gold_pool(rows, out)
        runs += [Run(name, trial, pool, seed_set) for name in names]
    return runs, len(rows)


def _usable_sentences(labels: dict[str, list[Sentence]]) -> list[Sentence]:
    """Return the seed and gold sentences that give no held-out one away."""
    if any(sentence.is_partial for sentence in labels["gold"]):
        raise InputError("The gold labels are partial, and cannot stand in for an annotator. Give whole labels.")
    held_out = HeldOut([sentence.text for sentence in labels["validation"] + labels["test"]])
    sentences = labels["train"] + labels["gold"]
    usable = list(compress(sentences, ~held_out.given_away_by([sentence.text for sentence in sentences])))
    if len(usable) <= len(labels["train"]):
        raise InputError("Every gold sentence is in the seed, validation or test set. Give other text as --gold.")
    return usable


def _curves_of(
    runs: Sequence[Run], points_by_run: dict[int, list[TrialPoint]], cost: CostModel
) -> dict[str, list[list[CurvePoint]]]:
    """Return each strategy's curve in each trial. A run whose pool ran out stays at its last point."""
    if not all(points_by_run.values()):
        raise InputError("A run ended before it had a model. Raise --rounds.")
    longest = max(map(len, points_by_run.values()))
    curves: dict[str, list[list[CurvePoint]]] = {}
    for index, run in enumerate(runs):
        points = points_by_run[index]
        padded = points + [points[-1]] * (longest - len(points))
        curves.setdefault(run.strategy, []).append([_with_hours(point, cost) for point in padded])
    return curves


def _warn_of_small_pool(rows_taken: int, pool_rows: int, settings: Simulating) -> list[str]:
    """Log a warning if a run takes so much of the pool that all strategies look alike, and return any."""
    share = rows_taken / pool_rows
    if share <= _THROTTLING_SHARE:
        return []
    warning = (
        f"A run takes {share:.0%} of the {pool_rows:,} gold {'posts' if settings.posts else 'sentences'}. So small a "
        "pool throttles the comparison: the strategies end up with much the same text, and gains look smaller than "
        "they are."
    )
    log.warning(warning)
    return [warning]


def _with_hours(point: TrialPoint, cost: CostModel) -> CurvePoint:
    return CurvePoint(**point, hours=cost.seconds(point["items"], point["code_points"], point["corrections"]) / 3600)


def gold_pool(sentences: Sequence[Sentence], out: str) -> str:
    """Write a pool with the gold labels, and return its URL. It is named by its content, so a rerun finds it."""
    table = pa.table({"text": [s.text for s in sentences], "gold": [gaps_to_text(s.gaps) for s in sentences]})
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, row_group_size=50_000)
    data = bytes(sink.getvalue())
    url = files.join(out, "cache", f"gold-{sha256(data)[:16]}.parquet")
    if not files.exists(url):
        files.write(url, data)
    return url


def as_posts(sentences: Sequence[Sentence], known: Sequence[Sentence], seed: int) -> Iterator[Sentence]:
    """Join runs of neighbours. Copies of `known` sentences are left out, since no guard sees them inside a post."""
    keys = folded_keys(Packed.of([sentence.text for sentence in sentences]))
    kept = compress(sentences, ~among(keys, Fingerprints.of([sentence.text for sentence in known]).keys))
    random = np.random.default_rng(seed)
    while run := list(islice(kept, RUNS[random.integers(len(RUNS))])):
        tokens = run[0].tokens
        for sentence in run[1:]:
            is_spaced = tokens[-1][-1].isspace() or sentence.text[0].isspace()
            tokens += sentence.tokens if is_spaced else [" ", *sentence.tokens]
        yield Sentence.from_tokens(tokens)
