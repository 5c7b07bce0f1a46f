"""train, segment, evaluate and demo, as a user runs them."""

import functools
import http.server
import json
import os
import subprocess
import sys
import threading

import pytest
from support import RAYAL, ROOT, cli, imports_of

from rayal.demo import published
from rayal.errors import RayalError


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


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    folder = tmp_path / "mirror"
    folder.mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("RAYAL_DEMO_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        yield folder
        server.shutdown()


def test_the_real_demo_downloads_once_and_gives_credit(corpora, mirror):
    links = []
    for path, _ in published.PINNED.values():
        links.append(mirror / path)
        links[-1].parent.mkdir(parents=True, exist_ok=True)
        links[-1].symlink_to(next(corpora.glob(f"*/{links[-1].name}")))
    shown = cli("demo", "--real", "--inline")
    assert shown.status == 0
    assert "Sriwirote" in shown.err
    assert "wisesight" in shown.out
    for link in links:
        link.unlink()
    assert len(published.corpus().validation) == 362


def test_a_download_with_the_wrong_hash_is_not_kept(mirror, tmp_path):
    (mirror / "file").write_text("changed")
    with pytest.raises(RayalError, match="hash"):
        published.fetch("file", "0" * 64)
    assert not (tmp_path / "cache").exists()
    cli("demo", "--real").refused("download failed", status=1)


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
