"""What the benchmarks share: the corpora, and timing a command with all its processes."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

import rayal
from rayal.formats.label_files import read_labels
from rayal.formats.reader import ReadOptions
from rayal.text.sentence import Sentence

INLINE = rayal.Compute(inline=True)


def corpora() -> Path:
    if "RAYAL_CORPORA" not in os.environ:
        sys.exit("Set RAYAL_CORPORA to the folder of corpora described in docs/benchmarks.md.")
    return Path(os.environ["RAYAL_CORPORA"])


def corpus(name: str) -> list[Sentence]:
    """Read the labels that have this name or glob in the folder of corpora."""
    return read_labels([str(corpora() / name)], ReadOptions())


@dataclass(frozen=True)
class Run:
    """One finished command, and the JSON that it printed."""

    seconds: float
    peak_mib: float
    """The highest resident memory of any one process."""
    result: dict[str, Any]


def run(*arguments: object) -> Run:
    """Run Python with these arguments. It must print one JSON object last."""
    peaks = [0]
    finished = threading.Event()

    def watch(process: psutil.Process) -> None:
        """Note each process's high-water mark. Once a second is enough, and looking takes a core's time too."""
        while not finished.wait(1):
            with suppress(psutil.Error, OSError, IndexError):
                for member in (process, *process.children(recursive=True)):
                    peaks.append(int(Path(f"/proc/{member.pid}/status").read_text().split("VmHWM:")[1].split()[0]))

    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as log:
        started = time.monotonic()
        process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=out, stderr=log)
        threading.Thread(target=watch, args=[psutil.Process(process.pid)], daemon=True).start()
        status = process.wait()
        seconds = time.monotonic() - started
        finished.set()
        out.seek(0)
        log.seek(0)
        if status:
            sys.exit(log.read().decode()[-3000:])
        return Run(seconds, max(peaks) / 1024, json.loads(out.read().splitlines()[-1]))


def select(pool: object, out: object, *flags: object) -> Run:
    """`rayal select`, trained on the BEST seed unless the flags name a scorer."""
    best = corpora() / "best"
    labels = () if "--scorer" in flags else ("--train", best / "seed.txt", "--validation", best / "validation.txt")
    return run("-m", "rayal", "select", "--pool", pool, "--out", out, "--overwrite", "--json", *labels, *flags)
