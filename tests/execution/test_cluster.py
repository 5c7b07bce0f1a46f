"""Three real nodes, a real job server and moto's S3, all on loopback."""

import json
import os
import random
import subprocess
import sys
import tempfile
import uuid
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import fsspec
import psutil
import pytest
from moto.moto_server.werkzeug_app import DomainDispatcherApplication
from support import ROOT, alive, cli, family, finished, free_port, quiet_ray_environment, spawn, wait_for

from rayal.storage import files, folders


@pytest.fixture(scope="module")
def cluster(s3_server):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        environment, dashboard = quiet_ray_environment(Path(folder)), free_port()
        command = [sys.executable, ROOT / "tests/three_nodes.py", str(dashboard), str(free_port())]
        process = subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        try:
            address = json.loads(process.stdout.readline())["address"]
            yield SimpleNamespace(
                process=process, address=address, env=environment, jobs=f"--address=http://127.0.0.1:{dashboard}"
            )
        finally:
            for member in [*alive(family(process.pid)), process]:
                with suppress(psutil.Error):
                    member.kill()
            process.communicate()


@pytest.fixture(scope="module")
def job(s3_server, data):
    """A selection with all its data on S3, and the batch that it gives on one machine."""
    bucket = f"s3://test-{uuid.uuid4().hex}"
    fsspec.filesystem("s3").mkdir(bucket)
    for name in ("pool.parquet", "train.txt", "validation.txt", "test.txt"):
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
    wait_for(lambda: stored(job, "job.jsonl", "survey"))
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
    status, log = submit(cluster, "jobs/select_batch.py", *job.flags, "--out", f"{job.bucket}/all.jsonl", folder=ROOT)
    assert status == 0, log
    assert files.read(f"{job.bucket}/all.jsonl") == job.batch


def test_a_submitted_round_gives_the_local_batch(cluster, job, team):
    given = {name: f"{job.bucket}/{name}.txt" for name in ("train", "validation", "test")}
    local, remote = team(), team(f"{job.bucket}/campaign", pool=f"{job.bucket}/pool.parquet", **given)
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
    print(file=cluster.process.stdin, flush=True)
    assert cluster.process.stdout.readline() == "replaced\n"
    assert finished(driver).json["reused"]["train"] >= 1
    assert files.read(f"{job.bucket}/hard.jsonl") == job.batch


def test_the_batch_survives_a_tenth_of_requests_failing(cluster, job, monkeypatch):
    dice, answer, failed = random.Random(0), DomainDispatcherApplication.__call__, []

    def flaky(self, request, start):
        if dice.random() >= 0.1:
            return answer(self, request, start)
        failed.append(request["wsgi.input"].read(int(request.get("CONTENT_LENGTH") or 0)))
        start("503 Slow Down", [("Content-Length", "0")])
        return []

    monkeypatch.setattr(DomainDispatcherApplication, "__call__", flaky)
    out = f"{job.bucket}/flaky.jsonl"
    done = finished(spawn("select", *job.flags, "--out", out, "--address", cluster.address, env=cluster.env))
    assert done.status == 0, done.err
    assert files.read(out) == job.batch
    assert len(failed) > 10


def test_what_workers_cannot_use_is_refused_at_the_start(cluster, job, data, tmp_path):
    status, log = submit(cluster, "select_batch.py", *job.flags, "--out", "batch.jsonl")
    assert (status, "working directory" in log, "Best of" in log) == (1, True, False)
    local = ("select", "--scorer", data / "model", "--out", tmp_path / "b.jsonl", "--address", cluster.address)
    private = "/proc/self/cwd/pool.parquet"  # the nodes share a disk, but this path means another place to each process
    finished(spawn(*local, "--pool", private, env=cluster.env, cwd=data)).refused("cannot see", "shared storage")
    if not os.path.exists("/dev/nvidia0"):
        finished(spawn(*local, "--pool", data / "pool.parquet", "--device", "cuda", env=cluster.env)).refused("GPU")
