"""The way from a pool to a student: sample, learn, tune a teacher, cut, train, and see whether that helped."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from rayal.execution.runner import Runner
from rayal.models.facts import PoolFacts, TrainingFacts
from rayal.models.model import Model
from rayal.models.network import FeedForward
from rayal.models.segmenter import Segmenter, evaluate
from rayal.models.spec import TrainingSet
from rayal.pipeline.placement import placed
from rayal.pipeline.replicas import Trainer, replica_seed
from rayal.pool.survey import Survey
from rayal.selection.held_out import HeldOut
from rayal.settings.training import Teaching, Training
from rayal.stats.evidence import Evidence
from rayal.stats.f1 import score
from rayal.teaching.comparison import Judge, counts_of
from rayal.teaching.cuts import Logits, cut_again, cut_all
from rayal.teaching.encoder import Pretrained
from rayal.teaching.helps import facts_of
from rayal.teaching.knowledge import Knowledge, resources_on
from rayal.teaching.sample import Sample, sample_of
from rayal.teaching.student import StudentData, train_student
from rayal.teaching.teacher import Teacher
from rayal.teaching.tuner import Tuning, tune
from rayal.text.fingerprints import Fingerprints
from rayal.text.folded_keys import folded_keys
from rayal.text.packed import Packed, pack_gaps
from rayal.text.sentence import Sentence

log = logging.getLogger(__name__)

_MOST_REPLICAS = 2  # each takes as long as forty that learn from the labels alone
_FEWEST_CUTS, _CUTS_FOR_EACH = 1_000_000, 100
"""The teacher cuts this many code points for each labelled one. More would add little, and take longer."""
_SECOND_OPINION, _OF_A_BASE = 0.25, 0.5
"""A fast model's logits have this share in the cuts. It errs in other places, so the two do better than either."""
_USUAL_GAIN = 0.01
_SURE = 30.0
_JUNK_SAMPLE = 10_000


@dataclass(frozen=True)
class PoolTeaching:
    """Teaches from one pool. The sample and what is learnt from it depend on no label, so a cache keeps them."""

    survey: Survey
    held_out: HeldOut
    given: Sequence[str]
    """This text is read and counted beside the sample."""
    settings: Teaching
    training: Training
    pretrained: Pretrained | None
    runner: Runner

    def improved(self, plain: Trainer, last: Model | None = None) -> Segmenter:
        """Return the student, unless the validation set prefers the model of the labels alone.

        `last` is a better model of these labels, if there is one. The student keeps the plain model's known sentences,
        contexts and junk filter: a teacher's cuts are not labels.
        """
        alone, validation = plain.scorer(), plain.validation
        texts, left_out = self._to_cut(alone, plain.labels)
        facts: PoolFacts = {
            "kept": "labels_only",
            "sentences": len(texts),
            "code_points": len(texts.codes),
            "left_out": left_out,
            "labels_only_word_f1": alone.training["word_f1"],
        }
        labels = plain.labels.only(~self.held_out.given_away_by([label.text for label in plain.train]))
        if not len(texts) or not labels.sentences:
            log.warning("%s has no line to learn from, so the model learns from the labels alone", self.survey.pool.url)
            return replace(alone, training={**alone.training, "pool": facts})

        judge = Judge(validation, labels.sentences, self.training.seed, self.runner)
        teacher = self._teacher(labels, None)
        facts["teacher_word_f1"] = _f1(self._logits(teacher, validation), validation)
        logits = _blended(cut_all(teacher, texts, self.runner), last or judge.network(labels), texts, labels)
        if self.pretrained:
            self._cut_again(labels, texts, logits, validation, facts)

        seeds = [replica_seed(self.training.seed, n) for n in range(min(self.training.replicas, _MOST_REPLICAS))]
        students = self._students(labels, texts, logits, seeds)
        f1s = [evaluate(student, validation).word_f1 for student in students]
        facts["student_word_f1"], student = max(f1s), students[best := f1s.index(max(f1s))]
        rival = placed(alone.model, self.training.device, self.runner)
        evidence = Evidence.of(counts_of([student], validation), counts_of([rival], validation))
        is_kept = _is_worth_keeping(evidence)
        verdict = facts_of("pool", "", "kept" if is_kept else "left_out", evidence)
        training: TrainingFacts = {**alone.training, "pool": facts, "helps": [*plain.helps, verdict]}
        if not is_kept:
            return replace(alone, training=training)
        facts["kept"] = "student"
        training.update({"model": student.kind, "best_replica": best, "word_f1": f1s[best]})
        training["replicas"] = [{"seed": seed, "word_f1": f1} for seed, f1 in zip(seeds, f1s, strict=True)]
        training.pop("mix", None)
        training.pop("combine", None)
        return replace(alone, model=student, training=training)

    @cached_property
    def _sample(self) -> Sample:
        return sample_of(self.survey, self.settings, self.held_out)

    @cached_property
    def _counted(self) -> list[str]:
        given = sorted({*self.given}.difference(self._sample.texts))
        return [*self._sample.texts, *compress(given, ~self.held_out.given_away_by(given))]

    @cached_property
    def _knowledge(self) -> Knowledge:
        return Knowledge.of(Packed.of(self._counted), self.training.seed, self.training.device, self.runner)

    def _to_cut(self, alone: Segmenter, labels: TrainingSet) -> tuple[Packed, dict[str, int]]:
        """Return as much of the sample as these labels repay, without junk and without the labelled lines."""
        texts, labelled = Packed.of(self._sample.texts), [label.text for label in labels.sentences]
        size = max(_FEWEST_CUTS, _CUTS_FOR_EACH * sum(map(len, labelled)))
        texts = texts.slice(0, int(np.searchsorted(texts.offsets[1:], size, "right")))
        is_known = Fingerprints.of(labelled).copied_by(texts, folded_keys(texts))
        is_junk = alone.junk_filter.adapted(self._sample.texts[:_JUNK_SAMPLE]).junk(texts) & ~is_known
        left_out = Counter(self._sample.left_out) + Counter(known=int(is_known.sum()), junk=int(is_junk.sum()))
        return texts.take(np.flatnonzero(~(is_known | is_junk))), dict(sorted(left_out.items()))

    def _teacher(self, labels: TrainingSet, pretrained: Pretrained | None) -> Teacher:
        device, (step, folder) = self.training.device, ("tune", pretrained.folder) if pretrained else ("teacher", None)
        uncounted = sorted({label.text for label in labels.sentences}.difference(self._counted))
        job = Tuning(replace(labels, base=None, new=None), uncounted, self._knowledge, pretrained, device)
        [(_, learnt)] = self.runner.map(step, tune, job, [self.training.seed], resources_on(device), folder)
        return Teacher(self._knowledge, learnt, pretrained, device)

    def _logits(self, teacher: Teacher, labels: Sequence[Sentence]) -> Logits:
        return cut_all(teacher, Packed.of([label.text for label in labels]), self.runner, were_counted=False)

    def _cut_again(
        self, labels: TrainingSet, texts: Packed, logits: Logits, validation: Sequence[Sentence], facts: PoolFacts
    ) -> None:
        """Have the encoder cut the most doubtful texts again, unless it is worse than the teacher that cut them."""
        teacher, rows = self._teacher(labels, self.pretrained), np.zeros(0, np.int64)
        if (f1 := _f1(self._logits(teacher, validation), validation)) < facts["teacher_word_f1"]:
            log.warning("%s cuts worse than the pool's own teacher, so it is not used", self.settings.teacher)
        else:
            rows = cut_again(teacher, texts, logits, 60 * self.settings.teacher_minutes, self.runner)
            log.info("The encoder cut the %s most doubtful sentences of %s", f"{len(rows):,}", f"{len(texts):,}")
        size = int(texts.lengths[rows].sum())
        facts["encoder"] = {"name": self.settings.teacher, "word_f1": f1, "sentences": len(rows), "code_points": size}

    def _students(self, labels: TrainingSet, texts: Packed, logits: Logits, seeds: list[int]) -> list[FeedForward]:
        base_holds = labels.base.holds if labels.base else None
        data = StudentData(replace(labels, base=None, new=None), texts, logits, base_holds)
        found = dict(self.runner.map("student", train_student, data, seeds))
        return [found[index] for index in range(len(seeds))]


def _is_worth_keeping(evidence: Evidence) -> bool:
    """A student is usually better by far. So a validation set too small to show such a gain must show a clear loss."""
    return not evidence.harms if evidence.margin > _USUAL_GAIN else evidence.gain > 0


def _blended(logits: Logits, other: Model, texts: Packed, labels: TrainingSet) -> Logits:
    share = _OF_A_BASE if labels.base else _SECOND_OPINION
    return ((1 - share) * logits + share * other.logits(texts).clip(-_SURE, _SURE)).astype(np.float16)


def _f1(logits: Logits, validation: Sequence[Sentence]) -> float:
    return score(Packed.of([label.text for label in validation]), pack_gaps(validation), logits > 0).word_f1
