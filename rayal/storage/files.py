"""Reads and writes whole files, at a local path or any fsspec URL."""

from __future__ import annotations

import errno
import io
import os
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING

from rayal.errors import RayalError, bad_file, brief
from rayal.storage.remote import Ranges, Retrying, check_no_secret

if TYPE_CHECKING:
    from fsspec import AbstractFileSystem

Location = str | os.PathLike[str]
Locations = Location | Sequence[Location]


def urls_of(locations: Locations | None) -> list[str]:
    if locations is None:
        return []
    return [os.fspath(one) for one in ([locations] if isinstance(locations, str | os.PathLike) else locations)]


def resolve(url: str) -> tuple[AbstractFileSystem, str]:
    import fsspec  # a sixth of what `rayal status` would take, and on a local folder it needs none of it

    if "://" not in url:
        return fsspec.filesystem("file"), absolute(url)
    check_no_secret(url)
    try:
        # A cached listing would hide what another process has written since.
        options = {} if url.startswith(("http:", "https:")) else {"use_listings_cache": False}
        filesystem, path = fsspec.core.url_to_fs(url, **options)
    except (ImportError, ValueError) as error:
        remedy = "Check the URL, and install its driver (s3fs for s3://, gcsfs for gs://)"
        raise bad_file(url, f"this kind of URL cannot be opened ({brief(error)})", remedy) from None
    return (filesystem if is_local(filesystem) else Retrying(filesystem)), path


def absolute(url: str) -> str:
    return url_of(*resolve(url)) if "://" in url else os.path.abspath(os.path.expanduser(url))


def is_local(filesystem: AbstractFileSystem) -> bool:
    return bool(filesystem.protocol == ("file", "local"))


def url_of(filesystem: AbstractFileSystem, path: str) -> str:
    """Gives a name for the path that means the same in another process."""
    return path if is_local(filesystem) else str(filesystem.unstrip_protocol(path))


def join(url: str, *names: str) -> str:
    return "/".join([url.rstrip("/"), *names])


def stem(url: str) -> str:
    return url.rsplit("/", 1)[-1].split(".")[0]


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
def opened(url: str) -> Iterator[IO[bytes]]:
    filesystem, path = resolve(url)
    by_ranges = not is_local(filesystem) and not url.startswith(("http:", "https:"))  # not every web server has them
    with (
        reading(url),
        io.BufferedReader(Ranges(filesystem, path), 1 << 20) if by_ranges else filesystem.open(path, "rb") as stream,
    ):
        yield stream


def read(url: str) -> bytes:
    with reading(url):
        if "://" not in url:
            return Path(absolute(url)).read_bytes()
        filesystem, path = resolve(url)
        return bytes(filesystem.cat_file(path))


def write(url: str, data: bytes, overwrite: bool = True) -> None:
    """Write all of the file or none of it. Without `overwrite`, raise FileExistsError if it is there."""
    filesystem, path = resolve(url)
    with writing(url):
        if is_local(filesystem):
            _write_local(Path(path), data, overwrite)
        else:
            _write_remote(filesystem, path, data, overwrite)


def remove(url: str) -> None:
    """Remove a file if that can be done."""
    filesystem, path = resolve(url)
    with suppress(OSError):
        filesystem.rm_file(path)


def _write_remote(filesystem: AbstractFileSystem, path: str, data: bytes, overwrite: bool) -> None:
    try:
        filesystem.pipe_file(path, data, mode="overwrite" if overwrite else "create")
    except OSError:
        # A lost race can surface as any error, and so can a write whose answer was lost. Look.
        if overwrite or not filesystem.exists(path):
            raise
        if filesystem.cat_file(path) != data:
            raise FileExistsError(path) from None


def _write_local(path: Path, data: bytes, overwrite: bool) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except FileExistsError:
        raise NotADirectoryError(errno.ENOTDIR, "a file stands where a folder is needed") from None
    temporary = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with temporary.open("wb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        if overwrite:
            temporary.replace(path)
        else:
            os.link(temporary, path)  # unlike a rename, fails if the name is taken
    finally:
        temporary.unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
