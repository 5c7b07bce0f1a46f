"""Whole files, at a local path or any fsspec URL."""

import errno
import io
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import IO, Any

import fsspec
from fsspec import AbstractFileSystem
from fsspec.implementations.local import LocalFileSystem

from rayal.errors import InputError, RayalError, bad_file, brief
from rayal.storage.remote import Ranges, Retrying, check_no_secret

Location = str | os.PathLike[str]


def resolve(url: str) -> tuple[AbstractFileSystem, str]:
    if "://" not in url:
        return LocalFileSystem(), os.path.abspath(os.path.expanduser(url))
    check_no_secret(url)
    try:
        # A cached listing would hide what another process has written since.
        options = {} if url.startswith(("http:", "https:")) else {"use_listings_cache": False}
        filesystem, path = fsspec.core.url_to_fs(url, **options)
    except (ImportError, ValueError) as error:
        remedy = "Check the URL, and install its driver (s3fs for s3://, gcsfs for gs://)"
        raise bad_file(url, f"this kind of URL cannot be opened ({brief(error)})", remedy) from None
    return (filesystem if is_local(filesystem) else Retrying(filesystem)), path


def stamp_of(info: dict[str, Any]) -> str:
    """From a file's details, something that changes whenever the file is written."""
    version = next((info[key] for key in ("ETag", "etag", "generation", "mtime") if info.get(key)), "")
    return f"{info['size']}:{version}"


def modified(info: dict[str, Any]) -> float:
    when = next((info[key] for key in ("mtime", "LastModified", "created") if info.get(key)), 0.0)
    return when.timestamp() if isinstance(when, datetime) else float(when)


def absolute(url: str) -> str:
    return url_of(*resolve(url))


def listing(url: str) -> dict[str, dict[str, Any]]:
    """The files directly in a folder, by name. A folder that is not there has none."""
    filesystem, path = resolve(url)
    with reading(url), suppress(FileNotFoundError, NotADirectoryError):
        if is_local(filesystem):  # fsspec's own listing fails if a file goes while it runs
            found = {}
            for entry in os.scandir(path):
                with suppress(FileNotFoundError):
                    if entry.is_file():
                        found[entry.name] = {"size": entry.stat().st_size, "mtime": entry.stat().st_mtime}
            return found
        details = filesystem.ls(path, detail=True)
        return {d["name"].rsplit("/", 1)[-1]: d for d in details if d["type"] == "file" and d["name"][-1] != "/"}
    return {}


def is_local(filesystem: AbstractFileSystem) -> bool:
    return isinstance(filesystem, LocalFileSystem)


def url_of(filesystem: AbstractFileSystem, path: str) -> str:
    """A name for the path that means the same in another process."""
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
    filesystem, path = resolve(url)
    with reading(url):
        return bytes(filesystem.cat_file(path))


def find(url: str) -> dict[str, dict[str, Any]]:
    """The file, or the files in a folder or matching a glob, each with its details. Sorted by URL.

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


def _below(filesystem: AbstractFileSystem, root: str) -> Iterator[tuple[str, dict[str, Any]]]:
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


def check_output(url: str, overwrite: bool = False) -> None:
    """Refuse now what `write` would refuse after the work is done."""
    check_lasting(url)
    filesystem, path = resolve(url)
    with writing(url):
        if filesystem.isdir(path):
            raise bad_file(url, "this is a folder", "Name a file")
        if not overwrite and filesystem.exists(path):
            raise already_exists(url)
        folder = os.path.dirname(path)
        if is_local(filesystem):
            folder = str(next(parent for parent in Path(path).parents if parent.exists()))
        probe = f"{folder}/.{uuid.uuid4().hex}.tmp"
        try:
            filesystem.pipe_file(probe, b"rayal")
        finally:
            remove(url_of(filesystem, probe))


def check_lasting(url: str) -> None:
    if "/runtime_resources/working_dir_files/" in absolute(url):
        remedy = "Give an absolute path on shared storage, or a URL such as s3://bucket/name"
        raise bad_file(url, "this is in the job's working directory, a temporary copy that Ray deletes", remedy)


def already_exists(url: str) -> InputError:
    return bad_file(url, "this file already exists", "Choose another name, or pass --overwrite to replace it")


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


def remove_folder(url: str) -> None:
    """Remove a folder of plain files, if that can be done."""
    with suppress(RayalError, OSError):
        for name in listing(url):
            remove(join(url, name))
        if is_local(resolve(url)[0]):
            os.rmdir(absolute(url))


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
