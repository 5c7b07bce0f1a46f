"""Runs a pipeline's steps on an executor, showing progress and keeping time."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from rayal.execution.executor import Compute, Executor, Item, Result, Shared, executor_for
from rayal.progress import display


class Runner:
    def __init__(self, executor: Executor) -> None:
        self._executor = executor
        self._started = time.monotonic()
        self._seconds: dict[str, float] = defaultdict(float)

    def map(
        self, step: str, function: Callable[[Shared, Item], Result], shared: Shared, items: Sequence[Item]
    ) -> Iterator[tuple[int, Result]]:
        with self.timing("start"):
            results = self._executor.map(function, shared, items)
        with self.timing(step), display.get()(step, len(items)) as advance:
            for result in results:
                yield result
                advance()

    @contextmanager
    def timing(self, step: str) -> Iterator[None]:
        started = time.monotonic()
        yield
        self._seconds[step] += time.monotonic() - started

    def timings(self) -> dict[str, float]:
        seconds = self._seconds | {"total": time.monotonic() - self._started}
        return {step: round(value, 3) for step, value in seconds.items()}


@contextmanager
def running(compute: Compute | None) -> Iterator[Runner]:
    with executor_for(compute or Compute()) as executor:
        yield Runner(executor)
