import shutil
import signal

import numpy as np
import pytest
from support import INLINE, cli, finished, spawn, wait_for, write_pool
from tiny import tiny_team

import rayal
from rayal.execution.runner import Runner
from rayal.formats.text import pipe
from rayal.models.runs import is_learnt
from rayal.models.spec import TrainingSet
from rayal.teaching.student import StudentData, known_words, train_student
from rayal.text.packed import Packed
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
    again = cli(*command(small, tmp_path / "model", "--work", folder / "work", "--inline"))
    assert "Kept what the pool taught" in again.out


@pytest.mark.long
def test_a_student_with_nothing_to_show_is_not_kept(small, corpus, tmp_path):
    """The labels alone already get the validation set right."""
    (tmp_path / "train.txt").write_bytes(pipe.write(corpus.train[:100]))
    plain = rayal.train(tmp_path / "train.txt", small / "validation.txt", replicas=1, compute=INLINE)
    (tmp_path / "easy.txt").write_bytes(pipe.write(s for s in corpus.validation if plain.segment(s.text) == s.tokens))
    options = {"pool": small / "pool.parquet", "sample": 2000, "replicas": 1, "compute": INLINE}
    kept = rayal.train(tmp_path / "train.txt", tmp_path / "easy.txt", **options)
    assert (kept.training["pool"]["kept"], kept.training["helps"][0]["use"]) == ("labels_only", "left_out")
    alone = rayal.train(tmp_path / "train.txt", tmp_path / "easy.txt", replicas=1, compute=INLINE)
    assert np.array_equal(kept.model.table, alone.model.table)


def test_no_teacher_count_or_student_sees_held_out_text_even_inside_a_row(small, corpus, tmp_path, monkeypatch):
    secrets = [sentence for sentence in corpus.validation[:100] + corpus.test[:30] if len(sentence.text) > 20][::5]
    others = [sentence for _, sentence in corpus.pool[:200]]
    long = [Sentence.from_tokens([*a.tokens, " ", *b.tokens, *a.tokens]) for a, b in zip(others, secrets, strict=False)]
    write_pool(tmp_path / "pool.parquet", [sentence.text for sentence in others + long])
    (tmp_path / "train.txt").write_bytes(pipe.write(corpus.train[:30] + long[:3]))
    seen, run = [], Runner.map

    def spy(runner, step, function, shared, items, *more, **options):
        texts = {"count": lambda: shared, "student": lambda: shared.texts, "cut": lambda: items[0]}.get(step)
        if texts and (step != "cut" or shared[1]):
            seen.append(texts().codes.tobytes().decode("utf-32-le"))
        if step in ("teacher", "student"):
            seen.extend(label.text for label in shared.labels.sentences)
        return run(runner, step, function, shared, items, *more, **options)

    monkeypatch.setattr(Runner, "map", spy)
    options = {"pool": tmp_path / "pool.parquet", "exclude": small / "test.txt", "replicas": 1, "compute": INLINE}
    rayal.train(tmp_path / "train.txt", small / "validation.txt", **options)
    assert secrets
    assert any(others[-1].text in text for text in seen)
    assert not any(secret.text in text for secret in secrets for text in seen)


def test_a_student_learns_the_teachers_doubt(corpus):
    texts = Packed.of([sentence.text for _, sentence in corpus.pool[:300]])
    logits = np.where(texts.decisions(), -1, -np.inf).astype(np.float16)
    student = train_student(StudentData(TrainingSet([], None), texts, logits), seed=0)
    learnt = student.logits(texts)
    assert learnt[is_learnt(learnt)].mean() == pytest.approx(-1, abs=0.1)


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


@pytest.mark.long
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
    assert "no line to learn from" in cli("train", "--campaign", team.location, *flags).err
    assert rayal.load(tmp_path / "model").training["pool"]["left_out"] == {"known": 30}
    assert not (tmp_path / ".model.work").exists()


def test_a_teacher_needs_a_pool(small, tmp_path):
    labels = ["--train", small / "train.txt", "--validation", small / "validation.txt"]
    cli("train", *labels, "--out", tmp_path / "model", "--teacher", "any").refused("Give --pool")


def test_the_student_knows_every_labelled_word_and_the_commonest_of_the_cuts():
    labels = [Sentence.from_tokens(["rare"])]
    cuts = [Sentence.from_tokens(["a", "a", "a", "once", "twice", "twice"])]
    assert known_words(labels, cuts, 1) == ["rare", "twice"]
