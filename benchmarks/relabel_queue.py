"""Measure how much sooner than random order the relabel queue finds the labels that a new guideline changes."""

import random

import numpy as np
from measure import corpus

from rayal.campaign.corrections.changes import chances_of_change
from rayal.simulation.paper import Guideline


def main() -> None:
    labels = corpus("best/seed.txt")
    random.Random(0).shuffle(labels)
    guideline = Guideline.touching(labels, 0.4)
    print("| Revised first | Still to change | Read to find half | 80% | 95% |\n| --- | --- | --- | --- | --- |")
    for count in (200, 1000):
        rest = labels[count:]
        order = np.argsort(-chances_of_change([(old, guideline.apply(old)) for old in labels[:count]], rest))
        changes = np.cumsum([guideline.apply(rest[row]) != rest[row] for row in order])
        read = [f"{(np.searchsorted(changes, share * changes[-1]) + 1) / len(rest):.0%}" for share in (0.5, 0.8, 0.95)]
        print(f"| {count:,} | {changes[-1] / len(rest):.0%} | {' | '.join(read)} |")


if __name__ == "__main__":
    main()
