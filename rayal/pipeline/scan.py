"""Score every shard, keep each one's best candidates, and merge them as they arrive."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rayal.execution.runner import Runner
from rayal.pipeline.strategies import Strategy
from rayal.pool.pool import Columns, Pool
from rayal.pool.rows import as_text, domains_of, read_shard, usable, utf8_of
from rayal.pool.shards import Shard
from rayal.selection.screen import PASSED, REASONS, Screen
from rayal.selection.shortlist import CANDIDATE, Candidates, Cutoffs, could_survive, survivors
from rayal.text.fingerprints import Fingerprints
from rayal.text.hashing import id_words, scramble

_PENDING_BYTES = 32 << 20


@dataclass(frozen=True)
class Plan:
    columns: Columns
    strategy: Strategy
    screen: Screen
    penalties: tuple[float, ...]
    depth: int
    quota_domains: tuple[str, ...] = ()
    """The domains that each get a shortlist of their own. If there are any, the others get none."""
    resources: dict[str, float] = field(default_factory=dict)
    literal_depth: int = 0
    """How many lines to keep by the paper's formula (no guards, a penalty of 1), to show beside the batch."""


class Shortlist:
    """The best candidates so far, with their rows of the pool."""

    def __init__(self, penalties: tuple[float, ...], depth: int) -> None:
        self._penalties, self._depth = penalties, depth
        self._parts: list[tuple[Candidates, pa.Table, NDArray[np.bool_]]] = []
        self._pending, self._room = 0, _PENDING_BYTES
        self._cutoffs: Cutoffs = {}

    def add(self, candidates: Candidates, table: pa.Table, wanted: NDArray[np.bool_] | None = None) -> None:
        wanted = np.ones(len(candidates), np.bool_) if wanted is None else wanted
        if self._cutoffs:
            wanted = wanted & could_survive(candidates, self._penalties, self._cutoffs)
        candidates = candidates.compress(wanted)
        if 2 * len(candidates) < len(table):  # most of a table is not worth copying, only to be cut down again
            table, wanted = table.filter(wanted), np.ones(len(candidates), np.bool_)
        self._parts.append((candidates, table, wanted))
        self._pending += table.nbytes + candidates.nbytes
        if self._pending > self._room:
            self.best()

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


@dataclass
class Scan:
    """What a shard, or the whole pool, came to."""

    lists: dict[str, tuple[Candidates, pa.Table]] = field(default_factory=dict)
    """Under "batch" and "literal"."""
    counts: Counter[str] = field(default_factory=Counter)
    """Lines by the reason against them, and the "passed" with their "passed_code_points"."""


def scan(pool: Pool, plan: Plan, runner: Runner) -> Scan:
    lists, counts = _shortlists(plan), Counter[str]()
    for _, part in runner.map("scan", scan_shard, plan, pool.shards, plan.resources, pool.url):
        counts.update(part.counts)
        for name, best in part.lists.items():
            lists[name].add(*best)
    with runner.timing("merge"):
        return Scan({name: shortlist.best() for name, shortlist in lists.items()}, counts)


def scan_shard(plan: Plan, shard: Shard) -> Scan:
    lists, counts = _shortlists(plan), Counter[str]()
    groups = {domain: group for group, domain in enumerate(plan.quota_domains)}
    for chunk in read_shard(shard, plan.columns):
        ids = id_words(chunk.utf8)
        found = np.zeros(len(ids), CANDIDATE)
        found["high"], found["low"], found["size"] = ids[:, 0], ids[:, 1], chunk.texts.lengths
        found["tie"] = _tie_breaks(chunk.table)
        found["base"], found["slope"] = plan.strategy.rank(chunk.texts, ids)
        reasons, found["key"] = plan.screen.apply(chunk.texts, ids)

        passed = reasons == PASSED
        if plan.literal_depth:
            literal = found.copy()
            literal["key"] = literal["high"]
            lists["literal"].add(literal, chunk.table, reasons != REASONS.index("known"))
        if plan.quota_domains:
            names, indices = domains_of(chunk.table, plan.columns)
            found["group"] = np.array([groups.get(name, -1) for name in names], np.int32)[indices]
            passed &= found["group"] >= 0
        lists["batch"].add(found, chunk.table, passed)
        counts.update(dict(zip(REASONS, np.bincount(reasons).tolist(), strict=False)))
        counts["passed"] += int(passed.sum())
        counts["passed_code_points"] += int(found["size"][passed].sum())
    return Scan({name: shortlist.best() for name, shortlist in lists.items()}, counts)


def warm_up() -> None:
    """Load the kernels and build the tables that any scan needs, which takes a new process a second or two."""
    chunk = usable(pa.table({"": pa.array([b"a line"], pa.large_binary())}))
    Screen(Fingerprints.of(["another"]), fold=True).apply(chunk.texts, id_words(chunk.utf8))


def _shortlists(plan: Plan) -> dict[str, Shortlist]:
    lists = {"batch": Shortlist(plan.penalties, plan.depth)}
    if plan.literal_depth:
        lists["literal"] = Shortlist((1.0,), plan.literal_depth)
    empty = pa.schema([("", pa.large_binary()), *plan.columns.others]).empty_table()
    for shortlist in lists.values():
        shortlist.add(np.zeros(0, CANDIDATE), empty)
    return lists


def _tie_breaks(table: pa.Table) -> NDArray[np.uint64]:
    """A hash of each row's other columns, so that of equal texts the same row wins in any order."""
    ties = np.zeros(len(table), np.uint64)
    for column in table.columns[1:]:
        hashes = id_words(utf8_of(pc.fill_null(as_text(column), "\0")))
        ties = scramble(ties + hashes[:, 0])
    return ties
