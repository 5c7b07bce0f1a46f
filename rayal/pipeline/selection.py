"""One selection: plan it, scan the pool, pick the batch and describe it."""

import logging
from dataclasses import dataclass, replace

import pyarrow as pa

from rayal.execution.runner import Runner
from rayal.models.segmenter import Segmenter
from rayal.pipeline.batch import batch_table, domain_list
from rayal.pipeline.describing import describe
from rayal.pipeline.dropped import dropped_table
from rayal.pipeline.facts import SelectionFacts
from rayal.pipeline.placing import placed
from rayal.pipeline.planning import Exclusions, plan_for
from rayal.pipeline.scan import scan
from rayal.pool.pool import Pool
from rayal.selection.lengths import matched, warn_if_unlike
from rayal.selection.picking import Picker
from rayal.settings import Selecting
from rayal.stats.profile import Profile
from rayal.text.packed import Packed

log = logging.getLogger(__name__)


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
        table, domains = self.table.slice(0, count), self.domains[:count]
        stretches = self.stretches and self.stretches[:count]
        texts = table["stretch" if stretches else "text"].to_pylist()
        profiles = self.facts["profiles"] | {"batch": Profile.of(texts, filter(None, domains)).summary()}
        return Selection(table, domains, stretches, {**self.facts, "profiles": profiles}, self.dropped)


def select(
    pool: Pool,
    profile: Profile,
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
    plan = plan_for(pool, profile, scorer, exclusions, settings, runner, stream, sweep)
    job, avoided = plan.scan, Packed.of(exclusions.avoided)
    while True:
        found = scan(pool, job, runner)
        target = found.lengths.within(settings.min_length, settings.max_length)
        with runner.timing("merge"):
            texts = found.texts()
            picker = Picker(found.candidates, texts, job.depth, avoided, job.drop_copies, exclusions.bars(texts))
            pick = plan.strategy.pick(picker, plan.size, plan.penalties, target.mean_length)
            if job.band_shares:
                pick = matched(pick, picker, found.candidates, job.band_depths, plan.size, target)
        if not pick.cut_short:
            break
        job = replace(job, depth=4 * job.depth)
        log.info("Near-duplicates used up the spare candidates: scanning again, for %s", f"{job.depth:,}")
    dropped = dropped_table(pool, job.guards, found.rows.take(pick.near_duplicates), runner) if list_dropped else None
    pool.check_unchanged()

    rows = found.rows.take(pick.rows)
    if job.band_shares:
        warn_if_unlike(Profile.of_lengths(found.candidates["size"][pick.rows].tolist()), target)
    facts = describe(pool, profile, plan, found, picker, pick)
    scorer = scorer and replace(scorer, model=placed(scorer.model, settings.device, runner))
    return Selection(batch_table(rows, pick, scorer), domain_list(rows, pool.columns), pick.stretches, facts, dropped)
