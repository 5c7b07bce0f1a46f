"""Write a pool: distinct texts, in files and row groups of a size that shards well."""

import fcntl
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from rayal.errors import bad_file
from rayal.pool.pool import UNFINISHED
from rayal.pool.table_logs import DELTA_LOG
from rayal.storage import files, folders
from rayal.storage.outputs import check_lasting, check_output
from rayal.text.fingerprints import among

_FILE_BYTES = 64 << 20
_GROUP_BYTES = 8 << 20


class SeenTexts:
    """A growing set of ids at 8 bytes each, as a few sorted runs of doubling size."""

    def __init__(self) -> None:
        self._runs: list[NDArray[np.uint64]] = []

    def add(self, ids: NDArray[np.uint64]) -> NDArray[np.bool_]:
        """Add the ids, and say which of them came for the first time."""
        fresh, first = np.unique(ids[:, 0], return_index=True)
        for run in self._runs:
            unseen = ~among(fresh, run)
            fresh, first = fresh[unseen], first[unseen]
        while self._runs and len(self._runs[-1]) <= 2 * len(fresh):
            fresh = np.sort(np.concatenate([self._runs.pop(), fresh]))
        self._runs.append(fresh)
        is_new = np.zeros(len(ids), np.bool_)
        is_new[first] = True
        return is_new


class PoolWriter:
    """Gathers tables, and writes them out as a Parquet file whenever it holds enough."""

    def __init__(self, folder: str, prefix: str) -> None:
        self.written: list[str] = []
        self._folder, self._prefix = folder, prefix
        self._tables: list[pa.Table] = []
        self._bytes = 0

    def add(self, table: pa.Table) -> None:
        if not len(table):
            return
        if self._tables:
            try:
                pa.unify_schemas([*{held.schema for held in self._tables}, table.schema])
            except pa.ArrowException:  # a column changes type between sources, so they get separate files
                self.flush()
        self._tables.append(table)
        self._bytes += table.nbytes
        if self._bytes >= _FILE_BYTES:
            self.flush()

    def flush(self) -> None:
        if self._tables:
            table, out = pa.concat_tables(self._tables, promote_options="default"), pa.BufferOutputStream()
            rows_a_group = max(len(table) * _GROUP_BYTES // self._bytes, 1)
            pq.write_table(table, out, rows_a_group, compression="zstd", write_page_checksum=True)
            self.written.append(files.join(self._folder, f"{self._prefix}-{len(self.written):05}.parquet"))
            files.write(self.written[-1], bytes(out.getvalue()))
            self._tables, self._bytes = [], 0


@contextmanager
def writing_pool(url: str, append: bool) -> Iterator[PoolWriter]:
    """The new files join the pool only if the block ends well."""
    filesystem, path = files.resolve(url)
    check_lasting(url)
    is_local = files.is_local(filesystem)
    with files.writing(url):
        if filesystem.isfile(path) or (not append and filesystem.exists(path) and filesystem.ls(path)):
            raise bad_file(url, "this already exists", "Name a new folder, or add to a pool's folder with --append")
    if append and folders.listing(files.join(url, DELTA_LOG)):
        raise bad_file(url, "this is a Delta table, whose log would not list the new files", "Name a new folder")
    token = uuid.uuid4().hex[:12]
    beside = path if append else os.path.dirname(path)
    writer = PoolWriter(f"{beside}/.{token}.tmp" if is_local else url, f"part-{token}" if append else "part")
    marker = files.join(url, UNFINISHED)
    if is_local:
        check_output(f"{beside}/{token}")
    else:  # an object store cannot rename a folder into place, so readers are warned off meanwhile
        files.write(marker, b"A pool is being written here.\n")
    try:
        with _claimed(beside, token) if is_local else nullcontext():
            yield writer
            writer.flush()
            _move_in(writer, f"{beside}/.{token}.tmp", url, append)
    except BaseException:
        for name in writer.written:
            files.remove(name)
        raise
    finally:
        if is_local:
            shutil.rmtree(f"{beside}/.{token}.tmp", ignore_errors=True)
        else:
            files.remove(marker)


def _move_in(writer: PoolWriter, folder: str, url: str, append: bool) -> None:
    filesystem, path = files.resolve(url)
    with files.writing(url):
        if files.is_local(filesystem) and append:
            for name in writer.written:
                os.rename(name, f"{path}/{os.path.basename(name)}")
        elif files.is_local(filesystem):
            os.rename(folder, path)


@contextmanager
def _claimed(beside: str, token: str) -> Iterator[None]:
    """Hold a lock on the temporary folder, and remove those that killed runs have left, which nobody holds."""
    for old in Path(beside).glob(f".{'[0-9a-f]' * len(token)}.tmp/"):
        with suppress(OSError), _locked(str(old)):
            shutil.rmtree(old)
    os.makedirs(own := f"{beside}/.{token}.tmp")
    with _locked(own):
        yield


@contextmanager
def _locked(folder: str) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)
