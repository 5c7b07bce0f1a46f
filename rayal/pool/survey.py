"""The survey is a first, cheap pass over the pool. It informs the guards, and finds damage before any training."""

import logging
from collections import Counter, deque

import numpy as np

from rayal.errors import InputError
from rayal.execution.runner import Runner
from rayal.pool.pool import Columns, CorruptFileError, Pool
from rayal.pool.rows import Chunk, domains_of, read_shard
from rayal.pool.shards import Shard, unsliced
from rayal.stats.profile import Profile, SampledLine
from rayal.text.folding import folded_keys
from rayal.text.hashing import id_words
from rayal.wording import many

log = logging.getLogger(__name__)

MAX_DOMAINS = 10_000
_SAMPLE_LINES, _SAMPLE_CODE_POINTS = 10_000, 300


def surveyed(pool: Pool, runner: Runner, skip_corrupt: bool = False) -> tuple[Pool, Profile]:
    """Return the pool as it will be scanned, and its profile."""
    pool = _without_corrupt_files(pool, runner) if skip_corrupt else pool
    return pool, _profile(pool, runner)


def _without_corrupt_files(pool: Pool, runner: Runner) -> Pool:
    """Read every column once. A file with any damage is left out whole, whatever the shards."""
    found = runner.map("check", corrupt_files, pool.columns, unsliced(pool.shards), reads=pool.url)
    pool = pool.without({url for _, urls in found for url in urls})
    for url in pool.skipped:
        log.warning("%s is damaged, and is left out", url)
    return pool


def corrupt_files(columns: Columns, shard: Shard) -> list[str]:
    """Return the URLs of the shard's files that cannot be read to the end."""
    found = []
    for file_part in shard:
        try:
            deque(read_shard((file_part,), columns), maxlen=0)
        except CorruptFileError:
            found.append(file_part.file.url)
    return found


def _profile(pool: Pool, runner: Runner) -> Profile:
    columns = pool.columns.domain_only()
    profile, share = Profile(), _SAMPLE_LINES / max(pool.rows, 1)
    for _, part in runner.map("survey", survey_shard, (columns, share), unsliced(pool.shards), reads=pool.url):
        profile.add(part)
        if len(profile.domains) > MAX_DOMAINS:
            raise InputError(
                f"{pool.url}: column {columns.domain!r} has more than {MAX_DOMAINS:,} values, too many for domains. "
                "Name a coarser one with --domain-column."
            )
    log.info("The pool has %s, %s code points", many(profile.lines, "sentence"), f"{profile.code_points:,}")
    if profile.unusable:
        counts = ", ".join(f"{count:,} {reason}" for reason, count in sorted(profile.unusable.items()))
        log.info("Rows with no sentence to label: %s", counts)
    return profile.in_order()


def survey_shard(job: tuple[Columns, float], shard: Shard) -> Profile:
    """Count one shard's lines, and sample the given share of them."""
    (columns, share), profile = job, Profile()
    for chunk in read_shard(shard, columns):
        profile.add(survey_chunk(chunk, columns))
        profile.sample += _sample(chunk, share)
    return profile


def _sample(chunk: Chunk, share: float) -> list[SampledLine]:
    ids = id_words(chunk.utf8)
    rows = np.flatnonzero(ids[:, 1] <= share * 2.0**64)
    rows = rows[np.unique(ids[rows, 0], return_index=True)[1]]
    starts = [text.decode()[:_SAMPLE_CODE_POINTS] for text in chunk.table.column(0).take(rows).to_pylist()]
    return list(map(SampledLine, ids[rows, 0].tolist(), folded_keys(chunk.texts.take(rows)).tolist(), starts))


def survey_chunk(chunk: Chunk, columns: Columns) -> Profile:
    lengths, counts = np.unique(chunk.texts.lengths, return_counts=True)
    profile = Profile(Counter(dict(zip(lengths.tolist(), counts.tolist(), strict=True))), unusable=chunk.unusable)
    if columns.domain:
        names, indices = domains_of(chunk.table, columns)
        profile.domains.update(dict(zip(names, np.bincount(indices).tolist(), strict=True)))
    return profile
