"""`rayal select` beside the plain baseline, in one run. Usage: speed.py POOL"""

import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from measure import Run, corpora, run, select

BASELINE = [Path(__file__).with_name(name) for name in ("privately.py", "baseline.py")]
MODES = {"Inline": ["--inline"], "On Ray": []}


def print_table(plain: Run, ours: list[Run]) -> None:
    plain_steps = plain.result["timings"]
    steps = [done.result["timings"] for done in ours]
    rows = {
        "The whole command": (plain.seconds, [done.seconds for done in ours]),
        "Training": (plain_steps["train"], [step["train"] for step in steps]),
        "Scoring": (plain_steps["score"], [step["survey"] + step["scan"] + step["merge"] for step in steps]),
    }
    print(f"| | Baseline | {' | '.join(MODES)} |\n| --- | --- | --- | --- |")
    for name, (before, times) in rows.items():
        cells = [f"{after:.1f} s, {before / after:.1f} times as fast |" for after in times]
        print(f"| {name} | {before:.1f} s |", *cells)
    f1s = [plain.result["word_f1"], *(done.result["scorer"]["word_f1"] for done in ours)]
    print("| Validation word F1 |", *(f"{f1:.4f} |" for f1 in f1s))
    print("| Largest process |", *(f"{done.peak_mib:,.0f} MiB |" for done in (plain, *ours)))
    for name, timings in zip(("The baseline", *MODES), (plain_steps, *steps), strict=True):
        print(f"\n{name}:", timings)


def main(pool: str) -> None:
    best = corpora() / "best"
    runs = defaultdict[str, list[Run]](list)
    with tempfile.TemporaryDirectory() as scratch:
        for flags in MODES.values():  # compiles the kernels and fills the page cache, for all
            select(pool, f"{scratch}/batch.parquet", *flags)
        for turn in range(3):
            if turn == 1:
                plain = run(*BASELINE, pool, best / "seed.txt", best / "validation.txt")
            for mode, flags in MODES.items():
                runs[mode].append(select(pool, f"{scratch}/batch.parquet", *flags))
    # A short run feels a busy machine more, so take the median.
    medians = [sorted(runs[mode], key=lambda done: done.seconds)[1] for mode in MODES]
    print_table(plain, medians)


if __name__ == "__main__":
    main(*sys.argv[1:])
