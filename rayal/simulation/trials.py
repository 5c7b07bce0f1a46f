"""One simulated run: select, take the gold labels as the answers, retrain."""

import logging
import math
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from rayal.campaign.analysis.arms import Arms
from rayal.campaign.labels import recording
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.rows import Part, SetRow, gaps_from_text, gaps_to_text
from rayal.campaign.rounds.drawing import Drawing
from rayal.campaign.rounds.issuing import round_rows
from rayal.campaign.settings import CampaignSettings
from rayal.errors import InputError
from rayal.execution.runner import inline
from rayal.models.segmenter import evaluate
from rayal.pipeline.placing import placed
from rayal.pipeline.selection import Selection
from rayal.pool.pool import Pool
from rayal.progress import display, silent
from rayal.selection.strategies import STRATEGIES
from rayal.simulation.annotator import SimulatedAnnotator, Work
from rayal.stats.profile import Profile
from rayal.text.sentence import Sentence

_SHORT_STRETCH = 8
"""Stretches average more code points than this, so it bounds how many a round of some size can hold."""


class TrialPoint(Work):
    """What a run had bought by one round, and its test word F1 then."""

    word_f1: float


@dataclass(frozen=True)
class Study:
    """What every run of a simulation shares."""

    pool: Pool
    """The seed and the gold sentences, with their labels in the column `gold`."""
    profile: Profile
    seed_set: Sequence[Sentence]
    validation: Sequence[Sentence]
    test: Sequence[Sentence]
    n: int | None
    code_points: int
    rounds: int
    replicas: int
    model: str
    seed: int
    slips: float = 0.0
    code: tuple[str, ...] = ()
    """Hashes of the custom models' code, so that editing one does not reuse its stored runs."""


@dataclass(frozen=True)
class Run:
    """One strategy in one trial."""

    strategy: str
    trial: int
    posts: tuple[Pool, Profile] | None = None
    """The trial's pool of posts, if batches are drawn from that and not from the study's sentences."""


def parse_strategy(name: str) -> tuple[str, str]:
    """`coverage:perceptron` has the perceptron score for the evaluated model."""
    strategy, _, scorer = name.partition(":")
    if strategy not in (known := [*STRATEGIES, "partial"]):
        raise InputError(f"--strategy cannot be {name!r}: it should be one of {', '.join(known)}.")
    return strategy, scorer


def run_trial(study: Study, run: Run) -> list[TrialPoint]:
    """Play a campaign of one arm on a ledger in memory, with a campaign's own training, drawing and recording."""
    settings, ledger, runner = _settings(study, run.strategy, run.trial), _held_out(study), inline()
    pool, profile = run.posts or (study.pool, study.profile)
    annotator = SimulatedAnnotator(study.slips, settings.seed)
    _add_set(ledger, "seed", seed_set_of(study, run.trial))
    points = []
    with quiet():
        for number in range(1, study.rounds + 2):
            arms = Arms(ledger, settings, runner, time=0)
            current = arms.evaluated("active")
            model = placed(current.model, settings.device, runner)
            points.append(TrialPoint(**annotator.work, word_f1=evaluate(model, study.test).word_f1))
            if number <= study.rounds:
                if settings.partial:
                    size = _text_for_stretches(study, profile, number)
                    settings = settings.model_copy(update={"n": size // _SHORT_STRETCH + 1, "code_points": size})
                drawing = Drawing(pool, profile, ledger, settings, runner, streams={"active": number})
                batch = drawing.draw("active", arms.scorer(), settings.budget)
                rows = round_rows({"active": batch}, ledger, suggester=current)
                recording.add_round(ledger, number, rows)
                recording.add_answers(ledger, annotator.answer(rows, {one.text: one for one in _gold(batch)}), time=0)
    return points


def _text_for_stretches(study: Study, profile: Profile, number: int) -> int:
    """The code points of stretches that one round buys. The rounds grow, and add up to the text of a random run.

    Stretches do as well as that run on a small part of its text, which rounds of equal size would jump over.
    """
    a_round = min(study.code_points or math.inf, (study.n or math.inf) * profile.mean_length)
    return math.ceil(a_round * (2 * number - 1) / study.rounds)


def seed_set_of(study: Study, trial: int) -> Sequence[Sentence]:
    """The first trial starts from the given seed set, and each other from as many random sentences."""
    if not trial:
        return study.seed_set
    settings = _settings(study, "random", trial).model_copy(update={"n": len(study.seed_set), "code_points": 0})
    with quiet():
        drawing = Drawing(study.pool, study.profile, _held_out(study), settings, inline(), streams={"passive": 0})
        return _gold(drawing.draw("passive", None, settings.budget))


def _held_out(study: Study) -> Ledger:
    ledger = Ledger()
    _add_set(ledger, "validation", study.validation)
    _add_set(ledger, "test", study.test)
    return ledger


def _settings(study: Study, name: str, trial: int) -> CampaignSettings:
    strategy, scorer = parse_strategy(name)
    return CampaignSettings.model_validate(
        {"pool": study.pool.url, "budget": sys.maxsize, "control": False, "seed": study.seed * 1000 + trial}
        | {"n": study.n, "code_points": study.code_points, "replicas": study.replicas}
        | {"model": scorer or study.model, "evaluation_model": study.model}
        | ({"strategy": "coverage", "partial": True} if strategy == "partial" else {"strategy": strategy})
    )


def _add_set(ledger: Ledger, part: Part, labels: Sequence[Sentence]) -> None:
    rows = (SetRow(text=one.text, gaps=gaps_to_text(one.gaps), domain=None, file="", line=0) for one in labels)
    recording.add_set(ledger, part, rows, time=0)


def _gold(batch: Selection) -> list[Sentence]:
    rows = batch.table.select(["text", "gold"]).to_pylist()
    return [Sentence(row["text"], gaps_from_text(row["gold"]) or b"") for row in rows]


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
    """Log only the errors of a selection. Threads share the levels, so this must also surround all their runs."""
    levels = {logger: logger.level for logger in map(logging.getLogger, ("rayal.pipeline", "rayal.pool"))}
    for logger in levels:
        logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)
