"""One simulated run: select, take the gold labels as the answers, retrain."""

import logging
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from rayal.campaign.analysis.arms import Arms, Bought
from rayal.campaign.labels import recording
from rayal.campaign.labels.entry import Arm
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.rows import AnswerRow, Part, RoundRow, SetRow, gaps_from_text, gaps_to_text
from rayal.campaign.rounds.drawing import Drawing
from rayal.campaign.rounds.issuing import asked_of, round_rows
from rayal.campaign.settings import CampaignSettings
from rayal.errors import InputError
from rayal.execution.runner import inline
from rayal.models.segmenter import Segmenter, evaluate
from rayal.pipeline.selection import Selection
from rayal.pool.pool import Pool
from rayal.progress import display, silent
from rayal.selection.strategies import STRATEGIES
from rayal.stats.profile import Profile
from rayal.text.ids import sentence_id
from rayal.text.sentence import Sentence

PARTIAL_FACTOR = 3
"""A stretch is cheap, so `partial` takes this many times as many sentences a round."""


class TrialPoint(Bought):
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
    code: tuple[str, ...] = ()
    """Hashes of the custom models' code, so that editing one does not reuse its stored runs."""


def parse_strategy(name: str) -> tuple[str, str]:
    """`coverage:perceptron` has the perceptron score for the evaluated model."""
    strategy, _, scorer = name.partition(":")
    if strategy not in (known := [*STRATEGIES, "partial"]):
        raise InputError(f"--strategy cannot be {name!r}: it should be one of {', '.join(known)}.")
    return strategy, scorer


def run_trial(study: Study, run: tuple[str, int]) -> list[TrialPoint]:
    """Play a campaign of one arm on a ledger in memory, with a campaign's own training, drawing and recording."""
    name, trial = run
    settings, ledger, runner = _settings(study, name, trial), Ledger(), inline()

    def draw(arm: Arm, number: int, scorer: Segmenter | None, settings: CampaignSettings) -> Selection:
        drawing = Drawing(study.pool, study.profile, ledger, settings, runner, streams={arm: number})
        return drawing.draw(arm, scorer, settings.budget)

    _add_set(ledger, "validation", study.validation)
    _add_set(ledger, "test", study.test)
    points = []
    with _quiet():
        as_seed_set = settings.model_copy(update={"n": len(study.seed_set), "code_points": 0})
        _add_set(ledger, "seed", _gold(draw("passive", 0, None, as_seed_set)) if trial else study.seed_set)
        for number in range(1, study.rounds + 2):
            arms = Arms(ledger, settings, runner, time=0)
            f1 = evaluate(arms.evaluated("active").model, study.test).word_f1
            points.append(TrialPoint(**arms.bought("active"), word_f1=f1))
            if number <= study.rounds:
                batch = draw("active", number, arms.scorer(), settings)
                rows = round_rows({"active": batch}, ledger, suggester=None)
                recording.add_round(ledger, number, rows)
                recording.add_answers(ledger, map(_answer, rows, _gold(batch)), time=0)
    return points


def _settings(study: Study, name: str, trial: int) -> CampaignSettings:
    strategy, scorer = parse_strategy(name)
    as_partial = {"strategy": "coverage", "partial": True, "n": study.n and PARTIAL_FACTOR * study.n}
    return CampaignSettings.model_validate(
        {"pool": study.pool.url, "budget": sys.maxsize, "control": False, "seed": study.seed * 1000 + trial}
        | {"n": study.n, "code_points": study.code_points, "replicas": study.replicas}
        | {"model": scorer or study.model, "evaluation_model": study.model}
        | (as_partial if strategy == "partial" else {"strategy": strategy})
    )


def _add_set(ledger: Ledger, part: Part, labels: Sequence[Sentence]) -> None:
    rows = (SetRow(text=one.text, gaps=gaps_to_text(one.gaps), domain=None, file="", line=0) for one in labels)
    recording.add_set(ledger, part, rows, time=0)


def _gold(batch: Selection) -> list[Sentence]:
    rows = batch.table.select(["text", "gold"]).to_pylist()
    return [Sentence(row["text"], gaps_from_text(row["gold"]) or b"") for row in rows]


def _answer(row: RoundRow, gold: Sentence) -> AnswerRow:
    return AnswerRow(id=sentence_id(gold.text), gaps=gaps_to_text(asked_of(row, gold).gaps), voter="simulated")


@contextmanager
def _quiet() -> Iterator[None]:
    """A run's hundreds of steps are of no interest one by one."""
    logger = logging.getLogger("rayal.pipeline")
    level, token = logger.level, display.set(silent)
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)
        display.reset(token)
