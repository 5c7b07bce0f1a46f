"""train, segment, evaluate and demo, as a user runs them."""

import json
import os
import subprocess
import sys

import pytest
from support import RAYAL, ROOT, cli, imports_of


def test_train_then_evaluate(data, tmp_path):
    labels = ("--train", data / "train.txt", "--validation", data / "validation.txt")
    trained = cli("train", *labels, "--out", tmp_path / "model", "--replicas", 1, "--inline", "--json").json
    scores = cli("evaluate", tmp_path / "model", data / "validation.txt", "--json").json
    assert 0.95 < scores["word_f1"] == trained["word_f1"] < scores["boundary_f1"]


def test_segment_gives_a_line_for_each_line(data, tmp_path):
    lines = ["วันนี้เราอยากกินข้าวนะ", "", "  ", "a|b\u2028c"]
    (tmp_path / "in.txt").write_bytes("\r\n".join(lines).encode("utf-16"))
    rows = [
        json.loads(r) for r in cli("segment", data / "model", tmp_path / "in.txt", "--format", "jsonl").out.splitlines()
    ]
    assert ["".join(row["tokens"]) for row in rows] == lines
    assert [logit is None for logit in rows[0]["logits"][:3]] == [True, False, False]
    piped = subprocess.run([*RAYAL, "segment", data / "model"], input=lines[0].encode(), capture_output=True)
    assert piped.stdout.decode() == "วันนี้|เรา|อยาก|กิน|ข้าว|นะ\n"


def test_help_imports_nothing_heavy():
    _, imported = imports_of("--help")
    assert "typer" in imported
    assert not imported & {"torch", "ray", "numba", "numpy", "pyarrow"}


def test_the_demo_says_that_it_is_synthetic(tmp_path):
    shown = cli("demo", "--inline", "--out", tmp_path / "demo")
    assert shown.status == 0
    assert "synthetic" in shown.err
    assert "news" in shown.out
    assert (tmp_path / "demo/batch.jsonl").read_text("utf-8").count("\n") == 200


@pytest.mark.skipif(
    not os.environ.get("RAYAL_TEST_INSTALL"), reason="set RAYAL_TEST_INSTALL=1: it installs from an index"
)
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_outside_the_checkout_runs_the_demo(tmp_path, source):
    target = f"git+file://{ROOT}"
    if source == "wheel":
        subprocess.run([sys.executable, "-m", "build", "--outdir", tmp_path, ROOT], check=True)
        target = next(tmp_path.glob("*.whl"))
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "env"], check=True)
    subprocess.run([tmp_path / "env/bin/pip", "install", "-q", "-c", ROOT / "constraints.txt", target], check=True)
    demo = subprocess.run([tmp_path / "env/bin/rayal", "demo", "--json"], cwd=tmp_path, capture_output=True, check=True)
    assert json.loads(demo.stdout)["selected"] == 200
