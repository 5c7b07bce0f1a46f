"""The first batch: a few dozen random rows, for whichever of the seed, validation and test sets has no label."""

from collections.abc import Callable

from rayal.campaign import settings_file
from rayal.campaign.labels.entry import labels_of
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.rows import BatchKind, Part, SetOrderRow
from rayal.campaign.log.events import SetsOrdered
from rayal.campaign.log.store import Store
from rayal.campaign.model.models import Models
from rayal.campaign.model.reserve import unbought
from rayal.campaign.model.round_pool import RoundPool
from rayal.campaign.rounds.batch_files import annotators_files
from rayal.campaign.rounds.due import missing_sets
from rayal.campaign.rounds.order import Order
from rayal.campaign.rounds.publication import BusyError
from rayal.campaign.settings import CampaignSettings
from rayal.campaign.sizes import first_sizes, random_row_length
from rayal.errors import InputError, bad_file
from rayal.execution.runner import Runner
from rayal.text.sentence import UNKNOWN


def order_sets(
    store: Store, settings: CampaignSettings, runner: Runner, is_holder: Callable[[], bool], is_ahead: bool
) -> None:
    """Commit one batch of random sentences."""
    number = _next_number(store)
    name = BatchKind.START.batch_name(number)
    missing = missing_sets(store)
    models = Models.now(store, settings, runner)
    random_rows = _draw(models.source, _sets_to_buy(missing, store.ledger()))
    suggester = models.base if "seed" in missing else models.current()
    whole_order = Order(random_rows, suggester, is_ahead=is_ahead)

    def decide() -> SetsOrdered:
        is_still_needed = _next_number(store) == number and missing_sets(store) == missing
        if not (is_holder() and is_still_needed):
            raise BusyError
        order = whole_order.within_budget(name, store.ledger(), settings, store.tally)
        if order is None:
            cause = f"the budget does not cover the first rows of the {missing[0]} set"
            raise bad_file(store.path(settings_file.FILE), cause, "Raise `budget`")
        rows = order.rows(name, store.ledger(), settings, store.tally)
        return SetsOrdered(
            number=number,
            sentences_blob=store.blobs.put_json(rows.sets),
            issued=rows.issued,
            files=annotators_files(store.blobs, name, settings.batch_format, rows.sent, settings.guideline_file),
        )

    store.commit(decide)


def _next_number(store: Store) -> int:
    return len(list(store.events(SetsOrdered))) + 1


def _sets_to_buy(missing: list[Part], ledger: Ledger) -> list[Part]:
    """Return the missing sets. A seed set that the campaign buys is among them, even if it has some labels."""
    if "seed" in missing or ledger.is_given("seed"):
        return missing
    return ["seed", *missing]


def check_labels_settled(store: Store) -> None:
    """Refuse to go on while every gap of the training labels is in dispute, since no model could learn from them."""
    has_undisputed_seed_label = store.tally["disputes"] < store.tally["given"]["seed"]
    if has_undisputed_seed_label:  # the usual case, which the tally shows without reading a label
        return
    labels = labels_of(store.ledger().training())
    if all(set(label.gaps) <= {UNKNOWN} for label in labels):
        cause = "every gap of the training labels is unsure or tied, so there is nothing to learn from"
        remedy = "Settle them: `rayal disputes` writes them out, and `rayal revise` takes them in"
        raise bad_file(store.url, cause, remedy)


def _draw(source: RoundPool, parts: list[Part]) -> list[SetOrderRow]:
    """Draw each set's rows. Those of the validation and test sets were set aside beforehand."""
    ledger = source.ledger
    rows = []
    row_length = random_row_length(source.settings, source.profile.mean_length)
    for part, size in first_sizes(source.settings, parts, row_length).items():
        if part == "seed":
            taken = [*source.held_out, *(entry.text for entry in ledger.training())]
            drawn = source.sampler.rows(part, size, taken)
        else:
            drawn = unbought(source.reserve, part, ledger)[:size]
        if not drawn:
            raise _none_left(source, part)
        rows += drawn
    return rows


def _none_left(source: RoundPool, part: Part) -> InputError:
    """Return the error that says why the pool has no row for this set."""
    if source.profile.lines <= len(source.held_out) + len(source.ledger.training()):
        return bad_file(source.pool.url, f"no sentence is left for the {part} set", "Use a larger pool")
    cause = f"no sentence is left for the {part} set, since the rest are copies or near-copies of other sets' sentences"
    if source.base_seen:
        return bad_file(source.pool.url, f"{cause} or of the base's", "Add text that the base has not learnt")
    return bad_file(source.pool.url, cause, "Add text that does not follow the same pattern")
