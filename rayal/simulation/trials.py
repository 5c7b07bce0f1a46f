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
    """This is on the simulation's test labels."""
    reported_f1: float
    """This is what the campaign itself said, from the test set that it had."""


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
    """`coverage:perceptron` has the perceptron score for the evaluated model."""
    strategy, _, scorer = name.partition(":")
    if strategy not in (known := [*STRATEGIES, "partial"]):
        raise InputError(f"--strategy cannot be {name!r}: it should be one of {', '.join(known)}.")
    return strategy, scorer


def seed_set_of(given: Sequence[Sentence], every: Sequence[Sentence], trial: int, seed: int) -> Sequence[Sentence]:
    """The first trial starts from the given seed set, and each other from as many random sentences."""
    return random.Random(f"{seed} {trial}").sample(every, len(given)) if trial else given


def run_trial(study: Study, run: Run) -> list[TrialPoint]:
    """Play the campaign. It ends early if its pool runs out."""
    own, points = study.settings, list[TrialPoint]()
    settings = _settings(own, run)
    annotator, gold = SimulatedAnnotator(own.slips, settings.seed, own.overlooks), _gold(run.pool)
    with tempfile.TemporaryDirectory(prefix="rayal-trial-") as folder, quiet():
        store = _created(folder, settings, run.seed_set, study)
        runner = inline(Cache(store.path("cache")))
        for number in range(own.rounds + 1):
            settings = store.settings()
            if number == own.rounds:  # the budget is spent, so this round only trains and measures
                settings = settings.model_copy(update={"budget": annotator.work["items"]})
            advance(store, settings, runner, is_holder=lambda: True)
            if not isinstance(event := store.history[-1].event, SetsOrdered):
                points.append(_point(store, annotator.work, study.test, runner))
            if not isinstance(event, BatchEvent):
                break
            answers = annotator.answer(issued_rows(store), gold)
            Intake(store, _AS_JSONL).take(f"{event.name}.jsonl", _as_lines(answers))
    return points


def _settings(own: Simulating, run: Run) -> CampaignSettings:
    strategy, scorer = parse_strategy(run.strategy)
    return CampaignSettings.model_validate(
        {"pool": run.pool, "budget": sys.maxsize // 16, "batch_format": "jsonl", "seed": own.seed * 1000 + run.trial}
        | {"n": own.n, "code_points": own.code_points, "replicas": own.replicas, "teach": own.teach}
        | {"model": scorer or own.model, "evaluation_model": own.model if scorer else ""}
        | ({"strategy": "coverage", "partial": True} if strategy == "partial" else {"strategy": strategy})
    )


def _created(folder: str, settings: CampaignSettings, seed_set: Sequence[Sentence], study: Study) -> Store:
    """A campaign with a seed set is given the test set too. One that starts from nothing buys its own."""
    given = {"seed": seed_set, "validation": study.validation, "test": study.test if seed_set else ()}
    urls = {part: [files.join(folder, f"{part}.jsonl")] if labels else [] for part, labels in given.items()}
    for part in filter(urls.get, given):
        files.write(urls[part][0], _as_lines(label_rows(given[part], lists=True)))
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
    """A run's hundreds of steps are of no interest one by one."""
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
