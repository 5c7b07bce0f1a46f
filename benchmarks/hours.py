"""The annotators' hours that a campaign takes from no labels, beside one that buys random rows, on several corpora.

Usage: hours.py OUT CORPUS [FLAG ...], where the flags go to `rayal simulate segmentation`. A rerun resumes from OUT.
"""

import json
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
from measure import corpus

from rayal.cli import app
from rayal.formats.text import pipe
from rayal.text.sentence import Sentence

Split = tuple[list[Sentence], list[Sentence]]


def read(name: str) -> list[Sentence]:
    """Read a corpus, in a shuffled order."""
    labels = corpus(name)
    return random.Random(0).sample(labels, len(labels))


def queries(labels: list[Sentence]) -> Iterator[Sentence]:
    """Cut each sentence down to a run of two to four words, as short as a search query."""
    dice = random.Random(0)
    for label in labels:
        start = dice.randrange(len(label.tokens))
        tokens = label.tokens[start : start + dice.randint(2, 4)]
        if len(tokens) > 1 and tokens[0].strip() and tokens[-1].strip():
            yield Sentence.from_tokens(tokens)


def parted(labels: list[Sentence], test: int) -> Split:
    return labels[test:], labels[:test]


CORPORA: dict[str, Callable[[], Split]] = {
    "best": lambda: (read("best/pool-*")[:100_000], read("best/test.txt")),
    "queries": lambda: (list(queries(read("best/pool-*")[:60_000])), list(queries(read("best/test.txt")))),
    "tud": lambda: (read("ud-thai-tud/th_tud-ud-train.conllu"), read("ud-thai-tud/th_tud-ud-test.conllu")),
    "wisesight": lambda: parted(read("wisesight/*.label"), 250),
    "chinese": lambda: parted(read("ud-chinese-pud/test.txt"), 200),
}


def main(out: str, name: str, *flags: str) -> None:
    folder = Path(out)
    folder.mkdir(parents=True, exist_ok=True)
    gold, test = CORPORA[name]()
    (folder / "gold.txt").write_bytes(pipe.write(gold))
    (folder / "test.txt").write_bytes(pipe.write(test))
    sets = ["--gold", f"{out}/gold.txt", "--test", f"{out}/test.txt"]
    with suppress(SystemExit):
        app.main(["simulate", "segmentation", *sets, "--out", out, *flags])
    for strategy, trials in json.loads((folder / "results.json").read_bytes())["curves"].items():
        print(strategy, "after each batch: hours, and word F1")
        for points in zip(*trials, strict=False):
            hours = np.mean([point["hours"] for point in points])
            word_f1 = np.mean([point["word_f1"] for point in points])
            print(f"  {hours:.2f} {word_f1:.4f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
