"""Stream unlabelled text, CSV, JSONL or Parquet as tables of text and domain."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from rayal.errors import bad_file
from rayal.formats import FORMATS, archives, sheet
from rayal.formats.columns import Row, Rows, cell, column_name
from rayal.formats.jsonl import as_cell
from rayal.formats.label_files import data_files
from rayal.formats.names import format_of
from rayal.formats.reading import is_beside_the_data
from rayal.formats.record import RowError
from rayal.formats.source import Source
from rayal.pool.cutting import cut_table
from rayal.pool.pool import Pool, open_pool, same_name
from rayal.pool.rows import Chunk, as_text, read_part, usable
from rayal.pool.shards import FilePart
from rayal.storage import files

log = logging.getLogger(__name__)

_BLOCK_ROWS, _BLOCK_CODE_POINTS = 8192, 8 << 20
_WARNINGS = 5

_Numbered = tuple[int, dict[str, str | None]]
"""A row's line in its file, and its cells. The text is under the empty name."""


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

    def chunks(self, url: str, domain: str | None) -> Iterator[Chunk]:
        """Rows take the given `domain`, or else their own, or else their file's name."""
        names = data_files([url])
        if names and all(map(_is_parquet, names)):  # read together, for the sake of their partitions
            yield from self._parquet(url, domain)
            return
        for name in names:
            if _is_parquet(name):
                yield from self._parquet(name, domain)
                continue
            with files.opened(name) as stream:
                for member, inner in archives.members(name, stream, streaming=True):
                    try:
                        if member == name or not is_beside_the_data(member):
                            yield from self._text(Source(member, inner, self.encoding), domain)
                    except archives.DAMAGE as error:
                        raise archives.damaged(member, error) from None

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
                named = pc.fill_null(as_text(domains), domain or files.stem(part.file.url)).cast(pa.string())
                renamed = rest.rename_columns(["", *others]).add_column(1, "domain", named)
                yield from self._usable(renamed, part.file.url, lines)

    def _usable(self, table: pa.Table, name: str, lines: Sequence[int]) -> Iterator[Chunk]:
        """Texts are cut first, so that one over the limit for a sentence is not dropped."""
        return map(usable, cut_table(table, name, lines, self.cut) if self.cut else [table])

    def _text(self, source: Source, domain: str | None) -> Iterator[Chunk]:
        pool_rows = FORMATS[format_of(source.name) or "pipe"].pool_rows
        if pool_rows is None:
            raise bad_file(source.name, "this is labelled text", "Turn it into JSONL first, with `rayal convert`")
        rows = self._rows(source.name, pool_rows(source, column_name(self.text_column)), domain)
        while block := _next_block(rows):
            names = dict.fromkeys(name for _, row in block for name in row)
            columns = {name: pa.array([row.get(name) for _, row in block], pa.string()) for name in names}
            table = pa.table(columns | {"": columns[""].cast(pa.large_binary())})
            yield from self._usable(table, source.name, [line for line, _ in block])

    def _rows(self, name: str, rows: Rows, domain: str | None) -> Iterator[_Numbered]:
        wanted, own = column_name(self.text_column), column_name(self.domain_column or "domain")
        count, has_text, has_domain, first, fallback = 0, False, False, None, files.stem(name)
        for line, row in rows:
            count += 1
            try:
                if isinstance(row, RowError):
                    raise row
                has_text, has_domain = has_text or wanted in row, has_domain or own in row
                kept = {"": cell(row, wanted), "domain": domain or cell(row, own) or fallback}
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
            raise sheet.no_header(name, [self.text_column])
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
    return {new: cell({name: as_cell(row[name])}, name) for name, new in names.items()}


def _is_parquet(url: str) -> bool:
    if kind := format_of(url):
        return kind == "parquet"
    with files.opened(url) as stream:
        return stream.read(4) in (b"PAR1", b"")
