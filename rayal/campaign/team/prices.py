"""Work that was issued with no price takes the first prices that the lead sets, and keeps them."""

from rayal.campaign.log.events import Priced
from rayal.campaign.log.store import Store


def fix_first_prices(store: Store) -> None:
    """Commit today's prices as those of the unpriced work, if they are the campaign's first."""

    def decide() -> Priced | None:
        has_unpriced_work = store.tally["money"] is None and store.tally["spent"]["sentences"] > 0
        if not has_unpriced_work:
            return None
        prices = store.settings().prices
        return Priced(prices=prices) if any(prices) else None

    if decide():
        store.commit(decide)
