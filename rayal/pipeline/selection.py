"""One selection: set the guards, scan the pool, pick the batch."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

from rayal.errors import InputError, bad_file
from rayal.models.kinds import for_scanning
from rayal.models.segmenter import Segmenter
from rayal.pipeline.batch import batch_table, domain_list, profile_of
from rayal.pipeline.rankings import AtRandom, ByMargin
from rayal.pipeline.runner import Runner
from rayal.pipeline.scan import Plan, scan
from rayal.selection.picking import PENALTY_GRID, Picker, Size
from rayal.selection.quotas import apportion
from rayal.selection.screen import REASONS, Screen
from rayal.selection.shortlist import scores
from rayal.settings import Limit, Selecting
from rayal.stats.profile import Profile
from rayal.storage.pool import Pool
from rayal.storage.rows import utf8_of
from rayal.text.fingerprints import Fingerprints
from rayal.text.packed import Packed, decode

log = logging.getLogger(__name__)

_SWEEP = PENALTY_GRID[::4]


@dataclass(frozen=True)
class Exclusions:
    known: Fingerprints
    """Never selected, by id or by folded key."""
    avoided: Sequence[str] = ()
    """Texts whose near-duplicates are never selected either."""


@dataclass(frozen=True)
class Selection:
    table: pa.Table
    """The batch, in rank order."""
    domains: list[str | None]
    facts: dict[str, Any]
    """What a manifest says about how it was reached."""


def select(
    pool: Pool,
    profile: Profile,
    scorer: Segmenter | None,
    exclusions: Exclusions,
    settings: Selecting,
    runner: Runner,
    round_number: int = 0,
    sweep: bool = False,
) -> Selection:
    """With `sweep`, the facts also describe the batches that other length penalties would give."""
    plan = _plan(pool, profile, scorer, exclusions, settings, round_number)
    size, penalties = (
        Size(settings.n, list(shares_of(settings, profile).values()) or [1], settings.code_points),
        plan.penalties,
    )
    swept = _SWEEP if sweep and settings.strategy == "margin" else ()
    plan = replace(plan, penalties=tuple(sorted({*penalties, *swept})))
    while True:
        found = scan(pool, plan, runner)
        with runner.timing("merge"):
            candidates, rows = found.lists["batch"]
            texts = decode(utf8_of(rows.column(0)))[0]
            picker = Picker(candidates, texts, plan.depth, Packed.of(exclusions.avoided), plan.screen.fold)
            pick = picker.nearest_length(
                size, penalties, found.counts["passed_code_points"] / max(found.counts["passed"], 1)
            )
        if not pick.cut_short:
            break
        plan = replace(plan, depth=4 * plan.depth)
        log.info("Near-duplicates used up the spare candidates: scanning again, for %s", f"{plan.depth:,}")
    pool.check_unchanged()

    others = [
        {"length_penalty": p} | profile_of(rows.take(picker.top(size, p).rows), pool.columns).summary() for p in swept
    ]
    rows = rows.take(pick.rows)
    table = batch_table(rows, scores(candidates[pick.rows], pick.penalty), scorer)
    left_out = {reason: found.counts[reason] for reason in REASONS} | {"near_duplicate": pick.near_duplicates}
    facts: dict[str, Any] = {
        "length_penalty": pick.penalty if settings.strategy == "margin" else None,
        "guards": _guards(plan.screen),
        "rows_read": pool.rows,
        "left_out": dict(sorted(profile.unusable.items())) | left_out,
        "profiles": {"pool": profile.summary(), "batch": profile_of(rows, pool.columns).summary()},
    }
    if others:
        facts["sweep"] = others
    if plan.literal_depth:
        facts["profiles"]["literal"] = profile_of(found.lists["literal"][1], pool.columns).summary()
    if 2 * left_out["junk"] > profile.lines:
        log.warning("Most of the pool looks like junk beside the labelled text. Are they in the same script?")
    return Selection(table, domain_list(rows, pool.columns), facts)


def check_pool_size(url: str, count: int, what: str, n: int) -> None:
    if count < n:
        cause = f"the pool has only {count:,} {what}, fewer than the {n:,} asked for"
        raise bad_file(url, cause, "Lower -n, or use a larger pool")


def shares_of(settings: Selecting, profile: Profile) -> dict[str, float]:
    """Each domain's share of the batch, in name order. Empty without a quota."""
    if settings.quota == "none":
        return {}
    if not profile.domains:
        raise InputError("--quota needs domains, and the pool has none. Name their column with --domain-column.")
    if isinstance(settings.quota, str):
        return {
            name: lines if settings.quota == "proportional" else 1 for name, lines in sorted(profile.domains.items())
        }
    shares = {name: share for name, share in sorted(settings.quota.items()) if share}
    if (unknown := sorted(settings.quota.keys() - profile.domains.keys())) or not shares:
        cause = f"names {unknown[0]!r}, which is not in the pool" if unknown else "gives no domain a share"
        raise InputError(f"--quota {cause}. The pool's domains are: {', '.join(sorted(profile.domains)[:30])}.")
    return shares


def _plan(
    pool: Pool,
    profile: Profile,
    scorer: Segmenter | None,
    exclusions: Exclusions,
    settings: Selecting,
    round_number: int,
) -> Plan:
    guarded = settings.guards and settings.strategy != "random"

    def limit(setting: Limit, automatic: int) -> int | None:
        return setting if isinstance(setting, int) else automatic if guarded and setting == "auto" else None

    screen = Screen(
        exclusions.known,
        min_length=limit(settings.min_length, profile.quantile(0.5) // 3),
        max_length=limit(settings.max_length, profile.quantile(0.995)),
        familiarity=scorer.familiarity if scorer and guarded and settings.junk_filter else None,
        fold=guarded and settings.near_duplicate_filter,
    )
    shares = shares_of(settings, profile)
    depth = 2 * max(apportion(settings.n, list(shares.values()) or [1])) + 200
    if settings.strategy == "random":
        return Plan(pool.columns, AtRandom(settings.seed, round_number), screen, (0.0,), depth, tuple(shares))
    assert scorer is not None
    penalties = PENALTY_GRID if settings.length_penalty == "auto" else (settings.length_penalty,)
    model, resources = for_scanning(scorer.model)
    return Plan(
        pool.columns, ByMargin(model), screen, penalties, depth, tuple(shares), resources, settings.n if guarded else 0
    )


def _guards(screen: Screen) -> dict[str, Any]:
    return {
        "min_length": screen.min_length,
        "max_length": screen.max_length,
        "junk_filter": screen.familiarity is not None,
        "near_duplicate_filter": screen.fold,
    }
