"""No wait is silent or endless: each says what it is for, and is given up when the patience runs out."""

import logging
import math
import threading
import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, wait
from contextlib import closing
from dataclasses import dataclass
from typing import TypeVar

from rayal.errors import RayalError
from rayal.messages.progress import PATIENCE, duration

log = logging.getLogger(__name__)

T = TypeVar("T")

TICK = 1.0
"""The seconds between two looks at what is awaited."""
_IDLE_PATIENCE = 20 * 60  # enough for an autoscaler to bring a node
_QUIET = 15


@dataclass(frozen=True)
class Stall:
    """What nothing has come of for a moment, and what to do if nothing ever does."""

    awaited: str
    remedy: str
    may_be_working: bool = False
    """Whether this may only be a long task, which is given more time, and is no news until half of that is up."""


@dataclass(frozen=True)
class Remark:
    """Something for the user's log: what a task logged, or that one was lost and will run again."""

    message: str
    level: int = logging.WARNING


News = tuple[int, T] | Stall | Remark
"""What running tasks report: an item's index with its result, or why there is none yet."""


class Wait:
    """The clock of one step's stalls. Its patience is in seconds, and None stands for the defaults."""

    def __init__(self, patience: float | None) -> None:
        self._patience = patience
        self._stall: Stall | None = None
        self._since = time.monotonic()
        self._announced: set[Stall] = set()

    def restart(self) -> None:
        self._stall = None
        self._since = time.monotonic()

    def bear(self, stall: Stall) -> None:
        """Note that the stall goes on. Say so once it has lasted a while, and raise once it has lasted too long."""
        if self._stall not in (None, stall):
            self.restart()
        self._stall = stall
        waited = time.monotonic() - self._since
        limit = self._patience or (PATIENCE if stall.may_be_working else _IDLE_PATIENCE)
        quiet_time = limit / 2 if stall.may_be_working else min(_QUIET, limit / 2)
        if waited >= quiet_time and stall not in self._announced:
            self._announced.add(stall)
            how_long = f"up to {duration(limit)} (--patience)" if math.isfinite(limit) else "without limit"
            log.warning("Waiting %s for %s", how_long, stall.awaited)
        if waited >= limit:
            raise RayalError(f"Gave up after waiting {duration(limit)} for {stall.awaited}. {stall.remedy}.")


def results_of(reports: Generator[News[T]], patience: float | None) -> Iterator[tuple[int, T]]:
    """Yield the results among the reports. The time that the caller spends on each is not held against the tasks."""
    clock = Wait(patience)
    logged: set[Remark] = set()
    with closing(reports):
        for news in reports:
            if isinstance(news, Stall):
                clock.bear(news)
            elif not isinstance(news, Remark):
                yield news
                clock.restart()
            elif news not in logged:
                logged.add(news)
                log.log(news.level, news.message)


def patiently(call: Callable[[], T], stall: Stall, patience: float | None) -> T:
    """Make a call that has no time limit of its own. One that is given up is left behind in its thread."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()  # a pool's thread would keep the program from ending
    clock = Wait(patience)
    while not wait([outcome], TICK).done:
        clock.bear(stall)
    return outcome.result()
