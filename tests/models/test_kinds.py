"""All kinds keep one contract, and any of them can be mixed."""

import itertools
import math
import os
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy.special import expit
from support import INLINE, ROOT, cli, finished, jsonl, spawn

import rayal
from rayal.formats.label_files import read_labels
from rayal.formats.reader import ReadOptions
from rayal.models import KINDS
from rayal.models.mixture import Mixture
from rayal.settings.training import Training
from rayal.stats.margin import margins
from rayal.text.packed import Packed, pack_gaps


def labels(data):
    return ("--train", data / "train.txt", "--validation", data / "validation.txt")


@pytest.mark.parametrize("name", [*KINDS, "bilstm", "custom:PairCounts"])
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


@pytest.fixture
def select_on_ray(data, gold, tmp_path):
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
    return lambda model: finished(spawn(*job, "--model", model, "--out", tmp_path / "b.parquet", env=environment))


def test_a_custom_model_on_ray_is_loaded_once_a_worker(select_on_ray, tmp_path):
    assert select_on_ray("custom:PairCounts").json["scorer"]["model"] == "custom:PairCounts"
    loads = (tmp_path / "loads").read_text().split()
    assert len(loads) == len(set(loads)) >= 2


def test_a_custom_model_that_needs_what_ray_lacks_is_refused(select_on_ray):
    select_on_ray("custom:NeedsMore").refused("2 abacus")


def test_mixing_equals_brute_force(data, scorer):
    other = rayal.train(data / "train.txt", data / "validation.txt", model="perceptron", replicas=1, compute=INLINE)
    text, weights = "แมวโกงทอม", (0.25, 0.75)
    chances = [
        sum(weight / (1 + math.exp(-z)) for weight, z in zip(weights, logits, strict=True))
        for logits in zip(scorer.logits(text), other.logits(text), strict=True)
    ]
    labellings = sorted(map(math.prod, itertools.product(*[(p, 1 - p) for p in chances])))
    packed = Packed.of([text])
    log_margins, _ = margins(Mixture((scorer.model, other.model), weights).logits(packed), packed.offsets)
    assert log_margins == pytest.approx([math.log(labellings[-1] - labellings[-2])], abs=1e-5)


def test_a_schedule_follows_the_training_size():
    power = Training(
        mix='perceptron = [{until = 400, a = 1, b = -0.02, alpha = 0.5}, {b = 100, alpha = -1}], feedforward = "rest"'
    )
    assert power.shares_at(100) == pytest.approx({"perceptron": 0.8, "feedforward": 0.2})
    assert power.shares_at(400) == pytest.approx({"perceptron": 0.25, "feedforward": 0.75})


def test_a_schedule_can_be_a_plain_switch():
    naive = Training(mix={"perceptron": [{"until": 400, "a": 1}], "feedforward": "rest"})
    assert (naive.shares_at(399), naive.shares_at(400)) == ({"perceptron": 1}, {"feedforward": 1})


@pytest.fixture
def batch(data, tmp_path):
    def select(*flags):
        out = tmp_path / "b.jsonl"
        done = cli("select", "--pool", data / "pool.parquet", "-n", 20, "--out", out, "--overwrite", "--inline", *flags)
        assert done.status == 0
        return jsonl(out)

    return select


@pytest.fixture(scope="module")
def mix(data, tmp_path_factory):
    """This is a stored mix of two kinds, with the flags that made it and what `train` printed."""
    flags = (*labels(data), "--replicas", 2, "--mix", "perceptron=1,feedforward=3", "--combine", "mean")
    path = tmp_path_factory.mktemp("mix") / "model"
    return SimpleNamespace(flags=flags, path=path, facts=cli("train", *flags, "--out", path, "--inline", "--json").json)


def test_a_mixs_weights_are_scaled_to_sum_to_one(mix):
    weights = [(member["model"], member["weight"]) for member in mix.facts["mix"]]
    assert weights == [("feedforward", 0.75), ("perceptron", 0.25)]


def test_a_kinds_replicas_share_its_weight(mix):
    assert rayal.load(mix.path).model.weights == (0.375, 0.375, 0.125, 0.125)


def test_a_stored_mix_selects_as_a_fresh_one(mix, batch):
    assert batch("--scorer", mix.path) == batch(*mix.flags)


def test_a_mix_of_one_kind_selects_as_that_kind(data, batch):
    training = (*labels(data), "--replicas", 2)
    assert batch(*training, "--mix", "perceptron=1,feedforward=0") == batch(*training, "--model", "perceptron")


def select_with_three_replicas(data, **options):
    arguments = {"train": data / "train.txt", "validation": data / "validation.txt", "replicas": 3, "n": 50}
    return rayal.select(data / "pool.parquet", compute=INLINE, **arguments, **options)


@pytest.fixture(scope="module")
def compared(data):
    return select_with_three_replicas(data, compare_replicas=True)


def test_the_replicas_batches_overlap_in_part(compared):
    facts = compared.manifest["replica_batches"]
    assert 0 < facts["least_overlap"] <= facts["mean_overlap"] < 1


def test_the_best_replicas_batch_is_the_one_selected(compared):
    best = compared.manifest["replica_batches"]["batches"][compared.manifest["scorer"]["best_replica"]]
    assert best["news"]["share"] == compared.table["domain"].to_pylist().count("news") / 50


def test_comparing_replicas_does_not_change_the_batch(data, compared):
    assert compared.table == select_with_three_replicas(data).table


@pytest.fixture(scope="module")
def perceptron(corpora):
    best = corpora / "best"
    return rayal.train(best / "seed.txt", best / "validation.txt", model="perceptron", replicas=1, compute=INLINE)


def test_the_perceptron_is_accurate(corpora, perceptron):
    assert rayal.evaluate(perceptron, corpora / "best/test.txt").word_f1 >= 0.91


def test_the_perceptron_is_calibrated(corpora, perceptron):
    test = read_labels([str(corpora / "best/test.txt")], ReadOptions())
    chances = expit(perceptron.model.logits(Packed.of([sentence.text for sentence in test])))
    breaks = pack_gaps(test)
    for low in np.arange(0.1, 0.9, 0.2):
        chosen = (low <= chances) & (chances < low + 0.2)
        assert breaks[chosen].mean() == pytest.approx(chances[chosen].mean(), abs=0.04)
