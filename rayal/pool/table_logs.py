"""Refuses a table whose log rayal cannot read. Its folder also holds deleted, replaced and uncommitted rows."""

import re
from collections import defaultdict
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor

from rayal.errors import InputError, bad_file
from rayal.storage import files, folders
from rayal.storage.urls import own_link, split_chain

DELTA_LOG = "_delta_log"
AS_PARQUET = "Export the table as plain Parquet, and give that"

_TELLING_PATHS = {
    "an Iceberg table": re.compile(r"/metadata/(?:[^/]+\.metadata\.json(?:\.gz)?|snap-\d[^/]*\.avro)$"),
    "a Hudi table": re.compile(r"/\.hoodie/|/[0-9a-f-]{36}-\d+_\d+-\d+-\d+_\d{14,17}\.parquet$"),
    "a Paimon table": re.compile(r"/snapshot/snapshot-\d+$|/bucket-\d+/data-[0-9a-f-]{36}-\d+\.\w+$"),
    "a Lance table": re.compile(r"/data/[^/]+\.lance$"),
    "a DuckLake table": re.compile(r"/ducklake-[0-9a-f-]{36}(?:-delete)?\.parquet$"),
    "a transactional Hive table": re.compile(r"/(?:delete_)?delta_\d{7,}_\d{7,}[^/]*/"),
    "the output of a Spark stream": re.compile(r"/_spark_metadata/"),
}
_HIDDEN_LOGS = (".hoodie", "_spark_metadata")
_TRANSACTION = re.compile(r"(.*)/part-\d+-tid-(\d+)-[^/]*")
_TRANSACTION_MARKS = ("_started_", "_committed_")


def check_not_a_table(name: str) -> None:
    """Refuses a file whose path shows that it belongs to such a table."""
    for kind, path in _TELLING_PATHS.items():
        if path.search(own_link(name)):
            raise _unreadable_log(name, kind)
    if f"/{DELTA_LOG}/" in name:
        raise bad_file(name, "this is a Delta table's log", "Unpack the table if need be, and give its folder")


def check_no_log_beside(table_folders: Collection[str]) -> None:
    """Looks for the logs that a listing misses, because they are hidden or lie beside the folder `data`."""
    logs = {files.join(folder, name) for folder in table_folders for name in _HIDDEN_LOGS}
    for folder in table_folders:
        caches, link, holder = split_chain(folder)
        table, data, _ = f"{link}/".rpartition("/data/")
        if data and not table.endswith(":/"):
            logs.add(f"{caches}{table}/metadata{holder}")
    log_folders = sorted(logs)
    with ThreadPoolExecutor(32) as threads:
        for log_folder, names in zip(log_folders, threads.map(folders.names, log_folders), strict=True):
            for name in names:
                check_not_a_table(files.join(log_folder, name))


def check_one_transaction(names: Collection[str]) -> None:
    """Refuses a folder that Databricks wrote in several transactions. Even a plain export is marked with one."""
    transactions = defaultdict(set)
    for name in names:
        if part := _TRANSACTION.fullmatch(name):
            transactions[part[1]].add(part[2])
    for folder, ids in transactions.items():
        if len(ids) > 1 and any(name.startswith(_TRANSACTION_MARKS) for name in folders.names(folder)):
            raise _unreadable_log(folder, "a table that Databricks wrote in several transactions")


def _unreadable_log(name: str, kind: str) -> InputError:
    return bad_file(name, f"this is part of {kind}, and rayal cannot tell which of its rows are live", AS_PARQUET)
