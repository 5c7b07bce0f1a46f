"""Fold events into the ledger. Nothing else changes a campaign's state."""

from functools import cache, partial
from typing import Any

from rayal.campaign.labels import decisions, updates
from rayal.campaign.labels.answer import voter_of
from rayal.campaign.labels.ledger import Ledger, Retraction
from rayal.campaign.labels.tally import Tallier
from rayal.campaign.log import events, migration
from rayal.storage.blobs import Blobs


class Replay:
    """The ledger after the first `commits` events of a log, and its totals."""

    def __init__(self, blobs: Blobs) -> None:
        self.ledger = Ledger()
        self.commits = 0
        self.tally = Tallier(self.ledger).tally
        self._blobs = blobs
        self._converter = migration.Converter(self.ledger, self._rows)

    def _rows(self, blob: str | None) -> Any:
        return self._blobs.get_json(blob) if blob else []

    def apply(self, logged: events.Logged) -> None:
        """Change the ledger as the log's next event says."""
        self.commits += 1
        if not self._converter.replayed(logged.event, logged.time, logged.version):
            self._apply(logged.event, logged.time)

    def _apply(self, event: events.Event, time: float) -> None:
        ledger = self.ledger
        rows = self._rows
        if isinstance(event, events.BatchEvent) and event.prices:
            updates.set_prices(ledger, event.prices)
        match event:
            case events.Created():
                updates.add_set(ledger, "seed", rows(event.seed_blob), time)
                updates.add_set(ledger, "validation", rows(event.validation_blob), time)
                updates.add_set(ledger, "test", rows(event.test_blob), time)
                if event.words_blob:
                    ledger.words = cache(partial(self._blobs.get_json, event.words_blob))
            case events.SetsOrdered():
                updates.order_sets(ledger, event.name, 0, rows(event.sentences_blob))
            case events.Selected():
                updates.add_round(ledger, event.round, rows(event.sentences_blob), rows(event.checks_blob))
                updates.order_sets(ledger, event.name, event.round, rows(event.sets_blob))
            case events.Received():
                for delivery in rows(event.deliveries_blob):
                    updates.add_delivery(ledger, delivery)
                updates.add_answers(ledger, rows(event.answers_blob), time)
            case events.Priced():
                updates.set_prices(ledger, event.prices)
            case events.Reassigned():
                updates.reassign(ledger, rows(event.moves_blob), time)
            case events.Cancelled():
                updates.cancel(ledger, event.round, event.relabel)
            case events.Released():
                updates.release(ledger, rows(event.ids_blob))
            case events.Revised():
                decisions.revise(
                    ledger, event.guideline, rows(event.labels_blob), time, is_blanket=not event.deliveries
                )
            case events.Undone():
                decisions.undo_revision(ledger, event.revision)
            case events.RulingsUndone():
                decisions.undo_rulings(ledger, event.delivery)
            case events.Requeued():
                updates.add_relabelling(ledger, event.number, rows(event.sentences_blob))
            case events.Retracted():
                voter = None if event.annotator is None else voter_of(event.annotator)
                decisions.retract(ledger, Retraction(voter, event.delivery))
                updates.offer_again(ledger, event.name, rows(event.sentences_blob))
            case events.Reinstated():
                decisions.undo_retraction(ledger, event.retraction)
            case events.RegimeStarted():
                ledger.regime += 1
                updates.add_set(ledger, "test", rows(event.test_blob), time)
