"""`rayal select` beside the plain baseline, in one run. Usage: speed.py POOL"""

import sys
import tempfile
from pathlib import Path

from measure import corpora, run, select


def main(pool: str) -> None:
    best = corpora() / "best"
    with tempfile.TemporaryDirectory() as scratch:
        select(pool, f"{scratch}/batch.parquet")  # compiles the kernels and fills the page cache, for both
        runs = [select(pool, f"{scratch}/batch.parquet")]
        plain = run(Path(__file__).with_name("baseline.py"), pool, best / "seed.txt", best / "validation.txt")
        runs += [select(pool, f"{scratch}/batch.parquet") for _ in range(2)]
    ours = sorted(runs, key=lambda one: one.seconds)[1]  # a short run feels a busy machine more, so take the median
    theirs, steps = plain.result["timings"], ours.result["timings"]
    rows = {
        "whole command": (plain.seconds, ours.seconds),
        "training": (theirs["train"], steps["train"]),
        "scoring (survey, scan, merge)": (theirs["score"], steps["survey"] + steps["scan"] + steps["merge"]),
    }
    print("| | Baseline | rayal | Ratio |\n| --- | --- | --- | --- |")
    for name, (before, after) in rows.items():
        print(f"| {name} | {before:.1f} s | {after:.1f} s | {before / after:.1f} |")
    print(f"| validation word F1 | {plain.result['word_f1']:.4f} | {ours.result['scorer']['word_f1']:.4f} | |")
    print(f"| largest process | {plain.peak_mib:.0f} MiB | {ours.peak_mib:.0f} MiB | |")
    print("\nrayal's three runs:", ", ".join(f"{one.seconds:.1f} s" for one in runs))
    print("Its steps:", steps, "\nThe baseline's:", theirs)


if __name__ == "__main__":
    main(*sys.argv[1:])
