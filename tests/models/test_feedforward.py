import json
import random
from dataclasses import replace
from itertools import islice
from unittest import mock

import numpy as np
import pytest
import safetensors.numpy
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import INLINE, texts

import rayal
from rayal.models import stored
from rayal.models.examples import Examples
from rayal.models.features import PADDING, feature_rows
from rayal.models.feedforward.minibatches import minibatches
from rayal.models.feedforward.network import Network
from rayal.models.feedforward.training import AutogradTrainer, FusedTrainer, train_network
from rayal.models.lexicon import Lexicon
from rayal.text.packed import Packed
from rayal.text.sentence import UNKNOWN, Sentence


@given(st.lists(st.text("ab\0", max_size=18), max_size=12), st.lists(st.text("ab\0", max_size=30), max_size=4))
def test_lexicon_shapes_equal_brute_force(words, lines):
    expected = []
    for line in lines:
        found = [(i, i + len(w)) for w in words if 2 <= len(w) <= 16 for i in range(len(line)) if line.startswith(w, i)]
        for gap in range(1, len(line) + 1):
            kinds = ([b - a for a, b in found if b == gap], [b - a for a, b in found if a == gap])
            ending, starting, spanning = (
                min(max([0, *k]), 8) for k in (*kinds, [b - a for a, b in found if a < gap < b])
            )
            expected.append(81 * ending + 9 * starting + spanning)
    assert Lexicon.of(words).shapes(Packed.of(lines)).tolist() == expected
    with mock.patch("rayal.models.lexicon._WORTH_A_TABLE", 0):
        assert Lexicon.of(words).shapes(Packed.of(lines)).tolist() == expected


@pytest.mark.parametrize("count", [40, 12_000])  # the larger needs more than 16 bits for a state
def test_the_table_of_moves_matches_as_the_automaton_does(count):
    dice = random.Random(count)
    words = ["".join(dice.choices("abcd", k=dice.randint(2, 16))) for _ in range(count)]
    words += ["".join(dice.choices("abcd", k=16)) for _ in range(count // 2)]
    lines = Packed.of(["".join(dice.choices(words, k=dice.randint(0, 9)))[dice.randrange(4) :] for _ in range(4000)])
    lexicon = Lexicon.of(words)
    assert lexicon._table[1].itemsize == (2 if count < 100 else 4)
    with mock.patch("rayal.models.lexicon._WORTH_A_TABLE", 0):
        by_table = lexicon.shapes(lines)
    with mock.patch("rayal.models.lexicon._WORTH_A_TABLE", 10**9):
        assert np.array_equal(by_table, lexicon.shapes(lines))


@given(st.lists(texts.filter(bool), min_size=1, max_size=5))
def test_kernel_agrees_with_torch(lines):
    network = Network(2000, seed=1)
    network.table.data = torch.randn(2000, 8, generator=torch.Generator().manual_seed(2))
    lexicon = Lexicon.of([lines[0][:3], "กข"])
    expected = []
    for line in lines:
        packed = Packed.of([line])
        rows = np.pad(
            feature_rows(packed, lexicon.shapes(packed), 2000).astype(np.int64), ((PADDING, PADDING + 1), (0, 0))
        )
        scales = torch.zeros(rows.shape)
        scales[PADDING : PADDING + len(line)] = 1
        logits = network(torch.from_numpy(rows), scales, torch.arange(len(line))).detach().numpy()
        expected += np.where(packed.decisions(), logits, -np.inf).tolist()
    np.testing.assert_allclose(network.export(lexicon).logits(Packed.of(lines)), expected, atol=1e-4)


def test_a_text_scores_the_same_wherever_it_falls_among_others(corpus, scorer):
    lines = [sentence.text for sentence in corpus.test[:60]]
    lines = [*lines[:30], "", "".join(lines), *[""] * 400, "ก", *lines[30:], ""]
    alone = np.concatenate([scorer.model.logits(Packed.of([line])) for line in lines])
    assert np.array_equal(scorer.model.logits(Packed.of(lines)), alone)


def test_fused_steps_equal_autograd(corpus):
    examples = Examples.of(corpus.train, weights=np.linspace(0.2, 1, len(corpus.train)))
    networks = [Network(examples.table_rows, seed=3) for _ in range(2)]
    for network in networks:  # at exactly zero, Adam would only amplify rounding
        network.table.data = 0.1 * torch.randn(network.table.shape, generator=torch.Generator().manual_seed(4))
    trainers = FusedTrainer(networks[0]), AutogradTrainer(networks[1])
    for batch in islice(minibatches(examples, seed=5), 4):
        for trainer in trainers:
            trainer.step(batch, 0.7)
    for ours, reference in zip(*(network.parameters() for network in networks), strict=True):
        torch.testing.assert_close(ours, reference, atol=1e-4, rtol=1e-4)


def test_weights_depend_on_seed_and_data_alone(corpus):
    first, reordered, other = (
        train_network(Examples.of(labels), seed).table
        for labels, seed in ((corpus.train, 1), (corpus.train[::-1], 1), (corpus.train, 2))
    )
    assert np.array_equal(first, reordered)
    assert not np.array_equal(first, other)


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


def test_a_stored_model_is_the_same_model(data, scorer):
    assert stored.to_bytes(scorer) == (data / "model").read_bytes()


def test_bad_model_files_are_refused(scorer, tmp_path):
    good = stored.to_bytes(scorer)
    arrays, header = (
        safetensors.numpy.load(good),
        {"version": 1, "fold_version": 1, "kind": "feedforward", "training": {}},
    )
    cases = {
        "not a rayal model": good[:-100],
        "non-finite": stored.to_bytes(
            replace(scorer, model=replace(scorer.model, output=scorer.model.output * np.nan))
        ),
        "Upgrade": safetensors.numpy.save(arrays, {"rayal": json.dumps(header | {"version": 99})}),
        "newer hashes": safetensors.numpy.save(arrays, {"rayal": json.dumps(header | {"fold_version": 2})}),
        "shape": safetensors.numpy.save(
            arrays | {"model.hidden": arrays["model.hidden"][:9]}, {"rayal": json.dumps(header)}
        ),
    }
    for message, content in cases.items():
        (tmp_path / "model").write_bytes(content)
        with pytest.raises(rayal.InputError, match=message):
            rayal.load(tmp_path / "model")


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
