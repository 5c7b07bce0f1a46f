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


def describe(pool: Pool, profile: Profile, plan: Plan, found: Scan, picker: Picker, pick: Pick) -> SelectionFacts:
    """Say which guards applied, what they dropped, and how the batch compares with the pool."""

    def summary(batch: Pick) -> ProfileSummary:
        return profile_of(found.rows.take(batch.rows), pool.columns, batch.stretches).summary()

    left_out = {guard.reason: found.dropped[guard.reason] for guard in GUARDS.values()}
    _warn_of_heavy_drops(plan, found, profile.lines)
    found.examples.add(NEAR_DUPLICATE, found.rows, found.candidates["high"], pick.near_duplicates)
    examples = found.examples.texts()
    facts: SelectionFacts = {
        "length_penalty": pick.penalty if plan.has_length_penalty else None,
        "guards": _guard_facts(plan),
        "rows_read": pool.rows,
        "left_out": dict(sorted(profile.unusable.items())) | left_out | {NEAR_DUPLICATE: len(pick.near_duplicates)},
        "left_out_examples": {reason: examples[reason] for reason in (*left_out, NEAR_DUPLICATE) if reason in examples},
        "length_bands": pick.by_bands,
        "profiles": {"pool": profile.summary(), "batch": summary(pick)},
    }
    if plan.scan.unguarded_depth:
        facts["profiles"]["literal"] = profile_of(found.unguarded_rows, pool.columns).summary()
    if plan.swept:
        facts["sweep"] = [{"length_penalty": p, **summary(picker.top(plan.size, p))} for p in plan.swept]
    return facts


def _warn_of_heavy_drops(plan: Plan, found: Scan, lines: int) -> None:
    for guard in plan.scan.guards:
        if guard.remedy and (share := found.dropped[guard.reason] / max(lines, 1)) > _HEAVY_SHARE:
            listing = "--dropped FILE lists those lines, and " if takes_flags() else ""
            remedy = advice(listing, guard.remedy, " keeps them.")
            if guard.reason == Junk.reason and share > 0.5:
                remedy = f"Are the pool and the labelled text in the same script? {remedy}"
            log.warning("%s of the pool was left out as %s. %s", f"{share:.0%}", guard.reason.replace("_", " "), remedy)


def _guard_facts(plan: Plan) -> GuardFacts:
    floor, cap = TooShort.build(plan.guard_inputs), TooLong.build(plan.guard_inputs)
    return {
        "min_length": floor.limit if floor else None,
        "max_length": cap.limit if cap else None,
        "junk_filter": any(guard.reason == Junk.reason for guard in plan.scan.guards),
        "near_duplicate_filter": plan.scan.drop_copies,
    }
