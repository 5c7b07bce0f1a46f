"""What the pipeline asks of a place that runs tasks."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

from rayal.environment import in_job
from rayal.errors import InputError

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Result = TypeVar("Result")
Needs = Mapping[str, float]
"""What each task needs, by Ray's names: "CPU" (1 unless given), "GPU", "memory" or a custom one."""


class Executor(Protocol):
    """An executor runs tasks: in this process, on a private local Ray, or on a cluster."""

    def map(
        self, function: Callable[[Shared, Task], Result], shared: Shared, items: Sequence[Task], resources: Needs
    ) -> Iterator[tuple[int, Result]]:
        """Yield `(index, function(shared, items[index]))` for every item, in any order.

        A task may be run twice, so it must have no effect but its result.
        """

    def check(self, resources: Needs) -> None:
        """Refuse what no task could get."""

    def blind_node(self, can_see: Callable[[str], bool], url: str) -> str | None:
        """Return the name of a node whose workers cannot see the URL, if there is one."""

    def warm_up(self, function: Callable[[], None]) -> None:
        """Call the function in each worker that was started for this run."""

    def close(self) -> None: ...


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
    """Run in this process, on every core, without Ray."""
    patience: float | None = None
    """Give up after so many seconds without progress: by default 20 minutes with no worker, and otherwise 6 hours."""

    def __post_init__(self) -> None:
        if (self.cpus is not None) + (self.address is not None) + self.inline > 1:
            raise InputError("--cpus, --address and --inline each say where to compute. Give only one.")
        if self.cpus is not None and self.cpus < 1:
            raise InputError(f"--cpus must be at least 1, not {self.cpus}.")
        if self.patience is not None and not self.patience >= 1:
            raise InputError(f"--patience must be at least 1 second, or inf for no limit, not {self.patience:g}.")


def is_on_cluster(compute: Compute) -> bool:
    return bool(compute.address) or in_job() or ("ray" in sys.modules and sys.modules["ray"].is_initialized())
