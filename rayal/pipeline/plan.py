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
from rayal.models.spec import Resources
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
        taken: Sequence[str] = (),
        excluded: Sequence[str] = (),
        labelled: Fingerprints | None = None,
        promised: Sequence[str] = (),
        stretches: Mapping[str, Sequence[Stretch]] | None = None,
        seen: Seen | None = None,
    ) -> "Exclusions":
        """Keep all of these texts out of a batch. They differ in whether they also keep out their look-alikes.

        - `held_out` texts always keep out their copies, their near-copies and the rows that hold them, which would
          spoil a measurement. So does the text that a base has `seen`, which was paid for once already.
        - `excluded` texts, which the user named, keep out their copies and near-copies while the near-duplicate filter
          is on.
        - `labelled` texts then keep out only their copies, because a model remembers them only as hashes.
        - `taken` texts, which an arm has already, are like excluded ones if its strategy takes guards. Otherwise they
          keep out only themselves, so that a control arm stays uniform.
        - A row with bought `stretches` stays open to a selection of stretches, even if it is also `taken` or
          `labelled`. Any other selection treats it as `taken`.
        """
        bought = {text: sorted(ranges) for text, ranges in sorted((stretches or {}).items())}
        if settings.partial:
            taken = [text for text in taken if text not in bought]
            promised = [text for text in promised if text not in bought]
            labelled = None if labelled is None else labelled.without(list(bought))
        else:
            taken = [*taken, *bought]

        filter_is_on = settings.guards and settings.near_duplicate_filter
        avoided = [*held_out]
        if filter_is_on:
            avoided += excluded
        if filter_is_on and settings.is_guarded:
            avoided += taken

        known = Fingerprints.of(avoided) | Fingerprints.of([*taken, *excluded]).exact_only()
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
    spec = STRATEGIES[settings.strategy]
    shares = shares_of(settings, profile)
    size = Size(settings.n, list(shares.values()) or [1], settings.code_points)

    guard_inputs = GuardInputs(settings, profile, exclusions.known, scorer.junk_filter if scorer else None)
    guards = guards_for(guard_inputs)
    contexts = _context_counts(survey, scorer, exclusions) if spec.counts else None
    model = scorer.model if scorer and spec.model else None
    inputs = StrategyInputs(settings, stream, model, contexts, exclusions.stretches, guards)
    strategy, scan_strategy, resources = _strategies(resolve_name(spec.place), inputs)

    has_penalty = spec.length_penalty and not settings.partial
    penalties = _penalties(settings) if has_penalty else (0.0,)
    swept = PENALTY_GRID[::4] if has_penalty and sweep else ()
    matches_pool_lengths = has_penalty and settings.length_penalty == "auto"
    allowed_lengths = profile.within(settings.min_length, settings.max_length)
    largest_quota = max(apportion(size.sentences, size.shares))

    job = ScanJob(
        columns=survey.pool.columns.domain_only(),
        strategy=scan_strategy,
        guards=guards,
        drop_copies=settings.is_guarded and settings.near_duplicate_filter,
        penalties=tuple(sorted({*penalties, *swept})),
        depth=strategy.depth(largest_quota),
        quota_domains=tuple(shares),
        resources=resources,
        unguarded_depth=settings.n if has_penalty and settings.is_guarded else 0,
        band_shares=band_shares(allowed_lengths, bool(shares)) if matches_pool_lengths else (),
    )
    return Plan(job, strategy, guard_inputs, size, has_penalty, penalties, swept)


def _strategies(kind: type[Strategy], inputs: StrategyInputs) -> tuple[Strategy, Strategy, Resources]:
    """Return the strategy for the driver and the one for scan tasks, with what those tasks ask for.

    The two differ only if the model scans on a device that the driver may not have.
    """
    strategy = kind.build(inputs)
    if inputs.model is None:
        return strategy, strategy, {}
    scan_model, resources = for_scanning(inputs.model, inputs.settings.device)
    if scan_model is inputs.model:
        return strategy, strategy, resources
    return strategy, kind.build(replace(inputs, model=scan_model)), resources


def _penalties(settings: Selecting) -> tuple[float, ...]:
    """Return the length penalties that the settings allow."""
    return PENALTY_GRID if settings.length_penalty == "auto" else (settings.length_penalty,)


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
    if settings.quota == "proportional":
        return dict(sorted(profile.domains.items()))
    if isinstance(settings.quota, str):
        return dict.fromkeys(sorted(profile.domains), 1)
    if unknown := sorted(settings.quota.keys() - profile.domains.keys()):
        raise _bad_quota(f"names {unknown[0]!r}, which is not in the pool", profile)
    shares = {name: share for name, share in sorted(settings.quota.items()) if share}
    if not shares:
        raise _bad_quota("gives no domain a share", profile)
    return shares


def _bad_quota(cause: str, profile: Profile) -> InputError:
    domains = ", ".join(sorted(profile.domains)[:30])
    return InputError(Setting("quota"), f" {cause}. The pool's domains are: {domains}.")


def _context_counts(survey: Survey, scorer: Segmenter | None, exclusions: Exclusions) -> ContextCounts:
    """Return how often each context occurs in the pool, with those that have a label or soon will."""
    asked = [(text, [(0, len(text))]) for text in exclusions.promised] + list(exclusions.stretches.items())
    texts = Packed.of([text for text, _ in asked])
    is_asked = np.zeros(len(texts.codes), np.bool_)
    for offset, (_, stretches) in zip(texts.offsets.tolist(), asked, strict=False):
        for start, end in stretches:
            is_asked[offset + start : offset + end - 1] = True
    paid_for = contexts_at(texts, np.flatnonzero(texts.decisions() & is_asked))
    if scorer:
        paid_for = np.concatenate([scorer.contexts, paid_for])
    return ContextCounts(survey.context_counts, paid_for, survey.counted_share)
