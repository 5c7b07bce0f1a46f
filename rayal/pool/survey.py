"""The survey learns, in one pass, all that rayal needs to know of a pool and that depends on no label.

It counts what the pool holds, and keeps a uniform sample, from which a campaign takes its random rows and learns. It
reads only the text and the domain, and so also finds damage before any training.

A cache keeps the findings with the list of the files that were read. A later survey reads only the files that have
been added since. If a file has changed or gone, all are read again, since its share of the counts is not kept.
"""

from __future__ import annotations

import logging
from collections import deque
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rayal.errors import InputError
from rayal.execution.runner import Runner
from rayal.messages.advice import Setting
from rayal.messages.wording import many
from rayal.pool.context_counts import count_contexts
from rayal.pool.findings import Findings, survey_shard
from rayal.pool.pool import Columns, CorruptFileError, Pool
from rayal.pool.rows import read_shard, utf8_of
from rayal.pool.shards import PoolFile, Shard, unsliced
from rayal.stats.profile import Profile, SampledLine
from rayal.text.folded_keys import folded_keys
from rayal.text.packed import decode

log = logging.getLogger(__name__)

MAX_DOMAINS = 10_000
SAMPLE_CODE_POINTS = 25_000_000
"""Contexts are counted in a sample of this size."""
_HEAD_LINES, _START_CODE_POINTS = 10_000, 300
_MOST_BYTES_A_CODE_POINT = _BYTES_OF_A_LENGTH = 4
_MOST_PARTS = 1000  # that the driver holds before it merges them


class Record(NamedTuple):
    """Findings as a cache keeps them, with the files that they are of."""

    files: tuple[PoolFile, ...]
    findings: Findings


class Survey:
    """What a pool holds.

    Its *head* is the ten thousand or so lines with the lowest ids, which every run has at hand. Its *sample* is a
    larger share of the same kind, which is loaded only when it is needed.
    """

    def __init__(
        self, pool: Pool, runner: Runner, code_points: int = 0, skip_corrupt: bool = False, is_quiet: bool = False
    ) -> None:
        """Survey the pool. If it has to be read, that pass also gathers a sample of so many code points.

        A quiet survey logs the pool's size only as a detail.
        """
        self.pool = _without_corrupt_files(pool, runner) if skip_corrupt else pool
        self._runner = runner
        self._sample: Findings | None = None
        record = self._stored("head")
        if record and record.files == self.pool.files:
            self._head = record.findings
        elif code_points:
            self._head = self._cut(self._sample_of(code_points), 0)
            self._store("head", self._head, runner)
        else:
            self._head = self._up_to_date("head", record, 0)
        _report(self._head.profile, logging.DEBUG if is_quiet else logging.INFO)

    @cached_property
    def profile(self) -> Profile:
        """The counts of the whole pool, with the start of each line of the head."""
        lines = self._head.lines
        keys = folded_keys(decode(utf8_of(lines.column(0)))[0])
        starts = [text.decode()[:_START_CODE_POINTS] for text in lines.column(0).to_pylist()]
        sample = list(map(SampledLine, lines["id"].to_pylist(), keys.tolist(), starts))
        return replace(self._head.profile, sample=sample)

    @property
    def head(self) -> Findings:
        return self._head

    def sample(self, code_points: int) -> Findings:
        """Return a sample of about so many code points, or the whole pool if it has no more."""
        sample = self._sample_of(code_points)
        return sample.cut_to(_share_for(code_points, sample.profile.code_points))

    @cached_property
    def context_counts(self) -> NDArray[np.uint32]:
        """Each context's count in the sample is at its hash, modulo the length of this array."""
        table = self._runner.stored("contexts", self.pool.files)
        if table is None:
            lines = self.sample(SAMPLE_CODE_POINTS).lines
            with self._runner.timing("count"):
                table = pa.table({"count": count_contexts(lines.column(0), self.profile.code_points)})
            self._runner.store("contexts", self.pool.files, table)
        return table["count"].to_numpy()

    @property
    def counted_share(self) -> float:
        """The share of the pool in which contexts are counted."""
        return _share_for(SAMPLE_CODE_POINTS, self.profile.code_points)

    def hand_over(self, runner: Runner) -> None:
        """Keep the findings in another runner's cache too."""
        self._store("head", self._head, runner)
        if self._sample:
            self._store("sample", self._sample, runner)

    def _sample_of(self, code_points: int) -> Findings:
        if self._sample is None or not self._suffices(self._sample, code_points):
            self._sample = self._up_to_date("sample", self._stored("sample"), code_points)
        return self._sample

    def _stored(self, name: str) -> Record | None:
        """Return the stored findings, unless a file of theirs has changed or gone."""
        record = self._runner.stored(name, self.pool.columns.domain)
        return record if record and set(record.files) <= set(self.pool.files) else None

    def _store(self, name: str, findings: Findings, runner: Runner) -> None:
        runner.store(name, self.pool.columns.domain, Record(self.pool.files, findings))

    def _up_to_date(self, name: str, record: Record | None, code_points: int) -> Findings:
        """Return the whole pool's findings, and store them. Only the files that the record lacks are read."""
        if record and record.files == self.pool.files and self._suffices(record.findings, code_points):
            return record.findings
        known = record or Record((), Findings.merged([]))
        unread = self.pool.without({file.url for file in known.files})
        fewest_code_points = known.findings.profile.code_points + _fewest_code_points(unread)
        findings = self._read(unread, self._share(code_points, fewest_code_points), known.findings)
        if not self._suffices(findings, code_points):
            share = self._share(code_points, findings.profile.code_points)
            findings = self._read(self.pool, share, Findings.merged([]))
        findings = self._cut(findings, code_points)
        self._store(name, findings, self._runner)
        self._runner.forget("survey")
        return findings

    def _read(self, unread: Pool, share: float, known: Findings) -> Findings:
        """Return the known findings together with those of a pass over the unread files."""
        columns = unread.columns.domain_only()
        shards = unsliced(unread.shards)
        parts = [known]
        domains = set(known.profile.domains)
        for _, part in self._runner.map("survey", survey_shard, (columns, share), shards, reads=unread.url):
            domains.update(part.profile.domains)
            _check_domains(self.pool, domains)
            parts.append(part)
            if len(parts) > _MOST_PARTS:
                parts = [Findings.merged(parts)]
        with self._runner.timing("survey"):
            return Findings.merged(parts)

    def _share(self, code_points: int, pool_code_points: int) -> float:
        """Return the share of the pool that holds both the head and a sample of so many code points."""
        head_share = min(_HEAD_LINES / max(self.pool.rows, 1), _share_for(SAMPLE_CODE_POINTS, pool_code_points))
        return max(head_share, _share_for(code_points, pool_code_points))

    def _suffices(self, findings: Findings, code_points: int) -> bool:
        """Say whether the findings' sample holds the head, and so many code points."""
        return findings.share >= self._share(code_points, findings.profile.code_points)

    def _cut(self, findings: Findings, code_points: int) -> Findings:
        """Return the findings with no more of a sample than the head and so many code points need."""
        return findings.cut_to(self._share(code_points, findings.profile.code_points))


def _share_for(code_points: int, pool_code_points: int) -> float:
    return min(code_points / max(pool_code_points, 1), 1.0)


def _fewest_code_points(pool: Pool) -> int:
    """Return what the footers promise of the pool's text. Rows that turn out to be unusable can make it less."""
    text_bytes = sum(max(file.text_bytes - _BYTES_OF_A_LENGTH * file.rows, 0) for file in pool.files)
    return text_bytes // _MOST_BYTES_A_CODE_POINT


def _check_domains(pool: Pool, domains: set[str]) -> None:
    if len(domains) > MAX_DOMAINS:
        raise InputError(
            f"{pool.url}: column {pool.columns.domain!r} has more than {MAX_DOMAINS:,} values, too many for domains. "
            "Name a coarser one with ",
            Setting("domain_column"),
            ".",
        )


def _report(profile: Profile, level: int) -> None:
    log.log(level, "The pool has %s, %s code points", many(profile.lines, "sentence"), f"{profile.code_points:,}")
    if profile.unusable:
        counts = ", ".join(f"{count:,} {reason}" for reason, count in sorted(profile.unusable.items()))
        log.log(level, "Rows with no sentence to label: %s", counts)


def _without_corrupt_files(pool: Pool, runner: Runner) -> Pool:
    """Read every column once. A file with any damage is left out whole, whatever the shards."""
    results = runner.map("check", corrupt_files, pool.columns, unsliced(pool.shards), reads=pool.url)
    pool = pool.without({url for _, urls in results for url in urls})
    for url in pool.skipped:
        log.warning("%s is damaged, and is left out", url)
    return pool


def corrupt_files(columns: Columns, shard: Shard) -> list[str]:
    """Return the URLs of the shard's files that cannot be read to the end."""
    corrupt = []
    for file_part in shard:
        try:
            deque(read_shard((file_part,), columns), maxlen=0)
        except CorruptFileError:
            corrupt.append(file_part.file.url)
    return corrupt
