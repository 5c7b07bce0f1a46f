"""`ray job submit` against a real job server."""

import subprocess
import tempfile
from pathlib import Path

import pytest
from support import ROOT, alive, cli, family, finished, free_port, quiet_ray_environment, spawn, wait_for


@pytest.fixture(scope="module")
def head():
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        environment = quiet_ray_environment(Path(folder))
        port, dashboard, log = free_port(), free_port(), Path(folder) / "log"
        flags = f"--port={port} --dashboard-port={dashboard} --dashboard-agent-listen-port={free_port()} --num-cpus=2"
        command = ["ray", "start", "--head", "--block", f"--temp-dir={folder}/r", *flags.split()]
        with log.open("w") as out:
            process = subprocess.Popen(command, env=environment, stdout=out, stderr=out)
        try:
            wait_for(lambda: "Ray runtime started" in log.read_text() or process.poll() is not None)
            assert process.poll() is None, log.read_text()
            yield environment, port, dashboard
        finally:
            for member in alive(family(process.pid)):
                member.kill()
            process.kill()
            process.wait()


def test_a_submitted_job_gives_the_local_batch(head, data, tmp_path):
    environment, port, dashboard = head
    flags = ["--pool", data / "pool.parquet", "--train", data / "train.txt", "--validation", data / "validation.txt"]
    flags = [*map(str, flags), "--replicas", "2", "-n", "40", "--out"]
    submit = ["ray", "job", "submit", f"--address=http://127.0.0.1:{dashboard}", "--working-dir", ROOT / "jobs", "--"]
    done = subprocess.run(
        [*submit, "python", "select_batch.py", *flags, tmp_path / "job.jsonl"],
        env=environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    joined = finished(
        spawn("select", *flags, tmp_path / "joined.jsonl", "--address", f"127.0.0.1:{port}", env=environment)
    )
    assert joined.status == 0, joined.err
    assert cli("select", *flags, tmp_path / "local.jsonl", "--inline").status == 0
    assert len({(tmp_path / f"{name}.jsonl").read_bytes() for name in ("job", "joined", "local")}) == 1
