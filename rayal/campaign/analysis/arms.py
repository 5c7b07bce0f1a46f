"""Train and evaluate each arm's model. Neither arm's labels reach the other's."""

from dataclasses import dataclass, field
from typing import TypedDict

from rayal.campaign.labels.entry import Arm, Entry, labels_of, weighted_labels
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.rows import gaps_to_text
from rayal.campaign.log.events import Evaluation, Point
from rayal.campaign.log.store import Store
from rayal.campaign.settings import CampaignSettings
from rayal.execution.runner import Runner
from rayal.models import stored
from rayal.models.segmenter import Segmenter
from rayal.pipeline.placing import placed
from rayal.pipeline.replicas import Trainer
from rayal.stats.f1 import score, word_counts
from rayal.storage.blobs import Blobs
from rayal.storage.values import digest
from rayal.text.fingerprints import Fingerprints, among
from rayal.text.folding import folded_keys
from rayal.text.packed import Packed, pack_gaps
from rayal.text.sentence import UNKNOWN, Sentence


class Bought(TypedDict):
    """The size of an arm's own labels, without the seed set. A stretch counts as a sentence."""

    sentences: int
    code_points: int
    gaps: int


@dataclass
class Arms:
    """The models of a ledger's arms, each trained when it is first asked for."""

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
            kept = unexpired(self.ledger.common() + own, self.ledger, self.settings, self.time)
            labels, validation = [label for label, _ in kept], self.ledger.labels("validation")
            weights, words = [weight for _, weight in kept], self.ledger.words()
            self._trainers[arm] = Trainer(labels, validation, self.settings, self.runner, weights, words)
        return self._trainers[arm]

    def scorer(self) -> Segmenter:
        """The model that chooses the active arm's batch."""
        return self.trainer("active").scorer()

    def suggester(self) -> Segmenter | None:
        """The model whose cuts annotators see. Beside a control arm it has seen neither arm's labels."""
        trainer = self.trainer(None if self.settings.control else "active")
        return trainer.best(self.settings.evaluated) if self.settings.suggestions else None

    def evaluated(self, arm: Arm) -> Segmenter:
        """The model by which the arm is measured."""
        return self.trainer(arm).best(self.settings.evaluated)

    def bought(self, arm: Arm) -> Bought:
        own = self.ledger.own(arm)
        return Bought(
            sentences=sum(not entry.continues for entry in own),
            code_points=sum(entry.shown for entry in own),
            gaps=sum(len(label.gaps) - label.gaps.count(UNKNOWN) for label in labels_of(own)),
        )

    def evaluate(self, blobs: Blobs, based_on: int, labels_from: int | None = None) -> Evaluation:
        test = self.ledger.labels("test")
        texts, gold = Packed.of([sentence.text for sentence in test]), pack_gaps(test)
        points = []
        for arm in self.settings.arms:
            segmenter = self.evaluated(arm)
            breaks = placed(segmenter.model, self.settings.device, self.runner).logits(texts) > 0
            scores = score(texts, gold, breaks)
            point = Point(
                arm=arm,
                **self.bought(arm),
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
        trained_on = [label.text for arm in self.settings.arms for label in self.trainer(arm).train]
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
            test_overlap=int(among(folded_keys(texts), Fingerprints.of(trained_on).keys).sum()),
        )


def unexpired(
    entries: list[Entry], ledger: Ledger, settings: CampaignSettings, time: float
) -> list[tuple[Sentence, float]]:
    """The entries' labels that still count at this time, each with its weight."""
    labelled = [entry for entry in entries if entry.state == "labelled"]
    winners = [winner for entry in labelled if (winner := entry.winner)]
    return weighted_labels(zip(labelled, settings.expiry.weights(winners, time, ledger.rounds), strict=True))


def arms_then(store: Store, evaluation: Evaluation, settings: CampaignSettings, runner: Runner) -> Arms:
    """The arms as an evaluation saw them."""
    ledger = store.ledger_at(evaluation.based_on)
    if evaluation.labels_of is not None:
        ledger = ledger.with_labels_of(store.ledger_at(evaluation.labels_of))
    return Arms(ledger, settings, runner, evaluation.time)
