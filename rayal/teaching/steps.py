"""Learning from the pool: a slow teacher cuts the pool's text, and the fast network, the student, learns the cuts.

The steps have the names of their progress bars.

1. `survey` has drawn a sample of the pool. It is the only step that reads all of it.
2. `read` and `count` learn what that text says about words: two language models, and counts of n-grams.
3. `teacher` trains a BiLSTM on the labels, with that knowledge as its input.
4. `cut` has the teacher cut the sample.
5. With a pretrained encoder, `tune` trains a second teacher, and `recut` has it cut the most doubtful lines again.
6. `student` trains the fast network on the labels and the cuts. It is kept if the validation set prefers it.

No step sees a held-out sentence, or text that would give one away. A teacher's cut is never stored as a label.
"""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from rayal.execution.runner import Runner
from rayal.models.facts import EncoderFacts, PoolFacts, TrainingFacts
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
"""The teacher cuts 100 code points for each labelled one, and at least a million. More would add little but time."""
_FAST_MODELS_SHARE, _SHARE_WITH_BASE = 0.25, 0.5
"""The cuts are a weighted mean of the teacher's logits and those of the best fast model so far, which has this share.

The two err in different places, so together they do better than either. A fast model with a base knows things that the
teacher has never seen, so it gets the larger share.
"""
_USUAL_GAIN = 0.01
"""A student usually gains at least this much word F1."""
_SURE = 30.0  # the largest logit that is blended, since a model gives minus infinity where no break can fall
_JUNK_SAMPLE = 10_000  # lines of the sample from which the junk filter learns what is usual in the pool


@dataclass(frozen=True)
class PoolTeaching:
    """Teaches from one pool. The sample and what is learnt from it depend on no label, so a cache keeps them."""

    survey: Survey
    held_out: HeldOut
    further_texts: Sequence[str]
    """Text that is read and counted beside the sample."""
    settings: Teaching
    training: Training
    pretrained: Pretrained | None
    runner: Runner

    def improved(self, trainer: Trainer, last: Model | None = None) -> Segmenter:
        """Return the student, unless the validation set prefers the trainer's model of the labels alone.

        `last` is a campaign's previous student, updated with these labels. Its logits are blended with the teacher's.
        The student keeps the known sentences, contexts and junk filter of the labels alone: cuts are not labels.
        """
        labels_only = trainer.scorer()
        texts, left_out = self._texts_to_cut(labels_only, trainer.labels)
        facts: PoolFacts = {
            "kept": "labels_only",
            "sentences": len(texts),
            "code_points": len(texts.codes),
            "left_out": left_out,
            "labels_only_word_f1": labels_only.training["word_f1"],
        }
        labels = trainer.labels.only(~self.held_out.given_away_by([label.text for label in trainer.train]))
        if not len(texts) or not labels.sentences:
            log.warning("%s has no line to learn from, so the model learns from the labels alone", self.survey.pool.url)
            return replace(labels_only, training={**labels_only.training, "pool": facts})

        teacher = self._teacher(labels, None)
        facts["teacher_word_f1"] = self._word_f1(teacher, trainer.validation)
        teachers_logits = cut_all(teacher, texts, self.runner)
        fast_model = last or Judge(trainer.validation, [], self.training.seed, self.runner).network(labels)
        logits = _blended(teachers_logits, fast_model, texts, has_base=labels.base is not None)
        if self.pretrained:
            facts["encoder"] = self._cut_again(labels, texts, logits, trainer.validation, facts["teacher_word_f1"])
        return self._better_of(self._students(labels, texts, logits), labels_only, trainer, facts)

    @cached_property
    def _sample(self) -> Sample:
        return sample_of(self.survey, self.settings, self.held_out)

    @cached_property
    def _counted(self) -> list[str]:
        """The texts from which the language models and the counts of n-grams are learnt."""
        further = sorted({*self.further_texts}.difference(self._sample.texts))
        return [*self._sample.texts, *compress(further, ~self.held_out.given_away_by(further))]

    @cached_property
    def _knowledge(self) -> Knowledge:
        return Knowledge.of(Packed.of(self._counted), self.training.seed, self.training.device, self.runner)

    @cached_property
    def _student_seeds(self) -> list[int]:
        replicas = min(self.training.replicas, _MOST_REPLICAS)
        return [replica_seed(self.training.seed, index) for index in range(replicas)]

    def _texts_to_cut(self, labels_only: Segmenter, labels: TrainingSet) -> tuple[Packed, dict[str, int]]:
        """Return the lines for the teacher to cut, and how many were left out for each reason.

        They are the start of the sample, in proportion to the labels, less junk and lines that have a label.
        """
        labelled = [label.text for label in labels.sentences]
        size = max(_FEWEST_CUTS, _CUTS_FOR_EACH * sum(map(len, labelled)))
        texts = Packed.of(self._sample.texts)
        texts = texts.slice(0, int(np.searchsorted(texts.offsets[1:], size, "right")))
        is_known = Fingerprints.of(labelled).copied_by(texts, folded_keys(texts))
        junk_filter = labels_only.junk_filter.adapted(self._sample.texts[:_JUNK_SAMPLE])
        is_junk = junk_filter.junk(texts) & ~is_known
        left_out = Counter(self._sample.left_out) + Counter(known=int(is_known.sum()), junk=int(is_junk.sum()))
        return texts.take(np.flatnonzero(~(is_known | is_junk))), dict(sorted(left_out.items()))

    def _teacher(self, labels: TrainingSet, pretrained: Pretrained | None) -> Teacher:
        """Train a teacher on the labels, with or without an encoder."""
        device = self.training.device
        step = "tune" if pretrained else "teacher"
        folder = pretrained.folder if pretrained else None
        uncounted = sorted({label.text for label in labels.sentences}.difference(self._counted))
        job = Tuning(replace(labels, base=None, new=None), uncounted, self._knowledge, pretrained, device)
        [(_, learnt)] = self.runner.map(step, tune, job, [self.training.seed], resources_on(device), folder)
        return Teacher(self._knowledge, learnt, pretrained, device)

    def _word_f1(self, teacher: Teacher, validation: Sequence[Sentence]) -> float:
        texts = Packed.of([label.text for label in validation])
        logits = cut_all(teacher, texts, self.runner, were_counted=False)
        return score(texts, pack_gaps(validation), logits > 0).word_f1

    def _cut_again(
        self, labels: TrainingSet, texts: Packed, logits: Logits, validation: Sequence[Sentence], f1_to_beat: float
    ) -> EncoderFacts:
        """Have the encoder replace the most doubtful texts' logits, unless it is worse than the first teacher."""
        teacher = self._teacher(labels, self.pretrained)
        f1 = self._word_f1(teacher, validation)
        if f1 < f1_to_beat:
            log.warning("%s cuts worse than the pool's own teacher, so it is not used", self.settings.teacher)
            return {"name": self.settings.teacher, "word_f1": f1, "sentences": 0, "code_points": 0}
        rows = cut_again(teacher, texts, logits, 60 * self.settings.teacher_minutes, self.runner)
        log.info("The encoder cut the %s most doubtful sentences of %s", f"{len(rows):,}", f"{len(texts):,}")
        code_points = int(texts.lengths[rows].sum())
        return {"name": self.settings.teacher, "word_f1": f1, "sentences": len(rows), "code_points": code_points}

    def _students(self, labels: TrainingSet, texts: Packed, logits: Logits) -> list[FeedForward]:
        base_holds = labels.base.holds if labels.base else None
        data = StudentData(replace(labels, base=None, new=None), texts, logits, base_holds)
        students = dict(self.runner.map("student", train_student, data, self._student_seeds))
        return [students[index] for index in sorted(students)]

    def _better_of(
        self, students: list[FeedForward], labels_only: Segmenter, trainer: Trainer, facts: PoolFacts
    ) -> Segmenter:
        """Return the best student or the model of the labels alone, with a record of how the choice was made."""
        validation = trainer.validation
        f1s = [evaluate(student, validation).word_f1 for student in students]
        best = f1s.index(max(f1s))
        rival = placed(labels_only.model, self.training.device, self.runner)
        evidence = Evidence.of(counts_of([students[best]], validation), counts_of([rival], validation))
        is_kept = _is_worth_keeping(evidence)

        facts = {**facts, "kept": "student" if is_kept else "labels_only", "student_word_f1": f1s[best]}
        verdict = facts_of("pool", "", "kept" if is_kept else "left_out", evidence)
        training: TrainingFacts = {**labels_only.training, "pool": facts, "helps": [*trainer.helps, verdict]}
        if not is_kept:
            return replace(labels_only, training=training)
        training.update({"model": students[best].kind, "best_replica": best, "word_f1": f1s[best]})
        training["replicas"] = [
            {"seed": seed, "word_f1": f1} for seed, f1 in zip(self._student_seeds, f1s, strict=True)
        ]
        training.pop("mix", None)  # a student is always one network
        training.pop("combine", None)
        return replace(labels_only, model=students[best], training=training)


def _is_worth_keeping(evidence: Evidence) -> bool:
    """Keep a student that gains. If the validation set is too small to tell, keep any that is not clearly worse."""
    is_too_small = evidence.margin > _USUAL_GAIN
    return not evidence.harms if is_too_small else evidence.gain > 0


def _blended(teachers_logits: Logits, fast_model: Model, texts: Packed, has_base: bool) -> Logits:
    share = _SHARE_WITH_BASE if has_base else _FAST_MODELS_SHARE
    fast_logits = fast_model.logits(texts).clip(-_SURE, _SURE)
    return ((1 - share) * teachers_logits + share * fast_logits).astype(np.float16)
