"""Segment a file, standard input or a pool. A bad line costs only itself."""

import logging
import sys
from collections.abc import Generator, Iterable, Iterator

from rayal.errors import InputError, bad_file
from rayal.execution.executor import Compute
from rayal.execution.runner import running
from rayal.io import archives
from rayal.io.source import Source
from rayal.pool.pool import open_pool
from rayal.segmenting.blocks import is_pipe, line_blocks
from rayal.segmenting.job import SHARD_BYTES, SegmentJob, Written, segment_blocks, segment_pool
from rayal.storage import files
from rayal.text.sentence import MAX_CODE_POINTS

log = logging.getLogger(__name__)

_UNDECODED = "it has bytes that are not text in the file's encoding"
_TOO_LONG = f"it is longer than the limit of {MAX_CODE_POINTS:,} code points"
_NAMED = 10


def segmented_file(job: SegmentJob, url: str, encoding: str | None, compute: Compute) -> Generator[bytes, None, None]:
    """Yield whole lines of output, in order. A url of "-" is standard input. Bad lines raise an error at the end."""
    if compute.address:
        raise InputError("A text file is segmented on this machine. Give --pool to use a cluster, or omit --address.")
    if url.lower().endswith(".parquet"):
        raise bad_file(url, "this is Parquet, not text", "Give it as --pool")
    bad = _BadLines(job, "line", "Save the file as UTF-8, or name its encoding with --encoding")
    for source in _sources(url, encoding):
        # Reading ahead on a pipe would hold back an answer until the next question came.
        threads = 1 if compute.inline or is_pipe(source.stream) else compute.cpus
        yield from bad.noting(source.name, segment_blocks(job, line_blocks(source), threads))
    bad.check()


def segmented_pool(job: SegmentJob, url: str, text_column: str, compute: Compute) -> Generator[bytes, None, None]:
    """Yield a line of output for each row of the pool, in the order of its files and their rows."""
    pool = open_pool(url, text_column, shard_bytes=SHARD_BYTES)
    bad = _BadLines(job, "row", "Store it as UTF-8")
    with running(compute) as runner:
        yield from bad.noting(url, segment_pool(job, pool, runner))
    bad.check()


def _sources(url: str, encoding: str | None) -> Iterator[Source]:
    if url == "-":
        yield Source("standard input", sys.stdin.buffer, encoding)
        return
    with files.opened(url) as stream:
        for name, member in [(url, stream)] if is_pipe(stream) else archives.members(url, stream, streaming=True):
            yield Source(name, member, encoding)


class _BadLines:
    """This names the first few bad lines as they pass, and counts them all."""

    def __init__(self, job: SegmentJob, unit: str, encoding_remedy: str) -> None:
        self._job = job
        self._unit = unit
        self._remedies = {_UNDECODED: encoding_remedy, _TOO_LONG: "Split it"}
        self._lines = 0
        self._count = 0
        self._first = ""

    def noting(self, name: str, parts: Iterable[Written]) -> Iterator[bytes]:
        """Yield the output of one file's parts, and warn of the bad lines in them."""
        before = 0
        for part in parts:
            bad_lines = sorted([(at, _UNDECODED) for at in part.undecoded] + [(at, _TOO_LONG) for at in part.too_long])
            for at, cause in bad_lines[: max(_NAMED - self._count, 0)]:
                message = str(bad_file(name, cause, self._remedies[cause], before + at + 1, self._unit))
                log.warning("%s", message)
                self._first = self._first or message
            self._count += len(bad_lines)
            before += part.lines
            yield part.numbered(self._lines, self._job.as_jsonl)
            self._lines += part.lines

    def check(self) -> None:
        if self._count:
            which = f"That {self._unit} was" if self._count == 1 else f"In all, {self._count:,} {self._unit}s were"
            raise InputError(f"{self._first} {which} left empty, and every other was segmented.")
