"""How many planted errors an audit lists. Usage: audit.py LABELS [SEED]"""

import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import rayal
from rayal.formats.label_files import read_labels
from rayal.formats.reader import ReadOptions
from rayal.formats.text import pipe
from rayal.text.cuts import flipped
from rayal.text.packed import Packed
from rayal.text.sentence import Sentence

SPOILT, LISTED = 100, 200


def spoilt(labels: list[Sentence], seed: int) -> dict[int, Sentence]:
    """Flip one gap, of those where a break can fall, in each of some sentences. Each is given under its place."""
    dice = np.random.default_rng(seed)
    wrong = {}
    for row in dice.permutation(len(labels)).tolist():
        gaps = np.flatnonzero(Packed.of([labels[row].text]).decisions())
        if len(gaps):
            wrong[row] = flipped(labels[row], [dice.choice(gaps)])
        if len(wrong) == SPOILT:
            break
    return wrong


def main(path: str, seed: str = "1") -> None:
    labels = read_labels([path], ReadOptions())
    wrong = spoilt(labels, int(seed))
    with tempfile.TemporaryDirectory() as scratch:
        started = time.monotonic()
        audited = Path(scratch, "labels.txt")
        out = Path(scratch, "audit.jsonl")
        audited.write_bytes(pipe.write(wrong.get(row, label) for row, label in enumerate(labels)))
        rayal.audit(audited, out, n=LISTED, seed=int(seed), compute=rayal.Compute(inline=True))
        listed = [pipe.from_pipe(json.loads(line)["suggestion"]) for line in out.read_bytes().splitlines()]
    for n in (LISTED // 2, LISTED):
        print(f"The first {n} of {len(labels):,} hold {len({*listed[:n]} & {*wrong.values()})} of the {SPOILT} errors")
    print(f"{time.monotonic() - started:.0f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
