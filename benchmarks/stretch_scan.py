"""The scan's speed with stretches, beside its speed with whole rows, in one run. Usage: stretch_scan.py POOL"""

import sys
import tempfile
from statistics import median

from measure import corpora

import rayal

INLINE = rayal.Compute(inline=True)


def main(pool: str, repeats: str = "3") -> None:
    best = corpora() / "best"
    with tempfile.TemporaryDirectory() as scratch:
        model = f"{scratch}/model"
        rayal.train(best / "seed.txt", best / "validation.txt", model, replicas=1, compute=INLINE)

        def seconds(strategy: str, partial: bool) -> float:
            batch = rayal.select(pool, scorer=model, strategy=strategy, partial=partial, compute=INLINE)
            return float(batch.manifest["timings"]["scan"])

        seconds("coverage", True)  # loads the kernels and fills the page cache
        print("| Strategy | Whole rows | Stretches | Speed kept |\n| --- | --- | --- | --- |")
        for strategy in ("margin", "coverage"):
            runs = [(seconds(strategy, False), seconds(strategy, True)) for _ in range(int(repeats))]
            whole, stretches = map(median, zip(*runs, strict=True))
            print(f"| {strategy} | {whole:.1f} s | {stretches:.1f} s | {whole / stretches:.0%} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
