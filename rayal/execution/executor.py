"""What the pipeline asks of a place that runs tasks, and the one that runs them here."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from rayal.errors import InputError

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")
Resources = Mapping[str, float]
"""What each task needs, by Ray's names: "CPU" (1 unless given), "GPU", "memory" or a custom one."""


class Executor(Protocol):
    def map(
        self, function: Callable[[Shared, Item], Result], shared: Shared, items: Sequence[Item], resources: Resources
    ) -> Iterator[tuple[int, Result]]:
        """Yield `(index, function(shared, items[index]))` for every item, in any order.

        A task may be run twice, so it must have no effect but its result.
        """

    def close(self) -> None: ...


class InlineExecutor:
    def map(
        self, function: Callable[[Shared, Item], Result], shared: Shared, items: Sequence[Item], resources: Resources
    ) -> Iterator[tuple[int, Result]]:
        for index, item in enumerate(items):
            yield index, function(shared, item)

    def close(self) -> None:
        pass


@dataclass(frozen=True, kw_only=True)
class Compute:
    """Where to compute.

    With nothing set: the cluster that this program is already on (after `ray.init`, or under
    `ray job submit`), or else a private local Ray on every core.
    """

    cpus: int | None = None
    """Start a private local Ray with this many workers."""
    address: str | None = None
    """Join this running cluster."""
    inline: bool = False
    """Run in this process, without Ray."""

    def __post_init__(self) -> None:
        if (self.cpus is not None) + (self.address is not None) + self.inline > 1:
            raise InputError("--cpus, --address and --inline each say where to compute. Give only one.")
        if self.cpus is not None and self.cpus < 1:
            raise InputError(f"--cpus must be at least 1, not {self.cpus}.")


@contextmanager
def executor_for(compute: Compute) -> Iterator[Executor]:
    """Ray is imported and started by the first task, so a run that has none pays for neither."""
    executor = InlineExecutor() if compute.inline else _OnDemand(compute)
    try:
        yield executor
    finally:
        executor.close()


class _OnDemand:
    def __init__(self, compute: Compute) -> None:
        self._compute = compute
        self._executor: Executor | None = None

    def map(
        self, function: Callable[..., Any], shared: Any, items: Sequence[Any], resources: Resources
    ) -> Iterator[tuple[int, Any]]:
        if not items:
            return iter(())
        if self._executor is None:
            from rayal.execution.on_ray import RayExecutor

            self._executor = RayExecutor(self._compute)
        return self._executor.map(function, shared, items, resources)

    def close(self) -> None:
        if self._executor is not None:
            self._executor.close()
