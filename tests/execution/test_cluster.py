"""Three real nodes, a real job server and moto's S3, all on loopback."""

import io
import json
import os
import random
import subprocess
import sys
import tempfile
import uuid
from contextlib import closing, suppress
from pathlib import Path
from types import SimpleNamespace

import fsspec
import psutil
import pyarrow.parquet as pq
import pytest
from annotators import Team
from moto.moto_server.werkzeug_app import DomainDispatcherApplication
from support import (
    ROOT,
    Outcome,
    alive,
    cli,
    family,
    finished,
    free_port,
    quiet_ray_environment,
    spawn,
    wait_for,
    write_pool,
)

from rayal.storage import files, folders

pytestmark = pytest.mark.long

SHARD_BYTES = 10_000


class Program:
    """A script in tests/ that answers each line with a line of JSON."""

    def __init__(self, script, *words, **options):
        command = [sys.executable, ROOT / "tests" / script, *map(str, words)]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, **options)

    def send(self, line):
        print(line, file=self.process.stdin, flush=True)

    def reply(self):
        return json.loads(self.process.stdout.readline())

    def ask(self, line):
        self.send(line)
        return self.reply()

    def close(self):
        for member in [*alive(family(self.process.pid)), self.process]:
            with suppress(psutil.Error):
                member.kill()
        self.process.communicate()


class Driver(Program):
    def start(self, *arguments):
        self.send(json.dumps(list(map(str, arguments))))

    def outcome(self):
        return Outcome(**self.reply())

    def run(self, *arguments):
        self.start(*arguments)
        return self.outcome()


@pytest.fixture(scope="module")
def cluster(s3_server):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        environment = quiet_ray_environment(Path(folder))
        dashboard = free_port()
        with closing(Program("three_nodes.py", dashboard, free_port(), env=environment)) as nodes:
            jobs = f"--address=http://127.0.0.1:{dashboard}"
            yield SimpleNamespace(
                process=nodes.process, ask=nodes.ask, address=nodes.reply(), env=environment, jobs=jobs
            )


@pytest.fixture(scope="module")
def joined(cluster, data):
    with closing(Driver("joined_driver.py", cluster.address, SHARD_BYTES, env=cluster.env, cwd=data)) as driver:
        yield driver


@pytest.fixture(scope="module")
def job(s3_server, data):
    """A selection with all its data on S3, and the batch that it gives on one machine."""
    bucket = f"s3://test-{uuid.uuid4().hex}"
    fsspec.filesystem("s3").mkdir(bucket)
    for name in ("pool.parquet", "train.txt", "validation.txt", "test.txt", "model"):
        files.write(f"{bucket}/{name}", (data / name).read_bytes())

    def flags(root):
        return [
            "--pool",
            f"{root}/pool.parquet",
            "--train",
            f"{root}/train.txt",
            "--validation",
            f"{root}/validation.txt",
            "-n",
            "40",
            "--replicas",
            "4",
        ]

    assert cli("select", *flags(data), "--out", f"{bucket}/local.jsonl", "--inline").status == 0
    return SimpleNamespace(
        bucket=bucket, flags=[*flags(bucket), "--shard-mib", "0.01"], batch=files.read(f"{bucket}/local.jsonl")
    )


def ray_job(cluster, verb, *words):
    done = subprocess.run(
        ["ray", "job", verb, cluster.jobs, *map(str, words)], env=cluster.env, capture_output=True, text=True
    )
    return done.returncode, done.stdout + done.stderr


def submit(cluster, script, *words, options=(), folder=ROOT / "jobs"):
    return ray_job(cluster, "submit", *options, "--working-dir", folder, "--", "python", script, *words)


def working_on(cluster, task):
    def found():
        for process in alive(family(cluster.process.pid)):
            with suppress(psutil.Error):
                if task in "".join(process.cmdline()[:1]):
                    return process

    return wait_for(found)


def stored(job, name, step):
    return [key for key in folders.listing(f"{job.bucket}/.{name}.work") if key.startswith(step)]


def test_a_stopped_job_resumes_and_gives_the_local_batch(cluster, job, s3_server):
    arguments = ("select_batch.py", *job.flags, "--out", f"{job.bucket}/job.jsonl")
    assert submit(cluster, *arguments, options=("--no-wait", "--submission-id", "first"))[0] == 0
    wait_for(lambda: stored(job, "job.jsonl", "head"))
    assert ray_job(cluster, "stop", "first")[0] == 0
    status, log = submit(cluster, *arguments, "--overwrite")
    assert status == 0, log
    assert files.read(f"{job.bucket}/job.jsonl") == job.batch
    manifest = files.read(f"{job.bucket}/job.jsonl.manifest.json").decode()
    assert json.loads(manifest)["reused"]
    assert s3_server["AWS_SECRET_ACCESS_KEY"] not in manifest + log
    assert not stored(job, "job.jsonl", "")


def test_a_job_may_upload_the_whole_checkout(cluster, job):
    """Its copy of rayal is then the one that runs, and compiles its kernels in the job's temporary folder."""
    flags = ("--pool", f"{job.bucket}/pool.parquet", "--scorer", f"{job.bucket}/model", "-n", 40, "--out")
    status, log = submit(cluster, "jobs/select_batch.py", *flags, f"{job.bucket}/all.jsonl", folder=ROOT)
    assert status == 0, log
    assert cli("select", *flags, f"{job.bucket}/here.jsonl", "--inline").status == 0
    assert files.read(f"{job.bucket}/all.jsonl") == files.read(f"{job.bucket}/here.jsonl")


def test_a_submitted_round_gives_the_local_batch(cluster, job, team):
    label_urls = {name: f"{job.bucket}/{name}.txt" for name in ("train", "validation", "test")}
    local = team()
    remote = team(f"{job.bucket}/campaign", pool=f"{job.bucket}/pool.parquet", **label_urls)
    status, log = submit(cluster, "run_round.py", remote.location)
    assert status == 0, log
    assert remote.rows(f"{remote.location}/batches/round-0001.jsonl") == local.rows()


def test_the_batch_survives_a_worker_a_node_and_the_driver(cluster, job):
    arguments = ("select", *job.flags, "--out", f"{job.bucket}/hard.jsonl", "--address", cluster.address, "--json")
    driver = spawn(*arguments, env=cluster.env)
    working_on(cluster, "train_replica").kill()
    wait_for(lambda: stored(job, "hard.jsonl", "train"))
    driver.kill()
    assert finished(driver).status == -9

    driver = spawn(*arguments, env=cluster.env)
    working_on(cluster, "scan_shard")
    cluster.ask("replace")
    assert finished(driver).json["reused"]["train"] >= 1
    assert files.read(f"{job.bucket}/hard.jsonl") == job.batch


def test_the_batch_survives_a_tenth_of_requests_failing(joined, job, monkeypatch):
    dice = random.Random(0)
    answer = DomainDispatcherApplication.__call__
    failed = []

    def flaky(self, request, start):
        if dice.random() >= 0.1:
            return answer(self, request, start)
        failed.append(request["wsgi.input"].read(int(request.get("CONTENT_LENGTH") or 0)))
        start("503 Slow Down", [("Content-Length", "0")])
        return []

    monkeypatch.setattr(DomainDispatcherApplication, "__call__", flaky)
    out = f"{job.bucket}/flaky.jsonl"
    done = joined.run("select", *job.flags, "--out", out)
    assert done.status == 0, done.err
    assert files.read(out) == job.batch
    assert len(failed) > 10


def test_workers_build_a_pool_and_write_it_segmented(joined, job, gold, scorer):
    lines = list(gold)[:500]
    root = job.bucket
    files.write(f"{root}/raw.txt", "\n".join(lines + lines).encode())
    assert joined.run("pool", "build", f"{root}/raw.txt", "--out", f"{root}/built").status == 0
    assert joined.run("segment", f"{root}/model", "--pool", f"{root}/built", "--out", f"{root}/cut").status == 0
    parts = [pq.read_table(io.BytesIO(files.read(url))) for url in folders.find(f"{root}/cut")]
    assert len(parts) > 1
    assert [tokens for part in parts for tokens in part["tokens"].to_pylist()] == scorer.segment_many(lines)


def test_what_workers_cannot_use_is_refused_at_the_start(cluster, joined, job, data, tmp_path):
    status, log = submit(cluster, "select_batch.py", *job.flags, "--out", "batch.jsonl")
    assert (status, "working directory" in log, "The pool has" in log) == (1, True, False)
    local = ("select", "--scorer", data / "model", "--out", tmp_path / "b.jsonl")
    private = "/proc/self/cwd/pool.parquet"  # the nodes share a disk, but this path means another place to each process
    joined.run(*local, "--pool", private).refused("cannot see", "shared storage")
    if not os.path.exists("/dev/nvidia0"):
        labels = ("--train", data / "train.txt", "--validation", data / "validation.txt", "--out", tmp_path / "m")
        joined.run("train", *labels, "--model", "bilstm", "--device", "cuda").refused("GPU")


@pytest.fixture(scope="module")
def mishaps(cluster, joined, data, gold, tmp_path_factory):
    """One round is tried through a run of bad luck. The cluster is left with a worker that works."""
    folder = tmp_path_factory.mktemp("mishaps")
    rounds = {}
    pool = write_pool(folder / "pool.parquet", list(gold)[:600], row_group_size=50)
    team, twin = (Team(folder / name, data, gold, folder, {"pool": pool}) for name in ("campaign", "twin"))

    def attempt(name, meanwhile=None):
        joined.start("round", team.location, "--json")
        asked = meanwhile and wait_for(lambda: cluster.ask("waiting"))
        if meanwhile:
            cluster.ask(meanwhile)
        outcome = joined.outcome()
        left = cluster.ask("requested")
        rounds[name] = SimpleNamespace(outcome=outcome, asked=asked, left=left, status=team.campaign.status())

    cluster.ask("request")
    cluster.ask("hold")
    attempt("workers leave", meanwhile="remove_all")
    attempt("no CPUs")
    cluster.ask("add_starved")
    attempt("no memory")
    cluster.ask("hold")
    attempt("late node", meanwhile="add")
    return SimpleNamespace(rounds=rounds, team=team, twin=twin)


@pytest.mark.parametrize(
    ("mishap", "notice", "error"),
    [
        ("workers leave", "Waiting up to 3 seconds", ("Gave up", "a node with 1 CPU", "ray status")),
        ("no CPUs", "Waiting up to 3 seconds", ("Gave up", "a node with 1 CPU", "ray status")),
        ("no memory", "It will run again", ("ran out of memory 3 times", "larger nodes")),
    ],
)
def test_a_round_that_cannot_go_on_says_why_and_holds_nothing(mishaps, mishap, notice, error):
    tried = mishaps.rounds[mishap]
    tried.outcome.refused(*error, status=1)
    assert notice in tried.outcome.err
    assert error[1] in tried.status["warnings"][0]
    assert (tried.status["lease"], tried.status["rounds"]) == (None, 0)


def test_the_next_round_gives_the_local_batch_on_a_node_that_joins_late(mishaps):
    assert mishaps.team.rows(mishaps.rounds["late node"].outcome.json["batch"]) == mishaps.twin.rows()


def test_the_autoscaler_sees_the_waiting_tasks_and_keeps_another_jobs_request(mishaps):
    assert mishaps.rounds["workers leave"].asked > 0
    assert {tried.left for tried in mishaps.rounds.values()} == {3}
