"""`rayal select` beside the plain baseline, in one run. Usage: speed.py POOL"""

import sys
import tempfile
from pathlib import Path

from measure import corpora, run, select


def main(pool: str) -> None:
    best = corpora() / "best"
    with tempfile.TemporaryDirectory() as scratch:
        select(pool, f"{scratch}/batch.parquet")  # compiles the kernels and fills the page cache, for both
        plain = run(Path(__file__).with_name("baseline.py"), pool, best / "seed.txt", best / "validation.txt")
        ours = select(pool, f"{scratch}/batch.parquet")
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
    print("\nrayal's steps, in seconds:", steps)


if __name__ == "__main__":
    main(*sys.argv[1:])
