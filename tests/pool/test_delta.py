import json

import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake
from support import INLINE, cli, write_pool

import rayal

LIVE = ["น้องชอบกินขนม", "พี่ขับรถไปทำงาน"]


def written(table, **options):
    """Write a table in which one file has been overwritten, and another was never committed."""
    write_deltalake(table, pa.table({"text": ["แถวที่ถูกลบ"], "site": ["a b"]}), **options)
    write_deltalake(table, pa.table({"text": LIVE[:1], "site": ["a b"]}), mode="overwrite")
    write_deltalake(table, pa.table({"text": LIVE[1:], "site": ["c"]}), mode="append")
    write_pool(table / "site=c/failed.parquet", ["งานที่ล้มเหลว"])
    return table


@pytest.fixture
def table(tmp_path):
    return written(tmp_path / "lake/table", partition_by=["site"])


def rows_in(path):
    return cli("pool", "inspect", path, "--json").json["rows"]


@pytest.mark.parametrize(("path", "rows"), [("table", 2), ("", 2), ("table/*/*.parquet", 2), ("table/site=c", 1)])
def test_only_live_files_are_counted(table, path, rows):
    assert rows_in(table.parent / path) == rows


@pytest.mark.parametrize("path", ["table", "", "table/*/*.parquet", "**/*.parquet"])
def test_only_live_files_are_counted_under_random_prefixes(tmp_path, path):
    table = written(tmp_path / "lake/table")
    for number, file in enumerate(sorted(table.glob("*.parquet"))):
        (table / f"x{number}").mkdir()
        file.rename(table / f"x{number}" / file.name)
        for commit in table.glob("_delta_log/*.json"):
            commit.write_text(commit.read_text().replace(file.name, f"x{number}/{file.name}"))
    assert rows_in(table.parent / path) == 2


def test_only_live_files_are_selected_from_and_built_from(table, tmp_path):
    assert sorted(rayal.select(table, strategy="random", n=2, compute=INLINE).table["text"].to_pylist()) == LIVE
    assert cli("pool", "build", table, "--out", tmp_path / "pool", "--json").json["domains"] == {"a b": 1, "c": 1}


def test_a_checkpoint_stands_for_the_commits_before_it(table):
    DeltaTable(table).create_checkpoint()
    for version in (0, 1):
        (table / f"_delta_log/{version:020}.json").unlink()
    assert cli("pool", "inspect", table, "--json").json["domains"] == {"a b": 1, "c": 1}


@pytest.mark.parametrize(("version", "action"), [(3, {"add": 5}), (4, {"commitInfo": {}})], ids=["damaged", "a gap"])
def test_a_table_whose_rows_cannot_be_told_is_refused(table, version, action):
    (table / f"_delta_log/{version:020}.json").write_text(json.dumps(action))
    cli("pool", "inspect", table).refused("Delta")


def test_a_table_that_lacks_a_live_file_is_refused(table):
    next(table.glob("site=c/part*")).unlink()
    cli("pool", "inspect", table).refused("Delta", "not there")


def test_a_table_is_not_appended_to(table, tmp_path):
    more = write_pool(tmp_path / "more.parquet", ["แถวใหม่"])
    cli("pool", "build", more, "--out", table, "--append").refused("Delta")


def test_an_iceberg_table_is_refused(tmp_path):
    write_pool(tmp_path / "data/a.parquet", LIVE)
    (tmp_path / "metadata").mkdir()
    (tmp_path / "metadata/v1.metadata.json").write_text("{}")
    cli("pool", "inspect", tmp_path).refused("Iceberg")
