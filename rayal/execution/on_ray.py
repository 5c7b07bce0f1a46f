"""Run tasks on Ray."""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError

from rayal.errors import InputError, RayalError, brief
from rayal.execution.executor import Compute, Item, Resources, Result, Shared
from rayal.execution.private_ray import private_ray
from rayal.execution.signals import uninterrupted

log = logging.getLogger(__name__)

_shared_by_worker: dict[str, Any] = {}


def _run(function: Callable[[Any, Any], Any], boxed: list["ray.ObjectRef[Any]"], item: Any) -> Any:
    """The shared value comes boxed, so that a worker unpacks it once and not once a task."""
    key = boxed[0].hex()
    if key not in _shared_by_worker:
        _shared_by_worker.clear()
        _shared_by_worker[key] = ray.get(boxed[0])
    return function(_shared_by_worker[key], item)


def in_job() -> bool:
    """Whether `ray job submit` started this process. RAY_ADDRESS alone is no request to join a cluster."""
    return "RAY_JOB_CONFIG_JSON_ENV_VAR" in os.environ


class RayExecutor:
    def __init__(self, compute: Compute) -> None:
        self._stack, self._is_private = ExitStack(), False
        if ray.is_initialized() or in_job():
            if compute.cpus is not None:
                log.warning("--cpus is ignored: this program already runs on a Ray cluster")
            if not ray.is_initialized():
                self._stack.enter_context(_joined(compute.address or "auto"))
        elif compute.address:
            self._stack.enter_context(_joined(compute.address))
        else:
            self._stack.enter_context(private_ray(compute.cpus))
            self._is_private = True

    def map(
        self, function: Callable[[Shared, Item], Result], shared: Shared, items: Sequence[Item], resources: Resources
    ) -> Iterator[tuple[int, Result]]:
        self._check_available(resources)
        custom = {name: amount for name, amount in resources.items() if name not in ("CPU", "GPU", "memory")}
        needs = {
            "num_cpus": resources.get("CPU", 1),
            "num_gpus": resources.get("GPU"),
            "memory": resources.get("memory"),
        }
        # Ray ends a worker after each GPU task unless told otherwise, and the model would be loaded again.
        task = ray.remote(max_calls=0)(_run).options(name=function.__name__, resources=custom, **needs)
        boxed = [ray.put(shared)]
        waiting = enumerate(items)
        running: dict[ray.ObjectRef[Any], int] = {}
        try:
            while True:
                # Twice the CPUs keeps workers busy, tells an autoscaler to grow, and bounds the results held.
                room = max(2 * int(ray.cluster_resources().get("CPU", 0)), 4) - len(running)
                for index, item in islice(waiting, max(room, 0)):
                    running[task.remote(function, boxed, item)] = index
                if not running:
                    return
                for done in ray.wait(list(running), timeout=1)[0]:
                    yield running.pop(done), _result(done)
        finally:
            if ray.is_initialized():
                for reference in running:
                    ray.cancel(reference)

    def _check_available(self, resources: Resources) -> None:
        """Ray would wait for ever for a node that has what a task needs."""
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        if not any(all(node.get(name, 0) >= amount for name, amount in resources.items()) for node in nodes):
            needs = " and ".join(f"{amount:g} {name}" for name, amount in resources.items())
            if not self._is_private and _has_autoscaler():
                log.warning("No node has %s: waiting for the autoscaler to start one", needs)
            else:
                raise InputError(f"Each task needs {needs}, and no node has that. Run on one that does, or on the CPU.")

    def close(self) -> None:
        self._stack.close()


def _has_autoscaler() -> bool:
    """`ray up` leaves its configuration on the head, and KubeRay names the cluster in every pod."""
    return "RAY_CLUSTER_NAME" in os.environ or "available_node_types" in _bootstrap_config()


def _bootstrap_config() -> str:
    path = Path.home() / "ray_bootstrap_config.yaml"
    return path.read_text() if path.exists() else ""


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
