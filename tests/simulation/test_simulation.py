import gzip
import json
import re
from types import SimpleNamespace

import numpy as np
import pytest
from support import cli

from rayal.campaign.log.store import Store
from rayal.errors import InputError
from rayal.formats.tables import covtype
from rayal.simulation.paper import Guideline


def sets(data):
    return [word for name in ("train", "validation", "test", "gold") for word in (f"--{name}", data / f"{name}.txt")]


@pytest.fixture(scope="module")
def runs(data, tmp_path_factory):
    """This is a simulation of one trial, and then one of two trials in the same folder."""
    out = tmp_path_factory.mktemp("segmentation")
    job = (
        "simulate",
        "segmentation",
        *sets(data),
        "-n",
        160,
        "--rounds",
        2,
        "--no-teach",
        "--out",
        out,
        "--inline",
        "--json",
    )
    first = cli(*job, "--trials", 1, "--strategy", "margin", "--strategy", "partial:perceptron").json
    second = cli(*job, "--trials", 2, "--strategy", "margin").json
    return SimpleNamespace(out=out, job=job, first=first, second=second, written=(out / "results.json").read_bytes())


@pytest.fixture(scope="module")
def from_nothing(data, tmp_path_factory):
    out = tmp_path_factory.mktemp("nothing")
    (out / "gold.txt").write_text("\n".join((data / "gold.txt").read_text("utf-8").splitlines()[:500]), "utf-8")
    flags = ("--no-teach", "--test", data / "test.txt", "--gold", out / "gold.txt")
    result = cli("simulate", "segmentation", *flags, "--rounds", 3, "--trials", 1, "--out", out, "--inline", "--json")
    return SimpleNamespace(out=out, result=result.json)


def test_a_small_pool_is_warned_of(from_nothing):
    assert "throttles" in from_nothing.result["warnings"][0]


def test_a_simulation_from_no_labels_has_the_bill_of_the_real_campaign(from_nothing, plain):
    team = plain(pool=next(from_nothing.out.glob("cache/gold-*.parquet")))
    team.play(3)
    team.round()
    status = team.campaign.status()
    point = from_nothing.result["curves"]["coverage"][0][-1]
    assert (point["items"], point["code_points"]) == (status["effort"]["rows"], status["effort"]["code_points"])
    assert point["reported_f1"] == Store(str(team.location)).evaluations[-1].current.word_f1


@pytest.mark.long
def test_a_curve_has_a_point_for_the_seed_and_for_each_round(runs):
    seed, first, second = (point["sentences"] for point in runs.first["curves"]["margin"][0])
    assert (seed, first) == (0, 160)
    assert 160 < second <= 320


@pytest.mark.long
def test_partial_annotation_shows_less_text_than_random_in_as_many_items(runs):
    partial, random = (runs.first["curves"][name][0][-1] for name in ("partial:perceptron", "random"))
    assert partial["items"] == random["items"]
    assert partial["code_points"] < random["code_points"] / 2


@pytest.mark.long
def test_hours_come_from_the_stated_cost_model(runs):
    point, cost = runs.first["curves"]["margin"][0][-1], runs.first["cost_model"]
    seconds = [cost[f"per_{unit}"] * point[f"{unit}s"] for unit in ("item", "code_point", "correction")]
    assert min(seconds) > 0
    assert point["hours"] == pytest.approx(sum(seconds) / 3600)


@pytest.mark.long
def test_the_table_gives_each_measure_of_effort(runs):
    shown = cli(*runs.job[:-1], "--trials", 2).out
    assert re.search("items +code points shown +corrections +hours", shown)
    assert "gaps" not in shown


@pytest.mark.long
def test_posts_are_longer_rows_from_the_same_seed_sets(runs):
    posts = cli(*runs.job, "--trials", 2, "--strategy", "random", "--posts").json
    assert posts["reused"] == 0
    for joined, plain in zip(posts["curves"]["random"], runs.second["curves"]["random"], strict=True):
        assert joined[0] == plain[0]
        assert joined[-1]["code_points"] > 2 * plain[-1]["code_points"]


@pytest.mark.long
def test_slips_spoil_the_labels_and_not_the_count_of_corrections(runs):
    sloppy = cli(*runs.job, "--trials", 1, "--strategy", "random", "--slips", 0.4).json["curves"]["random"][0]
    careful = runs.first["curves"]["random"][0]
    assert sloppy[1]["corrections"] == careful[1]["corrections"]
    assert sloppy[-1]["word_f1"] < careful[-1]["word_f1"]


@pytest.mark.long
def test_a_rerun_reuses_finished_trials(runs):
    assert (runs.second["reused"], runs.second["curves"]["margin"][0]) == (2, runs.first["curves"]["margin"][0])


@pytest.mark.long
def test_a_trials_strategies_share_a_seed_set_and_trials_do_not(runs):
    starts = [[trial[0]["word_f1"] for trial in runs.second["curves"][name]] for name in ("random", "margin")]
    assert starts[0] == starts[1] != starts[1][::-1]


@pytest.mark.long
def test_the_results_and_their_chart_are_written(runs):
    assert json.loads(runs.written) == runs.second
    assert (runs.out / "curves.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.long
def test_an_unknown_strategy_is_told_the_known_ones(runs):
    cli(*runs.job, "--strategy", "best").refused("coverage")


@pytest.fixture(scope="module")
def paper(data, tmp_path_factory):
    out = tmp_path_factory.mktemp("paper")
    sizes = ("-n", 40, "--rounds-before", 2, "--rounds-after", 1, "--replicas", 1, "--test-size", 700)
    job = ("simulate", "paper", *sets(data), *sizes, "--out", out, "--inline", "--json")
    return SimpleNamespace(out=out, job=job, result=cli(*job).json)


@pytest.mark.long
def test_the_papers_scenario_gives_its_three_figures(paper):
    figures = paper.result["figures"]
    shapes = {name: (figure["model"], len(figure["curves"]["active"])) for name, figure in figures.items()}
    assert shapes == {"1a": ("perceptron", 3), "1b": ("feedforward", 3), "2": ("feedforward", 2)}
    assert len(list(paper.out.glob("figure-*.png"))) == 3


@pytest.mark.long
def test_the_papers_scenario_enlarges_the_test_set(paper):
    assert paper.result["test_sentences"] == 700


@pytest.mark.long
def test_the_papers_scenario_gives_the_same_when_run_again(paper):
    assert cli(*paper.job).json == paper.result


def test_a_made_up_guideline_touches_the_share_asked_for(corpus):
    labels = [sentence for _, sentence in corpus.pool]
    guideline = Guideline.touching(labels, 0.4)
    assert 0.4 <= np.mean([guideline.apply(label) != label for label in labels]) < 0.6


@pytest.fixture(scope="module")
def forest():
    """The class of these rows is a ring, which only the kernel model can learn."""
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


def test_a_first_row_with_a_missing_value_is_no_header():
    with pytest.raises(InputError, match="line 1"):
        covtype.read("a", ("n/a" + ",1" * 54 + "\n" + "1" + ",1" * 54 + "\n").encode())


def test_a_file_with_too_few_columns_is_refused(tmp_path):
    (tmp_path / "forest.csv").write_text("1,2,3\n")
    cli("simulate", "covtype", "--data", tmp_path / "forest.csv", "--out", tmp_path, "--inline").refused(
        "forest.csv, line 1"
    )


@pytest.fixture(scope="module")
def schemes(forest, tmp_path_factory):
    out = tmp_path_factory.mktemp("covtype")
    np.savetxt(out / "forest.csv", forest, "%d", ",")
    flags = "-n 100 --subset 400 --holdout 500 --switch 300 --rounds 4 --trials 2 --fit-trials 1 --rho 0.5"
    return cli(
        "simulate", "covtype", "--data", out / "forest.csv", *flags.split(), "--out", out, "--inline", "--json"
    ).json


@pytest.fixture
def curves(schemes):
    return {name: np.array(trials) for name, trials in schemes["curves"].items()}


def test_all_schemes_start_from_the_same_batch(curves):
    assert len({tuple(trials[:, 0]) for trials in curves.values()}) == 1


def test_the_naive_scheme_is_the_logistic_one_until_the_switch(curves):
    assert np.array_equal(curves["margin-logistic"][:, :3], curves["margin-naive_adaptive"][:, :3])


def test_the_kernel_model_is_evaluated_from_the_switch_on(curves):
    assert curves["passive"][:, 2].mean() > curves["passive"][:, 1].mean() + 0.15


def test_schemes_are_ranked_by_discounted_accuracy(schemes, curves):
    utilities = sorted(((trials @ [8, 4, 2, 1]).mean() / 15 for trials in curves.values()), reverse=True)
    assert [schemes["utility"][name]["mean"] for name in schemes["ranking"]] == pytest.approx(utilities)
