"""A round says what came in, how good the model is, and what to do next. The rest is behind --verbose."""

import re

from support import cli


def test_the_first_round_says_only_where_its_batch_is_and_what_to_do(plain):
    location = plain().location
    outcome = cli("round", location, "--inline")
    status, next_step = outcome.out.splitlines()
    assert status.startswith("selected: the first batch has ")
    assert f"{location}/inbox" in next_step
    assert "The pool has" not in outcome.err


def test_a_round_counts_the_labels_that_came_in_and_gives_the_models_accuracy(plain):
    team = plain()
    first_batch = team.play()
    second_batch = team.play()
    log = cli("round", team.location, "--inline").err
    labels, model = (line for line in log.splitlines() if " done after " not in line)
    new, training, validation, test = map(int, re.findall(r"\d+", labels))
    assert new == len(second_batch)
    assert training + validation + test == len(first_batch) + len(second_batch)
    assert model.startswith("Model: ")


def test_a_round_with_no_new_label_says_so(team):
    assert "No label has come in" in cli("round", team().location, "--inline").err


def test_verbose_adds_what_each_step_did(plain):
    team = plain()
    team.play()
    log = cli("round", team.location, "--inline", "--verbose").err
    assert "The pool has 3,000 sentences" in log
    assert "Trained 1 feedforward model" in log


def test_a_waiting_round_and_a_finished_one_say_what_to_do(plain):
    team = plain()
    rows = team.rows()
    assert "rayal cancel" in cli("round", team.location, "--inline").out
    team.deliver(team.answered(rows))
    team.set(budget=len(rows))
    assert "rayal train --campaign" in cli("round", team.location, "--inline").out
