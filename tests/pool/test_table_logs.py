"""A table whose log rayal cannot read is refused, since its folder also holds dead rows."""

import pytest
from support import cli, write_pool

UUID = "01234567-89ab-4cde-8f01-23456789abcd"
TABLES = {
    "Hudi": ("year=2025/a.parquet", ".hoodie/hoodie.properties", ""),
    "Hudi, with plain partitions": ("2025/07/03/a.parquet", ".hoodie/hoodie.properties", ""),
    "Hudi, by a partition": (f"2025/07/03/{UUID}-0_0-1-2_20250703101500000.parquet", ".hoodie/a", "2025/07/03"),
    "Spark": ("part-0.parquet", "_spark_metadata/0", ""),
    "Spark, by a glob": ("part-0.parquet", "_spark_metadata/0", "*.parquet"),
    "Iceberg, by its data": ("data/day=1/a.parquet", "metadata/00001-a.metadata.json", "data"),
    "Iceberg, compressed": ("data/a.parquet", "metadata/v1.metadata.json.gz", ""),
    "Paimon": ("bucket-0/a.parquet", "snapshot/snapshot-1", ""),
    "DuckLake": (f"main/posts/ducklake-{UUID}.parquet", "catalog", "main"),
    "Lance": ("a.parquet", f"data/{UUID}.lance", ""),
    "Hive": ("delta_0000002_0000002_0000/a.parquet", "_metadata_acid", ""),
}


@pytest.mark.parametrize("table", TABLES)
def test_a_table_with_an_unreadable_log_is_refused(tmp_path, table):
    data, log, named = TABLES[table]
    write_pool(tmp_path / data, ["แถวที่อาจถูกลบแล้ว"])
    (tmp_path / log).parent.mkdir(exist_ok=True)
    (tmp_path / log).write_text("{}")
    cli("pool", "inspect", tmp_path / named).refused(table.partition(",")[0], "plain Parquet")


def test_other_metadata_beside_the_data_is_no_log(tmp_path):
    write_pool(tmp_path / "data/a.parquet", ["แถวธรรมดา"])
    (tmp_path / "metadata").mkdir()
    (tmp_path / "metadata/sources.json").write_text("{}")
    assert cli("pool", "inspect", tmp_path / "data", "--json").json["rows"] == 1


@pytest.mark.parametrize(("transactions", "is_refused"), [([11], False), ([11, 22], True)])
def test_only_several_of_databricks_transactions_are_refused(tmp_path, transactions, is_refused):
    for transaction in transactions:
        write_pool(tmp_path / f"part-00000-tid-{transaction}-{UUID}-1-c000.parquet", ["แถวธรรมดา"])
        (tmp_path / f"_started_{transaction}").touch()
    assert ("several transactions" in cli("pool", "inspect", tmp_path).err) == is_refused
