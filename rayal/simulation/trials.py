"""One simulated run is a real campaign, in a temporary folder, whose answers are the gold labels."""

import json
import logging
import random
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.parquet as pq

from rayal.campaign.creation import create
from rayal.campaign.intake.intake import Intake
from rayal.campaign.labels.rows import BatchRow, gaps_from_text
from rayal.campaign.log.events import BatchEvent, Selected, SetsOrdered
from rayal.campaign.log.store import Store
from rayal.campaign.rounds.advance import advance
from rayal.campaign.settings import CampaignSettings
from rayal.errors import InputError
from rayal.execution.runner import Runner, inline
from rayal.formats.reader import ReadOptions
from rayal.formats.tables.columns import label_rows
from rayal.messages.progress import display, silent
from rayal.models import stored
from rayal.models.segmenter import evaluate
from rayal.pipeline.placement import placed
from rayal.selection.strategies import STRATEGIES
from rayal.simulation.annotator import SimulatedAnnotator, SimulatedWork
from rayal.simulation.settings import Simulating
from rayal.storage import files
from rayal.storage.cache import Cache
from rayal.text.sentence import Sentence

_AS_JSONL = ReadOptions("jsonl")


class TrialPoint(SimulatedWork):
    """The whole bill of a run after one batch, and what its model was worth then."""

    word_f1: float
    """Measured on the simulation's test labels."""
    reported_f1: float
    """What the campaign itself measured, even while its test set was too small for `status` to show that."""


@dataclass(frozen=True)
class Study:
    """What every run of a simulation shares."""

    validation: Sequence[Sentence]
    test: Sequence[Sentence]
    settings: Simulating
    code: tuple[str, ...] = ()
    """Hashes of the custom models' code, so that editing one does not reuse its stored runs."""


@dataclass(frozen=True)
class Run:
    """One strategy in one trial."""

    strategy: str
    trial: int
    pool: str
    """The rows to buy, with their labels in the column `gold`."""
    seed_set: Sequence[Sentence]


def parse_strategy(name: str) -> tuple[str, str]:
    """Split a name into its strategy and any scorer. `coverage:perceptron` has the perceptron choose the batches."""
    strategy, _, scorer = name.partition(":")
    known = [*STRATEGIES, "partial"]
    if strategy not in known:
        raise InputError(f"--strategy cannot be {name!r}: it should be one of {', '.join(known)}.")
    return strategy, scorer


def seed_set_of(first: Sequence[Sentence], sentences: Sequence[Sentence], trial: int, seed: int) -> Sequence[Sentence]:
    """Return a trial's seed set. The first trial has the user's, and each other has as many random sentences."""
    return random.Random(f"{seed} {trial}").sample(sentences, len(first)) if trial else first


def run_trial(study: Study, run: Run) -> list[TrialPoint]:
    """Play the campaign. It ends early if its pool runs out."""
    simulating = study.settings
    settings = _settings(simulating, run)
    annotator = SimulatedAnnotator(simulating.slips, settings.seed, simulating.overlooks)
    gold = _gold(run.pool)
    points = []
    with tempfile.TemporaryDirectory(prefix="rayal-trial-") as folder, quiet():
        store = _created(folder, settings, run.seed_set, study)
        runner = inline(Cache(store.path("cache")))
        for number in range(simulating.rounds + 1):
            settings = store.settings()
            if number == simulating.rounds:  # the budget is spent, so this round only trains and measures
                settings = settings.model_copy(update={"budget": annotator.work["items"]})
            advance(store, settings, runner, is_holder=lambda: True)
            event = store.history[-1].event
            if not isinstance(event, SetsOrdered):
                points.append(_point(store, annotator.work, study.test, runner))
            if not isinstance(event, BatchEvent):
                break
            answers = annotator.answer(issued_rows(store), gold)
            Intake(store, _AS_JSONL).take(f"{event.name}.jsonl", _as_lines(answers))
    return points


def _settings(simulating: Simulating, run: Run) -> CampaignSettings:
    strategy, scorer = parse_strategy(run.strategy)
    values = {
        "pool": run.pool,
        "budget": sys.maxsize // 16,
        "batch_format": "jsonl",
        "seed": simulating.seed * 1000 + run.trial,
        "n": simulating.n,
        "code_points": simulating.code_points,
        "replicas": simulating.replicas,
        "teach": simulating.teach,
        "model": scorer or simulating.model,
        "evaluation_model": simulating.model if scorer else "",
        "strategy": strategy,
    }
    if strategy == "partial":
        values |= {"strategy": "coverage", "partial": True}
    return CampaignSettings.model_validate(values)


def _created(folder: str, settings: CampaignSettings, seed_set: Sequence[Sentence], study: Study) -> Store:
    """Start the campaign. One with a seed set is given the test set too, and one with none buys its own."""
    sets = {"seed": seed_set, "validation": study.validation, "test": study.test if seed_set else ()}
    urls: dict[str, list[str]] = {part: [] for part in sets}
    for part, labels in sets.items():
        if labels:
            url = files.join(folder, f"{part}.jsonl")
            files.write(url, _as_lines(label_rows(labels, lists=True)))
            urls[part].append(url)
    return Store.open(create(files.join(folder, "campaign"), settings, urls, _AS_JSONL)["campaign"])


def _point(store: Store, work: SimulatedWork, test: Sequence[Sentence], runner: Runner) -> TrialPoint:
    point = store.evaluations[-1].current
    model = stored.from_bytes(store.blobs.get(point.model_blob), point.model_blob).model
    return TrialPoint(**work, word_f1=evaluate(placed(model, "cpu", runner), test).word_f1, reported_f1=point.word_f1)


def issued_rows(store: Store) -> list[BatchRow]:
    """Return the rows that the latest round sent out."""
    *_, batch = (event for event in store.events(BatchEvent) if isinstance(event, Selected | SetsOrdered))
    blobs = batch.sentences_blob, batch.sets_blob if isinstance(batch, Selected) else None
    return [row for blob in blobs if blob for row in store.blobs.get_json(blob) if row.get("issued", True)]


def _as_lines(rows: Sequence[object]) -> bytes:
    return "".join(f"{json.dumps(row)}\n" for row in rows).encode()


def _gold(url: str) -> dict[str, Sentence]:
    rows = pq.read_table(pa.BufferReader(files.read(url))).to_pylist()
    return {row["text"]: Sentence(row["text"], gaps_from_text(row["gold"]) or b"") for row in rows}


@contextmanager
def quiet() -> Iterator[None]:
    """Show neither progress nor the log. A run's hundreds of steps are of no interest one by one."""
    token = display.set(silent)
    try:
        with unlogged():
            yield
    finally:
        display.reset(token)


@contextmanager
def unlogged() -> Iterator[None]:
    """Log only a campaign's errors. Threads share the levels, so this must also surround all their runs."""
    parts = ("campaign", "formats", "io", "pipeline", "pool", "selection", "teaching")
    levels = {logger: logger.level for logger in (logging.getLogger(f"rayal.{part}") for part in parts)}
    for logger in levels:
        logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)
