import gzip
import json

import numpy as np
import pytest
from support import cli

from rayal.errors import InputError
from rayal.formats import covtype
from rayal.simulation.guideline import Guideline
from rayal.stats.bands import band, mean_gain


def sets(data):
    return [word for name in ("train", "validation", "test", "gold") for word in (f"--{name}", data / f"{name}.txt")]


def test_segmentation_runs_resumes_and_warns(data, tmp_path):
    job = ("simulate", "segmentation", *sets(data), "-n", 60, "--rounds", 2, "--out", tmp_path, "--inline", "--json")
    first = cli(*job, "--trials", 1, "--strategy", "margin", "--strategy", "partial:perceptron").json
    assert "throttles" in first["warnings"][0]
    assert [point["sentences"] for point in first["curves"]["margin"][0]] == [0, 60, 120]
    partial = first["curves"]["partial:perceptron"][0][-1]
    assert partial["gaps"] < partial["code_points"] / 5

    result = cli(*job, "--trials", 2, "--strategy", "margin").json
    assert (result["reused"], result["curves"]["margin"][0]) == (2, first["curves"]["margin"][0])
    starts = [[trial[0]["word_f1"] for trial in result["curves"][name]] for name in ("random", "margin")]
    assert starts[0] == starts[1] != starts[1][::-1]  # a trial's strategies share a seed set, and trials do not
    assert json.loads((tmp_path / "results.json").read_bytes()) == result
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")
    cli(*job, "--strategy", "best").refused("coverage")


def test_the_papers_scenario(data, tmp_path):
    sizes = ("-n", 40, "--rounds-before", 2, "--rounds-after", 1, "--replicas", 1, "--test-size", 700)
    job = ("simulate", "paper", *sets(data), *sizes, "--out", tmp_path, "--inline", "--json")
    result = cli(*job).json
    shapes = {name: (one["model"], len(one["curves"]["active"])) for name, one in result["figures"].items()}
    assert shapes == {"1a": ("perceptron", 3), "1b": ("feedforward", 3), "2": ("feedforward", 2)}
    assert (result["test_sentences"], len(list(tmp_path.glob("figure-*.png")))) == (700, 3)
    assert cli(*job).json == result


def test_a_made_up_guideline_touches_the_share_asked_for(corpus):
    labels = [sentence for _, sentence in corpus.pool]
    guideline = Guideline.touching(labels, 0.4)
    assert 0.4 <= np.mean([guideline.apply(label) != label for label in labels]) < 0.6


def test_bands_and_gains_over_trials():
    assert band([[1.0], [2.0], [3.0]])["high"] == pytest.approx([2 + 4.303 / 3**0.5], abs=1e-3)
    passive = [[(0, 0.90), (100, 0.92)], [(0, 0.90), (100, 0.92)]]
    found = mean_gain([[(0, 0.90), (50, 0.93)], [(0, 0.90), (50, 0.95)]], passive)
    assert (found["gain"], found["low"], found["high"]) == pytest.approx((0.75, 2 / 3, 0.8))


@pytest.fixture
def forest():
    """Rows whose class is a ring, which only the kernel model can learn."""
    random = np.random.default_rng(0)
    rows = np.zeros((3000, 55))
    rows[:, :2] = random.integers(-50, 50, (3000, 2))
    rows[:, -1] = np.where(np.hypot(rows[:, 0], rows[:, 1]) < 40, 2, random.choice([1, 7], 3000))
    return rows.astype(int)


def test_all_covtype_layouts_read_alike(forest):
    uci = "".join(",".join(map(str, row)) + "\r\n" for row in forest)
    libsvm = "".join(
        f"{2 if row[-1] == 2 else 1} " + " ".join(f"{i}:{v}" for i, v in enumerate(row[:-1], 1) if v or i == 1) + "\n"
        for row in forest
    )
    for features, classes in (
        covtype.read("a.data.gz", gzip.compress(uci.encode())),
        covtype.read("a", libsvm.encode()),
        covtype.read("a.tsv", ("Elevation\tAspect\n" + uci.replace(",", "\t").replace("\r", "\t\r") + "\t\t").encode()),
    ):
        assert np.array_equal(features, forest[:, :-1])
        assert np.array_equal(classes, forest[:, -1] == 2)
    with pytest.raises(InputError, match="line 1"):  # a first row with a gap is no header
        covtype.read("a", ("n/a" + uci[uci.index(",") :]).encode())


def test_covtype_schemes(forest, tmp_path):
    np.savetxt(tmp_path / "forest.csv", forest, "%d", ",")
    sizes = (
        "-n",
        100,
        "--subset",
        400,
        "--holdout",
        500,
        "--switch",
        300,
        "--rounds",
        4,
        "--trials",
        2,
        "--fit-trials",
        1,
    )
    job = ("simulate", "covtype", "--data", tmp_path / "forest.csv", *sizes, "--out", tmp_path, "--inline", "--json")
    result = cli(*job, "--rho", 0.5).json
    curves = {name: np.array(trials) for name, trials in result["curves"].items()}
    assert len({tuple(trials[:, 0]) for trials in curves.values()}) == 1
    assert np.array_equal(curves["margin-logistic"][:, :3], curves["margin-naive_adaptive"][:, :3])
    assert curves["passive"][:, 2].mean() > curves["passive"][:, 1].mean() + 0.15
    utility = {name: (trials @ [8, 4, 2, 1]).mean() / 15 for name, trials in curves.items()}
    assert [result["utility"][name]["mean"] for name in result["ranking"]] == pytest.approx(
        sorted(utility.values(), reverse=True)
    )
    (tmp_path / "forest.csv").write_text("1,2,3\n")
    cli(*job).refused("forest.csv, line 1")
