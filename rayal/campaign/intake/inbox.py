"""Find the files that annotators have sent."""

import io
import os
from collections.abc import Sequence
from dataclasses import dataclass

from rayal.errors import RayalError
from rayal.formats.datasets import is_beside_the_data
from rayal.formats.label_files import data_files
from rayal.io import archives
from rayal.storage import files, folders


@dataclass(frozen=True)
class Incoming:
    """A file that may hold answers."""

    url: str
    sender: str | None = None
    """The person whose link it came through, if it came through the server."""
    stamp: str | None = None
    """Tells, without reading it, that a file in an object store is unchanged."""
    size: int | None = None

    @property
    def name(self) -> str:
        return printable(self.url)

    def read(self) -> bytes:
        """Return the file's bytes, unless it is too large to hold."""
        if "://" in self.url:
            with files.opened(self.url, size=self.size) as stream:
                archives.check_size(self.url, stream.seek(0, io.SEEK_END))
        else:
            with files.reading(self.url):
                archives.check_size(self.url, os.path.getsize(self.url))
        return files.read(self.url)


def printable(text: str) -> str:
    """Return the text fit to be stored. A name on disk need not be UTF-8, and JSON can hold half an emoji."""
    return text.encode(errors="replace").decode()


def in_inbox(inbox: str, problems: list[str]) -> list[Incoming]:
    """Return the inbox's files, oldest first. What cannot be listed is described in `problems`."""
    try:
        listing = folders.find(inbox, problems)
    except RayalError as error:
        if not _is_absent(inbox):
            problems.append(str(error))
        return []
    incoming = []
    for url in sorted(listing, key=lambda url: folders.modified(listing[url])):
        info = listing[url]
        if info["size"] and not is_beside_the_data(url):
            # A local file has no stamp, and is always read, since a copy can keep its old time and size.
            stamp = folders.stamp_of(info) if "://" in url else None
            incoming.append(Incoming(url, stamp=stamp, size=info["size"]))
    return incoming


def _is_absent(folder: str) -> bool:
    try:
        return not files.exists(folder)
    except RayalError:
        return False


def named(urls: Sequence[str]) -> list[Incoming]:
    """Return the files that a user names, in that order. A folder gives its files, oldest first."""
    file_urls: list[str] = []
    for url in urls:
        times = {name: folders.modified(info) for name, info in folders.find(url).items()}
        file_urls += map(files.absolute, sorted(data_files([url]), key=times.__getitem__))
    return [Incoming(url) for url in dict.fromkeys(file_urls)]
