from collections import Counter

import pytest
from support import INLINE

import rayal
from rayal.pipeline import scan
from rayal.pool.pool import open_pool
from rayal.selection.strategies import STRATEGIES


def test_a_failed_select_resumes(data, tmp_path, monkeypatch):
    arguments = {
        "train": data / "train.txt",
        "validation": data / "validation.txt",
        "replicas": 2,
        "n": 9,
        "compute": INLINE,
    }
    doomed = [open_pool(str(data / "pool.parquet"), shard_bytes=2**20 // 10).shards[3]]
    read = scan.read_shard

    def failing(shard, columns):
        if shard in doomed:
            doomed.clear()
            raise rayal.RayalError("the storage went away")
        return read(shard, columns)

    monkeypatch.setattr(scan, "read_shard", failing)
    with pytest.raises(rayal.RayalError):
        rayal.select(data / "pool.parquet", tmp_path / "b.csv", shard_mib=0.1, **arguments)
    batch = rayal.select(data / "pool.parquet", tmp_path / "b.csv", shard_mib=0.1, **arguments)
    assert batch.manifest["reused"] == {"head": 1, "train": 2, "scan": 3}
    assert batch.table == rayal.select(data / "pool.parquet", **arguments).table
    assert sorted(path.name for path in tmp_path.iterdir()) == ["b.csv", "b.csv.manifest.json"]


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_second_run_reuses_every_step(data, tmp_path, strategy):
    def run():
        labels = {"train": data / "train.txt", "validation": data / "validation.txt", "model": "perceptron"}
        options = {"strategy": strategy, "replicas": 2, "n": 9, "shard_mib": 0.2, "work": tmp_path, "compute": INLINE}
        return rayal.select(data / "pool.parquet", **labels, **options)

    def stored():
        return {path.name: path.stat().st_mtime_ns for path in tmp_path.iterdir()}

    first = run()
    written = stored()
    second = run()
    assert second.table == first.table
    steps = Counter(name.rpartition("-")[0] for name in written)
    del steps["sample"]  # it is needed again only when the pool has grown
    assert second.manifest["reused"] == steps != {}
    assert stored() == written
