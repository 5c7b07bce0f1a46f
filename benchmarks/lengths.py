"""How closely the default batch's lengths match the pool's, and what the guards drop. Usage: lengths.py MODEL [POOL...]

MODEL is a scorer trained on BEST's seed. Besides the given pools, it tries some with awkward spreads of lengths.
"""

import lzma
import random
import re
import sys
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from measure import corpora

import rayal
from rayal.workflows.manifest import Manifest

GARBLINGS = (("utf-8", "cp874"), ("utf-8", "latin-1"), ("utf-8", "cp1252"), ("cp874", "latin-1"), ("utf-8", "gbk"))


def spreads(social: list[str]) -> dict[str, list[str]]:
    dice = random.Random(0)
    text = " ".join(social)

    def cut(length: float) -> str:
        start = dice.randrange(len(text) - 20_000)
        return text[start : start + min(int(length), 20_000)]

    return {
        "bimodal": [cut(dice.choice((20, 600)) * dice.uniform(0.8, 1.2)) for _ in range(10_000)],
        "heavy-tailed": [cut(20 * dice.paretovariate(1.1)) for _ in range(20_000)],
        "all equal": [cut(60) for _ in range(10_000)],
        "queries": sorted({" ".join(line.split()[:2])[:40] for line in social}),
    }


def select(model: str, pool: str | list[str], scratch: str, n: int = 200, **options: object) -> Manifest:
    if isinstance(pool, list):
        pq.write_table(pa.table({"text": pool}), f"{scratch}/pool.parquet")
        pool = f"{scratch}/pool.parquet"
    return rayal.select(pool, scorer=model, n=n, compute=rayal.Compute(inline=True), **options).manifest


def junk_in(model: str, pool: list[str], scratch: str) -> set[str]:
    path = Path(scratch, "dropped.parquet")
    select(model, pool, scratch, 10, dropped=path, overwrite=True, min_length="off", max_length="off")
    return {row["text"] for row in pq.read_table(path).to_pylist() if row["reason"] == "junk"}


def main(model: str, *pools: str) -> None:
    social = lzma.decompress((corpora() / "thai-pool/social.txt.xz").read_bytes()).decode().split("\n")[:-1]
    labelled = next((corpora() / "wisesight").iterdir()).read_text("utf-8").replace("|", "").splitlines()
    with tempfile.TemporaryDirectory() as scratch:
        print("| Pool | Mean, pool | Mean, batch | Median, pool | Median, batch | Matched by | Too short | Junk |")
        for name, pool in ({Path(pool).stem: pool for pool in pools} | spreads(social)).items():
            facts = select(model, pool, scratch, 1000 if name == "pool" else 200)
            profiles = facts["profiles"]
            figures = [profiles[side][key] for key in ("mean_length", "median_length") for side in ("pool", "batch")]
            way = "bands" if facts["length_bands"] else f"λ = {facts['length_penalty']:g}"
            dropped = [f"{facts['left_out'][reason] / facts['rows_read']:.1%}" for reason in ("too_short", "junk")]
            print("|", " | ".join([name, *(f"{x:,.0f}" for x in figures), way, *dropped]), "|", flush=True)

        for name, lines in (("wisesight's labelled posts", labelled), ("the social lines", social)):
            mixed = {line for line in lines if re.search("[ก-ฮ]", line) and re.search("[A-Za-z]", line)}
            share = len(mixed & junk_in(model, lines, scratch)) / len(mixed)
            print(f"Of {name} that mix Thai and Latin letters, {share:.1%} are junk")
        for written, read in GARBLINGS:
            garbled = {line.encode(written, "ignore").decode(read, "ignore") for line in social[::2]} - set(social)
            junk = junk_in(model, social[1::2] + sorted(garbled), scratch)
            caught = len(junk & garbled) / len(garbled)
            lost = len(junk - garbled) / len(social[1::2])
            print(f"With half the pool {written} read as {read}, {caught:.1%} of that goes, and {lost:.1%} of the rest")


if __name__ == "__main__":
    main(*sys.argv[1:])
