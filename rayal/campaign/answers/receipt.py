"""Several files' worth of answers, added to the ledger as one commit will record them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from rayal.campaign.answers.authorship import Authorship, Origin, gist_of
from rayal.campaign.answers.habits import Habits
from rayal.campaign.answers.inbox import Incoming
from rayal.campaign.answers.matching import Matcher
from rayal.campaign.answers.replies import File, Reject, Replies, Reply, replies_in
from rayal.campaign.answers.weighing import Weighing
from rayal.campaign.labels import recording
from rayal.campaign.labels.answer import UNSIGNED, voter_of
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.rows import AnswerRow, DeliveryRow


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
    authorship: Authorship
    is_stated: bool
    deliveries: list[DeliveryRow] = field(default_factory=list)
    answers: list[AnswerRow] = field(default_factory=list)
    rejects: list[Reject] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add(self, delivery: Delivery) -> None:
        ledger, file = self.ledger, delivery.file
        named = self.authorship.named_by(file)
        found = replies_in(delivery.members, self._matcher, named, self.is_stated)
        origin = self.authorship.origin(file, delivery.sha256, found.replies)
        number = origin.copy_of or len(ledger.deliveries) + 1
        is_swept = bool(self.authorship.present)
        news = self._news(delivery, found, origin)
        weighing = Weighing(ledger, origin, number, file.name, is_swept, self.time, lambda: self._habits, news)
        weighing.counts["unchanged"] += len(found.replies) - len(news)
        weighing.add_all()
        counts = +weighing.counts + Counter(rejected=len(found.rejects), unanswered=found.unanswered)
        row = DeliveryRow(
            name=file.name, sha256=delivery.sha256, stamp=file.stamp, error=delivery.error, counts=dict(counts),
            author=origin.author, gist=gist_of(found.replies),
        )  # fmt: skip
        if origin.copy_of:
            row["copy_of"] = origin.copy_of
        self._note_rejects(row, found, origin)
        recording.add_delivery(ledger, row)
        self.deliveries.append(row)
        self.answers += weighing.rows
        self.rejects += [reject for reject, _ in found.rejects]
        self.notes += [f"{file.name}: {count:,} of its answers {note}." for note, count in (+weighing.notes).items()]
        if origin.copy_of and voter_of(named) not in (UNSIGNED, voter_of(origin.author)):
            self.notes.append(
                f"{file.name}: this says just what delivery {origin.copy_of} did, so it is taken for a copy. If it is "
                f"{named}'s own work, run `rayal ingest` on it with --annotator."
            )

    def _news(self, delivery: Delivery, found: Replies, origin: Origin) -> list[Reply]:
        """The replies, without those of any earlier delivery that has only been packed into this one."""
        if origin.copy_of or len(delivery.members) < 2 or not origin.contained:
            return found.replies
        parts = (replies_in([one], self._matcher, origin.author, self.is_stated).replies for one in delivery.members)
        return [reply for part in parts if not self.authorship.is_old(delivery.file, part) for reply in part]

    def _note_rejects(self, row: DeliveryRow, found: Replies, origin: Origin) -> None:
        """Record which rows are rejected now, and which earlier ones no longer are."""
        ledger, unmatched = self.ledger, {}
        if not origin.copy_of or not ledger.brought[origin.copy_of]:
            known = [(match.identity, voter_of(reject["annotator"])) for reject, match in found.rejects if match]
            row["rejected"] = known
            if len(known) < len(found.rejects) or ledger.unmatched.get(row["name"]):
                unmatched[row["name"]] = len(found.rejects) - len(known)
        voters = {voter for _, voter in ledger.rejected}
        row["mended"] = []
        for reply in found.replies:
            identity, voter = reply.match.identity, reply.voter(origin.author)
            mended = [(identity, one) for one in voters if UNSIGNED in (one, voter) or one == voter]
            row["mended"] += (mended := [key for key in mended if key in ledger.rejected])
            if reply.mends and not mended and (left := unmatched.get(reply.mends, ledger.unmatched.get(reply.mends))):
                unmatched[reply.mends] = left - 1
        row["unmatched"] = unmatched

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self.ledger)

    @cached_property
    def _habits(self) -> Habits:
        return Habits.of(self.ledger.labels("seed"))
