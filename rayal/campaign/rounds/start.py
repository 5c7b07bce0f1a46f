"""The first batch: a few dozen random rows, for whichever of the seed, validation and test sets has no label."""

from collections.abc import Callable

from rayal.campaign import settings_file
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.recording import batch_name
from rayal.campaign.labels.rows import Part, SetOrderRow
from rayal.campaign.log.events import SetsOrdered
from rayal.campaign.log.store import Store
from rayal.campaign.model.models import Models
from rayal.campaign.model.reserve import random_rows, unbought
from rayal.campaign.model.round_pool import RoundPool
from rayal.campaign.rounds.composing import Order
from rayal.campaign.rounds.due import missing_sets
from rayal.campaign.rounds.issuing import annotators_files
from rayal.campaign.rounds.publishing import BusyError
from rayal.campaign.settings import CampaignSettings
from rayal.campaign.sizes import first_sizes
from rayal.errors import bad_file
from rayal.execution.runner import Runner


def order_sets(
    store: Store, settings: CampaignSettings, runner: Runner, is_holder: Callable[[], bool], is_ahead: bool
) -> None:
    """Commit one batch of random sentences."""
    number, missing, ledger = len(list(store.events(SetsOrdered))) + 1, missing_sets(store), store.ledger()
    models = Models.now(store, settings, runner)
    name, rows = batch_name("start", number), _draw(models.source, _parts(missing, ledger, settings))
    suggester = models.base if "seed" in missing else models.current()

    def decide() -> SetsOrdered:
        if not is_holder() or (len(list(store.events(SetsOrdered))) + 1, missing_sets(store)) != (number, missing):
            raise BusyError
        state = name, store.ledger(), settings, store.tally
        if not (order := Order(rows, suggester, is_ahead=is_ahead).within_budget(*state)):
            cause = f"the budget does not cover the first rows of the {missing[0]} set"
            raise bad_file(store.path(settings_file.FILE), cause, "Raise `budget`")
        made = order.rows(*state)
        files = annotators_files(store.blobs, name, settings.batch_format, made.sent, settings.guideline_file)
        return SetsOrdered(
            number=number, sentences_blob=store.blobs.put_json(made.sets), issued=made.issued, files=files
        )

    store.commit(decide)


def _parts(missing: list[Part], ledger: Ledger, settings: CampaignSettings) -> list[Part]:
    """A seed set that is being bought gets most of the batch, even if it has some labels."""
    return missing if "seed" in missing or ledger.is_given("seed") or settings.per_arm else ["seed", *missing]


def _draw(source: RoundPool, parts: list[Part]) -> list[SetOrderRow]:
    rows, ledger = list[SetOrderRow](), source.ledger
    for part, size in first_sizes(source.settings, parts, source.profile.mean_length).items():
        if part == "seed":
            taken = [*source.held_out, *(entry.text for entry in ledger.training())]
            drawn = random_rows(source.pool, source.profile, part, size, taken, source.settings, source.runner)
        else:
            drawn = unbought(source.reserve, part, ledger)[:size]
        if not drawn:
            raise bad_file(source.pool.url, f"no sentence is left for the {part} set", "Use a larger pool")
        rows += drawn
    return rows
