"""What choosing saves on BEST once the model also learns from a word list and from the pool's text.

Usage: savings_with_pool.py WORK_FOLDER

The corpus's labels are the answers. Coverage chooses as a campaign does, with a model of the labels and the list.
The pool's counts and language models read no labels, so they are made once; each row has its own teacher and student.
"""

import random
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from measure import corpora

import rayal
from rayal.execution.runner import Runner, running
from rayal.formats.label_files import label_writer, read_labels
from rayal.formats.reading import ReadOptions
from rayal.formats.word_lists import read_words
from rayal.models.segmenter import evaluate
from rayal.models.spec import TrainingSet
from rayal.pipeline.replicas import Trainer
from rayal.settings import PoolReading, Teaching, Training
from rayal.storage.cache import working
from rayal.teaching.course import Course
from rayal.teaching.cutting import cut_all
from rayal.teaching.student import Lesson, train_student
from rayal.teaching.teacher import Teacher
from rayal.teaching.tuning import Tuning, tune
from rayal.text.sentence import Sentence

INLINE = rayal.Compute(inline=True)
BEST, WORDS = corpora() / "best", corpora() / "thai-words.txt.xz"
ROUNDS, BATCH = 4, 500


def labels_in(pattern: str) -> list[Sentence]:
    return read_labels(sorted(map(str, BEST.glob(pattern))), ReadOptions())


def chosen(pool: Path, gold: list[Sentence], work: Path) -> list[Sentence]:
    """Return what coverage buys, in order."""
    answers, bought, train = {sentence.text: sentence for sentence in gold}, [], [BEST / "seed.txt"]
    for number in range(ROUNDS):
        batch = rayal.select(
            pool, train=train, validation=BEST / "validation.txt", words=WORDS, exclude=BEST / "test.txt",
            strategy="coverage", n=BATCH, replicas=1, compute=INLINE,
        )  # fmt: skip
        bought += [answers[text] for text in batch.table["text"].to_pylist()]
        train.append(work / f"round-{number}.txt")
        label_writer(str(train[-1]), None, overwrite=True)(bought[-BATCH:])
    return bought


def compare(pool: Path, purchases: list[tuple[str, list[Sentence]]], runner: Runner) -> None:
    seed, validation, test = labels_in("seed.txt"), labels_in("validation.txt"), labels_in("test.txt")
    words, training = sorted(read_words([str(WORDS)], None)), Training(replicas=1)
    course = Course.opened(str(pool), PoolReading(), Teaching(), training)
    plain = Trainer(seed, validation, training, runner, None, words).scorer()
    held_out = [sentence.text for sentence in test]
    sample, knowledge = course.studied(plain, TrainingSet(seed, None, words), validation, held_out, runner)
    print("| Bought | Sentences | Code points | With the list | And the pool |\n| --- | --- | --- | --- | --- |")
    for name, bought in purchases:
        labels, texts = TrainingSet(seed + bought, None, words), {sentence.text for sentence in bought}
        listed = Trainer(seed + bought, validation, training, runner, None, words).scorer().model
        [(_, (learnt, _))] = runner.map("teacher", tune, Tuning(labels, validation, knowledge, None, "cpu"), [0])
        rest = [text for text in sample.texts if text not in texts]
        cuts = cut_all(Teacher(knowledge, learnt, None, "cpu"), rest, runner)
        student, _ = train_student(Lesson(labels, cuts, validation), 0)
        f1s = " | ".join(f"{evaluate(model, test).word_f1:.4f}" for model in (listed, student))
        print(f"| {name} | {len(bought):,} | {sum(map(len, texts)):,} | {f1s} |", flush=True)


def main(work: Path) -> None:
    gold, pool = labels_in("pool-*"), work / "pool.parquet"
    if not pool.exists():
        work.mkdir(exist_ok=True)
        pq.write_table(pa.table({"text": [sentence.text for sentence in gold]}), pool)
    coverage, drawn = chosen(pool, gold, work), random.Random(0).sample(gold, 7000)
    purchases = [("Nothing", []), ("Random", drawn), ("Coverage", coverage), ("Coverage", coverage[: 2 * BATCH])]
    with working(None, str(work)) as cache, running(INLINE, cache) as runner:
        compare(pool, purchases, runner)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
