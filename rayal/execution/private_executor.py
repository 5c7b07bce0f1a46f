"""Run tasks on a private local Ray, by sending requests to the process that drives it."""

import gc
import itertools
import pickle
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from multiprocessing import Pipe
from tempfile import TemporaryFile
from typing import Any

from rayal.errors import RayalError, brief
from rayal.execution.executor import Compute, Needs, Result, Shared, Task
from rayal.execution.pickled import Pickled
from rayal.execution.private_ray import private_process
from rayal.execution.waits import TICK, News, Stall, Wait, results_of

_SILENT = Stall("the local Ray to answer", "--inline runs without it")
_TIME_TO_START = 120  # seconds that the local Ray has for a reply, however small the patience


class PrivateExecutor:
    """Each request names a method of `private_driver.Driver`, and gets one reply. The first waits for Ray to start."""

    def __init__(self, compute: Compute) -> None:
        self._numbers = itertools.count()
        self._patience = compute.patience
        with ExitStack() as stack:
            self._log = stack.enter_context(TemporaryFile())
            self._connection, theirs = Pipe()
            stack.enter_context(self._connection)
            with theirs:
                arguments = ["-m", "rayal.execution.private_driver", str(theirs.fileno())]
                stack.enter_context(
                    private_process(arguments, pass_fds=[theirs.fileno()], stdout=self._log, stderr=self._log)
                )
            self._connection.send(compute.cpus)
            self._stack = stack.pop_all()

    def map(
        self, function: Callable[[Shared, Task], Result], shared: Shared, items: Sequence[Task], resources: Needs
    ) -> Iterator[tuple[int, Result]]:
        number = next(self._numbers)
        pickles = [Pickled.of(item) for item in items]
        self._ask("begin", number, function.__name__, Pickled.of((function, shared)), pickles, dict(resources))
        with closing(self._reports(number)) as reports:
            for index, result in results_of(reports, self._patience):
                yield index, result.value

    def check(self, resources: Needs) -> None:
        self._ask("check", dict(resources))

    def blind_node(self, can_see: Callable[[str], bool], url: str) -> str | None:
        return "any node" if url.startswith("memory://") else None

    def warm_up(self, function: Callable[[], None]) -> None:
        list(self.map(warm_up, function, range(self._ask("cpus")), {}))

    def close(self) -> None:
        self._stack.close()

    def _reports(self, number: int) -> Generator[News[Pickled]]:
        try:
            while news := self._ask("next_news", number):
                yield news
        finally:
            with suppress(RayalError):  # a Ray that has gone has no tasks left to cancel
                self._ask("end", number)

    def _ask(self, method: str, *arguments: object) -> Any:
        try:
            self._connection.send_bytes(pickle.dumps((method, arguments), protocol=5))
            clock = Wait(self._patience and max(self._patience, _TIME_TO_START))
            while not self._connection.poll(TICK):
                clock.bear(_SILENT)
            reply = self._connection.recv()
        except (EOFError, OSError) as error:
            raise RayalError(f"The local Ray stopped ({self._last_words()}). --inline runs without it.") from error
        except BaseException:
            self._connection.close()  # after Ctrl-C, the reply that is on its way would answer the wrong request
            raise
        if isinstance(reply, RayalError):
            raise reply
        return reply

    def _last_words(self) -> str:
        lines = []
        if not self._log.closed:
            self._log.seek(0)
            lines = self._log.read().decode(errors="replace").strip().splitlines()
        return brief(RayalError(lines[-1])) if lines else "it may have run out of memory"


def warm_up(function: Callable[[], None], _worker: int) -> None:
    """Prepare one worker. What it loads stays for good, so the garbage collector is told to skip it."""
    function()
    gc.freeze()
