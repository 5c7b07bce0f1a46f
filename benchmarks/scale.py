"""Ten times the pool, twice the workers, a very large batch, and coverage. Usage: scale.py POOL TEN_TIMES_THE_POOL"""

import sys
import tempfile
import time

import numpy as np
import psutil
import pyarrow as pa
from measure import corpora, run, select

from rayal.pipeline.scan import Shortlist
from rayal.selection.picker import PENALTY_GRID
from rayal.selection.shortlist import CANDIDATE
from rayal.storage.cache import Cache

SHARDS = 10_000
LARGE_BATCH = 100_000


def merge_many(scratch: str, shards: int, size: int = 5000) -> None:
    """Time the driver's part alone. Each result is as long as a real shard's, and its scores are drawn afresh."""
    random = np.random.default_rng(0)
    shortlist = Shortlist(PENALTY_GRID, 2200)
    texts = [random.integers(64, size=230, dtype=np.uint8).tobytes() for _ in range(size)]
    table = pa.table({"": pa.array(texts, pa.large_binary())})
    candidates = np.zeros(size, CANDIDATE)
    candidates["slope"] = np.log(random.integers(3, 60, size))
    merging = 0.0
    peak = 0
    began = time.perf_counter()
    with Cache(scratch).storing() as store:
        for shard in range(shards):
            candidates["high"] = candidates["key"] = np.arange(size) + shard * size
            candidates["base"] = -np.exp(candidates["slope"]) * random.gamma(4, 0.05, size)
            store(f"result-{shard % 100}", (candidates, table))
            started = time.perf_counter()
            shortlist.add(candidates, table)
            merging += time.perf_counter() - started
            peak = max(peak, psutil.Process().memory_info().rss)
    seconds = time.perf_counter() - began
    kept = len(shortlist.best()[0])
    print(f"{shards:,} shard results: stored and merged in {seconds:.1f} s, of which merging took {merging:.1f} s")
    print(f"The driver peaked at {peak >> 20} MiB, and kept {kept:,}")


def main(pool: str, large: str) -> None:
    best = corpora() / "best"
    scans = []
    peaks = []
    with tempfile.TemporaryDirectory() as scratch:
        labels = ("--train", best / "seed.txt", "--validation", best / "validation.txt")
        run("-m", "rayal", "train", *labels, "--out", f"{scratch}/model", "--replicas", 1, "--inline", "--json")
        select(pool, f"{scratch}/b.parquet", "--scorer", f"{scratch}/model")  # compiles the kernels
        cases = {
            "1.4 million rows": (pool, "--cpus", 2),
            "1.4 million rows, one worker": (pool, "--cpus", 1),
            "14 million rows": (large, "--cpus", 2),
            "14 million rows, one worker": (large, "--cpus", 1),
            "Coverage": (pool, "--cpus", 2, "--strategy", "coverage"),
            "Coverage, in stretches": (pool, "--cpus", 2, "--strategy", "coverage", "--partial"),
            f"N = {LARGE_BATCH:,}": (pool, "--cpus", 2, "-n", LARGE_BATCH),
        }
        print("| | Survey | Scan | Merge | Largest process |\n| --- | --- | --- | --- | --- |")
        for name, (url, *flags) in cases.items():
            done = select(url, f"{scratch}/b.parquet", "--scorer", f"{scratch}/model", *flags)
            steps = done.result["timings"]
            seconds = (steps["survey"] + steps.get("count", 0), steps["scan"], steps["merge"])
            print(f"| {name} | {' | '.join(f'{s:.1f} s' for s in seconds)} | {done.peak_mib:.0f} MiB |", flush=True)
            scans.append(steps["scan"])
            peaks.append(done.peak_mib)
        print(f"\nTen times the rows: scan × {scans[2] / scans[0]:.1f}, memory × {peaks[2] / peaks[0]:.2f}")
        print(f"Two workers against one: {scans[1] / scans[0]:.2f}, and {scans[3] / scans[2]:.2f} on the larger pool")
        merge_many(f"{scratch}/results", SHARDS)


if __name__ == "__main__":
    main(*sys.argv[1:])
