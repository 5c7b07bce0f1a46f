"""A process in which Ray stays on loopback, is silent towards other hosts, and leaves no trace.

Ray takes its address, its token and its folders from the environment, once in each process. So the
private Ray is started by a new process with an environment of its own. The user's program is left as
it was, and may import Ray, or use a Ray of its own, before or after.
"""

import fcntl
import os
import secrets
import shutil
import site
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

from rayal.execution.signals import uninterrupted

_PREFIX = "rayal-ray-"
_LONGEST_TEMP = 14  # Ray's sockets go 89 bytes deeper, and on macOS a socket's path may have 103
_USERS_HOME = "RAYAL_USERS_HOME"


@contextmanager
def private_process(arguments: Sequence[str], **options: Any) -> Iterator["subprocess.Popen[bytes]"]:
    """Run Python with these arguments and Popen's options. Afterwards, end all that it started and remove its files."""
    with ExitStack() as stack:
        with uninterrupted():
            folder = stack.enter_context(_scratch_folder())
            # Every Ray head asks the cloud metadata addresses where it runs, unless its HOME holds this file.
            (folder / "ray_bootstrap_config.yaml").write_text("{}")
            command = [sys.executable, "-P", *arguments]
            # A session of its own keeps Ctrl-C for us to handle, and marks every process that Ray starts.
            process = subprocess.Popen(
                command, env=_environment(folder), stdin=subprocess.PIPE, start_new_session=True, **options
            )
            stack.callback(_stop, process)
        yield process


def end_with_parent() -> None:
    """In the private process, start a watcher that tidies up in the parent's place, should that be killed.

    A thread would not do: Ray ends a driver whose raylet has gone, and then the driver's process group.
    """
    subprocess.Popen([sys.executable, "-P", "-m", __name__], process_group=0)


def _watch() -> None:
    sys.stdin.read()  # the parent writes nothing, and holds the other end for as long as it lives
    _end_session(os.getsid(0))
    shutil.rmtree(os.environ["RAY_TMPDIR"], ignore_errors=True)


def restore_home() -> None:
    """In a worker, give tasks the user's HOME, which holds ~/.aws and the caches."""
    os.environ["HOME"] = os.environ[_USERS_HOME]


def _environment(folder: Path) -> dict[str, str]:
    """Return the private process's environment: a home and a token of its own, and no address but loopback."""
    inherited = {name: value for name, value in os.environ.items() if name not in ("RAY_ADDRESS", "RAY_REDIS_ADDRESS")}
    return inherited | {
        "HOME": str(folder),
        _USERS_HOME: os.path.expanduser("~"),
        "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
        "PYTHONUSERBASE": site.getuserbase(),  # `pip install --user` puts packages under HOME
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
        "RAY_TMPDIR": str(folder),
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # binds loopback, on Linux too
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),  # keeps this machine's other users out
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # under `uv run`, Ray would copy the working directory
        "RAY_enable_metrics_collection": "0",
        "RAY_task_events_report_interval_ms": "0",
        # The raylet races its own object store, and by default sleeps a second when it loses.
        "RAY_raylet_client_connect_timeout_milliseconds": "25",
        "RAY_raylet_client_num_connect_attempts": "1000",
    }


def _stop(process: "subprocess.Popen[bytes]") -> None:
    """Kill the private Ray. It has nothing to save, and its own shutdown would leave workers running for a while."""
    with uninterrupted(), process:
        _end_session(process.pid)


def _end_session(leader: int) -> None:
    """Kill the other processes of the session. They are listed again, as one may have been starting another."""
    deadline = time.monotonic() + 10  # a process that waits for a disk cannot die yet
    while time.monotonic() < deadline:
        killed = 0
        for pid in psutil.pids():
            with suppress(OSError, psutil.Error):
                if pid not in (0, os.getpid()) and os.getsid(pid) == leader:  # macOS lists 0, which means this process
                    process = psutil.Process(pid)
                    killed += process.status() != psutil.STATUS_ZOMBIE
                    process.kill()
        if not killed:
            return
        time.sleep(0.01)


@contextmanager
def _scratch_folder() -> Iterator[Path]:
    """Make a folder that is locked while in use, so that a later run can remove one that a crash left."""
    parent = tempfile.gettempdir()
    parent = parent if len(os.fsencode(parent)) <= _LONGEST_TEMP else "/tmp"
    for marker in Path(parent).glob(f"{_PREFIX}*/in-use"):
        with suppress(OSError), marker.open() as other:
            fcntl.flock(other, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(marker.parent, ignore_errors=True)
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent))
    with (folder / "new").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX)
            (folder / "new").rename(folder / "in-use")
            yield folder
        finally:
            with uninterrupted():
                shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    _watch()
