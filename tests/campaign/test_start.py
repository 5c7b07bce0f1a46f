"""A campaign that starts from a pool alone."""

import itertools

import pytest
from annotators import texts
from support import cli, jaccard, write_pool

NOTHING = {"train": None, "validation": None, "test": None, "model": "perceptron", "n": 40}


def test_no_set_holds_a_near_copy_of_anothers_sentence(team, gold, tmp_path):
    lines = list(gold)[:150]
    gold = gold | {f"{text}ฮะ": f"{gold[text]}|ฮะ" for text in lines}
    team = team(pool=write_pool(tmp_path / "pool.parquet", lines + [f"{text}ฮะ" for text in lines]), **NOTHING)
    team.gold = gold
    team.play(4)
    sets = [team.labels(set=name) for name in ("training", "validation", "test")]
    assert max(jaccard(a, b) for first, other in itertools.combinations(sets, 2) for a in first for b in other) < 0.7


def test_the_rounds_begin_once_the_sets_are_in(team):
    team = team(**NOTHING)
    first = team.play()
    second = team.play()
    status = team.campaign.status()
    assert status["rounds"] == 1
    assert status["spent"]["sentences"] == len(first) + len(second) == len(texts(first) | texts(second))


def test_the_first_batch_is_waited_for_until_it_is_cancelled(team):
    team = team(**NOTHING)
    team.deliver(team.answered(team.rows()[1:]))
    assert team.round()["status"] == "waiting"
    assert team.campaign.cancel() == {"round": 0, "cancelled": 1}
    assert team.round()["round"] == 1


def test_a_set_that_was_cancelled_whole_is_bought_from_other_sentences(team):
    team = team(**NOTHING)
    first = team.rows()
    team.campaign.cancel()
    second = team.rows()
    assert (len(second), texts(first) & texts(second)) == (len(first), set())


def test_a_seed_set_makes_the_suggestions_of_the_first_batch(team):
    assert all(row["suggestion"] for row in team(validation=None, test=None).rows())


def test_only_the_missing_set_is_bought(team):
    team = team(test=None, model="perceptron")
    assert texts(team.play()) == team.labels(set="test").keys()


def test_a_pool_too_small_for_three_sets_is_refused(gold, tmp_path):
    pool = write_pool(tmp_path / "pool.parquet", list(gold)[:9])
    cli("init", tmp_path / "campaign", "--pool", pool).refused("only 9", "larger pool")


@pytest.mark.parametrize("copy", ["{}", "{}|\u200b"])
def test_a_copy_of_a_test_sentence_is_not_trained_on(team, data, tmp_path, copy):
    lines = (data / "train.txt").read_text("utf-8").splitlines()
    (tmp_path / "test.txt").write_text("\n".join(map(copy.format, lines[:200])), "utf-8")
    team = team(test=tmp_path / "test.txt", model="perceptron")
    team.round()
    assert 90 < team.campaign.status()["trained_on"] <= 100


def test_a_random_batch_says_how_to_get_a_different_one(data, tmp_path):
    job = ("select", "--pool", data / "pool.parquet", "--strategy", "random", "-n", 5, "--inline")
    assert "--exclude" in cli(*job, "--out", tmp_path / "a.csv").err
