"""Take in deliveries. The raw bytes are stored first, so that whatever happens next loses nothing."""

import io
import logging
import re
import zipfile
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypedDict

from rayal.campaign.intake import inbox
from rayal.campaign.intake.inbox import Incoming, printable
from rayal.campaign.intake.placement import Placer
from rayal.campaign.intake.receipt import Delivery, Receipt
from rayal.campaign.intake.replies import File
from rayal.campaign.labels.answer import voter_of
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
_STORED_SINGLY = 8  # more files than this are stored as one zip, since each write waits for the disk
_BYTES_A_COMMIT = 64 << 20


class IntakeResult(TypedDict):
    """What became of the rows that were read, and of the files that could not be. docs/team.md explains each key."""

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
class Intake:
    """One run of taking in files, with its running counts."""

    store: Store
    read_options: ReadOptions = field(default_factory=ReadOptions)
    dry_run: bool = False
    annotator: str | None = None
    errors: list[str] = field(default_factory=list)
    """One for each file that could not be read at all."""
    _is_vouched: bool = False
    _is_quiet: bool = False
    _folders: set[str] = field(default_factory=set)
    _counts: Counter[str] = field(default_factory=Counter)
    _notes: list[str] = field(default_factory=list)
    _rejects: list[str] = field(default_factory=list)

    def summary(self) -> IntakeResult:
        counts = self._counts
        return IntakeResult(
            accepted=counts["accepted"], unchanged=counts["unchanged"], skipped=counts["skipped"],
            outranked=counts["outranked"], unissued=counts["unissued"], rejected=counts["rejected"],
            unanswered=counts["unanswered"], notes=self._notes, rejects=self._rejects, unreadable=self.errors,
            dry_run=self.dry_run,
        )  # fmt: skip

    def take_inbox(self) -> None:
        """Read each file that is new or has changed, or every file if the user has said how to read them."""
        self.store.check_whole()
        latest = {} if self.read_options != ReadOptions() else {row["name"]: row for row in self.store.deliveries()}
        unreadable, present, changed = list[str](), set[str](), list[Incoming]()
        for file in inbox.in_inbox(self.store.path("inbox"), self.errors):
            known = latest.get(file.name)
            self._folders.update(map(voter_of, file.folders))
            try:
                digest = known["sha256"] if known and file.stamp and file.stamp == known["stamp"] else None
                present.add(digest := digest or sha256(file.read()))
            except RayalError as error:
                self.errors.append(printable(str(error)))
                continue
            if not known or known["sha256"] != digest:
                changed.append(file)
            elif known["error"]:
                unreadable.append(known["error"])
        self._take(changed, present, unreadable)

    def take_files(self, urls: Sequence[str]) -> None:
        named = inbox.named(urls)
        self._is_vouched = len(named) == 1 and self.read_options.vouches_for(self.read_options.format or "")
        self._folders.update(voter_of(folder) for file in named for folder in file.folders)
        self._take(named, set(), None)

    def take(self, name: str, data: bytes) -> None:
        """Take in a file that exists only as these bytes, and whose format is known."""
        self._is_vouched = True
        self._commit([self._parse(Incoming(name), data)], set(), None)

    def take_together(self, contents: Mapping[Incoming, bytes]) -> None:
        """Take in several such files, in one commit. A server does so all day, so only rejected rows are logged."""
        self._is_quiet = True
        self._commit([self._parse(file, data) for file, data in contents.items()], set(), None)

    def _take(self, incoming: Sequence[Incoming], present: set[str], unreadable: list[str] | None) -> None:
        group, size, understood = list[Delivery](), 0, list[Understood]()
        for file in incoming:
            try:
                group.append(self._parse(file, data := file.read(), understood))
            except RayalError as error:
                self.errors.append(printable(str(error)))
                continue
            if (size := size + len(data)) > _BYTES_A_COMMIT:
                self._commit(group, present, None)
                group, size = [], 0
        report(understood)
        unreadable = None if unreadable is None else sorted(map(printable, unreadable + self.errors))
        if group or unreadable not in (None, self.store.unreadable()):
            self._commit(group, present, unreadable)

    def _parse(self, file: Incoming, data: bytes, understood: list[Understood] | None = None) -> Delivery:
        members, errors = list[File](), list[str]()
        try:
            members.extend(read_file(file.name, io.BytesIO(data), self.read_options, errors, understood))
        except InputError as refusal:
            errors.append(str(refusal))
        except Exception as error:  # whatever a reader trips on, one file must not stop the others
            errors.append(str(bad_file(file.name, f"it cannot be read ({brief(error)})", "Save or export it again")))
        self.errors += (error_text := [printable(" ".join(errors))] if errors else [])
        return Delivery(file, data, sha256(data), members, next(iter(error_text), None))

    def _commit(self, group: Sequence[Delivery], present: set[str], unreadable: list[str] | None) -> None:
        store, receipts = self.store, list[Receipt]()
        team, annotator = store.settings().team, self.annotator and printable(self.annotator)
        raw = [] if self.dry_run else self._store_raw(group)

        def record(ledger: Ledger, time: float) -> Received | None:
            known = {(row["name"], row["sha256"]) for row in {row["name"]: row for row in ledger.deliveries}.values()}
            placer = Placer(ledger, team, annotator, self._folders)
            receipts.append(receipt := Receipt(ledger, time, placer, present, self._is_vouched))
            for delivery in group:
                receipt.add(delivery)
            is_news = receipt.answers or any((row["name"], row["sha256"]) not in known for row in receipt.deliveries)
            if self.dry_run or not (is_news or unreadable not in (None, store.unreadable())):
                return None
            return Received(
                deliveries_blob=store.blobs.put_json(receipt.deliveries),
                answers_blob=store.blobs.put_json(receipt.answers) if receipt.answers else None,
                rejects_blob=store.blobs.put(self._write_rejects(receipt)) if receipt.rejects else None,
                raw=raw,
                unreadable=unreadable,
            )

        if not store.commit_recorded(record) and receipts[-1].rejects and not self.dry_run:
            self._write_rejects(receipts[-1])
        self._report(receipts[-1])

    def _store_raw(self, group: Sequence[Delivery]) -> list[str]:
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
        """This comes before the commit, after which the files are not read again. A copy being mended is left alone."""
        data = delimited.write(receipt.rejects)
        if not files.exists(url := self._rejects_url(receipt)) and not self.store.is_rehearsal:
            files.write(url, data)
        return data

    def _rejects_url(self, receipt: Receipt) -> str:
        sources = [row["name"] for row in receipt.deliveries if row["counts"].get("rejected")]
        stem = re.sub(r"[\\\x00-\x1f\x7f-\x9f]", "_", files.stem(sources[0]))[:50] if len(sources) == 1 else "several"
        return self.store.path("rejects", f"{stem}-{sha256(repr(receipt.rejects).encode())[:8]}.csv")

    def _report(self, receipt: Receipt) -> None:
        read = [row for row in receipt.deliveries if row["counts"] or not row["error"]]
        for row in read:
            self._counts.update(row["counts"])
        self._notes += receipt.notes
        if not self._is_quiet:
            _log_outcomes(read, receipt.notes)
        for reject in receipt.rejects[: _SHOWN // 2]:
            log.warning("%s", bad_file(reject["file"], reject["reason"], reject["remedy"], reject["line"]))
        if receipt.rejects and not self.dry_run:
            self._rejects.append(url := self._rejects_url(receipt))
            log.warning(
                "%s in %s. Do as each `remedy` says, and send it back",
                many(len(receipt.rejects), "rejected row", "is"),
                url,
            )


def _log_outcomes(read: Sequence[DeliveryRow], notes: Sequence[str]) -> None:
    for row in read[:_SHOWN]:
        log.info("%s: %s", row["name"], ", ".join(f"{n:,} {key}" for key, n in row["counts"].items()) or "empty")
    if len(read) > _SHOWN:
        log.info("%s read: see `rayal history`", many(len(read) - _SHOWN, "more file", "was"))
    for note in notes[:_SHOWN]:
        log.warning("%s", note)
    if len(notes) > _SHOWN:
        log.warning("There are %d more such notes, which --json lists", len(notes) - _SHOWN)
