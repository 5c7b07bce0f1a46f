"""Take in deliveries. The raw bytes are stored first, so that whatever happens next loses nothing."""

import io
import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypedDict, cast

from rayal.campaign.answers.matching import COUNTS, Matching
from rayal.campaign.log.events import Delivered
from rayal.campaign.log.store import Store
from rayal.errors import InputError, bad_file
from rayal.formats import archives, delimited
from rayal.formats.reading import ReadOptions, is_beside_the_data, read_file
from rayal.formats.record import Record
from rayal.storage import files, folders
from rayal.storage.blobs import sha256

log = logging.getLogger(__name__)

_SHOWN = 5


class IntakeResult(TypedDict):
    """What became of the rows that were read, and of the files that could not be."""

    accepted: int
    unchanged: int
    skipped: int
    rejected: int
    unanswered: int
    rejects: list[str]
    unreadable: list[str]
    dry_run: bool


@dataclass
class Intake:
    """One run of taking in files, with its running counts."""

    store: Store
    read_options: ReadOptions = field(default_factory=ReadOptions)
    dry_run: bool = False
    counts: dict[str, int] = field(default_factory=lambda: dict.fromkeys(COUNTS, 0))
    rejects: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    """One for each file that could not be read at all."""

    def summary(self) -> IntakeResult:
        return cast(
            IntakeResult, self.counts | {"rejects": self.rejects, "unreadable": self.errors, "dry_run": self.dry_run}
        )

    def take_inbox(self) -> None:
        """Read each file that is new or has changed. A subfolder's name is its files' annotator."""
        inbox, is_told_how = self.store.path("inbox"), self.read_options != ReadOptions()
        for url, info in _files_in(inbox):
            taken = list(self.store.events(Delivered))
            # A local file is hashed anyway: that is cheap, and a copy can keep its old time and size.
            stamp = folders.stamp_of(info) if "://" in url else None
            if stamp and not is_told_how and any((event.name, event.stamp) == (url, stamp) for event in taken):
                continue
            try:
                data = _read(url)
            except InputError as error:  # moved away or locked just now: the next run looks again
                log.warning("%s", error)
                continue
            digest = sha256(data)
            if is_told_how or not any((event.name, event.sha256) == (_printable(url), digest) for event in taken):
                subfolders = url.removeprefix(inbox).split("/")[1:-1]
                self.take(url, data, subfolders[0] if subfolders else None, stamp)

    def take_files(self, urls: Sequence[str], annotator: str | None) -> None:
        for url in urls:
            self.take(files.absolute(url), _read(url), annotator)

    def take(self, name: str, data: bytes, annotator: str | None, stamp: str | None = None) -> None:
        store = self.store
        digest = sha256(data) if self.dry_run else store.deliveries.put(data)
        name, annotator = _printable(name), annotator and _printable(annotator)
        read: list[tuple[str, list[Record]]] = []
        errors: list[str] = []
        try:
            read.extend(read_file(name, io.BytesIO(data), self.read_options, errors))
        except InputError as refusal:
            errors.append(str(refusal))
        self.errors += errors
        error = " ".join(errors) or None
        matchings: list[Matching] = []

        def decide() -> Delivered | None:
            earlier = [event for event in store.events(Delivered) if event.sha256 == digest]
            is_repeat = any(not event.error for event in earlier)
            matchings.append(
                found := Matching(store.ledger(), annotator, self.read_options.format is not None, is_repeat)
            )
            for member, records in read:
                found.add_file(member, records)
            if self.dry_run:
                return None
            rejects = delimited.write(found.rejects) if found.rejects else None
            if rejects:  # before the commit, after which this file is not read again
                files.write(self._rejects_url(name, digest), rejects)
            if not found.answers and any(event.name == name and (error or not event.error) for event in earlier):
                return None
            return Delivered(
                name=name, sha256=digest, stamp=stamp, error=error, counts=dict(found.counts),
                answers_blob=store.blobs.put_json(found.answers) if found.answers else None,
                rejects_blob=store.blobs.put(rejects) if rejects else None,
            )  # fmt: skip

        store.commit(decide)
        self._report(name, digest, matchings[-1], error)

    def _report(self, name: str, digest: str, found: Matching, error: str | None) -> None:
        if error and not found.counts.total():
            return
        self.counts = {key: count + found.counts[key] for key, count in self.counts.items()}
        log.info(
            "%s: %s", name, ", ".join(f"{count:,} {key}" for key, count in found.counts.items() if count) or "empty"
        )
        for reject in found.rejects[:_SHOWN]:
            log.warning("%s", bad_file(reject["file"], reject["reason"], reject["remedy"], reject["line"]))
        if found.rejects and not self.dry_run:
            self.rejects.append(self._rejects_url(name, digest))
            log.warning("All %d rejected rows are in %s", len(found.rejects), self.rejects[-1])

    def _rejects_url(self, name: str, digest: str) -> str:
        stem = re.sub(r"[\\\x00-\x1f]", "_", files.stem(name))[:50]
        return self.store.path("rejects", f"{stem}-{digest[:8]}.csv")


def _printable(name: str) -> str:
    """A name on disk need not be UTF-8."""
    return name.encode(errors="replace").decode()


def _files_in(inbox: str) -> list[tuple[str, folders.Details]]:
    """Oldest first, so that the latest answer is the last read."""
    found = folders.find(inbox) if files.exists(inbox) else {}
    wanted = [(url, info) for url, info in found.items() if info["size"] and not is_beside_the_data(url)]
    return sorted(wanted, key=lambda item: folders.modified(item[1]))


def _read(url: str) -> bytes:
    with files.opened(url) as stream:
        archives.check_size(url, stream.seek(0, io.SEEK_END))
    return files.read(url)
