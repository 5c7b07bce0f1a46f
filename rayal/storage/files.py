"""Reads and writes whole files, at a local path or any fsspec URL."""

from __future__ import annotations

import errno
import io
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING

from rayal.errors import RayalError, bad_file, brief
from rayal.storage import disk
from rayal.storage.remote import Ranges, Retrying, check_no_secret
from rayal.storage.urls import join as join
from rayal.storage.urls import own_link, split_chain, with_path

if TYPE_CHECKING:
    from fsspec import AbstractFileSystem

_IN_ONE_REQUEST = {"max_concurrency": 1}  # otherwise s3fs asks for the size of each file before it reads it
_OPTIONS = {"s3": _IN_ONE_REQUEST, "s3a": _IN_ONE_REQUEST}

Location = str | os.PathLike[str]
Locations = Location | Sequence[Location]


def urls_of(locations: Locations | None) -> list[str]:
    if locations is None:
        return []
    if isinstance(locations, str | os.PathLike):
        return [os.fspath(locations)]
    return [os.fspath(location) for location in locations]


def resolve(url: str) -> tuple[AbstractFileSystem, str]:
    """Gives a URL's file system, and its path there. Every call to one that is not local is retried."""
    import fsspec  # a sixth of what `rayal status` would take, and on a local folder it needs none of it

    if "://" not in url:
        return fsspec.filesystem("file"), absolute(url)
    check_no_secret(url)
    try:
        # A cached listing would hide what another process has written since.
        protocols = {link.partition("://")[0] for link in url.split("::") if "://" in link} - {"http", "https"}
        options = {protocol: {"use_listings_cache": False, **_OPTIONS.get(protocol, {})} for protocol in protocols}
        filesystem, path = fsspec.core.url_to_fs(url, **options)
    except (ImportError, ValueError) as error:
        remedy = "Check the URL, and install its driver (s3fs for s3://, gcsfs for gs://)"
        raise bad_file(url, f"this kind of URL cannot be opened ({brief(error)})", remedy) from None
    return (filesystem if is_local(filesystem) else Retrying(filesystem)), path


def absolute(url: str) -> str:
    return namer(url)(resolve(url)[1]) if "://" in url else os.path.abspath(os.path.expanduser(url))


def is_local(filesystem: AbstractFileSystem) -> bool:
    return bool(filesystem.protocol == ("file", "local"))


def namer(url: str) -> Callable[[str], str]:
    """Gives a function from a driver's path, in the same store as `url`, to a name that any process can open."""
    filesystem, own_path = resolve(url)
    if is_local(filesystem):
        return str
    caches, link, holder = split_chain(url)
    between, chained, last = holder.rpartition("::")
    holder = between + chained + (absolute(last) if last and "://" not in last else last)
    if not caches and own_path.strip("/") in (link.strip("/"), link.partition("://")[2].strip("/")):
        # The path says everything, and the driver spells `s3a://` and `s3://` alike.
        return lambda path: f"{filesystem.unstrip_protocol(path)}{holder}"
    return lambda path: f"{caches}{with_path(link, own_path, path)}{holder}"


def stem(url: str) -> str:
    return own_link(url).rsplit("/", 1)[-1].split(".")[0]


def is_visible(url: str) -> bool:
    try:
        filesystem, path = resolve(url)
        return bool(filesystem.exists(path) or filesystem.glob(path))
    except (RayalError, OSError):
        return False


def exists(url: str) -> bool:
    if "://" not in url:
        return os.path.exists(absolute(url))
    filesystem, path = resolve(url)
    with reading(url):
        return bool(filesystem.exists(path))


@contextmanager
def reading(url: str) -> Iterator[None]:
    """Turn what the file system raises into a message."""
    try:
        yield
    except (FileNotFoundError, NotADirectoryError):
        raise bad_file(url, "no such file or folder", "Check the path") from None
    except IsADirectoryError:
        raise bad_file(url, "this is a folder", "Name a file") from None
    except PermissionError:
        raise bad_file(url, "permission to read it was denied", "Check its permissions, or your credentials") from None
    except OSError as error:
        raise RayalError(f"{url}: reading failed ({brief(error)}). Check the storage, and run again.") from None


@contextmanager
def writing(url: str) -> Iterator[None]:
    """Turn what the file system raises while writing into a message."""
    try:
        yield
    except FileExistsError:
        raise
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise RayalError(f"{url}: the disk is full ({brief(error)}). Free some space, and run again.") from None
        if isinstance(error, ConnectionError):
            raise RayalError(f"{url}: writing failed ({brief(error)}). Check the storage, and run again.") from None
        raise bad_file(url, f"cannot write there ({brief(error)})", "Choose a place that you can write to") from None


@contextmanager
def opened(url: str, read_ahead: int = 1 << 20, size: int | None = None) -> Iterator[IO[bytes]]:
    """Open a file to read. A request to an object store fetches at least `read_ahead` bytes, and `size` saves one."""
    filesystem, path = resolve(url)
    is_web = own_link(url).startswith(("http:", "https:"))  # not every web server has ranges
    with reading(url):
        if is_local(filesystem) or is_web:
            stream = filesystem.open(path, "rb")
        else:
            stream = io.BufferedReader(Ranges(filesystem, path, size), read_ahead)
        with stream:
            yield stream


def read(url: str) -> bytes:
    with reading(url):
        if "://" not in url:
            return Path(absolute(url)).read_bytes()
        filesystem, path = resolve(url)
        return bytes(filesystem.cat_file(path))


def read_range(url: str, start: int, end: int) -> bytes:
    """Read some of a file's bytes, in one request."""
    filesystem, path = resolve(url)
    with reading(url):
        return bytes(filesystem.cat_file(path, start=start, end=end)) if start < end else b""


def write(url: str, data: bytes, overwrite: bool = True) -> None:
    """Write all of the file or none of it. Without `overwrite`, raise FileExistsError if it is there."""
    filesystem, path = resolve(url)
    with writing(url):
        if is_local(filesystem):
            disk.write(Path(path), data, overwrite)
        else:
            _write_remote(filesystem, path, data, overwrite)


def remove(url: str) -> None:
    """Remove a file if that can be done."""
    filesystem, path = resolve(url)
    with suppress(OSError):
        filesystem.rm_file(path)


def remove_all(urls: Sequence[str]) -> None:
    """Remove some files of one store, if that can be done. An object store takes many in one request."""
    if urls:
        with suppress(OSError):
            resolve(urls[0])[0].rm([resolve(url)[1] for url in urls])


def _write_remote(filesystem: AbstractFileSystem, path: str, data: bytes, overwrite: bool) -> None:
    try:
        filesystem.pipe_file(path, data, mode="overwrite" if overwrite else "create")
    except OSError:
        # A lost race can surface as any error, and so can a write whose answer was lost. Look.
        if overwrite or not filesystem.exists(path):
            raise
        if filesystem.cat_file(path) != data:
            raise FileExistsError(path) from None
