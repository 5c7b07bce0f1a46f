"""Writes a file on a local or mounted disk, so that it appears whole and outlasts a power cut."""

import errno
import fcntl
import os
import uuid
from contextlib import suppress
from pathlib import Path

from rayal.errors import InputError, brief

# What exFAT, SMB and FUSE mounts answer to `link`. It is not for want of permission: a file has just been made there.
_NO_LINKS = (errno.EPERM, errno.EACCES, errno.ENOTSUP, errno.ENOSYS, errno.EXDEV, errno.EMLINK, errno.EINVAL)
_NO_FOLDER_SYNC = (errno.EINVAL, errno.ENOTSUP, errno.ENOSYS)
_NO_FULL_SYNC = (*_NO_FOLDER_SYNC, errno.EOPNOTSUPP, errno.ENOTTY)


class NoHardLinksError(InputError):
    """The disk cannot create a whole file only if it is absent."""


def write(path: Path, data: bytes, overwrite: bool) -> None:
    """Writes a temporary file and moves it into place. Without `overwrite`, a taken name raises FileExistsError."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except FileExistsError:
        raise NotADirectoryError(errno.ENOTDIR, "a file stands where a folder is needed") from None
    temporary = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with temporary.open("wb") as stream:
            stream.write(data)
            stream.flush()
            _sync(stream.fileno())
        _put_in_place(temporary, path, data, overwrite)
    finally:
        temporary.unlink(missing_ok=True)
    _sync_folder(path.parent)


def _put_in_place(temporary: Path, path: Path, data: bytes, overwrite: bool) -> None:
    written = temporary.stat()
    try:
        if overwrite:
            temporary.replace(path)
        else:
            os.link(temporary, path)  # unlike a rename, fails if the name is taken
    except OSError as error:
        # NFS sends a request again when its answer is lost, and the second then fails because the first worked.
        with suppress(FileNotFoundError):
            if os.path.samestat(written, path.lstat()) and path.read_bytes() == data:
                return
        if overwrite:
            raise
        if os.path.lexists(path):
            raise FileExistsError(path) from None
        if error.errno in _NO_LINKS:
            raise NoHardLinksError(
                f"{path.parent}: this disk has no hard links ({brief(error)}), so a campaign there could issue a batch "
                "twice. Keep it on a disk that has them, such as ext4 or NFS, or on S3 or Google Cloud Storage."
            ) from None
        raise


def _sync(descriptor: int) -> None:
    """Flushes a file to the disk. On macOS, `fsync` stops at the drive's cache, so the full flush is tried first."""
    if hasattr(fcntl, "F_FULLFSYNC"):
        try:
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
        except OSError as error:
            if error.errno not in _NO_FULL_SYNC:
                raise
    os.fsync(descriptor)


def _sync_folder(path: Path) -> None:
    folder = os.open(path, os.O_RDONLY)
    try:
        _sync(folder)
    except OSError as error:
        if error.errno not in _NO_FOLDER_SYNC:
            raise
    finally:
        os.close(folder)
