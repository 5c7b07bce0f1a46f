"""Train and evaluate the campaign's model and, beside a control, each arm's. No arm's labels reach the other's."""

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
    _trainers: dict[str, Trainer] = field(default_factory=dict, init=False)

    @classmethod
    def now(cls, store: Store, settings: CampaignSettings, runner: Runner) -> "Models":
        """Return the models of today's labels, with the last student if that still holds."""
        base = base_of(store)
        models = cls(RoundPool(store.ledger(), settings, runner, seen_by(base)), time.time(), base)
        student = Student.latest(store, len(store.history)) if settings.is_taught else None
        return (
            replace(models, student=student)
            if student and student.holds_for(models._lengths, models.source)
            else models
        )

    @classmethod
    def then(cls, store: Store, evaluation: Evaluation, settings: CampaignSettings, runner: Runner) -> "Models":
        """Return the models as an evaluation saw them."""
        ledger = store.ledger_at(evaluation.based_on)
        if evaluation.labels_of is not None:
            ledger = ledger.with_labels_of(store.ledger_at(evaluation.labels_of))
        had_one = settings.is_taught and any(one["help"] == "pool" for one in evaluation.helps)
        student = Student.latest(store, evaluation.based_on) if had_one else None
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
        return self.settings.is_taught and (self.student is None or self.student.is_outgrown_by(self._lengths))

    @property
    def has_untaught_labels(self) -> bool:
        """Whether a teaching would learn from any label that the last one did not."""
        return self.settings.is_taught and (self.student is None or self.student.labels != self._lengths)

    @cached_property
    def overlooking(self) -> dict[str, Overlooking]:
        """How much each voter overlooks."""
        return overlooking_in(self.ledger)

    @cached_property
    def test_set(self) -> TestSet:
        return TestSet.of(self.ledger, self.overlooking, self.source.base_seen)

    @cached_property
    def validation(self) -> list[Sentence]:
        """The validation set, less what the base has learnt. A base that has learnt all of it is not used."""
        labels = self.ledger.labels("validation")
        return fair_validation(labels, self.base) if self.base and self._usable_base else labels

    @cached_property
    def _usable_base(self) -> FeedForward | None:
        if not self.base or not isinstance(self.base.model, FeedForward):
            return None
        labels = self.ledger.labels("validation")
        return self.base.model if fair_validation(labels, self.base) or not labels else None

    def taught(self) -> "Models":
        """Teach a new student from the pool, and return the models that start from it."""
        from rayal.teaching.encoder import Pretrained  # only teaching pays for importing torch in the driver
        from rayal.teaching.steps import PoolTeaching

        settings, source, entries = self.settings, self.source, self.ledger.training()
        log.info("The model learns from the labels and the pool. This can take a few minutes")
        encoder = Pretrained.checked(settings.teacher, [entry.text for entry in entries]) if settings.teacher else None
        given = [entry.text for entry in entries if entry.is_given]
        training = settings.training(model="feedforward")
        teaching = PoolTeaching(
            source.survey, HeldOut(source.held_out), given, settings.teaching(), training, encoder, source.runner
        )
        plain = self.offer(None).trainer(self.validation, training, source.runner)
        if self._start and settings.combine == "best":
            last = self._model
            segmenter = teaching.improved(replace(plain, inherited=plain.inherited | last.seen), last.model)
        else:
            segmenter = teaching.improved(plain)
        return replace(self, student=Student(segmenter, self._lengths, inputs_of(source)))

    def best(self) -> Segmenter:
        """The campaign's model once it has been taught on every label."""
        return (self.taught() if self.has_untaught_labels else self).current()

    def current(self) -> Segmenter:
        """The campaign's model, which has learnt from every label. It suggests, is reported and is shipped."""
        return self._measured

    def with_accuracy(self, segmenter: Segmenter, seen: Seen | None = None) -> Segmenter:
        """Record in a model how accurate it is on the test set, less any that it has `seen` outside the campaign."""
        test_set = TestSet.of(self.ledger, self.overlooking, self.source.base_seen | seen) if seen else self.test_set
        accuracy = test_set.marks(placed(segmenter.model, self.settings.device, self.source.runner)).accuracy
        return replace(segmenter, training={**segmenter.training, "accuracy": accuracy, "measured_on": "test"})

    @cached_property
    def _measured(self) -> Segmenter:
        segmenter = self.obeying_the_lead(self._model)
        return self.with_accuracy(segmenter) if self.test_set.labels else segmenter

    @cached_property
    def _model(self) -> Segmenter:
        if self.student and self._start and not self.has_untaught_labels:
            return self.student.segmenter
        trainer, kind = self.trainer(None), self.settings.evaluation_model
        return trainer.best(kind) if kind else trainer.scorer()

    def obeying_the_lead(self, segmenter: Segmenter) -> Segmenter:
        """Other text can outweigh a label. Those that the lead added are there to be cut as they say."""
        added = {entry.text for entry in self.ledger.training() if entry.is_added}
        if not added or not isinstance(segmenter.model, FeedForward):
            return segmenter
        labels = normalised_sentences([label for label in self.offer(None).own.sentences if label.text in added])
        for label in overruled(segmenter.model, labels):
            log.warning(_OVERRULED, "|".join(label.tokens))
        return replace(segmenter, model=mended(segmenter.model, labels, self.settings.seed))

    def scorer(self) -> Segmenter:
        """The model that chooses the batch. Beside a control, it has not seen the control's labels."""
        is_apart = self.settings.control or self.settings.evaluation_model
        return self.trainer("active").scorer() if is_apart else self.current()

    def trainer(self, arm: Arm | None) -> Trainer:
        """For the seed and the arm's labels, less those that have expired. None, and a lone arm, have every label."""
        arm = arm if self.settings.control and (self.student or self.ledger.own(None)) else None
        if (name := arm or "") not in self._trainers:
            trainer = self.offer(arm).trainer(self.validation, self.settings, self.source.runner)
            if self.student and not arm:
                trainer = self._from_student(trainer, self.student.segmenter)
            self._trainers[name] = trainer
        return self._trainers[name]

    def _from_student(self, trainer: Trainer, student: Segmenter) -> Trainer:
        """Between teachings the student is only updated. Training it on the labels would undo what the pool taught."""
        taught = [facts for facts in student.training.get("helps", ()) if facts["help"] == "pool"]
        trainer = replace(trainer, helps=[*trainer.helps, *taught])
        if not self._start:
            return trainer
        new = unlearnt(trainer.labels.sentences, student)
        labels = replace(trainer.labels, base=self._start, word_list=None, new=new)
        return replace(trainer, labels=labels, inherited=student.seen)

    def offer(self, arm: Arm | None) -> Offer:
        """Return what a model may learn from. Labels that the user brought may follow another convention."""
        entries = self.ledger.common() + self.ledger.own(arm) if arm else self.ledger.training()
        labelled = [(entry, winner) for entry in entries if entry.state == "labelled" and (winner := entry.winner)]
        weights = self.settings.expiry.weights([winner for _, winner in labelled], self.time, self.ledger.rounds)
        weighted = [(entry, weight) for (entry, _), weight in zip(labelled, weights, strict=True)]
        own = _training_set((entry, weight) for entry, weight in weighted if not entry.is_given)
        own = replace(own, sentences=with_risks(own.sentences, entries, self.overlooking))
        given = _training_set((entry, weight) for entry, weight in weighted if entry.is_given)
        sources = {SEED_SET: given} if given.sentences else {}
        offer = Offer(own, sources, self.ledger.words(), self._usable_base, base_seen=self.source.base_seen)
        return offer.without(self.ledger.labels("validation") + self.ledger.labels("test"), None)

    @property
    def _start(self) -> FeedForward | None:
        model = self.student.segmenter.model if self.student and self.student.is_kept else None
        return model if isinstance(model, FeedForward) else None

    @cached_property
    def _lengths(self) -> dict[str, int]:
        trained_on = {label.text for label in self.offer(None).labels.sentences}
        return lengths_of(entry for entry in self.ledger.training() if entry.text in trained_on)

    def evaluate(self, blobs: Blobs, based_on: int, labels_from: int | None = None) -> Evaluation:
        """Score the models on the test set, and store them."""
        settings, model, common = self.settings, self.current(), labels_of(self.ledger.common())
        current = self._point(None, model, blobs)
        arms = [self._point(arm, self.trainer(arm).best(settings.evaluated), blobs) for arm in self._compared]
        return Evaluation(
            based_on=based_on,
            labels_of=labels_from,
            round=self.ledger.rounds,
            time=self.time,
            model=settings.evaluated,
            test=self.test_set.name,
            regime=self.ledger.regime,
            seed_sentences=len(common),
            seed_code_points=sum(len(label.text) for label in common),
            points=arms or [current],
            both=current if arms else None,
            helps=[dict(one) for one in model.training.get("helps", ())],
        )

    @property
    def _compared(self) -> tuple[Arm, ...]:
        return self.settings.arms if self.settings.control else ()

    def _marks(self, segmenter: Segmenter) -> Marks:
        return self.test_set.marks(placed(segmenter.model, self.settings.device, self.source.runner))

    def _point(self, arm: Arm | None, segmenter: Segmenter, blobs: Blobs) -> Point:
        own = self.ledger.own(arm)
        marks = self._marks(segmenter)
        return Point(
            arm=arm or "active",
            sentences=sum(not entry.continues for entry in own),
            code_points=sum(entry.shown for entry in own),
            gaps=sum(len(label.gaps) - label.gaps.count(UNKNOWN) for label in labels_of(own)),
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
    return base.seen if base else Seen()


def _training_set(entries: Iterable[tuple[Entry, float]]) -> TrainingSet:
    kept = weighted_labels(entries)
    return TrainingSet([label for label, _ in kept], [weight for _, weight in kept])
