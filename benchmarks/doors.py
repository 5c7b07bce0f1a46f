"""The speed of each way to cut text, beside its fastest peer: Vaporetto in Python, and Intl.Segmenter in Node.

Usage: doors.py KYTEA_MODEL.xz. It needs Node and `pip install vaporetto`. The ways take turns on one core, and each
time is the best of several.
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
from functools import partial
from itertools import islice
from pathlib import Path
from types import ModuleType

from measure import corpora

import rayal
from rayal.formats.label_files import read_labels
from rayal.formats.reader import ReadOptions

Door = Callable[[list[str]], object]
Times = dict[str, list[float]]

TEXTS, TURNS = 4000, 9
RULED = "with every rule and 62,000 entries"
IN_NODE = """
import { readFileSync } from "node:fs";
import * as plain from "plain";
import * as ruled from "ruled";
const icu = new Intl.Segmenter("th", { granularity: "word" });
const doors = {
  "Intl.Segmenter": (text) => Array.from(icu.segment(text), (word) => word.segment),
  "npm, segment": plain.segment,
  "npm, indexTerms": plain.indexTerms,
  "npm, segment with every rule": ruled.segment,
};
const { sets, turns } = JSON.parse(readFileSync(0, "utf8"));
const times = Object.fromEntries(Object.keys(doors).map((name) => [name, sets.map(() => Infinity)]));
for (let turn = 0; turn < turns; turn++) {
  for (const [name, cut] of Object.entries(doors)) {
    sets.forEach((texts, at) => {
      const started = performance.now();
      for (const text of texts) cut(text);
      times[name][at] = Math.min(times[name][at], (performance.now() - started) / 1000);
    });
  }
}
console.log(JSON.stringify(times));
"""


def text_sets() -> dict[str, list[str]]:
    labels = read_labels([str(corpora() / "best/test.txt")], ReadOptions())
    sentences = [label.text for label in labels[:TEXTS]]
    with lzma.open(corpora() / "thai-pool/social.txt.xz", "rt", encoding="utf-8") as file:
        posts = [line.rstrip("\n") for line in islice(file, TEXTS)]
    return {"queries": [text[:18] for text in sentences], "sentences": sentences, "posts": posts}


def call_for_each(cut: Callable[[str], object]) -> Door:
    return lambda texts: list(map(cut, texts))


def vaporetto_door(kytea_model: Path) -> Door:
    import vaporetto

    peer = vaporetto.Vaporetto.create_from_kytea_model(lzma.decompress(kytea_model.read_bytes()))
    return call_for_each(lambda text: [token.surface() for token in peer.tokenize(text)])


def doors_of(name: str, plain: rayal.Segmenter | ModuleType, ruled: rayal.Segmenter | ModuleType) -> dict[str, Door]:
    return {
        f"{name}, segment_many": plain.segment_many,
        f"{name}, segment": call_for_each(plain.segment),
        f"{name}, parts": call_for_each(plain.parts),
        f"{name}, index_terms": call_for_each(plain.index_terms),
        f"{name}, segment {RULED}": call_for_each(ruled.segment),
    }


def as_wheel(segmenter: rayal.Segmenter, name: str, folder: str) -> ModuleType:
    packaged = rayal.package(segmenter, folder, name=name)
    sys.path.append(packaged["path"])
    wheel = importlib.import_module(name)
    print(f"The {name} wheel has {packaged['bytes'] / 1e6:.2f} MB, and its back end is {wheel.backend()}.")
    return wheel


def times_in_python(doors: dict[str, Door], sets: list[list[str]]) -> Times:
    times = {name: [float("inf")] * len(sets) for name in doors}
    for _ in range(TURNS):
        for name, door in doors.items():
            for at, texts in enumerate(sets):
                seconds = timeit.timeit(partial(door, texts), timer=time.process_time, number=1)
                times[name][at] = min(times[name][at], seconds)
    return times


def times_in_node(segmenters: dict[str, rayal.Segmenter], sets: list[list[str]], folder: str) -> Times:
    Path(folder, "package.json").write_text("{}")
    Path(folder, "time.mjs").write_text(IN_NODE)
    for name, segmenter in segmenters.items():
        packaged = rayal.package(segmenter, folder, name=name, format="npm")
        print(f"The {name} npm package has {packaged['bytes'] / 1e6:.2f} MB.")
        subprocess.run(["npm", "install", "--offline", "--silent", packaged["path"]], cwd=folder, check=True)
    request = json.dumps({"sets": sets, "turns": TURNS})
    return json.loads(subprocess.check_output(["node", "time.mjs"], cwd=folder, input=request, text=True))


def print_table(times: Times, sets: dict[str, list[str]]) -> None:
    """The first door is the peer."""
    peer_times = next(iter(times.values()))
    sizes = [sum(map(len, texts)) for texts in sets.values()]
    print(f"\n{'Million code points a second, and times the peer':<52}", *(f"{name:>14}" for name in sets))
    for name, door_times in times.items():
        columns = zip(sizes, door_times, peer_times, strict=True)
        cells = (f"{size / seconds / 1e6:7.1f} {peer / seconds:5.2f}x" for size, seconds, peer in columns)
        print(f"{name:<52}", *cells)


def main(kytea_model: str) -> None:
    best = corpora() / "best"
    model = rayal.train(best / "seed.txt", best / "validation.txt", replicas=1, compute=rayal.Compute(inline=True))
    entries = lzma.decompress((corpora() / "thai-words.txt.xz").read_bytes()).decode().split()
    ruled = model.with_rules(rayal.Rules(entries, ["all"]))
    sets = text_sets()
    with tempfile.TemporaryDirectory() as scratch:
        doors = {"Vaporetto, a call for each text": vaporetto_door(Path(kytea_model))}
        doors |= doors_of("rayal", model, ruled)
        doors |= doors_of("wheel", as_wheel(model, "plain", scratch), as_wheel(ruled, "ruled", scratch))
        print_table(times_in_python(doors, list(sets.values())), sets)
        segmenters = {"plain": model, "ruled": model.with_rules(rayal.Rules(built_in=["all"]))}
        print_table(times_in_node(segmenters, list(sets.values()), scratch), sets)


if __name__ == "__main__":
    main(*sys.argv[1:])
