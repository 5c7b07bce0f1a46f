"""`status` and `export` say what is so."""

import pytest
from support import cli, write_pool


@pytest.fixture
def out(team):
    team = team(model="perceptron", price_per_code_point=0.5, currency="THB")
    return team, team.rows()


def test_work_is_ordered_then_delivered_or_still_out(out):
    team, rows = out
    team.deliver([*team.answered(rows[:5]), rows[5] | {"segmented": "skip"}])
    status = team.campaign.status()
    sizes = [len(row["text"]) for row in rows]
    assert [(status[key]["sentences"], status[key]["money"]) for key in ("spent", "delivered", "outstanding")] == [
        (len(rows), sum(sizes) / 2),
        (6, sum(sizes[:6]) / 2),
        (len(rows) - 6, sum(sizes[6:]) / 2),
    ]
    assert f"{sum(sizes[:6]) / 2:,.2f} THB to pay" in cli("status", team.location).out


def test_a_model_that_is_older_than_its_labels_is_said_to_be(out, tmp_path):
    team, rows = out
    assert team.campaign.status()["warnings"] == []
    team.deliver(team.answered(rows))
    assert "older than the labels" in team.campaign.status()["warnings"][0]
    assert "older than the labels" in cli("export", team.location, "--out", tmp_path / "old.safetensors").err


def test_a_round_makes_the_model_current(out, tmp_path):
    team, rows = out
    team.deliver(team.answered(rows))
    team.round()
    assert team.campaign.status()["warnings"] == team.campaign.export(tmp_path / "m.safetensors")["warnings"] == []


def test_a_failed_round_is_reported_until_one_succeeds(team, gold, tmp_path):
    team = team(pool=write_pool(tmp_path / "pool.parquet", list(gold)[:200]), model="perceptron")
    (tmp_path / "pool.parquet").rename(tmp_path / "away")
    cli("round", team.location, "--inline").refused("no such file")
    [warning] = team.campaign.status()["warnings"]
    assert ("last round failed" in warning, "pool.parquet" in warning) == (True, True)
    (tmp_path / "away").rename(tmp_path / "pool.parquet")
    team.round()
    assert team.campaign.status()["warnings"] == []
