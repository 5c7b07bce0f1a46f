"""`rayal pool build` beside datatrove, on a crawl of gzipped JSONL. Usage: pool_build.py POOL [COPIES]

The crawl is POOL's rows with an id and a URL, so many times over, and each copy has its number added to every line.
Both tools leave out the texts that repeat, and write the rest as Parquet. This needs `pip install datatrove`.
"""

import gzip
import json
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq
from measure import run


def write_crawl(pool: Path, folder: Path, copies: int) -> None:
    folder.mkdir()
    for path in sorted(pool.glob("*.parquet")):
        rows = pq.read_table(path).to_pylist()
        for copy in range(copies):
            with gzip.open(folder / f"{copy}-{path.stem}.jsonl.gz", "wt", compresslevel=1, encoding="utf-8") as out:
                for number, row in enumerate(rows):
                    page = {"id": f"{copy}-{number}", "url": f"https://example.org/{path.stem}/{number}"}
                    text = f"{row['text']} {copy}" if copy else row["text"]
                    out.write(json.dumps(row | page | {"text": text}, ensure_ascii=False) + "\n")


def text_of(document: Any) -> bytes:
    return document.text.encode()


def with_datatrove(crawl: str, out: str) -> None:
    """Run its three stages of exact deduplication, on two workers."""
    from datatrove.executor import LocalPipelineExecutor
    from datatrove.pipeline import dedup
    from datatrove.pipeline.readers import JsonlReader
    from datatrove.pipeline.writers import ParquetWriter

    config = dedup.ExactDedupConfig(content_getter=text_of)
    tasks = len(list(Path(crawl).iterdir()))
    stages = [
        ([JsonlReader(crawl), dedup.ExactDedupSignature(f"{out}/hashes", config, finder_workers=2)], tasks),
        ([dedup.ExactFindDedups(f"{out}/hashes", f"{out}/repeats", config)], 2),
        ([JsonlReader(crawl), dedup.ExactDedupFilter(f"{out}/repeats", config), ParquetWriter(f"{out}/pool")], tasks),
    ]
    for number, (pipeline, count) in enumerate(stages):
        LocalPipelineExecutor(pipeline, tasks=count, workers=2, logging_dir=f"{out}/log-{number}").run()
    print(json.dumps({"rows": sum(pq.read_metadata(path).num_rows for path in Path(out, "pool").iterdir())}))


def main(pool: str, copies: str = "3") -> None:
    with tempfile.TemporaryDirectory() as scratch:
        crawl = Path(scratch, "crawl")
        out = Path(scratch, "out")
        write_crawl(Path(pool), crawl, int(copies))
        ours = ("-m", "rayal", "pool", "build", crawl, "--out", out, "--json")
        commands = {
            "rayal, `--cpus 1`": (*ours, "--cpus", 1),
            "rayal, `--cpus 2`": (*ours, "--cpus", 2),
            "datatrove, two workers": (__file__, "datatrove", crawl, out),
        }
        print("| | Time | Largest process | Rows kept |\n| --- | --- | --- | --- |")
        for name, command in commands.items():
            done = run(*command)
            print(f"| {name} | {done.seconds:.1f} s | {done.peak_mib:,.0f} MiB | {done.result['rows']:,} |", flush=True)
            shutil.rmtree(out)


if __name__ == "__main__":
    if sys.argv[1] == "datatrove":
        with_datatrove(*sys.argv[2:])
    else:
        main(*sys.argv[1:])
