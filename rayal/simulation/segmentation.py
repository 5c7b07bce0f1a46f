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
from rayal.execution.runner import running
from rayal.models.kinds import code_of, resources_of
from rayal.pool.pool import open_pool
from rayal.pool.survey import surveyed
from rayal.simulation.settings import Simulating
from rayal.simulation.trials import PARTIAL_FACTOR, Study, TrialPoint, parse_strategy, run_trial
from rayal.stats.bands import Band, MeanGain, band, mean_gain
from rayal.storage import files
from rayal.storage.blobs import sha256
from rayal.storage.cache import Cache
from rayal.text.sentence import Sentence

log = logging.getLogger(__name__)

Unit = Literal["sentences", "code_points", "gaps"]
UNITS: tuple[Unit, ...] = get_args(Unit)
_THROTTLING_SHARE = 0.1


class SegmentationResult(TypedDict):
    """Each strategy's curves in every trial, their means with intervals, and its saving over random sampling."""

    settings: dict[str, object]
    curves: dict[str, list[list[TrialPoint]]]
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
    warnings = _throttling(names, settings, {sentence.text for sentence in labels["gold"]})
    pool = open_pool(gold_pool(labels["train"] + labels["gold"], out))
    runs = [(name, trial) for trial in range(settings.trials) for name in names]
    with running(compute, Cache(files.join(out, "cache"))) as runner:
        sets = labels["train"], labels["validation"], labels["test"]
        study = Study(
            pool,
            surveyed(pool, runner)[1],
            *sets,
            code=tuple(filter(None, map(code_of, kinds))),
            **settings.model_dump(exclude={"trials"}),
        )
        done = {
            runs[index]: points for index, points in runner.map("simulate", run_trial, study, runs, needs, pool.url)
        }
    curves = {name: [done[name, trial] for trial in range(settings.trials)] for name in names}

    def pairs(name: str, unit: Unit) -> list[list[tuple[float, float]]]:
        return [[(point[unit], point["word_f1"]) for point in trial] for trial in curves[name]]

    def band_of(name: str, key: Literal["sentences", "code_points", "gaps", "word_f1"]) -> Band[list[float]]:
        return band([[point[key] for point in trial] for trial in curves[name]])

    return {
        "settings": settings.model_dump(),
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


def gold_pool(sentences: Sequence[Sentence], out: str) -> str:
    """Named by its content and written once, so that a rerun finds the same pool."""
    table = pa.table({"text": [s.text for s in sentences], "gold": [gaps_to_text(s.gaps) for s in sentences]})
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, row_group_size=50_000)
    data = bytes(sink.getvalue())
    if not files.exists(url := files.join(out, "cache", f"gold-{sha256(data)[:16]}.parquet")):
        files.write(url, data)
    return url


def _throttling(names: Sequence[str], settings: Simulating, pool: set[str]) -> list[str]:
    factor = PARTIAL_FACTOR if any(name.startswith("partial") for name in names) else 1
    by_text = (settings.code_points or math.inf) / sum(map(len, pool))
    share = settings.rounds * min(factor * (settings.n or math.inf) / len(pool), by_text)
    if share <= _THROTTLING_SHARE:
        return []
    warning = (
        f"A run takes up to {min(share, 1):.0%} of the {len(pool):,} gold sentences. So small a pool throttles the "
        "comparison: the strategies end up with much the same sentences, and gains look smaller than they are."
    )
    log.warning(warning)
    return [warning]
