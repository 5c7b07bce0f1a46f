"""Training, selecting and running a campaign with a word list, with weights, and from a campaign's labels."""

import json

import numpy as np
import pytest
import safetensors.numpy
from support import INLINE, cli

import rayal
from rayal.models import stored
from rayal.models.maximal_match import maximal_matches

QUICK = {"replicas": 1, "compute": INLINE}


@pytest.fixture(scope="module")
def words(corpus):
    tokens = {token for sentence in corpus.train + corpus.validation for token in sentence.tokens}
    return sorted(token for token in tokens if any(map(str.isalpha, token)))


@pytest.fixture(scope="module")
def folder(words, data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("words")
    (folder / "words.txt").write_text("\n".join(words), "utf-8")
    (folder / "few.txt").write_text("\n".join((data / "train.txt").read_text("utf-8").splitlines()[:30]), "utf-8")
    return folder


@pytest.mark.parametrize("kind", ["feedforward", "perceptron"])
def test_a_list_makes_up_for_few_labels(folder, data, kind):
    sets = folder / "few.txt", data / "validation.txt"
    plain, listed = (rayal.train(*sets, words=words, model=kind, **QUICK) for words in (None, folder / "words.txt"))
    assert listed.training["word_f1"] > plain.training["word_f1"] + 0.02


@pytest.mark.parametrize("mix", ["feedforward=1", "perceptron=1", "feedforward=1,perceptron=1"])
def test_the_model_file_carries_the_list_once(folder, data, corpus, tmp_path, mix):
    sets, path = (folder / "few.txt", data / "validation.txt"), tmp_path / "model"
    trained = rayal.train(*sets, path, words=folder / "words.txt", mix=mix, **QUICK)
    content = path.read_bytes()
    loaded = rayal.load(path)
    assert [name for name in safetensors.numpy.load(content) if "word_list" in name] == ["model.word_list"]
    assert loaded.logits(corpus.test[0].text) == trained.logits(corpus.test[0].text)
    assert stored.to_bytes(loaded) == content


@pytest.mark.parametrize(
    "cut",
    [
        "ไป|หา|มเหสี",  # the longest first word would leave letters over
        "ไปมา|หา",
        "ไป|ฮซฮ|หา",
        "ไป|  |Hello|2026|!|หา",
        "中国|人|民",
        "ก",
        "",
    ],
)
def test_maximal_matching(cut):
    listed = ["ไป", "มา", "ไปมา", "หา", "หาม", "มเหสี", "เห", "He", "中国"]
    [match] = maximal_matches(listed, [cut.replace("|", "")])
    assert "|".join(match.tokens) == cut


def test_a_first_batch_has_the_lists_cuts(folder, data, words):
    batch = rayal.select(data / "pool.parquet", strategy="random", n=20, words=folder / "words.txt", compute=INLINE)
    cuts = ["|".join(cut.tokens) for cut in maximal_matches(words, batch.table["text"].to_pylist())]
    assert batch.table["suggestion"].to_pylist() == cuts
    assert [file["url"] for file in batch.manifest["inputs"]["words"]] == [str(folder / "words.txt")]


def test_select_trains_as_train_does(folder, data):
    arguments = {"train": [f"{folder}/few.txt:3", data / "test.txt"], "validation": data / "validation.txt"}
    arguments |= {"words": folder / "words.txt", "model": "perceptron"} | QUICK
    batch = rayal.select(data / "pool.parquet", n=5, **arguments)
    again = rayal.select(data / "pool.parquet", n=5, scorer=rayal.train(**arguments), compute=INLINE)
    assert batch.manifest["scorer"]["sha256"] == again.manifest["scorer"]["sha256"]
    assert [file.get("weight") for file in batch.manifest["inputs"]["train"]] == [3, None]


def test_a_trained_scorer_takes_no_list(folder, data):
    with pytest.raises(rayal.InputError, match="carries its own"):
        rayal.select(data / "pool.parquet", scorer=data / "model", words=folder / "words.txt")


@pytest.mark.parametrize("heavier", [0, 1])
def test_the_heavier_file_decides_a_disagreement(tmp_path, heavier):
    cuts = ["ab|cd|ef", "abcd|ef"]
    for index, cut in enumerate(cuts):
        (tmp_path / f"{index}.txt").write_text(cut)
    files = [f"{tmp_path}/{index}.txt" for index in range(2)]
    files[heavier] += ":5"
    assert "|".join(rayal.train(files, [["ef", "ef"]], **QUICK).segment("abcdef")) == cuts[heavier]


def test_a_campaign_keeps_its_list_for_its_first_batch_and_its_models(team, folder, words, tmp_path):
    moved = tmp_path / "words.txt"
    moved.write_bytes((folder / "words.txt").read_bytes())
    team = team(train=None, words=moved, model="perceptron", n=40)
    moved.unlink()
    with pytest.raises(rayal.InputError, match="no training labels yet"):
        rayal.train(campaign=team.location, **QUICK)
    rows = team.play()
    cuts = maximal_matches(words, [row["text"] for row in rows])
    assert [row["suggestion"] for row in rows] == ["|".join(cut.tokens) for cut in cuts]
    team.round()
    team.campaign.export(tmp_path / "arm.safetensors")
    shipped = rayal.train(campaign=team.location, model="perceptron", **QUICK).model.word_list.words
    assert len(shipped) == sum(2 <= len(word) <= 16 for word in words)
    assert np.array_equal(rayal.load(tmp_path / "arm.safetensors").model.word_list.words, shipped)


@pytest.mark.parametrize("partial", [False, True])
def test_training_on_a_campaign_takes_the_labels_of_both_arms(team, tmp_path, partial):
    team = team(model="perceptron", partial=partial, control=True)
    team.play()
    flags = ("--model", "perceptron", "--replicas", 1, "--inline", "--json")
    shipped = cli("train", "--campaign", team.location, "--out", tmp_path / "shipped", *flags)
    assert json.loads(shipped.out)["sentences"] > team.made["seed_sentences"] + 20


def test_the_model_to_ship_leaves_out_expired_labels(team):
    team = team(model="perceptron", expire_after_rounds=1, keep_at_least=1)
    bought = team.play()
    assert rayal.train(campaign=team.location, model="perceptron", **QUICK).training["sentences"] == len(bought)
