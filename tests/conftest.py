import logging
import os
import uuid
from dataclasses import replace
from itertools import compress
from pathlib import Path
from unittest import mock

import fsspec
import pytest
from annotators import EXPERIMENT, NO_LABELS, Team
from hypothesis import HealthCheck, settings

import rayal
from rayal.demo import corpus as corpus_files
from rayal.demo import synthetic
from rayal.selection.held_out import HeldOut

os.environ["OMP_NUM_THREADS"] = "1"  # some tests fork, which torch's threads do not survive
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
os.environ.pop("RAY_ADDRESS", None)
os.environ.pop("RAYAL_TRACEBACK", None)

settings.register_profile(
    "quick", max_examples=100, deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

SLOW_FILES = {
    f"test_{name}.py" for name in ("cluster", "crashes", "killed_commands", "private_ray", "readme", "walkthrough")
}


def pytest_collection_modifyitems(items):
    """The slowest files go first, so that no worker is left with one of them while the other has finished."""
    items.sort(key=lambda item: item.path.name not in SLOW_FILES)


@pytest.fixture(scope="session")
def corpus():
    """No line of its pool or its training set gives a held-out one away, so that tests can count on every line."""
    generated = synthetic.corpus(pool_size=4000)
    held_out = HeldOut([sentence.text for sentence in generated.validation + generated.test])
    pool = list(compress(generated.pool, ~held_out.given_away_by([sentence.text for _, sentence in generated.pool])))
    spares = (sentence for _, sentence in pool[3000:])
    is_leak = held_out.given_away_by([sentence.text for sentence in generated.train])
    train = [next(spares) if leaks else sentence for sentence, leaks in zip(generated.train, is_leak, strict=True)]
    return replace(generated, train=train, pool=pool[:3000])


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


@pytest.fixture(scope="session")
def gold(corpus):
    """The right answer to each line of the pool, as pipe text."""
    return {sentence.text: "|".join(sentence.tokens) for _, sentence in corpus.pool}


@pytest.fixture
def team(data, gold, tmp_path):
    """Starts a small campaign with today's defaults and given sets, whose first round is due."""
    return lambda location=None, **settings: Team(location or tmp_path / "campaign", data, gold, tmp_path, settings)


@pytest.fixture
def plain(team):
    """Starts a campaign with no labels and the defaults, but for teaching and the format of its batches."""
    return lambda location=None, **settings: team(location, **NO_LABELS | {"n": None} | settings)


@pytest.fixture
def experiment(team):
    """Starts a campaign with a control arm, as in the paper."""
    return lambda location=None, **settings: team(location, **EXPERIMENT | settings)


@pytest.fixture(scope="session")
def s3_server():
    """moto's S3 server, on loopback. Gives the environment that points clients at it."""
    from moto.server import ThreadedMotoServer

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    environment = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.get_host_and_port()[1]}",
        "AWS_ACCESS_KEY_ID": "test-key-id",
        "AWS_SECRET_ACCESS_KEY": "test-secret-never-shown",
        "AWS_DEFAULT_REGION": "us-east-1",
    }
    with mock.patch.dict(os.environ, environment):
        yield environment
    server.stop()


@pytest.fixture
def bucket(s3_server):
    name = f"s3://test-{uuid.uuid4().hex}"
    fsspec.filesystem("s3").mkdir(name)
    return name
