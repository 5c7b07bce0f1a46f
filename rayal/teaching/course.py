"""The way from a pool to a student: sample, learn, tune a teacher, cut, and train."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

from rayal.execution.runner import Runner
from rayal.models.facts import EncoderFacts, PoolFacts, TrainingFacts
from rayal.models.segmenter import Segmenter
from rayal.models.spec import TrainingSet
from rayal.pipeline.replicas import replica_seed
from rayal.pool.pool import Pool, open_pool
from rayal.selection.held_out import HeldOut
from rayal.settings import PoolReading, Teaching, Training
from rayal.teaching.cutting import cut_all, cut_first
from rayal.teaching.encoder import Pretrained
from rayal.teaching.knowledge import Knowledge, resources_on
from rayal.teaching.sample import Sample, sample_of
from rayal.teaching.student import Lesson, train_student
from rayal.teaching.teacher import Teacher
from rayal.teaching.tuning import Tuning, tune
from rayal.text.fingerprints import Fingerprints
from rayal.text.packed import Packed
from rayal.text.sentence import Sentence

log = logging.getLogger(__name__)

_MOST_REPLICAS = 2  # each takes as long as forty that learn from the labels alone


@dataclass(frozen=True)
class Course:
    """A pool and an encoder that have been opened, and the settings for learning from them."""

    pool: Pool
    pretrained: Pretrained | None
    teaching: Teaching
    training: Training
    skip_corrupt: bool

    @classmethod
    def opened(cls, url: str, reading: PoolReading, teaching: Teaching, training: Training) -> "Course":
        """Open the pool and the encoder. Do this first, so that a wrong name costs no training."""
        pool = open_pool(url, reading.text_column, skip_corrupt=reading.skip_corrupt)
        pretrained = Pretrained.checked(teaching.teacher) if teaching.teacher else None
        return cls(pool, pretrained, teaching, training, reading.skip_corrupt)

    def improved(
        self, plain: Segmenter, labels: TrainingSet, validation: list[Sentence], test: Sequence[str], runner: Runner
    ) -> Segmenter:
        """Return the student if it beats `plain`, which learnt from the labels alone, and otherwise `plain`.

        The student keeps the known sentences, contexts and junk filter of `plain`: a teacher's cuts are not labels.
        """
        sample, knowledge = self.studied(plain, labels, validation, test, runner)
        facts: PoolFacts = {
            "kept": "labels_only",
            "sentences": len(sample.texts),
            "code_points": sum(map(len, sample.texts)),
            "left_out": sample.left_out,
            "labels_only_word_f1": plain.training["word_f1"],
        }
        if knowledge is None:
            log.warning("%s has no line to learn from. Give a pool of other text, or raise --sample", self.pool.url)
            return replace(plain, training={**plain.training, "pool": facts})

        tuning = Tuning(labels, validation, knowledge, None, self.training.device)
        teacher, facts["teacher_word_f1"] = self._teacher(tuning, runner)
        cuts = cut_all(teacher, sample.texts, runner)
        if self.pretrained:
            cuts, facts["encoder"] = self._recut(cuts, tuning, facts["teacher_word_f1"], runner)

        student = self._student(plain, labels, cuts, validation, runner)
        facts["student_word_f1"] = student.training["word_f1"]
        if facts["student_word_f1"] > facts["labels_only_word_f1"]:
            facts["kept"] = "student"
        kept = student if facts["kept"] == "student" else plain
        return replace(kept, training={**kept.training, "pool": facts})

    def studied(
        self, plain: Segmenter, labels: TrainingSet, validation: list[Sentence], test: Sequence[str], runner: Runner
    ) -> tuple[Sample, Knowledge | None]:
        """Return a sample of the pool, and what it and the labels' text say about words, unless it is empty."""
        held_out = [*(sentence.text for sentence in validation), *test]
        known = plain.known | Fingerprints.of(test)
        sample = sample_of(
            self.pool, self.teaching.sample, known, held_out, plain.junk_filter, runner, self.skip_corrupt
        )
        if not sample.texts:
            return sample, None
        labelled = sorted(sentence.text for sentence in labels.sentences)
        is_copy = HeldOut(held_out).copied_by(Packed.of(labelled))
        counted = Packed.of(sample.texts + [text for text, copy in zip(labelled, is_copy, strict=True) if not copy])
        return sample, Knowledge.of(counted, self.training.seed, self.training.device, runner)

    def _teacher(self, tuning: Tuning, runner: Runner) -> tuple[Teacher, float]:
        step, folder = ("tune", tuning.pretrained.folder) if tuning.pretrained else ("teacher", None)
        [(_, (learnt, f1))] = runner.map(step, tune, tuning, [self.training.seed], resources_on(tuning.device), folder)
        log.info("The %s: validation word F1 %.4f", "tuned encoder" if tuning.pretrained else "teacher", f1)
        return Teacher(tuning.knowledge, learnt, tuning.pretrained, tuning.device), f1

    def _recut(
        self, cuts: list[Sentence], tuning: Tuning, f1_to_beat: float, runner: Runner
    ) -> tuple[list[Sentence], EncoderFacts]:
        """Have the encoder cut the most doubtful texts again, unless it is worse than the teacher that cut them."""
        teacher, f1 = self._teacher(replace(tuning, pretrained=self.pretrained), runner)
        better: dict[str, Sentence] = {}
        if f1 < f1_to_beat:
            log.warning("%s cuts worse than the pool's own teacher, so it is not used", self.teaching.teacher)
        else:
            better = cut_first(teacher, [cut.text for cut in cuts], 60 * self.teaching.teacher_minutes, runner)
            log.info("The encoder cut the %s most doubtful sentences of %s", f"{len(better):,}", f"{len(cuts):,}")
        facts: EncoderFacts = {
            "name": self.teaching.teacher,
            "word_f1": f1,
            "sentences": len(better),
            "code_points": sum(map(len, better)),
        }
        return [better.get(cut.text, cut) for cut in cuts], facts

    def _student(
        self, plain: Segmenter, labels: TrainingSet, cuts: list[Sentence], validation: list[Sentence], runner: Runner
    ) -> Segmenter:
        lesson = Lesson(labels, cuts, validation)
        seeds = [replica_seed(self.training.seed, n) for n in range(min(self.training.replicas, _MOST_REPLICAS))]
        replicas = dict(runner.map("student", train_student, lesson, seeds))
        f1s = [replicas[index][1] for index in range(len(seeds))]
        best = f1s.index(max(f1s))
        facts: TrainingFacts = {
            **plain.training,
            "model": replicas[best][0].kind,
            "replicas": [{"seed": seed, "word_f1": f1} for seed, f1 in zip(seeds, f1s, strict=True)],
            "best_replica": best,
            "word_f1": f1s[best],
        }
        facts.pop("mix", None)
        facts.pop("combine", None)
        return replace(plain, model=replicas[best][0], training=facts)
