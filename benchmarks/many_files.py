"""`ingest` of 1,000 answers as one file, and as 500."""

import json
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

from measure import run

import rayal
from rayal.demo import corpus, synthetic

FILES = 500


def seconds(campaign: Path, lines: list[str], files: int) -> float:
    copy = shutil.copytree(campaign, campaign.with_name("copy"))
    for number in range(files):
        (copy / f"inbox/{number}.jsonl").write_text("".join(lines[number::files]))
    taken = run("-m", "rayal", "ingest", copy, "--json").seconds
    assert rayal.Campaign(copy).status()["pending"] == 0
    shutil.rmtree(copy)
    return taken


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch)
        campaign = data / "campaign"
        toy = synthetic.corpus()
        corpus.write(replace(toy, train=[sentence for _, sentence in toy.pool[:2000]]), data)
        sets = {name: data / f"{name}.txt" for name in ("train", "validation", "test")}
        rayal.Campaign.init(
            campaign, pool=data / "pool.parquet", **sets, n=1000, batch_format="jsonl", teach=False, replicas=1
        )
        batch = Path(rayal.Campaign(campaign).round(compute=rayal.Compute(inline=True))["batch"])
        lines = [json.dumps(json.loads(line) | {"segmented": "ok"}) + "\n" for line in batch.read_bytes().splitlines()]
        whole = min(seconds(campaign, lines, 1) for _ in range(3))
        split = min(seconds(campaign, lines, FILES) for _ in range(3))
        print(f"{FILES} files: {split:.2f} s, {split / whole:.1f} times one file's {whole:.2f} s")


if __name__ == "__main__":
    main()
