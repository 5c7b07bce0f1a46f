"""The scan scores every shard, keeps each one's best candidates, and merges them as they arrive.

A *candidate* is a line's id, length and score, without its text. The length penalty is not yet known during the scan,
so a shortlist keeps the best candidates under every penalty that the pick may choose.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rayal.execution.runner import Runner
from rayal.pool.pool import Columns, Pool
from rayal.pool.rows import Chunk, as_text, domains_of, read_shard, usable, utf8_of
from rayal.pool.shards import Shard
from rayal.selection.guards.base import Guard, Lines
from rayal.selection.guards.built_in import CopyOfKnown, Known
from rayal.selection.guards.chain import apply_guards
from rayal.selection.lengths import BAND_PENALTY, in_bands, out_of_bands
from rayal.selection.shortlist import CANDIDATE, NO_CUTOFFS, Candidates, Depth, could_survive, survivors
from rayal.selection.strategies.base import Strategy
from rayal.stats.profile import Profile
from rayal.text.fingerprints import Fingerprints
from rayal.text.id_hashes import id_words, scramble
from rayal.text.packed import Packed, decode

_EXAMPLES_A_REASON, _EXAMPLE_LENGTH = 3, 80
_NO_GROUP = -1  # a line of a domain that the quota leaves out
_PENDING_BYTES = 32 << 20
"""A shortlist lets this much pile up before it sorts out the best."""


@dataclass
class DroppedExamples:
    """The starts of a few dropped lines for each reason. They have the lowest ids, so every run shows the same."""

    by_reason: dict[str, dict[int, str]] = field(default_factory=dict)
    """Each reason's examples, under the high words of their ids."""

    def add(self, reason: str, rows: pa.Table, ids: NDArray[np.uint64], dropped: NDArray[np.int64]) -> None:
        """Consider the `dropped` rows of a table. `ids` has the high word of every row's id."""
        _, in_order_of_id = np.unique(ids[dropped], return_index=True)
        lowest_rows = dropped[in_order_of_id[:_EXAMPLES_A_REASON]].tolist()
        self._keep(reason, {int(ids[row]): _start_of(rows.column(0)[row].as_py().decode()) for row in lowest_rows})

    def merge(self, other: DroppedExamples) -> None:
        for reason, examples in other.by_reason.items():
            self._keep(reason, examples)

    def texts(self) -> dict[str, list[str]]:
        """Return the examples of each reason that has any."""
        return {reason: list(examples.values()) for reason, examples in self.by_reason.items() if examples}

    def _keep(self, reason: str, examples: dict[int, str]) -> None:
        merged = self.by_reason.get(reason, {}) | examples
        self.by_reason[reason] = dict(sorted(merged.items())[:_EXAMPLES_A_REASON])


def _start_of(text: str) -> str:
    return text if len(text) <= _EXAMPLE_LENGTH else text[:_EXAMPLE_LENGTH] + "…"


@dataclass(frozen=True)
class ScanJob:
    """What every task of a scan is sent."""

    columns: Columns
    strategy: Strategy
    guards: tuple[Guard, ...]
    drop_copies: bool
    """Whether lines with the same folded key count as one."""
    penalties: tuple[float, ...]
    depth: int
    """How many candidates to keep for each length penalty and each quota domain."""
    quota_domains: tuple[str, ...]
    """The domains that each get a shortlist of their own. If there are any, the others get none."""
    resources: dict[str, float]
    unguarded_depth: int
    """How many lines to keep by the paper's formula (no guards, a penalty of 1), to show beside the batch."""
    band_shares: tuple[float, ...] = ()
    """If there are any, each band of lengths also gets a shortlist, of this share of `depth`."""

    @property
    def band_depths(self) -> tuple[int, ...]:
        return tuple(math.ceil(share * self.depth) for share in self.band_shares)


class _Part(NamedTuple):
    """Some candidates of a shortlist, and the table that holds their rows."""

    candidates: Candidates
    table: pa.Table
    is_candidate: NDArray[np.bool_]
    """Which of the table's rows the candidates stand for, in order."""


class Shortlist:
    """Holds the best candidates so far, with their rows of the pool."""

    def __init__(self, penalties: tuple[float, ...], depth: Depth) -> None:
        self._penalties = penalties
        self._depth = depth
        self._parts: list[_Part] = []
        self._pending_bytes = 0
        self._most_pending_bytes = _PENDING_BYTES
        self._cutoffs = NO_CUTOFFS

    def add(self, candidates: Candidates, table: pa.Table, wanted: NDArray[np.bool_] | None = None) -> Candidates:
        """Consider the wanted candidates, and return those that could yet be among the best."""
        is_hopeful = could_survive(candidates, self._penalties, self._cutoffs)
        if wanted is not None:
            is_hopeful = is_hopeful & wanted
        hopefuls = candidates.compress(is_hopeful)
        if 2 * len(hopefuls) < len(table):  # most of a table is not worth copying, only to be cut down again
            table = table.filter(is_hopeful)
            is_hopeful = np.ones(len(hopefuls), np.bool_)
        self._parts.append(_Part(hopefuls, table, is_hopeful))
        self._pending_bytes += table.nbytes + hopefuls.nbytes
        if self._pending_bytes > self._most_pending_bytes:
            self.best()
        return hopefuls

    def best(self) -> tuple[Candidates, pa.Table]:
        """Let go of all but the best candidates, and return those with their rows."""
        # Records are joined as bytes, since numpy would otherwise copy them field by field.
        candidates = np.concatenate([part.candidates.view(np.uint8) for part in self._parts]).view(CANDIDATE)
        best_places, self._cutoffs = survivors(candidates, self._penalties, self._depth)
        best_candidates = candidates.take(best_places)

        table = pa.concat_tables([part.table for part in self._parts])
        row_of_candidate = np.flatnonzero(np.concatenate([part.is_candidate for part in self._parts]))
        is_kept = np.zeros(len(table), np.bool_)
        is_kept[row_of_candidate[best_places]] = True
        # Filtering goes chunk by chunk, where taking would first join them all.
        best_rows = table.filter(is_kept).combine_chunks()

        self._parts = [_Part(best_candidates, best_rows, np.ones(len(best_places), np.bool_))]
        self._pending_bytes = 0
        # A long list is worth sorting again only for many newcomers.
        self._most_pending_bytes = max(_PENDING_BYTES, best_rows.nbytes // 4)
        return best_candidates, best_rows


@dataclass(frozen=True)
class Scan:
    """What the scan of one shard, or of the whole pool, found."""

    candidates: Candidates
    rows: pa.Table
    """The candidates' rows of the pool."""
    unguarded: Candidates
    """The lines that the paper's formula would select."""
    unguarded_rows: pa.Table
    dropped: Counter[str]
    """The number of lines that were dropped for each reason."""
    examples: DroppedExamples
    lengths: Profile
    """The lengths of all the lines, dropped or not, but for those of a domain that a quota leaves out."""
    banded: tuple[Candidates, pa.Table]
    """The best of each band of lengths, and their rows. In the whole pool's scan, `candidates` has them too."""
    ids_by_shard: dict[int, NDArray[np.uint64]] = field(default_factory=dict)
    """The whole pool's scan lists here the high word of each candidate's id, under every shard that holds it."""

    def texts(self) -> Packed:
        """Decode the candidates' texts."""
        return decode(utf8_of(self.rows.column(0)))[0]


class _Gatherer:
    """Gathers a `Scan`, from the chunks of one shard or from the scans of all the shards."""

    def __init__(self, job: ScanJob) -> None:
        self._job = job
        self._best = Shortlist(job.penalties, job.depth)
        self._unguarded = Shortlist((1.0,), job.unguarded_depth)
        self._banded = Shortlist((BAND_PENALTY,), job.band_depths or 0)
        for shortlist in (self._best, self._unguarded, self._banded):  # so that an empty one still has its columns
            shortlist.add(np.zeros(0, CANDIDATE), no_rows(job.columns))
        self._dropped = Counter[str]()
        self._examples = DroppedExamples()
        self._lengths = Profile()
        self._group_of_domain = {domain: group for group, domain in enumerate(job.quota_domains)}

    def add_chunk(self, chunk: Chunk) -> None:
        """Score and guard each line, and offer those that pass to the shortlists."""
        job = self._job
        ids = id_words(chunk.utf8)
        lines = Lines(chunk.texts, ids)
        candidates = _candidates_of(chunk, ids, job.strategy)
        passed, dropped = apply_guards(job.guards, lines)
        if job.unguarded_depth:  # before the copies are merged and the quotas applied, as the paper has neither
            self._unguarded.add(candidates.copy(), chunk.table, ~dropped[Known.reason])
        if job.drop_copies:
            candidates["key"] = lines.folded_keys
        if job.quota_domains:
            candidates["group"] = self._groups_of(chunk)
            passed &= candidates["group"] != _NO_GROUP
        self._best.add(candidates, chunk.table, passed)
        if job.band_shares:
            self._banded.add(in_bands(candidates), chunk.table, passed)
        for reason, is_dropped in dropped.items():
            self._dropped[reason] += int(is_dropped.sum())
            self._examples.add(reason, chunk.table, ids[:, 0], np.flatnonzero(is_dropped))
        sizes, counts = np.unique(candidates["size"][candidates["group"] != _NO_GROUP], return_counts=True)
        self._lengths.lengths.update(dict(zip(sizes.tolist(), counts.tolist(), strict=True)))

    def add_scan(self, part: Scan) -> NDArray[np.uint64]:
        """Merge in one shard's scan. Return the high words of the ids of its candidates that may reach the batch."""
        hopefuls = self._best.add(part.candidates, part.rows)
        banded_hopefuls = self._banded.add(*part.banded)
        self._unguarded.add(part.unguarded, part.unguarded_rows)
        self._dropped.update(part.dropped)
        self._examples.merge(part.examples)
        self._lengths.add(part.lengths)
        return np.concatenate([hopefuls["high"], banded_hopefuls["high"]])

    def result(self) -> Scan:
        candidates, rows = self._best.best()
        unguarded, unguarded_rows = self._unguarded.best()
        banded = self._banded.best()
        return Scan(candidates, rows, unguarded, unguarded_rows, self._dropped, self._examples, self._lengths, banded)

    def _groups_of(self, chunk: Chunk) -> NDArray[np.int32]:
        """Return each line's place among the quota's domains."""
        names, indices = domains_of(chunk.table, self._job.columns)
        return np.array([self._group_of_domain.get(name, _NO_GROUP) for name in names], np.int32)[indices]


def _candidates_of(chunk: Chunk, ids: NDArray[np.uint64], strategy: Strategy) -> Candidates:
    """Score a chunk's lines. Until copies are merged, a line's key is its id."""
    candidates = np.zeros(len(ids), CANDIDATE)
    candidates["high"] = candidates["key"] = ids[:, 0]
    candidates["low"] = ids[:, 1]
    candidates["size"] = chunk.texts.lengths
    candidates["tie"] = tie_breaks(chunk.table)
    candidates["base"], candidates["slope"] = strategy.rank(chunk.texts, ids)
    return candidates


def scan(pool: Pool, job: ScanJob, runner: Runner) -> Scan:
    """Scan every shard on the runner's workers, and merge what they find."""
    gatherer = _Gatherer(job)
    ids_by_shard = {}
    for shard, part in runner.map("scan", scan_shard, job, pool.shards, job.resources, pool.url):
        ids_by_shard[shard] = gatherer.add_scan(part)
    with runner.timing("merge"):
        merged = gatherer.result()
        banded_candidates, banded_rows = merged.banded
        candidates = np.concatenate([merged.candidates, out_of_bands(banded_candidates)])
        rows = pa.concat_tables([merged.rows, banded_rows])
        return replace(merged, candidates=candidates, rows=rows, ids_by_shard=ids_by_shard)


def scan_shard(job: ScanJob, shard: Shard) -> Scan:
    """The task that scans one shard."""
    return scan_chunks(job, read_shard(shard, job.columns))


def scan_chunks(job: ScanJob, chunks: Iterable[Chunk]) -> Scan:
    """Score and guard each line, and keep the best."""
    gatherer = _Gatherer(job)
    for chunk in chunks:
        gatherer.add_chunk(chunk)
    return gatherer.result()


def warm_up() -> None:
    """Load the kernels and build the tables that any scan needs, which takes a new process a second or two."""
    chunk = usable(pa.table({"": pa.array([b"a line"], pa.large_binary())}))
    CopyOfKnown(Fingerprints.of(["another"])).drops(Lines(chunk.texts, id_words(chunk.utf8)))


def no_rows(columns: Columns) -> pa.Table:
    """Return an empty table with the columns of a chunk."""
    return pa.schema([("", pa.large_binary()), *columns.others]).empty_table()


def tie_breaks(table: pa.Table) -> NDArray[np.uint64]:
    """Hash each row's other columns, so that of equal texts the same row wins in any order."""
    ties = np.zeros(len(table), np.uint64)
    for column in table.columns[1:]:
        hashes = id_words(utf8_of(pc.fill_null(as_text(column), "\0")))
        ties = scramble(ties + hashes[:, 0])
    return ties
