"""The first step of building a pool reads the sources, and stores their rows in pieces, each with a file of its ids."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rayal.errors import bad_file
from rayal.pool.pool import Columns
from rayal.pool.repeats import write_ids
from rayal.pool.rows import Chunk, domains_of, read_shard
from rayal.pool.shards import Shard
from rayal.pool.source_files import SourceFile
from rayal.pool.sources import SourceOptions, SourceReader
from rayal.pool.survey import MAX_DOMAINS
from rayal.storage import files
from rayal.text.id_hashes import id_words

_PIECE_BYTES = 64 << 20
_TASK_BYTES, _BYTES_A_FILE = 8 << 20, 16 << 10


@dataclass(frozen=True)
class Reading:
    """What one task reads: a large file, or several small ones."""

    first: int
    """This is the number of its first file among all the sources."""
    files: tuple[SourceFile, ...]


@dataclass
class Stored:
    """What one task has stored, and what it found on the way."""

    pieces: list[str] = field(default_factory=list)
    """These are the pieces' URLs, in the order of their rows."""
    rows: int = 0
    unusable: Counter[str] = field(default_factory=Counter)
    domains: dict[str, str] = field(default_factory=dict)
    """Each domain has the first file in which it was seen."""


def readings_of(sources: Sequence[SourceFile]) -> Iterator[Reading]:
    """Share the files out among tasks, in order."""
    first, size = 0, 0
    for number, source in enumerate(sources):
        if size and size + source.size > _TASK_BYTES:
            yield Reading(first, tuple(sources[first:number]))
            first, size = number, 0
        size += source.size + _BYTES_A_FILE
    if size:
        yield Reading(first, tuple(sources[first:]))


def read_sources(job: tuple[str, SourceOptions], reading: Reading) -> Stored:
    """Store the usable rows of some files, as pieces in a folder."""
    folder, options = job
    reader = SourceReader(options, reading.first)
    stored = Stored()
    writer = _PieceWriter(files.join(folder, f"new-{reading.first}"), stored)
    for file in reading.files:
        for chunk in reader.chunks(file):
            writer.add(chunk)
            stored.unusable += chunk.unusable
            add_domains(stored.domains, dict.fromkeys(chunk.table["domain"].unique().to_pylist(), file.url))
    writer.flush()
    stored.unusable += Counter(bad_row=reader.bad_rows.total())
    return stored


def read_old_ids(job: tuple[str, Columns], numbered_shard: tuple[int, Shard]) -> Stored:
    """Store only the ids of a shard of the pool that is being added to."""
    folder, columns = job
    number, shard = numbered_shard
    stored = Stored([files.join(folder, f"old-{number}")])
    ids = [np.zeros(0, np.uint64)]
    for chunk in read_shard(shard, columns):
        ids.append(id_words(chunk.utf8)[:, 0])
        stored.rows += len(chunk.table)
        if columns.domain:
            stored.domains |= dict.fromkeys(domains_of(chunk.table, columns)[0], shard[0].file.url)
    write_ids(stored.pieces[0], np.concatenate(ids))
    return stored


def add_domains(domains: dict[str, str], more: dict[str, str]) -> None:
    """Add domains, each with its file. Refuse the file that gives the pool too many."""
    for domain, url in more.items():
        domains.setdefault(domain, url)
        if len(domains) > MAX_DOMAINS:
            cause = f"this gives the pool more than the limit of {MAX_DOMAINS:,} domains"
            raise bad_file(url, cause, f"Give its rows one domain, as in all={url}")


def rows_of(piece: str) -> pa.Table:
    return pa.ipc.open_stream(files.read(piece)).read_all()


class _PieceWriter:
    """Gathers chunks, and stores them as a piece whenever it holds enough."""

    def __init__(self, prefix: str, stored: Stored) -> None:
        self._prefix, self._stored = prefix, stored
        self._tables: list[pa.Table] = []
        self._ids: list[NDArray[np.uint64]] = []
        self._bytes = 0

    def add(self, chunk: Chunk) -> None:
        if not len(chunk.table):
            return
        if not self._can_join(chunk.table.schema):
            self.flush()
        self._tables.append(chunk.table)
        self._ids.append(id_words(chunk.utf8)[:, 0])
        self._bytes += chunk.table.nbytes
        if self._bytes >= _PIECE_BYTES:
            self.flush()

    def flush(self) -> None:
        if not self._tables:
            return
        table = pa.concat_tables(self._tables, promote_options="default")
        sink = pa.BufferOutputStream()
        options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
        with pa.ipc.new_stream(sink, table.schema, options=options) as writer:
            writer.write_table(table)
        piece = f"{self._prefix}-{len(self._stored.pieces)}"
        files.write(piece, sink.getvalue().to_pybytes())
        write_ids(piece, np.concatenate(self._ids))
        self._stored.pieces.append(piece)
        self._stored.rows += len(table)
        self._tables, self._ids, self._bytes = [], [], 0

    def _can_join(self, schema: pa.Schema) -> bool:
        """Say whether rows of this schema fit the piece. A column may have another type in the next source."""
        try:
            pa.unify_schemas([*{table.schema for table in self._tables}, schema])
        except pa.ArrowException:
            return False
        return True
