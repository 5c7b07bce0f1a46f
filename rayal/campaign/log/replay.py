"""Fold events into the ledger. Nothing else changes a campaign's state."""

from dataclasses import dataclass, field

from rayal.campaign.labels import recording
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.log import events
from rayal.storage.blobs import Blobs


@dataclass
class Replay:
    """The ledger after the first `commits` events of a log."""

    blobs: Blobs
    ledger: Ledger = field(default_factory=Ledger)
    commits: int = 0

    def apply(self, event: events.Event, time: float) -> None:
        ledger, rows = self.ledger, self.blobs.get_json
        self.commits += 1
        match event:
            case events.Created():
                recording.add_set(ledger, "seed", rows(event.seed_blob), time)
                recording.add_set(ledger, "validation", rows(event.validation_blob), time)
                recording.add_set(ledger, "test", rows(event.test_blob), time)
            case events.Selected():
                recording.add_round(ledger, event.round, rows(event.sentences_blob))
            case events.Delivered() if event.answers_blob:
                recording.add_answers(ledger, rows(event.answers_blob), time)
            case events.Cancelled():
                recording.cancel(ledger, event.round, event.relabel)
            case events.Released():
                recording.release(ledger, rows(event.ids_blob))
            case events.Revised():
                recording.revise(ledger, event.guideline, rows(event.labels_blob), time)
            case events.Undone():
                recording.undo(ledger, event.revision)
            case events.Requeued():
                recording.add_relabelling(ledger, event.number, rows(event.sentences_blob))
            case events.RegimeStarted():
                ledger.regime += 1
                recording.add_set(ledger, "test", rows(event.test_blob), time)
