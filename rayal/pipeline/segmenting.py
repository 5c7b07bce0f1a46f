"""Segment lines a block at a time, or the rows of a pool a shard at a time, and write them out in order."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from rayal.execution.runner import Runner
from rayal.formats.line_blocks import BLOCK_BYTES, MOST_BYTES
from rayal.formats.segmented import json_lines, pipe_lines
from rayal.models.kinds import KINDS, for_scanning
from rayal.models.mixture import Mixture
from rayal.models.model import Model
from rayal.models.tokens import breaks_of
from rayal.pool.pool import Columns, Pool
from rayal.pool.rows import read_part, utf8_of
from rayal.pool.shards import Shard
from rayal.progress import display
from rayal.runtime.rules import Rules
from rayal.text.packed import Packed, Utf8, decode
from rayal.text.sentence import MAX_CODE_POINTS

SHARD_BYTES = 4 * BLOCK_BYTES
"""A shard's output goes back to the driver whole, so these are smaller than a scan's."""

_SHARDS_AT_ONCE = 16  # bounds what the driver holds while it waits for an earlier shard
_MOST_THREADS = 16  # one thread reads and writes for them all


class Written(NamedTuple):
    """A run of output lines, one for each line or row that was read."""

    data: bytes
    lines: int
    undecoded: list[int]
    """These are the indices of the lines that were not text. Like those that were too long, they are left empty."""
    too_long: list[int]


@dataclass(frozen=True)
class SegmentJob:
    """What every block of lines is segmented with."""

    model: Model
    rules: Rules
    as_jsonl: bool

    def write(self, lines: Utf8) -> Written:
        """Segment the lines, and write each as one line."""
        texts, undecoded = decode(lines)
        lengths = texts.lengths
        too_long = (lengths > MAX_CODE_POINTS) | (np.diff(lines.offsets) > MOST_BYTES)
        if too_long.any():
            texts = Packed(texts.codes[np.repeat(~too_long, lengths)], np.append(0, np.cumsum(lengths * ~too_long)))
        logits = self.model.logits(texts)
        breaks = breaks_of(texts, logits, self.rules)
        data = json_lines(texts, breaks, logits, undecoded | too_long) if self.as_jsonl else pipe_lines(texts, breaks)
        undecoded &= ~too_long
        return Written(data, len(texts), np.flatnonzero(undecoded).tolist(), np.flatnonzero(too_long).tolist())


def segment_blocks(job: SegmentJob, blocks: Iterable[Utf8], threads: int | None) -> Iterator[Written]:
    """Segment the blocks on this many threads, or one for each core. With more than one, a few are read ahead."""
    remaining, pending = iter(blocks), deque[Future[Written]]()
    if threads == 1 or not _is_thread_safe(job.model):
        yield from map(job.write, remaining)
        return
    yield from map(job.write, islice(remaining, 1))  # builds the model's tables, or each thread would build its own
    if (second := next(remaining, None)) is None:
        return
    from joblib import cpu_count  # a small file does not wait for this import

    threads = threads or min(cpu_count(), _MOST_THREADS)
    with ThreadPoolExecutor(threads) as executor:
        try:
            for block in chain([second], remaining):
                pending.append(executor.submit(job.write, block))
                if len(pending) > threads:
                    yield pending.popleft().result()
        except Exception:  # the lines before the damage in a file are still good
            yield from (future.result() for future in pending)
            raise
        while pending:
            yield pending.popleft().result()


def segment_pool(job: SegmentJob, pool: Pool, runner: Runner) -> Iterator[Written]:
    """Segment every row of the pool on the runner's workers. A null counts as an empty line."""
    model, resources = for_scanning(job.model, "cpu")
    if not pool.shards:
        return
    runner.check_visible(pool.url)
    with display.get()("segment", len(pool.shards)) as advance:
        for first in range(0, len(pool.shards), _SHARDS_AT_ONCE):
            shards, early, due = pool.shards[first : first + _SHARDS_AT_ONCE], {}, 0
            for index, parts in runner.executor.map(segment_shard, replace(job, model=model), shards, resources):
                early[index] = parts
                while due in early:
                    yield from early.pop(due)
                    due += 1
                advance()


def segment_shard(job: SegmentJob, shard: Shard) -> list[Written]:
    """Segment the rows of one shard."""
    text_only = Columns(pa.schema([]), None)
    return [job.write(utf8_of(table.column(0))) for part in shard for table in read_part(part, text_only)]


def _is_thread_safe(model: Model) -> bool:
    """Nothing asks that of a custom model."""
    return all(map(_is_thread_safe, model.members)) if isinstance(model, Mixture) else model.kind in KINDS
