"""Stream unlabelled text, CSV, JSONL, Arrow or Parquet as tables of text and domain."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

import pyarrow as pa

from rayal.errors import InputError, RowError, bad_file
from rayal.formats import FORMATS
from rayal.formats.choice import NotTextError
from rayal.formats.datasets import domain_of
from rayal.formats.format import Row, Rows
from rayal.formats.names import format_of
from rayal.formats.tables import headless
from rayal.formats.tables.columns import UNNAMED, cell, column_name, unwrapped
from rayal.formats.tables.json_rows import as_cell
from rayal.io import archives, signatures
from rayal.io.source import Source, check_decoded
from rayal.pool.listing import check_not_a_table, holds_no_rows, live_files
from rayal.pool.pool import Pool, may_be_parquet, open_pool, same_name
from rayal.pool.rows import Chunk, as_text, read_part, tidy_domains, usable
from rayal.pool.shards import FilePart
from rayal.pool.source_rows import source_rows, warn_of_leftovers
from rayal.pool.splitting import cut_table
from rayal.storage import files
from rayal.storage.urls import own_link

log = logging.getLogger(__name__)

_BLOCK_ROWS, _BLOCK_CODE_POINTS = 8192, 8 << 20
_WARNINGS = 5
_LOOKED_AT = 20  # files, so that a folder of thousands costs neither time nor a screen of warnings

_Numbered = tuple[int, dict[str, str | None]]
"""A row's line in its file, and its cells. The text is under the empty name."""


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
    bad_rows: Counter[str] = field(default_factory=Counter)
    """The number of rows left out of each file."""
    _looked_at: set[str] = field(default_factory=set)

    def chunks(self, url: str, domain: str | None) -> Iterator[Chunk]:
        """Rows take the given `domain`, or else their own, or else their file's name."""
        names = list(live_files(url))
        tables = [name for name in names if may_be_parquet(name)]
        together = bool(tables) and all(map(_is_parquet, tables))
        if together:  # for the sake of their partitions
            yield from self._parquet(url, domain)
        for name in sorted({*names} - {*tables}) if together else names:
            if _is_parquet(name):
                yield from self._parquet(name, domain)
                continue
            with files.opened(name) as stream:
                for member, inner in archives.members(name, stream, streaming=True):
                    check_not_a_table(member)
                    if member == name or not holds_no_rows(member, partial(archives.head_of, inner)):
                        source = Source(member, inner, self.encoding)
                        yield from self._found(source, domain, is_named=member == url, beside_data=bool(tables))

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
                yield from self._usable(renamed, part.file.url, lines)

    def _usable(self, table: pa.Table, name: str, lines: Sequence[int]) -> Iterator[Chunk]:
        """Texts are cut first, so that one over the limit for a sentence is not dropped."""
        if name not in self._looked_at and len(self._looked_at) < _LOOKED_AT:
            self._looked_at.add(name)
            warn_of_leftovers(name, table.column(0), may_be_labels=not headless.is_number(self.text_column))
        return map(usable, cut_table(table, name, lines, self.cut) if self.cut else [table])

    def _text(self, source: Source, domain: str | None) -> Iterator[Chunk]:
        rows = self._rows(source.name, source_rows(source, column_name(self.text_column)), domain)
        while block := _next_block(rows):
            names = dict.fromkeys(name for _, row in block for name in row)
            columns = {name: pa.array([row.get(name) for _, row in block], pa.string()) for name in names}
            columns["domain"] = tidy_domains(columns["domain"], domain_of(source.name))
            table = pa.table(columns | {"": columns[""].cast(pa.large_binary())})
            yield from self._usable(table, source.name, [line for line, _ in block])

    def _rows(self, name: str, rows: Rows, domain: str | None) -> Iterator[_Numbered]:
        wanted, own = column_name(self.text_column), column_name(self.domain_column or "domain")
        count, has_text, has_domain, first = 0, False, False, None
        last: Row = {}
        for line, row in unwrapped(rows, (wanted,)):
            count += 1
            try:
                if isinstance(row, RowError):
                    raise row
                last = row
                own = f"{UNNAMED}{own}" if not has_domain and f"{UNNAMED}{own}" in row else own
                has_text, has_domain = has_text or wanted in row, has_domain or own in row
                kept = {"": cell(row, wanted), "domain": domain or cell(row, own)}
                yield line, kept if len(row) == 1 and has_text else kept | _others(row, (wanted, own))
            except RowError as problem:
                first = first or bad_file(name, problem.cause, problem.remedy, line)
                self.bad_rows[name] += 1
                if self.bad_rows[name] <= _WARNINGS:
                    log.warning("%s, line %d is left out: %s", name, line, problem.cause)
                if self.bad_rows[name] > 1000 and 2 * self.bad_rows[name] > count:
                    break
        if first and 2 * self.bad_rows[name] > count:  # not a few bad rows, but a misread file
            raise first
        if count and not has_text:
            cause = f"no row has a {self.text_column!r} column (the last has: {', '.join(map(repr, islice(last, 10)))})"
            raise _NoColumnError(str(bad_file(name, cause, "Name the column with --text-column", 1)))
        if count and self.domain_column and not has_domain and not domain:
            raise bad_file(name, f"there is no column {self.domain_column!r}", "Correct --domain-column")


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


def _others(row: Row, taken: tuple[str, str]) -> dict[str, str | None]:
    names = {name: f"source_{name}" if name in ("", "text", "domain") else name for name in row if name not in taken}
    return {check_decoded(new): cell({name: as_cell(row[name])}, name) for name, new in names.items()}


def _is_parquet(url: str) -> bool:
    """A whole file is known by its bytes, and a damaged one by its name."""
    if own_link(url).lower().endswith(FORMATS["parquet"].extensions):
        return True
    with files.opened(url) as stream:
        return stream.read(4) == signatures.PARQUET
