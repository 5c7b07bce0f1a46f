"""Train and evaluate each arm's model. Neither arm's labels reach the other's."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from rayal.campaign.labels.entry import Arm, Entry
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.log.events import Evaluation, Point, gaps_to_text
from rayal.campaign.log.store import Store
from rayal.campaign.settings import CampaignSettings
from rayal.execution.runner import Runner
from rayal.models import stored
from rayal.pipeline.replicas import Trainer
from rayal.stats.f1 import score, word_counts
from rayal.storage.blobs import Blobs
from rayal.storage.values import digest
from rayal.text.packed import Packed, pack_gaps
from rayal.text.sentence import UNKNOWN, Sentence


def labels_of(entries: Sequence[Entry]) -> list[Sentence]:
    return [label for entry in entries if (label := entry.label)]


@dataclass
class Arms:
    ledger: Ledger
    settings: CampaignSettings
    runner: Runner
    time: float
    _trainers: dict[Arm | None, Trainer] = field(default_factory=dict)

    def trainer(self, arm: Arm | None) -> Trainer:
        """For the common seed and the arm's labels, less those that have expired. None is the common seed alone."""
        own = self.ledger.own(arm) if arm else []
        arm = arm if own else None
        if arm not in self._trainers:
            entries = self.ledger.common() + own
            winners = [winner for entry in entries if (winner := entry.winner)]
            weights = self.settings.expiry.weights(winners, self.time, self.ledger.rounds)
            labels = [label for label, weight in zip(labels_of(entries), weights, strict=True) if weight]
            validation = self.ledger.labels("validation")
            self._trainers[arm] = Trainer(labels, validation, self.settings, self.runner, [w for w in weights if w])
        return self._trainers[arm]

    def evaluate(self, blobs: Blobs, based_on: int, labels_from: int | None = None) -> Evaluation:
        test = self.ledger.labels("test")
        texts, gold = Packed.of([sentence.text for sentence in test]), pack_gaps(test)
        points = []
        for arm in self.settings.arms:
            segmenter, own = self.trainer(arm).best(self.settings.evaluated), labels_of(self.ledger.own(arm))
            breaks = segmenter.model.logits(texts) > 0
            scores = score(texts, gold, breaks)
            point = Point(
                arm=arm,
                sentences=len(own),
                code_points=sum(len(label.text) for label in own),
                gaps=sum(len(label.gaps) - label.gaps.count(UNKNOWN) for label in own),
                trained_on=segmenter.training["sentences"],
                word_f1=scores.word_f1,
                boundary_f1=scores.boundary_f1,
                validation_f1=segmenter.training["word_f1"],
                replica_f1=[replica["word_f1"] for replica in segmenter.training["replicas"]],
                model_blob=blobs.put(stored.to_bytes(segmenter)),
                counts_blob=blobs.put_json(word_counts(texts, gold, breaks).tolist()),
            )
            points.append(point)
        common = labels_of(self.ledger.common())
        return Evaluation(
            based_on=based_on,
            labels_of=labels_from,
            round=self.ledger.rounds,
            time=self.time,
            model=self.settings.evaluated,
            test=digest([[sentence.text, gaps_to_text(sentence.gaps)] for sentence in test]),
            regime=self.ledger.regime,
            seed_sentences=len(common),
            seed_code_points=sum(len(label.text) for label in common),
            points=points,
        )


def arms_then(store: Store, evaluation: Evaluation, settings: CampaignSettings, runner: Runner) -> Arms:
    """The arms as an evaluation saw them."""
    ledger = store.ledger_at(evaluation.based_on)
    if evaluation.labels_of is not None:
        ledger = ledger.with_labels_of(store.ledger_at(evaluation.labels_of))
    return Arms(ledger, settings, runner, evaluation.time)
