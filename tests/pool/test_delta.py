import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import INLINE, cli, write_pool

import rayal

LIVE = ["น้องชอบกินขนม", "พี่ขับรถไปทำงาน"]
OLD, NEW, LATER = "site=a%2520b/old.parquet", "site=a%2520b/new.parquet", "site=c/later.parquet"


def commit(table, version, *actions):
    (table / "_delta_log").mkdir(exist_ok=True)
    (table / f"_delta_log/{version:020}.json").write_text("\n".join(map(json.dumps, actions)))


@pytest.fixture
def table(tmp_path):
    """A table in which one file has been overwritten, and another was never committed."""
    table = tmp_path / "lake/table"
    write_pool(table / "site=a%20b/old.parquet", ["แถวที่ถูกลบ"])
    write_pool(table / "site=a%20b/new.parquet", LIVE[:1])
    write_pool(table / "site=c/later.parquet", LIVE[1:])
    write_pool(table / "site=c/failed.parquet", ["งานที่ล้มเหลว"])
    commit(table, 0, {"protocol": {"minReaderVersion": 1}}, {"add": {"path": OLD}})
    commit(table, 1, {"add": {"path": NEW}}, {"remove": {"path": OLD}})
    commit(table, 2, {"add": {"path": LATER}})
    return table


def texts_of(pool):
    return sorted(rayal.select(pool, strategy="random", n=2, compute=INLINE).table["text"].to_pylist())


@pytest.mark.parametrize(("path", "rows"), [("table", 2), ("", 2), ("table/*/*.parquet", 2), ("table/site=c", 1)])
def test_only_live_files_are_counted(table, path, rows):
    assert cli("pool", "inspect", table.parent / path, "--json").json["rows"] == rows


def test_only_live_files_are_selected_from_and_built_from(table, tmp_path):
    assert texts_of(table) == LIVE
    assert cli("pool", "build", table, "--out", tmp_path / "pool", "--json").json["domains"] == {"a b": 1, "c": 1}


@pytest.mark.parametrize("parts", [[""], [".0000000001.0000000002", ".0000000002.0000000002"]])
def test_a_checkpoint_stands_for_the_commits_before_it(table, parts):
    for part in parts:
        actions = pa.table({"add": [{"path": NEW}, None], "remove": [None, {"path": OLD}]})
        pq.write_table(actions, table / f"_delta_log/{1:020}.checkpoint{part}.parquet")
    for version in (0, 1):
        (table / f"_delta_log/{version:020}.json").unlink()
    assert cli("pool", "inspect", table, "--json").json["domains"] == {"a b": 1, "c": 1}


@pytest.mark.parametrize(
    ("version", "actions", "words"),
    [
        (3, [{"add": {"path": NEW, "deletionVector": {"cardinality": 1}}}, {"remove": {"path": NEW}}], "deletion vec"),
        (3, [{"metaData": {"configuration": {"delta.columnMapping.mode": "name"}}}], "column mapping"),
        (3, [{"protocol": {"readerFeatures": ["catalogManaged"]}}], "catalogManaged"),
        (3, [{"add": {"path": "s3://elsewhere/a.parquet"}}], "not there"),
        (3, [{"add": 5}], "damaged"),
        (4, [{"remove": {"path": NEW}}], "commits missing"),
    ],
)
def test_a_table_whose_rows_cannot_be_told_is_refused(table, version, actions, words):
    commit(table, version, *actions)
    cli("pool", "inspect", table).refused("Delta", words)


def test_a_table_is_not_appended_to(table, tmp_path):
    more = write_pool(tmp_path / "more.parquet", ["แถวใหม่"])
    cli("pool", "build", more, "--out", table, "--append").refused("Delta")


def test_an_iceberg_table_is_refused(tmp_path):
    write_pool(tmp_path / "data/a.parquet", LIVE)
    (tmp_path / "metadata").mkdir()
    (tmp_path / "metadata/v1.metadata.json").write_text("{}")
    cli("pool", "inspect", tmp_path).refused("Iceberg")
