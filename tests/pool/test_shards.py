import itertools

import pytest
from support import cli, write_pool

from rayal.pool.pool import open_pool
from rayal.pool.rows import read_shard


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
