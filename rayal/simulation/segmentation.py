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
    """`labels` has the train, validation, test and gold sets. Finished runs are kept in `out`, and reused."""
    names = list(dict.fromkeys(["random", *strategies]))
    kinds = sorted({settings.model, *(scorer for _, scorer in map(parse_strategy, names) if scorer)})
    needs = {name: amount for kind in kinds for name, amount in resources_of(kind).items()}
    needs |= ALONE if settings.teach else {}
    settings = settings if settings.n or settings.code_points else settings.model_copy(update={"n": 1000})
    if any(sentence.is_partial for sentence in labels["gold"]):
        raise InputError("The gold labels are partial, and cannot stand in for an annotator. Give whole labels.")
    held_out = labels["validation"] + labels["test"]
    given = labels["train"] + labels["gold"]
    is_copy = HeldOut([one.text for one in held_out]).given_away_by([one.text for one in given])
    if len(sentences := list(compress(given, ~is_copy))) <= len(labels["train"]):
        raise InputError("Every gold sentence is in the seed, validation or test set. Give other text as --gold.")
    trials, runs, warnings = range(settings.trials), list[Run](), list[str]()
    for trial in trials:
        seed_set, seed = seed_set_of(labels["train"], sentences, trial, settings.seed), settings.seed * 1000 + trial
        if settings.posts or not trial:  # each trial has posts of its own, because they must leave out its seed set
            rows = list(as_posts(sentences, seed_set, seed)) if settings.posts else sentences
            pool = gold_pool(rows, out)
        runs += [Run(name, trial, pool, seed_set) for name in names]
    own = settings.model_copy(update={"trials": 1})  # so that more trials reuse the earlier ones
    study = Study(labels["validation"], labels["test"], own, tuple(filter(None, map(code_of, kinds))))
    with running(compute, Cache(files.join(out, "cache"))) as runner, unlogged():
        found = dict(runner.map("simulate", run_trial, study, runs, needs, pool))
    cost, count = CostModel(), max(map(len, found.values()))
    if not all(found.values()):
        raise InputError("A run ended before it had a model. Raise --rounds.")
    curves: dict[str, list[list[CurvePoint]]] = {name: [] for name in names}
    for index, run in enumerate(runs):  # a run whose pool ran out stays at its last point
        points = found[index] + found[index][-1:] * (count - len(found[index]))
        curves[run.strategy].append([_with_hours(point, cost) for point in points])
    if (share := curves["random"][-1][-1]["sentences"] / len(rows)) > _THROTTLING_SHARE:
        warnings.append(
            f"A run takes {share:.0%} of the {len(rows):,} gold {'posts' if settings.posts else 'sentences'}. So small "
            "a pool throttles the comparison: the strategies end up with much the same text, and gains look smaller "
            "than they are."
        )
        log.warning(warnings[-1])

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


def _with_hours(point: TrialPoint, cost: CostModel) -> CurvePoint:
    return CurvePoint(**point, hours=cost.seconds(point["items"], point["code_points"], point["corrections"]) / 3600)


def gold_pool(sentences: Sequence[Sentence], out: str) -> str:
    """Named by its content and written once, so that a rerun finds the same pool."""
    table = pa.table({"text": [s.text for s in sentences], "gold": [gaps_to_text(s.gaps) for s in sentences]})
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, row_group_size=50_000)
    data = bytes(sink.getvalue())
    if not files.exists(url := files.join(out, "cache", f"gold-{sha256(data)[:16]}.parquet")):
        files.write(url, data)
    return url


def as_posts(sentences: Sequence[Sentence], known: Sequence[Sentence], seed: int) -> Iterator[Sentence]:
    """Join runs of neighbours. Copies of `known` sentences are left out, since no guard sees them inside a post."""
    keys = folded_keys(Packed.of([one.text for one in sentences]))
    kept = compress(sentences, ~among(keys, Fingerprints.of([one.text for one in known]).keys))
    random = np.random.default_rng(seed)
    while run := list(islice(kept, RUNS[random.integers(len(RUNS))])):
        tokens = run[0].tokens
        for one in run[1:]:
            is_spaced = tokens[-1][-1].isspace() or one.text[0].isspace()
            tokens += one.tokens if is_spaced else [" ", *one.tokens]
        yield Sentence.from_tokens(tokens)
