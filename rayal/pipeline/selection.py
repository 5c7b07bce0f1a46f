"""One selection: plan it, scan the pool, pick the batch and describe it."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import pyarrow as pa

from rayal.execution.runner import Runner
from rayal.models.segmenter import Segmenter
from rayal.pipeline.batch import batch_table, domain_list, texts_of
from rayal.pipeline.description import describe
from rayal.pipeline.dropped import dropped_table
from rayal.pipeline.facts import SelectionFacts
from rayal.pipeline.placement import placed
from rayal.pipeline.plan import Exclusions, Plan, plan_for
from rayal.pipeline.scan import Scan, ScanJob, scan, scan_chunks
from rayal.pipeline.whole_rows import whole_rows
from rayal.pool.pool import Columns
from rayal.pool.rows import usable
from rayal.pool.survey import Survey
from rayal.selection.lengths import matched, warn_if_unlike
from rayal.selection.picker import Pick, Picker
from rayal.settings.selection import Selecting
from rayal.stats.profile import Profile
from rayal.text.packed import Packed

log = logging.getLogger(__name__)


_HEAD_COLUMNS = Columns(pa.schema([("domain", pa.large_string())]), "domain")


class Line(NamedTuple):
    """A row of the pool, by its text and its domain."""

    text: str
    domain: str | None


@dataclass(frozen=True)
class Selection:
    """A batch, and how it was reached."""

    table: pa.Table
    """The batch's rows, in rank order."""
    domains: list[str | None]
    stretches: list[tuple[int, int]] | None
    facts: SelectionFacts
    dropped: pa.Table | None = None
    """The rows that were dropped and why, if they were asked for."""

    def first(self, count: int) -> "Selection":
        """Return the batch of only its best rows."""
        if count >= len(self.table):
            return self
        table = self.table.slice(0, count)
        domains = self.domains[:count]
        stretches = self.stretches and self.stretches[:count]
        texts = table["stretch" if stretches else "text"].to_pylist()
        profiles = self.facts["profiles"] | {"batch": Profile.of(texts, filter(None, domains)).summary()}
        return Selection(table, domains, stretches, {**self.facts, "profiles": profiles}, self.dropped)


def select(
    survey: Survey,
    scorer: Segmenter | None,
    exclusions: Exclusions,
    settings: Selecting,
    runner: Runner,
    stream: int = 0,
    sweep: bool = False,
    list_dropped: bool = False,
) -> Selection:
    """Select one batch.

    Each `stream` has random draws of its own. `sweep` also describes the batches of other length penalties.
    """
    pool = survey.pool
    plan = plan_for(survey, scorer, exclusions, settings, stream, sweep)
    scanned, picker, pick = _scan_and_pick(plan, exclusions, lambda job: scan(pool, job, runner), runner)
    rows = whole_rows(pool, scanned, pick.rows, runner)
    dropped = None
    if list_dropped:
        near_duplicates = whole_rows(pool, scanned, pick.near_duplicates, runner)
        dropped = dropped_table(pool, plan.scan.guards, near_duplicates, runner)
    pool.check_unchanged()

    if plan.scan.band_shares:
        batch_lengths = Profile.of_lengths(scanned.candidates["size"][pick.rows].tolist())
        warn_if_unlike(batch_lengths, _lengths_to_match(scanned, settings))
    facts = describe(pool.narrowed(), survey.profile, plan, scanned, picker, pick)
    if scorer:
        scorer = replace(scorer, model=placed(scorer.model, settings.device, runner))
    return Selection(batch_table(rows, pick, scorer), domain_list(rows, pool.columns), pick.stretches, facts, dropped)


def random_lines(survey: Survey, exclusions: Exclusions, count: int, seed: int, runner: Runner) -> list[Line]:
    """Draw a uniform sample of the pool. The survey's head is one too, so the pool is read only if that runs out."""
    settings = Selecting(n=count, strategy="random", seed=seed)
    plan = plan_for(survey, None, exclusions, settings, stream=0, sweep=False)
    head = usable(survey.head.lines.drop_columns("id"))

    def scan_head(job: ScanJob) -> Scan:
        return scan_chunks(replace(job, columns=_HEAD_COLUMNS), [head])

    scanned, _, pick = _scan_and_pick(plan, exclusions, scan_head, runner)
    has_run_out = len(pick.rows) < count and survey.head.share < 1
    if has_run_out:
        batch = select(survey, None, exclusions, settings, runner)
        return list(map(Line, batch.table["text"].to_pylist(), batch.domains))
    rows = scanned.rows.take(pick.rows)
    domains = domain_list(rows, _HEAD_COLUMNS) if survey.pool.columns.domain else [None] * len(rows)
    return list(map(Line, texts_of(rows), domains))


def _scan_and_pick(
    plan: Plan, exclusions: Exclusions, run_scan: Callable[[ScanJob], Scan], runner: Runner
) -> tuple[Scan, Picker, Pick]:
    """Scan and pick. If near-duplicates use up the candidates, do both again with four times as many."""
    job = plan.scan
    avoided = Packed.of(exclusions.avoided)
    while True:
        scanned = run_scan(job)
        target = _lengths_to_match(scanned, plan.guard_inputs.settings)
        with runner.timing("merge"):
            texts = scanned.texts()
            picker = Picker(scanned.candidates, texts, job.depth, avoided, job.drop_copies, exclusions.bars(texts))
            pick = plan.strategy.pick(picker, plan.size, plan.penalties, target.mean_length)
            if job.band_shares:
                pick = matched(pick, picker, scanned.candidates, job.band_depths, plan.size, target)
        if not pick.cut_short:
            return scanned, picker, pick
        job = replace(job, depth=4 * job.depth)
        log.info("Near-duplicates used up the spare candidates: scanning again, for %s", f"{job.depth:,}")


def _lengths_to_match(scanned: Scan, settings: Selecting) -> Profile:
    """Return the lengths of the pool's rows, less only those that the user ruled out by a number or a quota."""
    return scanned.lengths.within(settings.min_length, settings.max_length)
