"""Helpers for the tests."""

import io
import json
import os
import signal
import socket
import subprocess
import sys
import tarfile
import time
from contextlib import redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.parquet as pq
from hypothesis import strategies as st

import rayal
from rayal.cli.app import main
from rayal.text.sentence import Sentence

ROOT = Path(__file__).parent.parent
INLINE = rayal.Compute(inline=True)
RAYAL = [sys.executable, "-m", "rayal"]

AWKWARD = [
    *"กขเแา่้ำํ ab1|\\-?/&<>\"',;=+@#_\t\n\r\0\u200b\u200d\u2028\ufeff\xa0😀👩🏽🇹🇭中",
    "<NE>",
    "ok",
    "_x0041_",
    "\\u000a",
]
texts = st.lists(st.sampled_from(AWKWARD) | st.characters(codec="utf-8"), max_size=14).map("".join)


@st.composite
def sentences(draw, partial=False):
    text = draw(texts.filter(bool))
    gaps = st.lists(st.integers(0, 2 if partial else 1), min_size=len(text) - 1, max_size=len(text) - 1)
    return Sentence(text, bytes(draw(gaps)))


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    def refused(self, *words, status=2):
        """Check that the command ended with one short message, holding these words."""
        message = self.err.splitlines()[-1]
        assert (self.status, message[:7]) == (status, "error: "), self.err
        assert "Traceback" not in self.err
        assert "RAYAL_TRACEBACK" not in self.err
        for word in words:
            assert str(word) in message


def cli(*arguments):
    """Run a command in this process."""
    out, err = (io.TextIOWrapper(io.BytesIO(), newline="", write_through=True) for _ in range(2))
    before = signal.getsignal(signal.SIGTERM)
    status = 0
    try:
        with redirect_stdout(out), redirect_stderr(err):
            main([str(argument) for argument in arguments])
    except SystemExit as stop:
        status = stop.code
    finally:
        signal.signal(signal.SIGTERM, before)
    return Outcome(status, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())


def spawn(*arguments, **options):
    command = [*RAYAL, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def finished(process):
    out, err = process.communicate(timeout=300)
    return Outcome(process.returncode, out, err)


def imports_of(*arguments):
    """What a command prints, and the modules that it imports."""
    done = finished(spawn(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}))
    return done.out, {line.rsplit("|", 1)[-1].strip() for line in done.err.splitlines()}


def write_pool(path, texts, row_group_size=None, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table({"text": texts, **columns}), path, row_group_size=row_group_size)
    return path


def tarred(contents):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for name, data in contents.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return out.getvalue()


def jsonl(path):
    return [json.loads(line) for line in Path(path).read_text("utf-8").splitlines()]


def write_jsonl(path, rows):
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
    return path


def jaccard(a, b):
    a, b = ({text[i : i + 5] for i in range(max(len(text) - 4, 1))} for text in (a, b))
    return len(a & b) / len(a | b)


def wait_for(condition, seconds=400):
    """The limit only ends a hang. A slow look is followed by a longer rest, so that a busy machine can work."""
    deadline = (looked := time.monotonic()) + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(max(0.02, min(time.monotonic() - looked, 0.2)))
        looked = time.monotonic()
    return value


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def family(pid):
    with suppress(psutil.Error):
        return psutil.Process(pid).children(recursive=True)
    return []


def alive(processes):
    running = []
    for process in processes:
        with suppress(psutil.Error):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                running.append(process)
    return running


def quiet_ray_environment(home):
    """For a Ray that rayal does not start: on loopback, and with the file that stops the metadata probe."""
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    return os.environ | {
        "HOME": str(home),
        "RAY_TMPDIR": str(home),
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9/",
        "RAY_AUTH_TOKEN": "0123456789abcdef" * 4,
    }


RESPELT_LETTERS = (
    "aeE1 éệ\u0302\u0323\u0301\u0344\u212bかが\u3099\u1112\u1161\u11ab하\uf900\u2060\xad"
    "क\u0958\u093c\u094d\u0bc6\u0bbe\u0bca\u0f71\u0f72\u0f73\u1025\u102e\u1037\u1039\u103a"
    "រត\u17d2\u17c1\u17b6\u17ddເາ\u0ecd\u0ec9ทเาำ\u0e35\u0e38\u0e48\u0e4d"
)
"""These are joined, taken apart, reordered or dropped in as many ways as there are."""
