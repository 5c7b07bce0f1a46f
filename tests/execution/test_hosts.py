"""A campaign that teaches, from raw JSONL to segmented Parquet, on hosts of their own and through `ray job submit`.

`make test-cluster` runs this. The annotator is simulated.
"""

import gzip
import json
import time
from types import SimpleNamespace

import fsspec
import pyarrow.parquet as pq
import pytest
from hosts import BUCKET, Hosts, is_sealed
from support import INLINE

import rayal
from rayal.demo import synthetic
from rayal.storage import files

pytestmark = pytest.mark.skipif(not is_sealed(), reason="`make test-cluster` runs this")

POOL, CAMPAIGN, OUTAGE_SECONDS = f"{BUCKET}/pool", f"{BUCKET}/campaign", 30
METADATA = "x" * 2000  # with it, a small pool has many tasks and shards


@pytest.fixture(scope="module")
def hosts(tmp_path_factory):
    return Hosts(tmp_path_factory.mktemp("hosts"))


@pytest.fixture(scope="module")
def answers():
    return {sentence.text: sentence.tokens for _, sentence in synthetic.sentences(40_000, seed=0)}


@pytest.fixture(scope="module")
def pool(hosts, answers):
    """Each file of the crawl repeats some of the one before."""
    texts = list(answers)
    for part in range(4):
        rows = ({"text": text, "page": f"{text}{METADATA}"} for text in texts[max(part * 10_000 - 500, 0) :][:10_500])
        lines = "\n".join(map(json.dumps, rows)).encode()
        files.write(f"{BUCKET}/crawl/{part}.jsonl.gz", gzip.compress(lines, compresslevel=0))
    hosts.run("pool", "build", f"{BUCKET}/crawl", "--out", POOL)
    return POOL


def with_mishaps(hosts):
    """Run a round that loses a host as it starts to teach, and then the store. Return its log."""
    job = hosts.submit("round", CAMPAIGN, "--verbose")
    log = []
    for line in job.stdout:
        log.append(line)
        if line.startswith("The sample has"):
            time.sleep(2)
            hosts.lose_worker(0)
            hosts.add_worker()
            with hosts.without_store():
                time.sleep(OUTAGE_SECONDS)
    assert job.wait() == 0, "".join(log)
    return "".join(log)


@pytest.fixture(scope="module")
def played(hosts, pool, answers, tmp_path_factory):
    """Three batches of the campaign, and of a twin that computes inline."""
    twin = tmp_path_factory.mktemp("twin") / "campaign"
    hosts.run("init", CAMPAIGN, "--pool", pool, "--batch-format", "jsonl")
    rayal.Campaign.init(twin, pool=pool, batch_format="jsonl")
    batches, twin_batches, logs = [], [], []
    for number in range(3):
        logs.append(with_mishaps(hosts) if number == 1 else hosts.run("round", CAMPAIGN))
        batches.append(files.read(rayal.Campaign(CAMPAIGN).status()["batch"]))
        twin_batches.append(files.read(rayal.Campaign(twin).round(compute=INLINE)["batch"]))
        for campaign, batch in ((CAMPAIGN, batches[-1]), (twin, twin_batches[-1])):
            rows = [row | {"tokens": answers[row["text"]]} for row in map(json.loads, batch.splitlines())]
            files.write(f"{campaign}/inbox/{number}.jsonl", "\n".join(map(json.dumps, rows)).encode())
    return SimpleNamespace(batches=batches, twin_batches=twin_batches, logs=logs)


def column_of(url, name):
    store = fsspec.filesystem("s3", use_listings_cache=False)
    return pq.read_table(url.removeprefix("s3://"), columns=[name], filesystem=store)[name].to_pylist()


def test_the_pool_has_each_text_once_and_in_order(pool, answers):
    assert column_of(pool, "text") == list(answers)


def test_the_batches_equal_the_inline_ones_whatever_was_lost(played):
    assert "The sample has" in played.logs[1]
    assert played.batches == played.twin_batches


def test_a_healthy_jobs_log_speaks_of_no_waiting(played):
    assert "Waiting" not in played.logs[0] + played.logs[2]


def test_a_round_that_only_waits_makes_few_requests(hosts, pool):
    campaign = f"{BUCKET}/idle"
    rayal.Campaign.init(campaign, pool=pool)
    rayal.Campaign(campaign).round(compute=INLINE)
    before = hosts.traffic()
    assert rayal.Campaign(campaign).round()["status"] == "waiting"
    assert 0 < hosts.traffic().since(before).requests <= 15


def test_the_workers_write_the_pool_as_the_campaigns_model_cuts_it(hosts, played, answers):
    model, out = f"{BUCKET}/model.safetensors", f"{BUCKET}/segmented"
    hosts.run("train", "--campaign", CAMPAIGN, "--out", model)
    hosts.run("segment", model, "--pool", POOL, "--out", out)
    assert column_of(out, "tokens") == rayal.load(model).segment_many(answers)
