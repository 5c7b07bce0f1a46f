"""Stream unlabelled text, CSV, JSONL, Arrow or Parquet as tables of text and domain."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from operator import itemgetter

import pyarrow as pa

from rayal.cancellation import stop_if_asked
from rayal.errors import InputError, RowError, bad_file
from rayal.formats.choice import NotTextError
from rayal.formats.datasets import domain_of
from rayal.formats.format import Rows
from rayal.formats.names import format_of
from rayal.formats.splits import held_out_files
from rayal.formats.tables import headless
from rayal.formats.tables.columns import column_name, unwrapped
from rayal.io import archives
from rayal.io.source import Source
from rayal.pool.live_files import holds_no_rows
from rayal.pool.long_texts import cut_table
from rayal.pool.pool import Columns, open_pool, same_name
from rayal.pool.rows import Chunk, as_text, read_part, tidy_domains, usable
from rayal.pool.shards import FilePart
from rayal.pool.source_cells import CellFinder, Cells
from rayal.pool.source_files import SourceFile, is_parquet, whole_files
from rayal.pool.source_rows import source_rows
from rayal.pool.table_logs import check_not_a_table
from rayal.pool.text_check import TextCheck
from rayal.storage import files
from rayal.storage.urls import own_link

log = logging.getLogger(__name__)

_BLOCK_ROWS, _BLOCK_CODE_POINTS = 8192, 8 << 20
_WARNINGS, _MOST_BAD_ROWS = 5, 1000


class _NoColumnError(InputError):
    pass


@dataclass(frozen=True)
class SourceOptions:
    """How the user has said to read a pool's sources."""

    text_column: str
    domain_column: str | None
    encoding: str | None
    cut: int | None = None
    """Longer texts are cut into rows of at most this many code points."""
    as_is: bool = False
    """The user has said that the rows are right, so none is refused for not being plain text."""


@dataclass
class SourceReader:
    """Reads some of the files that a pool is built from, and counts the rows that it has to leave out."""

    options: SourceOptions
    files_before: int = 0
    """This many of the pool's sources come before those that it reads."""
    bad_rows: Counter[str] = field(default_factory=Counter)
    """The number of rows left out of each file."""
    _files_read: int = 0

    def chunks(self, file: SourceFile) -> Iterator[Chunk]:
        """Yields a file's rows. Their domain is the one that the user gave, or their own, or else the file's name."""
        if file.parquet:
            yield from self._parquet(*file.parquet, file.domain)
        elif is_parquet(file.url):
            pool = open_pool(file.url, self.options.text_column, self.options.domain_column)
            for part in whole_files(pool):
                yield from self._parquet(part, pool.columns, file.domain)
        else:
            yield from self._unpacked(file.url, file.domain, file.is_named, file.is_beside_parquet)

    def _unpacked(self, name: str, domain: str | None, is_named: bool, beside_data: bool) -> Iterator[Chunk]:
        """Reads a file, or each file in an archive. An archive is streamed, so its splits are known only at its end."""
        members = []
        with files.opened(name) as stream:
            for member, inner in archives.members(name, stream, streaming=True):
                check_not_a_table(member)
                if member == name or not holds_no_rows(member, partial(archives.head_of, inner)):
                    members.append(member)
                    source = Source(member, inner, self.options.encoding)
                    yield from self._text_or_warning(source, domain, is_named and member == name, beside_data)
        if held_out := held_out_files(members):
            cause = "this is test or validation text, in an archive that has a train split too"
            raise bad_file(min(held_out), cause, "Unpack the archive and give its folder, of which only train is read")

    def _text_or_warning(
        self, source: Source, domain: str | None, is_named: bool, beside_data: bool
    ) -> Iterator[Chunk]:
        """Reads a file. One that holds no text is passed over with a warning, unless the user named it."""
        try:
            yield from self._text(source, domain)
        except (NotTextError, _NoColumnError) as error:
            is_metadata = beside_data and own_link(source.name).lower().endswith(".json")
            is_stray = isinstance(error, NotTextError) and format_of(source.name) is None
            if is_named or not (is_metadata or is_stray):
                raise
            log.warning("A file is passed over. %s", error)

    def _parquet(self, part: FilePart, columns: Columns, domain: str | None) -> Iterator[Chunk]:
        name = part.file.url
        text_check = self._text_check(name, "row")
        rows_read = 0
        for table in read_part(part, columns):
            numbers = range(rows_read + 1, rows_read + len(table) + 1)
            rows_read += len(table)
            yield from self._usable(_with_domains(table, columns, domain, name), name, numbers, text_check)
        if text_check:
            text_check.finish()

    def _usable(
        self, table: pa.Table, name: str, lines: Sequence[int], text_check: TextCheck | None
    ) -> Iterator[Chunk]:
        """Gives the rows that can be labelled. Texts are cut first, so that one over the limit is not dropped."""
        if text_check:
            text_check.add(table.column(0), lines)
        cut = self.options.cut
        return map(usable, cut_table(table, name, lines, cut) if cut else [table])

    def _text_check(self, name: str, unit: str) -> TextCheck | None:
        """Gives the check that the next file is plain text, unless the user has said that it is."""
        if self.options.as_is:
            return None
        files_before = self.files_before + self._files_read
        self._files_read += 1
        may_be_labels = not headless.is_number(self.options.text_column)
        return TextCheck(name, unit, files_before, may_be_labels)

    def _text(self, source: Source, domain: str | None) -> Iterator[Chunk]:
        """Reads any file but Parquet. A few bad rows are left out, but a file of mostly bad rows was misread."""
        options, name = self.options, source.name
        finder = CellFinder(column_name(options.text_column), column_name(options.domain_column or "domain"), domain)
        rows = unwrapped(source_rows(source, finder.text_path, options.as_is), (finder.text_path,))
        text_check = self._text_check(name, "line")
        rows_read = 0
        first_error = None
        for block in _blocks(rows, finder):
            rows_read += len(block.lines) + len(block.problems)
            table, lines, problems = _table_of(block, finder)
            for line, problem in problems:
                first_error = first_error or bad_file(name, problem.cause, problem.remedy, line)
                self._leave_out(name, line, problem)
            if self.bad_rows[name] > _MOST_BAD_ROWS and 2 * self.bad_rows[name] > rows_read:
                break
            if lines:
                yield from self._usable(_with_tidy_domains(table, name), name, lines, text_check)
        if first_error and 2 * self.bad_rows[name] > rows_read:
            raise first_error
        if rows_read:
            self._check_columns_found(name, finder)
        if text_check:
            text_check.finish()

    def _leave_out(self, name: str, line: int, problem: RowError) -> None:
        self.bad_rows[name] += 1
        if self.bad_rows[name] <= _WARNINGS:
            log.warning("%s, line %d is left out: %s", name, line, problem.cause)

    def _check_columns_found(self, name: str, finder: CellFinder) -> None:
        text_column, domain_column = self.options.text_column, self.options.domain_column
        if not finder.has_text:
            cause = f"no row has a {text_column!r} column"
            raise _NoColumnError(str(bad_file(name, cause, finder.remedy("text_column"), 1)))
        if domain_column and not finder.has_domain and not finder.fixed_domain:
            raise bad_file(name, f"there is no column {domain_column!r}", finder.remedy("domain_column"))


@dataclass
class _Block:
    """A run of a file's rows with their lines, and the problems of the rows among them that cannot be read."""

    lines: list[int] = field(default_factory=list)
    rows: list[Cells] = field(default_factory=list)
    problems: list[tuple[int, RowError]] = field(default_factory=list)
    code_points: int = 0


def _blocks(rows: Rows, finder: CellFinder) -> Iterator[_Block]:
    block = _Block()
    for line, row in rows:
        for cells in [row] if isinstance(row, RowError) else finder.cells_in(row):
            if isinstance(cells, RowError):
                block.problems.append((line, cells))
            else:
                block.lines.append(line)
                block.rows.append(cells)
                if isinstance(cells[0], str):
                    block.code_points += len(cells[0])
            is_full = len(block.rows) == _BLOCK_ROWS or block.code_points >= _BLOCK_CODE_POINTS
            if is_full or len(block.problems) > _MOST_BAD_ROWS:
                stop_if_asked()
                yield block
                block = _Block()
    yield block


def _table_of(block: _Block, finder: CellFinder) -> tuple[pa.Table, list[int], list[tuple[int, RowError]]]:
    """Returns the block's good rows, their lines, and every problem in order of line."""
    if not block.rows:
        return pa.table({}), [], block.problems
    table, bad_cells = finder.table_of(block.rows)
    if not bad_cells:
        return table, block.lines, block.problems
    good_places = [place for place in range(len(table)) if place not in bad_cells]
    problems = block.problems + [(block.lines[place], problem) for place, problem in bad_cells.items()]
    good_lines = [block.lines[place] for place in good_places]
    return table.take(pa.array(good_places, pa.int64())), good_lines, sorted(problems, key=itemgetter(0))


def _with_tidy_domains(table: pa.Table, name: str) -> pa.Table:
    """Returns a table of strings in the form of a chunk. A row with no domain takes its file's name."""
    domains = tidy_domains(table["domain"].combine_chunks(), domain_of(name))
    return table.set_column(0, "", table.column(0).cast(pa.large_binary())).set_column(1, "domain", domains)


def _with_domains(table: pa.Table, columns: Columns, domain: str | None, name: str) -> pa.Table:
    """Returns Parquet's rows with their domains in column 1, and no other column under one of rayal's names."""
    domains = table[columns.domain] if columns.domain and not domain else pa.chunked_array([pa.nulls(len(table))])
    tidy = tidy_domains(as_text(domains), domain or domain_of(name)).cast(pa.string())
    rest = table.drop_columns([columns.domain] if columns.domain else [])
    others = [f"source_{name}" if same_name(name) in ("text", "domain") else name for name in rest.column_names[1:]]
    return rest.rename_columns(["", *others]).add_column(1, "domain", tidy)
