import numpy as np
import pytest
from support import cli, write_jsonl

import rayal
from rayal.formats.text import pipe
from rayal.stats.accuracy import interval_of
from rayal.stats.mistakes import compared


def written(path, *lines):
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8")
    return path


def test_an_output_is_scored_in_any_order_and_its_mistakes_are_named(tmp_path):
    gold = written(tmp_path / "gold.txt", "ab|cd| |ef", "x|ab|y", "gh|ij")
    output = written(tmp_path / "output", "g hij", "x a b y", "a b cd ef")
    scores = cli("evaluate", output, gold, "--output-format", "spaces", "--json").json
    assert (scores["word_precision"], scores["word_recall"], scores["unseen"]) == (4 / 10, 4 / 8, None)
    assert scores["mistakes"] == {
        "splits": [{"label": "ab", "cut": "a|b", "count": 2, "example": "【ab】cd ef"}],
        "joins": [],
        "shifts": [{"label": "gh|ij", "cut": "g|hij", "count": 1, "example": "【ghij】"}],
    }


def test_an_output_that_lacks_a_sentence_is_refused(tmp_path):
    gold = written(tmp_path / "gold.txt", "a|b", "c|d")
    cli("evaluate", written(tmp_path / "output.txt", "a|b", "c|e"), gold).refused("output.txt", "gold.txt, line 2")


def test_each_domain_has_its_own_f1(tmp_path):
    rows = [{"segmented": "a|b|c", "domain": "news"}, {"segmented": "d|e", "domain": "chat"}]
    gold = write_jsonl(tmp_path / "gold.jsonl", rows)
    output = written(tmp_path / "output.txt", "ab|c", "d|e")
    scores = rayal.evaluate(output, gold)
    assert {name: part["word_f1"] for name, part in scores.domains.items()} == {"chat": 1, "news": 0.4}
    assert "a|b" in cli("evaluate", output, gold).out.split("Wrong joins")[1]


def test_unseen_words_are_those_that_the_training_labels_lack(data, corpus, scorer, tmp_path):
    lines = [pipe.to_pipe(label) + "|ฮฮฮฮ" * (row % 2) for row, label in enumerate(corpus.test[:40])]
    seen = {word for label in corpus.train for word in label.tokens}
    unseen = [word for line in lines for word in line.split("|") if word not in seen and 2 <= len(word) <= 16]
    scores = rayal.evaluate(scorer, written(tmp_path / "gold.txt", *lines))
    assert scores.unseen["words"] == len(unseen) >= 20
    assert scores.unseen["word_f1"] < scores.word_f1


def test_text_that_was_trained_on_is_left_out(data, corpus, tmp_path):
    fresh = written(tmp_path / "fresh.txt", "ฮฮ|ฬฬ")
    assert "warning" not in cli("evaluate", data / "model", fresh).err
    met = written(tmp_path / "met.txt", *map(pipe.to_pipe, corpus.train[:2]))
    assert (
        "2 sentences were in a model's training or validation set, and so left out"
        in cli("evaluate", data / "model", fresh, met).err
    )


def test_a_model_is_compared_with_an_output(data):
    same = rayal.evaluate(data / "model", data / "test.txt", against=data / "model")
    assert same.against == {"word_f1": same.word_f1, "difference": 0, "interval": pytest.approx((0, 0), abs=1e-8)} | {
        key: {"commonest": [], "count": 0} for key in ("broken", "mended")
    }
    perfect = cli("evaluate", data / "model", data / "test.txt", "--against", data / "test.txt", "--json").json
    assert perfect["against"]["difference"] == same.word_f1 - 1


def test_the_intervals_are_a_binomial_s_and_pairing_finds_a_small_gain():
    counts = np.array([[row % 2, 1, 1] for row in range(400)])
    assert interval_of(counts) == pytest.approx((0.5 - 1.96 * 0.025, 0.5 + 1.96 * 0.025), abs=0.004)
    better = counts.copy()
    better[:24, 0] = 1
    assert compared([], [[], []], [better, counts])["interval"] == pytest.approx((0.0133, 0.0467), abs=0.002)
    assert interval_of(better)[0] < 0.5


def test_every_error_can_be_shown(tmp_path):
    gold = written(tmp_path / "gold.txt", *(f"a{letter}|z" for letter in "bcdefghijklm"))
    output = written(tmp_path / "output.txt", *(f"a|{letter}|z" for letter in "bcdefghijklm"))
    assert "Not shown: 7 more" in cli("evaluate", output, gold).out
    assert cli("evaluate", output, gold, "--errors", "12").out.count("【") == 12


def test_an_example_is_not_cut_inside_a_cluster(tmp_path):
    gold = written(tmp_path / "gold.txt", f"{'ที่' * 9}|ab|{'ที่' * 9}")
    output = written(tmp_path / "output.txt", f"{'ที่' * 9}|a|b|{'ที่' * 9}")
    assert rayal.evaluate(output, gold).mistakes["splits"][0]["example"] == f"{'ที่' * 7}【ab】{'ที่' * 7}"
