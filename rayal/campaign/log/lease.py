"""Lets one process at a time do the slow work. It only saves effort: the commit log is what keeps a campaign right.

The holder is whoever made the highest-numbered lease file, and keeps it fresh. Anyone may
make the next number once that holder has finished, died, been paused or gone silent.
"""

import json
import os
import socket
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

from rayal.errors import InputError, RayalError
from rayal.storage import files, folders


class Lease:
    """One process's claim on the slow work."""

    def __init__(self, url: str, number: int, seconds: float) -> None:
        self._folder, self._number, self._seconds = url, number, seconds
        self._holder = {"machine": _machine(), "pid": os.getpid(), "nonce": uuid.uuid4().hex}

    def is_held(self) -> bool:
        return max(_numbers(self._folder), default=0) == self._number

    def renew(self, seconds: float | None = None, first: bool = False) -> None:
        state = self._holder | {"until": time.time() + (self._seconds if seconds is None else seconds)}
        files.write(_url(self._folder, self._number), json.dumps(state).encode(), overwrite=not first)

    def release(self) -> None:
        """The file stays where it can, so that no later holder gets this number."""
        try:
            self.renew(-1e9)
        except RayalError:  # a full disk
            files.remove(_url(self._folder, self._number))


@contextmanager
def leased(url: str, seconds: float) -> Iterator[Lease | None]:
    """Gives None if another process holds the lease."""
    lease = _acquire(url, seconds)
    if lease is None:
        yield None
        return
    finished = threading.Event()

    def keep_fresh() -> None:
        while not finished.wait(seconds / 4):
            with suppress(RayalError):
                lease.renew()

    heartbeat = threading.Thread(target=keep_fresh, daemon=True)
    heartbeat.start()
    try:
        yield lease
    finally:
        finished.set()
        heartbeat.join()
        lease.release()


def is_leased(url: str) -> bool:
    """Whether some process is at work under the lease now."""
    numbers = _numbers(url)
    return bool(numbers) and _is_active(_url(url, max(numbers)))


def _acquire(url: str, seconds: float) -> Lease | None:
    numbers = _numbers(url)
    if numbers and _is_active(_url(url, max(numbers))):
        return None
    lease = Lease(url, max(numbers, default=0) + 1, seconds)
    try:
        lease.renew(first=True)
    except FileExistsError:
        return None
    for number in numbers:
        files.remove(_url(url, number))
    return lease if lease.is_held() else None


def _is_active(url: str) -> bool:
    try:
        holder = json.loads(files.read(url))
        if holder["until"] < time.time():
            return False
        if holder["machine"] != _machine():
            return True
        return psutil.Process(holder["pid"]).status() not in (psutil.STATUS_ZOMBIE, psutil.STATUS_STOPPED)
    except (psutil.NoSuchProcess, ValueError, KeyError, TypeError):
        return False
    except (InputError, psutil.AccessDenied):  # just replaced by a newer holder, or another user's
        return True


def _machine() -> str:
    """Process ids mean the same only within one host's one namespace."""
    with suppress(OSError):
        return f"{socket.gethostname()} {os.readlink('/proc/self/ns/pid')}"
    return socket.gethostname()


def _numbers(url: str) -> list[int]:
    return [int(name) for name in folders.listing(url) if name.isdigit()]


def _url(folder: str, number: int) -> str:
    return files.join(folder, f"{number:08}")
