"""Reads every sheet of an Excel workbook that has a header, and writes every string as text, never as a formula."""

import io
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from rayal.formats import columns, sheet, workbook
from rayal.formats.briefing import briefing_lines
from rayal.formats.columns import HEADINGS, Row, Rows, headings
from rayal.formats.format import Format
from rayal.formats.jsonl import as_cell
from rayal.formats.record import CannotCarryError
from rayal.formats.source import Source

_MAX_CELL = 32_767
_BRIEFING = "how to answer"
_REMINDER = f"ok, skip, or the text with | between its words and ? where you are unsure. See the sheet '{_BRIEFING}'."
_WIDE = ("answers", "unsettled", "text", "suggestion", "segmented", "partial", "in_context")
_NOT_IN_XML = re.compile("_(?=x[0-9A-Fa-f]{4})|[\0-\x08\x0b-\x1f\ufffe\uffff]")


def rows(source: Source, wanted: Collection[str] = HEADINGS) -> Rows:
    found, first = False, list[Any]()
    for grid in grids(source):
        head = list(islice(grid, sheet.HEADER_WITHIN))
        first = first or max((cells for _, cells in head), key=len, default=[])
        if (index := sheet.header_index([cells for _, cells in head], wanted)) is not None:
            found = True
            yield from sheet.rows(source.name, chain(head[index:], grid), wanted, False)
    if not found:
        raise sheet.no_header(source.name, wanted, first)


def grids(source: Source) -> Iterator[workbook.Grid]:
    """Yields the rows of each sheet, except the instructions of a batch."""
    return (grid for title, grid in workbook.sheets(source) if title != _BRIEFING)


def write(table: Sequence[Row], names: Sequence[str] = (), briefing: Sequence[str] = ()) -> bytes:
    from openpyxl import Workbook
    from openpyxl.styles import Alignment, Font

    book = Workbook()
    page = book.active
    page.title, page.freeze_panes = "sentences", "A2"
    names = names or headings(table)
    wrapped, font, bold = Alignment(wrap_text=True, vertical="top"), Font("Tahoma", 12), Font("Tahoma", 12, bold=True)
    grid: list[Sequence[Any]] = [names, *([row.get(name) for name in names] for row in table)]
    for line, values in enumerate(grid, 1):
        for column, value in enumerate(map(as_cell, values), 1):
            cell = page.cell(line, column, _escaped(value, line) if isinstance(value, str) else value)
            cell.font = bold if line == 1 else font
            if names[column - 1] in _WIDE:
                cell.alignment = wrapped
            if isinstance(value, str) or value is None:
                cell.number_format = "@"  # also keeps what an annotator types from becoming a formula or a date
                cell.data_type = "s" if value else "n"
    for cell, name in zip(page[1], names, strict=True):
        page.column_dimensions[cell.column_letter].width = 60 if name in _WIDE else 14
        page.column_dimensions[cell.column_letter].hidden = name in ("text", "stretch") and "in_context" in names
    if briefing:
        _brief(book, names, briefing, font)
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


def _brief(book: Any, names: Sequence[str], lines: Sequence[str], font: Any) -> None:
    """Put the instructions on a sheet of their own, and a reminder beside whichever answer cell is selected."""
    from openpyxl.styles import Alignment
    from openpyxl.worksheet.datavalidation import DataValidation

    rows, page = book.active, book.create_sheet(_BRIEFING)
    page.column_dimensions["A"].width = 150
    for number, line in enumerate(lines, 1):
        cell = page.cell(number, 1, _escaped(line, number))
        cell.font, cell.alignment, cell.data_type = font, Alignment(wrap_text=True), "s" if line else "n"
    column = rows.cell(1, names.index("segmented") + 1).column_letter
    reminder = DataValidation(
        prompt=_REMINDER, showInputMessage=True, sqref=f"{column}2:{column}{max(rows.max_row, 2)}"
    )
    rows.add_data_validation(reminder)


def _escaped(value: str, line: int) -> str | None:
    escaped = _NOT_IN_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", value)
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
