"""What one pass over some of a pool's files finds: their counts, and their lines with the lowest ids.

An id is a hash of the text. So those lines are a uniform sample, which is the same for any sharding, and the findings
of several files add up to those of the whole pool.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rayal.pool.pool import Columns
from rayal.pool.rows import Chunk, domains_of, read_shard
from rayal.pool.shards import Shard
from rayal.stats.profile import Profile
from rayal.text.id_hashes import id_words

_LINE = pa.schema([("", pa.large_binary()), ("domain", pa.large_string()), ("id", pa.uint64())])


@dataclass(frozen=True)
class Findings:
    """The profile of some rows, and a sample of them."""

    profile: Profile
    share: float
    """The sample has each distinct line whose id lies in this lowest share of all possible ids."""
    lines: pa.Table
    """The sample's text, domain and the high word of its id."""

    @classmethod
    def merged(cls, parts: Sequence[Findings]) -> Findings:
        """Add findings up. The lines come in order of id, and one that has several domains keeps the first by name."""
        profile = Profile()
        for part in parts:
            profile.add(part.profile)
        share = min((part.share for part in parts), default=1.0)
        lines = pa.concat_tables([_LINE.empty_table(), *(part.lines for part in parts)])
        return cls(profile.in_order(), share, _distinct(lines)).cut_to(share)

    def cut_to(self, share: float) -> Findings:
        """Return merged findings with a smaller sample."""
        count = np.count_nonzero(_is_within(self.lines["id"].to_numpy(), share))
        return replace(self, share=share, lines=self.lines.slice(0, count))


def survey_shard(job: tuple[Columns, float], shard: Shard) -> Findings:
    """Count one shard's lines, and sample the given share of them."""
    columns, share = job
    profile = Profile()
    samples = []
    for chunk in read_shard(shard, columns):
        profile.add(profile_of(chunk, columns))
        samples.append(_sample_of(chunk, columns, share))
    return Findings(profile, share, pa.concat_tables([_LINE.empty_table(), *samples]))


def profile_of(chunk: Chunk, columns: Columns) -> Profile:
    """Count a chunk's lines by their length and by their domain."""
    lengths, counts = np.unique(chunk.texts.lengths, return_counts=True)
    profile = Profile(Counter(dict(zip(lengths.tolist(), counts.tolist(), strict=True))), unusable=chunk.unusable)
    if columns.domain:
        names, indices = domains_of(chunk.table, columns)
        profile.domains.update(dict(zip(names, np.bincount(indices).tolist(), strict=True)))
    return profile


def _sample_of(chunk: Chunk, columns: Columns, share: float) -> pa.Table:
    ids = id_words(chunk.utf8)[:, 0]
    is_sampled = _is_within(ids, share)
    rows = chunk.table.filter(is_sampled)
    names, indices = domains_of(rows, columns)
    domains = pa.array(names, pa.large_string()).take(indices)
    return _distinct(pa.table([rows.column(0), domains, ids[is_sampled]], schema=_LINE))


def _is_within(ids: NDArray[np.uint64], share: float) -> NDArray[np.bool_]:
    return ids <= share * 2.0**64


def _distinct(lines: pa.Table) -> pa.Table:
    """Return each line once, in order of id."""
    keys = lines.select(["id", "domain"]).combine_chunks()
    order = pc.sort_indices(keys, [("id", "ascending"), ("domain", "ascending")]).to_numpy()
    ids = keys["id"].to_numpy()[order]
    is_first = np.ones(len(ids), np.bool_)
    is_first[1:] = ids[1:] != ids[:-1]
    return lines.take(order[is_first])
