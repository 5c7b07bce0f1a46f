"""The time and memory of every command, on a small and a large share of BEST. `doors.py` has the Python calls.

The large inputs are twenty times the small ones. `serve` has `serving.py`, and `simulate` has `strategies.sh`. It needs
GNU time.
"""

import lzma
import os
import random
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from measure import corpora, corpus

from rayal.formats.text.pipe import to_pipe
from rayal.text.sentence import Sentence

SHARES = {"Small": 0.05, "Large": 1.0}
SETS = "--train train.txt --validation validation.txt"
COMMANDS = f"""
--help
pool build raw.txt --out pool
pool inspect pool
train {SETS} --out model.safetensors
train {SETS} --words words.txt --out listed.safetensors
select --pool pool {SETS} --out batch.xlsx
segment model.safetensors raw.txt
segment model.safetensors raw.txt --format jsonl
segment model.safetensors raw.txt --dictionary dictionary.txt
segment model.safetensors raw.txt --rule all
segment model.safetensors few.txt --parts
evaluate model.safetensors test.txt
convert test.txt --out test.csv
convert test.txt --out test.xlsx
package model.safetensors --name cutter --out wheel
package model.safetensors --name cutter --out tested --test test.txt
package model.safetensors --name cutter --out npm --format npm
package model.safetensors --name cutter --out onnx --format onnx
audit --train train.txt --out suspects.csv
init campaign --pool pool {SETS} --test held.txt --no-teach --batch-format jsonl
round campaign
ingest campaign answers.jsonl --annotator a
status campaign
annotators campaign
disputes campaign --out disputes.csv
round campaign --json
report campaign --out report.html
export campaign --out labels.jsonl
what-if campaign --round 1
reevaluate campaign --model perceptron
cancel campaign
release campaign
revise campaign --word รัฐ|บาล --guideline second
relabel campaign
undo campaign
retract campaign --annotator a
regime campaign
history campaign
verify campaign
gc campaign
"""


def write_inputs(labels: list[Sentence], words: list[str], share: float) -> None:
    def first(lines: list[str], count: int) -> str:
        return "".join(f"{line}\n" for line in lines[: round(count * share)])

    pipes = list(map(to_pipe, labels))
    texts = [label.text for label in labels]
    chance = random.Random(0)
    short = [word for word in words if len(word) < 7]
    files = {
        "train.txt": first(pipes, 10_000),
        "validation.txt": first(pipes[10_000:], 2_000),
        "held.txt": first(pipes[12_000:], 2_000),
        "test.txt": first(pipes[14_000:], 70_000),
        "raw.txt": first(texts[14_000:], 360_000),
        "few.txt": first(texts[14_000:], 20_000),
        "dictionary.txt": first(words, 62_000),
        "words.txt": first(words + [chance.choice(short) + chance.choice(short) for _ in range(558_000)], 620_000),
    }
    for name, text in files.items():
        Path(name).write_text(text, "utf-8")


def timed(line: str, **environment: str) -> str:
    words = ["/usr/bin/time", "--format", "%e %M", sys.executable, "-m", "rayal", *shlex.split(line)]
    ran = subprocess.run(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, env=os.environ | environment)
    if ran.returncode:
        sys.exit(f"{line}: {ran.stderr.decode()[-2000:]}")
    seconds, kibibytes = map(float, ran.stderr.split()[-2:])
    return f"{seconds:.1f} s, {kibibytes / 1024:,.0f} MiB"


def times() -> Iterator[str]:
    for line in COMMANDS.strip().splitlines():
        if line.startswith("ingest"):
            batch = Path("campaign/batches/round-0001.jsonl").read_text("utf-8")
            Path("answers.jsonl").write_text(batch.replace("}\n", ', "segmented": "ok"}\n'), "utf-8")
        yield timed(line)
    yield timed(f"select --pool pool {SETS} --out first.xlsx", NUMBA_CACHE_DIR=os.path.abspath("kernels"))


def main() -> None:
    labels = corpus("best/pool-*")
    random.Random(0).shuffle(labels)
    words = lzma.decompress((corpora() / "thai-words.txt.xz").read_bytes()).decode().split()
    columns = []
    for share in (SHARES["Small"], *SHARES.values()):  # the first turn compiles the kernels
        with tempfile.TemporaryDirectory() as scratch:
            os.chdir(scratch)
            write_inputs(labels, words, share)
            columns.append(list(times()))
    print("| Command |", *(f"{name} |" for name in SHARES))
    for line, *cells in zip([*COMMANDS.strip().splitlines(), "the first select"], *columns[1:], strict=True):
        print(f"| {line} |", *(f"{cell} |" for cell in cells))


if __name__ == "__main__":
    main()
