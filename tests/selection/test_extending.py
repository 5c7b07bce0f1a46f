"""A strategy, a guard and a format are added from outside the package. The strategy is the one in the manual."""

import json
import os
import re
import subprocess
import sys

import pytest
from support import INLINE, ROOT, jsonl, write_pool

import rayal
from rayal.formats import FORMATS
from rayal.selection.guards import GUARDS
from rayal.selection.strategies import STRATEGIES, StrategySpec

OUTSIDE = """
from dataclasses import dataclass

from rayal.formats.format import Format
from rayal.selection.guards.base import Guard


@dataclass(frozen=True)
class OddLength(Guard):
    reason = "odd_length"

    @classmethod
    def build(cls, inputs):
        return cls()

    def drops(self, lines):
        return lines.texts.lengths % 2 == 1


LIST = Format(
    extensions=(".list",),
    read=lambda source: [],
    write_labels=lambda sentences: b"",
    write_batch=lambda table: "".join(f"- {text}\\n" for text in table["text"].to_pylist()).encode(),
)
"""

ON_RAY = """
import json, sys
import rayal
from rayal.formats import FORMATS
from rayal.selection.guards import GUARDS
from rayal.selection.strategies import STRATEGIES, StrategySpec

STRATEGIES["doubtful"] = StrategySpec("doubtful:ByDoubtfulGaps")
GUARDS.places["odd_length"] = "outside:OddLength"
FORMATS.places["list"] = "outside:LIST"
pool, out, scorer = sys.argv[1:]
batch = rayal.select(pool, out, scorer=scorer, strategy="doubtful", n=20, compute=rayal.Compute(cpus=1))
print(json.dumps(batch.manifest))
"""


@pytest.fixture(scope="module")
def modules(tmp_path_factory):
    folder = tmp_path_factory.mktemp("modules")
    page = (ROOT / "docs/development.md").read_text("utf-8")
    (folder / "doubtful.py").write_text(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], "utf-8")
    (folder / "outside.py").write_text(OUTSIDE)
    return folder


@pytest.fixture
def select(modules, data, scorer, monkeypatch):
    monkeypatch.syspath_prepend(modules)
    monkeypatch.setitem(STRATEGIES, "doubtful", StrategySpec("doubtful:ByDoubtfulGaps"))
    monkeypatch.setitem(GUARDS.places, "odd_length", "outside:OddLength")
    monkeypatch.setitem(FORMATS.places, "list", "outside:LIST")
    usual = {"pool": data / "pool.parquet", "scorer": scorer, "strategy": "doubtful", "n": 20, "compute": INLINE}
    return lambda **options: rayal.select(**usual | options)


def test_the_manuals_strategy_equals_brute_force(select, corpus, scorer, tmp_path):
    def score(text):
        return -sum(z is not None and abs(z) < 2 for z in scorer.logits(text)) / len(text)

    lines = [sentence.text for _, sentence in corpus.pool[:200]]
    batch = select(pool=write_pool(tmp_path / "pool.parquet", lines), guards=False).table
    assert batch["score"].to_pylist() == pytest.approx(sorted(map(score, lines))[:20])
    assert batch["score"].to_pylist() == pytest.approx([score(text) for text in batch["text"].to_pylist()])


def test_a_strategy_that_declares_no_partial_is_refused_it(select):
    with pytest.raises(rayal.InputError, match="Partial"):
        select(partial=True)


def test_an_added_guard_keeps_its_lines_out(select):
    assert {len(text) % 2 for text in select().table["text"].to_pylist()} == {0}


def test_an_added_guard_says_why(select, tmp_path):
    batch = select(dropped=tmp_path / "dropped.jsonl")
    rows = [row for row in jsonl(tmp_path / "dropped.jsonl") if row["reason"] == "odd_length"]
    assert len(rows) == batch.manifest["left_out"]["odd_length"] > 1000


def test_no_guards_turns_an_added_guard_off(select):
    assert select(guards=False).manifest["left_out"]["odd_length"] == 0


def test_an_added_format_is_chosen_by_its_extension(select, tmp_path):
    batch = select(out=tmp_path / "batch.list")
    assert (tmp_path / "batch.list").read_text("utf-8") == "".join(f"- {text}\n" for text in batch.table["text"])


def test_a_second_run_with_them_reuses_every_step(select, tmp_path):
    select(work=tmp_path / "work", dropped=tmp_path / "1.jsonl")
    again = select(work=tmp_path / "work", dropped=tmp_path / "2.jsonl")
    assert again.manifest["reused"] == {"head": 1, "scan": 1, "dropped": 1}


@pytest.mark.long
def test_they_give_the_same_batch_on_ray(select, modules, data, tmp_path):
    inline = select(out=tmp_path / "inline.list")
    command = [sys.executable, "-c", ON_RAY, data / "pool.parquet", tmp_path / "ray.list", data / "model"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(modules), str(ROOT)])}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300, check=False)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "ray.list").read_bytes() == (tmp_path / "inline.list").read_bytes()
    assert json.loads(done.stdout)["left_out"] == inline.manifest["left_out"]
