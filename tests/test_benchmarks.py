"""Every benchmark, run to its end on a small synthetic corpus."""

import lzma
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec

import pytest
from support import ROOT

import rayal
from rayal.demo import corpus as corpus_files
from rayal.demo import synthetic
from rayal.formats.text import pipe

pytestmark = pytest.mark.long

RUNS = {
    "audit": "main('best/seed.txt')",
    "clicks": "SEEDS = [0]; ROUNDS = 1; NAME = 'ข้าว'; main()",
    "commands": "SHARES = {'Small': 0.05}; main()",
    "doors": "TURNS = 1; vaporetto_door = lambda path: call_for_each(str.split); main('')",
    "error_bars": "SETS = SPLITS = ARMS = ROUNDS = 2; BATCH = 100; main()",
    "hours": "main('hours', 'queries', '--trials', '1', '--rounds', '1', '--no-teach', '--inline')",
    "kernel": "main()",
    "lengths": "main('model')",
    "long_campaign": "AGES = (1, 2); main()",
    "many_files": "FILES = 10; main()",
    "page": "SIZES = (60, 100); main()",
    "peers": "main()",
    "pool_build": "main('pool', '1')",
    "relabel_queue": "main()",
    "scale": "SHARDS = 10; LARGE_BATCH = 2000; main('pool', 'pool')",
    "search": "main()",
    "second_release": "FIRST_QUERIES = FIRST_SENTENCES = 200; main()",
    "serving": "PEOPLE = 3; ANSWERS = 5; LIMIT_MS = 10**6; main()",
    "speed": "main('pool')",
    "stability": "main('pool')",
    "teaching": "main('best', 1, None, sample=5000)",
    "team": "TRIALS = 2; main()",
    "whole_bill": "sys.argv[1:] = ['bill', 'teach=false', '--seeds', '0', '--hours', '0.7', '--enough', '2']; main()",
    "word_lists": "main()",
}
"""The statements that run each benchmark, in its own namespace. Those before `main` make it small."""
PEERS = {"kernel": "icu", "peers": "attacut", "pool_build": "datatrove"}
RUN_BY_OTHERS = {"baseline", "measure", "privately", "cluster"}
"""`speed` runs the first three. The last needs the hosts that `make benchmark-cluster` sets up."""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A folder of corpora with the real one's layout, beside a pool and a model."""
    root = tmp_path_factory.mktemp("corpora")
    toy = synthetic.corpus(pool_size=20_000)
    labels = [label for _, label in toy.pool]
    texts = "".join(f"{label.text} OK\n{label.text}\n" for label in labels[:3000]).encode()
    words = "\n".join(sorted({word for label in labels for word in label.tokens if word.isalpha()})).encode()
    contents = {
        "best/seed.txt": pipe.write(labels[:1200]),
        "best/validation.txt": pipe.write(toy.validation),
        "best/test.txt": pipe.write(toy.test),
        "best/pool-news.txt.xz": lzma.compress(pipe.write(labels[1200:])),
        "thai-pool/social.txt.xz": lzma.compress(texts),
        "thai-words.txt.xz": lzma.compress(words),
        "wisesight/posts.label": pipe.write(rayal.Sentence.from_tokens([*label.tokens, "OK"]) for label in toy.test),
        "ud-chinese-pud/test.txt": "小猫|睡觉\n".encode(),
    }
    for name, data in contents.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_bytes(data)
    (root / "ud-thai-tud").mkdir()
    for split, part in {"train": labels[:2500], "dev": toy.validation, "test": toy.test}.items():
        rayal.convert(part, root / f"ud-thai-tud/th_tud-ud-{split}.conllu")
    (root / "pool").mkdir()
    corpus_files.write(toy, root)
    shutil.move(root / "pool.parquet", root / "pool")
    rayal.train(labels[:1200], toy.validation, root / "model", replicas=1, compute=rayal.Compute(inline=True))
    return root


def test_no_benchmark_is_left_out():
    assert {path.stem for path in ROOT.glob("benchmarks/*.py")} == RUNS.keys() | RUN_BY_OTHERS


@pytest.mark.parametrize("name", RUNS)
def test_the_benchmark_runs_and_prints_its_figures(folder, name):
    if name in PEERS and not find_spec(PEERS[name]):
        pytest.skip(f"it needs {PEERS[name]}")
    paths = [str(ROOT / "benchmarks"), *filter(None, [os.environ.get("PYTHONPATH")])]
    environment = os.environ | {"RAYAL_CORPORA": str(folder), "PYTHONPATH": os.pathsep.join(paths)}
    program = f"import {name}; exec({'import sys; ' + RUNS[name]!r}, vars({name}))"
    done = subprocess.run([sys.executable, "-c", program], cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    assert any(map(str.isdigit, done.stdout))
