import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import rayal
from rayal.demo import corpus as corpus_files
from rayal.demo import synthetic

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
os.environ.pop("RAY_ADDRESS", None)
os.environ.pop("RAYAL_TRACEBACK", None)

settings.register_profile(
    "quick", max_examples=100, deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def corpus():
    return synthetic.corpus(pool_size=3000)


@pytest.fixture(scope="session")
def data(corpus, tmp_path_factory):
    """A folder with pool.parquet, train.txt, validation.txt, test.txt, gold.txt and a trained model."""
    folder = tmp_path_factory.mktemp("data")
    corpus_files.write(corpus, folder)
    inline = rayal.Compute(inline=True)
    rayal.train(folder / "train.txt", folder / "validation.txt", folder / "model", replicas=2, compute=inline)
    return folder


@pytest.fixture(scope="session")
def scorer(data):
    return rayal.load(data / "model")


@pytest.fixture(scope="session")
def corpora():
    if "RAYAL_CORPORA" not in os.environ:
        pytest.skip("set RAYAL_CORPORA to the folder of real corpora (docs/benchmarks.md)")
    return Path(os.environ["RAYAL_CORPORA"])
