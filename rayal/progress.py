"""How a long step says how far it is. Everything else that rayal has to say goes to `logging`."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

Display = Callable[[str, int], AbstractContextManager[Callable[[], None]]]
"""Takes a step's name and its number of tasks, and gives a function to call after each task."""


@contextmanager
def silent(_name: str, _total: int) -> Iterator[Callable[[], None]]:
    yield lambda: None


display: ContextVar[Display] = ContextVar("display", default=silent)
