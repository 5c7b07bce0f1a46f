"""Keeps files that never change, each named by the SHA-256 of their bytes."""

import gzip
import hashlib
import json
from dataclasses import dataclass
from typing import Any

from rayal.errors import InputError, RayalError
from rayal.storage import files

_RESTORE = "Restore this file from a backup; `rayal verify` checks the others"


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def damaged(url: str, cause: str, remedy: str = _RESTORE) -> RayalError:
    return RayalError(f"{url}: {cause}. {remedy}.")


@dataclass(frozen=True)
class Blobs:
    """A folder of files that are named by their hashes, and checked against them whenever they are read."""

    url: str
    unwritten: dict[str, bytes] | None = None
    """If given, new files are kept here and the folder is only read."""

    def put(self, data: bytes) -> str:
        name = sha256(data)
        if self.unwritten is not None:
            self.unwritten[name] = data
            return name
        url = files.join(self.url, name)
        try:
            if "://" in url or not files.exists(url):  # an object store is simply tried, which takes one request
                files.write(url, data, overwrite=False)
                return name
        except FileExistsError:
            pass
        if files.read(url) != data:
            files.write(url, data)
        return name

    def get(self, name: str) -> bytes:
        if self.unwritten and name in self.unwritten:
            return self.unwritten[name]
        url = files.join(self.url, name)
        try:
            data = files.read(url)
        except InputError:
            raise damaged(url, "this stored file is missing or cannot be read") from None
        if sha256(data) != name:
            raise damaged(url, "this stored file no longer matches its hash")
        return data

    def put_json(self, value: Any) -> str:
        return self.put(gzip.compress(json.dumps(value, ensure_ascii=False).encode(), 3, mtime=0))

    def get_json(self, name: str) -> Any:
        return json_in(self.get(name))


def json_in(blob: bytes) -> Any:
    """Return the value of a blob that `put_json` stored."""
    return json.loads(gzip.decompress(blob))
