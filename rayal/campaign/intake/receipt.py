"""Several files' worth of answers, added to the ledger as one commit will record them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from rayal.campaign.intake.file_record import FileRecord
from rayal.campaign.intake.inbox import Incoming
from rayal.campaign.intake.outcomes import Outcome
from rayal.campaign.intake.placement import HeldReply, PlacedReply, Placer
from rayal.campaign.intake.replies import File, Refusal, Reject, reject_of, replies_in
from rayal.campaign.intake.row_matcher import Matcher
from rayal.campaign.intake.space_habit import Spacing
from rayal.campaign.intake.succession import Version
from rayal.campaign.labels import updates
from rayal.campaign.labels.answer import UNSIGNED, voter_of
from rayal.campaign.labels.ledger import PARTS, Ledger
from rayal.campaign.labels.rows import AnswerRow, DeliveryRow
from rayal.formats.tables import rejects


@dataclass(frozen=True)
class Delivery:
    """A file that has been read: its bytes, its records, and why it or a member of it could not be understood."""

    file: Incoming
    author: str
    """The name that the lead or the server gave for it, or nothing."""
    data: bytes
    sha256: str
    members: Sequence[File]
    error: str | None


@dataclass
class Receipt:
    """The rows that a group of deliveries adds, and what there is to say about them."""

    ledger: Ledger
    time: float
    team: Sequence[str]
    inbox_hashes: Collection[str]
    """The hashes of the files that are in the inbox now, if these come from there."""
    is_vouched: bool
    """Whether the user vouches for answers that look unsegmented."""
    deliveries: list[DeliveryRow] = field(default_factory=list)
    answers: list[AnswerRow] = field(default_factory=list)
    rejects: list[Reject] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    _originals_by_hash: dict[str, list[int]] = field(default_factory=dict)
    _deliveries_by_path: dict[str, list[int]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for number, row in enumerate(self.ledger.deliveries, 1):
            self._index(number, row)

    def add(self, delivery: Delivery) -> None:
        """Add a delivery's answers to the ledger, and then the delivery itself."""
        record = FileRecord(self.ledger, self._version(delivery), self.time, lambda: self._usual_spacing)
        placed, refusals = self._add_answers(delivery, record)
        row = _delivery_row(delivery, record)
        self._note_rejected(row, refusals)
        self._note_mended(row, placed)
        updates.add_delivery(self.ledger, row)
        self._index(len(self.ledger.deliveries), row)
        self.deliveries.append(row)
        self.answers += record.rows
        self.rejects += [refusal.reject for refusal in refusals]
        self.notes += [f"{row['name']}: {count:,} of its answers {note}." for note, count in record.notes.items()]

    def _add_answers(self, delivery: Delivery, record: FileRecord) -> tuple[list[PlacedReply], list[Refusal]]:
        """Add the answers of each member. Return the replies that were placed, and the rows that were refused."""
        placer = Placer(self.ledger, self.team, delivery.author, record.version.original)
        placed: list[PlacedReply] = []
        refusals: list[Refusal] = []
        blank_rows = 0
        for member_name, records in delivery.members:
            contents = replies_in(member_name, records, self._matcher, delivery.author, self.is_vouched)
            refusals += contents.refusals
            blank_rows += contents.unanswered
            if placer.signs(contents.replies):
                record.sign(contents.replies, delivery.author)
                continue
            placements = placer.place(contents.replies)
            conflicts = record.add(placements.accepted)
            record.count(Outcome.UNCHANGED, rows=len(placements.copies))
            placed += placements.accepted
            refusals += [_refusal_of(member_name, reply) for reply in placements.for_lead + conflicts]
        record.count(Outcome.REJECTED, rows=len(refusals))
        record.count(Outcome.UNANSWERED, rows=blank_rows)
        return placed, refusals

    def _index(self, number: int, row: DeliveryRow) -> None:
        self._deliveries_by_path.setdefault(_path_in_inbox(row["name"]), []).append(number)
        if "copy_of" not in row:
            self._originals_by_hash.setdefault(row["sha256"], []).append(number)

    def _version(self, delivery: Delivery) -> Version:
        """Say whether the file has been written over an earlier one, or else is a copy of one."""

        def is_gone(number: int) -> bool:
            digest = self.ledger.deliveries[number - 1]["sha256"]
            return digest != delivery.sha256 and digest not in self.inbox_hashes

        earlier = self._deliveries_by_path.get(_path_in_inbox(delivery.file.name), [])
        if earlier and is_gone(earlier[-1]):  # whatever it says, it has been written since
            return Version(overwrote=set(filter(is_gone, earlier)))
        for number in self._originals_by_hash.get(delivery.sha256, []):
            first_author = self.ledger.deliveries[number - 1].get("author")
            if not delivery.author or voter_of(delivery.author) == voter_of(first_author):
                return Version(original=number)
        return Version()

    def _note_rejected(self, row: DeliveryRow, refusals: Sequence[Refusal]) -> None:
        """Record the delivery's rejected rows, which `status` counts until they are mended.

        A row that matched a sentence is recorded by that sentence and its person. The others are only counted, as
        `unmatched`, under their file's name. Nothing is recorded for a copy of a file that once brought answers,
        since its rejected rows may have been mended since.
        """
        row["unmatched"] = {}
        if "copy_of" in row and self.ledger.brought[row["copy_of"]]:
            return
        row["rejected"] = [(match.identity, _rejected_voter(reject)) for reject, match in refusals if match]
        unmatched = len(refusals) - len(row["rejected"])
        if unmatched or self.ledger.unmatched.get(row["name"]):
            row["unmatched"][row["name"]] = unmatched

    def _note_mended(self, row: DeliveryRow, placed: Sequence[PlacedReply]) -> None:
        """Record which of the rows that were rejected earlier these replies make good."""
        rejected_voters = {voter for _, voter in self.ledger.rejected}
        row["mended"] = []
        for reply, place in placed:
            voters = rejected_voters if place.voter == UNSIGNED else (place.voter, UNSIGNED)
            mended = [key for voter in voters if (key := (reply.match.identity, voter)) in self.ledger.rejected]
            row["mended"] += mended
            if reply.mends and not mended:  # it was rejected before its sentence was known
                left = row["unmatched"].get(reply.mends, self.ledger.unmatched.get(reply.mends))
                if left:
                    row["unmatched"][reply.mends] = left - 1

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self.ledger)

    @cached_property
    def _usual_spacing(self) -> Spacing:
        return Spacing.of(label for part in PARTS for label in self.ledger.labels(part))


def _delivery_row(delivery: Delivery, record: FileRecord) -> DeliveryRow:
    row = DeliveryRow(
        name=delivery.file.name,
        sha256=delivery.sha256,
        stamp=delivery.file.stamp,
        error=delivery.error,
        counts={outcome.value: count for outcome, count in record.counts.items() if count},
        author=delivery.author,
    )
    if record.version.original:
        row["copy_of"] = record.version.original
    return row


def _refusal_of(file_name: str, held_reply: HeldReply) -> Refusal:
    reply, reason, issue = held_reply
    reject = reject_of(file_name, reply.record, reply.match, reason, author="")
    if issue:
        reject["issue"] = issue
    return Refusal(reject, reply.match)


def _rejected_voter(reject: Reject) -> str:
    """Return whose answer makes a rejected row good. For one that is held for want of a name, anybody's does."""
    return UNSIGNED if reject["reason"].startswith(rejects.WHOSE) else voter_of(reject["annotator"])


def _path_in_inbox(name: str) -> str:
    """Return the part of a file's name that stays the same when the campaign is moved."""
    return name.rpartition("/inbox/")[2]
