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


@dataclass(frozen=True)
class Origin:
    """What a delivery is, beside the ones before it."""

    author: str
    """Whose answers are the rows that name nobody."""
    copy_of: int | None = None
    """The earlier delivery that this one is, again."""
    contained: Collection[int] = ()
    """The earlier deliveries that it holds in full, as a sheet that grows does."""
    goes_back: bool = False
    """Whether it is an earlier version of its file, put back over the later one."""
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
    _first: int = field(init=False)
    _by_hash: dict[str, list[int]] = field(init=False, default_factory=dict)
    _by_name: dict[str, list[int]] = field(init=False, default_factory=dict)
    _indexed: int = field(init=False, default=0)

    def __post_init__(self) -> None:
        self._first = len(self.ledger.deliveries) + 1

    def named_by(self, file: Incoming) -> str:
        """The name that the user or the file's folders give. Beside a team, any other folder is just a folder."""
        known = next((folder for folder in reversed(file.folders) if self._is_known(folder)), None)
        return self.annotator or known or ("" if self.team else file.owner or "")

    def origin(self, file: Incoming, sha256: str, replies: Sequence[Reply]) -> Origin:
        self._index()
        name, contained = self.named_by(file), self._contained(replies)
        earlier = [n for n in self._by_hash.get(sha256, []) if "copy_of" not in self.ledger.deliveries[n - 1]]
        same = [n for n in earlier if self.ledger.brought[n]] + [n for n in contained if self._repeats(n, replies)]
        if not same:  # an earlier try at these bytes added nothing, but they are still as old as it
            return Origin(name, earlier[0] if earlier else None, contained)
        own = [number for number in same if voter_of(self._author(number)) == voter_of(name)]
        number, author = (own or same)[-1], self._author((own or same)[-1])
        if not own and self.annotator and not author:
            return Origin(name, number, contained, signs=True)
        if not own and name and author and (self.annotator or self._is_second_opinion(number, name, replies)):
            return Origin(name)
        if self._goes_back(file.name, same):
            return Origin(author, goes_back=True)
        return Origin(author, number, contained)

    def _index(self) -> None:
        for number, row in enumerate(self.ledger.deliveries[self._indexed :], self._indexed + 1):
            self._by_hash.setdefault(row["sha256"], []).append(number)
            self._by_name.setdefault(row["name"], []).append(number)
        self._indexed = len(self.ledger.deliveries)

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

    def _goes_back(self, name: str, same: Sequence[int]) -> bool:
        rows = self.ledger.deliveries
        versions = [n for n in self._by_name.get(name, []) if "copy_of" not in rows[n - 1] and self.ledger.brought[n]]
        is_replaced = (
            bool(versions) and versions[-1] not in same and rows[versions[-1] - 1]["sha256"] not in self.present
        )
        return is_replaced and any(number in same for number in versions)


def _alike(reply: Reply) -> list[Answer]:
    """The earlier answers that say what the reply does. A row that names its annotator can repeat only that person."""
    voter = reply.voter(UNSIGNED)
    return [a for a in reply.match.entry.answers if a.as_typed == reply.gaps and voter in (UNSIGNED, a.voter)]
