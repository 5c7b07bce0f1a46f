"""Train and evaluate each arm's model. Neither arm's labels reach the other's."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from rayal.campaign.events import Evaluation, Point, gaps_to_text
from rayal.campaign.settings import CampaignSettings
from rayal.labels.entry import Arm, Entry
from rayal.labels.ledger import Ledger
from rayal.models import stored
from rayal.models.segmenter import Segmenter
from rayal.pipeline.replicas import train_segmenter
from rayal.pipeline.runner import Runner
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
    _trained: dict[Arm | None, Segmenter] = field(default_factory=dict)

    def model(self, arm: Arm | None) -> Segmenter:
        """Trained from scratch on the common seed and the arm's labels; with None, on the common seed alone."""
        own = self.ledger.own(arm) if arm else []
        arm = arm if own else None
        if arm not in self._trained:
            labels = labels_of(self.ledger.common() + own)
            self._trained[arm] = train_segmenter(labels, self.ledger.labels("validation"), self.settings, self.runner)
        return self._trained[arm]

    def evaluate(self, blobs: Blobs, based_on: int) -> Evaluation:
        test = self.ledger.labels("test")
        texts, gold = Packed.of([sentence.text for sentence in test]), pack_gaps(test)
        points = []
        for arm in self.settings.arms:
            segmenter, own = self.model(arm), labels_of(self.ledger.own(arm))
            breaks = segmenter.model.logits(texts) > 0
            scores = score(texts, gold, breaks)
            point = Point(
                arm=arm,
                sentences=len(own),
                code_points=sum(len(label.text) for label in own),
                gaps=sum(len(label.gaps) - label.gaps.count(UNKNOWN) for label in own),
                word_f1=scores.word_f1,
                boundary_f1=scores.boundary_f1,
                validation_f1=segmenter.training["word_f1"],
                replica_f1=[replica["word_f1"] for replica in segmenter.training["replicas"]],
                model_blob=blobs.put(stored.to_bytes(segmenter)),
                counts_blob=blobs.put_json(word_counts(texts, gold, breaks).tolist()),
            )
            points.append(point)
        fingerprint = digest([[sentence.text, gaps_to_text(sentence.gaps)] for sentence in test])
        return Evaluation(
            based_on=based_on,
            time=self.time,
            model="feedforward",
            test=fingerprint,
            regime=self.ledger.regime,
            points=points,
        )
