"""Keep one step's Ray tasks in flight, and run again those that are lost.

Ray's own retries are turned off. A cluster with the default settings would retry a memory kill for ever.
"""

import gc
import logging
import math
import pkgutil
import time
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable, Sequence
from typing import Any

import ray
from ray.exceptions import NodeDiedError, ObjectLostError, OutOfMemoryError, RayError, RayTaskError, WorkerCrashedError

from rayal.errors import RayalError, brief
from rayal.execution.executor import Needs, Result, Shared, Task
from rayal.execution.waits import TICK, News, Remark, Stall

Nodes = Callable[[], list[dict[str, Any]]]
"""Lists the live nodes, as `ray.nodes` describes them."""

_RETRIES = 10  # of a task whose worker or node died: spot machines go in groups
_KILLS = 3  # of a task for lack of memory, while no other was running
_MORE_MEMORY = "Free some memory, use larger nodes, or choose a smaller model"
_shared_by_worker: dict[str, Any] = {}


def _imported(name: str) -> Any:
    gc.set_threshold(50_000)  # collecting at the default pace adds a fifth to the time that imports take
    return pkgutil.resolve_name(name)


class _Listener(logging.Handler):
    """Keeps what a task logs, since nobody reads a worker's own log."""

    def __init__(self) -> None:
        super().__init__()
        self.remarks: list[Remark] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.remarks.append(Remark(record.getMessage(), record.levelno))


def _run(name: str, boxed: list["ray.ObjectRef[Any]"], item: Any) -> tuple[Any, list[Remark]]:
    """Return a task's result, and what it logged.

    The shared value comes boxed, so that a worker unpacks it once and not once a task.
    """
    function = _imported(name)
    key = boxed[0].hex()
    if key not in _shared_by_worker:
        _shared_by_worker.clear()
        _shared_by_worker[key] = ray.get(boxed[0])
    logger = logging.getLogger("rayal")
    listener = _Listener()
    logger.setLevel(logging.INFO)
    logger.addHandler(listener)
    try:
        return function(_shared_by_worker[key], item), listener.remarks
    finally:
        logger.removeHandler(listener)


def cancel(references: Iterable["ray.ObjectRef[Any]"]) -> None:
    """End these tasks, and the workers that run them.

    A task that is merely interrupted can leave a module half imported, and Ray would give that worker the next task.
    """
    for reference in references:
        ray.cancel(reference, force=True)


def live_nodes() -> list[dict[str, Any]]:
    return [node for node in ray.nodes() if node["Alive"]]


def with_cpu(resources: Needs) -> dict[str, float]:
    """Return all that a task takes, which includes a CPU unless it says otherwise."""
    return {name: amount for name, amount in {"CPU": 1, **resources}.items() if amount}


def fits(resources: Needs, offer: Needs) -> bool:
    return all(offer.get(name, 0) >= amount for name, amount in resources.items())


def in_words(resources: Needs) -> str:
    return " and ".join(f"{amount:g} {name}" for name, amount in resources.items())


def run_tasks(
    function: Callable[[Shared, Task], Result],
    shared: Shared,
    items: Sequence[Task],
    resources: Needs,
    name: str,
    nodes: Nodes = live_nodes,
    least_in_flight: int = 4,
) -> Generator[News[Result]]:
    """Report each result as it comes, and a stall for each tick without one.

    The name shows in messages, in Ray's dashboard and in a worker's title.
    """
    task = _remote_task(name, resources)
    path = f"{function.__module__}:{function.__name__}"
    boxed = [ray.put(shared)]
    waiting = deque(range(len(items)))
    losses = Losses(name)
    last_look = -math.inf
    running: dict[ray.ObjectRef[Any], int] = {}
    try:
        while waiting or running:
            if time.monotonic() - last_look >= TICK:  # nodes come and go
                offers = [node["Resources"] for node in nodes()]
                last_look = time.monotonic()
                cpus = int(sum(offer.get("CPU", 0) for offer in offers))
            # Twice the CPUs keeps workers busy, and bounds the results held.
            most_in_flight = min(max(2 * cpus, least_in_flight), losses.room)
            while waiting and len(running) < most_in_flight:
                index = waiting.popleft()
                running[task.remote(path, boxed, items[index])] = index
            ready = ray.wait(list(running), timeout=TICK)[0]
            if not ready:
                yield _stall(name, with_cpu(resources), offers)
                continue
            index = running.pop(ready[0])
            try:
                result, remarks = ray.get(ready[0])
            except RayError as error:
                yield losses.note(index, error, at_once=min(len(running) + 1, max(cpus, 1)))
                waiting.appendleft(index)
            else:
                losses.room += 1
                yield from remarks
                yield index, result
    finally:
        if ray.is_initialized():
            cancel(running)


def _remote_task(name: str, resources: Needs) -> Any:
    # CUDA keeps a process on its first card, so a worker must end with its GPU task. Zero calls means no limit.
    calls_a_worker = 1 if resources.get("GPU") else 0
    return ray.remote(max_calls=calls_a_worker, max_retries=0)(_run).options(name=name, **_options(resources))


class Losses:
    """Decides whether a task that failed runs again, and how many may be in flight after a memory kill.

    A memory kill halves `room`, and each task that finishes adds one to it.
    """

    def __init__(self, name: str) -> None:
        self.room = math.inf
        self._name = name
        self._deaths: Counter[int] = Counter()
        self._kills: Counter[int] = Counter()

    def note(self, index: int, error: RayError, at_once: int) -> Remark:
        """Raise unless the task is to run again. `at_once` is how many may have been running when it failed."""
        if isinstance(error, RayTaskError):
            if isinstance(error.cause, RayalError):
                raise error.cause from None
            remedy = f" {_MORE_MEMORY}." if isinstance(error.cause, MemoryError) else ""
            raise RayalError(f"A task failed: {type(error.cause).__name__}: {brief(error.cause)}.{remedy}") from error
        if isinstance(error, OutOfMemoryError):
            if at_once == 1:
                self._kills[index] += 1
            if self._kills[index] == _KILLS:
                cause = f"A {self._name} task ran out of memory {_KILLS} times, with no other task beside it"
                raise RayalError(f"{cause}. {_MORE_MEMORY}.") from error
            self.room = max(at_once // 2, 1)
            return Remark(f"A {self._name} task ran out of memory. It will run again, with fewer tasks beside it")
        if not isinstance(error, WorkerCrashedError | NodeDiedError | ObjectLostError):
            raise RayalError(f"Ray lost a task for good ({brief(error)}). Check the cluster, and run again.") from error
        self._deaths[index] += 1
        if self._deaths[index] > _RETRIES:
            cause = f"A {self._name} task lost its worker {self._deaths[index]} times ({brief(error)})"
            raise RayalError(f"{cause}. It may crash or run out of memory: check the nodes, and run again.") from error
        return Remark(f"A {self._name} task lost its worker, and will run again")


def _stall(name: str, needs: Needs, offers: list[Needs]) -> Stall:
    if any(fits(needs, offer) for offer in offers):
        remedy = "If the task is only slow, or other jobs hold the workers, raise --patience"
        return Stall(f"a {name} task to finish", remedy, may_be_working=True)
    remedy = "Add a worker node, or see with `ray status` why none starts. Then run again"
    return Stall(f"a node with {in_words(needs)} to join the cluster", remedy)


def _options(resources: Needs) -> dict[str, Any]:
    custom = {name: amount for name, amount in resources.items() if name not in ("CPU", "GPU", "memory")}
    named = {"num_cpus": resources.get("CPU", 1), "num_gpus": resources.get("GPU"), "memory": resources.get("memory")}
    return named | {"resources": custom}
