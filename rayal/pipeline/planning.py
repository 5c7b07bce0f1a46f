"""From the settings and the pool's profile to a scan's plan."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rayal.errors import InputError, bad_file
from rayal.execution.runner import Runner
from rayal.models.segmenter import Segmenter
from rayal.pipeline.strategies import AtRandom, ByCoverage, ByMargin, Strategy
from rayal.pool.context_counts import count_contexts
from rayal.pool.pool import Pool
from rayal.selection.coverage import context_weights
from rayal.selection.picking import PENALTY_GRID
from rayal.selection.screen import Screen
from rayal.settings import Limit, Selecting
from rayal.stats.profile import Profile
from rayal.text.contexts import contexts_at
from rayal.text.fingerprints import Fingerprints
from rayal.text.packed import Packed


@dataclass(frozen=True)
class Exclusions:
    known: Fingerprints
    """Never selected, by id or by folded key."""
    avoided: Sequence[str] = ()
    """Texts whose near-duplicates are never selected either."""
    promised: Sequence[str] = ()
    """Texts that will be labelled, though the scorer has not seen them. Coverage counts their contexts as paid for."""

    @classmethod
    def for_arm(
        cls, held_out: list[str], own: list[str], settings: Selecting, promised: Sequence[str] = ()
    ) -> "Exclusions":
        """No copy of a held-out text is ever drawn. Of an arm's own texts, only a guard keeps copies out."""
        if settings.is_guarded and settings.near_duplicate_filter:
            return cls(Fingerprints.of(held_out + own), held_out + own, promised)
        return cls(Fingerprints.of(held_out) | Fingerprints.of(own).exact_only(), held_out, promised)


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


def screen_for(settings: Selecting, profile: Profile, scorer: Segmenter | None, known: Fingerprints) -> Screen:
    guarded = settings.is_guarded

    def limit(setting: Limit, automatic: int) -> int | None:
        return setting if isinstance(setting, int) else automatic if guarded and setting == "auto" else None

    return Screen(
        known,
        min_length=limit(settings.min_length, profile.quantile(0.5) // 3),
        max_length=limit(settings.max_length, profile.quantile(0.995)),
        junk_filter=scorer.junk_filter if scorer and guarded and settings.junk_filter else None,
        fold=guarded and settings.near_duplicate_filter,
    )


def strategy_for(
    settings: Selecting,
    pool: Pool,
    profile: Profile,
    scorer: Segmenter | None,
    promised: Sequence[str],
    stream: int,
    runner: Runner,
) -> Strategy:
    if settings.strategy == "random":
        return AtRandom(settings.seed, stream)
    assert scorer is not None
    if settings.strategy == "coverage":
        texts = Packed.of(promised)
        paid = np.concatenate([scorer.contexts, contexts_at(texts, np.flatnonzero(texts.decisions()))])
        return ByCoverage(
            scorer.model, context_weights(count_contexts(pool, profile.code_points, runner), paid), settings.partial
        )
    if settings.partial:
        return ByCoverage(scorer.model, np.ones(1, np.float32), partial=True)
    return ByMargin(scorer.model, PENALTY_GRID if settings.length_penalty == "auto" else (settings.length_penalty,))
