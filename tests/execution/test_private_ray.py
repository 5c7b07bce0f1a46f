"""The private local Ray, watched from outside."""

import ast
import ipaddress
import json
import logging
import os
import pty
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import grpc
import numpy as np
import psutil
import pytest
from support import RAYAL, ROOT, alive, cli, family, finished, spawn, wait_for

from rayal import Compute, InputError, RayalError
from rayal.execution import private_ray, waits
from rayal.execution.startup import start

# This program imports Ray before rayal, when Ray has already chosen the machine's outer address and its own settings.
USERS_PROGRAM = """
import json, os, sys
import ray
from rayal import Compute
from rayal.execution.startup import start

def look(_shared, _item):
    return {"home": os.environ["HOME"], "credentials": open(os.path.expanduser("~/.aws/credentials")).read()}

before = dict(os.environ)
executor = start(Compute(cpus=1))
[(_, seen)] = executor.map(look, None, [0], {})
seen["untouched"] = dict(os.environ) == before and not ray.is_initialized()
executor.close()
print(json.dumps(seen), flush=True)

from rayal.cli.app import run
run()
"""


@pytest.fixture
def scratch():
    """This is a TMPDIR short enough for Ray's sockets."""
    with tempfile.TemporaryDirectory(dir="/tmp", prefix="") as folder:
        yield Path(folder)


def names_of(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):  # it ended since it was listed
            yield process.name()


ON_RAY = ("--patience", 600)  # a job this short would otherwise run inline


def job(data, out, replicas=2):
    labels = ["--train", data / "train.txt", "--validation", data / "validation.txt", "--replicas", replicas]
    return [str(word) for word in ["select", "--pool", data / "pool.parquet", *labels, "-n", 40, "--out", out, *ON_RAY]]


@pytest.fixture(scope="module")
def watched(data, tmp_path_factory):
    """A user's program runs a task and then a selection, with none of the settings that would keep Ray quiet."""
    if not shutil.which("strace"):
        pytest.skip("needs strace")
    folder = tmp_path_factory.mktemp("watched")
    (folder / "home/.aws").mkdir(parents=True)
    (folder / "home/.aws/credentials").write_text("the user's own")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("RAY_", "AWS_"))}
    trace = ["strace", "-f", "--seccomp-bpf", "-qq", "-e", "trace=connect,bind,sendto,sendmsg", "-o", folder / "trace"]
    with tempfile.TemporaryDirectory(dir="/tmp", prefix="") as scratch:
        environment |= {"HOME": str(folder / "home"), "TMPDIR": scratch, "RAY_ADDRESS": "127.0.0.1:9"}
        command = [*trace, sys.executable, "-c", USERS_PROGRAM, *job(data, folder / "ray.jsonl"), "--cpus", "2"]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        left = list(Path(scratch).glob("ray*"))
    return SimpleNamespace(folder=folder, err=done.stderr, left=left, **json.loads(done.stdout.splitlines()[0]))


def test_ray_stays_on_loopback(watched):
    calls = (watched.folder / "trace").read_text()
    socket_calls = re.findall(r'(\w+)\(\d+, .*?htons\((\d+)\).*?(?:inet_addr\(|AF_INET6, )"([^"]+)"', calls)
    addresses = [(call, port, ipaddress.ip_address(host.removeprefix("::ffff:"))) for call, port, host in socket_calls]
    assert {"bind", "connect"} <= {call for call, _, _ in addresses}
    assert [item for item in addresses if not item[2].is_loopback or item[1] in ("9", "53", "80")] == []


def test_ray_gives_the_inline_batch(watched, data, tmp_path):
    assert cli(*job(data, tmp_path / "inline.jsonl"), "--inline").status == 0
    assert (watched.folder / "ray.jsonl").read_bytes() == (tmp_path / "inline.jsonl").read_bytes()


def test_ray_adds_nothing_to_the_terminal(watched):
    assert len([line for line in watched.err.splitlines() if not line.startswith("Waiting")]) < 7


def test_tasks_see_the_users_home(watched):
    assert (watched.home, watched.credentials) == (str(watched.folder / "home"), "the user's own")


def test_the_users_environment_and_ray_are_untouched(watched):
    assert watched.untouched


def test_a_run_leaves_no_file(watched):
    assert ([path.name for path in (watched.folder / "home").iterdir()], watched.left) == ([".aws"], [])


@pytest.fixture(scope="module")
def executor():
    with closing(start(Compute(cpus=1))) as executor:
        yield executor


def on_a_worker(executor, function, shared=None):
    """Pass a lambda, which is pickled whole: workers cannot import a test's module."""
    [(_, result)] = executor.map(function, shared, [0], {})
    return result


def test_only_the_holder_of_the_token_is_served(executor):
    address = on_a_worker(executor, lambda *_: sys.modules["ray"].get_runtime_context().gcs_address)
    token = on_a_worker(executor, lambda *_: os.environ["RAY_AUTH_TOKEN"])

    with grpc.insecure_channel(address, options=[("grpc.enable_http_proxy", 0)]) as channel:
        ask = channel.unary_unary("/ray.rpc.NodeInfoGcsService/GetClusterId")
        assert ask(b"", metadata=[("authorization", f"Bearer {token}")], timeout=30)
        with pytest.raises(grpc.RpcError, match="UNAUTHENTICATED"):
            ask(b"", timeout=30)


def test_arrays_arrive_whole_and_read_only(executor):
    sent = [np.arange(300_000).reshape(1000, -1).T, np.zeros(0, np.uint8), np.ones(3, [("a", "f4"), ("b", "u1")])]
    back, writable = on_a_worker(executor, lambda arrays, _: (arrays, [a.flags.writeable for a in arrays]), sent)
    assert all(map(np.array_equal, sent, back))
    assert not any(writable)


def test_maps_may_interleave_and_be_abandoned(executor):
    abandoned, squares = (executor.map(lambda power, x: x**power, power, range(9), {}) for power in (3, 2))
    next(abandoned)
    first = next(squares)
    abandoned.close()
    assert dict([first, *squares]) == {x: x * x for x in range(9)}


def test_a_tasks_error_arrives_with_its_traceback(executor):
    with pytest.raises(RayalError, match="A task failed: ZeroDivisionError") as caught:
        on_a_worker(executor, lambda _, item: 1 / item)
    assert "in <lambda>" in caught.value.__notes__[0]


def test_a_task_that_hangs_is_announced_and_given_up(executor, monkeypatch, caplog):
    caplog.set_level("INFO", "rayal")
    with monkeypatch.context() as patch:
        patch.setattr(waits, "PATIENCE", 1)
        with pytest.raises(RayalError, match=r"Gave up after waiting 1 second for a <lambda> task.*raise --patience"):
            on_a_worker(executor, lambda *_: [time.sleep(0.1) for _ in range(1000)])
    assert "Waiting up to 1 second (--patience) for a <lambda> task" in caplog.text
    assert on_a_worker(executor, lambda *_: "well") == "well"


def test_a_cancelled_task_leaves_no_worker_half_prepared(executor, monkeypatch):
    """An import that is interrupted leaves such a trace."""
    on_a_worker(executor, lambda *_: "warm")
    with monkeypatch.context() as patch:
        patch.setattr(waits, "PATIENCE", 2)
        with pytest.raises(RayalError, match="Gave up"):
            on_a_worker(executor, lambda *_: [os.environ.update(HALF="1"), *map(time.sleep, [0.1] * 1000)])
    assert on_a_worker(executor, lambda *_: os.environ.get("HALF")) is None


def test_what_a_task_logs_reaches_the_user(executor, caplog):
    on_a_worker(executor, lambda *_: logging.getLogger("rayal.pool").warning("line 3 is left out"))
    assert caplog.messages == ["line 3 is left out"]


@pytest.mark.long
def test_a_task_that_always_runs_out_of_memory_fails_with_a_remedy(monkeypatch, caplog):
    monkeypatch.setenv("RAY_memory_usage_threshold", "0.0001")  # the memory then always counts as full
    monkeypatch.setenv("RAY_memory_monitor_refresh_ms", "20")
    with closing(start(Compute(cpus=1))) as starved, pytest.raises(RayalError, match=r"memory 3 times.*Free some"):
        on_a_worker(starved, lambda *_: time.sleep(100))
    assert "It will run again" in caplog.text


def test_what_the_machine_lacks_is_refused(executor):
    with pytest.raises(InputError, match="2 abacus"):
        executor.check({"abacus": 2})


@pytest.mark.parametrize(
    ("stop", "when", "status"),
    [
        (signal.SIGINT, "gcs_server", 130),
        (signal.SIGINT, "train", 130),
        (signal.SIGTERM, "raylet", 130),
        (signal.SIGKILL, "train", -9),
    ],
)
@pytest.mark.long
def test_stopping_leaves_no_process_and_no_file(data, tmp_path, scratch, stop, when, status):
    environment = os.environ | {"TMPDIR": str(scratch)}
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a suite that runs in the background ignores it
    process = spawn(*job(data, tmp_path / "batch.jsonl", 100), env=environment, start_new_session=True, preexec_fn=heed)
    wait_for(lambda: any(when in name for name in names_of(alive(family(process.pid)))))
    started = family(process.pid)
    os.killpg(process.pid, stop) if stop == signal.SIGINT else process.send_signal(stop)
    outcome = finished(process)
    assert outcome.status in (status, -stop)  # Python ends by the signal if that came while it ran generated code
    assert "Traceback" not in outcome.err
    wait_for(lambda: not alive(started), seconds=15)
    assert list(scratch.glob("ray*")) == []
    assert stop == signal.SIGKILL or list(tmp_path.iterdir()) == []  # a killed run keeps its work, to resume from


def test_a_ray_that_dies_is_reported_and_tidied(data, tmp_path, scratch):
    process = spawn(*job(data, tmp_path / "batch.jsonl", 100), env=os.environ | {"TMPDIR": str(scratch)})
    wait_for(lambda: "raylet" in names_of(alive(family(process.pid))))
    started = family(process.pid)
    started[0].kill()
    outcome = finished(process)
    assert (outcome.status, "The local Ray stopped" in outcome.err, "Traceback" in outcome.err) == (1, True, False)
    assert alive(started) == list(scratch.glob("ray*")) == []


def test_a_ray_that_was_launched_early_goes_when_the_input_is_refused(data, tmp_path, scratch, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    before = set(alive(family(os.getpid())))
    outcome = cli(*job(data, tmp_path / "batch.jsonl"), "--exclude", tmp_path / "missing.txt")
    assert (outcome.status, "missing.txt" in outcome.err) == (2, True)
    assert (set(alive(family(os.getpid()))) - before, list(scratch.iterdir())) == (set(), [])


def test_a_ray_that_cannot_start_says_so_to_the_first_request(monkeypatch):
    monkeypatch.setenv("RAY_OVERRIDE_RESOURCES", "not JSON")
    with closing(start(Compute(cpus=1))) as broken, pytest.raises(RayalError, match=r"Ray did not start.*--inline"):
        broken.check({})


def test_the_package_uses_no_private_name_of_ray():
    """The linter bans the modules that it is told of. This also finds new ones, and hidden arguments."""
    for path in (ROOT / "rayal").rglob("*.py"):
        source = path.read_text()
        assert not re.search(r"\bray(\.\w+)*\._[a-z]|\bfrom ray\S* import .*\b_[a-z]", source), path
        for call in ast.walk(ast.parse(source)):
            if isinstance(call, ast.Call) and ast.unparse(call.func).startswith("ray."):
                assert not [word.arg for word in call.keywords if (word.arg or "").startswith("_")], path


@pytest.mark.long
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


def test_the_watcher_passes_over_the_process_0_of_macos(monkeypatch):
    """Asked for the session of process 0, the system gives the asker's. No real process is listed here."""
    opened = []
    monkeypatch.setattr(private_ray, "psutil", SimpleNamespace(pids=lambda: [0], Process=opened.append, Error=OSError))
    private_ray._end_session(os.getsid(0))
    assert opened == []
