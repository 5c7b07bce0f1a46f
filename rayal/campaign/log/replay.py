"""Fold events into the ledger. Nothing else changes a campaign's state."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from rayal.campaign.labels.entry import Answer, Draw, Entry, Issue
from rayal.campaign.labels.ledger import Ledger, Part
from rayal.campaign.log import events
from rayal.campaign.log.events import gaps_from_text
from rayal.storage.blobs import Blobs
from rayal.text.ids import sentence_id

_REVISER = "(revision)"


@dataclass
class Replay:
    blobs: Blobs
    ledger: Ledger = field(default_factory=Ledger)
    commits: int = 0

    def apply(self, event: events.Event, time: float) -> None:
        self.commits += 1
        match event:
            case events.Created():
                self._add("seed", event.seed_blob, time)
                self._add("validation", event.validation_blob, time)
                self._add("test", event.test_blob, time)
            case events.Selected():
                self._select(event)
            case events.Delivered() if event.answers_blob:
                self._deliver(event.answers_blob, time)
            case events.Cancelled():
                for entry in (self.ledger.relabels if event.relabel else self.ledger.bought).values():
                    if entry.issue and entry.issue.round == event.round and entry.state == "pending":
                        entry.issue.state = "released" if event.relabel else "cancelled"
            case events.Released():
                self._release(event)
            case events.Revised():
                self._revise(event, time)
            case events.Undone():
                self._undo(event.revision)
            case events.Requeued():
                self._requeue(event)
            case events.RegimeStarted():
                self.ledger.regime += 1
                self._add("test", event.test_blob, time)

    def _add(self, part: Part, blob: str, time: float) -> None:
        ledger, guideline = self.ledger, self.ledger.guideline
        for number, row in enumerate(self.blobs.get_json(blob)):
            entry = ledger.parts[part].setdefault(sentence_id(row["text"]), Entry(row["text"], row["domain"]))
            entry.answers.append(Answer(gaps_from_text(row["gaps"]), f"row {number}", time, ledger.rounds, guideline))

    def _select(self, event: events.Selected) -> None:
        ledger, guideline = self.ledger, self.ledger.guideline
        ledger.rounds = event.round
        for row in self.blobs.get_json(event.sentences_blob):
            entry = ledger.bought.setdefault(sentence_id(row["text"]), Entry(row["text"], row["domain"]))
            entry.draws += [Draw(arm, event.round, ledger.regime) for arm in row["arms"]]
            if row["issued"]:
                entry.answers.clear()  # a released skip does not answer the new request
                stretch = (row["stretch"][0], row["stretch"][1]) if row.get("stretch") else None
                entry.issue = Issue(event.round, gaps_from_text(row["suggestion"]), guideline, stretch=stretch)

    def _deliver(self, blob: str, time: float) -> None:
        """An answer follows the guideline under which it was asked for."""
        ledger = self.ledger
        for row in self.blobs.get_json(blob):
            entry = ledger.bought.get(row["id"]) or ledger.relabels[row["id"]]
            issue = entry.issue
            assert issue is not None
            answer = Answer(
                gaps_from_text(row["gaps"]), row["voter"], time, ledger.rounds, issue.guideline, issue.revision
            )
            entry.answers.append(answer)
            if issue.revision and answer.gaps is not None and ledger.revisions[issue.revision - 1] is not None:
                for own in ledger.entries(row["id"].partition("-")[2]):
                    own.answers.append(answer)

    def _release(self, event: events.Released) -> None:
        for entry in map(self.ledger.bought.__getitem__, self.blobs.get_json(event.ids_blob)):
            assert entry.issue is not None
            entry.issue.state = "released"
            for draw in entry.draws:
                draw.released = True

    def _revise(self, event: events.Revised, time: float) -> None:
        ledger, guideline = self.ledger, self.ledger.guideline
        if event.guideline != ledger.guidelines[guideline]:
            guideline = len(ledger.guidelines)
            ledger.guidelines.append(event.guideline)
        ledger.revisions.append(guideline)
        for row in self.blobs.get_json(event.labels_blob):
            answer = Answer(
                gaps_from_text(row["gaps"]), _REVISER, time, ledger.rounds, guideline, len(ledger.revisions)
            )
            for entry in ledger.entries(row["id"]):
                entry.answers.append(answer)

    def _undo(self, revision: int) -> None:
        """Relabelling lasts as long as its guideline does. Ordinary answers pass to the guideline that stands."""
        ledger = self.ledger
        guideline, ledger.revisions[revision - 1] = ledger.revisions[revision - 1], None
        heir = ledger.revisions.index(guideline) + 1 if guideline in ledger.revisions else None
        standing = max((one for one in ledger.revisions if one and guideline and one <= guideline), default=0)

        def kept(answers: list[Answer]) -> Iterator[Answer]:
            for answer in answers:
                if answer.revision != revision:
                    yield answer._replace(guideline=standing) if answer.guideline == guideline else answer
                elif heir and answer.voter != _REVISER:
                    yield answer._replace(revision=heir)

        for part in (*ledger.parts.values(), ledger.relabels):
            for entry in part.values():
                entry.answers = list(kept(entry.answers))
                if (issue := entry.issue) and issue.revision == revision:
                    issue.revision, issue.state = heir or revision, issue.state if heir else "released"
                elif issue and issue.guideline == guideline:
                    issue.guideline = standing

    def _requeue(self, event: events.Requeued) -> None:
        """Its answers join the guideline's first standing revision."""
        guideline = self.ledger.guideline
        revision = self.ledger.revisions.index(guideline) + 1
        for row in self.blobs.get_json(event.sentences_blob):
            issue = Issue(event.number, gaps_from_text(row["suggestion"]), guideline, revision=revision)
            self.ledger.relabels[row["id"]] = Entry(row["text"], issue=issue)
