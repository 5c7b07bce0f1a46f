"""The private local Ray, watched from outside."""

import ipaddress
import os
import pty
import re
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from support import RAYAL, alive, cli, family, finished, spawn, wait_for


@pytest.fixture
def scratch():
    """A TMPDIR short enough for Ray's sockets."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        yield Path(folder)


def names_of(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):  # it ended since it was listed
            yield process.name()


def job(data, out, replicas=3):
    labels = ["--train", data / "train.txt", "--validation", data / "validation.txt", "--replicas", replicas]
    return [str(word) for word in ["select", "--pool", data / "pool.parquet", *labels, "-n", 40, "--out", out]]


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_ray_stays_on_loopback_and_gives_the_inline_batch(data, tmp_path, scratch):
    home = tmp_path / "home"
    home.mkdir()
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("RAY_", "AWS_"))}
    environment |= {"HOME": str(home), "TMPDIR": str(scratch), "RAY_ADDRESS": "127.0.0.1:9"}
    trace = [
        "strace",
        "-f",
        "--seccomp-bpf",
        "-qq",
        "-e",
        "trace=connect,bind,sendto,sendmsg",
        "-o",
        tmp_path / "trace",
    ]
    done = subprocess.run(
        [*trace, *RAYAL, *job(data, tmp_path / "ray.jsonl"), "--cpus", "2"],
        env=environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert len(done.stderr.splitlines()) < 6
    calls = (tmp_path / "trace").read_text()
    found = re.findall(r'(\w+)\(\d+, .*?htons\((\d+)\).*?(?:inet_addr\(|AF_INET6, )"([^"]+)"', calls)
    addresses = [(call, port, ipaddress.ip_address(host.removeprefix("::ffff:"))) for call, port, host in found]
    assert {"bind", "connect"} <= {call for call, _, _ in addresses}
    assert [item for item in addresses if not item[2].is_loopback or item[1] in ("9", "53", "80")] == []
    assert list(home.iterdir()) == list(scratch.glob("ray*")) == []

    assert cli(*job(data, tmp_path / "inline.jsonl"), "--inline").status == 0
    assert (tmp_path / "ray.jsonl").read_bytes() == (tmp_path / "inline.jsonl").read_bytes()


@pytest.mark.parametrize(
    ("stop", "when"), [(signal.SIGINT, "gcs_server"), (signal.SIGINT, "train"), (signal.SIGTERM, "train")]
)
def test_stopping_leaves_no_process_and_no_file(data, tmp_path, scratch, stop, when):
    environment = os.environ | {"TMPDIR": str(scratch)}
    process = spawn(*job(data, tmp_path / "batch.jsonl", 100), env=environment, start_new_session=True)
    wait_for(lambda: any(when in name for name in names_of(alive(family(process.pid)))))
    started = family(process.pid)
    os.killpg(process.pid, stop) if stop == signal.SIGINT else process.send_signal(stop)
    outcome = finished(process)
    assert outcome.status == 130
    assert "Traceback" not in outcome.err
    wait_for(lambda: not alive(started), seconds=5)
    assert list(tmp_path.iterdir()) == list(scratch.glob("ray*")) == []


def test_a_terminal_gets_bars_and_a_summary_and_old_folders_go(data, tmp_path, scratch):
    (scratch / "rayal-ray-killed").mkdir()
    (scratch / "rayal-ray-killed/in-use").touch()
    ours, theirs = pty.openpty()
    environment = os.environ | {"TMPDIR": str(scratch), "TERM": "xterm"}
    command = [*RAYAL, *job(data, tmp_path / "batch.jsonl", 1), "--cpus", "1"]
    process = subprocess.Popen(command, stdout=theirs, stderr=theirs, env=environment)
    os.close(theirs)
    screen = b""
    with pytest.raises(OSError, match="Input/output"):  # noqa: PT012 (how a terminal says that it has closed)
        while True:
            screen += os.read(ours, 4096)
    assert process.wait() == 0
    assert all(part in screen.decode() for part in ("━", "mean code points", "news"))
    assert list(scratch.glob("ray*")) == []
