"""The Python API takes lists, rows, campaigns and functions where the commands take files."""

import pandas as pd
import pyarrow as pa
import pytest
from support import INLINE, jsonl

import rayal
from rayal.api.values import taking_values

QUICK = {"replicas": 1, "compute": INLINE}
FORMS = {
    "tokens": lambda labels: [label.tokens for label in labels],
    "sentences": list,
    "pipe text": lambda labels: ["|".join(label.tokens) for label in labels],
    "rows": lambda labels: [{"tokens": label.tokens} for label in labels],
    "a table": lambda labels: pa.table({"tokens": [label.tokens for label in labels]}),
    "a frame with an export column": lambda labels: pd.DataFrame({"tokens": [s.tokens for s in labels], "export": 1}),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_labels_as_values_score_as_their_file_does(form, scorer, corpus, data):
    assert rayal.evaluate(scorer, form(corpus.test)).word_f1 == rayal.evaluate(scorer, data / "test.txt").word_f1


def test_a_notebook_goes_from_strings_to_a_model(corpus, gold, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    batch = rayal.select(list(gold), strategy="random", n=150, compute=INLINE)
    labels = [gold[text].split("|") for text in batch.table["text"].to_pylist()]
    assert rayal.evaluate(rayal.train(labels[:120], labels[120:], **QUICK), corpus.test).word_f1 > 0.6
    assert not list(tmp_path.iterdir())


def test_a_function_is_evaluated_as_a_model_is(scorer, corpus):
    scores = rayal.evaluate(scorer.segment, corpus.test, against=scorer)
    assert (scores.against["difference"], scores.word_f1) == (0, rayal.evaluate(scorer, corpus.test).word_f1)


def test_a_campaign_stands_for_its_test_set(team, scorer, data):
    assert rayal.evaluate(scorer, team().campaign).word_f1 == pytest.approx(
        rayal.evaluate(scorer, data / "test.txt").word_f1, abs=0.01
    )


def test_a_pool_is_built_from_texts_and_inspected(tmp_path):
    rayal.build_pool(["ฝนตกหนัก", "แมวนอนหลับ", "ฝนตกหนัก"], tmp_path / "pool")
    assert rayal.inspect_pool(tmp_path / "pool")["rows"] == 2


def test_tokens_are_converted_to_a_file(tmp_path):
    rayal.convert([["ฝน", "ตก"]], tmp_path / "a.jsonl")
    assert jsonl(tmp_path / "a.jsonl")[0]["tokens"] == ["ฝน", "ตก"]


def test_a_simulation_takes_labels_as_values(corpus, tmp_path):
    gold = [label for _, label in corpus.pool]
    small = {"n": 20, "rounds": 1, "trials": 1, "teach": False, "model": "perceptron", "compute": INLINE}
    assert set(rayal.simulate(gold, corpus.test, tmp_path, **small)["curves"]) == {"coverage", "random"}


@pytest.mark.parametrize("labels", [5, {"tokens": []}, [5], [[1, 2]]], ids=repr)
def test_a_value_of_the_wrong_kind_is_bad_input(scorer, labels):
    with pytest.raises(rayal.InputError, match="labels"):
        rayal.evaluate(scorer, labels)


@pytest.mark.parametrize("entries", [[".", "ครู"], ["."], ["..", "/"], [".", ".com"], ["data", "ครู", "อ่าน"]])
def test_a_word_that_is_a_path_too_leaves_a_list_a_list_of_words(entries, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    read_entries = taking_values(words=["words"])(lambda words: [row["word"] for row in jsonl(words)])
    assert read_entries(entries) == entries
