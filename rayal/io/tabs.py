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
    first_row, *other_rows = [_plain(line) for line in head if line.strip()] or [[]]
    if has_header and any(map(_is_needlessly_quoted, first_row)):
        return True
    return any(map(_is_quoted_throughout, zip(*other_rows, strict=False)))


def _is_quoted_throughout(column: Sequence[str]) -> bool:
    return sum(map(_is_needlessly_quoted, column)) >= _ENOUGH_ROWS and all(cell[:1] in ('"', "") for cell in column)


def rows(lines: Iterator[str], first_line: int) -> Iterator[tuple[int, list[str]]]:
    """Yields each row's line and its cells. The first row says how many cells the others should have."""
    read_ahead: deque[str] = deque()
    number = first_line
    width = 0
    while line := read_ahead.popleft() if read_ahead else next(lines, ""):
        row_lines = [line]
        cells = _with_escapes(line) if ESCAPED_QUOTE in line else None
        opens_a_quote = line[0] == '"' or '\t"' in line
        if cells is None and opens_a_quote:
            _take_open_cells(row_lines, read_ahead, lines)
            cells = _unquoted(row_lines, width)
            if cells is None:  # the quote was text, so the other lines are rows of their own
                read_ahead.extendleft(reversed(row_lines[1:]))
                row_lines = [line]
        cells = cells or _plain(line)
        yield number, cells
        number += len(row_lines)
        width = width or len(cells)


def _with_escapes(line: str) -> list[str] | None:
    """Gives the cells of a line whose writer put a backslash before each quote in a cell, or None for any other."""
    written = _plain(line)
    cells = list(map(unescaped_cell, written))
    return None if cells == written else cells


def _take_open_cells(row_lines: list[str], read_ahead: deque[str], lines: Iterator[str]) -> None:
    """Adds lines to a row for as long as they could be the rest of a quoted cell."""
    last_part = row_lines[0]
    size = lone_quotes = 0
    while size < MAX_LINE and lone_quotes < _MOST_QUOTES and _LEFT_OPEN.fullmatch(last_part):
        line = read_ahead.popleft() if read_ahead else next(lines, "")
        if not line:
            return
        row_lines.append(line)
        last_part = f'"{line}'
        size += len(line)
        lone_quotes += line.count('"') - 2 * line.count('""')


def _unquoted(row_lines: list[str], width: int) -> list[str] | None:
    """Gives the cells that the lines hold if their quotes are a writer's, or None if the quotes must be text."""
    text = "".join(row_lines)
    cells = []
    at = 0
    has_quoted_tab = False
    while True:
        match = _CELL.match(text, at)
        if not match:
            return None
        quoted, cell, end = match.groups()
        if quoted is not None:
            cell = quoted.replace('""', '"') if _NEEDS_QUOTES.search(quoted) else f'"{quoted}"'
            has_quoted_tab = has_quoted_tab or "\t" in quoted
        cells.append(cell)
        if end != "\t":
            break
        at = match.end()
    if not width:
        return cells
    if has_quoted_tab and len(cells) != width:
        return None
    # A quotation that runs over two sentences balances too, but then every line is a whole row by itself.
    are_whole_rows = len(row_lines) > 1 and len({line.count("\t") for line in row_lines if line.strip()}) == 1
    if are_whole_rows and (has_quoted_tab or width == 1):
        return None
    return cells


def _plain(line: str) -> list[str]:
    return line.rstrip("\r\n").split("\t")


def _is_needlessly_quoted(cell: str) -> bool:
    return len(cell) > 1 and cell[0] == cell[-1] == '"' and not _NEEDS_QUOTES.search(cell[1:-1])
