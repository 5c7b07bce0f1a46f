"""The files that describe clusters. They are validated here, and never launched."""

import json
import os
import re
import shlex
import shutil
import subprocess
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

import jsonschema
import pytest
import yaml
from ray.autoscaler._private.util import prepare_config, validate_config
from ray.runtime_env import RuntimeEnv
from support import RAYAL, ROOT, cli


def load(name):
    return yaml.safe_load((ROOT / name).read_text())


def test_cluster_yaml_passes_rays_own_checks():
    config = load("cluster.yaml")
    jsonschema.validate(config, json.loads((files("ray.autoscaler") / "ray-schema.json").read_text()))
    prepared = prepare_config(config)
    validate_config(prepared)
    assert prepared["auth_mode"] == "token"
    assert "0.0.0.0" not in json.dumps(prepared)
    workers = {name: kind for name, kind in prepared["available_node_types"].items() if name != "head"}
    assert {kind["min_workers"] for kind in workers.values()} == {0}
    assert workers["cpu"]["node_config"]["InstanceMarketOptions"]["MarketType"] == "spot"


def test_ray_adds_no_setup_command_or_machine_image_of_its_own():
    prepared = prepare_config(load("cluster.yaml"))
    install = "sh /tmp/rayal/install.sh"
    kinds = prepared["available_node_types"]
    assert prepared["head_setup_commands"] == prepared["worker_setup_commands"] == [f"{install} cpu"]
    assert prepared["file_mounts"] == {"/tmp/rayal": "dist"}
    assert all(kind["node_config"]["ImageId"].startswith("resolve:ssm:/aws/") for kind in kinds.values())
    cuda = kinds["gpu"]["docker"]["worker_image"].rpartition("-")[2]
    assert kinds["gpu"]["worker_setup_commands"] == [f"{install} {cuda}"]


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def test_a_node_reinstalls_the_newest_wheel_with_the_pinned_boto3(tmp_path):
    for age, name in enumerate(["other-3.0", "rayal-1.1", "rayal-1.2", "rayal-1.0"]):
        wheel = tmp_path / f"{name}.whl"
        wheel.touch()
        os.utime(wheel, (1000 - age, 1000 - age))
    shutil.copy(ROOT / "constraints.txt", tmp_path)
    script(tmp_path / "python", 'echo "$@"; while [ $# != 0 ]; do [ ! -f "$2" ] || cat "$2"; shift; done')
    command = ["sh", shutil.copy(ROOT / "jobs/install.sh", tmp_path), "cpu"]
    calls = subprocess.check_output(command, env={"PATH": f"{tmp_path}:{os.defpath}"}, text=True)
    assert "--torch-backend cpu --reinstall-package rayal ./rayal-1.1.whl[s3,gcs,teacher] boto3\n" in calls
    assert "\nboto3==" in calls
    assert "\ncryptography==" not in calls
    assert re.search(r"--excludes .*\nziglang\n", calls, re.DOTALL)


def test_every_image_has_the_pinned_ray():
    texts = "".join((ROOT / name).read_text() for name in ("cluster.yaml", "jobs/Dockerfile", "jobs/kuberay.yaml"))
    assert set(re.findall(r'(?:rayproject/ray:|rayVersion: ")([\d.]+)', texts)) == {version("ray")}


def test_the_runtime_environment_leaves_the_clusters_ray_in_place():
    [package] = RuntimeEnv(**load("jobs/runtime_env.yaml")).pip_config()["packages"]
    assert package.startswith("rayal[")


@pytest.mark.parametrize("name", ["cluster.yaml", "jobs/kuberay.yaml", "docs/guide/cluster.md"])
def test_a_head_lets_a_job_wait_as_long_as_its_environment_may_take(name):
    seconds = load("jobs/runtime_env.yaml")["config"]["setup_timeout_seconds"]
    assert re.search(rf"RAY_JOB_START_TIMEOUT_SECONDS\W+(value\W+)?{seconds}\b", (ROOT / name).read_text("utf-8"))


def test_the_ray_job_runs_a_round(tmp_path):
    job = load("jobs/kuberay.yaml")
    program, verb, _ = shlex.split(job["spec"]["entrypoint"])
    assert (job["kind"], program) == ("RayJob", "rayal")
    cli(verb, tmp_path).refused("no campaign here")


def test_the_schedule_may_replace_the_ray_job_and_only_after_it_has_ended():
    job = load("jobs/kuberay.yaml")
    parts = {part["kind"]: part for part in yaml.safe_load_all((ROOT / "jobs/schedule.yaml").read_text())}
    schedule = parts["CronJob"]["spec"]
    starter = schedule["jobTemplate"]["spec"]
    pod = starter["template"]["spec"]
    [container], [account] = pod["containers"], parts["RoleBinding"]["subjects"]
    assert container["args"][-1] == container["volumeMounts"][0]["mountPath"] + "/kuberay.yaml"
    assert pod["serviceAccountName"] == account["name"] == parts["ServiceAccount"]["metadata"]["name"]
    assert parts["RoleBinding"]["roleRef"]["name"] == parts["Role"]["metadata"]["name"]
    assert parts["Role"]["rules"][-1]["resourceNames"] == [job["metadata"]["name"]]
    latest_start = schedule["startingDeadlineSeconds"] + starter["activeDeadlineSeconds"]
    hours = int(schedule["schedule"].split()[1].removeprefix("*/"))
    assert latest_start + job["spec"]["activeDeadlineSeconds"] < hours * 3600


def closed(schema):
    """Kubernetes drops or refuses a field that a CRD does not name, where JSON Schema would let it pass."""
    if "properties" in schema:
        properties = {name: closed(part) for name, part in schema["properties"].items()}
        return schema | {"properties": properties, "additionalProperties": False}
    return schema | {"items": closed(schema["items"])} if "items" in schema else schema


@pytest.mark.skipif("RAYAL_KUBERAY_CRD" not in os.environ, reason="set RAYAL_KUBERAY_CRD to ray.io_rayjobs.yaml")
def test_the_ray_job_fits_kuberays_definition():
    job = load("jobs/kuberay.yaml")
    definition = yaml.safe_load(Path(os.environ["RAYAL_KUBERAY_CRD"]).read_text())["spec"]
    assert job["kind"] == definition["names"]["kind"]
    schemas = {f"{definition['group']}/{version['name']}": version["schema"] for version in definition["versions"]}
    jsonschema.Draft4Validator(closed(schemas[job["apiVersion"]]["openAPIV3Schema"])).validate(job)


@pytest.fixture
def cron(tmp_path):
    """Runs a line of the crontab as cron would, on the campaign in `my campaign`. Gives its status and its mail."""
    text = (ROOT / "jobs/crontab").read_text()
    commands = re.findall(r"^[\d*]\S* \S+ \S+ \S+ \S+ (.*)", text, re.MULTILINE)
    assert not any("%" in command or len(command) > 998 for command in commands)  # cron would cut the line there
    environment = dict(re.findall(r"^(\w+)=(.*)", text, re.MULTILINE)) | {
        "HOME": str(tmp_path),
        "PATH": "/usr/bin:/bin",
        "PYTHONPATH": str(ROOT),
        "CAMPAIGN": str(tmp_path / "my campaign"),
    }

    real = f'exec {shlex.join(RAYAL)} "$@"'

    def run(line, program=real):
        variables = environment | {"RAYAL": str(script(tmp_path / "rayal", program))}
        done = subprocess.run([variables["SHELL"], "-c", commands[line]], env=variables, capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    return run


def test_cron_mails_a_new_batch_and_is_then_silent(cron, data, tmp_path):
    assert cli("init", tmp_path / "my campaign", "--pool", data / "pool.parquet", "-n", 5).status == 0
    status, mail = cron(0)
    assert status == 0
    assert re.search(r"^selected: .* in .*my campaign/batches/", mail, re.MULTILINE)
    assert cron(0) == cron(1) == (0, "")
    assert re.search("selected: .*waiting: .*0 damaged", (tmp_path / "rayal.log").read_text(), re.DOTALL)


@pytest.mark.parametrize("line", [0, 1])
def test_cron_mails_a_failure(line, cron):
    status, mail = cron(line)
    assert status == 2
    assert "no campaign here" in mail


def test_cron_mails_about_a_round_that_is_killed_without_a_word(cron):
    status, mail = cron(0, "kill -KILL $$")
    assert status == 137
    assert "failed with exit status 137" in mail
