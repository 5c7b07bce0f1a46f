"""Run tasks in this process, on a thread for each core. The kernels release the GIL."""

import glob
import math
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path

from rayal.cancellation import obey, stop_if_asked
from rayal.errors import InputError
from rayal.execution.executor import Needs, Result, Shared, Task
from rayal.messages.advice import Setting

_WAKE_SECONDS = 0.2
_ON_WSL = "/dev/dxg"


class InlineExecutor:
    """Results come in the order of the items, so of two failures the same one is always reported."""

    def __init__(self, on_threads: bool = True) -> None:
        self._on_threads = on_threads

    def map(
        self, function: Callable[[Shared, Task], Result], shared: Shared, items: Sequence[Task], resources: Needs
    ) -> Iterator[tuple[int, Result]]:
        """Yield the results in order. Tasks that name any resource run one at a time, on the caller's thread.

        Those are the tasks of torch models, whose random seed belongs to the whole process.
        """
        self.check(resources)
        threads = 1 if resources or not self._on_threads or len(items) < 2 else min(cores(), len(items))
        if threads > 1:
            yield from enumerate(_on_threads(function, shared, items, threads))
            return
        for index, item in enumerate(items):
            stop_if_asked()
            yield index, function(shared, item)

    def check(self, resources: Needs) -> None:
        if resources.get("GPU") and not (glob.glob("/dev/nvidia[0-9]*") or glob.glob(_ON_WSL)):
            raise InputError(
                "This needs a GPU, and this machine has none. Run on one that does, or with ",
                Setting("device", "cpu"),
                ".",
            )

    def blind_node(self, can_see: Callable[[str], bool], url: str) -> str | None:
        return None

    def warm_up(self, function: Callable[[], None]) -> None:
        """Call the function once, so that the threads do not each build the same tables."""
        function()

    def close(self) -> None:
        pass


def cores() -> int:
    """Return how many cores this process may use, given its affinity and its container's quota."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(allowed, cores_in_quota(Path("/sys/fs/cgroup")) or allowed)


def cores_in_quota(group: Path) -> int | None:
    """Return how many cores a control group of either version may keep busy, or None if it has no limit."""
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with suppress(OSError, ValueError):
            quota, period = (int(number) for name in names for number in (group / name).read_text().split())
            return math.ceil(quota / period) if quota > 0 else None
    return None


def _on_threads(
    function: Callable[[Shared, Task], Result], shared: Shared, items: Sequence[Task], threads: int
) -> Iterator[Result]:
    """Twice as many tasks as threads are under way, which keeps them busy and bounds the results held."""
    stop = threading.Event()
    pending: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(threads, "rayal-task", obey, (stop,))
    try:
        for item in items:
            if len(pending) == 2 * threads:
                yield _awaited(pending.popleft())
            pending.append(pool.submit(function, shared, item))
        while pending:
            yield _awaited(pending.popleft())
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def _awaited(future: Future[Result]) -> Result:
    """Return the future's result, waking often: Python handles Ctrl-C only when the main thread wakes."""
    while not wait([future], _WAKE_SECONDS).done:
        pass
    return future.result()
