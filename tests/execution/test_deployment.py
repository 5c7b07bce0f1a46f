"""The files that describe clusters. They are validated here, and never launched."""

import json
import re
import shlex
from importlib.metadata import version
from importlib.resources import files

import jsonschema
import yaml
from ray.autoscaler._private.util import prepare_config, validate_config
from ray.runtime_env import RuntimeEnv
from support import ROOT, cli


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


def test_every_image_has_the_pinned_ray():
    texts = "".join((ROOT / name).read_text() for name in ("cluster.yaml", "jobs/Dockerfile", "jobs/kuberay.yaml"))
    assert set(re.findall(r'(?:rayproject/ray:|rayVersion: ")([\d.]+)', texts)) == {version("ray")}


def test_the_runtime_environment_is_valid():
    assert len(RuntimeEnv(**load("jobs/runtime_env.yaml")).pip_config()["packages"]) == 2


def test_the_scheduled_commands_exist(tmp_path):
    job = load("jobs/kuberay.yaml")["spec"]
    assert len(job["schedule"].split()) == 5
    verbs = {
        shlex.split(job["jobTemplate"]["entrypoint"])[1],
        *re.findall(r"\$RAYAL (\w+)", (ROOT / "jobs/crontab").read_text()),
    }
    for verb in verbs:
        cli(verb, tmp_path).refused("no campaign here")
