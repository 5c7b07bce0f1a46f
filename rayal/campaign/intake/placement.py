"""Whose a reply is, and which issue of its row it answers.

A reply belongs to the issue that it carries, or else to the one person who holds its row, or else it is held for the
lead. A name in the row, or from `--annotator`, says that someone stood in for the holder. Nothing is inferred from
the name of a file or of its folder.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from rayal.campaign.intake.replies import Reply
from rayal.campaign.labels.answer import LEAD, UNSIGNED, Answer, voter_of
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.rows import RowKind, issue_id, sentence_of
from rayal.errors import RowError
from rayal.formats.tables import rejects

_WHOSE = RowError(rejects.WHOSE, "Put their name in `annotator`, or ingest their file with --annotator")
_WHICH_BATCH = RowError(rejects.WHICH_BATCH, "Send the row back if it answers the batch in its `issue`")


class Place(NamedTuple):
    """A reply's person, and the number of its issue in its entry."""

    name: str
    voter: str
    issue: int
    is_certain: bool
    """False if the reply named no batch, so that it may be a copy of an answer to another issue."""


class PlacedReply(NamedTuple):
    reply: Reply
    place: Place


class HeldReply(NamedTuple):
    """A reply that waits for the lead."""

    reply: Reply
    reason: RowError
    issue: str | None = None
    """The issue that it will answer if the lead sends it back, where it carries none."""


@dataclass
class Placements:
    """Where the replies of one file go."""

    accepted: list[PlacedReply] = field(default_factory=list)
    copies: list[Reply] = field(default_factory=list)
    """These could be from several people, each of whom has given that answer already."""
    for_lead: list[HeldReply] = field(default_factory=list)


@dataclass
class Placer:
    """Places the replies of one delivery."""

    ledger: Ledger
    team: Sequence[str]
    author: str
    """The name that the lead or the server gave for the whole delivery, or nothing."""
    original: int | None
    """The earlier delivery that had the same bytes, if one did."""

    def signs(self, replies: Sequence[Reply]) -> bool:
        """Whether the lead is naming the author of a file that was taken in unsigned."""
        if not (self.author and self._may_answer(self.author)):
            return False
        return all(not reply.signature and _voters(reply.stored_as()) == {UNSIGNED} for reply in replies)

    def place(self, replies: Sequence[Reply]) -> Placements:
        placements = Placements()
        for reply in replies:
            self._place(reply, placements)
        return placements

    def _place(self, reply: Reply, placements: Placements) -> None:
        if reply.match.is_ruling:
            placements.accepted.append(PlacedReply(reply, Place("", LEAD, 0, is_certain=False)))
        elif name := self._stated_name(reply):
            self._give_to(name, reply, placements)
        elif stored := self._stored_from_original(reply):
            place = Place(self.ledger.names[stored.voter], stored.voter, stored.issue, is_certain=True)
            placements.accepted.append(PlacedReply(reply, place))
        elif (holder := self._sole_holder(reply)) is not None:
            self._give_to(self.ledger.names.get(holder, UNSIGNED), reply, placements)
        elif self._is_no_news(reply):
            placements.copies.append(reply)
        else:
            placements.for_lead.append(HeldReply(reply, _WHOSE))

    def _give_to(self, name: str, reply: Reply, placements: Placements) -> None:
        if name and not self._may_answer(name):
            reason = RowError(f"{rejects.WHOSE}: {name!r} is not on the team", "Correct the name, or add it")
            placements.for_lead.append(HeldReply(reply, reason))
            return
        voter = voter_of(name)
        place = Place(name, voter, self._issue_number(reply, voter), is_certain=bool(reply.batch))
        if self._could_answer_two_issues(reply, place):
            open_batch = reply.match.entry.issues[place.issue].batch
            placements.for_lead.append(HeldReply(reply, _WHICH_BATCH, issue_id(open_batch, name)))
        else:
            placements.accepted.append(PlacedReply(reply, place))

    def _may_answer(self, name: str) -> bool:
        """Beside a team, only its members may answer, and those who have had work before."""
        voter = voter_of(name)
        return not self.team or voter in self.ledger.names or voter in map(voter_of, self.team)

    def _stated_name(self, reply: Reply) -> str | None:
        """Return the row's name, the delivery's, or its issue's. A name that is not on the team yields to the issue."""
        name = reply.signature or self.author
        if name and self._may_answer(name):
            return name
        return self.ledger.names.get(reply.holder) or name

    def _stored_from_original(self, reply: Reply) -> Answer | None:
        """Return the answer that this very row gave, when the same bytes were first read."""
        if self.original is None:
            return None
        return next((answer for answer in reply.stored_as() if answer.delivery == self.original), None)

    def _sole_holder(self, reply: Reply) -> str | None:
        """Return the only voter whom the reply can be from. All who sign no name count as one."""
        holders = self._holders(reply)
        if len(holders) == 1:
            return holders.pop()
        answerers = _voters(reply.earlier_answers())
        is_unsigned_work = not holders and (not answerers or UNSIGNED in answerers)
        return UNSIGNED if is_unsigned_work else None

    def _holders(self, reply: Reply) -> set[str]:
        """Return the voters who were given the row, in the batch that the reply names or else in any."""
        entry = reply.match.entry
        holders = {
            voter for number, issue in enumerate(entry.issues) if reply.is_about(number) for voter in issue.holders
        }
        if reply.match.kind is RowKind.CHECK and not reply.batch:  # it looks just like the sentence itself
            for sentence in self.ledger.entries(sentence_of(reply.match.identity)):
                holders |= sentence.holders
        return holders

    def _is_no_news(self, reply: Reply) -> bool:
        """Whether the campaign has this answer already, whoever it is from."""
        possible_authors = self._holders(reply) | _voters(reply.earlier_answers())
        return not reply.match.entry.awaited and possible_authors <= _voters(reply.stored_as())

    def _issue_number(self, reply: Reply, voter: str) -> int:
        """Return the issue that the reply carries, or else the newest that the voter may answer."""
        entry = reply.match.entry
        numbers = range(len(entry.issues))
        if reply.batch:
            return max(filter(reply.is_about, numbers))
        theirs = [n for n in numbers if voter in entry.issues[n].holders or voter in entry.answered_by(n)]
        if voter in self.ledger.retracted_voters:  # their work must not pass for that of whoever has the row now
            return max(theirs, default=0)
        open_to_all = [n for n in numbers if not entry.issues[n].holders]
        return max(theirs + open_to_all or numbers, default=0)

    def _could_answer_two_issues(self, reply: Reply, place: Place) -> bool:
        """Whether the reply may be an old answer sent again, or may be the same answer to a new issue that is out."""
        if place.is_certain or reply.answered_at or self.original:
            return False
        is_out = bool({place.voter, UNSIGNED} & set(reply.match.entry.awaited))
        return is_out and any(
            answer.voter == place.voter and answer.issue != place.issue for answer in reply.stored_as()
        )


def _voters(answers: Sequence[Answer]) -> set[str]:
    return {answer.voter for answer in answers}
