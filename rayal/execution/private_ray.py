"""A Ray of our own: on loopback, silent towards other hosts, and gone without a trace afterwards.

Ray has no public switch for some of this. The private names used here are held by
tests/test_private_ray.py, which watches the real processes' sockets.
"""

import fcntl
import logging
import os
import secrets
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import psutil
import ray
from ray import _raylet
from ray._private import node, ray_constants, services, utils

from rayal.errors import RayalError, brief
from rayal.execution.signals import uninterrupted

_PREFIX = "rayal-ray-"
_LONGEST_TEMP = 20  # Ray's sockets go 85 bytes deeper, and a socket's path may have 107
_IDLE = """sh -c "trap '' INT; while kill -0 $PPID; do sleep 1; done" """  # Ctrl-C is the driver's to handle
_NO_AGENTS = dict.fromkeys(("dashboard_agent_command", "runtime_env_agent_command"), _IDLE) | dict.fromkeys(
    ("metrics_agent_port", "metrics_export_port", "dashboard_agent_listen_port", "runtime_env_agent_port"), "1"
)
_MIB = 1 << 20


@contextmanager
def private_ray(cpus: int | None) -> Iterator[None]:
    with ExitStack() as stack:
        with uninterrupted():
            folder = stack.enter_context(_scratch_folder())
            stack.callback(_raylet.AuthenticationTokenLoader.instance().reset_cache)
            stack.enter_context(mock.patch.dict(os.environ, _environment()))
            stack.enter_context(mock.patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False))
            _raylet.AuthenticationTokenLoader.instance().reset_cache()
            stack.callback(_stop, folder)
            _start(cpus or _cores(), folder)
        yield


def _environment() -> dict[str, str]:
    return {
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # binds loopback, on Linux too
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),  # keeps other users out, and writes nothing to ~/.ray
        "RAY_enable_metrics_collection": "0",
        "RAY_task_events_report_interval_ms": "0",
        # The raylet races its own object store, and by default sleeps a second when it loses.
        "RAY_raylet_client_connect_timeout_milliseconds": "25",
        "RAY_raylet_client_num_connect_attempts": "1000",
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
    }


def _cores() -> int:
    """Ray honours a container's quota but not CPU affinity."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(min(allowed, int(utils.get_num_cpus(override_docker_cpu_warning=True))), 1)


def _start(cpus: int, folder: Path) -> None:
    store = min(2048 * _MIB, psutil.virtual_memory().total // 8)
    shared_memory = shutil.disk_usage("/dev/shm").free if os.path.isdir("/dev/shm") else 0
    try:
        # Tasks need none of Ray's five Python daemons, which take longer to start than all the rest.
        # One of them, the API server, is what probes the cloud metadata addresses.
        with (
            mock.patch.object(node.Node, "start_api_server"),
            mock.patch.object(node.Node, "start_monitor"),
            mock.patch.object(node.Node, "start_log_monitor"),
            mock.patch.object(services, "start_ray_process", partial(_without_agents, services.start_ray_process)),
            mock.patch.object(ray_constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", False),
            mock.patch.object(utils, "set_sigterm_handler"),
            mock.patch.object(utils, "get_dashboard_dependency_error", ImportError),  # half a second of imports
        ):
            ray.init(
                "local",
                num_cpus=cpus,
                include_dashboard=False,
                object_store_memory=store,
                log_to_driver=False,
                logging_level=logging.ERROR,
                _temp_dir=str(folder),
                _plasma_directory=None if shared_memory > store else str(folder),
            )
    except Exception as error:
        raise RayalError(f"Ray did not start ({brief(error)}). --inline runs without it.") from error


def _without_agents(start: Callable[..., Any], command: list[str], *arguments: Any, **options: Any) -> Any:
    """The raylet insists on its two agents. It gets idle stand-ins, and port numbers so that it waits for none."""

    if any(word.startswith("--dashboard_agent_command=") for word in command):
        command = [*command, *(f"--{flag}={value}" for flag, value in _NO_AGENTS.items())]  # a flag's last value holds
    return start(command, *arguments, **options)


def _stop(folder: Path) -> None:
    """Ray leaves its workers and agents to notice that it has gone. End them now, before their folder goes."""
    with uninterrupted():
        family = []
        for child in psutil.Process().children():
            with suppress(psutil.Error):
                if any(str(folder) in word for word in child.cmdline()):
                    family += [child, *child.children(recursive=True)]
        end_all = node.Node.kill_all_processes  # by default it waits a second for daemons that have nothing to save
        with mock.patch.object(node.Node, "kill_all_processes", lambda self, **_: end_all(self, False, False)):
            ray.shutdown()
        for process in family:
            with suppress(psutil.Error):
                process.kill()


@contextmanager
def _scratch_folder() -> Iterator[Path]:
    """A folder that is locked while in use, so that a later run can remove one that SIGKILL left."""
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
