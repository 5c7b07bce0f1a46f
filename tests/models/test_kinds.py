"""The contract that all kinds keep, and mixing them."""

import itertools
import math
import os

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import INLINE, ROOT, cli, finished, jsonl, spawn

import rayal
from rayal.formats.label_files import read_labels
from rayal.formats.reading import ReadOptions
from rayal.models.mixture import Mixture
from rayal.settings import Training
from rayal.stats.margin import margins
from rayal.text.packed import Packed, pack_gaps


def labels(data):
    return ("--train", data / "train.txt", "--validation", data / "validation.txt")


@pytest.mark.parametrize("name", ["feedforward", "perceptron", "bilstm", "custom:PairCounts"])
def test_the_contract(name):
    assert rayal.check_model(name) is None


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("custom:Forgetful", "learn a language"),
        ("custom:OffByOne", "n - 1 logits"),
        ("custom:np", "not a model class"),
        ("nowhere:Model", "PYTHONPATH"),
        ("percepton", "perceptron"),
    ],
)
def test_a_wrong_model_is_told_why(name, message):
    with pytest.raises(rayal.RayalError, match=message):
        rayal.check_model(name)


def test_a_custom_model_on_ray_is_loaded_once_a_worker(data, gold, tmp_path):
    (tmp_path / "pool").mkdir()
    for part in range(3):  # each is large enough to be a shard
        pq.write_table(
            pa.table({"text": list(gold)[part::3], "pad": [os.urandom(16_000) for _ in range(1000)]}),
            tmp_path / f"pool/{part}",
        )
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join([str(ROOT / "tests"), str(ROOT)]),
        "LOADS": str(tmp_path / "loads"),
    }
    job = ("select", "--pool", tmp_path / "pool", *labels(data), "--replicas", 1, "-n", 5, "--cpus", 1, "--json")
    done = finished(spawn(*job, "--model", "custom:PairCounts", "--out", tmp_path / "b.parquet", env=environment))
    assert done.json["scorer"]["model"] == "custom:PairCounts"
    loads = (tmp_path / "loads").read_text().split()
    assert len(loads) == len(set(loads)) >= 2
    refused = finished(spawn(*job, "--model", "custom:NeedsMore", "--out", tmp_path / "c.parquet", env=environment))
    refused.refused("2 abacus")


def test_mixing_equals_brute_force(data, scorer):
    other = rayal.train(data / "train.txt", data / "validation.txt", model="perceptron", replicas=1, compute=INLINE)
    text, weights = "แมวโกงทอม", (0.25, 0.75)
    chances = [
        sum(weight / (1 + math.exp(-z)) for weight, z in zip(weights, logits, strict=True))
        for logits in zip(scorer.logits(text), other.logits(text), strict=True)
    ]
    labellings = sorted(map(math.prod, itertools.product(*[(p, 1 - p) for p in chances])))
    packed = Packed.of([text])
    found = margins(Mixture((scorer.model, other.model), weights).logits(packed), packed.offsets)[0]
    assert found == pytest.approx([math.log(labellings[-1] - labellings[-2])], abs=1e-5)


def test_a_schedule_follows_the_training_size():
    power = Training(
        mix='perceptron = [{until = 400, a = 1, b = -0.02, alpha = 0.5}, {b = 100, alpha = -1}], feedforward = "rest"'
    )
    assert power.shares_at(100) == pytest.approx({"perceptron": 0.8, "feedforward": 0.2})
    assert power.shares_at(400) == pytest.approx({"perceptron": 0.25, "feedforward": 0.75})
    naive = Training(mix={"perceptron": [{"until": 400, "a": 1}], "feedforward": "rest"})
    assert (naive.shares_at(399), naive.shares_at(400)) == ({"perceptron": 1}, {"feedforward": 1})


def test_a_stored_mix_selects_as_a_fresh_one_and_a_pure_mix_as_its_model(data, tmp_path):
    def batch(*flags):
        job = (
            "select",
            "--pool",
            data / "pool.parquet",
            "-n",
            20,
            "--out",
            tmp_path / "b.jsonl",
            "--overwrite",
            "--inline",
        )
        assert cli(*job, *flags).status == 0
        return jsonl(tmp_path / "b.jsonl")

    training = (*labels(data), "--replicas", 2)
    mixed = (*training, "--mix", "perceptron=1,feedforward=3", "--combine", "mean")
    facts = cli("train", *mixed, "--out", tmp_path / "m", "--inline", "--json").json
    assert [(one["model"], one["weight"]) for one in facts["mix"]] == [("feedforward", 0.75), ("perceptron", 0.25)]
    assert rayal.load(tmp_path / "m").model.weights == (0.375, 0.375, 0.125, 0.125)
    assert batch("--scorer", tmp_path / "m") == batch(*mixed)
    assert batch(*training, "--mix", "perceptron=1,feedforward=0") == batch(*training, "--model", "perceptron")


def test_comparing_the_replicas_batches(data):
    given = {
        "train": data / "train.txt",
        "validation": data / "validation.txt",
        "replicas": 3,
        "n": 50,
        "compute": INLINE,
    }
    batch = rayal.select(data / "pool.parquet", compare_replicas=True, **given)
    found = batch.manifest["replica_batches"]
    assert 0 < found["least_overlap"] <= found["mean_overlap"] < 1
    best = found["batches"][batch.manifest["scorer"]["best_replica"]]
    assert best["news"]["share"] == batch.table["domain"].to_pylist().count("news") / 50
    assert batch.table == rayal.select(data / "pool.parquet", **given).table


def test_the_perceptron_is_accurate_and_calibrated(corpora):
    best = corpora / "best"
    perceptron = rayal.train(best / "seed.txt", best / "validation.txt", model="perceptron", replicas=1, compute=INLINE)
    assert rayal.evaluate(perceptron, best / "test.txt").word_f1 >= 0.91
    test = read_labels([str(best / "test.txt")], ReadOptions())
    chances, breaks = 1 / (1 + np.exp(-perceptron.model.logits(Packed.of([s.text for s in test])))), pack_gaps(test)
    for low in np.arange(0.1, 0.9, 0.2):
        chosen = (low <= chances) & (chances < low + 0.2)
        assert breaks[chosen].mean() == pytest.approx(chances[chosen].mean(), abs=0.07)
