"""Cuts a list's lines into cells. A list may hold quotation marks as entries, so an open quote costs no other line."""

import csv
import re
from collections.abc import Iterator, Sequence

_MOST_LINES_IN_A_ROW = 100


def loose_rows(lines: Sequence[str], separator: str, has_long_cells: bool) -> Iterator[list[str]]:
    """Yields each row's cells. With `has_long_cells`, a quoted cell may run over several lines, as in a sheet."""
    start = 0
    while start < len(lines):
        line = lines[start]
        line_count, cells = 1, None
        if '"' in line:
            end = start + (_MOST_LINES_IN_A_ROW if has_long_cells else 1)
            line_count, cells = _quoted_row(lines[start:end], separator)
        yield cells or [cell.lstrip(" ") for cell in line.split(separator)]
        start += line_count


def _quoted_row(lines: Sequence[str], separator: str) -> tuple[int, list[str] | None]:
    """Gives the number of lines in the first row, and its cells, or None if its quotes are text."""
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        cells = next(reader)
    except csv.Error:
        return 1, None
    if reader.line_num > 1 and _are_whole_rows(lines[: reader.line_num], separator):
        return 1, None
    return reader.line_num, cells


def _are_whole_rows(lines: Sequence[str], separator: str) -> bool:
    """Says whether the lines are rows with stray quotes, not one quoted cell. Such rows have the same columns."""
    between_cells = re.compile(re.escape(separator) + "(?! )")
    first_count = len(between_cells.findall(lines[0]))
    last_count = len(between_cells.findall(lines[-1]))
    return first_count == last_count > 0 or lines[-1].lstrip().startswith('"')
