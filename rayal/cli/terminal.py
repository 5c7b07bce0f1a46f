"""What a command shows: bars and tables on a terminal, plain lines anywhere else."""

import json
import logging
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from rayal.progress import display


class _Lines(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # sys.stderr is looked up each time: while a bar is drawn, rich stands in for it.
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        print(prefix + record.getMessage(), file=sys.stderr, flush=True)


@contextmanager
def reporting() -> Iterator[None]:
    logger, handler = logging.getLogger("rayal"), _Lines()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    if sys.stderr.isatty():
        display.set(_bar)
    try:
        yield
    finally:
        logger.removeHandler(handler)


@contextmanager
def _bar(name: str, total: int) -> Iterator[Callable[[], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = ("{task.description:<8}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as progress:
        task = progress.add_task(name, total=total)
        yield lambda: progress.advance(task)


def finish(result: Mapping[str, Any], as_json: bool, *lines: str) -> None:
    print(json.dumps(result, ensure_ascii=False) if as_json else "\n".join(lines))


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Aligned columns. Users' text is never read as markup, and cannot send the terminal a control code."""
    from rich.cells import cell_len

    grid = [["".join(c if c.isprintable() else "?" for c in cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*grid, strict=True)]
    lines = []
    for first, *rest in grid:
        padded = (" " * (width - cell_len(cell)) + cell for cell, width in zip(rest, widths[1:], strict=True))
        lines.append("  ".join([first + " " * (widths[0] - cell_len(first)), *padded]).rstrip())
    return "\n".join(lines)
