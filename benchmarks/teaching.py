"""What a pool and a teacher add to the same labels, on one thread.

Usage: teaching.py best|tud [--teacher NAME] [--teacher-minutes N] [--sample N] [--replicas N] [--work FOLDER]
"""

import argparse
import json
import logging
import lzma
import resource
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import torch
from measure import corpora, corpus

import rayal
from rayal.messages.progress import display
from rayal.text.packed import Packed

SPLITS = {
    "best": ["best/seed.txt", "best/validation.txt", "best/test.txt"],
    "tud": [f"ud-thai-tud/th_tud-ud-{split}.conllu" for split in ("train", "dev", "test")],
}


@contextmanager
def timed(name: str, _tasks: int = 0) -> Iterator[Callable[[], None]]:
    wall = time.monotonic()
    cpu = time.process_time()
    try:
        yield lambda: None
    finally:
        print(f"{name}: {time.process_time() - cpu:.0f} s of CPU, {time.monotonic() - wall:.0f} s", flush=True)


def scan_seconds(models: list[rayal.Segmenter], texts: list[str]) -> list[float]:
    """Return each model's least CPU time over five scans, taken in turns, in chunks of the size that `select` reads."""
    chunks = [Packed.of(texts[start : start + 8192]) for start in range(0, len(texts), 8192)]

    def scan(model: rayal.Segmenter) -> float:
        started = time.process_time()
        for chunk in chunks:
            model.model.logits(chunk)
        return time.process_time() - started

    return [min(times) for times in zip(*([scan(model) for model in models] for _ in range(5)), strict=True)]


def main(name: str, replicas: int, work: str | None, **teaching: object) -> None:
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    torch.set_num_threads(1)
    train, validation, test = (corpora() / path for path in SPLITS[name])
    texts = [label.text for label in corpus("best/pool-*")]
    if name == "tud":  # most of its text is from Wikipedia
        texts = lzma.decompress((corpora() / "thai-pool/wikipedia.txt.xz").read_bytes()).decode().splitlines()
    words = corpora() / "thai-words.txt.xz"
    common = {"replicas": replicas, "compute": rayal.Compute(inline=True)}
    models = {
        "the labels": rayal.train(train, validation, **common),
        "and the word list": rayal.train(train, validation, words=words, **common),
    }
    with tempfile.TemporaryDirectory() as scratch:
        pool = Path(work or scratch, "pool.parquet")
        out = Path(scratch, "model.safetensors")
        if not pool.exists():
            pool.parent.mkdir(exist_ok=True)
            pq.write_table(pa.table({"text": texts}), pool)
        display.set(timed)
        with timed("train --pool"):
            models["and the pool"] = rayal.train(
                train, validation, out, words=words, pool=pool, exclude=test, work=work, **common, **teaching
            )
        print(json.dumps(models["and the pool"].training["pool"]))
        print(f"The file has {out.stat().st_size / 2**20:.1f} MiB.")
    print(f"The process took {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.1f} GiB at most.")
    seconds = scan_seconds(list(models.values()), texts)
    print("| Trained on | Validation word F1 | Test word F1 | Scanning speed |\n| --- | --- | --- | --- |")
    for (title, model), taken in zip(models.items(), seconds, strict=True):
        f1 = rayal.evaluate(model, test).word_f1
        print(f"| {title} | {model.training['word_f1']:.4f} | {f1:.4f} | {seconds[0] / taken:.0%} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, argument_default=argparse.SUPPRESS)
    parser.add_argument("name", choices=SPLITS)
    parser.add_argument("--replicas", type=int, default=2)
    parser.add_argument("--work", default=None)
    parser.add_argument("--teacher")
    parser.add_argument("--teacher-minutes", type=float)
    parser.add_argument("--sample", type=int)
    main(**vars(parser.parse_args()))
