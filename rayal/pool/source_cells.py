"""Finds the text, the domain and the other cells in each row of a pool's source."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from rayal.errors import RowError
from rayal.formats.format import Row
from rayal.formats.tables.columns import UNNAMED, cell
from rayal.formats.tables.json_rows import as_cell
from rayal.io.source import check_decoded
from rayal.pool.nested_values import ABSENT, naming_remedy, text_paths, texts_and_domains
from rayal.pool.pool import TEXT

Cells = dict[str, str | None]
"""A row of a pool. The text is under the empty name."""

_ROWS_DESCRIBED = 20


@dataclass
class CellFinder:
    """Reads the rows of one file, and notes whether any of them has the columns that were asked for."""

    text_path: str
    domain_path: str
    fixed_domain: str | None
    has_text: bool = False
    has_domain: bool = False
    _first_rows: list[Row] = field(default_factory=list)

    def cells_in(self, row: Row) -> Iterator[Cells | RowError]:
        """Yields a row of the pool for each text in this row of the source, or else what is wrong with that text."""
        if len(self._first_rows) < _ROWS_DESCRIBED:
            self._first_rows.append(row)
        if not self.has_domain and f"{UNNAMED}{self.domain_path}" in row:
            self.domain_path = f"{UNNAMED}{self.domain_path}"
        pairs = self._texts_and_domains(row)
        try:
            others = self._other_cells(row, len(pairs))
        except RowError as problem:
            yield problem
            return
        for text, domain in pairs:
            self.has_text = self.has_text or text is not ABSENT
            self.has_domain = self.has_domain or domain is not ABSENT
            try:
                yield {"": self._text(text), "domain": self.fixed_domain or self._domain(domain), **others}
            except RowError as problem:
                yield problem

    def remedy(self, flag: str) -> str:
        """Advises a flag, with the paths that the file's first rows have."""
        paths = [path for path in text_paths(self._first_rows) if path != self.text_path]
        return naming_remedy(paths, flag)

    @cached_property
    def _text_remedy(self) -> str:
        return self.remedy("--text-column")

    def _texts_and_domains(self, row: Row) -> list[tuple[object, object]]:
        text = row.get(self.text_path)
        if isinstance(text, str) and "." not in self.domain_path:
            return [(text, row.get(self.domain_path, ABSENT))]
        if self.text_path == TEXT and isinstance(text, list) and all(isinstance(item, str) for item in text):
            return [(text, ABSENT)]  # they may be words, and the user has named no path
        return list(texts_and_domains(row, self.text_path, self.domain_path))

    def _text(self, value: object) -> str | None:
        if isinstance(value, list | dict):
            raise RowError(f"`{self.text_path}` is not text", self._text_remedy)
        return _as_string(value)

    def _domain(self, value: object) -> str | None:
        if isinstance(value, list | dict):
            raise RowError(f"`{self.domain_path}` is not one value for each text", "Correct --domain-column")
        return _as_string(value)

    def _other_cells(self, row: Row, text_count: int) -> Cells:
        """Beside nested texts only plain values are kept, since each is repeated for every text."""
        if len(row) == 1:
            return {}
        text_column = self.text_path if self.text_path in row else self.text_path.partition(".")[0]
        names = [name for name in row if name not in (text_column, self.domain_path)]
        if text_count > 1 or self.text_path not in row:
            names = [name for name in names if not isinstance(row[name], list | dict)]
        return {_clear_of_ours(name): _as_string(as_cell(row[name])) for name in names}


def _as_string(value: object) -> str | None:
    return None if value is ABSENT else cell({"": value}, "")


def _clear_of_ours(name: str) -> str:
    return check_decoded(f"source_{name}" if name in ("", "text", "domain") else name)
