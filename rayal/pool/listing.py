"""Says which files in a folder hold its rows. Published data comes with notes, scripts, caches and old versions."""

import json
import logging
import os
import re
import tempfile
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from rayal.errors import InputError, bad_file, brief
from rayal.formats.datasets import is_beside_the_data, split_of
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


DELTA_LOG = "_delta_log"
_AS_PARQUET = "Export the table as plain Parquet, and give that"


def holds_no_rows(name: str, head: Callable[[], bytes] | None = None) -> bool:
    """Says whether a file that was found in a folder or an archive is only there beside the data."""
    base = own_link(name).rsplit("/", 1)[-1].lower()
    return not base.endswith(".parquet") and (is_beside_the_data(name, head) or bool(_NOT_ROWS.fullmatch(base)))


def check_not_a_table(name: str) -> None:
    """Refuses a file that shows its folder to be a table whose old rows cannot be told from the live ones."""
    if re.search(r"/metadata/[^/]+\.metadata\.json$", own_link(name)):
        raise bad_file(name, "this is an Iceberg table, whose folder also holds its deleted rows", _AS_PARQUET)
    if f"/{DELTA_LOG}/" in name:
        raise bad_file(name, "this is a Delta table's log", "Unpack the table if need be, and give its folder")


def live_files(url: str) -> dict[str, folders.Details]:
    """Lists the file that is named, or else the files in a folder or glob that hold rows, in order of URL."""
    found = folders.find(url)
    if list(found) == [url]:
        return found
    for name in found:
        check_not_a_table(name)
    found = _as_saved(_in_latest_versions(found, files.absolute(url)))
    found = {name: info for name, info in found.items() if info["size"] and not holds_no_rows(name)}
    held_out = {name for name in found if split_of(name) not in (None, "train")}
    if held_out and "train" in map(split_of, found):
        log.info("%s: only its train split is read, so that its test and validation text stays unseen", url)
        return {name: info for name, info in found.items() if name not in held_out}
    return found


def _in_latest_versions(found: dict[str, folders.Details], root: str) -> dict[str, folders.Details]:
    """Leaves out what any Delta table among the files, or just above them, no longer holds."""
    tables = sorted(
        {folder for own in {*map(_table_of, [*found, files.join(root, "any")])} for folder in _with_parent(own)}
    )
    tables = [table for table in tables if "*" not in table]
    with ThreadPoolExecutor(32 if "://" in root else 1) as threads:
        logs = list(threads.map(_log_of, tables))
    for table, entries in zip(tables, logs, strict=True):
        if entries:
            live = {files.join(table, path) for path in live_paths(table, entries)}
            if _is_within(table, root) and (missing := live - found.keys()):
                raise bad_file(min(missing), "the Delta table's log lists this file, which is not there", _AS_PARQUET)
            found = {name: info for name, info in found.items() if name in live or not _is_within(name, table)}
    return found


def _with_parent(folder: str) -> Iterator[str]:
    """A table may keep each file in a folder with a short random name."""
    yield folder
    if _RANDOM_PREFIX.search(own_link(folder)):
        yield _table_of(folder)


def _log_of(table: str) -> list[str]:
    return list(folders.listing(files.join(table, DELTA_LOG)))


def _as_saved(found: dict[str, folders.Details]) -> dict[str, folders.Details]:
    """Leaves out the shards that an earlier `save_to_disk` left, which the folder's state.json no longer lists."""
    for state in (name for name in list(found) if name.endswith("/state.json")):
        folder = state.removesuffix("state.json")
        try:
            listed = {folder + one["filename"] for one in json.loads(files.read(state))["_data_files"]}
        except (ValueError, KeyError, TypeError):
            continue
        if not listed:
            continue
        if missing := listed - found.keys():
            raise bad_file(min(missing), "state.json lists this file, which is not there", "Copy the dataset again")
        shards = {name for name in found if name.endswith(".arrow") and name.rpartition("/")[0] + "/" == folder}
        found = {name: info for name, info in found.items() if name not in shards - listed}
    return found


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
            if "deletionVectors" in (opened.protocol().reader_features or ()) and len(
                opened.deletion_vectors().read_all()
            ):
                raise _cannot_read(table, "it marks deleted rows with deletion vectors")
            return {os.path.relpath(path, os.path.realpath(scratch)) for path in opened.file_uris()}
        except InputError:
            raise
        except Exception as error:  # the library's Rust raises plain exceptions too
            raise _cannot_read(table, brief(error).replace(scratch, table)) from None


def _cannot_read(table: str, why: str) -> InputError:
    return bad_file(table, f"rayal cannot tell which rows this Delta table holds ({why})", _AS_PARQUET)
