"""A pool is built by tasks. The first of equal texts stays, and a build that was cut short resumes."""

import gzip
import json
import random
import subprocess
import sys

import fsspec
import pyarrow.parquet as pq
import pytest
from support import INLINE, cli

import rayal
from rayal.pool import build, pieces, repeats, sources


@pytest.fixture
def crawl(gold, tmp_path, monkeypatch):
    """Gives six compressed files that share many texts, and the rows that a pool of them should have."""
    monkeypatch.setattr(pieces, "_TASK_BYTES", 1)
    monkeypatch.setattr(pieces, "_PIECE_BYTES", 10_000)
    monkeypatch.setattr(sources, "_BLOCK_ROWS", 100)
    monkeypatch.setattr(repeats, "_ROWS_FOR_ONE_TASK", 50)
    dice = random.Random(0)
    firsts = {}
    folder = tmp_path / "crawl"
    folder.mkdir()
    for part in range(6):
        texts = dice.choices(list(gold)[:1500], k=400)
        rows = [{"text": text, "domain": "web", "url": f"{part}/{line}"} for line, text in enumerate(texts)]
        (folder / f"{part}.jsonl.gz").write_bytes(gzip.compress("\n".join(map(json.dumps, rows)).encode()))
        for row in rows:
            firsts.setdefault(row["text"], row)
    return folder, list(firsts.values())


def rows_in(url):
    filesystem, path = fsspec.url_to_fs(str(url), use_listings_cache=False)
    return [row for name in sorted(filesystem.find(path)) for row in rows_of(filesystem, name)]


def rows_of(filesystem, name):
    with filesystem.open(name) as stream:
        return pq.read_table(stream).to_pylist()


@pytest.fixture(params=["disk", "store"])
def out(request, tmp_path):
    return str(tmp_path / "out/pool") if request.param == "disk" else f"{request.getfixturevalue('bucket')}/pool"


def failing_once(monkeypatch, module, name):
    """Makes a function fail at its third call, as storage might."""
    function = getattr(module, name)
    calls = []

    def failing(*arguments):
        calls.append(arguments)
        if len(calls) == 3:
            raise rayal.RayalError("the storage went away")
        return function(*arguments)

    failing.__module__, failing.__name__ = function.__module__, function.__name__
    monkeypatch.setattr(module, name, failing)
    return calls


def test_the_first_of_equal_texts_stays(crawl, out):
    built = rayal.build_pool(crawl[0], out, compute=INLINE)
    assert rows_in(out) == crawl[1]
    assert (built["rows"], built["duplicates"]) == (len(crawl[1]), 2400 - len(crawl[1]))


@pytest.mark.long
def test_what_is_appended_repeats_nothing(crawl, out):
    rayal.build_pool(f"{crawl[0]}/[0-2].jsonl.gz", out, compute=INLINE)
    rayal.build_pool(crawl[0], out, append=True, compute=INLINE)
    assert sorted(rows_in(out), key=str) == sorted(crawl[1], key=str)


@pytest.mark.long
def test_a_failed_build_is_no_pool_and_resumes_without_reading_again(crawl, out, monkeypatch):
    failing_once(monkeypatch, build, "write_piece")
    with pytest.raises(rayal.RayalError, match="went away"):
        rayal.build_pool(crawl[0], out, compute=INLINE)
    with pytest.raises(rayal.InputError, match=r"no such file|has not finished"):
        rayal.inspect_pool(out)
    monkeypatch.setattr(pieces, "SourceReader", None)
    rayal.build_pool(crawl[0], out, compute=INLINE)
    assert rows_in(out) == crawl[1]


def test_a_source_that_changed_since_a_failure_is_read_again(crawl, tmp_path, monkeypatch):
    failing_once(monkeypatch, build, "write_piece")
    with pytest.raises(rayal.RayalError):
        rayal.build_pool(crawl[0], tmp_path / "pool", compute=INLINE)
    (crawl[0] / "0.jsonl.gz").write_bytes(gzip.compress('{"text": "ฝนตกหนัก"}'.encode()))
    rayal.build_pool(crawl[0], tmp_path / "pool", compute=INLINE)
    assert rows_in(tmp_path / "pool")[0]["text"] == "ฝนตกหนัก"


def test_an_unfinished_pool_of_other_sources_is_not_built_over(crawl, bucket, monkeypatch):
    failing_once(monkeypatch, build, "write_piece")
    with pytest.raises(rayal.RayalError):
        rayal.build_pool(crawl[0], f"{bucket}/pool", compute=INLINE)
    cli("pool", "build", crawl[0] / "0.jsonl.gz", "--out", f"{bucket}/pool").refused("has not finished")


def test_a_killed_build_resumes(crawl, tmp_path):
    script = f"""
import os, rayal
from rayal.pool import build
build.find_repeats = lambda *_: os._exit(9)
rayal.build_pool({str(crawl[0])!r}, {str(tmp_path / "out/pool")!r})"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 9
    resumed = script.replace("build.find_repeats = lambda *_: os._exit(9)", "rayal.pool.pieces.SourceReader = None")
    subprocess.run([sys.executable, "-c", resumed], check=True)
    assert rows_in(tmp_path / "out") == crawl[1]
