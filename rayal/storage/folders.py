"""Lists the files in a folder or matching a glob, and reads their details."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING, Any

from rayal.errors import RayalError
from rayal.storage.files import absolute, is_local, join, reading, remove, resolve, url_of

if TYPE_CHECKING:
    from fsspec import AbstractFileSystem

Details = Mapping[str, Any]
"""What a file system says of a file. Every driver gives `size`, and each has its own other keys."""


def listing(url: str) -> dict[str, Details]:
    """Lists the files directly in a folder, by name. A folder that is not there has none."""
    with reading(url), suppress(FileNotFoundError, NotADirectoryError):
        if "://" not in (path := absolute(url)):  # fsspec's own listing fails if a file goes while it runs
            found: dict[str, Details] = {}
            for entry in os.scandir(path):
                with suppress(FileNotFoundError):
                    if entry.is_file():
                        found[entry.name] = {"size": entry.stat().st_size, "mtime": entry.stat().st_mtime}
            return found
        filesystem, path = resolve(url)
        details = filesystem.ls(path, detail=True)
        return {d["name"].rsplit("/", 1)[-1]: d for d in details if d["type"] == "file" and d["name"][-1] != "/"}
    return {}


def find(url: str) -> dict[str, Details]:
    """Lists the file, or the files in a folder or matching a glob, with their details and in order of URL.

    Below a folder, names like `.crc`, `_SUCCESS` and `~$book.xlsx` belong to other programs, and are
    passed over.
    """
    filesystem, path = resolve(url)
    with reading(url):
        if filesystem.isfile(path):
            return {url: filesystem.info(path)}
        if filesystem.exists(path):
            roots = [path]
        else:
            roots = [root for root in filesystem.glob(path) if not _is_hidden(root.rsplit("/", 1)[-1])]
        if not roots:
            raise FileNotFoundError(path)
        found = {url_of(filesystem, name): info for root in roots for name, info in _below(filesystem, root)}
    return dict(sorted(found.items()))


def _below(filesystem: AbstractFileSystem, root: str) -> Iterator[tuple[str, Details]]:
    if not is_local(filesystem):
        for name, info in filesystem.find(root, detail=True).items():
            if not name.endswith("/") and not any(map(_is_hidden, name[len(root) :].split("/"))):
                yield name, info
    elif not os.path.isdir(root):
        with suppress(FileNotFoundError):  # a broken link, or a file that has just been moved
            yield root, {"size": (details := os.stat(root)).st_size, "mtime": details.st_mtime}
    else:  # unlike fsspec's walk, this follows links and does not pass over a folder that it cannot read
        for name in os.listdir(root):
            if not _is_hidden(name):
                yield from _below(filesystem, f"{root}/{name}")


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or (name.startswith("_") and "=" not in name and "." not in name)


def stamp_of(info: Details) -> str:
    """Gives, from a file's details, a string that changes whenever the file is written."""
    version = next((info[key] for key in ("ETag", "etag", "generation", "mtime") if info.get(key)), "")
    return f"{info['size']}:{version}"


def modified(info: Details) -> float:
    when = next((info[key] for key in ("mtime", "LastModified", "created") if info.get(key)), 0.0)
    return when.timestamp() if isinstance(when, datetime) else float(when)


def remove_folder(url: str) -> None:
    """Remove a folder of plain files, if that can be done."""
    with suppress(RayalError, OSError):
        with ThreadPoolExecutor(16) as threads:
            threads.map(remove, [join(url, name) for name in listing(url)])
        if is_local(resolve(url)[0]):
            os.rmdir(absolute(url))
