"""Stream unlabelled text, CSV, JSONL or Parquet as tables of text and domain."""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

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
from rayal.pool.pool import open_pool, same_name
from rayal.pool.rows import Chunk, as_text, read_shard, usable
from rayal.pool.shards import unsliced
from rayal.storage import files

log = logging.getLogger(__name__)

_BLOCK = 8192
_WARNINGS = 5


@dataclass
class Sources:
    """Reads the files that a pool is built from, and counts the rows that it has to leave out."""

    text_column: str
    domain_column: str | None
    encoding: str | None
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
        for part in (part for shard in unsliced(pool.shards) for part in shard):
            for chunk in read_shard((part,), pool.columns):
                table, own = chunk.table, pool.columns.domain
                domains = pa.chunked_array([pa.nulls(len(table))]) if domain or not own else table[own]
                table = table.drop_columns([own] if own else [])
                others = [f"source_{n}" if same_name(n) in ("text", "domain") else n for n in table.column_names[1:]]
                named = pc.fill_null(as_text(domains), domain or files.stem(part.file.url)).cast(pa.string())
                yield Chunk(
                    table.rename_columns(["", *others]).add_column(1, "domain", named), chunk.texts, chunk.unusable
                )

    def _text(self, source: Source, domain: str | None) -> Iterator[Chunk]:
        pool_rows = FORMATS[format_of(source.name) or "pipe"].pool_rows
        if pool_rows is None:
            raise bad_file(source.name, "this is labelled text", "Turn it into JSONL first, with `rayal convert`")
        rows = self._rows(source.name, pool_rows(source, column_name(self.text_column)), domain)
        while block := list(islice(rows, _BLOCK)):
            names = dict.fromkeys(name for row in block for name in row)
            columns = {name: pa.array([row.get(name) for row in block], pa.string()) for name in names}
            yield usable(pa.table(columns | {"": columns[""].cast(pa.large_binary())}))

    def _rows(self, name: str, rows: Rows, domain: str | None) -> Iterator[dict[str, str | None]]:
        wanted, own = column_name(self.text_column), column_name(self.domain_column or "domain")
        count, has_text, has_domain, first, fallback = 0, False, False, None, files.stem(name)
        for line, row in rows:
            count += 1
            try:
                if isinstance(row, RowError):
                    raise row
                has_text, has_domain = has_text or wanted in row, has_domain or own in row
                kept = {"": cell(row, wanted), "domain": domain or cell(row, own) or fallback}
                yield kept if len(row) == 1 and has_text else kept | _others(row, (wanted, own))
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


def _others(row: Row, taken: tuple[str, str]) -> dict[str, str | None]:
    names = {name: f"source_{name}" if name in ("", "text", "domain") else name for name in row if name not in taken}
    return {new: cell({name: as_cell(row[name])}, name) for name, new in names.items()}


def _is_parquet(url: str) -> bool:
    if kind := format_of(url):
        return kind == "parquet"
    with files.opened(url) as stream:
        return stream.read(4) in (b"PAR1", b"")
