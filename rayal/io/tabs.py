"""Cuts TSV into cells. Excel quotes it as it does CSV, and most other programs leave a quote as plain text.

Each row is judged by itself, so it reads the same wherever it stands. Quotes are taken off only where a program that
quotes would have had to put them.
"""

import re
from collections import deque
from collections.abc import Iterator, Sequence

from rayal.io.backslashes import ESCAPED_QUOTE, unescaped_cell
from rayal.io.source import MAX_LINE

_INSIDE = r'(?:[^"]++|"")*+'
_CELL = re.compile(rf'(?:"({_INSIDE})"|(?!")([^\t\r\n]*+))(\t|\r?\n?\Z)')
_LEFT_OPEN = re.compile(rf'(?:(?:"{_INSIDE}"|(?!")[^\t]*+)\t)*+"{_INSIDE}')
_NEEDS_QUOTES = re.compile(r'["\t\r\n,]|^\s|^$')  # Excel quotes a comma even between tabs
_ENOUGH_ROWS = 5
_MOST_QUOTES = 64


def always_quotes(head: Sequence[str], has_header: bool) -> bool:
    """Says whether a file's writer quotes cells that do not need it, as its header or a whole column shows."""
    first, *body = [_plain(line) for line in head if line.strip()] or [[]]
    return (has_header and any(map(_is_needlessly_quoted, first))) or any(
        sum(map(_is_needlessly_quoted, column)) >= _ENOUGH_ROWS and all(cell[:1] in ('"', "") for cell in column)
        for column in zip(*body, strict=False)
    )


def rows(lines: Iterator[str], first_line: int) -> Iterator[tuple[int, list[str]]]:
    """Yields each row's line and its cells. The first row says how many cells the others should have."""
    ahead: deque[str] = deque()
    number, width = first_line, 0
    while line := ahead.popleft() if ahead else next(lines, ""):
        span = [line]
        cells = _with_escapes(line) if ESCAPED_QUOTE in line else None
        if cells is None and (line[0] == '"' or '\t"' in line):
            _take_open_cells(span, ahead, lines)
            if (cells := _unquoted(span, width)) is None:
                ahead.extendleft(reversed(span[1:]))
                span = [line]
        yield number, (cells := cells or _plain(line))
        number, width = number + len(span), width or len(cells)


def _with_escapes(line: str) -> list[str] | None:
    """Gives the cells of a line whose writer put a backslash before each quote in a cell, or None for any other."""
    written = _plain(line)
    cells = list(map(unescaped_cell, written))
    return None if cells == written else cells


def _take_open_cells(span: list[str], ahead: deque[str], lines: Iterator[str]) -> None:
    """Adds lines for as long as they could be the rest of a quoted cell."""
    last, size, quotes = span[0], 0, 0
    while size < MAX_LINE and quotes < _MOST_QUOTES and _LEFT_OPEN.fullmatch(last):
        if not (line := ahead.popleft() if ahead else next(lines, "")):
            return
        span.append(line)
        last, size, quotes = f'"{line}', size + len(line), quotes + line.count('"') - 2 * line.count('""')


def _unquoted(span: list[str], width: int) -> list[str] | None:
    """Gives the cells that the lines hold if their quotes are a writer's, or None if the quotes must be text."""
    text, cells, at, holds_tab = "".join(span), [], 0, False
    while found := _CELL.match(text, at):
        inside, plain, end = found.groups()
        if inside is not None:
            plain = inside.replace('""', '"') if _NEEDS_QUOTES.search(inside) else f'"{inside}"'
            holds_tab = holds_tab or "\t" in inside
        cells.append(plain)
        if end != "\t":
            break
        at = found.end()
    # A quotation that runs over two sentences balances too, but then every line is a whole row by itself.
    are_whole_rows = len(span) > 1 and len({line.count("\t") for line in span if line.strip()}) == 1
    is_misfit = width and ((holds_tab and len(cells) != width) or (are_whole_rows and (holds_tab or width == 1)))
    return cells if found and not is_misfit else None


def _plain(line: str) -> list[str]:
    return line.rstrip("\r\n").split("\t")


def _is_needlessly_quoted(cell: str) -> bool:
    return len(cell) > 1 and cell[0] == cell[-1] == '"' and not _NEEDS_QUOTES.search(cell[1:-1])
