"""Reads the cells of an Excel workbook, and refuses one that expands past the limits."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any

from rayal.errors import InputError, bad_file, brief
from rayal.io.archives import expands_too_far, expansion_limit
from rayal.io.signatures import format_by_contents
from rayal.io.source import Source

SheetRows = Iterator[tuple[int, list[Any]]]
"""Yields the number and the cells of every row of a sheet that is not empty."""

_MAX_ROWS = 1_048_576  # Excel's own limit
_MAX_COLUMNS = 1_000
_MAX_CELLS = 30_000_000  # empty ones too: a few bytes can name a far cell, and every cell before it is then walked
_EMPTY_ROW = 10  # walking one takes as long as this many cells
_MAX_TAGS = 500_000  # in one row or one string, which is held whole; and in any workbook, however small its file
_TAGS_A_BYTE = 10  # real workbooks have one or two for each byte of the file
_ROWS_AHEAD = 100_000
_ROW_OR_STRING = re.compile(rb"[<:](?:row[ >]|si>)")
_READ_PART = re.compile(r"(?!.*(calcChain|pivotCache|drawings/|comments)).*\.(xml|rels)")
_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
_COPY = "Copy just the filled rows into a new workbook"


def sheets(source: Source) -> Iterator[tuple[str, SheetRows]]:
    """Yields each sheet's title and rows."""
    import openpyxl

    format_by_contents(source.name, source.stream)  # names any other kind of spreadsheet
    size = source.stream.seek(0, io.SEEK_END)
    with _reading(source.name):
        _check_parts(source, size)
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not read
            book = openpyxl.load_workbook(source.stream, read_only=True, data_only=True, keep_links=False)
        walk = _Walk(source.name, expansion_limit(size))
        yield from ((page.title, walk.filled_rows(page)) for page in book.worksheets)


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # openpyxl lets out whatever its zip and XML readers raise
        cause = f"this is not an xlsx workbook, or it is damaged ({brief(error)})"
        raise bad_file(name, cause, "Open it in a spreadsheet program and save it as xlsx") from None


def _check_parts(source: Source, size: int) -> None:
    """Counts the XML tags before any is parsed: each takes microseconds and hundreds of bytes, and packs to nothing."""
    most_tags = max(_MAX_TAGS, _TAGS_A_BYTE * size)
    most_bytes = expansion_limit(size)
    all_tags = 0
    with zipfile.ZipFile(source.stream) as archive:
        # zipfile never gives more of a part than its stated size.
        if sum(part.file_size for part in archive.infolist()) > most_bytes:
            raise expands_too_far(source.name, most_bytes)
        for name in filter(_READ_PART.fullmatch, archive.namelist()):
            with archive.open(name) as part:
                tags_in_row = 0
                while block := part.read(1 << 16):
                    tags = block.count(b"<")
                    all_tags += tags
                    tags_in_row = 0 if _ROW_OR_STRING.search(block) else tags_in_row + tags
                    if all_tags > most_tags:
                        raise _too_many_tags(source.name, most_tags, "a file of its size")
                    if tags_in_row > _MAX_TAGS:
                        raise _too_many_tags(source.name, _MAX_TAGS, "one row or part")


def _too_many_tags(name: str, limit: int, scope: str) -> InputError:
    return bad_file(name, f"it is past the limit of {limit:,} XML tags for {scope}", _COPY)


@dataclass
class _Walk:
    """Goes through a workbook's sheets, and stops if they expand past the limits."""

    name: str
    most_characters: int
    characters: int = 0
    """A string is stored once however many cells hold it, so the size of the parts does not bound this."""
    cells: int = 0

    def filled_rows(self, page: Any) -> SheetRows:
        """Reads ahead, so that a sheet past the limits is refused before time is spent on its sentences."""
        with _reading(self.name):
            rows = self._filled_rows(page)
            while block := list(islice(rows, _ROWS_AHEAD)):
                yield from ((number, [_restored(cell) for cell in cells]) for number, cells in block)

    def _filled_rows(self, page: Any) -> Iterator[tuple[int, tuple[Any, ...]]]:
        page.reset_dimensions()  # some programs state them wrongly
        widest = 0
        for number, cells in enumerate(page.iter_rows(values_only=True), 1):
            self.cells += max(len(cells), widest) if cells else _EMPTY_ROW
            if number > _MAX_ROWS:
                raise bad_file(self.name, f"a sheet runs past the limit of {_MAX_ROWS:,} rows", _COPY)
            if self.cells > _MAX_CELLS:
                raise bad_file(self.name, f"its sheets span more than the limit of {_MAX_CELLS:,} cells", _COPY)
            if cells and (filled := len(cells) - cells.count(None)):
                kept = self._through_last(number, cells, filled)
                widest = max(widest, len(kept))
                self.characters += sum(len(cell) for cell in kept if isinstance(cell, str))
                if self.characters > self.most_characters:
                    raise expands_too_far(self.name, self.most_characters)
                yield number, kept

    def _through_last(self, number: int, cells: tuple[Any, ...], filled: int) -> tuple[Any, ...]:
        """Leaves off the empty cells at the end of a row."""
        for width, cell in enumerate(islice(cells, _MAX_COLUMNS), 1):
            if cell is not None:
                filled -= 1
            if not filled:
                return cells[:width]
        raise bad_file(self.name, f"row {number:,} runs past the limit of {_MAX_COLUMNS:,} columns", _COPY)


def _restored(cell: Any) -> Any:
    return _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), cell) if isinstance(cell, str) else cell
