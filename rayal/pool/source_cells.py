"""Finds the text, the domain and the other cells in each row of a pool's source, and makes a table of them."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from types import NoneType

import pyarrow as pa
import pyarrow.compute as pc

from rayal.errors import RowError
from rayal.formats.format import Row
from rayal.formats.tables.columns import UNNAMED, cell
from rayal.formats.tables.json_rows import as_cell
from rayal.io.source import check_decoded
from rayal.messages.advice import advice
from rayal.pool.nested_values import ABSENT, naming_remedy, text_paths, texts_and_domains
from rayal.pool.pool import TEXT

Cells = tuple[object, object, Row]
"""A row of a pool as its source gives it: the text, the domain, and a row that has the other cells."""
Problems = dict[int, RowError]
"""What is wrong with some rows, by their places in a list."""

_ROWS_DESCRIBED = 20
_NESTED = (list, dict)


@dataclass
class CellFinder:
    """Reads the rows of one file, and notes whether any of them has the columns that were asked for."""

    text_path: str
    domain_path: str
    fixed_domain: str | None
    has_text: bool = False
    has_domain: bool = False
    _first_rows: list[Row] = field(default_factory=list)

    def cells_in(self, row: Row) -> list[Cells | RowError]:
        """Returns a row of the pool for each text in this row of the source, or else what is wrong with that text."""
        if len(self._first_rows) < _ROWS_DESCRIBED:
            self._first_rows.append(row)
        if not self.has_domain and self._unnamed_domain in row:
            self.domain_path = self._unnamed_domain
        text = row.get(self.text_path)
        if isinstance(text, str) and "." not in self.domain_path:
            return [self._cells(text, row.get(self.domain_path, ABSENT), row)]
        pairs = self._texts_and_domains(row)
        others = self._other_cells(row, len(pairs))
        return [self._cells(text, domain, others) for text, domain in pairs]

    def table_of(self, rows: Sequence[Cells]) -> tuple[pa.Table, Problems]:
        """Returns the rows as columns of strings, with the text under the empty name. Some may turn out to be bad."""
        texts, domains, others = zip(*rows, strict=True)
        problems: Problems = {}
        columns = {"": _strings(texts, _as_string, problems), "domain": _strings(domains, _as_string, problems)}
        for name in dict.fromkeys(chain.from_iterable(others)):
            if name in (self.text_path, self.domain_path):
                continue
            try:
                column_name = _clear_of_ours(name)
            except RowError as problem:
                problems |= {place: problem for place, row in enumerate(others) if name in row}
            else:
                columns[column_name] = _strings([row.get(name) for row in others], _other_as_string, problems)
        return pa.table(columns), problems

    def remedy(self, setting: str) -> str:
        """Advises a setting, with the paths that the file's first rows have."""
        paths = [path for path in text_paths(self._first_rows) if path != self.text_path]
        return advice(*naming_remedy(paths, setting))

    @cached_property
    def _text_remedy(self) -> str:
        return self.remedy("text_column")

    @cached_property
    def _unnamed_domain(self) -> str:
        return f"{UNNAMED}{self.domain_path}"

    def _cells(self, text: object, domain: object, others: Row) -> Cells | RowError:
        if text is ABSENT:
            text = None
        else:
            self.has_text = True
        if domain is ABSENT:
            domain = None
        else:
            self.has_domain = True
        domain = self.fixed_domain or domain
        if isinstance(text, _NESTED):
            return RowError(f"`{self.text_path}` is not text", self._text_remedy)
        if isinstance(domain, _NESTED):
            return RowError(f"`{self.domain_path}` is not one value for each text", "Correct --domain-column")
        return text, domain, others

    def _texts_and_domains(self, row: Row) -> list[tuple[object, object]]:
        text = row.get(self.text_path)
        if self.text_path == TEXT and isinstance(text, list) and all(isinstance(item, str) for item in text):
            return [(text, ABSENT)]  # they may be words, and the user has named no path
        return list(texts_and_domains(row, self.text_path, self.domain_path))

    def _other_cells(self, row: Row, text_count: int) -> Row:
        """Returns the cells to keep beside each text. Beside nested texts, which repeat them, only plain ones are."""
        if text_count == 1 and self.text_path in row:
            return row
        text_column = self.text_path.partition(".")[0]
        return {name: value for name, value in row.items() if name != text_column and not isinstance(value, _NESTED)}


def _strings(values: Sequence[object], convert: Callable[[object], str | None], problems: Problems) -> pa.Array:
    """Returns a column in which an empty string is null. A value that cannot be converted is added to `problems`."""
    if set(map(type, values)) <= {str, NoneType}:
        with suppress(UnicodeEncodeError):
            column = pa.array(values, pa.string())
            return pc.if_else(pc.equal(column, ""), None, column)
    strings: list[str | None] = []
    for place, value in enumerate(values):
        try:
            strings.append(convert(value))
        except RowError as problem:
            problems.setdefault(place, problem)
            strings.append(None)
    return pa.array(strings, pa.string())


def _as_string(value: object) -> str | None:
    return cell({"": value}, "")


def _other_as_string(value: object) -> str | None:
    return str(value) if type(value) is int else _as_string(as_cell(value))


def _clear_of_ours(name: str) -> str:
    return check_decoded(f"source_{name}" if name in ("", "text", "domain") else name)
