"""A batch shared out among a team, with second opinions and check items."""

import json
import shutil
from collections import Counter
from types import SimpleNamespace

import pytest
from annotators import Team, texts
from hypothesis import given
from hypothesis import strategies as st
from support import cli, jsonl, write_jsonl

import rayal
from rayal.campaign.log.store import Store
from rayal.campaign.team.shares import share_out

PEOPLE = ["A", "b", "ทีมสาม"]


@pytest.fixture(scope="module")
def issued(data, gold, tmp_path_factory):
    folder = tmp_path_factory.mktemp("team")
    settings = {"team": PEOPLE, "n": 60, "overlap": 0.2, "checks": 3, "model": "perceptron", "price_per_sentence": 2}
    team = Team(folder / "campaign", data, gold, folder, settings)
    result = team.round()
    shares = {name: jsonl(url) for name, url in result["shares"].items()}
    return SimpleNamespace(team=team, result=result, shares=shares, bought=Store(str(team.location)).ledger().bought)


@pytest.fixture
def campaign(issued, tmp_path):
    return rayal.Campaign(shutil.copytree(issued.team.location, tmp_path / "campaign"))


@pytest.fixture(scope="module")
def right(corpus, gold):
    return gold | {sentence.text: "|".join(sentence.tokens) for sentence in corpus.train}


def answer_all(campaign, shares, right):
    for number, rows in enumerate(shares.values()):
        write_jsonl(f"{campaign.url}/inbox/{number}.jsonl", [row | {"segmented": right[row["text"]]} for row in rows])
    return campaign.ingest()


@given(st.integers(0, 120), st.integers(1, 7), st.floats(0, 1))
def test_a_deal_is_even_and_doubles_the_share_asked_for(size, count, overlap):
    rows = [{"text": str(number), "arm": number % 3 == 0} for number in range(size)]
    people = [f"person-{number}" for number in range(count)]
    share_out(rows, people, overlap, "round-0001", group=lambda row: str(row["arm"]))
    assert all(len(set(row["annotators"])) == len(row["annotators"]) for row in rows)
    assert sum(len(row["annotators"]) - 1 for row in rows) == (round(overlap * size) if count > 1 else 0)
    for arm in (True, False):
        first = Counter(row["annotators"][0] for row in rows if row["arm"] == arm)
        assert max(first[name] for name in people) - min(first[name] for name in people) <= 1
    loads = Counter(name for row in rows for name in row["annotators"])
    assert max(loads[name] for name in people) - min(loads[name] for name in people) <= 3


def test_every_two_people_share_some_rows():
    rows = [{"text": str(number)} for number in range(200)]
    share_out(rows, list("abcde"), 0.1, "round-0001")
    assert len({frozenset(row["annotators"]) for row in rows if len(row["annotators"]) == 2}) == 10


def test_each_sentence_goes_to_one_person_or_two(issued):
    copies = Counter(row["id"] for rows in issued.shares.values() for row in rows if row["id"] in issued.bought)
    assert copies.keys() == issued.bought.keys()
    assert Counter(copies.values()) == {1: len(copies) - 12, 2: 12}


def test_the_whole_batch_holds_every_share(issued):
    whole = jsonl(issued.result["batch"])
    assert {name: [row for row in whole if row["annotator"] == name] for name in PEOPLE} == issued.shares


def test_checks_come_from_the_seed_set(issued, corpus):
    for rows in issued.shares.values():
        checks = [row for row in rows if row["id"] not in issued.bought]
        assert len(checks) == 3
        assert texts(checks) <= {sentence.text for sentence in corpus.train}


def test_no_row_shows_its_arm_or_that_it_is_a_check(issued):
    rows = [row for rows in issued.shares.values() for row in rows]
    assert {(*row, len(row["id"]), bool(row["suggestion"])) for row in rows} == {
        ("id", "text", "suggestion", "segmented", "issue", "annotator", 33, True)
    }


def test_a_check_is_never_a_copy_of_a_held_out_sentence(team, data, corpus, tmp_path):
    test = write_jsonl(tmp_path / "test.jsonl", [{"tokens": [*label.tokens, " "]} for label in corpus.train[2:]])
    team = team(team=["a"], checks=5, test=test, model="perceptron")
    assert texts(team.rows()) & {label.text for label in corpus.train} <= {label.text for label in corpus.train[:2]}


def test_second_opinions_and_checks_are_counted_in_the_cost(issued, campaign):
    rows = sum(map(len, issued.shares.values()))
    spent = campaign.status()["spent"]
    assert (spent["sentences"], spent["money"]) == (rows, 2 * rows) == (len(issued.bought) + 21, 2 * rows)


def test_an_answer_to_a_check_changes_no_label(issued, campaign, tmp_path):
    campaign.export(tmp_path / "before.jsonl", set="seed")
    answer_all(campaign, issued.shares, {row["text"]: "|".join(row["text"]) for row in jsonl(issued.result["batch"])})
    campaign.export(tmp_path / "after.jsonl", set="seed")
    assert jsonl(tmp_path / "after.jsonl") == jsonl(tmp_path / "before.jsonl")


def test_everything_ordered_is_delivered_once_everyone_answers(issued, campaign, right):
    assert answer_all(campaign, issued.shares, right)["accepted"] == sum(map(len, issued.shares.values()))
    status = campaign.status()
    assert (status["delivered"], status["outstanding"]["sentences"], status["status"]) == (status["spent"], 0, "ready")


def test_no_check_is_given_twice(issued, campaign, right):
    answer_all(campaign, issued.shares, right)
    later = jsonl(campaign.round(compute=rayal.Compute(inline=True))["batch"])
    assert not texts(later) & texts(jsonl(issued.result["batch"]))


def test_the_rows_still_out_can_be_exported_alone(issued, campaign, right, tmp_path):
    answer_all(campaign, issued.shares | {"b": issued.shares["b"][2:]}, right)
    campaign.export(tmp_path / "out.jsonl", set="pending")
    assert sorted(map(json.dumps, jsonl(tmp_path / "out.jsonl"))) == sorted(map(json.dumps, issued.shares["b"][:2]))


def test_an_export_of_the_answers_names_each_annotator(issued, campaign, right, tmp_path):
    answer_all(campaign, issued.shares, right)
    campaign.export(tmp_path / "answers.jsonl", set="answers")
    assert {(row["annotator"], row["text"], row["segmented"]) for row in jsonl(tmp_path / "answers.jsonl")} == {
        (name, row["text"], right[row["text"]]) for name, rows in issued.shares.items() for row in rows
    }


def test_each_share_can_be_written_again(issued, campaign, tmp_path):
    campaign.export(tmp_path / "again.jsonl", batch=1)
    assert jsonl(tmp_path / "again-b.jsonl") == issued.shares["b"]


def test_a_retracted_persons_sentences_go_to_the_others(issued, campaign, right):
    answer_all(campaign, issued.shares, right)
    result = campaign.retract("B")
    others = texts(issued.shares["A"]) | texts(issued.shares["ทีมสาม"])
    assert result["shares"].keys() == {"A", "ทีมสาม"}
    assert texts(jsonl(result["batch"])) == texts(issued.shares["b"]) - others


def test_a_retracted_person_gets_no_more_work(issued, campaign, right):
    answer_all(campaign, issued.shares, right)
    campaign.retract("b")
    campaign.cancel()
    assert campaign.round(compute=rayal.Compute(inline=True))["shares"].keys() == {"A", "ทีมสาม"}


@pytest.mark.parametrize(("names", "cause"), [('["a", "A"]', "same"), ('["a/b"]', "file name"), ('[" "]', "file name")])
def test_a_team_needs_distinct_names_that_fit_a_file_name(campaign, names, cause):
    with open(f"{campaign.url}/campaign.toml", "r+", encoding="utf-8") as toml:
        lines = [f"team = {names}\n" if line.startswith("team =") else line for line in toml]
        toml.seek(0)
        toml.truncate()
        toml.writelines(lines)
    cli("status", campaign.url).refused("campaign.toml", "line", cause)
