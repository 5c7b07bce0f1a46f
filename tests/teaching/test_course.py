import shutil
import signal
from dataclasses import replace

import numpy as np
import pytest
from support import INLINE, cli, finished, spawn, wait_for, write_pool
from tiny import tiny_team

import rayal
from rayal.execution.runner import Runner
from rayal.models.spec import TrainingSet
from rayal.settings import PoolReading, Teaching, Training
from rayal.storage.cache import Cache
from rayal.teaching.course import Course
from rayal.teaching.student import known_words
from rayal.text.sentence import Sentence


def command(small, out, *more):
    files = {
        "--train": "train.txt",
        "--validation": "validation.txt",
        "--pool": "pool.parquet",
        "--exclude": "test.txt",
    }
    flags = [part for flag, name in files.items() for part in (flag, small / name)]
    return ["train", *flags, "--out", out, "--replicas", 1, "--model", "perceptron", *more]


@pytest.fixture(scope="module")
def taught(small, tmp_path_factory):
    folder = tmp_path_factory.mktemp("taught")
    return folder, cli(*command(small, folder / "model", "--work", folder / "work", "--inline", "--json")).json


def test_a_student_that_wins_is_kept_and_named(small, taught, tmp_path):
    folder, facts = taught
    pool = facts["pool"]
    assert (pool["kept"], facts["model"], facts["sentences"]) == ("student", "feedforward", 50)
    assert pool["labels_only_word_f1"] < pool["student_word_f1"] == facts["word_f1"]
    assert rayal.evaluate(folder / "model", small / "validation.txt").word_f1 == facts["word_f1"]
    assert "Kept the student" in cli(*command(small, tmp_path / "model", "--work", folder / "work", "--inline")).out


def test_a_student_that_loses_is_not_kept(small, corpus, taught):
    labels, validation = TrainingSet(corpus.train[:50], None), corpus.validation[:100]
    plain = rayal.train(small / "train.txt", small / "validation.txt", model="perceptron", replicas=1, compute=INLINE)
    unbeatable = replace(plain, training=plain.training | {"word_f1": 1.0})
    course = Course.opened(str(small / "pool.parquet"), PoolReading(), Teaching(), Training(replicas=1))
    test = [sentence.text for sentence in corpus.test[:30]]
    kept = course.improved(unbeatable, labels, validation, test, Runner(INLINE, Cache(str(taught[0] / "work"))))
    assert kept.model is plain.model
    assert kept.training["pool"]["kept"] == "labels_only"


def test_validation_and_test_text_is_left_out(taught):
    pool = taught[1]["pool"]
    assert pool["left_out"]["known"] >= 130
    assert pool["sentences"] <= 300


def test_the_teachers_cuts_are_not_remembered_as_labels(small, taught):
    student = rayal.load(taught[0] / "model")
    plain = rayal.train(small / "train.txt", small / "validation.txt", model="perceptron", replicas=1, compute=INLINE)
    assert np.array_equal(student.contexts, plain.contexts)
    assert np.array_equal(student.junk_filter.seen, plain.junk_filter.seen)
    batch = rayal.select(small / "pool.parquet", scorer=taught[0] / "model", n=5, compute=INLINE)
    assert batch.manifest["left_out"]["known"] == 100  # the validation set, and none of the lines that were cut


def test_a_killed_run_resumes_on_ray_to_the_same_model(small, taught, tmp_path):
    work = tmp_path / ".model.work"
    process = spawn(*command(small, tmp_path / "model", "--inline"))
    wait_for(lambda: list(work.glob("count-*")))
    process.send_signal(signal.SIGKILL)
    assert finished(process).status == -signal.SIGKILL
    shutil.copytree(work, tmp_path / "work")
    done = {path: path.stat().st_mtime_ns for path in (tmp_path / "work").glob("read-*")}
    assert finished(spawn(*command(small, tmp_path / "model", "--work", tmp_path / "work", "--cpus", 1))).status == 0
    assert len(done) == 2
    assert done == {path: path.stat().st_mtime_ns for path in (tmp_path / "work").glob("read-*")}
    assert (tmp_path / "model").read_bytes() == (taught[0] / "model").read_bytes()


def test_a_campaigns_test_set_is_held_out(corpus, gold, tmp_path):
    team = tiny_team(tmp_path, corpus, gold)
    pool = write_pool(tmp_path / "test.parquet", [sentence.text for sentence in corpus.test[:30]])
    flags = ["--pool", pool, "--out", tmp_path / "model", "--model", "perceptron", "--replicas", 1, "--inline"]
    assert "the pool gave no text to learn from" in cli("train", "--campaign", team.location, *flags).out
    assert rayal.load(tmp_path / "model").training["pool"]["left_out"] == {"known": 30}
    assert not (tmp_path / ".model.work").exists()


def test_a_teacher_needs_a_pool(small, tmp_path):
    labels = ["--train", small / "train.txt", "--validation", small / "validation.txt"]
    cli("train", *labels, "--out", tmp_path / "model", "--teacher", "any").refused("Give --pool")


def test_the_student_knows_every_labelled_word_and_the_commonest_of_the_cuts():
    labels, cuts = [Sentence.from_tokens(["rare"])], [Sentence.from_tokens(["a", "a", "a", "once", "twice", "twice"])]
    assert known_words(labels, cuts, 1) == ["rare", "twice"]
