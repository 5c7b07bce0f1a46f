"""One selection: set the guards, scan the pool, pick the batch."""

import logging
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

from rayal.execution.runner import Runner
from rayal.models.kinds import for_scanning
from rayal.models.segmenter import Segmenter
from rayal.pipeline.batch import batch_table, domain_list, profile_of
from rayal.pipeline.planning import Exclusions, screen_for, shares_of, strategy_for
from rayal.pipeline.scan import Plan, Scan, scan
from rayal.pipeline.strategies import ByCoverage, ByMargin
from rayal.pool.pool import Pool
from rayal.pool.rows import utf8_of
from rayal.selection.picking import PENALTY_GRID, Pick, Picker, Size
from rayal.selection.quotas import apportion
from rayal.selection.screen import REASONS
from rayal.settings import Selecting
from rayal.stats.profile import Profile
from rayal.text.packed import Packed, decode

log = logging.getLogger(__name__)

_SWEEP = PENALTY_GRID[::4]


@dataclass(frozen=True)
class Selection:
    table: pa.Table
    """The batch, in rank order."""
    domains: list[str | None]
    stretches: list[tuple[int, int]] | None
    facts: dict[str, Any]
    """What a manifest says about how it was reached."""


def select(
    pool: Pool,
    profile: Profile,
    scorer: Segmenter | None,
    exclusions: Exclusions,
    settings: Selecting,
    runner: Runner,
    stream: int = 0,
    sweep: bool = False,
) -> Selection:
    """Each `stream` has random draws of its own. `sweep` also describes the batches of other length penalties."""
    shares = shares_of(settings, profile)
    size = Size(settings.n, list(shares.values()) or [1], settings.code_points)
    strategy = strategy_for(settings, pool, profile, scorer, exclusions.promised, stream, runner)
    screen = screen_for(settings, profile, scorer, exclusions.known)
    plan = Plan(
        pool.columns,
        strategy,
        screen,
        (0.0,),
        strategy.depth(max(apportion(size.sentences, size.shares))),
        tuple(shares),
    )
    swept = _SWEEP if sweep and isinstance(strategy, ByMargin) else ()
    if isinstance(strategy, ByMargin):
        penalties = tuple(sorted({*strategy.penalties, *swept}))
        plan = replace(plan, penalties=penalties, literal_depth=settings.n if settings.is_guarded else 0)
    if isinstance(strategy, ByMargin | ByCoverage):
        model, resources = for_scanning(strategy.model, settings.device)
        plan = replace(plan, strategy=replace(strategy, model=model), resources=resources)

    while True:
        found = scan(pool, plan, runner)
        with runner.timing("merge"):
            candidates, rows = found.lists["batch"]
            picker = Picker(
                candidates, decode(utf8_of(rows.column(0)))[0], plan.depth, Packed.of(exclusions.avoided), screen.fold
            )
            pick = strategy.pick(picker, size, found.counts["passed_code_points"] / max(found.counts["passed"], 1))
        if not pick.cut_short:
            break
        plan = replace(plan, depth=4 * plan.depth)
        log.info("Near-duplicates used up the spare candidates: scanning again, for %s", f"{plan.depth:,}")
    pool.check_unchanged()

    facts = _facts(pool, profile, plan, found, pick)
    if swept:
        others = (profile_of(rows.take(picker.top(size, penalty).rows), pool.columns) for penalty in swept)
        facts["sweep"] = [{"length_penalty": p} | other.summary() for p, other in zip(swept, others, strict=True)]
    rows = rows.take(pick.rows)
    return Selection(batch_table(rows, pick, scorer), domain_list(rows, pool.columns), pick.stretches, facts)


def _facts(pool: Pool, profile: Profile, plan: Plan, found: Scan, pick: Pick) -> dict[str, Any]:
    left_out = {reason: found.counts[reason] for reason in REASONS} | {"near_duplicate": pick.near_duplicates}
    if 2 * left_out["junk"] > profile.lines:
        log.warning("Most of the pool looks like junk beside the labelled text. Are they in the same script?")
    profiles = {"pool": profile, "batch": profile_of(found.lists["batch"][1].take(pick.rows), pool.columns)}
    if plan.literal_depth:
        profiles["literal"] = profile_of(found.lists["literal"][1], pool.columns)
    return {
        "length_penalty": pick.penalty if isinstance(plan.strategy, ByMargin) else None,
        "guards": {
            "min_length": plan.screen.min_length,
            "max_length": plan.screen.max_length,
            "junk_filter": plan.screen.junk_filter is not None,
            "near_duplicate_filter": plan.screen.fold,
        },
        "rows_read": pool.rows,
        "left_out": dict(sorted(profile.unusable.items())) | left_out,
        "profiles": {name: one.summary() for name, one in profiles.items()},
    }
