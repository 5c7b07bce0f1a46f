"""The digest holds, in one file, the many small ones that every round reads from an object store.

Without it, a round that only waits would make a request for each commit and each delivery of the whole campaign. It
is only a copy: an entry of the log counts only while the store lists the same version of it, and a blob never
changes. `rayal verify` reads the files themselves.
"""

import gzip
import json
import zlib
from base64 import b64decode, b64encode
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from rayal.errors import RayalError
from rayal.storage import files

VERSION = 1
FILE = "digest"


@dataclass
class Digest:
    """Copies of some files, each under a key that changes whenever the file does."""

    url: str | None
    """A campaign on a disk has none, since its files are quick to read."""
    _stored: dict[str, bytes] = field(default_factory=dict)
    _current: dict[str, bytes] = field(default_factory=dict)

    @classmethod
    def read(cls, url: str) -> "Digest":
        """Return the campaign's digest. One that is missing or damaged is empty."""
        if "://" not in url:
            return cls(None)
        with suppress(RayalError, OSError, EOFError, ValueError, KeyError, TypeError, zlib.error):
            content = json.loads(gzip.decompress(files.read(url)))
            if content["version"] == VERSION:
                return cls(url, {key: b64decode(copy) for key, copy in content["files"].items()})
        return cls(url)

    def copy_of(self, key: str, read: Callable[[], bytes]) -> bytes:
        """Return the file with this key, which is read only if the digest lacks it."""
        data = self._current.get(key) or self._stored.get(key) or read()
        if self.url:
            self._current[key] = data
        return data

    def write(self) -> None:
        """Store the files that have been asked for, if any of them is new."""
        if self.url is None or self._current.keys() <= self._stored.keys():
            return
        copies = {key: b64encode(data).decode() for key, data in self._current.items()}
        files.write(self.url, gzip.compress(json.dumps({"version": VERSION, "files": copies}).encode()))
        self._stored = dict(self._current)
