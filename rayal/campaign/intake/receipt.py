"""Several files' worth of answers, added to the ledger as one commit will record them."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from rayal.campaign.intake.file_record import PlacedReply, Posting
from rayal.campaign.intake.inbox import Incoming
from rayal.campaign.intake.placement import Place, Placer
from rayal.campaign.intake.replies import File, Reject, reject_of, replies_in
from rayal.campaign.intake.row_matcher import Match, Matcher
from rayal.campaign.intake.space_habit import Spacing
from rayal.campaign.intake.succession import Version
from rayal.campaign.labels import updates
from rayal.campaign.labels.answer import UNSIGNED, voter_of
from rayal.campaign.labels.ledger import PARTS, Ledger
from rayal.campaign.labels.rows import AnswerRow, DeliveryRow
from rayal.errors import RowError
from rayal.formats.tables import rejects

_BATCH = re.compile(r"(?:start|round|redo|relabel)-\d{4}")
_COPY = "are just what somebody has said, so they are taken for a copy. If they are {0}'s own, give --annotator {0}"


@dataclass(frozen=True)
class Delivery:
    """A file that has been read: its bytes, its records, and why it or a member of it could not be understood."""

    file: Incoming
    data: bytes
    sha256: str
    members: Sequence[File]
    error: str | None


@dataclass
class Receipt:
    """The rows that a group of deliveries adds, and what there is to say about them."""

    ledger: Ledger
    time: float
    placer: Placer
    present: Collection[str]
    """The hashes of the files that are in the inbox now, if these come from there."""
    is_stated: bool
    """Whether the user vouches for answers that look raw."""
    deliveries: list[DeliveryRow] = field(default_factory=list)
    answers: list[AnswerRow] = field(default_factory=list)
    rejects: list[Reject] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add(self, delivery: Delivery) -> None:
        file, same = delivery.file, self._by_bytes.get(delivery.sha256, [])
        author = self.placer.name_on(file, same[0] if same else None)
        posting = Posting(self.ledger, self._version(delivery, author), self.time, lambda: self._usual_spacing)
        refused, placed, unanswered = list[tuple[Reject, Match | None]](), list[PlacedReply](), 0
        for member in delivery.members:
            found = replies_in(member, self._matcher, author, self.is_stated)
            refused, unanswered = refused + found.rejects, unanswered + found.unanswered
            if self.placer.signs(found.replies):
                posting.sign(found.replies, author)
                continue
            places = list(zip(found.replies, self.placer.place(author, member[0], found.replies), strict=True))
            posting.held = [(reply, place) for reply, place in places if isinstance(place, RowError)]
            posting.add(own := [(reply, place) for reply, place in places if isinstance(place, Place)])
            posting.counts["unchanged"] += (copies := sum(place is None for _, place in places))
            named = self.placer.name_on(file, None)
            posting.notes[_COPY.format(named)] += (copies if named == author else len(own)) * bool(named)
            refused += [(reject_of(member[0], one.record, one.match, why, ""), one.match) for one, why in posting.held]
            placed += own
        counts = +posting.counts + Counter(rejected=len(refused), unanswered=unanswered)
        row = DeliveryRow(
            name=file.name, sha256=delivery.sha256, stamp=file.stamp, error=delivery.error, counts=dict(counts),
            author=author,
        )  # fmt: skip
        if posting.version.first_read:
            row["copy_of"] = posting.version.first_read
        self._note_rejects(row, refused, placed)
        updates.add_delivery(self.ledger, row)
        self._index(len(self.ledger.deliveries), row)
        self.deliveries.append(row)
        self.answers += posting.rows
        self.rejects += [reject for reject, _ in refused]
        self.notes += [f"{file.name}: {n:,} of its answers {note}." for note, n in (+posting.notes).items() if note]

    def __post_init__(self) -> None:
        self._by_bytes, self._by_place = dict[str, list[int]](), dict[str, list[int]]()
        for number, row in enumerate(self.ledger.deliveries, 1):
            self._index(number, row)

    def _index(self, number: int, row: DeliveryRow) -> None:
        self._by_place.setdefault(_place(row["name"]), []).append(number)
        if "copy_of" not in row:
            self._by_bytes.setdefault(row["sha256"], []).append(number)

    def _version(self, delivery: Delivery, author: str) -> Version:
        rows, earlier = self.ledger.deliveries, self._by_place.get(_place(delivery.file.name), [])
        gone = {number for number in earlier if rows[number - 1]["sha256"] not in (delivery.sha256, *self.present)}
        if earlier and earlier[-1] in gone:  # whatever it says, it has been written since
            return Version(None, gone)
        batches = _BATCH.findall(delivery.file.name.rpartition("/")[2])
        for number in self._by_bytes.get(delivery.sha256, []):
            row = rows[number - 1]
            if voter_of(row.get("author")) == voter_of(author) and all(batch in row["name"] for batch in batches):
                return Version(number, ())
        return Version(None, ())

    def _note_rejects(
        self, row: DeliveryRow, refused: Sequence[tuple[Reject, Match | None]], placed: Sequence[PlacedReply]
    ) -> None:
        """Record which rows are rejected now, and which earlier ones no longer are."""
        ledger, unmatched = self.ledger, {}
        if "copy_of" not in row or not ledger.brought[row["copy_of"]]:
            known = [(match.identity, _rejected_voter(reject)) for reject, match in refused if match]
            row["rejected"] = known
            if len(known) < len(refused) or ledger.unmatched.get(row["name"]):
                unmatched[row["name"]] = len(refused) - len(known)
        voters = {voter for _, voter in ledger.rejected}
        row["mended"] = []
        for reply, place in placed:
            mended = [
                (reply.match.identity, one) for one in voters if UNSIGNED in (one, place.voter) or one == place.voter
            ]
            row["mended"] += (mended := [key for key in mended if key in ledger.rejected])
            if reply.mends and not mended and (left := unmatched.get(reply.mends, ledger.unmatched.get(reply.mends))):
                unmatched[reply.mends] = left - 1
        row["unmatched"] = unmatched

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self.ledger)

    @cached_property
    def _usual_spacing(self) -> Spacing:
        return Spacing.of(label for part in PARTS for label in self.ledger.labels(part))


def _rejected_voter(reject: Reject) -> str:
    """A row that is held for want of a name is made good by anybody's answer."""
    return UNSIGNED if reject["reason"].startswith(rejects.WHOSE) else voter_of(reject["annotator"])


def _place(name: str) -> str:
    """A file keeps its place in the inbox when the campaign is moved."""
    return name.rpartition("/inbox/")[2]
