"""Personal links. Only a hash of each secret is stored, in a file of its own outside the log."""

import json
import logging
import secrets
from collections.abc import Collection
from typing import TypedDict

from rayal.campaign.labels.answer import LEAD, voter_of
from rayal.campaign.log.store import Store
from rayal.errors import RayalError
from rayal.storage import files, folders
from rayal.storage.blobs import sha256

log = logging.getLogger(__name__)

VERSION = 1
_BASE = "address"


class _Stored(TypedDict):
    version: int
    voter: str
    sha256: str


class Links:
    """A campaign's links, as they were last read."""

    def __init__(self, store: Store) -> None:
        self._folder = store.path("links")
        self._stamps: dict[str, str] = {}
        self._voters: dict[str, str] = {}
        """Each voter, under the hash of their secret."""
        self.refresh()

    def refresh(self) -> None:
        listed = folders.listing(self._folder)
        stamps = {name: folders.stamp_of(info) for name, info in listed.items() if name.endswith(".json")}
        if stamps != self._stamps:
            self._voters = {link["sha256"]: link["voter"] for link in map(self._read, stamps) if link}
            self._stamps = stamps

    def voter_with(self, secret: str) -> str | None:
        """Return whose secret this is. Only hashes are compared, so the time taken says nothing about a real one."""
        return self._voters.get(sha256(secret.encode()))

    def has(self, voter: str) -> bool:
        return voter in self._voters.values()

    def make(self, voter: str) -> str:
        """Give the voter a new secret, in place of any other. This is the only time that it can be read."""
        secret = secrets.token_urlsafe(32)
        stored = _Stored(version=VERSION, voter=voter, sha256=sha256(secret.encode()))
        files.write(self._url(voter), json.dumps(stored).encode())
        return secret

    def keep_only(self, team: Collection[str]) -> None:
        """Delete the links of those who have left, so that none works again if its person returns."""
        for voter in {*self._voters.values()} - {LEAD, *map(voter_of, team)}:
            files.remove(self._url(voter))

    def _url(self, voter: str) -> str:
        return files.join(self._folder, f"{sha256(voter.encode())[:16]}.json")

    def note_base(self, base: str) -> None:
        """Remember the server's address, so that a link made beside it can be printed whole."""
        files.write(files.join(self._folder, _BASE), base.encode())

    def noted_base(self) -> str | None:
        url = files.join(self._folder, _BASE)
        return files.read(url).decode(errors="replace") if files.exists(url) else None

    def _read(self, name: str) -> _Stored | None:
        """Return a stored link, or None if it is damaged. That lets nobody in, and keeps nobody else out."""
        url = files.join(self._folder, name)
        try:
            link = json.loads(files.read(url))
            if link["version"] <= VERSION:
                return _Stored(version=link["version"], voter=link["voter"], sha256=link["sha256"])
        except (ValueError, KeyError, TypeError):
            pass
        except RayalError:
            if files.exists(url):
                raise
            return None
        log.warning("%s: this link is damaged, or is from a newer rayal. `rayal serve --new-link` replaces it.", url)
        return None


def revoke_links_of_leavers(store: Store) -> None:
    if folders.listing(store.path("links")):
        Links(store).keep_only(store.settings().team)
