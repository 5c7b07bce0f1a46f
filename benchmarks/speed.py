"""`rayal select` beside the plain baseline, in one run. Usage: speed.py POOL"""

import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from measure import Run, corpora, run, select

BASELINE = [Path(__file__).with_name(name) for name in ("privately.py", "baseline.py")]
MODES = {"Inline": ["--inline"], "On Ray": []}


def main(pool: str) -> None:
    best, runs = corpora() / "best", defaultdict[str, list[Run]](list)
    with tempfile.TemporaryDirectory() as scratch:
        for flags in MODES.values():  # compiles the kernels and fills the page cache, for all
            select(pool, f"{scratch}/batch.parquet", *flags)
        for turn in range(3):
            if turn == 1:
                plain = run(*BASELINE, pool, best / "seed.txt", best / "validation.txt")
            for mode, flags in MODES.items():
                runs[mode].append(select(pool, f"{scratch}/batch.parquet", *flags))
    # A short run feels a busy machine more, so take the median.
    ours = [sorted(runs[mode], key=lambda one: one.seconds)[1] for mode in MODES]
    theirs, steps = plain.result["timings"], [one.result["timings"] for one in ours]
    rows = {
        "The whole command": (plain.seconds, [one.seconds for one in ours]),
        "Training": (theirs["train"], [step["train"] for step in steps]),
        "Scoring": (theirs["score"], [step["survey"] + step["scan"] + step["merge"] for step in steps]),
    }
    print(f"| | Baseline | {' | '.join(MODES)} |\n| --- | --- | --- | --- |")
    for name, (before, times) in rows.items():
        print(
            f"| {name} | {before:.1f} s |", *(f"{after:.1f} s, {before / after:.1f} times as fast |" for after in times)
        )
    f1s = [plain.result["word_f1"], *(one.result["scorer"]["word_f1"] for one in ours)]
    print("| Validation word F1 |", *(f"{f1:.4f} |" for f1 in f1s))
    print("| Largest process |", *(f"{one.peak_mib:,.0f} MiB |" for one in (plain, *ours)))
    for mode, step in zip(MODES, steps, strict=True):
        print(f"\n{mode}:", ", ".join(f"{one.seconds:.1f} s" for one in runs[mode]), step)
    print("\nThe baseline:", theirs)


if __name__ == "__main__":
    main(*sys.argv[1:])
