"""Train and evaluate the campaign's model and, beside a control, each arm's. No arm's labels reach the other's."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from rayal.campaign.labels.entry import Arm, Entry, labels_of, weighted_labels
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.rows import gaps_to_text
from rayal.campaign.log.events import Evaluation, Point
from rayal.campaign.log.store import Store
from rayal.campaign.settings import CampaignSettings
from rayal.execution.runner import Runner
from rayal.models import stored
from rayal.models.model import Model
from rayal.models.segmenter import Segmenter
from rayal.pipeline.placing import placed
from rayal.pipeline.replicas import Trainer
from rayal.stats.f1 import Scores, score, word_counts
from rayal.storage.blobs import Blobs
from rayal.storage.values import digest
from rayal.text.fingerprints import Fingerprints, among
from rayal.text.folding import folded_keys
from rayal.text.packed import Packed, pack_gaps
from rayal.text.sentence import UNKNOWN, Sentence


@dataclass
class Models:
    """The models of a ledger's labels, each trained when it is first asked for."""

    ledger: Ledger
    settings: CampaignSettings
    runner: Runner
    time: float
    _trainers: dict[Arm | None, Trainer] = field(default_factory=dict)

    def current(self) -> Segmenter:
        """The campaign's model, which has learnt from every label. It suggests, is reported and is shipped."""
        trainer, kind = self.trainer(None), self.settings.evaluation_model
        return trainer.best(kind) if kind else trainer.scorer()

    def scorer(self) -> Segmenter:
        """The model that chooses the batch. Beside a control, it has not seen the control's labels."""
        return self.trainer("active").scorer()

    def trainer(self, arm: Arm | None) -> Trainer:
        """For the seed and the arm's labels, less those that have expired. None, and a lone arm, have every label."""
        arm = arm if self.settings.control and self.ledger.own(None) else None
        if arm not in self._trainers:
            entries = self.ledger.common() + self.ledger.own(arm) if arm else self.ledger.training()
            kept = unexpired(entries, self.ledger, self.settings, self.time)
            labels, validation = [label for label, _ in kept], self.ledger.labels("validation")
            weights, words = [weight for _, weight in kept], self.ledger.words()
            self._trainers[arm] = Trainer(labels, validation, self.settings, self.runner, weights, words)
        return self._trainers[arm]

    def evaluate(self, blobs: Blobs, based_on: int, labels_from: int | None = None) -> Evaluation:
        """Score the models on the test set, and store them."""
        settings, test, common = self.settings, self.ledger.labels("test"), labels_of(self.ledger.common())
        current = self._point(None, self.current(), test, blobs)
        arms = [self._point(arm, self.trainer(arm).best(settings.evaluated), test, blobs) for arm in self._compared]
        trained_on = Fingerprints.of([label.text for label in self.trainer(None).train])
        return Evaluation(
            based_on=based_on,
            labels_of=labels_from,
            round=self.ledger.rounds,
            time=self.time,
            model=settings.evaluated,
            test=digest_of(test),
            regime=self.ledger.regime,
            seed_sentences=len(common),
            seed_code_points=sum(len(label.text) for label in common),
            points=arms or [current],
            test_overlap=int(among(folded_keys(Packed.of([label.text for label in test])), trained_on.keys).sum()),
            both=current if arms else None,
        )

    @property
    def _compared(self) -> tuple[Arm, ...]:
        return self.settings.arms if self.settings.control else ()

    def _point(self, arm: Arm | None, segmenter: Segmenter, test: list[Sentence], blobs: Blobs) -> Point:
        own = self.ledger.own(arm)
        scores, counts = scored(placed(segmenter.model, self.settings.device, self.runner), test)
        return Point(
            arm=arm or "active",
            sentences=sum(not entry.continues for entry in own),
            code_points=sum(entry.shown for entry in own),
            gaps=sum(len(label.gaps) - label.gaps.count(UNKNOWN) for label in labels_of(own)),
            trained_on=segmenter.training["sentences"],
            word_f1=scores.word_f1,
            boundary_f1=scores.boundary_f1,
            validation_f1=segmenter.training["word_f1"],
            replica_f1=[replica["word_f1"] for replica in segmenter.training["replicas"]],
            model_blob=blobs.put(stored.to_bytes(segmenter)),
            counts_blob=blobs.put_json(counts.tolist()),
        )


def scored(model: Model, test: Sequence[Sentence]) -> tuple[Scores, NDArray[np.int64]]:
    """Return the model's scores, and each test sentence's right, predicted and true words."""
    texts, gold = Packed.of([sentence.text for sentence in test]), pack_gaps(test)
    breaks = model.logits(texts) > 0
    return score(texts, gold, breaks), word_counts(texts, gold, breaks)


def digest_of(test: Sequence[Sentence]) -> str:
    """Return the hash by which an evaluation names its test labels."""
    return digest([[sentence.text, gaps_to_text(sentence.gaps)] for sentence in test])


def unexpired(
    entries: list[Entry], ledger: Ledger, settings: CampaignSettings, time: float
) -> list[tuple[Sentence, float]]:
    """The entries' labels that still count at this time, each with its weight."""
    labelled = [entry for entry in entries if entry.state == "labelled"]
    winners = [winner for entry in labelled if (winner := entry.winner)]
    return weighted_labels(zip(labelled, settings.expiry.weights(winners, time, ledger.rounds), strict=True))


def models_then(store: Store, evaluation: Evaluation, settings: CampaignSettings, runner: Runner) -> Models:
    """The models as an evaluation saw them."""
    ledger = store.ledger_at(evaluation.based_on)
    if evaluation.labels_of is not None:
        ledger = ledger.with_labels_of(store.ledger_at(evaluation.labels_of))
    return Models(ledger, settings, runner, evaluation.time)
