"""Run tasks on a Ray cluster that this process has joined, or joins now."""

import gc
import logging
import pkgutil
import sys
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from itertools import islice
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from rayal.environment import autoscaler_offers
from rayal.errors import InputError, RayalError, brief
from rayal.execution.executor import Compute, Item, Resources, Result, Shared
from rayal.execution.parcels import Parcel
from rayal.execution.private_ray import restore_home
from rayal.execution.signals import uninterrupted

log = logging.getLogger(__name__)

_PATIENCE = 1200  # seconds for an autoscaler to bring a node
_RETRIES = 10  # of a task whose worker or node died: spot machines go in groups
_shared_by_worker: dict[str, Any] = {}


def _imported(name: str) -> Any:
    gc.set_threshold(50_000)  # collecting at the default pace adds a fifth to the time that imports take
    return pkgutil.resolve_name(name)


def _name_of(function: Callable[..., Any]) -> str:
    return f"{function.__module__}:{function.__name__}"


def _run(name: str, boxed: list["ray.ObjectRef[Any]"], item: Any) -> Any:
    """The shared value comes boxed, so that a worker unpacks it once and not once a task."""
    function, key = _imported(name), boxed[0].hex()
    if key not in _shared_by_worker:
        _shared_by_worker.clear()
        _shared_by_worker[key] = ray.get(boxed[0])
    return function(_shared_by_worker[key], item)


def open_and_run(shared: Parcel, item: Parcel) -> Parcel:
    """This is the task that the private Ray runs. Its shared parcel holds the function and the shared value."""
    restore_home()
    function, value = shared.value
    return Parcel.of(function(value, item.value))


def _look(can_see: Callable[[str], bool], url: str) -> bool:
    return can_see(url)


class RayExecutor:
    def __init__(self, compute: Compute) -> None:
        is_joined = ray.is_initialized()
        if compute.cpus is not None:
            log.warning("--cpus is ignored: this program already runs on a Ray cluster")
        if compute.address and is_joined:
            log.warning("The address is ignored: this program has already joined a Ray cluster")
        with ExitStack() as stack:
            if not is_joined:
                stack.enter_context(redirect_stdout(sys.stderr))  # Ray reports a lost node there
                stack.enter_context(_joined(compute.address or "auto"))
            self._stack = stack.pop_all()

    def map(
        self,
        function: Callable[[Shared, Item], Result],
        shared: Shared,
        items: Sequence[Item],
        resources: Resources,
        name: str | None = None,
    ) -> Generator[tuple[int, Result]]:
        """The name, which is the function's unless given, shows in Ray's dashboard and in a worker's title."""
        self.check(resources)
        # Ray ends a worker after each GPU task unless told otherwise, and the model would be loaded again.
        task = ray.remote(max_calls=0, max_retries=_RETRIES)(_run).options(
            name=name or function.__name__, **_options(resources)
        )
        boxed = [ray.put(shared)]
        waiting = enumerate(items)
        running: dict[ray.ObjectRef[Any], int] = {}
        try:
            while True:
                # Twice the CPUs keeps workers busy, tells an autoscaler to grow, and bounds the results held.
                room = max(2 * _cpus(), 4) - len(running)
                for index, item in islice(waiting, max(room, 0)):
                    running[task.remote(_name_of(function), boxed, item)] = index
                if not running:
                    return
                for done in ray.wait(list(running), timeout=1)[0]:
                    yield running.pop(done), _result(done)
        finally:
            if ray.is_initialized():
                for reference in running:
                    ray.cancel(reference)

    def check(self, resources: Resources) -> None:
        """Ray would wait for ever for a node that has what a task needs."""
        needs = " and ".join(f"{amount:g} {name}" for name, amount in resources.items())

        def fits(node: Resources) -> bool:
            return all(node.get(name, 0) >= amount for name, amount in resources.items())

        if not resources or any(fits(node["Resources"]) for node in ray.nodes() if node["Alive"]):
            return
        offers = autoscaler_offers()
        if offers is None or any(map(fits, offers)):
            log.warning("No node has %s: waiting up to %d minutes for one to start", needs, _PATIENCE // 60)
            demand = ray.remote(_look).options(**_options(resources)).remote(bool, "")
            if ray.wait([demand], timeout=_PATIENCE)[0]:
                return
            ray.cancel(demand)
        raise InputError(f"Each task needs {needs}, and no node has that. Run on one that does, or with --device cpu.")

    def blind_node(self, can_see: Callable[[str], bool], url: str) -> str | None:
        if url.startswith("memory://"):
            return "any node"
        names, probe = {}, ray.remote(_look)
        for node in ray.nodes():
            if node["Alive"] and node["Resources"].get("CPU"):
                pinned = NodeAffinitySchedulingStrategy(node["NodeID"], soft=False)
                names[probe.options(num_cpus=0, scheduling_strategy=pinned).remote(can_see, url)] = node[
                    "NodeManagerAddress"
                ]
        if not names:  # a cluster that has scaled to zero must start a worker anyway
            return None if ray.get(probe.options(num_cpus=1).remote(can_see, url)) else "the cluster's nodes"
        for answer in ray.wait(list(names), num_returns=len(names), timeout=60)[0]:
            with suppress(RayError):  # a node that has just gone will run no task either
                if not ray.get(answer):
                    return f"node {names[answer]}"
        return None

    def warm_up(self, function: Callable[[], None]) -> None:
        """A cluster's workers were not started for this run, so each prepares in its first task."""

    def close(self) -> None:
        self._stack.close()


def _cpus() -> int:
    return int(ray.cluster_resources().get("CPU", 0))


def _options(resources: Resources) -> dict[str, Any]:
    custom = {name: amount for name, amount in resources.items() if name not in ("CPU", "GPU", "memory")}
    named = {"num_cpus": resources.get("CPU", 1), "num_gpus": resources.get("GPU"), "memory": resources.get("memory")}
    return named | {"resources": custom}


def _result(reference: "ray.ObjectRef[Any]") -> Any:
    try:
        return ray.get(reference)
    except RayTaskError as error:
        if isinstance(error.cause, RayalError):
            raise error.cause from None
        raise RayalError(f"A task failed: {type(error.cause).__name__}: {brief(error.cause)}.") from error
    except RayError as error:
        raise RayalError(f"Ray lost a task for good ({brief(error)}). Check the cluster, and run again.") from error


@contextmanager
def _joined(address: str) -> Iterator[None]:
    if address.startswith(("http://", "https://")):
        raise InputError(f"{address} is a job server. Use `ray job submit`, or give --address the head's HOST:PORT.")
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, ValueError, RuntimeError, RayError) as error:
        raise RayalError(f"Cannot join the Ray cluster at {address} ({brief(error)}). Check --address.") from None
    try:
        yield
    finally:
        with uninterrupted():
            ray.shutdown()
