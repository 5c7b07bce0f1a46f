"""rayal on a system, or in an install, that lacks something."""

import json
import subprocess
import sys

import pytest
from support import cli

import rayal
from rayal.environment import autoscaler_offers
from rayal.execution.inline import cores_in_quota


def test_a_command_refuses_windows_and_names_wsl(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    cli("demo").refused("Install it in WSL.", status=1)


def test_the_api_refuses_windows_and_names_wsl(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(rayal.RayalError, match="WSL"):
        rayal.load("model")


def test_a_missing_torch_is_named_in_one_line(data, tmp_path):
    script = "import sys; sys.modules['torch'] = None; from rayal.cli.app import run; run()"
    flags = "--train", "train.txt", "--validation", "validation.txt", "--pool", "pool.parquet", "--inline"
    command = [sys.executable, "-c", script, "train", *flags, "--out", tmp_path / "model"]
    errors = subprocess.run(command, cwd=data, capture_output=True, text=True).stderr
    assert errors.endswith("error: Learning from the pool needs torch. In a clone of rayal, run: pip install .\n")


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({"cpu.max": "150000 100000\n"}, 2),
        ({"cpu.max": "max 100000\n"}, None),
        ({"cpu/cpu.cfs_quota_us": "50000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 1),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, None),
        ({}, None),
    ],
)
def test_a_containers_quota_is_read_in_whole_cores(tmp_path, files, cores):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert cores_in_quota(tmp_path) == cores


@pytest.mark.parametrize(
    ("config", "offers"),
    [
        (
            json.dumps({"available_node_types": {"a": {"max_workers": 2, "resources": {"GPU": 1}}, "b": {}}}),
            [{"GPU": 1}],
        ),
        ("available_node_types: {}", None),
    ],
)
def test_the_autoscalers_offers_are_known_only_from_the_file_of_ray_up(tmp_path, monkeypatch, config, offers):
    (tmp_path / "ray_bootstrap_config.yaml").write_text(config)
    monkeypatch.setenv("HOME", str(tmp_path))
    assert autoscaler_offers() == offers
