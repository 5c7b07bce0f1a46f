"""A campaign teaches itself from its pool."""

import signal

import numpy as np
import pytest
from annotators import Team, texts
from support import INLINE, cli, finished, spawn, wait_for, write_pool
from tiny import copied

import rayal
from rayal.campaign.log.events import Taught
from rayal.campaign.log.store import Store
from rayal.campaign.rounds.round import run_round
from rayal.models import stored
from rayal.teaching import steps

SETTINGS = dict.fromkeys(("train", "test", "teach")) | {"n": 12}


@pytest.fixture(scope="module")
def started(data, gold, tmp_path_factory):
    """Its first batch is answered."""
    folder = tmp_path_factory.mktemp("started")
    pool = write_pool(folder / "pool.parquet", list(gold)[:600])
    team = Team(folder / "campaign", data, gold, folder, SETTINGS | {"pool": pool})
    team.play()
    return team


@pytest.fixture(scope="module")
def taught(started, tmp_path_factory):
    """Its first round has taught, and that round's batch is out."""
    team = copied(started, tmp_path_factory.mktemp("taught"))
    team.out = team.rows()
    return team


def teachings(team):
    return list(Store(str(team.location)).events(Taught))


def fresh(team, tmp_path, cache_of):
    """A copy of the team, which need not compute again what another has."""
    copy = copied(team, tmp_path)
    for path in (cache_of.location / "cache").iterdir():
        (copy.location / "cache" / path.name).write_bytes(path.read_bytes())
    return copy


def test_it_teaches_by_default_and_says_so(taught):
    assert "Kept what the pool taught" in cli("status", taught.location).out


def test_the_student_is_the_campaigns_model(taught, tmp_path):
    [event] = teachings(taught)
    store = Store(str(taught.location))
    scorer, student = (
        stored.from_bytes(store.blobs.get(blob), blob) for blob in (store.rounds[0].scorer_blob, event.model_blob)
    )
    assert np.array_equal(scorer.model.table, student.model.table)


def test_train_gives_the_model_that_the_round_goes_on_to_have(started, taught, tmp_path):
    rayal.train(campaign=fresh(started, tmp_path, taught).location, out=tmp_path / "trained", compute=INLINE)
    taught.campaign.export(tmp_path / "model.safetensors")
    assert (tmp_path / "trained").read_bytes() == (tmp_path / "model.safetensors").read_bytes()


def test_no_cut_of_a_teacher_is_a_label(taught):
    assert len(taught.labels(set="training")) == taught.campaign.status()["trained_on"] < 12


def with_one_more_label(taught, tmp_path):
    team = copied(taught, tmp_path)
    team.deliver(team.answered([min(team.out, key=lambda row: (row["text"] not in chosen(team), len(row["text"])))]))
    team.campaign.cancel()
    return team


def test_a_campaign_that_finishes_is_taught_on_every_label(taught, tmp_path):
    team = with_one_more_label(taught, tmp_path)
    team.set(budget=team.campaign.status()["spent"]["sentences"])
    assert team.round()["status"] == "finished"
    assert len(teachings(team)) == 2


def test_train_teaches_on_every_label(taught, tmp_path):
    team = with_one_more_label(taught, tmp_path)
    facts = rayal.train(campaign=team.location, compute=INLINE).training
    assert facts["pool"]["kept"] == "student"
    assert facts["sentences"] == taught.campaign.status()["trained_on"] + 1


def test_a_student_cuts_an_added_label_as_it_says(taught, corpus, tmp_path):
    team = copied(taught, tmp_path)
    words = next(label.tokens for label in corpus.train if len(label.tokens) > 4 and " " not in label.text)
    against_the_pool = ["".join(words[:2]), *words[2:]]
    team.campaign.ingest([against_the_pool], add=True)
    assert rayal.train(campaign=team.location, compute=INLINE).segment("".join(words)) == against_the_pool


def test_a_round_between_teachings_only_updates_the_student(taught, tmp_path):
    team = with_one_more_label(taught, tmp_path)
    team.round()
    assert len(teachings(team)) == 1
    assert team.campaign.status()["trained_on"] == taught.campaign.status()["trained_on"] + 1
    models = [
        rayal.load(version.campaign.export(tmp_path / f"{n}.safetensors")["path"])
        for n, version in enumerate((taught, team))
    ]
    assert set(models[0].model.lexicon.listed()) <= set(models[1].model.lexicon.listed())
    assert np.array_equal(models[0].model.hidden, models[1].model.hidden)


def chosen(team):
    return texts(Store(str(team.location)).blobs.get_json(Store(str(team.location)).rounds[0].sentences_blob))


def test_more_labels_bring_a_new_student_but_no_new_counts(taught, tmp_path):
    team = copied(taught, tmp_path)
    before = {path.name for path in (team.location / "cache").iterdir()}
    team.deliver(team.answered(team.out))
    team.round()
    new = {path.name.partition("-")[0] for path in (team.location / "cache").iterdir() if path.name not in before}
    assert len(teachings(team)) == 2
    counting_steps = {"sample", "read", "count"}
    assert counting_steps <= {name.partition("-")[0] for name in before}
    assert not new & counting_steps


def test_rows_that_are_later_bought_as_test_rows_were_never_in_the_sample(started, taught, tmp_path, monkeypatch):
    team = fresh(started, tmp_path, taught)
    read = []
    sample_of = steps.sample_of
    monkeypatch.setattr(steps, "sample_of", lambda *arguments: read.append(sample_of(*arguments)) or read[0])
    team.play()
    team.set(teach="false")
    team.play(4)
    assert len(team.labels(set="test")) > 5
    assert len(team.gold.keys() & {*read[0].texts}) > 100
    assert not team.labels(set="test").keys() & {*read[0].texts}


def test_a_student_is_dropped_when_its_labels_are_changed(taught, tmp_path, monkeypatch):
    team = copied(taught, tmp_path)
    team.campaign.revise(team.file([{"segmented": p.replace("|", "", 1)} for p in team.labels(set="seed").values()]))
    team.campaign.cancel()
    monkeypatch.setattr(steps, "sample_of", failing)
    team.round()
    assert team.campaign.status()["helps"] == []


def failing(*_):
    raise rayal.RayalError("The teacher is away.")


def test_a_teaching_that_fails_holds_up_no_batch(started, tmp_path, monkeypatch):
    monkeypatch.setattr(steps, "sample_of", failing)
    done = cli("round", copied(started, tmp_path).location, "--inline")
    assert done.out.startswith("selected")
    assert "The teacher is away" in done.err


def test_where_people_wait_the_batch_goes_out_first(started, taught, tmp_path):
    team = fresh(started, tmp_path, taught)
    run_round(Store(str(team.location)), INLINE, ahead_of="start-0001")
    assert [commit["type"] for commit in team.campaign.history()["commits"][-3:]] == ["selected", "published", "taught"]
    assert team.campaign.status()["word_f1"] == taught.campaign.status()["word_f1"]


@pytest.mark.long
def test_a_killed_teaching_resumes_on_ray_to_the_same_batch(started, taught, tmp_path):
    team = copied(started, tmp_path)
    process = spawn("round", team.location, "--inline")
    wait_for(lambda: list((team.location / "cache").glob("count-*")))
    process.send_signal(signal.SIGKILL)
    assert finished(process).status == -signal.SIGKILL
    assert team.rows(finished(spawn("round", team.location, "--cpus", 1, "--json")).json["batch"]) == taught.out


def test_a_teacher_that_cannot_be_used_is_refused_before_anything_is_bought(data, tmp_path):
    (tmp_path / "empty").mkdir()
    done = cli("init", tmp_path / "c", "--pool", data / "pool.parquet", "--teacher", tmp_path / "empty")
    done.refused("cannot be the teacher")
    assert not (tmp_path / "c").exists()
