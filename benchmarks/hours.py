"""The annotators' hours that a campaign takes from no labels, beside one that buys random rows, on several corpora.

Usage: hours.py OUT CORPUS [FLAG ...], where the flags go to `rayal simulate segmentation`. A rerun resumes from OUT.
"""

import json
import os
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from rayal.cli.app import main
from rayal.formats.label_files import read_labels
from rayal.formats.reader import ReadOptions
from rayal.formats.text import pipe
from rayal.text.sentence import Sentence

Split = tuple[list[Sentence], list[Sentence]]


def read(name: str) -> list[Sentence]:
    """Read a corpus, in a shuffled order."""
    labels = read_labels([f"{os.environ['RAYAL_CORPORA']}/{name}"], ReadOptions())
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

if __name__ == "__main__":
    out, corpus, *flags = sys.argv[1:]
    (folder := Path(out)).mkdir(parents=True, exist_ok=True)
    for name, labels in zip(("gold", "test"), CORPORA[corpus](), strict=True):
        (folder / f"{name}.txt").write_bytes(pipe.write(labels))
    with suppress(SystemExit):
        main(
            ["simulate", "segmentation", "--gold", f"{out}/gold.txt", "--test", f"{out}/test.txt", "--out", out, *flags]
        )
    for strategy, trials in json.loads((folder / "results.json").read_bytes())["curves"].items():
        hours, f1, reported = (
            np.mean([[point[key] for point in trial] for trial in trials], axis=0)
            for key in ("hours", "word_f1", "reported_f1")
        )
        print(strategy, "after each batch: hours, word F1, and how far above that the campaign's own figure is")
        print(*(f"  {a:.2f} {b:.4f} {c - b:+.4f}" for a, b, c in zip(hours, f1, reported, strict=True)), sep="\n")
