"""Lists the files in a folder or matching a glob, and reads their details."""

from __future__ import annotations

import errno
import os
import stat
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime
from glob import has_magic
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rayal.errors import RayalError, bad_file, brief
from rayal.storage.files import absolute, is_local, join, namer, reading, remove, resolve

if TYPE_CHECKING:
    from fsspec import AbstractFileSystem

_DEEPEST = 100
_OBJECT_STORES = ("s3://", "s3a://", "gs://", "gcs://")
_VERSION_KEYS = ("ETag", "etag", "generation", "mtime", "last_modified", "modificationTime", "CRC")

Details = Mapping[str, Any]
"""What a file system says of a file. Every driver gives `size`, and each has its own other keys."""


def listing(url: str) -> dict[str, Details]:
    """Lists the files directly in a folder, by name. A folder that is not there has none."""
    with reading(url), suppress(FileNotFoundError, NotADirectoryError):
        if "://" not in (path := absolute(url)):  # fsspec's own listing fails if a file goes while it runs
            by_name: dict[str, Details] = {}
            for entry in os.scandir(path):
                with suppress(FileNotFoundError):
                    if entry.is_file():
                        by_name[entry.name] = {"size": entry.stat().st_size, "mtime": entry.stat().st_mtime}
            return by_name
        filesystem, path = resolve(url)
        details = filesystem.ls(path, detail=True)
        return {d["name"].rsplit("/", 1)[-1]: d for d in details if d["type"] == "file" and d["name"][-1] != "/"}
    return {}


def names(url: str) -> list[str]:
    """Lists what is directly in a folder. Unlike `listing`, this does not look at each local file."""
    with reading(url), suppress(FileNotFoundError, NotADirectoryError):
        return list(listing(url)) if "://" in url else os.listdir(absolute(url))
    return []


def find(url: str, problems: list[str] | None = None) -> dict[str, Details]:
    """Lists the file, or the files in a folder or matching a glob, with their details and in order of URL.

    Below a folder, names like `.crc`, `_SUCCESS` and `~$book.xlsx` belong to other programs, and are
    passed over. With `problems`, a local entry that cannot be listed is described there, and stops nothing.
    """
    filesystem, path = resolve(url)
    with reading(url):
        if below := _in_remote_folder(url):
            return below
        if filesystem.isfile(path):
            return {url: filesystem.info(path)}
        if filesystem.exists(path):
            roots = [path]
        else:
            roots = [root for root in filesystem.glob(path) if not _is_hidden(root.rsplit("/", 1)[-1])]
        if not roots:
            raise FileNotFoundError(path)
        url_of = namer(url)
        by_url = {url_of(name): info for root in roots for name, info in _below(filesystem, root, problems)}
    return dict(sorted(by_url.items()))


def _in_remote_folder(url: str) -> dict[str, Details]:
    """Lists an object store's folder in one request. Anything else, a file or a glob included, has no files."""
    filesystem, path = resolve(url)
    if not url.startswith(_OBJECT_STORES) or has_magic(path):
        return {}
    url_of = namer(url)
    prefix = f"{path.rstrip('/')}/"
    by_url = {url_of(name): info for name, info in _below(filesystem, path, None) if name.startswith(prefix)}
    return dict(sorted(by_url.items()))


def _below(filesystem: AbstractFileSystem, root: str, problems: list[str] | None) -> Iterator[tuple[str, Details]]:
    if is_local(filesystem):
        yield from _walk(root, (), problems)
        return
    for name, info in filesystem.find(root, detail=True).items():
        if not name.endswith("/") and not any(map(_is_hidden, name[len(root) :].split("/"))):
            yield name, info


def _walk(path: str, above: tuple[os.stat_result, ...], problems: list[str] | None) -> Iterator[tuple[str, Details]]:
    """Yields the files at or below a local path. `above` has the folders that the walk has come through.

    Unlike fsspec's walk, this follows links, and does not pass over a folder that it cannot read.
    """
    try:
        details = os.stat(path)
        if above and stat.S_ISDIR(details.st_mode) and _leads_up(path, details, above):
            raise OSError(errno.ELOOP, "it is a link to a folder that holds it")
        if len(above) > _DEEPEST:
            raise OSError(errno.ELOOP, f"it is more than {_DEEPEST} folders deep")
        if not stat.S_ISDIR(details.st_mode):
            if above and not stat.S_ISREG(details.st_mode):  # reading one could wait for ever
                raise OSError(errno.EINVAL, "it is a pipe, a socket or a device, and not a file")
            yield path, {"size": details.st_size, "mtime": details.st_mtime}
            return
        names = os.listdir(path)
    except OSError as error:
        problem = bad_file(path, f"this cannot be read ({brief(error)})", "Check its permissions, or remove it")
        if isinstance(error, FileNotFoundError):
            if not os.path.islink(path):  # it has just been moved
                return
            problem = bad_file(path, "this is a link to a file that is not there", "Mend it, or remove it")
        if problems is None:
            raise problem from None
        problems.append(str(problem))
        return
    for name in names:
        if not _is_hidden(name):
            yield from _walk(f"{path}/{name}", (*above, details), problems)


def _leads_up(path: str, details: os.stat_result, above: tuple[os.stat_result, ...]) -> bool:
    """Whether a folder is one that the walk has come through, or one that holds those."""
    is_parent = os.path.islink(path) and Path(path).parent.resolve().is_relative_to(Path(path).resolve())
    return is_parent or any(os.path.samestat(details, folder) for folder in above)


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or (name.startswith("_") and "=" not in name and "." not in name)


def stamp_of(info: Details) -> str:
    """Gives, from a file's details, a string that changes whenever the file is written."""
    version = next((info[key] for key in _VERSION_KEYS if info.get(key)), "")
    return f"{info['size']}:{version}"


def modified(info: Details) -> float:
    when = next((info[key] for key in ("mtime", "LastModified", "last_modified", "created") if info.get(key)), 0.0)
    return when.timestamp() if isinstance(when, datetime) else float(when)


def remove_folder(url: str) -> None:
    """Remove a folder of plain files, if that can be done."""
    with suppress(RayalError, OSError):
        with ThreadPoolExecutor(16) as threads:
            threads.map(remove, [join(url, name) for name in listing(url)])
        if is_local(resolve(url)[0]):
            os.rmdir(absolute(url))
