"""What a command shows: bars and tables on a terminal, plain lines anywhere else."""

import json
import logging
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from rayal.messages.progress import display

# Every control character but tab and line feed, the line separators, and the codes that reorder text.
_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    """Spell out each code that a terminal would obey. The spelling is JSON's, so JSON keeps its meaning."""
    return _CONTROL.sub(lambda code: f"\\u{ord(code[0]):04x}", text)


def say(text: str) -> None:
    """Print a line on standard error, which is looked up each time: while a bar is drawn, rich stands in for it."""
    print(harmless(text), file=sys.stderr, flush=True)


def print_data(data: bytes) -> None:
    """Print UTF-8 data at once. It is exact unless it goes to a terminal."""
    sys.stdout.buffer.write(harmless(data.decode()).encode() if sys.stdout.isatty() else data)
    sys.stdout.buffer.flush()


class _Lines(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(("warning: " if record.levelno >= logging.WARNING else "") + record.getMessage())


@contextmanager
def reporting() -> Iterator[None]:
    """Send rayal's log to standard error, with progress bars if that is a terminal."""
    logger = logging.getLogger("rayal")
    handler = _Lines()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    if sys.stderr.isatty():
        display.set(_bar)
    try:
        yield
    finally:
        logger.removeHandler(handler)


def show_details(is_wanted: bool) -> None:
    """Have the log include what each step did, for the rest of this command."""
    if is_wanted:
        logging.getLogger("rayal").setLevel(logging.DEBUG)


@contextmanager
def _bar(name: str, total: int) -> Iterator[Callable[[], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = ("{task.description:<8}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as progress:
        task = progress.add_task(name, total=total)
        yield lambda: progress.advance(task)


def finish(result: Mapping[str, Any], as_json: bool, *lines: str) -> None:
    """Print a command's result, as JSON or as these lines."""
    print(harmless(json.dumps(result, ensure_ascii=False) if as_json else "\n".join(lines)))


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Align rows in columns. Users' text is never read as markup, wrapped or cut, and sends no control code."""
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    columns = [Column(justify="right" if place else "left", no_wrap=True) for place in range(len(header))]
    grid = Table.grid(*columns, padding=(0, 2))
    for row in (header, *rows):
        grid.add_row(*(Text("".join(c if c.isprintable() else "?" for c in cell)) for cell in row))
    console = Console(width=sys.maxsize, height=len(rows) + 1)
    return "\n".join("".join(part.text for part in line).rstrip() for line in console.render_lines(grid, pad=False))
