"""A campaign on the hosts of `make test-cluster`: the time, the reads of the pool and the requests of each job.

Usage: cluster.py POOL [--copies N] [--batches N] [FLAG ...], in the namespaces that `make benchmark-cluster` gives it.
Each further copy of POOL has its number added to every line. Other flags go to `rayal init`. The annotator is
simulated: it answers as a model of BEST's seed would.
"""

import argparse
import json
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from measure import corpora

import rayal
from rayal.pool.writer import parquet_of
from rayal.storage import files, folders

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from hosts import BUCKET, Hosts

POOL, CAMPAIGN = f"{BUCKET}/pool", f"{BUCKET}/campaign"
INLINE = rayal.Compute(inline=True)


def upload(pool: Path, copies: int) -> None:
    for path in sorted(pool.glob("*.parquet")):
        files.write(f"{POOL}/0-{path.name}", path.read_bytes())
        table = pq.read_table(path)
        for copy in range(1, copies):
            texts = pc.binary_join_element_wise(table["text"], str(copy), " ")
            files.write(f"{POOL}/{copy}-{path.name}", parquet_of(table.set_column(0, "text", texts)))


def size_of(url: str) -> int:
    return sum(details["size"] for details in folders.find(url).values())


def answer(annotator: rayal.Segmenter, number: int) -> None:
    batch = files.read(rayal.Campaign(CAMPAIGN).status()["batch"])
    rows = [row | {"tokens": annotator.segment(row["text"])} for row in map(json.loads, batch.splitlines())]
    files.write(f"{CAMPAIGN}/inbox/{number}.jsonl", "\n".join(map(json.dumps, rows)).encode())


def play(hosts: Hosts, batches: int, flags: list[str]) -> None:
    best = corpora() / "best"
    pool_bytes = size_of(POOL)
    annotator = rayal.train(best / "seed.txt", best / "validation.txt", replicas=1, compute=INLINE)

    @contextmanager
    def measured(name: str) -> Iterator[None]:
        before = hosts.traffic()
        started = time.monotonic()
        yield
        seconds = time.monotonic() - started
        traffic = hosts.traffic().since(before)
        print(
            f"| {name} | {seconds:,.0f} s | {traffic.bytes_read / pool_bytes:.2f} | {traffic.requests:,} |", flush=True
        )

    print(f"The pool has {pool_bytes / 1e9:.2f} GB.\n")
    print("| | Time | Reads of the pool | Requests |\n| --- | --- | --- | --- |")
    with measured("`init`"):
        hosts.run("init", CAMPAIGN, "--pool", POOL, "--batch-format", "jsonl", *flags)
    for number in range(1, batches + 1):
        with measured(f"Batch {number}"):
            print(hosts.run("round", CAMPAIGN), file=sys.stderr)
        if number == batches:
            with measured("A round that only waits"):
                hosts.run("round", CAMPAIGN)
        answer(annotator, number)
    added = [f"ข้อความใหม่ลำดับที่ {number} ของวันนี้" for number in range(1000)]
    files.write(f"{POOL}/added.parquet", parquet_of(pa.table({"text": added, "domain": ["new"] * len(added)})))
    with measured("A batch after a file is added"):
        hosts.run("round", CAMPAIGN)
    print(f"\n`cache/` has {size_of(f'{CAMPAIGN}/cache') / pool_bytes:.3f} of the pool's size.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pool", type=Path)
    parser.add_argument("--copies", type=int, default=1)
    parser.add_argument("--batches", type=int, default=4)
    options, flags = parser.parse_known_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        hosts = Hosts(folder)
        upload(options.pool, options.copies)
        play(hosts, options.batches, flags)


if __name__ == "__main__":
    main()
