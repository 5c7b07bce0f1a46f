"""Whose a reply is, and which issue of its row it answers. What cannot be placed is held for the lead."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from rayal.campaign.intake.inbox import Incoming
from rayal.campaign.intake.replies import Reply
from rayal.campaign.labels.answer import LEAD, UNSIGNED, Answer, voter_of
from rayal.campaign.labels.ledger import Ledger
from rayal.errors import RowError
from rayal.formats.tables import rejects


class Place(NamedTuple):
    """A reply's person, and the number of its issue. `is_named` says that the row or its file named the batch."""

    name: str
    voter: str
    issue: int
    is_named: bool


@dataclass
class Placer:
    """Places the files of one run."""

    ledger: Ledger
    team: Sequence[str]
    annotator: str | None
    """The name that the user gave for every file."""
    folders: Collection[str]
    """The voters who have a folder among the files of this run, whether or not those are new."""
    _first: int = field(init=False)

    def __post_init__(self) -> None:
        self._first = len(self.ledger.deliveries) + 1

    def name_on(self, file: Incoming, first_read: int | None) -> str:
        """The name that the user or the file's folders give. Beside a team, any other folder is just a folder.

        So is any other folder into which the bytes of an earlier run's delivery have been moved.
        """
        known = next((folder for folder in reversed(file.folders) if self._is_known(folder)), None)
        if first_read and first_read < self._first:
            return self.annotator or known or self.ledger.deliveries[first_read - 1].get("author", "")
        return self.annotator or known or ("" if self.team else file.owner or "")

    def signs(self, replies: Sequence[Reply]) -> bool:
        """Whether the user is naming the author of a file that came unsigned."""
        return bool(self.annotator and self._may_answer(self.annotator)) and all(
            not reply.signature and {answer.voter for answer in _alike(reply)} == {UNSIGNED} for reply in replies
        )

    def place(self, author: str, member: str, replies: Sequence[Reply]) -> list[Place | RowError | None]:
        """Each reply's place, or why it is held. None is for a copy of an answer that the campaign has."""
        stem = member.rsplit("/", 1)[-1].casefold()
        unnamed = [reply for reply in replies if not self._stated(reply) and not reply.match.is_ruling]
        author = author or self._holder_of_all(stem, unnamed)
        is_copy = self._is_copy(unnamed, voter_of(author))
        is_renamed = not self._is_known(author) and not self._answerers(unnamed) <= {*self.folders}
        places: list[Place | RowError | None] = []
        for reply in replies:
            if reply.match.is_ruling:
                places.append(Place("", LEAD, 0, False))
            elif name := self._stated(reply):
                unknown = RowError(f"{rejects.WHOSE}: {name!r} is not on the team", "Correct the name, or add it")
                places.append(self._at(reply, name, stem) if self._may_answer(name) else unknown)
            elif (found := self._unnamed(reply, author, is_renamed)) is not None and (
                not is_copy or voter_of(found) in {answer.voter for answer in _alike(reply)}
            ):
                places.append(self._at(reply, found, stem))
            else:
                places.append(None if _alike(reply) else RowError(rejects.WHOSE, "Put their name in `annotator`"))
        return places

    def _is_known(self, name: str) -> bool:
        return voter_of(name) in self.ledger.names or voter_of(name) in map(voter_of, self.team)

    def _may_answer(self, name: str) -> bool:
        return not self.team or self._is_known(name)

    def _stated(self, reply: Reply) -> str | None:
        """The row's name, the user's, or its issue's. A name that nobody on the team has gives way to the issue."""
        name, holder = reply.signature or self.annotator, self.ledger.names.get(reply.holder)
        return name if name and self._may_answer(name) else holder or name

    def _holder_of_all(self, stem: str, replies: Sequence[Reply]) -> str:
        """The one person who was given every row, or of several the one whose share of a batch has the file's name."""
        holders = [reply.match.entry.holders for reply in replies]
        common = set.intersection(*holders) if holders else set()
        if len(common) > 1:
            batches = {issue.batch for reply in replies for issue in reply.match.entry.issues}
            common = {voter for voter in common if any(stem.startswith(f"{one}-{voter}.") for one in batches)}
        return self.ledger.names[common.pop()] if len(common) == 1 else ""

    def _is_copy(self, replies: Sequence[Reply], voter: str) -> bool:
        """Whether all this was said before this run, and none of it is awaited from this person by name."""
        is_awaited = voter and any(voter in reply.match.entry.awaited for reply in replies)
        return not is_awaited and all(any((a.delivery or 0) < self._first for a in _alike(one)) for one in replies)

    def _answerers(self, replies: Sequence[Reply]) -> set[str]:
        """Those who have answered the same issues, and whose answers stand."""
        return {a.voter for one in replies for a in _given(one) if not a.retracted and one.is_about(a.issue)}

    def _unnamed(self, reply: Reply, author: str, is_renamed: bool) -> str | None:
        """A folder makes a second opinion only beside the first person's folder, which it may otherwise be."""
        if holders := reply.match.entry.holders:
            return author or (self.ledger.names[holders.pop()] if len(holders) == 1 else None)
        others = self._answerers([reply])
        if voter_of(author) in others or not (others or (author and is_renamed)):
            return author
        return author if author and not is_renamed and others <= {*self.folders} else None

    def _at(self, reply: Reply, name: str, stem: str) -> Place:
        """The issue that the row or its file names, or else the newest that the person may answer."""
        entry, voter = reply.match.entry, voter_of(name)
        issues = list(enumerate(entry.issues))
        named = [n for n, issue in issues if (issue.batch == reply.batch if reply.batch else issue.batch in stem)]
        if named:
            return Place(name, voter, named[-1], True)
        own = [n for n, issue in issues if voter in issue.holders or voter in entry.answered_by(n)]
        if voter not in self.ledger.retracted_voters:  # or their work would pass for that of whoever has it now
            own = [n for n, issue in issues if n in own or not issue.holders] or [n for n, _ in issues]
        return Place(name, voter, max(own, default=0), False)


def _given(reply: Reply) -> list[Answer]:
    return [answer for answer in reply.match.entry.answers if answer.delivery and answer.voter != LEAD]


def _alike(reply: Reply) -> list[Answer]:
    """The earlier answers that say what the reply does."""
    return [
        answer
        for answer in _given(reply)
        if answer.as_typed == reply.gaps and reply.answered_at in (None, answer.answered_at)
        if reply.is_about(answer.issue)
    ]
