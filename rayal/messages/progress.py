"""How a long step says how far it is. Everything else that rayal has to say goes to `logging`."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from rayal.messages.wording import many

log = logging.getLogger(__name__)

_FIRST_PAUSE, _LONGEST_PAUSE = 15, 120
_STEPS_OVER_SHARDS = ("check", "survey", "scan", "search", "fetch", "dropped", "segment", "ids")

Display = Callable[[str, int], AbstractContextManager[Callable[[], None]]]
"""Takes a step's name and its number of tasks, and gives a function to call after each task."""


@contextmanager
def silent(_name: str, _total: int) -> Iterator[Callable[[], None]]:
    yield lambda: None


@contextmanager
def logged(name: str, total: int) -> Iterator[Callable[[], None]]:
    """Log how far a step is: first after a quarter of a minute, and then less and less often."""
    started = time.monotonic()
    has_ended = threading.Event()
    done = 0

    def advance() -> None:
        nonlocal done
        done += 1

    def report() -> None:
        pause = _FIRST_PAUSE
        while not has_ended.wait(pause):
            log.info("%s", progress_in_words(name, done, total, time.monotonic() - started))
            pause = min(2 * pause, _LONGEST_PAUSE)

    threading.Thread(target=report, daemon=True).start()
    try:
        yield advance
    finally:
        has_ended.set()


def progress_in_words(name: str, done: int, total: int, seconds: float) -> str:
    """Say how many of a step's tasks are done, and how long the rest should take at that pace."""
    unit = "shards" if name in _STEPS_OVER_SHARDS else "tasks"
    words = f"{name}: {done:,} of {total:,} {unit} done after {duration(seconds)}"
    if not done:
        return words
    return f"{words}. The rest should take about {duration(seconds * (total - done) / done)}"


display: ContextVar[Display] = ContextVar("display", default=logged)

PATIENCE = 6 * 3600
"""The seconds that work may go without finishing a task, unless --patience says otherwise."""


@dataclass
class Pulse:
    """The step that some work is at, and when it last got further."""

    patience: float = PATIENCE
    step: str = "prepare"
    moved: float = field(default_factory=time.monotonic)

    def idle_seconds(self) -> float:
        return time.monotonic() - self.moved


_pulse: ContextVar[Pulse | None] = ContextVar("pulse", default=None)


@contextmanager
def followed(pulse: Pulse) -> Iterator[None]:
    """Keep the pulse up to date with the work in this block."""
    token = _pulse.set(pulse)
    try:
        yield
    finally:
        _pulse.reset(token)


def note_progress(step: str) -> None:
    """Say that a step has begun, or that one of its tasks has finished."""
    if pulse := _pulse.get():
        pulse.step = step
        pulse.moved = time.monotonic()


def duration(seconds: float) -> str:
    """Put a length of time into words, in the largest unit of which it has two."""
    if seconds >= 2 * 3600:
        return many(round(seconds / 3600), "hour")
    if seconds >= 2 * 60:
        return many(round(seconds / 60), "minute")
    return many(round(seconds), "second")
