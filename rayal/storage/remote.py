"""Adds what an object store needs that a disk does not: retries, and reading by ranges."""

from __future__ import annotations

import io
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from rayal.errors import bad_file, brief

if TYPE_CHECKING:
    from fsspec import AbstractFileSystem

T = TypeVar("T")

_PAUSES = (0.1, 0.3, 1, 3, 9)
_PATIENCE = 90  # seconds: a driver may have spent long on its own retries
_FINAL = (FileNotFoundError, FileExistsError, PermissionError, IsADirectoryError, NotADirectoryError)
_SECRET = re.compile(
    r"(?<=://)[^/@]*:[^/]*@|(?<=[?&])[\w-]*(?:signature|token|credential|key|sig)=[^&]*", re.IGNORECASE
)


def check_no_secret(url: str) -> None:
    """Refuses a URL that holds a password or a signature, since URLs are written to logs, manifests and settings."""
    if _SECRET.search(url):
        remedy = "Give them in the environment, or in fsspec's configuration"
        raise bad_file(_SECRET.sub("…", url), "this URL holds credentials", remedy)


def retried(call: Callable[[], T]) -> T:
    """Calls, and again with backoff after an error that may pass. Whatever a driver raises comes out as an OSError."""
    import tenacity

    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception(_may_pass),
        wait=tenacity.wait_chain(*(tenacity.wait_random(pause / 2, pause) for pause in _PAUSES)),
        stop=tenacity.stop_after_attempt(len(_PAUSES) + 1) | tenacity.stop_after_delay(_PATIENCE),
        reraise=True,
    )
    try:
        return retrying(call)
    except _FINAL:
        raise
    except Exception as error:
        if _is_forbidden(error):
            raise PermissionError(brief(error)) from None
        if _lacks_credentials(error):
            raise PermissionError("no credentials were found") from None
        raise ConnectionError(brief(error)) from error


def _may_pass(error: BaseException) -> bool:
    return isinstance(error, Exception) and not (
        isinstance(error, _FINAL) or _lacks_credentials(error) or _is_forbidden(error)
    )


def _is_forbidden(error: BaseException) -> bool:
    """Says whether access was denied, which gcsfs tells only in its message, and Azure in a status."""
    statuses = (getattr(error, name, None) for name in ("code", "status_code"))
    return str(error).startswith("Forbidden") or any(status in (401, 403) for status in statuses)


def _lacks_credentials(error: BaseException) -> bool:
    return "Credentials" in type(error).__name__  # each driver has its own class, and none of them need be installed


class Retrying:
    """A file system whose every call is retried."""

    def __init__(self, filesystem: AbstractFileSystem) -> None:
        self._filesystem = filesystem

    def __getattr__(self, name: str) -> Any:
        attribute = getattr(self._filesystem, name)
        if not callable(attribute):
            return attribute
        return lambda *arguments, **options: retried(lambda: attribute(*arguments, **options))


class Ranges(io.RawIOBase):
    """A remote file where each read is one retried request, for just the bytes wanted."""

    def __init__(self, filesystem: AbstractFileSystem, path: str, size: int | None = None) -> None:
        self._filesystem = filesystem
        self._path = path
        self._at = 0
        self._size = self._stated_size() if size is None else size

    def _stated_size(self) -> int:
        details = self._filesystem.info(self._path)
        if details["type"] == "directory":
            raise IsADirectoryError(self._path)
        return int(details["size"])

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._at = max(offset + (0, self._at, self._size)[whence], 0)
        return self._at

    def readinto(self, buffer: Any) -> int:
        end = min(self._at + len(buffer), self._size)
        data = self._filesystem.cat_file(self._path, start=self._at, end=end) if end > self._at else b""
        buffer[: len(data)] = data
        self._at += len(data)
        return len(data)

    def readall(self) -> bytes:
        rest = bytearray(max(self._size - self._at, 0))
        return bytes(rest[: self.readinto(rest)])
