"""Says which files in a folder hold its rows. Published data comes with notes, scripts, caches and old versions."""

import json
import logging
import os
import re
import tempfile
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from rayal.errors import InputError, bad_file, brief
from rayal.formats.datasets import is_beside_the_data
from rayal.formats.splits import held_out_files
from rayal.pool.table_logs import AS_PARQUET, DELTA_LOG, check_no_log_beside, check_not_a_table, check_one_transaction
from rayal.storage import files, folders
from rayal.storage.urls import own_link, split_chain

log = logging.getLogger(__name__)

_NOT_ROWS = re.compile(
    r"""
    cache-.*\.arrow  # Hugging Face's
    | .*_\d+[km]-(words|sources|inv_so|inv_w|co_n|co_s|meta)\.txt  # beside the sentences of a Leipzig corpus
    | requirements\.txt | (md5|sha\d+|check)sums?(\.txt)?
    | .*\.(crc|lock|md5|sha256|ya?ml|pyc?|ipynb|sh|sql|png|jpe?g|gif|svg|webp|mp[34]|wav|flac|ogg|opus)
    """,
    re.VERBOSE,
)
_RANDOM_PREFIX = re.compile(r"[^/]/[A-Za-z0-9]{1,16}$")
_PARTITIONS = re.compile(r"(?:/[^/=]+=[^/]*)*/[^/]*$")


def holds_no_rows(name: str, head: Callable[[], bytes] | None = None) -> bool:
    """Says whether a file that was found in a folder or an archive is only there beside the data."""
    base = own_link(name).rsplit("/", 1)[-1].lower()
    return not base.endswith(".parquet") and (is_beside_the_data(name, head) or bool(_NOT_ROWS.fullmatch(base)))


class LiveFiles(NamedTuple):
    """The files that hold a pool's rows, in order of URL, and those that are left out as another split than train."""

    details: dict[str, folders.Details]
    held_out: set[str]

    def report_held_out(self, url: str) -> None:
        if self.held_out:
            message = "%s: only its train split is read. Test and validation files stay unseen, such as %s"
            log.info(message, url, min(self.held_out))


def live_files(url: str) -> LiveFiles:
    """Lists the file that is named, or else the files in a folder or glob that hold rows."""
    listed = folders.find(url)
    if list(listed) == [url]:
        return LiveFiles(listed, set())
    for name in listed:
        check_not_a_table(name)
    root = files.absolute(url)
    tables = _possible_tables(listed, root)
    check_no_log_beside(tables)
    check_one_transaction(listed)
    listed = _as_saved(_in_latest_versions(listed, tables, root))
    listed = {name: info for name, info in listed.items() if info["size"] and not holds_no_rows(name)}
    held_out = held_out_files(listed)
    return LiveFiles({name: info for name, info in listed.items() if name not in held_out}, held_out)


def _possible_tables(names: Collection[str], root: str) -> list[str]:
    """Lists the folders among the files, or just above them, that may be a table's."""
    holders = {_table_of(name) for name in [*names, files.join(root, "any")]}
    tables = {folder for holder in holders for folder in _with_parent(holder)}
    return sorted(table for table in tables if "*" not in table)


def _in_latest_versions(listed: dict[str, folders.Details], tables: list[str], root: str) -> dict[str, folders.Details]:
    """Leaves out what any Delta table among `tables` no longer holds."""
    with ThreadPoolExecutor(32 if "://" in root else 1) as threads:
        logs = list(threads.map(_log_of, tables))
    for table, entries in zip(tables, logs, strict=True):
        if entries:
            live = {files.join(table, path) for path in live_paths(table, entries)}
            if _is_within(table, root) and (missing := live - listed.keys()):
                raise bad_file(min(missing), "the Delta table's log lists this file, which is not there", AS_PARQUET)
            listed = {name: info for name, info in listed.items() if name in live or not _is_within(name, table)}
    return listed


def _with_parent(folder: str) -> Iterator[str]:
    """Yields the folder, and its parent if that may be the table: Delta can put files under short random names."""
    yield folder
    if _RANDOM_PREFIX.search(own_link(folder)):
        yield _table_of(folder)


def _log_of(table: str) -> list[str]:
    return list(folders.listing(files.join(table, DELTA_LOG)))


def _as_saved(present: dict[str, folders.Details]) -> dict[str, folders.Details]:
    """Leaves out the shards that an earlier `save_to_disk` left, which the folder's state.json no longer lists."""
    for state in (name for name in list(present) if name.endswith("/state.json")):
        folder = state.removesuffix("state.json")
        try:
            listed = {folder + entry["filename"] for entry in json.loads(files.read(state))["_data_files"]}
        except (ValueError, KeyError, TypeError):
            continue
        if not listed:
            continue
        if missing := listed - present.keys():
            raise bad_file(min(missing), "state.json lists this file, which is not there", "Copy the dataset again")
        shards = {name for name in present if name.endswith(".arrow") and name.rpartition("/")[0] + "/" == folder}
        present = {name: info for name, info in present.items() if name not in shards - listed}
    return present


def _table_of(url: str) -> str:
    """Gives the folder that holds a file, above any hive partitions."""
    caches, link, holder = split_chain(url)
    folder = _PARTITIONS.sub("", link)
    return caches + (f"{folder}/" if folder.endswith(":/") or not folder else folder) + holder


def _is_within(url: str, folder: str) -> bool:
    return f"{own_link(url)}/".startswith(f"{own_link(folder).rstrip('/')}/")


def live_paths(table: str, log_files: Collection[str]) -> set[str]:
    """Gives the paths, from the table's folder, of the files in its latest version.

    The library reads a local copy of the log, so that the table may be at any URL and needs no other credentials.
    """
    try:
        from deltalake import DeltaTable
    except ModuleNotFoundError:
        raise bad_file(table, "this is a Delta table", "In a clone of rayal, run: pip install '.[delta]'") from None
    with tempfile.TemporaryDirectory() as scratch:
        (Path(scratch) / DELTA_LOG).mkdir()
        for name in log_files:
            (Path(scratch) / DELTA_LOG / name).write_bytes(files.read(files.join(table, DELTA_LOG, name)))
        try:
            opened = DeltaTable(scratch)
            if opened.metadata().configuration.get("columnMapping.mode", "none") != "none":
                raise _cannot_read(table, "it uses column mapping")
            may_have_vectors = "deletionVectors" in (opened.protocol().reader_features or ())
            if may_have_vectors and len(opened.deletion_vectors().read_all()):
                raise _cannot_read(table, "it marks deleted rows with deletion vectors")
            return {os.path.relpath(path, os.path.realpath(scratch)) for path in opened.file_uris()}
        except InputError:
            raise
        except Exception as error:  # the library's Rust raises plain exceptions too
            raise _cannot_read(table, brief(error).replace(scratch, table)) from None


def _cannot_read(table: str, why: str) -> InputError:
    return bad_file(table, f"rayal cannot tell which rows this Delta table holds ({why})", AS_PARQUET)
