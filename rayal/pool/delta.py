"""Replays a Delta table's log, which says which of the Parquet files in its folder are still part of it."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from rayal.errors import InputError, bad_file, brief
from rayal.formats.parquet_limits import check_parquet
from rayal.storage import files

LOG = "_delta_log"
EXPORT = "Export the table as plain Parquet, and give that"

_COMMIT = re.compile(r"(\d{20})\.json")
_CHECKPOINT = re.compile(r"(\d{20})\.checkpoint(?:\.\d{10}\.(\d{10}))?\.parquet")
_ACTIONS = ("add", "metaData", "protocol", "sidecar")
_HARMLESS = re.compile(  # the first three are refused only where the table makes use of them
    r"(deletionVectors|columnMapping|v2Checkpoint|timestampNtz|typeWidening|vacuumProtocolCheck|variant\w+)(-preview)?"
)


def live_paths(table: str, log_files: Collection[str]) -> set[str]:
    """Gives the paths, from the table's folder, of the files in its latest version."""
    live: dict[str, Any] = {}
    mode, features = "none", []
    for name in _history(table, log_files):
        try:
            # A commit may remove a file and add it again, with more of its rows deleted.
            for action in sorted(_actions(url := files.join(table, LOG, name)), key=lambda one: "remove" not in one):
                if removed := action.get("remove"):
                    live.pop(unquote(removed["path"]), None)
                if added := action.get("add"):
                    live[unquote(added["path"])] = added.get("deletionVector")
                if about := action.get("metaData"):
                    mode = dict(about.get("configuration") or {}).get("delta.columnMapping.mode", "none")
                if protocol := action.get("protocol"):
                    features = [one for one in protocol.get("readerFeatures") or [] if not _HARMLESS.fullmatch(one)]
                if action.get("sidecar"):
                    raise _cannot_read(table, "keeps its checkpoint in sidecar files")
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError, OSError, pa.ArrowException) as error:
            raise bad_file(url, f"the Delta table's log is damaged ({brief(error)})", "Copy it again") from None
    if any(vector and vector.get("cardinality") != 0 for vector in live.values()):
        raise _cannot_read(table, "marks deleted rows with deletion vectors")
    if mode != "none" or features:
        raise _cannot_read(table, f"uses {features[0] if features else 'column mapping'}")
    return set(live)


def _history(table: str, log_files: Collection[str]) -> list[str]:
    """Lists the parts of the last whole checkpoint, and then every commit since."""
    commits = {int(found[1]): name for name in log_files if (found := _COMMIT.fullmatch(name))}
    parts = defaultdict(list)
    for found in filter(None, map(_CHECKPOINT.fullmatch, log_files)):
        parts[int(found[1]), int(found[2] or 1)].append(found[0])
    start, names = max(((at, names) for (at, count), names in parts.items() if len(names) == count), default=(-1, []))
    later = sorted(version for version in commits if version > start)
    if later != list(range(start + 1, start + 1 + len(later))) or not (names or later):
        raise _cannot_read(table, f"has a {LOG} with commits missing, or a newer kind of checkpoint")
    return [*names, *(commits[version] for version in later)]


def _actions(url: str) -> Iterator[dict[str, Any]]:
    data = files.read(url)
    if url.endswith(".json"):
        yield from (json.loads(line) for line in data.splitlines() if line.strip())
        return
    at_once = check_parquet(url, pa.BufferReader(data), streaming=True)
    checkpoint = pq.ParquetFile(pa.BufferReader(data))
    for batch in checkpoint.iter_batches(at_once, columns=[*{*_ACTIONS} & {*checkpoint.schema_arrow.names}]):
        yield from batch.to_pylist()


def _cannot_read(table: str, fact: str) -> InputError:
    return bad_file(table, f"this Delta table {fact}, so rayal cannot tell which rows it holds", EXPORT)
