"""The scan scores every shard, keeps each one's best candidates, and merges them as they arrive."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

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

_SHOWN, _CODE_POINTS = 3, 80


_PENDING_BYTES = 32 << 20


@dataclass
class DroppedExamples:
    """The starts of a few dropped lines, by their reason and the high word of their id."""

    found: dict[str, dict[int, str]] = field(default_factory=dict)

    def add(self, reason: str, rows: pa.Table, ids: NDArray[np.uint64], dropped: NDArray[np.int64]) -> None:
        """Consider the `dropped` rows of a table. `ids` has the high word of every row's id."""
        lowest, places = np.unique(ids[dropped], return_index=True)
        texts = (rows.column(0)[row].as_py().decode() for row in dropped[places[:_SHOWN]].tolist())
        starts = [text if len(text) <= _CODE_POINTS else text[:_CODE_POINTS] + "…" for text in texts]
        self.merge(DroppedExamples({reason: dict(zip(lowest[:_SHOWN].tolist(), starts, strict=True))}))

    def merge(self, other: DroppedExamples) -> None:
        for reason, texts in other.found.items():
            self.found[reason] = dict(sorted((self.found.get(reason, {}) | texts).items())[:_SHOWN])

    def texts(self) -> dict[str, list[str]]:
        """Return the examples of each reason that has any."""
        return {reason: list(texts.values()) for reason, texts in self.found.items() if texts}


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


class Shortlist:
    """Holds the best candidates so far, with their rows of the pool."""

    def __init__(self, penalties: tuple[float, ...], depth: Depth) -> None:
        self._penalties, self._depth = penalties, depth
        self._parts: list[tuple[Candidates, pa.Table, NDArray[np.bool_]]] = []
        self._pending, self._room = 0, _PENDING_BYTES
        self._cutoffs = NO_CUTOFFS

    def add(self, candidates: Candidates, table: pa.Table, wanted: NDArray[np.bool_] | None = None) -> Candidates:
        """Consider the wanted candidates, and return those that could yet be among the best."""
        hopeful = could_survive(candidates, self._penalties, self._cutoffs)
        wanted = hopeful if wanted is None else wanted & hopeful
        candidates = candidates.compress(wanted)
        if 2 * len(candidates) < len(table):  # most of a table is not worth copying, only to be cut down again
            table, wanted = table.filter(wanted), np.ones(len(candidates), np.bool_)
        self._parts.append((candidates, table, wanted))
        self._pending += table.nbytes + candidates.nbytes
        if self._pending > self._room:
            self.best()
        return candidates

    def best(self) -> tuple[Candidates, pa.Table]:
        lists, tables, masks = zip(*self._parts, strict=True)
        candidates = np.concatenate([part.view(np.uint8) for part in lists]).view(CANDIDATE)  # or it goes by field
        rows, self._cutoffs = survivors(candidates, self._penalties, self._depth)
        table = pa.concat_tables(tables)
        kept = np.zeros(len(table), np.bool_)
        kept[np.flatnonzero(np.concatenate(masks))[rows]] = True
        # Filtering goes chunk by chunk, where taking would first join them all.
        candidates, table = candidates.take(rows), table.filter(kept).combine_chunks()
        self._parts, self._pending = [(candidates, table, np.ones(len(rows), np.bool_))], 0
        self._room = max(_PENDING_BYTES, table.nbytes // 4)  # a long list is worth sorting only for many newcomers
        return candidates, table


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


def scan(pool: Pool, job: ScanJob, runner: Runner) -> Scan:
    """Scan every shard on the runner's workers, and merge what they find."""
    best, unguarded, banded = _shortlists(job)
    dropped, examples, lengths = Counter[str](), DroppedExamples(), Profile()
    ids_by_shard = {}
    for shard, part in runner.map("scan", scan_shard, job, pool.shards, job.resources, pool.url):
        hopefuls = [best.add(part.candidates, part.rows), banded.add(*part.banded)]
        ids_by_shard[shard] = np.concatenate([candidates["high"] for candidates in hopefuls])
        unguarded.add(part.unguarded, part.unguarded_rows)
        dropped.update(part.dropped)
        examples.merge(part.examples)
        lengths.add(part.lengths)
    with runner.timing("merge"):
        found = Scan(*best.best(), *unguarded.best(), dropped, examples, lengths, banded.best(), ids_by_shard)
        candidates = np.concatenate([found.candidates, out_of_bands(found.banded[0])])
        return replace(found, candidates=candidates, rows=pa.concat_tables([found.rows, found.banded[1]]))


def scan_shard(job: ScanJob, shard: Shard) -> Scan:
    return scan_chunks(job, read_shard(shard, job.columns))


def scan_chunks(job: ScanJob, chunks: Iterable[Chunk]) -> Scan:
    """Score and guard each line, and keep the best."""
    best, unguarded, banded = _shortlists(job)
    counts, examples, lengths = Counter[str](), DroppedExamples(), Profile()
    groups = {domain: group for group, domain in enumerate(job.quota_domains)}
    for chunk in chunks:
        ids = id_words(chunk.utf8)
        lines, found = Lines(chunk.texts, ids), np.zeros(len(ids), CANDIDATE)
        found["high"], found["low"], found["size"] = ids[:, 0], ids[:, 1], chunk.texts.lengths
        found["tie"], found["key"] = tie_breaks(chunk.table), ids[:, 0]
        found["base"], found["slope"] = job.strategy.rank(chunk.texts, ids)
        passed, dropped = apply_guards(job.guards, lines)

        if job.unguarded_depth:
            unguarded.add(found.copy(), chunk.table, ~dropped[Known.reason])
        if job.drop_copies:
            found["key"] = lines.folded_keys
        if job.quota_domains:
            names, indices = domains_of(chunk.table, job.columns)
            found["group"] = np.array([groups.get(name, -1) for name in names], np.int32)[indices]
            passed &= found["group"] >= 0
        best.add(found, chunk.table, passed)
        counts.update({reason: int(mask.sum()) for reason, mask in dropped.items()})
        if job.band_shares:
            banded.add(in_bands(found), chunk.table, passed)
        for reason, mask in dropped.items():
            examples.add(reason, chunk.table, ids[:, 0], np.flatnonzero(mask))
        sizes, times = np.unique(found["size"][found["group"] >= 0], return_counts=True)
        lengths.lengths.update(dict(zip(sizes.tolist(), times.tolist(), strict=True)))
    return Scan(*best.best(), *unguarded.best(), counts, examples, lengths, banded.best())


def warm_up() -> None:
    """Load the kernels and build the tables that any scan needs, which takes a new process a second or two."""
    chunk = usable(pa.table({"": pa.array([b"a line"], pa.large_binary())}))
    CopyOfKnown(Fingerprints.of(["another"])).drops(Lines(chunk.texts, id_words(chunk.utf8)))


def no_rows(columns: Columns) -> pa.Table:
    """Return an empty table with the columns of a chunk."""
    return pa.schema([("", pa.large_binary()), *columns.others]).empty_table()


def _shortlists(job: ScanJob) -> tuple[Shortlist, Shortlist, Shortlist]:
    banded = Shortlist((BAND_PENALTY,), job.band_depths or 0)
    lists = Shortlist(job.penalties, job.depth), Shortlist((1.0,), job.unguarded_depth), banded
    for shortlist in lists:
        shortlist.add(np.zeros(0, CANDIDATE), no_rows(job.columns))
    return lists


def tie_breaks(table: pa.Table) -> NDArray[np.uint64]:
    """Hash each row's other columns, so that of equal texts the same row wins in any order."""
    ties = np.zeros(len(table), np.uint64)
    for column in table.columns[1:]:
        hashes = id_words(utf8_of(pc.fill_null(as_text(column), "\0")))
        ties = scramble(ties + hashes[:, 0])
    return ties
