from itertools import islice

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from in_torch import AutogradTrainer, TorchNetwork
from support import INLINE, texts

import rayal
from rayal.models.examples import Examples
from rayal.models.features import feature_rows
from rayal.models.feedforward.minibatches import minibatches
from rayal.models.feedforward.trainer import FusedTrainer, initial_weights, train_network
from rayal.models.lexicon import Lexicon
from rayal.models.network import FeedForward
from rayal.runtime.weights import PADDING
from rayal.text.packed import Packed
from rayal.text.sentence import UNKNOWN, Sentence


def random_weights(rows, spread=1.0):
    return initial_weights(rows, seed=1) | {
        "table": spread * np.random.default_rng(2).standard_normal((rows, 8), np.float32)
    }


@given(st.lists(texts.filter(bool), min_size=1, max_size=5), st.booleans())
def test_kernel_agrees_with_torch(lines, has_list):
    network = TorchNetwork(random_weights(2000))
    lexicon = Lexicon.of([lines[0][:3], "กข"])
    word_list = Lexicon.of([lines[-1][:2], lines[-1][1:5]]) if has_list else None
    expected = []
    for line in lines:
        packed = Packed.of([line])
        rows = feature_rows(packed, lexicon.shapes(packed), 2000, word_list and word_list.shapes(packed))
        rows = np.pad(rows.astype(np.int64), ((PADDING, PADDING + 1), (0, 0)))
        scales = torch.zeros(rows.shape)
        scales[PADDING : PADDING + len(line)] = 1
        logits = network(torch.from_numpy(rows), scales, torch.arange(len(line))).detach().numpy()
        expected += np.where(packed.decisions(), logits, -np.inf).tolist()
    as_typed = FeedForward(lexicon, **network.weights(), word_list=word_list)
    np.testing.assert_allclose(as_typed.logits(Packed.of(lines)), expected, atol=1e-4)


def test_a_text_scores_the_same_wherever_it_falls_among_others(corpus, scorer):
    lines = [sentence.text for sentence in corpus.test[:60]]
    lines = [*lines[:30], "", "".join(lines), *[""] * 400, "ก", *lines[30:], ""]
    alone = np.concatenate([scorer.model.logits(Packed.of([line])) for line in lines])
    assert np.array_equal(scorer.model.logits(Packed.of(lines)), alone)


@pytest.mark.parametrize("listed", [0, 20])
def test_fused_steps_equal_autograd(corpus, listed):
    words = [word for sentence in corpus.test[:listed] for word in sentence.tokens]
    examples = Examples.of(corpus.train, np.linspace(0.2, 1, len(corpus.train)), Lexicon.of_list(words))
    weights = random_weights(examples.table_rows, 0.1)  # at exactly zero, Adam would only amplify rounding
    trainers = FusedTrainer(weights), AutogradTrainer(weights)
    for batch in islice(minibatches(examples, seed=5), 4):
        for trainer in trainers:
            trainer.step(batch, 0.7)
    torch.testing.assert_close(*(trainer.weights() for trainer in trainers), atol=1e-4, rtol=1e-4)


@pytest.fixture(scope="module")
def table(corpus):
    return train_network(Examples.of(corpus.train), seed=1).table


def test_weights_do_not_depend_on_the_order_of_the_labels(corpus, table):
    assert np.array_equal(train_network(Examples.of(corpus.train[::-1]), seed=1).table, table)


def test_weights_depend_on_the_seed(corpus, table):
    assert not np.array_equal(train_network(Examples.of(corpus.train), seed=2).table, table)


def test_only_known_gaps_are_trained_on():
    examples = Examples.of([Sentence("abcde", bytes([0, UNKNOWN, 1, UNKNOWN]))])
    batch = next(minibatches(examples, seed=0))
    assert sorted(batch.targets) == [0, 1]
    assert len(examples.lexicon.words) == 0


def test_the_best_replica_is_kept(data, scorer):
    f1s = [replica["word_f1"] for replica in scorer.training["replicas"]]
    assert scorer.training["best_replica"] == f1s.index(max(f1s))
    assert rayal.evaluate(scorer, data / "validation.txt").word_f1 == max(f1s) > 0.95


@given(texts)
def test_segmenting_keeps_any_text(scorer, text):
    assert "".join(scorer.segment(text)) == text
    assert len(scorer.logits(text)) == max(len(text) - 1, 0)


@pytest.mark.parametrize(
    ("folder", "names", "least"),
    [
        ("best", ("seed.txt", "validation.txt", "test.txt"), 0.935),
        ("ud-thai-tud", [f"th_tud-ud-{part}.conllu" for part in ("train", "dev", "test")], 0.905),
    ],
)
def test_accuracy_on_real_text(corpora, folder, names, least):
    train, validation, test = (corpora / folder / name for name in names)
    assert rayal.evaluate(rayal.train(train, validation, compute=INLINE), test).word_f1 >= least


def test_chinese_works_by_training_alone(corpora, tmp_path):
    lines = (corpora / "ud-chinese-pud/test.txt").read_text("utf-8").splitlines(keepends=True)
    (tmp_path / "train.txt").write_text("".join(lines[:800]), "utf-8")
    (tmp_path / "validation.txt").write_text("".join(lines[800:]), "utf-8")
    training = rayal.train(tmp_path / "train.txt", tmp_path / "validation.txt", replicas=1, compute=INLINE).training
    assert training["word_f1"] > 0.78 > training["trivial_word_f1"]
