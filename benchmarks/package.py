"""The size, accuracy and speed of the packages of a model trained on BEST's seed. Every time is CPU time."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
import venv
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime
from measure import corpora

import rayal
from rayal.formats.label_files import read_labels
from rayal.formats.reading import ReadOptions
from rayal.text.sentence import Sentence

QUERY = "รองเท้าวิ่งผู้หญิง"
FIRST_ANSWER = f"""
import time, numpy
started = time.process_time()
import shrunk
shrunk.segment({QUERY!r})
print(time.process_time() - started)
"""
IN_THE_WHEEL = f"""
import importlib, json, sys, time, timeit
wheel, lines = importlib.import_module(sys.argv[1]), json.load(sys.stdin)
tokens = wheel.segment_many(lines)
query = min(timeit.repeat(lambda: wheel.segment({QUERY!r}), "", time.process_time, 5, 200)) / 200
bulk = min(timeit.repeat(lambda: wheel.segment_many(lines), "", time.process_time, 3, 1))
json.dump([tokens, query, bulk], sys.stdout)
"""

Result = tuple[list[list[str]], float, float]
"""These are the lines' tokens, the seconds for the query, and the seconds for the lines."""


def timed(segment_many: Callable[[list[str]], list[list[str]]], lines: list[str]) -> Result:
    tokens = segment_many(lines)
    query = min(timeit.repeat(lambda: segment_many([QUERY]), "", time.process_time, 5, 200)) / 200
    return tokens, query, min(timeit.repeat(lambda: segment_many(lines), "", time.process_time, 3, 1))


def in_onnxruntime(path: str) -> Callable[[list[str]], list[list[str]]]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options)

    def segment(text: str) -> list[str]:
        [breaks] = session.run(["breaks"], {"code_points": np.frombuffer(text.encode("utf-32-le"), np.int32)})
        return Sentence(text, breaks[:-1].tobytes()).tokens

    return lambda texts: [segment(text) for text in texts]


def main() -> None:
    best, inline = corpora() / "best", rayal.Compute(inline=True)
    model = rayal.train(best / "seed.txt", best / "validation.txt", words=sys.argv[1:], replicas=1, compute=inline)
    lines = [sentence.text for sentence in read_labels([str(best / "test.txt")], ReadOptions())]
    results = {"rayal": timed(model.segment_many, lines)}
    with tempfile.TemporaryDirectory() as scratch:
        venv.create(fresh := Path(scratch, "venv"), with_pip=True)

        def python(*words: str, given: str = "") -> str:
            command, one_thread = [fresh / "bin/python", "-I", *words], os.environ | {"OMP_NUM_THREADS": "1"}
            return subprocess.check_output(command, input=given, text=True, env=one_thread)

        for name in ("shrunk", "exact"):
            for format in ("wheel", "onnx"):
                made = rayal.package(
                    model, scratch, name=name, format=format, shrink=name == "shrunk", test=best / "test.txt"
                )
                print(f"{name} {format}: {made['bytes_before']:,} to {made['bytes']:,} bytes, {made['test']}")
                if format == "onnx":
                    results[f"{name} onnx"] = timed(in_onnxruntime(made["path"]), lines)
                else:
                    python("-m", "pip", "install", made["path"])
                    results[f"{name} wheel"] = json.loads(python("-c", IN_THE_WHEEL, name, given=json.dumps(lines)))
        first = statistics.median(float(python("-c", FIRST_ANSWER)) for _ in range(5))
    print(f"The wheel's first answer comes {first:.3f} s after numpy's import.")
    for name, (tokens, query, bulk) in results.items():
        same = statistics.mean(ours == theirs for ours, theirs in zip(tokens, results["rayal"][0], strict=True))
        speed = sum(map(len, lines)) / bulk / 1e6
        print(f"{name:<14}{same:9.2%} of lines alike{query * 1e6:7.0f} µs a query{speed:7.2f} million code points/s")


if __name__ == "__main__":
    main()
