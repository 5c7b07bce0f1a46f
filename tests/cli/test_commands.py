"""train, segment, evaluate and demo, as a user runs them."""

import json
import re
import subprocess
import sys

import pytest
from support import RAYAL, ROOT, cli, imports_of


def test_train_then_evaluate(data, tmp_path):
    labels = ("--train", data / "train.txt", "--validation", data / "validation.txt")
    trained = cli("train", *labels, "--out", tmp_path / "model", "--replicas", 1, "--inline", "--json").json
    scores = cli("evaluate", tmp_path / "model", data / "validation.txt", "--json").json
    assert 0.95 < scores["word_f1"] == trained["word_f1"] < scores["boundary_f1"]


def segmented_rows(data, tmp_path, lines):
    (tmp_path / "in.txt").write_bytes("\r\n".join(lines).encode("utf-16"))
    shown = cli("segment", data / "model", tmp_path / "in.txt", "--format", "jsonl")
    return [json.loads(row) for row in shown.out.splitlines()]


def test_segment_gives_a_line_for_each_line(data, tmp_path):
    lines = ["วันนี้เราอยากกินข้าวนะ", "", "  ", "a|b\u2028c"]
    assert ["".join(row["tokens"]) for row in segmented_rows(data, tmp_path, lines)] == lines


def test_segment_gives_no_logit_where_no_break_may_fall(data, tmp_path):
    [row] = segmented_rows(data, tmp_path, ["วันนี้"])
    assert [logit is None for logit in row["logits"][:3]] == [True, False, False]


def test_segment_reads_standard_input(data):
    text = "วันนี้เราอยากกินข้าวนะ"
    piped = subprocess.run([*RAYAL, "segment", data / "model"], input=text.encode(), capture_output=True)
    assert piped.stdout.decode() == "วันนี้|เรา|อยาก|กิน|ข้าว|นะ\n"


def test_help_leads_with_the_usual_road():
    sections = {part.split(":")[0]: part for part in cli("--help").out.split("\n\n")}
    listed = re.findall(r"^  ([a-z-]+) ", sections["From raw text to a segmenter"], re.MULTILINE)
    assert listed == ["pool", "init", "round", "status", "train", "package"]


def test_help_imports_nothing_heavy():
    _, imported = imports_of("--help")
    assert "typer" in imported
    assert not imported & {"torch", "ray", "numba", "numpy", "pyarrow", "fsspec", "pydantic"}


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    shown = cli("demo", "--inline", "--out", folder)
    assert shown.status == 0, shown.err
    return shown, folder


def test_the_demo_says_that_it_is_synthetic(demo):
    assert "synthetic" in demo[0].err


def test_the_demo_shows_the_batchs_domains(demo):
    assert "news" in demo[0].out


def test_the_demo_keeps_its_batch(demo):
    assert (demo[1] / "batch.jsonl").read_text("utf-8").count("\n") == 200


@pytest.mark.long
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
