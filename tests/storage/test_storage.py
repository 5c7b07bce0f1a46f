import itertools
import json
import os

import pytest
from fsspec.implementations.memory import MemoryFileSystem
from support import INLINE, cli, write_pool

import rayal
from rayal.formats.label_files import read_labels
from rayal.formats.reading import ReadOptions
from rayal.models.examples import Examples
from rayal.models.feedforward.training import train_network
from rayal.models.segmenter import evaluate
from rayal.pipeline import scan
from rayal.pool.pool import open_pool
from rayal.pool.rows import read_shard
from rayal.storage import files, folders, remote
from rayal.storage.cache import Cache


@pytest.mark.parametrize(("count", "group"), [(1, None), (1, 10), (300, None)])
def test_shards_are_balanced_and_hold_each_row_once(gold, tmp_path, count, group):
    lines = [text * 4 for text in gold]
    for part in range(count):
        write_pool(tmp_path / f"{part}.parquet", lines[part::count], group)
    pool = open_pool(str(tmp_path), shard_bytes=300_000 if count == 1 else 2_000_000)
    read = [
        [text for chunk in read_shard(shard, pool.columns) for text in chunk.table.column(0).to_pylist()]
        for shard in pool.shards
    ]
    assert sorted(itertools.chain(*read)) == sorted(line.encode() for line in lines)
    assert len(read) > 5
    assert max(map(len, read)) < 1.5 * len(lines) / len(read)


def test_corrupt_files_are_skipped_only_on_request(data, gold, tmp_path):
    good = write_pool(tmp_path / "pool/good.parquet", list(gold)[:100])
    torn = write_pool(tmp_path / "pool/torn.parquet", list(gold)[100:])
    torn.write_bytes(torn.read_bytes()[:4] + bytes(3000) + torn.read_bytes()[3004:])
    (tmp_path / "pool/cut.parquet").write_bytes(good.read_bytes()[:-9])
    job = (
        "select",
        "--pool",
        tmp_path / "pool",
        "--scorer",
        data / "model",
        "-n",
        9,
        "--out",
        tmp_path / "b.csv",
        "--inline",
    )
    cli(*job).refused("cut.parquet", "--skip-corrupt")
    manifest = cli(*job, "--skip-corrupt", "--json").json
    assert (manifest["rows_read"], manifest["skipped_files"]) == (100, [str(tmp_path / "pool/cut.parquet"), str(torn)])


def test_passing_errors_are_retried_and_lasting_ones_reported(data, scorer, monkeypatch):
    files.write("memory://flaky/pool.parquet", (data / "pool.parquet").read_bytes())
    expected = rayal.select(data / "pool.parquet", scorer=scorer, n=9, compute=INLINE).table
    calls, read, pauses = itertools.count(), MemoryFileSystem.cat_file, []

    def flaky(*args, **options):
        if next(calls) % 3 < 2:
            raise RuntimeError("the connection dropped")
        return read(*args, **options)

    monkeypatch.setattr(remote.time, "sleep", pauses.append)
    monkeypatch.setattr(MemoryFileSystem, "cat_file", flaky)
    assert rayal.select("memory://flaky", scorer=scorer, n=9, compute=INLINE).table == expected
    assert pauses[0] < pauses[1]
    calls = itertools.repeat(0)
    with pytest.raises(rayal.RayalError, match=r"pool.parquet: reading failed \(the connection dropped\)"):
        rayal.select("memory://flaky", scorer=scorer, n=9, compute=INLINE)


@pytest.mark.parametrize("url", ["s3://id:hunter2@bucket/pool", "s3://bucket/pool?X-Amz-Signature=hunter2"])
def test_a_url_with_credentials_is_refused_and_never_shown(url, tmp_path):
    outcome = cli("select", "--pool", url, "--strategy", "random", "--out", tmp_path / "b.csv", "--inline", "--json")
    outcome.refused("credentials")
    assert "hunter2" not in outcome.out + outcome.err


def test_a_failed_select_resumes(data, tmp_path, monkeypatch):
    given = {
        "train": data / "train.txt",
        "validation": data / "validation.txt",
        "replicas": 2,
        "n": 9,
        "compute": INLINE,
    }
    calls, read = itertools.count(), scan.read_shard

    def failing(*args):
        if next(calls) == 3:
            raise rayal.RayalError("the storage went away")
        return read(*args)

    monkeypatch.setattr(scan, "read_shard", failing)
    with pytest.raises(rayal.RayalError):
        rayal.select(data / "pool.parquet", tmp_path / "b.csv", shard_mib=0.1, **given)
    batch = rayal.select(data / "pool.parquet", tmp_path / "b.csv", shard_mib=0.1, **given)
    assert batch.manifest["reused"] == {"survey": 1, "train": 2, "scan": 3}
    assert batch.table == rayal.select(data / "pool.parquet", **given).table
    assert sorted(path.name for path in tmp_path.iterdir()) == ["b.csv", "b.csv.manifest.json"]


def test_the_gpu_path_trains_on_any_torch_device(data, corpus):
    model = train_network(Examples.of(read_labels([str(data / "train.txt")], ReadOptions())), 0, "cpu:0")
    assert evaluate(model, corpus.validation).word_f1 > 0.98


@pytest.mark.skipif(os.path.exists("/dev/nvidia0"), reason="there is a GPU")
def test_cuda_without_a_gpu_is_refused(data, tmp_path):
    labels = ("--train", data / "train.txt", "--validation", data / "validation.txt")
    cli("train", *labels, "--out", tmp_path / "m", "--device", "cuda", "--inline").refused("GPU", "--device cpu")


def test_a_failure_to_start_leaves_stdout_for_the_result(data, tmp_path):
    job = ("select", "--pool", data / "pool.parquet", "--scorer", data / "model", "--out", tmp_path / "b.csv", "--json")
    assert "job server" in json.loads(cli(*job, "--address", "http://127.0.0.1:9").out)["error"]


def test_many_results_are_stored_and_found_on_s3(bucket):
    cache, keys = Cache(f"{bucket}/work"), [f"scan-{number}" for number in range(60)]
    with cache.storing() as store:
        for number in range(0, 60, 2):
            store(keys[number], [number])
    files.write(f"{bucket}/work/scan-4", b"torn")
    assert dict(cache.found(keys)) == {number: [number] for number in range(0, 60, 2) if number != 4}
    folders.remove_folder(cache.url)
    assert not folders.listing(cache.url)


def test_a_model_is_stored_on_s3_and_scores_from_there(bucket, data):
    trained = rayal.train(data / "train.txt", data / "validation.txt", f"{bucket}/model", replicas=1, compute=INLINE)
    batches = [rayal.select(data / "pool.parquet", scorer=s, n=9, compute=INLINE) for s in (trained, f"{bucket}/model")]
    assert batches[0].table == batches[1].table
