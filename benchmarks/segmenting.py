"""The CPU time of `rayal segment` and `segment_many`, beside `select` and nlpO3. Needs `pip install -e '.[peers]'`.

Give the folder of an earlier release's source as the argument to time that too, with a model that it trains.
"""

import lzma
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from measure import corpora

from rayal.formats.pipe import from_pipe

CODE_POINTS = 50_000_000
SMALL = 2_000_000
MANY = """
import sys, time, rayal
model, texts = rayal.load(sys.argv[1]), open(sys.argv[2]).read().split("\\n")
for _ in range(2):
    started = time.process_time()
    tokens = model.segment_many(texts)
    seconds = time.process_time() - started
    del tokens
print(seconds)
"""


def python(*arguments: object, source: str | None = None, keep: bool = False) -> tuple[float, bytes]:
    """Run Python, and return its CPU seconds and, if that is kept, what it printed."""
    environment = os.environ | {"OMP_NUM_THREADS": "1"} | ({"PYTHONPATH": source} if source else {})
    command, out = [sys.executable, "-P", *map(str, arguments)], subprocess.PIPE if keep else subprocess.DEVNULL
    with subprocess.Popen(command, stdout=out, env=environment) as process:
        printed = process.stdout.read() if process.stdout else b""
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed.")
    return usage.ru_utime + usage.ru_stime, printed


def show(name: str, code_points: int, seconds: float) -> None:
    print(f"| {name} | {code_points / 1e6:.0f} | {code_points / seconds / 1e6:.1f} |", flush=True)


def timed(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def main(folder: Path, released: str | None) -> None:
    os.environ["PYTHAINLP_OFFLINE"] = "1"
    import nlpo3

    best = corpora() / "best"
    lines = [from_pipe(line).text for path in sorted(best.glob("pool-*")) for line in _lines(path)]
    lines *= round(CODE_POINTS / sum(map(len, lines)))
    few = lines[: len(lines) * SMALL // CODE_POINTS]
    size, small_size = sum(map(len, lines)), sum(map(len, few))
    big, small, tiny, pool, model = (folder / name for name in ("big.txt", "small.txt", "tiny.txt", "p.parquet", "m"))
    for path, own in ((big, lines), (small, few), (tiny, few[:10])):
        path.write_text("\n".join(own))
    pq.write_table(pa.table({"text": lines}), pool)
    train = ("-m", "rayal", "train", "--train", best / "seed.txt", "--validation", best / "validation.txt", "--inline")
    python(*train, "--replicas", 1, "--out", model)

    print("| | Million code points | Million a second |\n| --- | --- | --- |")
    segment = ("-m", "rayal", "segment", model)
    for flags in ((), ("--format", "jsonl")):
        python(*segment, small, *flags)  # compiles the kernels, if need be
        show(f"`{' '.join(['rayal segment', *flags])}`", size, python(*segment, big, "--inline", *flags)[0])
    show("`rayal segment --rule all`", small_size, python(*segment, small, "--inline", "--rule", "all")[0])
    select = ("-m", "rayal", "select", "--pool", pool, "--scorer", model, "--inline", "--out", folder / "batch.jsonl")
    show("`rayal select --scorer`", size, python(*select)[0])
    show("`segment_many`", small_size, float(python("-c", MANY, model, small, keep=True)[1]))
    if released:
        python(*train, "--replicas", 1, "--out", folder / "old", source=released)
        printed = python("-c", MANY, folder / "old", small, source=released, keep=True)[1]
        show("`segment_many` of the earlier release", small_size, float(printed))
    nlpo3.load_dict(str(files("pythainlp") / "corpus/words_th.txt"), "words")
    show("nlpO3, from Python", small_size, timed(lambda: [nlpo3.segment(text, "words") for text in few]))
    print(f"\n`rayal segment` answers ten lines in {python(*segment, tiny)[0]:.2f} s of CPU time.")


def _lines(path: Path) -> list[str]:
    return lzma.decompress(path.read_bytes()).decode().splitlines()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), sys.argv[1] if len(sys.argv) > 1 else None)
