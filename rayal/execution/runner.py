"""Runs a pipeline's steps on an executor, showing progress and keeping time."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from functools import cached_property
from typing import Any

from rayal import __version__
from rayal.errors import RayalError, bad_file
from rayal.execution.executor import Compute, Executor, Needs, Result, Shared, Task
from rayal.execution.inline import InlineExecutor
from rayal.execution.startup import start
from rayal.messages.progress import display, note_progress
from rayal.storage import files
from rayal.storage.cache import Cache
from rayal.storage.values import cache_key
from rayal.text.fold_table import FOLD_VERSION


class Runner:
    """Runs tasks. With a cache, each task's result is stored under a hash of all its inputs, and a rerun reuses it."""

    def __init__(self, compute: Compute, cache: Cache | None = None) -> None:
        self.reused: Counter[str] = Counter()
        """The number of tasks in each step that did not have to run."""
        self._compute, self._cache = compute, cache
        self._seen: set[str] = set()
        self._used_keys: set[str] = set()
        self._started = time.monotonic()
        self._seconds: dict[str, float] = defaultdict(float)

    @cached_property
    def executor(self) -> Executor:
        """The executor is started by the first task that has to run, so that a run with none pays for no Ray."""
        with self.timing("start"):
            return start(self._compute)

    def start(self, warm_up: Callable[[], None], meanwhile: Callable[[], None]) -> None:
        """Start the workers now, and call `warm_up` in each. The driver only waits for that, so it does other work."""
        executor = self.executor
        with self.timing("start"), ThreadPoolExecutor(1) as thread:
            done = thread.submit(meanwhile)
            executor.warm_up(warm_up)
            done.result()

    def close(self) -> None:
        if "executor" in vars(self):
            self.executor.close()

    def map(
        self,
        step: str,
        function: Callable[[Shared, Task], Result],
        shared: Shared,
        items: Sequence[Task],
        resources: Needs | None = None,
        reads: str | None = None,
    ) -> Iterator[tuple[int, Result]]:
        """Yields each item's index and result as they come. `reads` is a URL that the tasks will open."""
        cache = self._cache
        keys = []
        missing = dict(enumerate(items))
        if cache:
            common = cache_key((__version__, FOLD_VERSION, function.__module__, function.__name__, shared))
            keys = [f"{step}-{cache_key((common, item))}" for item in items]
            self._used_keys.update(keys)
            for index, stored in cache.found(keys):
                del missing[index]
                self.reused[step] += 1
                note_progress(step)
                yield index, stored
        if not missing:
            return
        executor = self.executor
        note_progress(step)
        if reads:
            self.check_visible(reads)
        indices = list(missing)
        results = executor.map(function, shared, list(missing.values()), resources or {})
        storing = cache.storing() if cache else nullcontext()
        with self.timing(step), display.get()(step, len(missing)) as advance, storing as store:
            for position, result in results:
                note_progress(step)
                if store:
                    store(keys[indices[position]], result)
                yield indices[position], result
                advance()

    def stored(self, step: str, inputs: object) -> Any:
        """Return what `store` was last given for these inputs, or None."""
        for _, value in self._cache.found([self._key(step, inputs)]) if self._cache else ():
            self.reused[step] += 1
            return value
        return None

    def store(self, step: str, inputs: object, value: object) -> None:
        """Keep something that the driver has worked out, if there is a cache."""
        if self._cache:
            with self._cache.storing() as put:
                put(self._key(step, inputs), value)

    def _key(self, step: str, inputs: object) -> str:
        key = f"{step}-{cache_key((__version__, FOLD_VERSION, inputs))}"
        self._used_keys.add(key)
        return key

    def forget(self, *steps: str) -> None:
        """Remove the results of these steps that this run has stored or reused."""
        keys = {key for key in self._used_keys if _step_of(key) in steps}
        self._used_keys -= keys
        if self._cache:
            self._cache.remove(keys)

    def forget_outdated(self, *spent_steps: str) -> None:
        """Remove the results that this run's own have replaced, and all those of the steps that are spent."""
        if not self._cache:
            return
        steps = set(map(_step_of, self._used_keys)).union(spent_steps)
        current_keys = {key for key in self._used_keys if _step_of(key) not in spent_steps}
        with suppress(RayalError):
            self._cache.remove(key for key in self._cache.names() if _step_of(key) in steps and key not in current_keys)

    def check_visible(self, url: str) -> None:
        """Refuse a URL that some worker cannot open."""
        if url not in self._seen and (node := self.executor.blind_node(files.is_visible, url)):
            remedy = "Put it on shared storage such as S3, and give the workers the credentials; or use --inline"
            raise bad_file(url, f"the workers on {node} cannot see this", remedy)
        self._seen.add(url)

    @contextmanager
    def timing(self, step: str) -> Iterator[None]:
        started = time.monotonic()
        note_progress(step)
        yield
        self._seconds[step] += time.monotonic() - started

    def timings(self) -> dict[str, float]:
        seconds = self._seconds | {"total": time.monotonic() - self._started}
        return {step: round(value, 3) for step, value in seconds.items()}


def _step_of(key: str) -> str:
    return key.rpartition("-")[0]


@contextmanager
def running(compute: Compute | None, cache: Cache | None = None) -> Iterator[Runner]:
    runner = Runner(compute or Compute(), cache)
    try:
        yield runner
    finally:
        runner.close()


def inline(cache: Cache | None = None) -> Runner:
    """Gives a runner that starts no thread, for work that is small or already inside a task."""
    runner = Runner(Compute(inline=True), cache)
    runner.executor = InlineExecutor(on_threads=False)
    return runner
