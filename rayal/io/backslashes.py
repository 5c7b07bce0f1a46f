r"""Reads CSV whose quotes inside a cell are either doubled, as Excel writes them, or written `\"`, as Spark does."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, tee

ESCAPED_QUOTE = '\\"'

_LINES_TRIED = 1000
_BACKSLASH = re.compile(r'(\\["\\])|\\')
_ESCAPED_CELL = re.compile(r'"((?:[^"\\]|\\.)*+)"')
_ESCAPE = re.compile(r'\\(["\\])')

CountedRow = tuple[int, list[str]]
"""The number of lines that a row takes, and its cells."""


def csv_rows(lines: Iterable[str], delimiter: str, is_spaced: bool) -> Iterator[CountedRow]:
    r"""Yields the rows, or raises csv.Error. The lines from the first `\"` on settle what a backslash means."""
    ahead, behind = tee(lines)
    reader = csv.reader(ahead, delimiter=delimiter, skipinitialspace=is_spaced, strict=True)
    lines_read = 0
    while True:
        failure = None
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            failure = error
        row_lines = list(islice(behind, reader.line_num - lines_read))
        lines_read = reader.line_num
        if ESCAPED_QUOTE in "".join(row_lines):
            break
        if failure:
            raise failure
        yield len(row_lines), cells
    del reader, ahead  # or `tee` would keep the rest of the file for them
    sample = [*row_lines, *islice(behind, _LINES_TRIED)]
    with_escapes = _soundness(sample, delimiter, is_spaced, has_escapes=True)
    without_escapes = _soundness(sample, delimiter, is_spaced, has_escapes=False)
    yield from _rows(chain(sample, behind), delimiter, is_spaced, has_escapes=with_escapes > without_escapes)


def _rows(lines: Iterable[str], delimiter: str, is_spaced: bool, has_escapes: bool) -> Iterator[CountedRow]:
    reader = csv.reader(
        map(_with_plain_backslashes_doubled, lines) if has_escapes else lines,
        delimiter=delimiter,
        skipinitialspace=is_spaced,
        escapechar="\\" if has_escapes else None,
        strict=True,
    )
    lines_read = 0
    for cells in reader:
        yield reader.line_num - lines_read, cells
        lines_read = reader.line_num


def _with_plain_backslashes_doubled(line: str) -> str:
    """Doubles each backslash that escapes nothing, which the csv module's `escapechar` would otherwise drop."""
    if '"' not in line:
        return line.replace("\\", "\\\\")
    return _BACKSLASH.sub(lambda match: match[1] or "\\\\", line)


def _soundness(sample: Sequence[str], delimiter: str, is_spaced: bool, has_escapes: bool) -> tuple[int, int]:
    """Ranks a reading by the lines that it gets through, and then by how few cells it cuts them into."""
    lines_read, cell_count = 0, 0
    try:
        for line_count, cells in _rows(sample, delimiter, is_spaced, has_escapes):
            lines_read += line_count
            cell_count += len(cells)
    except csv.Error:
        pass
    return lines_read, -cell_count


def unescaped_cell(cell: str) -> str:
    r"""Gives the text of a quoted cell that holds `\"`. Any other cell is given back as it is."""
    quoted = _ESCAPED_CELL.fullmatch(cell)
    if quoted and ESCAPED_QUOTE in quoted[1]:
        return _ESCAPE.sub(r"\1", quoted[1])
    return cell
