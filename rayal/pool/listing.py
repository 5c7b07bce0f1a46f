"""Says which files in a folder hold its rows. Published data comes with notes, scripts, caches and old versions."""

import re
from concurrent.futures import ThreadPoolExecutor

from rayal.errors import bad_file
from rayal.formats.reading import is_beside_the_data
from rayal.pool import delta
from rayal.storage import files, folders
from rayal.storage.urls import own_link, split_chain

_NOT_ROWS = re.compile(
    r"""
    state\.json | cache-.*\.arrow  # Hugging Face's
    | .*_\d+[km]-(words|sources|inv_so|inv_w|co_n|co_s|meta)\.txt  # beside the sentences of a Leipzig corpus
    | copying | notice | changelog | citation(\.\w+)? | requirements\.txt | (md5|sha\d+|check)sums?(\.txt)?
    | .*\.(crc|lock|md5|sha256|ya?ml|pyc?|ipynb|sh|sql|png|jpe?g|gif|svg|webp|mp[34]|wav|flac|ogg|opus)
    """,
    re.VERBOSE,
)
_PARTITIONS = re.compile(r"(?:/[^/=]+=[^/]*)*/[^/]*$")


def holds_no_rows(name: str) -> bool:
    """Says whether a file that was found in a folder or an archive is only there beside the data."""
    base = own_link(name).rsplit("/", 1)[-1].lower()
    return not base.endswith(".parquet") and (is_beside_the_data(name) or bool(_NOT_ROWS.fullmatch(base)))


def check_not_a_table(name: str) -> None:
    """Refuses a file that shows its folder to be a table whose old rows cannot be told from the live ones."""
    if re.search(r"/metadata/[^/]+\.metadata\.json$", own_link(name)):
        raise bad_file(name, "this is an Iceberg table, whose folder also holds its deleted rows", delta.EXPORT)
    if f"/{delta.LOG}/" in name:
        raise bad_file(name, "this is a Delta table's log", "Unpack the table if need be, and give its folder")


def live_files(url: str) -> dict[str, folders.Details]:
    """Lists the file that is named, or else the files in a folder or glob that hold rows, in order of URL."""
    found = folders.find(url)
    if list(found) == [url]:
        return found
    for name in found:
        check_not_a_table(name)
    root = files.absolute(url)
    tables = sorted({*map(_table_of, found), *([] if "*" in root else [_table_of(files.join(root, "any"))])})
    with ThreadPoolExecutor(32 if "://" in url else 1) as threads:
        logs = list(threads.map(folders.listing, [files.join(table, delta.LOG) for table in tables]))
    for table, log in zip(tables, logs, strict=True):
        if log:
            live = {files.join(table, path) for path in delta.live_paths(table, log)}
            if _is_within(table, root) and (missing := live - found.keys()):
                raise bad_file(min(missing), "the Delta table's log lists this file, which is not there", delta.EXPORT)
            found = {name: info for name, info in found.items() if name in live or not _is_within(name, table)}
    return {name: info for name, info in found.items() if info["size"] and not holds_no_rows(name)}


def _table_of(url: str) -> str:
    """Gives the folder that holds a file, above any hive partitions."""
    caches, link, holder = split_chain(url)
    folder = _PARTITIONS.sub("", link)
    return caches + (f"{folder}/" if folder.endswith(":/") or not folder else folder) + holder


def _is_within(url: str, folder: str) -> bool:
    return f"{own_link(url)}/".startswith(f"{own_link(folder).rstrip('/')}/")
