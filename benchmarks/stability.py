"""How much of a batch stays the same when only the seed changes. Usage: stability.py POOL"""

import sys
import tempfile
from itertools import combinations
from statistics import fmean

import pyarrow.parquet as pq
from measure import select

from rayal.pipeline.stability import overlap

SCORERS = {"one model": ("--replicas", 1), "best of ten": (), "mean of ten": ("--combine", "mean")}
SEEDS = 2


def main(pool: str) -> None:
    print("| Scorer | Shared by two seeds' batches | Social share |\n| --- | --- | --- |")
    for name, flags in SCORERS.items():
        batches, social = [], []
        for seed in range(SEEDS):
            with tempfile.TemporaryDirectory() as scratch:
                select(pool, f"{scratch}/b.parquet", "--seed", seed, *flags)
                table = pq.read_table(f"{scratch}/b.parquet")
            batches.append(table["id"].to_pylist())
            social.append(table["domain"].to_pylist().count("social") / len(table))
        shared = fmean(overlap(*pair) for pair in combinations(batches, 2))
        print(f"| {name} | {shared:.0%} | {min(social):.1%} to {max(social):.1%} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
