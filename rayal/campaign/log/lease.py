"""Lets one process at a time do the slow work. It only saves effort: the commit log is what keeps a campaign right.

The holder is whoever made the highest-numbered lease file, and keeps it fresh. Anyone may
make the next number once that holder has finished, died, been paused or gone silent.
A holder that says it is stuck loses the lease to whoever finds it so.
"""

import json
import logging
import os
import socket
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import Any, TypedDict

import psutil

from rayal.errors import InputError, RayalError
from rayal.messages.progress import Pulse, duration, followed
from rayal.storage import files, folders

log = logging.getLogger(__name__)

_LONGEST_BEAT = 5  # seconds, so that `status` shows a recent step


class Holder(TypedDict):
    """Who is at work under the lease. None stands for what its file does not say."""

    host: str | None
    pid: int | None
    since: str | None
    step: str | None
    progress_at: str | None
    stuck: bool


class Lease:
    """One process's claim on the slow work."""

    def __init__(self, url: str, number: int, seconds: float) -> None:
        self._folder = url
        self._number = number
        self._seconds = seconds
        self._holder = {"machine": _machine(), "pid": os.getpid(), "nonce": uuid.uuid4().hex, "since": _stamp()}
        self.pulse = Pulse()

    def is_held(self) -> bool:
        return max(_numbers(self._folder), default=0) == self._number

    def is_stuck(self) -> bool:
        """Whether the work has made no progress for too long. The holder judges this by its own clock."""
        return self.pulse.idle_seconds() > self.pulse.patience

    def renew(self, seconds: float | None = None, first: bool = False) -> None:
        state = self._holder | {
            "until": time.time() + (self._seconds if seconds is None else seconds),
            "step": self.pulse.step,
            "progress_at": _stamp(ago=self.pulse.idle_seconds()),
            "stuck": self.is_stuck(),
        }
        files.write(_url(self._folder, self._number), json.dumps(state).encode(), overwrite=not first)

    def release(self) -> None:
        """Mark the lease as over. Its file stays where it can, so that no later holder gets this number."""
        try:
            self.renew(-1e9)
        except RayalError:  # a full disk
            files.remove(_url(self._folder, self._number))

    def withdraw(self) -> None:
        """Remove the file of a claim whose writing failed, which would block every round until it lapsed."""
        url = _url(self._folder, self._number)
        with suppress(RayalError):
            if str(self._holder["nonce"]).encode() in files.read(url):  # or else it is a rival's
                files.remove(url)


@contextmanager
def leased(url: str, seconds: float) -> Iterator[Lease | None]:
    """Hold the lease, or give None if another process does. If that one is stuck, free the lease and raise."""
    lease = _acquire(url, seconds)
    if lease is None:
        yield None
        return
    finished = threading.Event()

    def keep_fresh() -> None:
        was_stuck = False
        while not finished.wait(min(seconds / 4, _LONGEST_BEAT)):
            with suppress(RayalError):
                lease.renew()
            if lease.is_stuck() and not was_stuck:
                was_stuck = True
                step = lease.pulse.step
                limit = duration(lease.pulse.patience)
                log.warning("No progress at step %s for %s (--patience), so another round may take over", step, limit)

    heartbeat = threading.Thread(target=keep_fresh, daemon=True)
    heartbeat.start()
    try:
        with followed(lease.pulse):
            yield lease
    finally:
        finished.set()
        heartbeat.join()
        lease.release()


def holder_of(url: str) -> Holder | None:
    """Return the process that is at work under the lease now, if any is."""
    return _latest_holder(url, _numbers(url))


def describe(holder: Holder) -> str:
    """Say who holds the lease, since when and at what step, in a sentence."""
    who = f"Process {holder['pid']} on {holder['host']}" if holder["host"] else "Another process"
    if not holder["since"]:
        return f"{who} is at work on the campaign."
    state = "is stuck at" if holder["stuck"] else "is at"
    return (
        f"{who} has been at work on the campaign since {holder['since']}. "
        f"It {state} step {holder['step']}, and last made progress at {holder['progress_at']}."
    )


def _acquire(url: str, seconds: float) -> Lease | None:
    numbers = _numbers(url)
    holder = _latest_holder(url, numbers)
    if holder and not holder["stuck"]:
        return None
    lease = Lease(url, max(numbers, default=0) + 1, seconds)
    try:
        lease.renew(first=True)
    except FileExistsError:
        return None
    except RayalError:
        lease.withdraw()
        raise
    for number in numbers:
        files.remove(_url(url, number))
    if holder:
        lease.release()
        raise RayalError(
            f"{describe(holder)} It has been given up, and will issue nothing: end it, and run again to take over. "
            "If that step is only slow, raise --patience."
        )
    return lease if lease.is_held() else None


def _latest_holder(folder: str, numbers: list[int]) -> Holder | None:
    if not numbers:
        return None
    try:
        state = json.loads(files.read(_url(folder, max(numbers))))
        if _has_lapsed(state):
            return None
    except (ValueError, KeyError, TypeError):
        return None
    except InputError:  # just replaced by a newer holder
        state = {}
    return Holder(
        host=str(state["machine"]).partition(" ")[0] if state else None,
        pid=state.get("pid"),
        since=state.get("since"),
        step=state.get("step"),
        progress_at=state.get("progress_at"),
        stuck=bool(state.get("stuck")),
    )


def _has_lapsed(state: dict[str, Any]) -> bool:
    """Whether a lease file's time has run out, or its process on this machine has died or been paused."""
    if state["until"] < time.time():
        return True
    return state["machine"] == _machine() and not _is_awake(state["pid"])


def _is_awake(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() not in (psutil.STATUS_ZOMBIE, psutil.STATUS_STOPPED)
    except psutil.NoSuchProcess:
        return False
    except psutil.AccessDenied:  # another user's
        return True


def _stamp(ago: float = 0) -> str:
    return datetime.fromtimestamp(time.time() - ago, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _machine() -> str:
    """Name the host and its namespace, since a process id means something only within both."""
    with suppress(OSError):
        return f"{socket.gethostname()} {os.readlink('/proc/self/ns/pid')}"
    return socket.gethostname()


def _numbers(url: str) -> list[int]:
    return [int(name) for name in folders.listing(url) if name.isdigit()]


def _url(folder: str, number: int) -> str:
    return files.join(folder, f"{number:08}")
