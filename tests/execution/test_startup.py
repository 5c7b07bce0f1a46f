import json

import pytest
from support import cli, finished, free_port, quiet_ray_environment, spawn


def test_a_failure_to_start_leaves_stdout_for_the_result(data, tmp_path):
    job = ("select", "--pool", data / "pool.parquet", "--scorer", data / "model", "--out", tmp_path / "b.csv", "--json")
    assert "job server" in json.loads(cli(*job, "--address", "http://127.0.0.1:9").out)["error"]


def test_a_cluster_that_never_answers_is_announced_and_given_up(data, tmp_path):
    job = ("select", "--pool", data / "pool.parquet", "--scorer", data / "model", "--out", tmp_path / "b.csv")
    address = f"127.0.0.1:{free_port()}"
    outcome = finished(spawn(*job, "--address", address, "--patience", 1, env=quiet_ray_environment(tmp_path)))
    outcome.refused("Gave up after waiting 1 second", address, "Check --address", status=1)
    assert "warning: Waiting up to 1 second" in outcome.err


@pytest.mark.parametrize("patience", ["0", "-5", "nan"])
def test_a_patience_that_no_work_could_meet_is_refused(tmp_path, patience):
    cli("round", tmp_path, "--patience", patience).refused("--patience must be at least 1 second")
