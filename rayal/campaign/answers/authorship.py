"""Who a delivery is from, and whether it only repeats an earlier one.

A delivery is known by what it says. Its path can introduce a new person, but never turns old answers into new votes.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from rayal.campaign.answers.inbox import Incoming
from rayal.campaign.answers.replies import Reply
from rayal.campaign.labels.answer import UNSIGNED, Answer, voter_of
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.rows import CHECK
from rayal.storage.blobs import sha256


@dataclass(frozen=True)
class Origin:
    """What a delivery is, beside the ones before it."""

    author: str
    """Whose answers are the rows that name nobody."""
    copy_of: int | None = None
    """The earlier delivery that this one is, again."""
    contained: Collection[int] = ()
    """The earlier deliveries that it holds in full, as a sheet that grows does."""
    replaces: Collection[int] = ()
    """The later versions of its file, if it is an earlier version that has been put back over them."""
    is_spent: bool = False
    """Whether all that it can add was added when it first came."""
    signs: bool = False
    """Whether it names the author of an earlier unsigned delivery."""


@dataclass
class Authorship:
    """Works out the origin of each file of one run."""

    ledger: Ledger
    team: Sequence[str]
    annotator: str | None
    """The name that the user gave for every file."""
    present: Collection[str]
    """The hashes of the files that are in the inbox now."""
    is_told_how: bool
    """Whether the user said how to read the files."""
    _first: int = field(init=False)
    _by_content: dict[str, list[int]] = field(init=False, default_factory=dict)
    _by_place: dict[str, list[int]] = field(init=False, default_factory=dict)
    _indexed: int = field(init=False, default=0)

    def __post_init__(self) -> None:
        self._first = len(self.ledger.deliveries) + 1

    def named_by(self, file: Incoming) -> str:
        """The name that the user or the file's folders give. Beside a team, any other folder is just a folder."""
        known = next((folder for folder in reversed(file.folders) if self._is_known(folder)), None)
        return self.annotator or known or ("" if self.team else file.owner or "")

    def origin(self, file: Incoming, digest: str, replies: Sequence[Reply]) -> Origin:
        """`digest` is the hash of the file's bytes."""
        self._index()
        name, contained = self.named_by(file), self._contained(replies)
        earlier = [n for key in (digest, gist_of(replies)) for n in self._by_content.get(key, [])]
        same = sorted({*filter(self._was_read, earlier), *(n for n in contained if self._repeats(n, replies))})
        if not same and self._is_archive(name, contained, replies):
            return Origin(self._author(contained[-1]), contained[-1], contained, is_spent=True)
        if not same:  # an earlier try at these bytes added nothing, but they are still as old as it
            return Origin(name, min(earlier, default=None), contained)
        own = [number for number in same if voter_of(self._author(number)) == voter_of(name)]
        number, author = (own or same)[-1], self._author((own or same)[-1])
        if not own and self.annotator:
            signs = not author and any(answer.voter == UNSIGNED for reply in replies for answer in _alike(reply))
            return Origin(name, number, contained, signs=True) if signs else Origin(name)
        if not own and name and author and self._is_second_opinion(number, name, replies):
            return Origin(name)
        if replaced := self._replaced(file.name, same):
            return Origin(author, replaces=replaced)
        return Origin(author, number, contained, is_spent=self._is_spent(number))

    def is_old(self, file: Incoming, replies: Sequence[Reply]) -> bool:
        """Whether one member of an archive is only an earlier delivery, packed up with something new."""
        return self._is_archive(self.named_by(file), self._contained(replies), replies)

    def _index(self) -> None:
        for number, row in enumerate(self.ledger.deliveries[self._indexed :], self._indexed + 1):
            if "copy_of" not in row:
                self._by_place.setdefault(_place(row["name"]), []).append(number)
                for key in filter(None, (row["sha256"], row.get("gist"))):
                    self._by_content.setdefault(key, []).append(number)
        self._indexed = len(self.ledger.deliveries)

    def _was_read(self, delivery: int) -> bool:
        return bool(self.ledger.brought[delivery] or self.ledger.deliveries[delivery - 1]["counts"].get("unchanged"))

    def _is_spent(self, delivery: int) -> bool:
        """Rows that could not be read are tried again only on request, so that moving a file never adds a label."""
        row = self.ledger.deliveries[delivery - 1]
        is_requested = self.is_told_how or not self.present
        return not (is_requested and (row["error"] or row["counts"].get("rejected")))

    def _is_known(self, name: str) -> bool:
        return voter_of(name) in self.ledger.names or voter_of(name) in map(voter_of, self.team)

    def _author(self, delivery: int) -> str:
        return self.ledger.deliveries[delivery - 1].get("author", "")

    def _contained(self, replies: Sequence[Reply]) -> list[int]:
        matched = Counter(number for reply in replies for number in {answer.delivery for answer in _alike(reply)})
        return sorted(number for number, count in matched.items() if number and count >= self.ledger.brought[number])

    def _repeats(self, delivery: int, replies: Sequence[Reply]) -> bool:
        """Whether the delivery's author has said every one of these things before."""
        author = self._author(delivery)
        return all(any(answer.voter == reply.voter(author) for answer in _alike(reply)) for reply in replies)

    def _is_archive(self, name: str, contained: Sequence[int], replies: Sequence[Reply]) -> bool:
        """Whether a file from nobody in particular is made of whole earlier deliveries, as a zipped inbox is."""
        if self.annotator or (name and self._is_known(name)) or not contained or contained[-1] >= self._first:
            return False
        numbers = set(contained)
        return all(any(answer.delivery in numbers for answer in _alike(reply)) for reply in replies)

    def _is_second_opinion(self, delivery: int, name: str, replies: Sequence[Reply]) -> bool:
        """Whether a file that equals another person's is this person's own work, and not a moved or copied file."""
        voter, entries = voter_of(name), [reply.match.entry for reply in replies]
        if any(answer.voter == voter for entry in entries for answer in entry.answers):
            return False
        if any(issue.annotators for entry in entries for issue in entry.issues):
            return all(any(voter in issue.annotators for issue in entry.issues) for entry in entries)
        original = self.ledger.deliveries[delivery - 1]
        is_there = not self.present or original["sha256"] in self.present
        return delivery >= self._first or (self._is_known(name) and is_there and self._stands(delivery, replies))

    def _stands(self, delivery: int, replies: Sequence[Reply]) -> bool:
        voter = voter_of(self._author(delivery))
        return not any(
            answer.voter == voter and (answer.delivery or 0) > delivery
            for reply in replies
            for answer in reply.match.entry.answers
        )

    def _replaced(self, name: str, same: Sequence[int]) -> set[int]:
        """The other versions of a file, if an earlier one is back and the latest is nowhere in the inbox."""
        versions = [number for number in self._by_place.get(_place(name), []) if self.ledger.brought[number]]
        if not {*versions} & {*same} or versions[-1] in same:
            return set()
        latest = self.ledger.deliveries[versions[-1] - 1]
        # Version 1 ignored a file that was put back, and did not log it, so that may have happened long ago.
        return set() if latest["sha256"] in self.present or "gist" not in latest else {*versions} - {*same}


def gist_of(replies: Sequence[Reply]) -> str:
    """A hash of who says what in a file, which is the same in any order and format. It is empty if nothing is said."""
    said = {
        repr((one.match.identity.removeprefix(CHECK), one.gaps, voter_of(one.signature), one.answered_at))
        for one in replies
    }
    return sha256("".join(sorted(said)).encode()) if said else ""


def _place(name: str) -> str:
    """A file keeps its place in the inbox when the campaign is moved."""
    return name.rpartition("/inbox/")[2]


def _alike(reply: Reply) -> list[Answer]:
    """The earlier answers that say what the reply does. A row that names its annotator can repeat only that person."""
    voter = reply.voter(UNSIGNED)
    return [
        answer
        for answer in reply.match.entry.answers
        if answer.as_typed == reply.gaps
        and voter in (UNSIGNED, answer.voter)
        and reply.answered_at in (None, answer.answered_at)
    ]
