"""How a task on a thread learns that its result is no longer wanted. Ctrl-C reaches only the main thread."""

from contextvars import ContextVar
from threading import Event

_stop: ContextVar[Event | None] = ContextVar("stop", default=None)


class Stopped(BaseException):
    """This unwinds a task, as Ctrl-C would."""


def obey(stop: Event) -> None:
    """Make this thread one that runs tasks, until the event is set."""
    _stop.set(stop)


def stop_if_asked() -> None:
    """End this thread's task if it is no longer wanted. A loop that may run for seconds calls this in each turn."""
    if (stop := _stop.get()) and stop.is_set():
        raise Stopped
