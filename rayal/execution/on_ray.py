"""Run tasks on a Ray cluster that this process has joined, or joins now."""

import logging
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from functools import partial
from typing import Any

import ray
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from rayal.environment import autoscaler_offers
from rayal.errors import InputError, RayalError, brief
from rayal.execution.executor import Compute, Needs, Result, Shared, Task
from rayal.execution.pickled import Pickled
from rayal.execution.private_ray import restore_home
from rayal.execution.signals import uninterrupted
from rayal.execution.tasks import cancel, fits, in_words, live_nodes, run_tasks
from rayal.execution.waits import Stall, patiently, results_of
from rayal.messages.advice import Setting

log = logging.getLogger(__name__)

_IN_FLIGHT = 500
"""An autoscaler starts nodes for the tasks that wait, so this many are submitted however small the cluster is."""
_SILENT_HEAD = Stall("the cluster's head node to answer", "Check that it is running, and run again")
_LOOK_SECONDS = (15, 45)  # that nodes have to say what they can see, before a message and after it


def open_and_run(shared: Pickled, item: Pickled) -> Pickled:
    """Run one task of the private Ray, whose shared pickle holds the function and the shared value."""
    restore_home()
    function, value = shared.value
    return Pickled.of(function(value, item.value))


def look(can_see: Callable[[str], bool], url: str) -> bool:
    return can_see(url)


class RayExecutor:
    """Runs tasks on a cluster.

    It asks the autoscaler for nothing, and so leaves other jobs' requests alone. Nodes start for the tasks that wait.
    """

    def __init__(self, compute: Compute) -> None:
        self._patience = compute.patience
        is_joined = ray.is_initialized()
        if compute.cpus is not None:
            log.warning("--cpus is ignored: this program already runs on a Ray cluster")
        if compute.address and is_joined:
            log.warning("The address is ignored: this program has already joined a Ray cluster")
        with ExitStack() as stack:
            if not is_joined:
                stack.enter_context(redirect_stdout(sys.stderr))  # Ray reports a lost node there
                stack.enter_context(_joined(compute.address or "auto", compute.patience))
            self._stack = stack.pop_all()

    def map(
        self, function: Callable[[Shared, Task], Result], shared: Shared, items: Sequence[Task], resources: Needs
    ) -> Iterator[tuple[int, Result]]:
        self.check(resources)
        yield from self._results(function, shared, items, resources)

    def check(self, resources: Needs) -> None:
        """Wait for a node that has what a task needs only if an autoscaler might start one."""
        if not resources or any(fits(resources, node["Resources"]) for node in self._nodes()):
            return
        offers = autoscaler_offers()
        if offers is not None and not any(fits(resources, offer) for offer in offers):
            cause = f"Each task needs {in_words(resources)}, and no node has that"
            raise InputError(f"{cause}. Run on one that does, or with ", Setting("device", "cpu"), ".")
        list(self._results(look, bool, [""], resources))

    def blind_node(self, can_see: Callable[[str], bool], url: str) -> str | None:
        """Ask a task on every node with a CPU whether it sees the URL. A node that is slow to answer is trusted."""
        if url.startswith("memory://"):
            return "any node"
        probe = ray.remote(num_cpus=0, max_retries=0)(look)
        names = {}
        for node in self._nodes():
            if node["Resources"].get("CPU"):
                pinned = NodeAffinitySchedulingStrategy(node["NodeID"], soft=False)
                names[probe.options(scheduling_strategy=pinned).remote(can_see, url)] = node["NodeManagerAddress"]
        if not names:  # a cluster that has scaled to zero must start a worker anyway
            [(_, is_seen)] = self._results(look, can_see, [url], {})
            return None if is_seen else "the cluster's nodes"
        answers, late = ray.wait(list(names), num_returns=len(names), timeout=_LOOK_SECONDS[0])
        if late:
            log.info("Waiting up to %d seconds more for every node to say whether it can see %s", _LOOK_SECONDS[1], url)
            answers, late = ray.wait(list(names), num_returns=len(names), timeout=_LOOK_SECONDS[1])
        cancel(late)
        for answer in answers:
            with suppress(RayError):  # a node that has just gone will run no task either
                if not ray.get(answer):
                    return f"node {names[answer]}"
        return None

    def warm_up(self, function: Callable[[], None]) -> None:
        """Do nothing. A cluster's workers were not started for this run, so each prepares in its first task."""

    def close(self) -> None:
        self._stack.close()

    def _results(
        self, function: Callable[[Shared, Task], Result], shared: Shared, items: Sequence[Task], resources: Needs
    ) -> Iterator[tuple[int, Result]]:
        reports = run_tasks(function, shared, items, resources, function.__name__, self._nodes, _IN_FLIGHT)
        return results_of(reports, self._patience)

    def _nodes(self) -> list[dict[str, Any]]:
        return patiently(live_nodes, _SILENT_HEAD, self._patience)


@contextmanager
def _joined(address: str, patience: float | None) -> Iterator[None]:
    if address.startswith(("http://", "https://")):
        raise InputError(f"{address} is a job server. Use `ray job submit`, or give --address the head's HOST:PORT.")
    stall = Stall(f"the Ray cluster at {address} to answer", "Check --address, and that the cluster is running")
    try:
        patiently(partial(ray.init, address, logging_level=logging.ERROR, log_to_driver=False), stall, patience)
    except (OSError, ValueError, RuntimeError, RayError) as error:
        raise RayalError(f"Cannot join the Ray cluster at {address} ({brief(error)}). Check --address.") from None
    try:
        yield
    finally:
        with uninterrupted():
            ray.shutdown()
