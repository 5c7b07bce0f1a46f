"""A campaign's pool, as one round sees it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.log.store import Store
from rayal.campaign.model.random_rows import Sampler
from rayal.campaign.model.reserve import Reserve, reserve_of, texts_of
from rayal.campaign.settings import CampaignSettings
from rayal.execution.executor import Compute
from rayal.execution.runner import Runner, running
from rayal.execution.startup import bytes_in, suited
from rayal.messages.advice import advising_keys
from rayal.pipeline.plan import check_pool_size, sample_needed_by
from rayal.pool.pool import Pool, open_pool
from rayal.pool.survey import Survey
from rayal.stats.profile import Profile
from rayal.storage.cache import Cache
from rayal.teaching.sample import code_points_to_survey
from rayal.text.seen import Seen

_BYTES_A_LABEL = 200


@contextmanager
def campaign_runner(store: Store, compute: Compute | None) -> Iterator[Runner]:
    """Give a runner that uses the campaign's cache. Errors meanwhile name their settings as campaign.toml does."""
    compute = suited_to(store, store.settings(), compute)
    with advising_keys(), running(compute, Cache(store.path("cache"))) as runner:
        yield runner


def suited_to(store: Store, settings: CampaignSettings, compute: Compute | None) -> Compute:
    """Say where to do a campaign's work: in this process, while its pool and its labels are small."""
    labels = store.tally["labelled"] + store.tally["given"]["seed"]
    return suited(compute, bytes_in(settings.pool), labels * _BYTES_A_LABEL, dict(settings))


def pool_of(settings: CampaignSettings) -> Pool:
    """Open the campaign's pool. A campaign uses no column but the text and the domain."""
    pool = open_pool(settings.pool, settings.text_column, settings.domain_column or None, settings.skip_corrupt)
    return pool.narrowed()


def survey_for(settings: CampaignSettings, pool: Pool, runner: Runner, is_quiet: bool = False) -> Survey:
    """Survey the pool, and gather in that pass whatever choosing and teaching will need."""
    for_teaching = code_points_to_survey(settings.teaching()) if settings.is_taught else 0
    for_choosing = sample_needed_by(settings.selecting())
    survey = Survey(pool, runner, max(for_choosing, for_teaching), settings.skip_corrupt, is_quiet)
    check_pool_size(pool.url, survey.profile.lines, "usable sentences", 1)
    return survey


@dataclass(frozen=True)
class RoundPool:
    """The pool, and the part of it that is held out. Nothing is read until it is asked for."""

    ledger: Ledger
    settings: CampaignSettings
    runner: Runner
    base_seen: Seen = field(default_factory=Seen)
    """What the campaign's base has seen."""

    @property
    def pool(self) -> Pool:
        return self.survey.pool

    @property
    def profile(self) -> Profile:
        return self.survey.profile

    @property
    def sampler(self) -> Sampler:
        return Sampler(self.survey, self.base_seen, self.settings, self.runner)

    @cached_property
    def reserve(self) -> Reserve:
        return reserve_of(self.sampler, self.ledger)

    @property
    def held_out(self) -> list[str]:
        """The text of the validation and test sets, with the rows that are kept for them."""
        bought = [entry.text for part in ("validation", "test") for entry in self.ledger.parts[part].values()]
        return sorted({*bought, *texts_of(self.reserve)})

    @cached_property
    def survey(self) -> Survey:
        return survey_for(self.settings, pool_of(self.settings), self.runner, is_quiet=True)
