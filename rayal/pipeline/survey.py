"""A first, cheap pass over the pool: its lengths set the guards, and a damaged file shows before any training."""

import logging
from collections import Counter

import numpy as np

from rayal.errors import InputError
from rayal.pipeline.runner import Runner
from rayal.stats.profile import Profile
from rayal.storage.pool import Columns, Pool, Shard
from rayal.storage.rows import Chunk, domains_of, read_shard

log = logging.getLogger(__name__)

MAX_DOMAINS = 10_000


def survey(pool: Pool, runner: Runner) -> Profile:
    columns = pool.columns.domain_only()
    profile = Profile()
    for _, part in runner.map("survey", survey_shard, columns, pool.shards):
        profile.add(part)
        if len(profile.domains) > MAX_DOMAINS:
            raise InputError(
                f"{pool.url}: column {columns.domain!r} has more than {MAX_DOMAINS:,} values, too many for domains. "
                "Name a coarser one with --domain-column."
            )
    log.info("The pool has %s sentences, %s code points", f"{profile.lines:,}", f"{profile.code_points:,}")
    if profile.unusable:
        counts = ", ".join(f"{count:,} {reason}" for reason, count in sorted(profile.unusable.items()))
        log.info("Rows with no sentence to label: %s", counts)
    return profile


def survey_shard(columns: Columns, shard: Shard) -> Profile:
    profile = Profile()
    for chunk in read_shard(shard, columns):
        profile.add(survey_chunk(chunk, columns))
    return profile


def survey_chunk(chunk: Chunk, columns: Columns) -> Profile:
    lengths, counts = np.unique(chunk.texts.lengths, return_counts=True)
    profile = Profile(Counter(dict(zip(lengths.tolist(), counts.tolist(), strict=True))), unusable=chunk.unusable)
    if columns.domain:
        names, indices = domains_of(chunk.table, columns)
        profile.domains.update(dict(zip(names, np.bincount(indices).tolist(), strict=True)))
    return profile
