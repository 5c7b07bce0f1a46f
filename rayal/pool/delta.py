"""Asks the deltalake library which of the Parquet files in a Delta table's folder are still part of it."""

import os
import tempfile
from collections.abc import Collection
from pathlib import Path

from rayal.errors import InputError, bad_file, brief
from rayal.storage import files

LOG = "_delta_log"
EXPORT = "Export the table as plain Parquet, and give that"


def live_paths(table: str, log_files: Collection[str]) -> set[str]:
    """Gives the paths, from the table's folder, of the files in its latest version.

    The library reads a local copy of the log, so that the table may be at any URL and needs no other credentials.
    """
    try:
        from deltalake import DeltaTable
    except ModuleNotFoundError:
        raise bad_file(table, "this is a Delta table", "In a clone of rayal, run: pip install '.[delta]'") from None
    with tempfile.TemporaryDirectory() as scratch:
        (Path(scratch) / LOG).mkdir()
        for name in log_files:
            (Path(scratch) / LOG / name).write_bytes(files.read(files.join(table, LOG, name)))
        try:
            opened = DeltaTable(scratch)
            if opened.metadata().configuration.get("delta.columnMapping.mode", "none") != "none":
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
    return bad_file(table, f"rayal cannot tell which rows this Delta table holds ({why})", EXPORT)
