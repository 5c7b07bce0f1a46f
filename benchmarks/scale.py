"""Ten times the pool, twice the workers, a very large batch, and coverage. Usage: scale.py POOL TEN_TIMES_THE_POOL"""

import sys
import tempfile
import time

import numpy as np
import psutil
import pyarrow as pa
from measure import corpora, run, select

from rayal.pipeline.scan import Shortlist
from rayal.selection.picking import PENALTY_GRID
from rayal.selection.shortlist import CANDIDATE


def merge_many(shards: int = 10_000, size: int = 8000) -> None:
    """The driver's part alone. Each result is as long as a real shard's, and its scores are drawn afresh."""
    random, shortlist = np.random.default_rng(0), Shortlist(PENALTY_GRID, 2200)
    table, found = pa.table({"": pa.array([bytes(230)] * size, pa.large_binary())}), np.zeros(size, CANDIDATE)
    found["slope"], seconds, peak = np.log(random.integers(3, 60, size)), 0.0, 0
    for shard in range(shards):
        found["high"] = found["key"] = np.arange(size) + shard * size
        found["base"] = -np.exp(found["slope"]) * random.gamma(4, 0.05, size)
        started = time.perf_counter()
        shortlist.add(found.copy(), table)
        seconds, peak = seconds + time.perf_counter() - started, max(peak, psutil.Process().memory_info().rss)
    print(f"Merging {shards:,} shard results: {seconds:.1f} s, {peak >> 20} MiB, {len(shortlist.best()[0]):,} kept")


def main(pool: str, large: str) -> None:
    best = corpora() / "best"
    with tempfile.TemporaryDirectory() as scratch:
        labels = ("--train", best / "seed.txt", "--validation", best / "validation.txt")
        run("-m", "rayal", "train", *labels, "--out", f"{scratch}/model", "--replicas", 1, "--inline", "--json")
        cases = {
            "1.4 million rows": (pool, "--cpus", 2),
            "one worker": (pool, "--cpus", 1),
            "coverage": (pool, "--cpus", 2, "--strategy", "coverage"),
            "N = 100,000": (pool, "--cpus", 2, "-n", 100_000),
            "14 million rows": (large, "--cpus", 2),
        }
        print("| | Survey and census | Scan | Merge | Largest process |\n| --- | --- | --- | --- | --- |")
        for name, (url, *flags) in cases.items():
            done = select(url, f"{scratch}/b.parquet", "--scorer", f"{scratch}/model", *flags)
            steps = done.result["timings"]
            seconds = (steps["survey"] + steps.get("census", 0), steps["scan"], steps["merge"])
            print(f"| {name} | {' | '.join(f'{s:.1f} s' for s in seconds)} | {done.peak_mib:.0f} MiB |", flush=True)
    merge_many()


if __name__ == "__main__":
    main(*sys.argv[1:])
