"""Add one file's replies to the ledger."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

from rayal.campaign.intake import outcomes
from rayal.campaign.intake.placement import Place
from rayal.campaign.intake.replies import Reply
from rayal.campaign.intake.space_habit import Spacing, with_joins_in_doubt
from rayal.campaign.intake.succession import Version, own_answers, verdict
from rayal.campaign.labels import updates
from rayal.campaign.labels.answer import LEAD, UNSIGNED
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.rows import AnswerRow, gaps_to_text
from rayal.campaign.labels.ties import ruled, with_tied_edges
from rayal.errors import RowError
from rayal.formats.tables import rejects
from rayal.text.sentence import UNKNOWN, Sentence

PlacedReply = tuple[Reply, Place]


@dataclass
class Posting:
    """The rows that one delivery adds, how its replies are counted, and those that are held."""

    ledger: Ledger
    version: Version
    time: float
    usual_spacing: Callable[[], Spacing]
    rows: list[AnswerRow] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    notes: Counter[str | None] = field(default_factory=Counter)
    held: list[tuple[Reply, RowError]] = field(default_factory=list)

    def add(self, placed: Sequence[PlacedReply]) -> None:
        """Add the replies of a file, or of one member of an archive.

        A file with news is a source of what it repeats too, so that the retraction of its draft takes nothing from it.
        """
        replies, repeats = _once_each(placed), list[PlacedReply]()
        lax, added = self._lax(replies), set[str]()
        self.counts["unchanged"] += len(placed) - len(replies)
        for reply, place in replies:
            reply = self._as_ruled(reply) if place.voter == LEAD else reply
            found, own = verdict(reply, place, self.version), own_answers(reply, place)
            if found == "conflict":
                self.held.append((reply, RowError(rejects.CONFLICT, "Send the row back if it is the one to keep")))
            elif found == "old":
                self._count("unchanged", outcomes.of_old(self.ledger, own, reply.gaps))
            elif found == "repeat":
                self._count("unchanged", None)
                repeats += [] if own[-1].ballot or place.voter == LEAD else [(reply, place)]
            elif found == "late":
                self._count("outranked", f"are outranked by {outcomes.source(self.ledger, own[-1])}, which came later")
            else:
                self._record(self._row(reply, place, place.voter in lax))
                self._count(*outcomes.of_new(self.ledger, reply.match))
                added.add(place.voter)
        for reply, place in repeats if not self.version.first_read else ():
            if place.voter in added:
                self._record(self._repeated(reply, place))

    def sign(self, replies: Iterable[Reply], name: str) -> None:
        """Naming the author of unsigned answers moves their votes, and adds none."""
        for reply in replies:
            self.counts["unchanged"] += 1
            if not reply.match.is_unissued:
                self._record(AnswerRow(id=reply.match.identity, gaps=None, voter=name, signs=True))

    def _count(self, outcome: str, note: str | None) -> None:
        self.counts[outcome] += 1
        self.notes[note] += 1

    def _as_ruled(self, reply: Reply) -> Reply:
        """A ruling changes only what the lead changed in its row."""
        if reply.gaps is None:
            return reply
        entry = reply.match.entry
        return replace(reply, gaps=ruled([entry], with_tied_edges(entry, reply.gaps), reply.record.was or ""))

    def _lax(self, replies: Sequence[PlacedReply]) -> set[str]:
        """The voters who leave out the pipes beside spaces."""
        typed = defaultdict(list)
        for reply, place in replies:
            if reply.was_typed and reply.gaps is not None and place.voter != LEAD:
                typed[place.voter].append(Sentence(reply.match.entry.text, reply.gaps))
        return {
            voter for voter, own in typed.items() if Spacing.of(own).joins() and self.usual_spacing().are_broken_by(own)
        }

    def _row(self, reply: Reply, place: Place, is_lax: bool) -> AnswerRow:
        match, gaps = reply.match, reply.gaps
        number = self.version.first_read or len(self.ledger.deliveries) + 1
        row = AnswerRow(id=match.identity, gaps=None, voter=place.name, delivery=number)
        if is_lax and reply.was_typed and gaps is not None:
            gaps = with_joins_in_doubt(Sentence(match.entry.text, gaps)).gaps
        if gaps and reply.gaps and gaps != reply.gaps:
            row["typed"] = gaps_to_text(reply.gaps)
            self.notes[outcomes.UNSPACED] += 1
        if place.issue:
            row["issue"] = place.issue
        if reply.comment:
            row["comment"] = reply.comment
        if reply.record.seconds is not None:
            row["seconds"] = reply.record.seconds
        if reply.answered_at:
            row["answered_at"] = reply.answered_at
        if reply.replaces:
            row["replaces"] = list(reply.replaces)
        if gaps is None:
            row["withdraws"] = True
        if match.is_unissued:
            row["text"] = match.entry.text
        return row | {"gaps": gaps_to_text(gaps)}

    def _repeated(self, reply: Reply, place: Place) -> AnswerRow:
        first = next(one for one in reversed(own_answers(reply, place)) if one.as_typed == reply.gaps)
        alike = replace(reply, comment=first.comment, answered_at=first.answered_at, replaces=first.replaces)
        return self._row(alike, place, False) | {"gaps": gaps_to_text(first.gaps), "typed": gaps_to_text(first.typed)}

    def _record(self, row: AnswerRow) -> None:
        self.rows.append(row)
        updates.add_answers(self.ledger, [row], self.time)


def _once_each(placed: Sequence[PlacedReply]) -> list[PlacedReply]:
    """Of a sheet's rows for one person and issue, the last: a new one before an old one, and a label before a skip.

    Where two new unsigned rows differ, the gap is unknown. Answers from the page are all kept, in their order.
    """

    def worth(reply: Reply, place: Place) -> tuple[bool, bool]:
        return reply.gaps is not None, all(answer.as_typed != reply.gaps for answer in own_answers(reply, place))

    found: dict[tuple[str, str, int], PlacedReply] = {}
    for reply, place in (one for one in placed if not one[0].answered_at):
        before = found.get(key := (reply.match.identity, place.voter, place.issue))
        if before and worth(*before) > worth(reply, place):
            continue
        if before and before[0].gaps and reply.gaps and place.voter == UNSIGNED and all(worth(*before)):
            agreed = (a if a == b else UNKNOWN for a, b in zip(before[0].gaps, reply.gaps, strict=True))
            reply = replace(reply, gaps=bytes(agreed))
        found[key] = reply, place
    return [
        *found.values(),
        *sorted((one for one in placed if one[0].answered_at), key=lambda one: one[0].answered_at or 0),
    ]
