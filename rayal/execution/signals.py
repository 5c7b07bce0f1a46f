"""Steps that Ctrl-C must not cut in half."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold SIGINT and SIGTERM until the block ends, and undo any handlers that it installs."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    postponed: list[int] = []

    def postpone(number: int, _frame: object) -> None:
        postponed.append(number)

    old_handlers = {number: signal.signal(number, postpone) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in old_handlers.items():
            signal.signal(number, handler)
        if postponed:
            signal.raise_signal(postponed[0])
