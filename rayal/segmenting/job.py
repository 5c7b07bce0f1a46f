"""Segment lines a block at a time, or the rows of a pool a shard at a time, and write them out in order."""

import json
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import chain, islice
from operator import ne
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rayal.execution.inline import cores
from rayal.execution.runner import Runner
from rayal.messages.progress import display
from rayal.models import KINDS
from rayal.models.kinds import for_scanning
from rayal.models.mixture import Mixture
from rayal.models.model import Model
from rayal.models.segmenter import Segmenter
from rayal.models.tokens import breaks_of
from rayal.pool.pool import Columns, Pool
from rayal.pool.rows import read_part, utf8_of
from rayal.pool.shards import Shard
from rayal.runtime.escapes import as_line
from rayal.runtime.questions import INDEX_TERMS, PARTS
from rayal.segmenting.blocks import BLOCK_BYTES, MOST_BYTES
from rayal.segmenting.lines import json_lines, pipe_lines
from rayal.text.packed import Packed, Utf8, decode
from rayal.text.rules import Rules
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
    changed: list[int] | None
    """If only the lines that have changed were written, these are their indices."""

    def numbered(self, before: int, is_json: bool) -> bytes:
        """Return the data. A changed line gets its number, given how many lines came before this run."""
        if self.changed is None:
            return self.data
        numbers = (before + row + 1 for row in self.changed)
        lines = zip(numbers, self.data.split(b"\n"), strict=False)
        if is_json:
            return b"".join(b'{"line": %d, %b\n' % (number, line.removeprefix(b"{")) for number, line in lines)
        return b"".join(b"%d\t%b\n" % (number, line) for number, line in lines)


@dataclass(frozen=True)
class SegmentJob:
    """What every block of lines is segmented with."""

    model: Model
    rules: Rules
    as_jsonl: bool
    segmenter: Segmenter | None = None
    """This has that model and those rules. It is given if parts are wanted, or if there is an old one."""
    with_parts: bool = False
    old: tuple[Segmenter, ...] = ()
    """Only the lines that one of these cuts or indexes otherwise are written."""

    @classmethod
    def of(cls, segmenter: Segmenter, as_jsonl: bool, with_parts: bool, old: Segmenter | None) -> Self:
        """Return a job. The old segmenter may have run with the new one's rules or without."""
        olds = [old] if old else []
        if old and segmenter.rules:
            olds.append(old.with_rules(segmenter.rules))
        asked = segmenter if with_parts or old else None  # workers are otherwise sent the model alone
        return cls(segmenter.model, segmenter.rules, as_jsonl, asked, with_parts, tuple(olds))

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
        rows = self._changed(texts, breaks) if self.old else None
        if rows is not None or self.with_parts:
            written = data.split(b"\n")[:-1]
            if rows is not None:
                written = [written[row] for row in rows]
                texts = texts.take(np.array(rows, np.int64))
            data = b"".join(line + b"\n" for line in self._with_parts(written, texts))
        undecoded &= ~too_long
        return Written(data, len(lengths), np.flatnonzero(undecoded).tolist(), np.flatnonzero(too_long).tolist(), rows)

    def _changed(self, texts: Packed, breaks: NDArray[np.bool_]) -> list[int]:
        """Return the rows whose cuts or terms differ under an old segmenter, or whose parts do if they are wanted."""
        assert self.segmenter
        is_changed = np.zeros(len(texts), np.bool_)
        for old in self.old:
            differing_gaps = np.flatnonzero(breaks != breaks_of(texts, old.model.logits(texts), old.rules))
            is_changed[np.searchsorted(texts.offsets, differing_gaps, side="right") - 1] = True
        strings = texts.strings()
        for question in (INDEX_TERMS, PARTS) if self.with_parts else (INDEX_TERMS,):
            answers = self.segmenter.tokenizer.answers(strings, question)
            for old in self.old:
                is_changed |= np.fromiter(map(ne, answers, old.tokenizer.answers(strings, question)), np.bool_)
        return np.flatnonzero(is_changed).tolist()

    def _with_parts(self, lines: list[bytes], texts: Packed) -> Iterator[bytes]:
        """Yield the texts' lines, with their parts if those are wanted."""
        if not (self.segmenter and self.with_parts):
            yield from lines
            return
        strings = texts.strings()
        for line, text, parts in zip(lines, strings, self.segmenter.tokenizer.answers(strings, PARTS), strict=True):
            if self.as_jsonl:
                yield b'%b, "parts": %b}' % (line[:-1], json.dumps(parts).encode())
            else:
                yield as_line(text[start:end] for start, end in parts).encode()


def segment_blocks(job: SegmentJob, blocks: Iterable[Utf8], threads: int | None) -> Iterator[Written]:
    """Segment the blocks on this many threads, or one for each core. With more than one, a few are read ahead."""
    remaining = iter(blocks)
    pending: deque[Future[Written]] = deque()
    if threads == 1 or not all(map(_is_thread_safe, [job.model, *(old.model for old in job.old)])):
        yield from map(job.write, remaining)
        return
    yield from map(job.write, islice(remaining, 1))  # builds the model's tables, or each thread would build its own
    if (second := next(remaining, None)) is None:
        return
    threads = threads or min(cores(), _MOST_THREADS)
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
            shards = pool.shards[first : first + _SHARDS_AT_ONCE]
            early = {}  # the output of shards that finished before their turn
            due = 0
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
    """Say whether several threads may score with the model at once, which is not required of a custom one."""
    return all(map(_is_thread_safe, model.members)) if isinstance(model, Mixture) else model.kind in KINDS
