"""Works out what a manifest says about a selection."""

import logging

from rayal.messages.advice import advice, takes_flags
from rayal.pipeline.batch import profile_of
from rayal.pipeline.facts import GuardFacts, SelectionFacts
from rayal.pipeline.plan import Plan
from rayal.pipeline.scan import Scan
from rayal.pool.pool import Pool
from rayal.selection.guards import GUARDS
from rayal.selection.guards.built_in import Junk, TooLong, TooShort
from rayal.selection.picker import NEAR_DUPLICATE, Pick, Picker
from rayal.stats.profile import Profile, ProfileSummary

log = logging.getLogger(__name__)

_HEAVY_SHARE = 0.1
"""A guard that drops more than this share of the pool is warned about."""


def describe(pool: Pool, profile: Profile, plan: Plan, scan: Scan, picker: Picker, pick: Pick) -> SelectionFacts:
    """Say which guards applied, what they dropped, and how the batch compares with the pool."""

    def summary(batch: Pick) -> ProfileSummary:
        return profile_of(scan.rows.take(batch.rows), pool.columns, batch.stretches).summary()

    _warn_of_heavy_drops(plan, scan, profile.lines)
    dropped = {guard.reason: scan.dropped[guard.reason] for guard in GUARDS.values()}
    dropped[NEAR_DUPLICATE] = len(pick.near_duplicates)
    scan.examples.add(NEAR_DUPLICATE, scan.rows, scan.candidates["high"], pick.near_duplicates)
    examples = scan.examples.texts()
    facts: SelectionFacts = {
        "length_penalty": pick.penalty if plan.has_length_penalty else None,
        "guards": _guard_facts(plan),
        "rows_read": pool.rows,
        "left_out": dict(sorted(profile.unusable.items())) | dropped,
        "left_out_examples": {reason: examples[reason] for reason in dropped if reason in examples},
        "length_bands": pick.by_bands,
        "profiles": {"pool": profile.summary(), "batch": summary(pick)},
    }
    if plan.scan.unguarded_depth:
        facts["profiles"]["literal"] = profile_of(scan.unguarded_rows, pool.columns).summary()
    if plan.swept:
        facts["sweep"] = [
            {"length_penalty": penalty, **summary(picker.top(plan.size, penalty))} for penalty in plan.swept
        ]
    return facts


def _warn_of_heavy_drops(plan: Plan, scan: Scan, lines: int) -> None:
    for guard in plan.scan.guards:
        share = scan.dropped[guard.reason] / max(lines, 1)
        if not guard.remedy or share <= _HEAVY_SHARE:
            continue
        listing = "--dropped FILE lists those lines, and " if takes_flags() else ""
        remedy = advice(listing, guard.remedy, " keeps them.")
        if guard.reason == Junk.reason and share > 0.5:
            remedy = f"Are the pool and the labelled text in the same script? {remedy}"
        log.warning("%s of the pool was left out as %s. %s", f"{share:.0%}", guard.reason.replace("_", " "), remedy)


def _guard_facts(plan: Plan) -> GuardFacts:
    floor = TooShort.build(plan.guard_inputs)
    cap = TooLong.build(plan.guard_inputs)
    return {
        "min_length": floor.limit if floor else None,
        "max_length": cap.limit if cap else None,
        "junk_filter": any(guard.reason == Junk.reason for guard in plan.scan.guards),
        "near_duplicate_filter": plan.scan.drop_copies,
    }
