"""One simulated run: select, take the gold labels as the answers, retrain."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from rayal.campaign.log.events import gaps_from_text
from rayal.errors import InputError
from rayal.execution.runner import inline
from rayal.models.segmenter import Segmenter, evaluate
from rayal.pipeline.planning import Exclusions
from rayal.pipeline.replicas import Trainer
from rayal.pipeline.selection import select
from rayal.pool.pool import Pool
from rayal.progress import display, silent
from rayal.settings import Selecting, Training
from rayal.stats.profile import Profile
from rayal.text.sentence import UNKNOWN, Sentence
from rayal.text.stretches import part_of, within

STRATEGIES = ("random", "margin", "coverage", "partial")
PARTIAL_FACTOR = 3
"""A stretch is cheap, so `partial` takes this many times as many sentences a round."""


@dataclass(frozen=True)
class Study:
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
    """Of the custom models, so that editing one does not reuse its stored runs."""


def parse_strategy(name: str) -> tuple[str, str]:
    """`coverage:perceptron` has the perceptron score for the evaluated model."""
    strategy, _, scorer = name.partition(":")
    if strategy not in STRATEGIES:
        raise InputError(f"--strategy cannot be {name!r}: it should be one of {', '.join(STRATEGIES)}.")
    return strategy, scorer


def run_trial(study: Study, run: tuple[str, int]) -> list[dict[str, Any]]:
    (strategy, scorer_kind), trial = parse_strategy(run[0]), run[1]
    runner, seed = inline(), study.seed * 1000 + trial
    held_out = [sentence.text for sentence in (*study.validation, *study.test)]

    def buy(settings: Selecting, scorer: Segmenter | None, known: Sequence[Sentence], stream: int) -> list[Sentence]:
        exclusions = Exclusions.of(settings, held_out=held_out, own=[sentence.text for sentence in known])
        batch = select(study.pool, study.profile, scorer, exclusions, settings, runner, stream)
        rows = batch.table.select(["text", "gold"]).to_pylist()
        gold = [Sentence(row["text"], gaps_from_text(row["gold"]) or b"") for row in rows]
        if batch.stretches is None:
            return gold
        return [within(s.text, part, part_of(s, part)) or s for s, part in zip(gold, batch.stretches, strict=True)]

    size = {"n": study.n, "code_points": study.code_points, "seed": seed}
    as_partial = {"strategy": "coverage", "partial": True, "n": study.n and PARTIAL_FACTOR * study.n}
    settings = Selecting.model_validate(size | (as_partial if strategy == "partial" else {"strategy": strategy}))
    points, bought = [], list[Sentence]()
    with _quiet():
        drawn_seed = Selecting(n=len(study.seed_set), strategy="random", seed=seed)
        seed_set = buy(drawn_seed, None, [], 0) if trial else list(study.seed_set)
        for number in range(1, study.rounds + 2):
            trainer = Trainer(seed_set + bought, study.validation, Training(replicas=study.replicas, seed=seed), runner)
            point = {
                "sentences": len(bought),
                "code_points": sum(len(sentence.text) for sentence in bought),
                "gaps": sum(len(sentence.gaps) - sentence.gaps.count(UNKNOWN) for sentence in bought),
            }
            points.append(point | {"word_f1": evaluate(trainer.best(study.model).model, study.test).word_f1})
            if number <= study.rounds:
                scorer = None if strategy == "random" else trainer.best(scorer_kind or study.model)
                bought += buy(settings, scorer, seed_set + bought, number)
    return points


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
