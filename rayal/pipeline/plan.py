"""Turns the settings and the pool's profile into the plan of one selection."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pkgutil import resolve_name

import numpy as np
from numpy.typing import NDArray

from rayal.errors import InputError, bad_file
from rayal.messages.advice import Setting
from rayal.models.kinds import for_scanning
from rayal.models.segmenter import Segmenter
from rayal.pipeline.scan import ScanJob
from rayal.pool.survey import SAMPLE_CODE_POINTS, Survey
from rayal.selection.guards.base import GuardInputs
from rayal.selection.guards.chain import guards_for
from rayal.selection.held_out import HeldOut
from rayal.selection.lengths import band_shares
from rayal.selection.picker import PENALTY_GRID, Size, apportion
from rayal.selection.strategies import STRATEGIES
from rayal.selection.strategies.base import ContextCounts, Strategy, StrategyInputs
from rayal.settings.selection import Selecting
from rayal.stats.profile import Profile
from rayal.text.contexts import contexts_at
from rayal.text.fingerprints import Fingerprints
from rayal.text.packed import Packed
from rayal.text.seen import Seen
from rayal.text.stretches import Stretch


@dataclass(frozen=True)
class Exclusions:
    """The texts that a selection must stay away from."""

    known: Fingerprints
    """These are never selected, by id or by folded key."""
    avoided: Sequence[str] = ()
    """The near-duplicates of these texts are never selected either."""
    promised: Sequence[str] = ()
    """These will be labelled, though the scorer has not seen them. Coverage counts their contexts as paid for."""
    stretches: Mapping[str, Sequence[Stretch]] = field(default_factory=dict)
    """The stretches that were already bought, by their row's text. The rest of such a row may still be selected."""
    held_out: Sequence[str] = ()
    """Nothing is selected that would give one of these away."""
    seen: Seen = field(default_factory=Seen)
    """Nothing is selected that a base has met."""

    @classmethod
    def of(
        cls,
        settings: Selecting,
        *,
        held_out: Sequence[str] = (),
        own: Sequence[str] = (),
        excluded: Sequence[str] = (),
        labelled: Fingerprints | None = None,
        promised: Sequence[str] = (),
        stretches: Mapping[str, Sequence[Stretch]] | None = None,
        seen: Seen | None = None,
    ) -> "Exclusions":
        """Keep all of these texts out of a batch, and decide which of them keep their look-alikes out too.

        - `held_out` texts always keep out their copies, their near-copies and the rows that hold them, which would
          spoil a measurement. So does the text that a base has `seen`, which was paid for once already.
        - `excluded` texts, which the user named, do so unless the user turned the near-duplicate filter off.
        - `labelled` texts do the same for copies only, because a model remembers them only as hashes.
        - An arm's `own` texts do so only if its strategy also takes guards, so that a control arm stays uniform.
        - A row with bought `stretches` stays open to a selection of stretches, even if it is also listed as `own` or
          `labelled`. Any other selection treats it as `own`.
        """
        bought = {text: sorted(ranges) for text, ranges in sorted((stretches or {}).items())}
        if settings.partial:
            own = [text for text in own if text not in bought]
            promised = [text for text in promised if text not in bought]
            labelled = None if labelled is None else labelled.without(list(bought))
        else:
            own = [*own, *bought]
        filter_is_on = settings.guards and settings.near_duplicate_filter
        avoided = [*held_out]
        if filter_is_on:
            avoided += [*excluded, *own] if settings.is_guarded else excluded
        known = Fingerprints.of(avoided) | Fingerprints.of([*own, *excluded]).exact_only()
        if labelled is not None:
            known |= labelled if filter_is_on else labelled.exact_only()
        seen = seen or Seen()
        return cls(known | seen.copies, avoided, promised, bought, held_out, seen)

    def bars(self, texts: Packed) -> NDArray[np.bool_]:
        """Say which texts share too much with a held-out text or with a base's. No hash of a whole row shows that."""
        is_barred = self.seen.has_learnt(texts) if self.seen else np.zeros(len(texts), np.bool_)
        if self.held_out:
            is_barred |= HeldOut(self.held_out).given_away_by(texts.strings())
        return is_barred


@dataclass(frozen=True)
class Plan:
    """Everything that is decided before the pool is scanned."""

    scan: ScanJob
    strategy: Strategy
    """The strategy as the driver runs it. The scan's copy may have its model on a GPU."""
    guard_inputs: GuardInputs
    size: Size
    has_length_penalty: bool
    penalties: tuple[float, ...]
    """The length penalties among which the pick may choose."""
    swept: tuple[float, ...]
    """The length penalties whose batches are only described."""


def plan_for(
    survey: Survey, scorer: Segmenter | None, exclusions: Exclusions, settings: Selecting, stream: int, sweep: bool
) -> Plan:
    """Give the strategy what it declares that it needs, build the guards, and size the shortlists."""
    profile = survey.profile
    spec, shares = STRATEGIES[settings.strategy], shares_of(settings, profile)
    size = Size(settings.n, list(shares.values()) or [1], settings.code_points)

    guard_inputs = GuardInputs(settings, profile, exclusions.known, scorer.junk_filter if scorer else None)
    guards = guards_for(guard_inputs)
    contexts = _context_counts(survey, scorer, exclusions) if spec.counts else None
    chooser = scorer.model if scorer and spec.model else None
    inputs = StrategyInputs(settings, stream, chooser, contexts, exclusions.stretches, guards)
    kind: type[Strategy] = resolve_name(spec.place)
    strategy = kind.build(inputs)
    model, resources = for_scanning(inputs.model, settings.device) if inputs.model is not None else (None, {})

    has_penalty = spec.length_penalty and not settings.partial
    asked = PENALTY_GRID if settings.length_penalty == "auto" else (settings.length_penalty,)
    penalties = asked if has_penalty else (0.0,)
    swept = PENALTY_GRID[::4] if has_penalty and sweep else ()

    is_matched = has_penalty and settings.length_penalty == "auto"
    allowed = profile.within(settings.min_length, settings.max_length)

    job = ScanJob(
        columns=survey.pool.columns.domain_only(),
        strategy=strategy if model is inputs.model else kind.build(replace(inputs, model=model)),
        guards=guards,
        drop_copies=settings.is_guarded and settings.near_duplicate_filter,
        penalties=tuple(sorted({*penalties, *swept})),
        depth=strategy.depth(max(apportion(size.sentences, size.shares))),
        quota_domains=tuple(shares),
        resources=resources,
        unguarded_depth=settings.n if has_penalty and settings.is_guarded else 0,
        band_shares=band_shares(allowed, bool(shares)) if is_matched else (),
    )
    return Plan(job, strategy, guard_inputs, size, has_penalty, penalties, swept)


def sample_needed_by(settings: Selecting) -> int:
    """Return the code points of the pool that a survey should gather for such a selection."""
    return SAMPLE_CODE_POINTS if STRATEGIES[settings.strategy].counts else 0


def check_pool_size(url: str, count: int, what: str, n: int) -> None:
    """Refuse a pool that has fewer than `n` of `what`."""
    if count < n:
        cause = f"the pool has only {count:,} {what}, fewer than the {n:,} asked for"
        raise bad_file(url, cause, "Lower -n, or use a larger pool" if n > 1 else "Give a pool that has text")


def shares_of(settings: Selecting, profile: Profile) -> dict[str, float]:
    """Return each domain's share of the batch, in name order. Without a quota there are none."""
    if settings.quota == "none":
        return {}
    if not profile.domains:
        raise InputError(
            "A quota needs domains, and the pool has none. Name their column with ", Setting("domain_column"), "."
        )
    if isinstance(settings.quota, str):
        return {
            name: lines if settings.quota == "proportional" else 1 for name, lines in sorted(profile.domains.items())
        }
    shares = {name: share for name, share in sorted(settings.quota.items()) if share}
    if (unknown := sorted(settings.quota.keys() - profile.domains.keys())) or not shares:
        cause = f"names {unknown[0]!r}, which is not in the pool" if unknown else "gives no domain a share"
        raise InputError(
            Setting("quota"), f" {cause}. The pool's domains are: {', '.join(sorted(profile.domains)[:30])}."
        )
    return shares


def _context_counts(survey: Survey, scorer: Segmenter | None, exclusions: Exclusions) -> ContextCounts:
    asked = [(text, [(0, len(text))]) for text in exclusions.promised] + list(exclusions.stretches.items())
    texts = Packed.of([text for text, _ in asked])
    is_asked = np.zeros(len(texts.codes), np.bool_)
    for offset, (_, ranges) in zip(texts.offsets.tolist(), asked, strict=False):
        for start, end in ranges:
            is_asked[offset + start : offset + end - 1] = True
    paid = contexts_at(texts, np.flatnonzero(texts.decisions() & is_asked))
    if scorer:
        paid = np.concatenate([scorer.contexts, paid])
    return ContextCounts(survey.context_counts, paid, survey.counted_share)
