"""A log of numbered commits. Creating the next number, if it is absent, is the only way to add one."""

import json
import re
import uuid
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypedDict

from rayal.campaign.log.digest import Digest
from rayal.errors import bad_file
from rayal.storage import files, folders
from rayal.storage.blobs import damaged, sha256
from rayal.storage.outputs import check_lasting

VERSION = 4
_CAN_CREATE_IF_ABSENT = {"file", "local", "s3", "s3a", "gs", "gcs", "abfs", "abfss", "az"}


class CommitBody(TypedDict):
    """What a commit says: when it was made, its event as JSON, and the blob of the totals after it."""

    time: float
    event: Mapping[str, object]
    changes_labels: bool
    tally_blob: str


@dataclass(frozen=True)
class Commit:
    """One entry of the log, with the hash that the next one names as its parent."""

    number: int
    version: int
    sha256: str
    body: CommitBody


class CommitLog:
    """The commits in one folder, as far as they have been read."""

    def __init__(self, url: str, digest: Digest | None = None) -> None:
        self.url = url
        self._digest = digest or Digest(None)
        self._stamps: dict[str, str] = {}
        self._own_entries: dict[int, bytes] = {}
        """This process wrote these, and has not yet seen them listed."""
        self.commits: list[Commit] = []
        self.is_detached = False
        """Whether the folder is neither read nor written any more."""

    def refresh(self) -> None:
        """Read what has been added. Each commit holds its own hash and its parent's, so damage cannot pass."""
        if self.is_detached:
            return
        numbers = [int(name[:8]) for name in self._names() if re.fullmatch(r"\d{8}\.json", name)]
        # Counting up to the highest also finds a commit that a listing, made while it was written, missed.
        wanted = range(len(self.commits) + 1, max(numbers, default=0) + 1)
        with ThreadPoolExecutor(16) as threads:
            is_remote = "://" in self.url
            contents = threads.map(self._read, wanted) if is_remote else map(self._read, wanted)
            for number, data in zip(wanted, contents, strict=True):
                self.commits.append(self._parse(number, data))
        for number in [number for number in self._own_entries if _name(number) in self._stamps]:
            self._read(number)  # which puts it in the digest
            del self._own_entries[number]

    def append(self, body: CommitBody) -> bool:
        """Add a commit. Return False if a rival has taken the next number: then refresh, decide again, and retry."""
        number = len(self.commits) + 1
        # The nonce lets a writer that lost the store's answer tell its own commit from a rival's.
        entry = {"version": VERSION, "number": number, "parent": self._head(), "nonce": uuid.uuid4().hex, "body": body}
        data = json.dumps(entry | {"sha256": _checksum(entry)}, ensure_ascii=False).encode() + b"\n"
        try:
            if not self.is_detached:
                files.write(self._url(number), data, overwrite=False)
        except FileExistsError:
            return False
        if self._digest.url:
            self._own_entries[number] = data
        self.commits.append(self._parse(number, data))
        return True

    @property
    def has_unlisted_entries(self) -> bool:
        return bool(self._own_entries)

    def _names(self) -> list[str]:
        if "://" not in self.url:
            return folders.names(self.url)
        self._stamps = {name: folders.stamp_of(info) for name, info in folders.listing(self.url).items()}
        return list(self._stamps)

    def _head(self) -> str | None:
        """Return the hash of the last commit."""
        return self.commits[-1].sha256 if self.commits else None

    def _url(self, number: int) -> str:
        return files.join(self.url, _name(number))

    def _read(self, number: int) -> bytes:
        if "://" not in self.url and not files.exists(self._url(number)):
            raise damaged(self._url(number), "this log entry is missing")

        def read() -> bytes:
            return self._own_entries.get(number) or files.read(self._url(number))

        stamp = self._stamps.get(_name(number))
        return self._digest.copy_of(f"{number} {stamp}", read) if stamp else read()

    def _parse(self, number: int, data: bytes) -> Commit:
        url = self._url(number)
        try:
            entry = json.loads(data)
            if entry["version"] > VERSION:
                cause = f"this has format version {entry['version']}, newer than this rayal's {VERSION}"
                raise bad_file(url, cause, "Upgrade rayal")
            checksum = entry.pop("sha256")
            if (checksum, entry["number"], entry["parent"]) == (_checksum(entry), number, self._head()):
                return Commit(number, entry["version"], checksum, entry["body"])
        except (ValueError, KeyError, TypeError):
            pass
        raise damaged(url, "this log entry is truncated or damaged")


def _name(number: int) -> str:
    return f"{number:08}.json"


def _checksum(entry: Mapping[str, object]) -> str:
    return sha256(json.dumps(entry, sort_keys=True).encode())


def check_store(url: str) -> None:
    """Refuse a store where two writers could both believe that they made the same commit."""
    check_lasting(url)
    protocol = files.resolve(url)[0].protocol
    protocols = {protocol} if isinstance(protocol, str) else set(protocol)
    probe = files.join(url, f".{uuid.uuid4().hex}.tmp")
    # Other fsspec drivers check and then write, which would pass the probe and still race.
    if _CAN_CREATE_IF_ABSENT & protocols:
        try:
            files.write(probe, b"first", overwrite=False)
            files.write(probe, b"second", overwrite=False)
        except FileExistsError:
            return
        finally:
            files.remove(probe)
    remedy = "Use a local or NFS folder, S3, Google Cloud Storage or Azure Blob Storage"
    raise bad_file(url, "this store cannot create a file only if it is absent, so it could issue a batch twice", remedy)
