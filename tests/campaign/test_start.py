"""A campaign that starts from a pool alone."""

import itertools

import pytest
from annotators import texts
from support import cli, jaccard, write_pool

NOTHING = {"train": None, "validation": None, "test": None, "model": "perceptron", "n": 40}
SETS = ("seed", "validation", "test")


def test_the_first_batch_buys_three_sets_with_no_near_copy_between_them(team, gold, tmp_path):
    lines = list(gold)[:150]
    gold = gold | {f"{text}ฮะ": f"{gold[text]}|ฮะ" for text in lines}
    team = team(pool=write_pool(tmp_path / "pool.parquet", lines + [f"{text}ฮะ" for text in lines]), **NOTHING)
    team.gold = gold
    team.play()
    sets = [team.labels(set=name) for name in SETS]
    assert [len(one) for one in sets] == [40] * 3
    assert max(jaccard(a, b) for one, other in itertools.combinations(sets, 2) for a in one for b in other) < 0.7


def test_the_rounds_begin_once_the_sets_are_in(team):
    team = team(**NOTHING)
    first, second = team.play(), team.play()
    status = team.campaign.status()
    assert (status["rounds"], status["arms"]["active"]["sentences"]) == (1, 40)
    assert status["spent"]["sentences"] == len(first) + len(second) == len(texts(first) | texts(second))


def test_every_sentence_of_the_sets_is_waited_for(team):
    team = team(**NOTHING, min_returned=0.5)
    team.deliver(team.answered(team.rows()[1:]))
    assert team.round()["status"] == "waiting"
    assert team.campaign.cancel() == {"round": 0, "cancelled": 1}
    assert team.round()["round"] == 1


def test_a_set_that_was_cancelled_whole_is_bought_from_other_sentences(team):
    team = team(**NOTHING)
    first = team.rows()
    team.campaign.cancel()
    second = team.rows()
    assert (len(second), texts(first) & texts(second)) == (120, set())


def test_only_the_missing_set_is_bought(team):
    team = team(test=None, model="perceptron")
    assert texts(team.play()) == team.labels(set="test").keys()


def test_a_pool_too_small_for_three_sets_is_refused(gold, tmp_path):
    pool = write_pool(tmp_path / "pool.parquet", list(gold)[:100])
    cli("init", tmp_path / "campaign", "--pool", pool, "-n", 40).refused("only 100", "120", "Lower -n")


@pytest.mark.parametrize("copy", ["{}", "{}|\u200b"])
def test_a_test_set_that_overlaps_the_training_labels_never_meets_a_target(team, data, tmp_path, copy):
    lines = (data / "train.txt").read_text("utf-8").splitlines()
    (tmp_path / "test.txt").write_text("\n".join(map(copy.format, lines)), "utf-8")
    team = team(test=tmp_path / "test.txt", target_f1=0.5, model="perceptron")
    assert team.round()["status"] == "selected"
    assert "overlap the training labels" in team.campaign.status()["warnings"][0]


def test_a_random_batch_says_how_to_get_a_different_one(data, tmp_path):
    job = ("select", "--pool", data / "pool.parquet", "--strategy", "random", "-n", 5, "--inline")
    assert "--exclude" in cli(*job, "--out", tmp_path / "a.csv").err
