import pytest

from rayal import Compute
from rayal.execution.sizing import suited


@pytest.fixture
def pool(tmp_path):
    (tmp_path / "small.parquet").write_bytes(bytes(1000))
    return str(tmp_path)


def test_a_short_job_runs_inline(pool):
    assert suited(None, pool, [], {}).inline


def test_a_large_pool_goes_to_ray(pool):
    with open(f"{pool}/large.parquet", "wb") as file:
        file.truncate(100 << 20)
    assert suited(None, pool, [], {}) == Compute()


@pytest.mark.parametrize(
    ("compute", "labels", "settings"),
    [(Compute(cpus=2), [], {}), (Compute(), ["s3://bucket/labels.txt"], {}), (Compute(), [], {"model": "bilstm"})],
)
def test_a_stated_choice_and_a_job_of_unknown_length_stay_on_ray(pool, compute, labels, settings):
    assert suited(compute, pool, labels, settings) == compute
