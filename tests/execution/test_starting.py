import json

from support import cli


def test_a_failure_to_start_leaves_stdout_for_the_result(data, tmp_path):
    job = ("select", "--pool", data / "pool.parquet", "--scorer", data / "model", "--out", tmp_path / "b.csv", "--json")
    assert "job server" in json.loads(cli(*job, "--address", "http://127.0.0.1:9").out)["error"]
