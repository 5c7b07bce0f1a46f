import pytest

from rayal import Compute
from rayal.execution.startup import bytes_in, suited


def test_a_short_job_runs_inline():
    assert suited(None, 1000, 1000, {}).inline


def test_a_large_pool_goes_to_ray():
    assert suited(None, 100 << 20, 0, {}) == Compute()


def test_a_folder_is_as_large_as_its_files(tmp_path):
    (tmp_path / "a").mkdir()
    for name in ("a/1.parquet", "2.parquet"):
        (tmp_path / name).write_bytes(bytes(1000))
    assert bytes_in(str(tmp_path), str(tmp_path / "2.parquet")) == 3000


@pytest.mark.parametrize(
    ("compute", "labels", "settings"),
    [(Compute(cpus=2), [], {}), (Compute(), ["s3://bucket/labels.txt"], {}), (Compute(), [], {"model": "bilstm"})],
)
def test_a_stated_choice_and_a_job_of_unknown_length_stay_on_ray(compute, labels, settings):
    assert suited(compute, 1000, bytes_in(*labels), settings) == compute


def test_a_small_campaigns_round_starts_no_ray(team, monkeypatch):
    monkeypatch.delattr("rayal.execution.private_executor.PrivateExecutor")
    assert team().campaign.round()["status"] == "selected"
