"""The models of a campaign.

- The *campaign's model* learns from every label. It makes the suggestions, is reported, and is the one that ships.
- A *student* has also learnt from the pool. Between teachings, the campaign's model is the last student, updated with
  the labels that have come since.
- Beside a control, each *arm's model* learns from the common labels and that arm's alone. No arm's labels reach the
  other's model, so the two can be compared.
- The *scorer* chooses the batch. It is the campaign's model, unless there is a control or an `evaluation_model`.
"""

import logging
import time
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

from rayal.campaign.labels.entry import Arm, Entry, labels_of, weighted_labels
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.sureness import overlooking_in
from rayal.campaign.log.events import Created, Evaluation, Point
from rayal.campaign.log.store import Store
from rayal.campaign.model.marks import Marks, TestSet
from rayal.campaign.model.risks import with_risks
from rayal.campaign.model.round_pool import RoundPool
from rayal.campaign.model.students import Student, inputs_of, lengths_of
from rayal.campaign.settings import CampaignSettings
from rayal.execution.runner import Runner
from rayal.models import stored
from rayal.models.feedforward.update import mended, overruled
from rayal.models.network import FeedForward
from rayal.models.normalisation import normalised_sentences
from rayal.models.segmenter import Segmenter
from rayal.models.spec import TrainingSet
from rayal.pipeline.placement import placed
from rayal.pipeline.replicas import Trainer
from rayal.selection.held_out import HeldOut
from rayal.stats.overlook_rate import Overlooking
from rayal.storage.blobs import Blobs
from rayal.teaching.helps import Offer, fair_validation, unlearnt
from rayal.text.seen import Seen
from rayal.text.sentence import UNKNOWN, Sentence

log = logging.getLogger(__name__)

SEED_SET = "the seed set"
_OVERRULED = (
    "The model cannot follow the added label %s, because it cuts numbers and Latin words as most of the labels do. "
    "Put the word in a dictionary"
)


@dataclass
class Models:
    """The models of a ledger's labels, each trained when it is first asked for."""

    source: RoundPool
    time: float
    base: Segmenter | None = None
    student: Student | None = None
    """The campaign's model starts from this. No arm's does, since it has learnt from both."""
    _trainers: dict[Arm | None, Trainer] = field(default_factory=dict, init=False)

    @classmethod
    def now(cls, store: Store, settings: CampaignSettings, runner: Runner) -> "Models":
        """Return the models of today's labels, with the last student if what it learnt still holds."""
        base = base_of(store)
        models = cls(RoundPool(store.ledger(), settings, runner, seen_by(base)), time.time(), base)
        student = Student.latest(store, len(store.history)) if settings.is_taught else None
        if student and student.holds_for(models._label_lengths, models.source):
            return replace(models, student=student)
        return models

    @classmethod
    def then(cls, store: Store, evaluation: Evaluation, settings: CampaignSettings, runner: Runner) -> "Models":
        """Return the models as they stood at a past evaluation."""
        ledger = store.ledger_at(evaluation.based_on)
        if evaluation.labels_of is not None:
            ledger = ledger.with_labels_of(store.ledger_at(evaluation.labels_of))
        had_student = settings.is_taught and any(facts["help"] == "pool" for facts in evaluation.helps)
        student = Student.latest(store, evaluation.based_on) if had_student else None
        base = base_of(store)
        return cls(RoundPool(ledger, settings, runner, seen_by(base)), evaluation.time, base, student)

    @property
    def ledger(self) -> Ledger:
        return self.source.ledger

    @property
    def settings(self) -> CampaignSettings:
        return self.source.settings

    @property
    def is_teaching_due(self) -> bool:
        """Whether there are enough new labels to repay another teaching."""
        return self.settings.is_taught and (self.student is None or self.student.is_outgrown_by(self._label_lengths))

    @property
    def has_untaught_labels(self) -> bool:
        """Whether a teaching would learn from any label that the last one did not."""
        return self.settings.is_taught and (self.student is None or self.student.labels != self._label_lengths)

    @cached_property
    def overlooking(self) -> dict[str, Overlooking]:
        """How much each voter overlooks."""
        return overlooking_in(self.ledger)

    @cached_property
    def test_set(self) -> TestSet:
        return TestSet.of(self.ledger, self.overlooking, self.source.base_seen)

    @cached_property
    def validation(self) -> list[Sentence]:
        """The validation set, less what the base has learnt, if the base is used."""
        labels = self.ledger.labels("validation")
        return fair_validation(labels, self.base) if self.base and self._usable_base else labels

    def current(self) -> Segmenter:
        """Return the campaign's model, with its accuracy on the test set."""
        return self._finished_model

    def best(self) -> Segmenter:
        """Return the campaign's model once it has been taught on every label."""
        models = self.taught() if self.has_untaught_labels else self
        return models.current()

    def scorer(self) -> Segmenter:
        """Return the model that chooses the batch. Beside a control, it has not seen the control's labels."""
        if self.settings.control or self.settings.evaluation_model:
            return self.trainer("active").scorer()
        return self.current()

    def taught(self) -> "Models":
        """Teach a new student from the pool, and return the models that start from it."""
        from rayal.teaching.encoder import Pretrained  # only teaching pays for importing torch in the driver
        from rayal.teaching.steps import PoolTeaching

        log.info("Training on the labels and the pool. This can take a few minutes.")
        settings, source = self.settings, self.source
        entries = self.ledger.training()
        encoder = Pretrained.checked(settings.teacher, [entry.text for entry in entries]) if settings.teacher else None
        seed_texts = [entry.text for entry in entries if entry.is_given]
        training = settings.training(model="feedforward")
        teaching = PoolTeaching(
            source.survey, HeldOut(source.held_out), seed_texts, settings.teaching(), training, encoder, source.runner
        )
        labels_only = self.offer(None).trainer(self.validation, training, source.runner)
        if self._student_network and settings.combine == "best":
            # The last student has a say in the teacher's cuts, so the new one inherits what it has seen.
            last = self._trained_model
            labels_only = replace(labels_only, inherited=labels_only.inherited | last.seen)
            segmenter = teaching.improved(labels_only, last.model)
        else:
            segmenter = teaching.improved(labels_only)
        return replace(self, student=Student(segmenter, self._label_lengths, inputs_of(source)))

    def trainer(self, arm: Arm | None) -> Trainer:
        """Return the trainer of an arm's model, or with None of the campaign's."""
        # With no control, or before any student or bought label, an arm's model is the campaign's.
        arms_differ = self.settings.control and (self.student or self.ledger.own(None))
        if not arms_differ:
            arm = None
        if arm not in self._trainers:
            trainer = self.offer(arm).trainer(self.validation, self.settings, self.source.runner)
            if self.student and arm is None:
                trainer = self._updating(self.student.segmenter, trainer)
            self._trainers[arm] = trainer
        return self._trainers[arm]

    def offer(self, arm: Arm | None) -> Offer:
        """Return what an arm's model may learn from, or with None the campaign's. Expired labels are left out.

        Bought labels are always used. Those that the user brought may follow another convention, so they are a source.
        """
        entries = self.ledger.common() + self.ledger.own(arm) if arm else self.ledger.training()
        weighted = self._weighted_by_age(entries)
        bought = _training_set((entry, weight) for entry, weight in weighted if not entry.is_given)
        bought = replace(bought, sentences=with_risks(bought.sentences, entries, self.overlooking))
        seed_set = _training_set((entry, weight) for entry, weight in weighted if entry.is_given)
        sources = {SEED_SET: seed_set} if seed_set.sentences else {}
        offer = Offer(bought, sources, self.ledger.words(), self._usable_base, base_seen=self.source.base_seen)
        return offer.without(self.ledger.labels("validation") + self.ledger.labels("test"), None)

    def obeying_the_lead(self, segmenter: Segmenter) -> Segmenter:
        """Return the model, mended to cut the labels that the lead added as they say. Other text can outweigh them."""
        added_texts = {entry.text for entry in self.ledger.training() if entry.is_added}
        if not added_texts or not isinstance(segmenter.model, FeedForward):
            return segmenter
        added = [label for label in self.offer(None).trusted.sentences if label.text in added_texts]
        added = normalised_sentences(added)
        for label in overruled(segmenter.model, added):
            log.warning(_OVERRULED, "|".join(label.tokens))
        return replace(segmenter, model=mended(segmenter.model, added, self.settings.seed))

    def with_accuracy(self, segmenter: Segmenter, seen: Seen | None = None) -> Segmenter:
        """Record in a model how accurate it is on the test set, less any that it has `seen` outside the campaign."""
        test_set = TestSet.of(self.ledger, self.overlooking, self.source.base_seen | seen) if seen else self.test_set
        accuracy = self._marks(segmenter, test_set).accuracy
        return replace(segmenter, training={**segmenter.training, "accuracy": accuracy, "measured_on": "test"})

    def evaluate(self, blobs: Blobs, based_on: int, labels_from: int | None = None) -> Evaluation:
        """Score the campaign's model and, beside a control, each arm's on the test set. Store them all."""
        settings = self.settings
        model = self.current()
        campaign_point = self._point(None, model, blobs)
        arms = settings.arms if settings.control else ()
        arm_points = [self._point(arm, self.trainer(arm).best(settings.evaluated), blobs) for arm in arms]
        common_labels = labels_of(self.ledger.common())
        return Evaluation(
            based_on=based_on,
            labels_of=labels_from,
            round=self.ledger.rounds,
            time=self.time,
            model=settings.evaluated,
            test=self.test_set.name,
            regime=self.ledger.regime,
            seed_sentences=len(common_labels),
            seed_code_points=sum(len(label.text) for label in common_labels),
            points=arm_points or [campaign_point],
            both=campaign_point if arm_points else None,
            helps=[dict(facts) for facts in model.training.get("helps", ())],
        )

    @cached_property
    def _finished_model(self) -> Segmenter:
        segmenter = self.obeying_the_lead(self._trained_model)
        return self.with_accuracy(segmenter) if self.test_set.labels else segmenter

    @cached_property
    def _trained_model(self) -> Segmenter:
        """The campaign's model as training leaves it. A student that has learnt every label needs no more."""
        if self.student and self._student_network and not self.has_untaught_labels:
            return self.student.segmenter
        trainer = self.trainer(None)
        kind = self.settings.evaluation_model
        return trainer.best(kind) if kind else trainer.scorer()

    @cached_property
    def _usable_base(self) -> FeedForward | None:
        """The base's network, unless it has learnt the whole validation set, which then could not judge it."""
        if not self.base or not isinstance(self.base.model, FeedForward):
            return None
        labels = self.ledger.labels("validation")
        has_learnt_all = bool(labels) and not fair_validation(labels, self.base)
        return None if has_learnt_all else self.base.model

    @property
    def _student_network(self) -> FeedForward | None:
        """The last student's network, if it was better than the model of the labels alone."""
        if self.student and self.student.is_kept and isinstance(self.student.segmenter.model, FeedForward):
            return self.student.segmenter.model
        return None

    @cached_property
    def _label_lengths(self) -> dict[str, int]:
        """The length of each label that the campaign's model learns from, under a hash of the label."""
        trained_on = {label.text for label in self.offer(None).labels.sentences}
        return lengths_of(entry for entry in self.ledger.training() if entry.text in trained_on)

    def _updating(self, student: Segmenter, trainer: Trainer) -> Trainer:
        """Have the trainer only update the student. Training it on the labels again would undo what the pool taught."""
        pool_facts = [facts for facts in student.training.get("helps", ()) if facts["help"] == "pool"]
        trainer = replace(trainer, helps=[*trainer.helps, *pool_facts])
        if not self._student_network:
            return trainer
        new_labels = unlearnt(trainer.labels.sentences, student)
        labels = replace(trainer.labels, base=self._student_network, word_list=None, new=new_labels)
        return replace(trainer, labels=labels, inherited=student.seen)

    def _weighted_by_age(self, entries: Iterable[Entry]) -> list[tuple[Entry, float]]:
        """Return the labelled entries, each with the weight that the campaign's expiry gives it."""
        labelled = [(entry, winner) for entry in entries if entry.state == "labelled" and (winner := entry.winner)]
        weights = self.settings.expiry.weights([winner for _, winner in labelled], self.time, self.ledger.rounds)
        return [(entry, weight) for (entry, _), weight in zip(labelled, weights, strict=True)]

    def _marks(self, segmenter: Segmenter, test_set: TestSet) -> Marks:
        return test_set.marks(placed(segmenter.model, self.settings.device, self.source.runner))

    def _point(self, arm: Arm | None, segmenter: Segmenter, blobs: Blobs) -> Point:
        """Score and store one model, and return its point on the learning curve."""
        bought = self.ledger.own(arm)
        marks = self._marks(segmenter, self.test_set)
        return Point(
            arm=arm or "active",
            sentences=sum(not entry.continues for entry in bought),
            code_points=sum(entry.shown for entry in bought),
            gaps=sum(len(label.gaps) - label.gaps.count(UNKNOWN) for label in labels_of(bought)),
            trained_on=segmenter.training["sentences"],
            word_f1=marks.word_f1,
            boundary_f1=marks.boundary_f1,
            validation_f1=segmenter.training["word_f1"],
            replica_f1=[replica["word_f1"] for replica in segmenter.training["replicas"]],
            model_blob=blobs.put(stored.to_bytes(segmenter)),
            counts_blob=blobs.put_json(marks.counts.tolist()),
            overlooking_variance=marks.overlooking_variance,
        )


def base_of(store: Store) -> Segmenter | None:
    """Return the model that the campaign was given to start from."""
    blob = next(store.events(Created)).base_blob
    return stored.from_bytes(store.blobs.get(blob), blob) if blob else None


def seen_by(base: Segmenter | None) -> Seen:
    """Return the text that a base has seen. With no base, there is none."""
    return base.seen if base else Seen()


def _training_set(entries: Iterable[tuple[Entry, float]]) -> TrainingSet:
    kept = weighted_labels(entries)
    return TrainingSet([label for label, _ in kept], [weight for _, weight in kept])
