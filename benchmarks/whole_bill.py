"""The hours that a campaign from no labels takes on BEST, counting every row that it issues and every correction.

The annotator is simulated, and the hours come from the cost model. Each finished run is kept in OUT, and is not played
again. Any other KEY=VALUE is a setting of the campaign, such as partial=false.
"""

import argparse
import json
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypedDict

import numpy as np
from hours import CORPORA

import rayal
from rayal.campaign.log.store import Store
from rayal.simulation.annotator import SimulatedAnnotator
from rayal.simulation.segmentation import as_posts
from rayal.simulation.trials import issued_rows
from rayal.stats.accuracy import Accuracy
from rayal.stats.cost import CostModel
from rayal.text.sentence import Sentence

INLINE = rayal.Compute(inline=True)
TARGETS = (0.90, 0.92, 0.93, 0.94, 0.95)


class Step(TypedDict):
    """The bill after one batch, and the model that `train --campaign` then gave."""

    hours: float
    word_f1: float
    """This is on a test set that the campaign never sees."""
    reported: Accuracy | None


def corpus_of(name: str, seed: int) -> tuple[list[Sentence], list[Sentence]]:
    """Return the labelled pool, and the test set."""
    pool, test = CORPORA["best" if name == "posts" else name]()
    test_texts = {label.text for label in test}
    pool = [label for label in pool if label.text not in test_texts]
    return list(as_posts(pool, [], seed)) if name == "posts" else pool, test


def play(options: argparse.Namespace, seed: int, folder: Path) -> list[Step]:
    """Answer batch after batch, until the hours are spent or the word F1 is enough."""
    pool, test = corpus_of(options.corpus, seed)
    gold = {label.text: label for label in pool}
    location = folder / "campaign"
    rayal.Campaign.init(location, pool=list(gold), seed=seed, **settings_of(options.settings))
    campaign = rayal.Campaign(location)
    annotator = SimulatedAnnotator(slips=0, seed=seed, overlooks=options.overlooks)
    steps: list[Step] = []
    while campaign.round(compute=INLINE)["status"] == "selected":
        answers = annotator.answer(issued_rows(Store.open(campaign.url)), gold)
        lines = [json.dumps(answer) for answer in answers]
        (location / "inbox" / f"{len(steps)}.jsonl").write_text("\n".join(lines))
        campaign.ingest()
        model = rayal.train(campaign=campaign, compute=INLINE)
        work = annotator.work
        hours = CostModel().seconds(work["items"], work["code_points"], work["corrections"]) / 3600
        word_f1 = rayal.evaluate(model, test).word_f1
        steps.append(Step(hours=hours, word_f1=word_f1, reported=model.training["accuracy"]))
        print(f"  seed {seed}: {hours:.2f} hours, word F1 {word_f1:.4f}", flush=True)
        if hours >= options.hours or word_f1 >= options.enough:
            break
    return steps


def settings_of(pairs: Sequence[str]) -> dict[str, Any]:
    return dict(pair.split("=", 1) for pair in pairs)


def stored_run(options: argparse.Namespace, seed: int) -> list[Step]:
    path = Path(options.out, f"seed-{seed}.json")
    if not path.exists():
        with tempfile.TemporaryDirectory() as folder:
            steps = play(options, seed, Path(folder))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(steps))
    return json.loads(path.read_text())


def hours_to(steps: Sequence[Step], target: float) -> float:
    """Return the hours at which the run first reached this word F1, interpolated between two batches."""
    for before, after in zip([steps[0], *steps], steps, strict=False):
        if after["word_f1"] >= target:
            return float(np.interp(target, [before["word_f1"], after["word_f1"]], [before["hours"], after["hours"]]))
    return float("inf")


def report(runs: Sequence[Sequence[Step]]) -> None:
    for target in TARGETS:
        hours = [hours_to(steps, target) for steps in runs]
        print(f"Word F1 {target:.2f}: {np.mean(hours):.1f} hours ({min(hours):.1f} to {max(hours):.1f})")
    measured = [(step["word_f1"], step["reported"]) for steps in runs for step in steps if step["reported"]]
    covered = sum(reported["low"] <= truth <= reported["high"] for truth, reported in measured)
    bias = np.mean([reported["word_f1"] - truth for truth, reported in measured])
    print(f"The reported interval held the truth {covered} times of {len(measured)}. The mean error was {bias:+.4f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", metavar="OUT")
    parser.add_argument("settings", metavar="KEY=VALUE", nargs="*")
    parser.add_argument("--corpus", default="best", choices=[*CORPORA, "posts"])
    parser.add_argument("--overlooks", type=float, default=0.0)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--hours", type=float, default=16.0)
    parser.add_argument("--enough", type=float, default=0.95, metavar="WORD_F1")
    options = parser.parse_intermixed_args()
    report([stored_run(options, seed) for seed in options.seeds])


if __name__ == "__main__":
    main()
