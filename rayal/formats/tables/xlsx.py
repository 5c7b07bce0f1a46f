"""Reads every sheet of an Excel workbook that has a header, and writes every string as text, never as a formula."""

import io
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from rayal.formats.format import CannotCarryError, Format, Row, Rows
from rayal.formats.tables import columns, sheet
from rayal.formats.tables.briefing import briefing_lines
from rayal.formats.tables.columns import HEADINGS, headings
from rayal.formats.tables.json_rows import as_cell
from rayal.io import workbook
from rayal.io.source import Source

_MAX_CELL = 32_767
_BRIEFING = "how to answer"
_REMINDER = f"ok, skip, or the text with | between its words and ? where you are unsure. See the sheet '{_BRIEFING}'."
_WIDE = ("answers", "unsettled", "text", "suggestion", "segmented", "partial", "in_context")
_NOT_IN_XML = re.compile("_(?=x[0-9A-Fa-f]{4})|[\0-\x08\x0b-\x1f\ufffe\uffff]")


def rows(source: Source, wanted: Collection[str] = HEADINGS) -> Rows:
    """Yields the rows of every sheet whose header has a wanted column."""
    has_header = False
    likeliest_header: list[Any] = []
    for grid in grids(source):
        head = list(islice(grid, sheet.HEADER_WITHIN))
        head_cells = [cells for _, cells in head]
        likeliest_header = likeliest_header or max(head_cells, key=len, default=[])
        header_place = sheet.header_index(head_cells, wanted)
        if header_place is not None:
            has_header = True
            yield from sheet.rows(source.name, chain(head[header_place:], grid), wanted, strict=False)
    if not has_header:
        raise sheet.no_header(source.name, wanted, likeliest_header)


def grids(source: Source) -> Iterator[workbook.SheetRows]:
    """Yields the rows of each sheet, except the instructions of a batch."""
    return (grid for title, grid in workbook.sheets(source) if title != _BRIEFING)


def write(table: Sequence[Row], names: Sequence[str] = (), briefing: Sequence[str] = ()) -> bytes:
    """Return a workbook of the rows. A briefing gets a sheet of its own, and a reminder beside each answer cell."""
    from openpyxl import Workbook
    from openpyxl.utils import get_column_letter
    from openpyxl.worksheet.datavalidation import DataValidation

    book = Workbook(write_only=True)
    names = names or headings(table)
    page = book.create_sheet("sentences")
    page.freeze_panes = "A2"
    letters = {name: get_column_letter(place) for place, name in enumerate(names, 1)}
    for name, letter in letters.items():
        page.column_dimensions[letter].width = 60 if name in _WIDE else 14
        page.column_dimensions[letter].hidden = name in ("text", "stretch") and "in_context" in names
    wraps = [name in _WIDE for name in names]
    _append(page, [names], wraps, 1, bold=True)
    try:
        _append(page, ([row.get(name) for name in names] for row in table), wraps, 2)
    except CannotCarryError:
        page.close()  # a sheet that is left open prints a traceback when it is collected
        raise
    if briefing:
        cells = f"{letters['segmented']}2:{letters['segmented']}{max(len(table) + 1, 2)}"
        page.data_validations.append(DataValidation(prompt=_REMINDER, showInputMessage=True, sqref=cells))
        notes = book.create_sheet(_BRIEFING)
        notes.column_dimensions["A"].width = 150
        _append(notes, ([line] for line in briefing), [True], 1)
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


def _append(page: Any, grid: Iterable[Sequence[Any]], wraps: Sequence[bool], first: int, bold: bool = False) -> None:
    """Adds rows to a sheet, starting at row number `first`.

    Styling a cell takes longer than writing it, so each column reuses one cell for text and one for other values.
    """
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Alignment, Font

    texts, others = ([WriteOnlyCell(page) for _ in wraps] for _ in range(2))
    for cell, wrap in zip(texts + others, [*wraps, *wraps], strict=True):
        cell.font = Font("Tahoma", 12, bold=bold)
        cell.alignment = Alignment(wrap_text=wrap, vertical="top")
    for cell in texts:
        cell.number_format = "@"  # also keeps what an annotator types from becoming a formula or a date
    for line, values in enumerate(grid, first):
        cells = []
        for value, text, other in zip(map(as_cell, values), texts, others, strict=True):
            if isinstance(value, str) or value is None:
                text.value = value and _escaped(value, line)
                text.data_type = "s" if value else "n"
                cells.append(text)
            else:
                other.value = value
                cells.append(other)
        page.append(cells)


def _escaped(value: str, line: int) -> str | None:
    escaped = _NOT_IN_XML.sub(lambda character: f"_x{ord(character[0]):04X}_", value)
    if len(escaped.encode("utf-16-le")) > 2 * _MAX_CELL:
        raise CannotCarryError(f"row {line} needs a cell longer than Excel's {_MAX_CELL:,} characters")
    return escaped or None


FORMAT = Format(
    extensions=(".xlsx", ".xlsm"),
    read=lambda source: columns.records(rows(source)),
    write_labels=lambda sentences: write(columns.label_rows(sentences, lists=False)),
    write_marked=lambda sentences, was: write(columns.label_rows(sentences, lists=False, was=was)),
    write_batch=lambda table: write(sheet.batch_rows(table), briefing=briefing_lines(table)),
    write_table=lambda table: write(table.to_pylist(), table.column_names),
    pool_rows=lambda source, column: rows(source, (column,)),
    unit="row",
)
