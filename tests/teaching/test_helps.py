"""A base, a word list or further labels are used where they help, and never do harm."""

import random
import re

import numpy as np
import pytest
from support import INLINE, cli

import rayal
from rayal.formats.text import pipe
from rayal.models.examples import Examples
from rayal.models.feedforward.trainer import train_network
from rayal.models.lexicon import Lexicon
from rayal.models.network import FeedForward
from rayal.stats.evidence import Evidence
from rayal.text.packed import Packed
from rayal.text.sentence import Sentence


def paired(sentence):
    """Another convention, in which a short word joins the next."""
    return Sentence.from_tokens(re.sub(r"(\|[^| ]{2,3})\|(?=[^ ])", r"\1", "|".join(sentence.tokens)).split("|"))


@pytest.fixture(scope="module")
def files(corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("helps")
    dice = random.Random(0)
    others = [sentence for _, sentence in corpus.pool[:1200]]
    noise = [Sentence(label.text, bytes(dice.random() < 0.3 for _ in label.gaps)) for label in others[:100]]
    parts = {"own": corpus.train[:25], "more": corpus.train[25:40], "validation": corpus.validation[:150]}
    parts |= {"few": corpus.validation[:2], "foreign": map(paired, others), "noise": noise}
    for name, labels in parts.items():
        (folder / name).write_bytes(pipe.write(labels))
    (folder / "words").write_text("\n".join({word for label in others for word in label.tokens}), "utf-8")
    (folder / "chinese").write_text("我们\n今天\n学校\n", "utf-8")
    for name in ("foreign", "noise"):
        trained(folder, name, out=folder / f"{name}.model")
    return folder


def trained(files, *sources, validation="validation", **options):
    labels = [files / name for name in sources]
    return rayal.train(labels, files / validation, label_format="pipe", replicas=1, compute=INLINE, **options)


def uses(model):
    return {facts["name"] or facts["help"]: facts["use"] for facts in model.training["helps"]}


def test_a_base_in_another_convention_ends_in_that_of_the_labels(files):
    model = trained(files, "own", base=files / "foreign.model")
    others = trained(files, "own"), rayal.load(files / "foreign.model")
    assert uses(model) == {"base": "kept"}
    assert model.training["word_f1"] > max(other.training["word_f1"] for other in others) + 0.02


def test_the_result_is_one_network_that_packages(files, tmp_path):
    model = trained(files, "own", base=files / "foreign.model", out=tmp_path / "model")
    assert (type(model.model), model.model.word_list) == (FeedForward, None)
    assert rayal.package(tmp_path / "model", tmp_path / "dist", name="cuts")["path"].endswith(".whl")


@pytest.mark.parametrize(("own_words", "words"), [([], []), ([], ["ข้าว"]), (["กิน"], [])])
def test_a_base_with_a_wider_table_scores_as_before(corpus, own_words, words):
    base = train_network(Examples.of(corpus.train[:20], word_list=Lexicon.of_list(own_words)), 0)
    examples = Examples.of(
        [sentence for _, sentence in corpus.pool[:1500]], word_list=Lexicon.of_list(words), base=base
    )
    wider = FeedForward(base.lexicon, **examples.start, word_list=examples.word_list, normalises=True)
    texts = Packed.of([sentence.text for sentence in corpus.test[:20]])
    assert len(wider.table) > 2 * len(base.table)
    assert wider.logits(texts) == pytest.approx(base.logits(texts), abs=1e-5)


def test_a_useless_base_is_left_out(files):
    model = trained(files, "own", base=files / "noise.model")
    assert uses(model) == {"base": "left_out"}
    assert np.array_equal(model.model.table, trained(files, "own").model.table)


def test_folds_of_the_labels_decide_where_the_validation_set_is_too_small(files):
    [facts] = trained(files, "own", validation="few", base=files / "foreign.model").training["helps"]
    assert facts["use"] == "kept"
    assert facts["sentences"] > 2


@pytest.mark.parametrize("order", [("own", "foreign"), ("foreign", "own")])
def test_labels_in_another_convention_become_the_base(files, order):
    model = trained(files, *order)
    assert uses(model) == {"foreign": "base"}
    assert model.training["sentences"] == 25


def test_labels_that_only_harm_are_left_out(files):
    assert uses(trained(files, "own", "noise")) == {"noise": "left_out"}


def test_a_few_more_labels_in_the_same_convention_are_kept(files):
    assert trained(files, "own", "more").training["sentences"] == 40


@pytest.mark.parametrize(("name", "use"), [("words", "kept"), ("chinese", "left_out")])
def test_a_word_list_is_kept_only_if_it_helps(files, name, use):
    model = trained(files, "own", words=files / name)
    assert (uses(model), model.model.word_list is not None) == ({"words": use}, use == "kept")


def test_the_output_says_what_was_kept_and_why(files, tmp_path):
    flags = ("--train", files / "own", "--validation", files / "validation", "--base", files / "foreign.model")
    out = cli("train", *flags, "--label-format", "pipe", "--out", tmp_path / "model", "--replicas", 1, "--inline").out
    # The base has learnt one of the 150 validation sentences.
    assert re.match(r"Kept the base: \+0\.\d+ of word F1 on 149 held-out sentences", out)


def test_select_leaves_out_labels_that_harm(files, data):
    common = {"validation": files / "validation", "label_format": "pipe", "n": 5, "replicas": 1, "compute": INLINE}
    batches = [
        rayal.select(data / "pool.parquet", train=[files / "own", *more], **common) for more in ([], [files / "noise"])
    ]
    assert batches[0].manifest["scorer"]["word_f1"] == batches[1].manifest["scorer"]["word_f1"]


def test_a_model_that_is_no_network_is_told_how_to_become_a_base(files, tmp_path):
    trained(files, "own", model="perceptron", out=tmp_path / "model")
    with pytest.raises(rayal.InputError, match="rayal segment"):
        trained(files, "own", base=tmp_path / "model")


def test_a_base_makes_the_first_batchs_suggestions(plain, files):
    base = rayal.load(files / "foreign.model")
    team = plain(base=files / "foreign.model")
    rows = team.play()
    assert all(row["suggestion"] for row in rows)
    seed = team.labels(set="seed")
    seed_rows = [row for row in rows if row["text"] in seed]
    assert seed_rows
    assert all(row["suggestion"] == "|".join(base.segment(row["text"])) for row in seed_rows)


def test_a_seed_set_in_another_convention_does_not_spoil_a_campaign(plain, files, data, tmp_path):
    teams = plain(tmp_path / "a", train=files / "foreign", label_format="pipe", n=40), plain(tmp_path / "b", n=40)
    f1s = []
    for team in teams:
        team.play(3)
        f1s.append(rayal.evaluate(rayal.train(campaign=team.location, compute=INLINE), data / "test.txt").word_f1)
    teams[0].round()
    assert teams[0].campaign.status()["helps"][0]["use"] == "base"
    assert f1s[0] > f1s[1] - 0.005


def test_chance_alone_seldom_passes_for_evidence():
    random = np.random.default_rng(0)
    passed = 0
    for _ in range(1000):
        words = random.integers(3, 20, 30)
        counts = [np.stack([random.binomial(words, 0.9), words, words], axis=1)[None] for _ in range(2)]
        passed += Evidence.of(*counts).helps
    assert 30 < passed < 70


def test_a_tiny_gain_is_no_evidence_however_many_sentences_show_it():
    right = np.full((1, 10_000, 3), 100)
    assert not Evidence.of(right, right - [1, 0, 0] * (np.arange(10_000) % 20 == 0)[:, None]).helps
