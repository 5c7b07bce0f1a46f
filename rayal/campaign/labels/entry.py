"""One sentence of a campaign: which arms drew it, when it was issued, and every answer to it."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from rayal.text.sentence import Sentence

Arm = Literal["active", "passive"]
REVISER = "(revision)"
"""The voter of a label that came from `rayal revise`."""


class Answer(NamedTuple):
    gaps: bytes | None
    """None is a skip."""
    voter: str
    """The annotator, or else the name of the file."""
    time: float
    round: int
    """The latest round when it arrived."""
    guideline: int = 0
    revision: int | None = None
    """The revision that it belongs to, and is undone with."""


@dataclass(slots=True)
class Draw:
    arm: Arm
    round: int
    regime: int
    released: bool = False


@dataclass(slots=True)
class Issue:
    round: int
    suggestion: bytes | None
    guideline: int
    state: Literal["out", "cancelled", "released"] = "out"
    stretch: tuple[int, int] | None = None
    """Set if only this part of the sentence was asked for."""
    revision: int | None = None
    """For a request to relabel: the revision that its answers join."""


@dataclass(slots=True)
class Entry:
    text: str
    domain: str | None = None
    answers: list[Answer] = field(default_factory=list)
    draws: list[Draw] = field(default_factory=list)
    issue: Issue | None = None

    def votes(self) -> list[Answer]:
        """Each voter's latest label under the newest guideline that has one, oldest first."""
        labels = [answer for answer in self.answers if answer.gaps is not None]
        if len(labels) < 2:
            return labels
        newest = max((answer.guideline, answer.revision or 0) for answer in labels)
        latest: dict[str, Answer] = {}
        for answer in labels:
            if (answer.guideline, answer.revision or 0) == newest:
                latest.pop(answer.voter, None)
                latest[answer.voter] = answer
        return list(latest.values())

    @property
    def winner(self) -> Answer | None:
        """The answer that counts: the one with most votes, and of those the latest."""
        votes = self.votes()
        if len(votes) < 2:
            return votes[0] if votes else None
        support = Counter(answer.gaps for answer in votes)
        return max(reversed(votes), key=lambda answer: support[answer.gaps])

    @property
    def label(self) -> Sentence | None:
        winner = self.winner
        return None if winner is None or winner.gaps is None else Sentence(self.text, winner.gaps)

    @property
    def state(self) -> Literal["labelled", "skipped", "pending", "cancelled", "released"]:
        if any(answer.gaps is not None for answer in self.answers):
            return "labelled"
        if self.issue and self.issue.state == "released":
            return "released"
        if self.answers:
            return "skipped"
        return "cancelled" if self.issue and self.issue.state == "cancelled" else "pending"

    @property
    def regime(self) -> int:
        """The regime in which it was bought."""
        return next((draw for draw in self.draws if not draw.released), self.draws[-1]).regime

    def draw_by(self, arm: Arm) -> Draw | None:
        """The arm's claim on the sentence. A released one holds again if a late label arrives."""
        own = [draw for draw in self.draws if draw.arm == arm]
        return own[-1] if own and (not own[-1].released or self.state == "labelled") else None
