"""Stream unlabelled text, CSV, JSONL, Arrow or Parquet as tables of text and domain."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

import pyarrow as pa

from rayal.errors import InputError, RowError, bad_file
from rayal.formats import FORMATS
from rayal.formats.choice import NotTextError
from rayal.formats.datasets import domain_of
from rayal.formats.format import Rows
from rayal.formats.names import format_of
from rayal.formats.splits import held_out_files
from rayal.formats.tables import headless
from rayal.formats.tables.columns import column_name, unwrapped
from rayal.io import archives, signatures
from rayal.io.source import Source
from rayal.pool.listing import holds_no_rows, live_files
from rayal.pool.plain_text import NumberedText, check_plain_text
from rayal.pool.pool import Pool, may_be_parquet, open_pool, same_name
from rayal.pool.rows import Chunk, as_text, read_part, tidy_domains, usable
from rayal.pool.shards import FilePart
from rayal.pool.source_cells import CellFinder, Cells
from rayal.pool.source_rows import source_rows
from rayal.pool.splitting import cut_table
from rayal.pool.table_logs import check_not_a_table
from rayal.storage import files
from rayal.storage.urls import own_link

log = logging.getLogger(__name__)

_BLOCK_ROWS, _BLOCK_CODE_POINTS = 8192, 8 << 20
_WARNINGS = 5
_ROWS_JUDGED, _BYTES_JUDGED = 1000, 2000
_FILES_JUDGED_FULLY, _ROWS_JUDGED_LATER = 20, 100  # so that a folder of thousands costs little time

_Numbered = tuple[int, Cells]
"""A row's line in its file, and its cells."""


class _NoColumnError(InputError):
    pass


@dataclass
class Sources:
    """Reads the files that a pool is built from, and counts the rows that it has to leave out."""

    text_column: str
    domain_column: str | None
    encoding: str | None
    cut: int | None = None
    """Longer texts are cut into rows of at most this many code points."""
    as_is: bool = False
    """The user has said that the rows are right, so none is refused for not being plain text."""
    bad_rows: Counter[str] = field(default_factory=Counter)
    """The number of rows left out of each file."""
    _judged: set[str] = field(default_factory=set)

    def chunks(self, url: str, domain: str | None) -> Iterator[Chunk]:
        """Rows take the given `domain`, or else their own, or else their file's name."""
        live = live_files(url)
        names = list(live.details)
        tables = [name for name in names if may_be_parquet(name)]
        together = bool(tables) and all(map(_is_parquet, tables))
        if together:  # for the sake of their partitions
            yield from self._parquet(url, domain)
        else:
            live.report_held_out(url)
        for name in sorted({*names} - {*tables}) if together else names:
            if _is_parquet(name):
                yield from self._parquet(name, domain)
            else:
                yield from self._unpacked(name, domain, is_named=name == url, beside_data=bool(tables))

    def _unpacked(self, name: str, domain: str | None, is_named: bool, beside_data: bool) -> Iterator[Chunk]:
        """Reads a file, or each file in an archive. An archive is streamed, so its splits are known only at its end."""
        members = []
        with files.opened(name) as stream:
            for member, inner in archives.members(name, stream, streaming=True):
                check_not_a_table(member)
                if member == name or not holds_no_rows(member, partial(archives.head_of, inner)):
                    members.append(member)
                    source = Source(member, inner, self.encoding)
                    yield from self._found(source, domain, is_named and member == name, beside_data)
        if held_out := held_out_files(members):
            cause = "this is test or validation text, in an archive that has a train split too"
            raise bad_file(min(held_out), cause, "Unpack the archive and give its folder, of which only train is read")

    def _found(self, source: Source, domain: str | None, is_named: bool, beside_data: bool) -> Iterator[Chunk]:
        """A file that came with a folder or an archive, and holds no text, is passed over with a warning."""
        try:
            yield from self._text(source, domain)
        except (NotTextError, _NoColumnError) as error:
            is_metadata = beside_data and own_link(source.name).lower().endswith(".json")
            is_stray = isinstance(error, NotTextError) and format_of(source.name) is None
            if is_named or not (is_metadata or is_stray):
                raise
            log.warning("A file is passed over. %s", error)

    def _parquet(self, url: str, domain: str | None) -> Iterator[Chunk]:
        pool = open_pool(url, self.text_column, self.domain_column)
        for part in _whole_files(pool):
            read = 0
            for table in read_part(part, pool.columns):
                own, lines = pool.columns.domain, range(read + 1, read + len(table) + 1)
                read += len(table)
                domains = pa.chunked_array([pa.nulls(len(table))]) if domain or not own else table[own]
                rest = table.drop_columns([own] if own else [])
                others = [f"source_{n}" if same_name(n) in ("text", "domain") else n for n in rest.column_names[1:]]
                named = tidy_domains(as_text(domains), domain or domain_of(part.file.url)).cast(pa.string())
                renamed = rest.rename_columns(["", *others]).add_column(1, "domain", named)
                yield from self._usable(renamed, part.file.url, lines, "row")

    def _usable(self, table: pa.Table, name: str, lines: Sequence[int], unit: str) -> Iterator[Chunk]:
        """Texts are cut first, so that one over the limit for a sentence is not dropped."""
        if not self.as_is and name not in self._judged:
            self._judge(table.column(0), name, lines, unit)
        return map(usable, cut_table(table, name, lines, self.cut) if self.cut else [table])

    def _judge(self, texts: pa.ChunkedArray, name: str, lines: Sequence[int], unit: str) -> None:
        """Refuses a file whose first texts are not plain text."""
        count = _ROWS_JUDGED if len(self._judged) < _FILES_JUDGED_FULLY else _ROWS_JUDGED_LATER
        self._judged.add(name)
        numbered = zip(lines, texts[:count].to_pylist(), strict=False)
        rows = [NumberedText(line, text[:_BYTES_JUDGED].decode(errors="ignore")) for line, text in numbered if text]
        check_plain_text(name, rows, may_be_labels=not headless.is_number(self.text_column), unit=unit)

    def _text(self, source: Source, domain: str | None) -> Iterator[Chunk]:
        rows = self._rows(source.name, source_rows(source, column_name(self.text_column), self.as_is), domain)
        while block := _next_block(rows):
            names = dict.fromkeys(name for _, row in block for name in row)
            columns = {name: pa.array([row.get(name) for _, row in block], pa.string()) for name in names}
            columns["domain"] = tidy_domains(columns["domain"], domain_of(source.name))
            table = pa.table(columns | {"": columns[""].cast(pa.large_binary())})
            yield from self._usable(table, source.name, [line for line, _ in block], "line")

    def _rows(self, name: str, rows: Rows, domain: str | None) -> Iterator[_Numbered]:
        finder = CellFinder(column_name(self.text_column), column_name(self.domain_column or "domain"), domain)
        count, first_error = 0, None
        for line, cells in _cells_by_line(rows, finder):
            count += 1
            if not isinstance(cells, RowError):
                yield line, cells
                continue
            first_error = first_error or bad_file(name, cells.cause, cells.remedy, line)
            self.bad_rows[name] += 1
            if self.bad_rows[name] <= _WARNINGS:
                log.warning("%s, line %d is left out: %s", name, line, cells.cause)
            if self.bad_rows[name] > 1000 and 2 * self.bad_rows[name] > count:
                break
        if first_error and 2 * self.bad_rows[name] > count:  # not a few bad rows, but a misread file
            raise first_error
        if count and not finder.has_text:
            cause = f"no row has a {self.text_column!r} column"
            raise _NoColumnError(str(bad_file(name, cause, finder.remedy("--text-column"), 1)))
        if count and self.domain_column and not finder.has_domain and not domain:
            raise bad_file(name, f"there is no column {self.domain_column!r}", finder.remedy("--domain-column"))


def _cells_by_line(rows: Rows, finder: CellFinder) -> Iterator[tuple[int, Cells | RowError]]:
    for line, row in unwrapped(rows, (finder.text_path,)):
        if isinstance(row, RowError):
            yield line, row
        else:
            yield from ((line, cells) for cells in finder.cells_in(row))


def _next_block(rows: Iterator[_Numbered]) -> list[_Numbered]:
    block, size = [], 0
    for row in rows:
        block.append(row)
        size += len(row[1][""] or "")
        if len(block) == _BLOCK_ROWS or size >= _BLOCK_CODE_POINTS:
            break
    return block


def _whole_files(pool: Pool) -> list[FilePart]:
    """Shards need not follow a file's order, which its rows' numbers depend on."""
    groups: Counter[str] = Counter()
    for part in (part for shard in pool.shards for part in shard):
        groups[part.file.url] = max(groups[part.file.url], part.groups.stop)
    return [FilePart(file, range(groups[file.url])) for file in pool.files if groups[file.url]]


def _is_parquet(url: str) -> bool:
    """A whole file is known by its bytes, and a damaged one by its name."""
    if own_link(url).lower().endswith(FORMATS["parquet"].extensions):
        return True
    with files.opened(url) as stream:
        return stream.read(4) == signatures.PARQUET
