"""The speed of each way to cut text, beside its fastest peer: Vaporetto in Python, and Intl.Segmenter in Node.

Usage: doors.py KYTEA_MODEL.xz. It needs Node and the `peers` extra. Times are the best of several, on one core.
"""

import os

os.environ["OMP_NUM_THREADS"] = "1"

import importlib
import json
import lzma
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from pathlib import Path

from measure import corpora

import rayal
from rayal.formats.label_files import read_labels
from rayal.formats.reading import ReadOptions

IN_NODE = """
import { readFileSync } from "node:fs";
import { segment } from "cutter";
const icu = new Intl.Segmenter("th", { granularity: "word" });
const byIcu = (text) => Array.from(icu.segment(text), (one) => one.segment);
const tools = { "npm package": segment, "Intl.Segmenter": byIcu };
const seconds = (cut, lines) => {
  const started = performance.now();
  for (const line of lines) cut(line);
  return (performance.now() - started) / 1000;
};
const sets = JSON.parse(readFileSync(0, "utf8"));
const best = (cut) => sets.map((lines) => Math.min(...[1, 2, 3, 4, 5].map(() => seconds(cut, lines))));
console.log(JSON.stringify(Object.entries(tools).map(([name, cut]) => [name, best(cut)])));
"""


def seconds(cut: Callable[[list[str]], object], lines: list[str]) -> float:
    return min(timeit.repeat(lambda: cut(lines), "", time.process_time, 4, 1))


def each(cut: Callable[[str], object]) -> Callable[[list[str]], object]:
    return lambda lines: list(map(cut, lines))


def main() -> None:
    import vaporetto

    best = corpora() / "best"
    model = rayal.train(best / "seed.txt", best / "validation.txt", replicas=1, compute=rayal.Compute(inline=True))
    sentences = [label.text for label in read_labels([str(best / "test.txt")], ReadOptions())][:4000]
    with lzma.open(corpora() / "thai-pool/social.txt.xz", "rt", encoding="utf-8") as file:
        sets = {"queries": [text[:18] for text in sentences], "BEST": sentences}
        sets["posts"] = [next(file).rstrip("\n") for _ in range(4000)]
    peer = vaporetto.Vaporetto.create_from_kytea_model(lzma.decompress(Path(sys.argv[1]).read_bytes()))
    listed = rayal.Rules(lzma.decompress((corpora() / "thai-words.txt.xz").read_bytes()).decode().split())
    with tempfile.TemporaryDirectory() as scratch:
        made = {kind: rayal.package(model, scratch, name="cutter", format=kind) for kind in ("wheel", "npm")}
        sys.path.append(made["wheel"]["path"])
        wheel = importlib.import_module("cutter")
        doors = {
            "Vaporetto": each(lambda text: [token.surface() for token in peer.tokenize(text)]),
            "segment_many": model.segment_many,
            "  with 62,000 entries": model.with_rules(listed).segment_many,
            "  with every rule": model.with_rules(rayal.Rules(built_in=["all"])).segment_many,
            "segment": each(model.segment),
            "wheel, segment_many": wheel.segment_many,
            "wheel, segment": each(wheel.segment),
        }
        times = {name: [seconds(cut, lines) for lines in sets.values()] for name, cut in doors.items()}
        Path(scratch, "package.json").write_text("{}")
        Path(scratch, "time.mjs").write_text(IN_NODE)
        subprocess.run(["npm", "install", "--offline", "--silent", made["npm"]["path"]], cwd=scratch, check=True)
        given = json.dumps(list(sets.values()))
        times |= json.loads(subprocess.check_output(["node", "time.mjs"], cwd=scratch, input=given, text=True))
    print({kind: f"{one['bytes'] / 1e6:.2f} MB" for kind, one in made.items()})
    print(f"{'Million code points a second':<30}", *(f"{name:>8}" for name in sets), "µs a query")
    for name, own in times.items():
        speeds = (sum(map(len, lines)) / one / 1e6 for lines, one in zip(sets.values(), own, strict=True))
        print(f"{name:<30}", *(f"{speed:8.2f}" for speed in speeds), f"{own[0] / len(sentences) * 1e6:10.1f}")


if __name__ == "__main__":
    main()
