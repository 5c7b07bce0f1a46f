"""Fold events into the ledger. Nothing else changes a campaign's state."""

from dataclasses import dataclass, field

from rayal.campaign.events import Cancelled, Created, Delivered, Event, Released, Selected, gaps_from_text
from rayal.labels.entry import Answer, Draw, Entry, Issue
from rayal.labels.ledger import Ledger, Part
from rayal.storage.blobs import Blobs
from rayal.text.ids import sentence_id


@dataclass
class Replay:
    blobs: Blobs
    ledger: Ledger = field(default_factory=Ledger)
    commits: int = 0
    rounds: int = 0

    def apply(self, event: Event, time: float) -> None:
        self.commits += 1
        bought = self.ledger.bought
        match event:
            case Created():
                self._add("seed", event.seed_blob, time)
                self._add("validation", event.validation_blob, time)
                self._add("test", event.test_blob, time)
            case Selected():
                self.rounds = event.round
                for row in self.blobs.get_json(event.sentences_blob):
                    entry = bought.setdefault(sentence_id(row["text"]), Entry(row["text"], row["domain"]))
                    entry.draws += [Draw(arm, event.round, self.ledger.regime) for arm in row["arms"]]
                    if row["issued"]:
                        entry.answers.clear()  # a released skip does not answer the new request
                        entry.issue = Issue(event.round, gaps_from_text(row["suggestion"]), 0)
            case Delivered() if event.answers_blob:
                for row in self.blobs.get_json(event.answers_blob):
                    bought[row["id"]].answers.append(
                        Answer(gaps_from_text(row["gaps"]), row["voter"], time, self.rounds)
                    )
            case Cancelled():
                for entry in bought.values():
                    if entry.issue and entry.issue.round == event.round and entry.state == "pending":
                        entry.issue.state = "cancelled"
            case Released():
                for entry in map(bought.__getitem__, self.blobs.get_json(event.ids_blob)):
                    assert entry.issue is not None
                    entry.issue.state = "released"
                    for draw in entry.draws:
                        draw.released = True

    def _add(self, part: Part, blob: str, time: float) -> None:
        for number, row in enumerate(self.blobs.get_json(blob)):
            entry = self.ledger.parts[part].setdefault(sentence_id(row["text"]), Entry(row["text"], row["domain"]))
            entry.answers.append(Answer(gaps_from_text(row["gaps"]), f"row {number}", time, self.rounds))
