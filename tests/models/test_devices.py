import glob
import os

import pytest
from support import INLINE, ROOT, cli, finished, spawn

import rayal


def test_the_network_is_the_same_whatever_the_device(data):
    labels = data / "train.txt", data / "validation.txt"
    on_cpu, on_cuda = (rayal.train(*labels, replicas=1, device=device, compute=INLINE) for device in ("cpu", "cuda"))
    assert (on_cpu.model.table == on_cuda.model.table).all()


@pytest.mark.skipif(os.path.exists("/dev/nvidia0"), reason="there is a GPU")
def test_cuda_without_a_gpu_is_refused(data, tmp_path):
    labels = ("--train", data / "train.txt", "--validation", data / "validation.txt")
    cli("train", *labels, "--out", tmp_path / "m", "--model", "bilstm", "--device", "cuda", "--inline").refused(
        "GPU", "--device cpu"
    )


def test_a_custom_model_is_validated_and_evaluated_on_its_device(team, data, monkeypatch):
    """The model refuses to load on a CPU. It needs no real GPU, so the machine is only made to list one."""
    find = glob.glob
    monkeypatch.setattr(glob, "glob", lambda path, **how: [path] if "nvidia" in path else find(path, **how))
    labels = data / "train.txt", data / "validation.txt"
    mixed = rayal.train(*labels, mix={"custom:OnGpu": 1, "perceptron": 1}, replicas=1, compute=INLINE)
    assert rayal.evaluate(mixed, labels[1], compute=INLINE).word_f1 == mixed.training["word_f1"]
    team = team(model="custom:OnGpu", strategy="random", suggestions=False)
    team.round()
    assert team.campaign.status()["arms"]["active"]["word_f1"] > 0.5


def test_a_custom_model_with_resources_is_evaluated_in_a_ray_task(data, tmp_path):
    labels = data / "train.txt", data / "validation.txt"
    trained = rayal.train(*labels, tmp_path / "model", model="custom:InATask", replicas=1, compute=INLINE)
    more = {"PYTHONPATH": os.pathsep.join([str(ROOT / "tests"), str(ROOT)]), "LOADS": str(tmp_path / "loads")}
    more["RAYAL_MODELS"] = "custom:InATask"
    driver = spawn("evaluate", tmp_path / "model", labels[1], "--cpus", 1, "--json", env=os.environ | more)
    assert finished(driver).json["word_f1"] == trained.training["word_f1"]
    assert str(driver.pid) not in (tmp_path / "loads").read_text().split()


@pytest.mark.skipif(os.path.exists("/dev/nvidia0"), reason="there is a GPU")
def test_a_model_that_asks_for_a_missing_gpu_is_still_measured(data, monkeypatch, caplog):
    labels = data / "train.txt", data / "validation.txt"
    trained = rayal.train(*labels, model="custom:PairCounts", replicas=1, compute=INLINE)
    monkeypatch.setattr("custom.PairCounts.resources", {"GPU": 1}, raising=False)
    assert rayal.evaluate(trained, labels[1], compute=INLINE).word_f1 == trained.training["word_f1"]
    assert "asks for GPU" in caplog.text
