"""Find the files that annotators have sent, and the folders that may say who sent them."""

import io
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from rayal.errors import RayalError
from rayal.formats.datasets import is_beside_the_data
from rayal.formats.label_files import data_files
from rayal.io import archives
from rayal.storage import files, folders


@dataclass(frozen=True)
class Incoming:
    """A file that may hold answers."""

    url: str
    folders: tuple[str, ...] = ()
    """The folders above it, outermost first. One that bears a known person's name makes the file theirs."""
    owner: str | None = None
    """The one of those folders that can also name somebody new."""
    stamp: str | None = None
    """Tells, without reading it, that a file in an object store is unchanged."""
    size: int | None = None

    @property
    def name(self) -> str:
        return printable(self.url)

    def read(self) -> bytes:
        if "://" in self.url:
            with files.opened(self.url, size=self.size) as stream:
                archives.check_size(self.url, stream.seek(0, io.SEEK_END))
        else:
            with files.reading(self.url):
                archives.check_size(self.url, os.path.getsize(self.url))
        return files.read(self.url)


def printable(text: str) -> str:
    """Text that can be stored. A name on disk need not be UTF-8, and JSON can hold half an emoji."""
    return text.encode(errors="replace").decode()


def in_inbox(inbox: str, problems: list[str]) -> list[Incoming]:
    """The inbox's files, oldest first. What cannot be listed is described in `problems`."""
    try:
        found = folders.find(inbox, problems)
    except RayalError as error:
        if not _is_absent(inbox):
            problems.append(str(error))
        return []
    wanted = [(url, info) for url, info in found.items() if info["size"] and not is_beside_the_data(url)]
    # A local file is always read: that is cheap, and a copy can keep its old time and size.
    return [
        replace(_below(inbox, url, folders.stamp_of(info) if "://" in url else None), size=info["size"])
        for url, info in sorted(wanted, key=lambda item: folders.modified(item[1]))
    ]


def _is_absent(folder: str) -> bool:
    try:
        return not files.exists(folder)
    except RayalError:
        return False


def named(urls: Sequence[str]) -> list[Incoming]:
    """The files that a user names, in their order. A folder is read as the inbox is."""
    found = {one.url: one for url in urls for one in _at(url)}
    names = Counter(url.rsplit("/", 1)[-1] for url in found)
    # Files of one name in several folders, as from `returns/*/round-0001.xlsx`, are from several people.
    return [
        one if one.owner or names[url.rsplit("/", 1)[-1]] == 1 else Incoming(url, one.folders, one.folders[-1])
        for url, one in found.items()
    ]


def _at(url: str) -> Iterator[Incoming]:
    root, times = files.absolute(url), {name: folders.modified(info) for name, info in folders.find(url).items()}
    for name in map(files.absolute, sorted(data_files([url]), key=times.__getitem__)):
        one = _below(root, name, None) if name.startswith(f"{root.rstrip('/')}/") else Incoming(name)
        yield Incoming(name, one.folders or (printable(name.split("/")[-2]),), one.owner)


def _below(root: str, url: str, stamp: str | None) -> Incoming:
    above = tuple(map(printable, url.removeprefix(root.rstrip("/")).split("/")[1:-1]))
    return Incoming(url, above, above[0] if above else None, stamp)
