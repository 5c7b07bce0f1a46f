"""Segment a pool into a folder of Parquet files, each of which a worker writes from one shard."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple, TypedDict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rayal import __version__
from rayal.execution.executor import Compute
from rayal.execution.runner import running
from rayal.execution.startup import bytes_in, suited
from rayal.messages.wording import many
from rayal.models.kinds import for_scanning
from rayal.models.model import Model
from rayal.models.segmenter import Segmenter
from rayal.models.tokens import breaks_of
from rayal.pool.pool import Columns, Pool, same_name
from rayal.pool.rows import read_part, utf8_of
from rayal.pool.shards import Shard
from rayal.pool.writer import parquet_of
from rayal.storage import files
from rayal.storage.values import cache_key
from rayal.storage.workshop import workshop_for
from rayal.text.packed import decode
from rayal.text.rules import Rules
from rayal.text.sentence import MAX_CODE_POINTS

log = logging.getLogger(__name__)

_TOKENS = "tokens"
_SUCCESS = "_SUCCESS"


class SegmentedPool(TypedDict):
    """What `rayal segment --out` wrote. `bad_rows` counts those whose `tokens` are null, by the reason."""

    out: str
    files: int
    rows: int
    tokens: int
    bad_rows: dict[str, int]


@dataclass(frozen=True)
class _Job:
    model: Model
    dictionary: Sequence[Sequence[str]]
    built_in_rules: Sequence[str]
    columns: Columns
    text_column: str

    @cached_property
    def rules(self) -> Rules:
        return Rules(self.dictionary, self.built_in_rules)


class _Written(NamedTuple):
    rows: int
    tokens: int
    bad_rows: Counter[str]


def segment_to_parquet(
    segmenter: Segmenter, pool: Pool, text_column: str, out: str, compute: Compute | None
) -> SegmentedPool:
    """Write every row of the pool, in order, with its tokens. The same call resumes one that was cut short."""
    model, resources = for_scanning(segmenter.model, "cpu")
    job = _Job(model, segmenter.rules.dictionary, segmenter.rules.built_in, pool.columns, text_column)
    shards = pool.shards or ((),)  # an empty pool still gives a file that has the columns
    digits = max(len(str(len(shards))), 5)
    names = [f"part-{number:0{digits}}.parquet" for number in range(len(shards))]
    job_key = cache_key((__version__, files.absolute(out), job, shards))
    compute = suited(compute, bytes_in(pool.url), 0, {"model": segmenter.model.kind})
    with workshop_for(out, job_key, "Name a new folder") as workshop, running(compute, workshop.cache) as runner:
        runner.check_visible(pool.url)
        tasks = list(zip(shards, map(workshop.made, names), strict=True))
        written = [
            shard_result for _, shard_result in runner.map("segment", write_shard, job, tasks, resources, workshop.url)
        ]
        pool.check_unchanged()
        files.write(workshop.made(_SUCCESS), b"")
        workshop.deliver([*names, _SUCCESS])
    bad_rows = sum((shard_result.bad_rows for shard_result in written), Counter[str]())
    for reason, count in sorted(bad_rows.items()):
        log.warning("%s %s, and so left with null tokens", many(count, "row", "is"), reason.replace("_", " "))
    return SegmentedPool(
        out=out,
        files=len(names),
        rows=sum(shard_result.rows for shard_result in written),
        tokens=sum(shard_result.tokens for shard_result in written),
        bad_rows=dict(bad_rows),
    )


def write_shard(job: _Job, task: tuple[Shard, str]) -> _Written:
    """Segment one shard, and write it to the URL."""
    shard, url = task
    bad_rows = Counter[str]()
    no_rows = pa.schema([("", pa.large_binary()), *job.columns.others]).empty_table()
    runs = (table for part in shard for table in read_part(part, job.columns))
    table = pa.concat_tables([_with_tokens(job, rows, bad_rows) for rows in chain([no_rows], runs)])
    files.write(url, parquet_of(table))
    tokens = sum(len(lists.flatten()) for lists in table[_TOKENS].chunks)
    return _Written(len(table), tokens, +bad_rows)


def _with_tokens(job: _Job, rows: pa.Table, bad_rows: Counter[str]) -> pa.Table:
    """Return the rows under the names that the user knows, with their tokens last."""
    raw_texts = rows.column(0).combine_chunks()
    decoded, is_undecoded = decode(utf8_of(pa.chunked_array([raw_texts])))
    is_too_long = decoded.lengths > MAX_CODE_POINTS
    bad_rows.update(not_utf8=int(is_undecoded.sum()), too_long=int(is_too_long.sum()))
    texts = pc.if_else(is_undecoded, None, raw_texts).cast(pa.large_string())
    is_good = ~(is_undecoded | is_too_long | raw_texts.is_null().to_numpy(zero_copy_only=False))
    good_texts = decoded if is_good.all() else decoded.take(np.flatnonzero(is_good))
    breaks = breaks_of(good_texts, job.model.logits(good_texts), job.rules)
    tokens = _token_lists(texts.filter(is_good), good_texts.offsets, breaks)
    places = pa.array(np.cumsum(is_good) - 1, mask=~is_good)

    columns = {job.text_column: texts.cast(pa.string())}
    for name, column in zip(rows.column_names[1:], rows.columns[1:], strict=True):
        free_name = name
        while same_name(free_name) in (_TOKENS, *map(same_name, columns)):
            free_name = f"pool_{free_name}"
        columns[free_name] = column.cast(pa.string()) if column.type == pa.large_string() else column
    return pa.table(columns | {_TOKENS: tokens.take(places)})


def _token_lists(texts: pa.Array, offsets: NDArray[np.int64], breaks: NDArray[np.bool_]) -> pa.Array:
    """Return each text's tokens. They share the texts' bytes, so no string is made."""
    utf8 = utf8_of(pa.chunked_array([texts]))
    data = utf8.data[utf8.offsets[0] : utf8.offsets[-1]]
    code_point_starts = np.flatnonzero(data & 0xC0 != 0x80)
    starts_token = np.ones(len(breaks) + 1, np.bool_)
    starts_token[1:] = breaks
    starts_token[offsets] = True
    token_starts = np.flatnonzero(starts_token)
    byte_offsets = np.append(code_point_starts, len(data))[token_starts].astype(np.int32)
    tokens = pa.StringArray.from_buffers(len(token_starts) - 1, pa.py_buffer(byte_offsets), pa.py_buffer(data))
    return pa.ListArray.from_arrays(np.searchsorted(token_starts, offsets).astype(np.int32), tokens)
