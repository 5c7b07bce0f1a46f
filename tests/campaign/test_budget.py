"""One budget covers everything that a campaign issues."""

import pytest
from support import cli

import rayal


def to_the_end(team):
    while (result := team.round())["status"] == "selected":
        team.deliver(team.answered(team.rows(result["batch"])))
    assert result["reason"] == "the budget is spent"
    return team.campaign.status()


@pytest.mark.parametrize("more", [{}, {"control": True}, {"team": ["a", "b", "c"], "overlap": 0.3, "n": 50}])
@pytest.mark.parametrize(("unit", "budget"), [("sentences", 130), ("code_points", 6000), ("money", 333.3)])
def test_everything_that_is_issued_fits_and_nearly_fills_it(plain, unit, budget, more):
    team = plain(budget=budget, budget_unit=unit, price_per_sentence=1, price_per_gap=0.03, model="perceptron", **more)
    while (result := team.round())["status"] == "selected":
        team.deliver(team.answered(team.rows(result["batch"])))
    assert 0.93 * budget < team.campaign.status()["spent"][unit] <= budget


def test_a_budget_in_hours(plain):
    assert to_the_end(plain(budget=0.8, budget_unit="hours"))["effort"]["hours"] == pytest.approx(0.8, rel=0.04)


def test_a_small_budget_makes_the_first_batch_smaller(plain):
    team = plain(budget=15)
    assert len(team.rows()) in range(13, 16)
    assert team.made["first_batch"]["sentences"] == 15


def test_a_budget_that_buys_no_first_batch_is_refused(plain):
    cli("round", plain(budget=2).location, "--inline").refused("campaign.toml", "Raise `budget`")


def test_a_budget_in_money_needs_a_price(data, tmp_path):
    cli("init", tmp_path / "c", "--pool", data / "pool.parquet", "--budget-unit", "money").refused("price")


def test_init_says_what_the_first_batch_will_cost(data, tmp_path):
    output = cli("init", tmp_path / "c", "--pool", data / "pool.parquet", "-n", 20, "--price-per-sentence", 1.5).out
    assert "about 20 rows" in output
    assert "minutes of work, and cost about 30.00" in output


def test_relabelling_stays_within_it(team):
    team = team(budget=25)
    team.play()
    revised = [{"segmented": pipes.replace("|ว่า", "ว่า")} for pipes in list(team.labels(set="seed").values())[:100]]
    team.campaign.revise(team.file(revised), "v2")
    assert team.campaign.relabel(50)["issued"] == 5
    with pytest.raises(rayal.InputError, match="budget is spent"):
        team.campaign.relabel(50)


@pytest.mark.parametrize(("unit", "budget"), [("sentences", 150), ("hours", 0.8), ("hours", 1.1), ("money", 420)])
def test_the_end_of_the_budget_is_spent_in_one_batch(plain, unit, budget):
    team = plain(budget=budget, budget_unit=unit, price_per_code_point=0.05, model="perceptron")
    sizes = []
    while (result := team.round())["status"] == "selected":
        rows = team.rows(result["batch"])
        sizes.append(len(rows))
        team.deliver(team.answered(rows))
    assert sizes[-1] >= sizes[-2] / 2


def test_a_campaign_with_rows_still_out_has_not_finished(team):
    team = team(n=4, budget=8)
    team.set(min_returned=0)
    rows = team.rows() + team.rows()
    team.deliver(team.answered(rows[1:]))
    assert team.round()["status"] == "waiting"
    team.deliver(team.answered(rows[:1]))
    assert team.round()["status"] == "finished"
