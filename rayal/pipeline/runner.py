"""Runs a pipeline's steps on an executor, showing progress and keeping time."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from rayal import __version__
from rayal.execution.executor import Compute, Executor, Item, Resources, Result, Shared, executor_for
from rayal.progress import display
from rayal.storage.cache import Cache
from rayal.storage.values import digest


class Runner:
    """With a cache, each task's result is stored under a hash of all its inputs, and a rerun reuses it."""

    def __init__(self, executor: Executor, cache: Cache | None = None) -> None:
        self.reused: Counter[str] = Counter()
        """Tasks that did not have to run, by step."""
        self._executor, self._cache = executor, cache
        self._started = time.monotonic()
        self._seconds: dict[str, float] = defaultdict(float)

    def map(
        self,
        step: str,
        function: Callable[[Shared, Item], Result],
        shared: Shared,
        items: Sequence[Item],
        resources: Resources | None = None,
    ) -> Iterator[tuple[int, Result]]:
        cache, missing = self._cache, list(range(len(items)))
        if cache:
            common = digest((__version__, function.__module__, function.__name__, shared))
            keys, missing = [f"{step}-{digest((common, item))}" for item in items], []
            for index, key in enumerate(keys):
                if (stored := cache.get(key)) is None:
                    missing.append(index)
                else:
                    self.reused[step] += 1
                    yield index, stored
        if not missing:
            return
        with self.timing("start"):
            results = self._executor.map(function, shared, [items[index] for index in missing], resources or {})
        with self.timing(step), display.get()(step, len(missing)) as advance:
            for position, result in results:
                if cache:
                    cache.put(keys[missing[position]], result)
                yield missing[position], result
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
def running(compute: Compute | None, cache: Cache | None = None) -> Iterator[Runner]:
    with executor_for(compute or Compute()) as executor:
        yield Runner(executor, cache)
