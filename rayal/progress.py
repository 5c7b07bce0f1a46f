"""How a long step says how far it is. Everything else that rayal has to say goes to `logging`."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

Display = Callable[[str, int], AbstractContextManager[Callable[[], None]]]
"""Takes a step's name and its number of tasks, and gives a function to call after each task."""


@contextmanager
def silent(_name: str, _total: int) -> Iterator[Callable[[], None]]:
    yield lambda: None


display: ContextVar[Display] = ContextVar("display", default=silent)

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
        pulse.step, pulse.moved = step, time.monotonic()


def duration(seconds: float) -> str:
    """Put a length of time into words, in the largest unit of which it has two."""
    unit, size = next((one for one in (("hour", 3600), ("minute", 60)) if seconds >= 2 * one[1]), ("second", 1))
    count = round(seconds / size)
    return f"{count:,} {unit}{'' if count == 1 else 's'}"
