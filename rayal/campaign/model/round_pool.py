"""A campaign's pool, as one round sees it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

from rayal.advice import naming_keys
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.log.store import Store
from rayal.campaign.model.random_rows import Sampler
from rayal.campaign.model.reserve import Reserve, reserve_of, texts_of
from rayal.campaign.settings import CampaignSettings
from rayal.execution.executor import Compute
from rayal.execution.runner import Runner, running
from rayal.execution.starting import bytes_in, suited
from rayal.pipeline.planning import check_pool_size
from rayal.pool.pool import Pool, open_pool
from rayal.pool.survey import surveyed
from rayal.stats.profile import Profile
from rayal.storage.cache import Cache
from rayal.text.seen import Seen

_BYTES_A_LABEL = 200


@contextmanager
def campaign_runner(store: Store, compute: Compute | None) -> Iterator[Runner]:
    """Give a runner that uses the campaign's cache. What goes wrong meanwhile is to be mended in campaign.toml."""
    compute = suited_to(store, store.settings(), compute)
    with naming_keys(CampaignSettings.model_fields), running(compute, Cache(store.path("cache"))) as runner:
        yield runner


def suited_to(store: Store, settings: CampaignSettings, compute: Compute | None) -> Compute:
    """Say where to do a campaign's work: in this process, while its pool and its labels are small."""
    labels = store.tally["labelled"] + store.tally["given"]["seed"]
    return suited(compute, bytes_in(settings.pool), labels * _BYTES_A_LABEL, dict(settings))


def pool_of(settings: CampaignSettings) -> Pool:
    return open_pool(settings.pool, settings.text_column, settings.domain_column or None, settings.skip_corrupt)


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
        return self._surveyed[0]

    @property
    def profile(self) -> Profile:
        return self._surveyed[1]

    @property
    def sampler(self) -> Sampler:
        return Sampler(self.pool, self.profile, self.base_seen, self.settings, self.runner)

    @cached_property
    def reserve(self) -> Reserve:
        return reserve_of(self.sampler, self.ledger)

    @property
    def held_out(self) -> list[str]:
        """The text of the validation and test sets, with the rows that are kept for them."""
        bought = [entry.text for part in ("validation", "test") for entry in self.ledger.parts[part].values()]
        return sorted({*bought, *texts_of(self.reserve)})

    @cached_property
    def _surveyed(self) -> tuple[Pool, Profile]:
        pool, profile = surveyed(pool_of(self.settings), self.runner, self.settings.skip_corrupt)
        check_pool_size(pool.url, profile.lines, "usable sentences", 1)
        return pool, profile
