"""Take in deliveries. The raw bytes are stored first, so that whatever happens next loses nothing."""

import io
import logging
import re
import zipfile
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypedDict

from rayal.campaign.intake import inbox
from rayal.campaign.intake.inbox import Incoming, printable
from rayal.campaign.intake.receipt import Delivery, Receipt
from rayal.campaign.intake.replies import File
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.rows import DeliveryRow
from rayal.campaign.log.events import Received
from rayal.campaign.log.store import Store
from rayal.errors import InputError, RayalError, bad_file, brief
from rayal.formats.file_summary import Understood, report
from rayal.formats.reader import ReadOptions, read_file
from rayal.formats.tables import delimited
from rayal.messages.wording import many
from rayal.storage import files
from rayal.storage.blobs import sha256

log = logging.getLogger(__name__)

_SHOWN = 10
_STORED_SINGLY = 8
"""More files than this are stored as one zip, since each write waits for the disk."""
_BYTES_A_COMMIT = 64 << 20
_UNSAFE_IN_NAMES = re.compile(r"[\\\x00-\x1f\x7f-\x9f]")


class IntakeResult(TypedDict):
    """What became of the rows that were read, and of the files that could not be."""

    accepted: int
    unchanged: int
    skipped: int
    outranked: int
    unissued: int
    rejected: int
    unanswered: int
    notes: list[str]
    rejects: list[str]
    unreadable: list[str]
    dry_run: bool


@dataclass
class _InboxScan:
    """What a look at the inbox showed."""

    changed: list[Incoming] = field(default_factory=list)
    """The files that are new, or have changed since they were read."""
    hashes: set[str] = field(default_factory=set)
    """The hashes of all its files."""
    old_errors: list[str] = field(default_factory=list)
    """Why each of the unchanged files could not be read, if it could not."""


@dataclass
class Intake:
    """One run of taking in files, with its running counts."""

    store: Store
    read_options: ReadOptions = field(default_factory=ReadOptions)
    dry_run: bool = False
    annotator: str | None = None
    """The author of every row that names none."""
    errors: list[str] = field(default_factory=list)
    """One for each file that could not be read at all."""
    _is_vouched: bool = False
    """Whether the user vouches for answers that look unsegmented."""
    _is_quiet: bool = False
    _counts: Counter[str] = field(default_factory=Counter)
    _notes: list[str] = field(default_factory=list)
    _rejects: list[str] = field(default_factory=list)

    def summary(self) -> IntakeResult:
        counts = self._counts
        return IntakeResult(
            accepted=counts["accepted"],
            unchanged=counts["unchanged"],
            skipped=counts["skipped"],
            outranked=counts["outranked"],
            unissued=counts["unissued"],
            rejected=counts["rejected"],
            unanswered=counts["unanswered"],
            notes=self._notes,
            rejects=self._rejects,
            unreadable=self.errors,
            dry_run=self.dry_run,
        )

    def take_inbox(self) -> None:
        """Read each file that is new or has changed, or every file if the user has said how to read them."""
        self.store.check_whole()
        scan = self._scan_inbox()
        last_group = self._commit_full_groups(scan.changed, scan.hashes)
        unreadable = sorted(map(printable, scan.old_errors + self.errors))
        if last_group or unreadable != self.store.unreadable():
            self._commit(last_group, scan.hashes, unreadable)

    def take_files(self, urls: Sequence[str]) -> None:
        """Read these files and folders, whether or not they have been read before."""
        incoming = inbox.named(urls)
        self._is_vouched = len(incoming) == 1 and self.read_options.vouches_for(self.read_options.format or "")
        if last_group := self._commit_full_groups(incoming):
            self._commit(last_group)

    def take(self, name: str, data: bytes) -> None:
        """Take in a file that exists only as these bytes, and whose format is known."""
        self._is_vouched = True
        self._commit([self._parse(Incoming(name), data)])

    def take_together(self, contents: Mapping[Incoming, bytes]) -> None:
        """Take in several such files, in one commit. A server does so all day, so only rejected rows are logged."""
        self._is_quiet = True
        self._commit([self._parse(file, data) for file, data in contents.items()])

    def _scan_inbox(self) -> _InboxScan:
        rereads_all = self.read_options != ReadOptions()
        last_read = {} if rereads_all else {row["name"]: row for row in self.store.deliveries()}
        scan = _InboxScan()
        for file in inbox.in_inbox(self.store.path("inbox"), self.errors):
            known = last_read.get(file.name)
            try:
                digest = _hash_of(file, known)
            except RayalError as error:
                self.errors.append(printable(str(error)))
                continue
            scan.hashes.add(digest)
            if not known or known["sha256"] != digest:
                scan.changed.append(file)
            elif known["error"]:
                scan.old_errors.append(known["error"])
        return scan

    def _commit_full_groups(self, incoming: Sequence[Incoming], inbox_hashes: Collection[str] = ()) -> list[Delivery]:
        """Read the files, and commit whenever they have filled a group. Return the rest, which is not committed."""
        group: list[Delivery] = []
        group_bytes = 0
        understood: list[Understood] = []
        for file in incoming:
            try:
                delivery = self._parse(file, file.read(), understood)
            except RayalError as error:
                self.errors.append(printable(str(error)))
                continue
            group.append(delivery)
            group_bytes += len(delivery.data)
            if group_bytes > _BYTES_A_COMMIT:
                self._commit(group, inbox_hashes)
                group = []
                group_bytes = 0
        report(understood)
        return group

    def _parse(self, file: Incoming, data: bytes, understood: list[Understood] | None = None) -> Delivery:
        members: list[File] = []
        errors: list[str] = []
        try:
            members.extend(read_file(file.name, io.BytesIO(data), self.read_options, errors, understood))
        except InputError as refusal:
            errors.append(str(refusal))
        except Exception as error:  # whatever a reader trips on, one file must not stop the others
            errors.append(str(bad_file(file.name, f"it cannot be read ({brief(error)})", "Save or export it again")))
        problem = printable(" ".join(errors)) or None
        if problem:
            self.errors.append(problem)
        author = printable(self.annotator or file.sender or "")
        return Delivery(file, author, data, sha256(data), members, problem)

    def _commit(
        self, group: Sequence[Delivery], inbox_hashes: Collection[str] = (), unreadable: list[str] | None = None
    ) -> None:
        """Record a group of files in one commit. `unreadable` is given after a look at the whole inbox."""
        store = self.store
        team = store.settings().team
        raw = [] if self.dry_run else self._store_raw(group)
        attempts: list[Receipt] = []

        def record(ledger: Ledger, time: float) -> Received | None:
            last_hashes = {row["name"]: row["sha256"] for row in ledger.deliveries}
            receipt = Receipt(ledger, time, team, inbox_hashes, self._is_vouched)
            attempts.append(receipt)
            for delivery in group:
                receipt.add(delivery)
            has_new_file = any(last_hashes.get(row["name"]) != row["sha256"] for row in receipt.deliveries)
            has_new_errors = unreadable is not None and unreadable != store.unreadable()
            if self.dry_run or not (receipt.answers or has_new_file or has_new_errors):
                return None
            return Received(
                deliveries_blob=store.blobs.put_json(receipt.deliveries),
                answers_blob=store.blobs.put_json(receipt.answers) if receipt.answers else None,
                rejects_blob=store.blobs.put(self._write_rejects(receipt)) if receipt.rejects else None,
                raw=raw,
                unreadable=unreadable,
            )

        event = store.commit_recorded(record)
        receipt = attempts[-1]
        if receipt.rejects and not event and not self.dry_run:
            self._write_rejects(receipt)
        self._report(receipt)

    def _store_raw(self, group: Sequence[Delivery]) -> list[str]:
        """Store the bytes that the campaign does not have yet. Return the names that they are stored under."""
        stored = {row["sha256"] for row in self.store.deliveries()}
        new = {delivery.sha256: delivery.data for delivery in group if delivery.sha256 not in stored}
        if len(new) <= _STORED_SINGLY:
            return [self.store.deliveries_folder.put(data) for data in new.values()]
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            for digest, data in new.items():
                archive.writestr(zipfile.ZipInfo(digest), data)
        return [self.store.deliveries_folder.put(packed.getvalue())]

    def _write_rejects(self, receipt: Receipt) -> bytes:
        """Write the rejects file, and return its bytes. One that exists is left alone, as the lead may be mending it.

        This comes before the commit, because after it the deliveries are not read again.
        """
        data = delimited.write(receipt.rejects)
        url = self._rejects_url(receipt)
        if not files.exists(url) and not self.store.is_rehearsal:
            files.write(url, data)
        return data

    def _rejects_url(self, receipt: Receipt) -> str:
        sources = [row["name"] for row in receipt.deliveries if row["counts"].get("rejected")]
        stem = _UNSAFE_IN_NAMES.sub("_", files.stem(sources[0]))[:50] if len(sources) == 1 else "several"
        digest = sha256(repr(receipt.rejects).encode())
        return self.store.path("rejects", f"{stem}-{digest[:8]}.csv")

    def _report(self, receipt: Receipt) -> None:
        readable = [row for row in receipt.deliveries if row["counts"] or not row["error"]]
        for row in readable:
            self._counts.update(row["counts"])
        self._notes += receipt.notes
        if not self._is_quiet:
            _log_outcomes(readable, receipt.notes)
        for reject in receipt.rejects[: _SHOWN // 2]:
            log.warning("%s", bad_file(reject["file"], reject["reason"], reject["remedy"], reject["line"]))
        if receipt.rejects and not self.dry_run:
            url = self._rejects_url(receipt)
            self._rejects.append(url)
            rejected = many(len(receipt.rejects), "rejected row", "is")
            log.warning("%s in %s. Do as each `remedy` says, and send it back", rejected, url)


def _hash_of(file: Incoming, last_read: DeliveryRow | None) -> str:
    """Return the hash of the file's bytes. It is not read if its stamp shows that it has not changed."""
    if last_read and file.stamp and file.stamp == last_read["stamp"]:
        return last_read["sha256"]
    return sha256(file.read())


def _log_outcomes(read: Sequence[DeliveryRow], notes: Sequence[str]) -> None:
    for row in read[:_SHOWN]:
        counts = ", ".join(f"{count:,} {outcome}" for outcome, count in row["counts"].items())
        log.info("%s: %s", row["name"], counts or "empty")
    if len(read) > _SHOWN:
        log.info("%s read: see `rayal history`", many(len(read) - _SHOWN, "more file", "was"))
    for note in notes[:_SHOWN]:
        log.warning("%s", note)
    if len(notes) > _SHOWN:
        log.warning("There are %d more such notes, which --json lists", len(notes) - _SHOWN)
