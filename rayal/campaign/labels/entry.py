"""One sentence of a campaign: which arms drew it, each time that it was issued, and every answer to it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from rayal.campaign.labels.answer import GIVEN, LEAD, UNSIGNED, Answer
from rayal.campaign.labels.votes import labels_among, votes_of, winner_of
from rayal.text.sentence import BREAK, NO_BREAK, UNKNOWN, Sentence
from rayal.text.stretches import Stretch, merged, only

Arm = Literal["active", "passive"]
Prices = tuple[float, float, float]
"""What a row, a code point that is shown and a gap that is asked about each cost."""
State = Literal["labelled", "skipped", "pending", "cancelled", "released"]
LabelsKey = tuple[tuple[float, bytes | None], ...]
"""The time and the gaps of each label among an entry's answers."""


@dataclass(slots=True)
class Draw:
    """An arm's claim on a sentence, which holds until it is released."""

    arm: Arm
    round: int
    regime: int
    released: bool = False
    claimed: Stretch | None = None
    """Set if the arm drew only this part of the entry."""
    continues: bool = False
    """Whether the same draw starts in another stretch of the row, where it is counted."""


class Move(NamedTuple):
    """The passing of a row from one voter to another."""

    holder: str
    taker: str
    time: float


@dataclass(slots=True)
class Issue:
    """One time that a sentence was sent out to be labelled."""

    batch: str
    """The batch's name, such as round-0003."""
    round: int
    """The round that waits for it or, for a request to relabel, the number of its batch."""
    suggestion: bytes | None
    guideline: int
    follows: str
    """The name of the guideline under which it was sent out."""
    annotators: tuple[str, ...] = ()
    """The voters that it was given to. With none, anyone may answer it."""
    stretch: tuple[int, int] | None = None
    """Set if only this part of the sentence was asked for."""
    revision: int | None = None
    """For a request to relabel, the revision that its answers join."""
    state: Literal["out", "cancelled", "released"] = "out"
    undone: bool = False
    """Whether it asks for relabelling under a guideline that has been undone."""
    moves: tuple[Move, ...] = ()
    prices: Prices | None = None
    """None if it was issued before any price was set. It then takes the first that is."""
    sureness: str | None = None
    """Set if a model made the suggestion. It says how sure that model was of each gap."""

    @property
    def holders(self) -> set[str]:
        """The voters who have it, or had it."""
        return {*self.annotators, *(move.holder for move in self.moves)} - {UNSIGNED}


@dataclass(slots=True)
class Entry:
    """A sentence or a stretch of one, and all that the campaign knows about it. An answer is never removed."""

    text: str
    domain: str | None = None
    answers: list[Answer] = field(default_factory=list)
    draws: list[Draw] = field(default_factory=list)
    issues: list[Issue] = field(default_factory=list)
    reopened: int = 0
    """The first issue since it was last released. A skip of an earlier one does not answer it."""
    stretch: Stretch | None = None
    """Set if the entry is only this stretch of `text`, whose other stretches have entries of their own."""
    claim: Draw | None = None
    """Set on an arm's view of an entry, if its draw was not just the entry. See `claims_by`."""
    is_added: bool = False
    """Whether the lead brought this sentence and its label after the campaign began."""
    pinned: dict[LabelsKey, bytes | None] | None = None
    """The labels that an earlier release's rules gave, which the migration keeps in place of today's vote.

    Each holds for as long as the entry has just the answers of its key.
    """

    @property
    def is_given(self) -> bool:
        """Whether it came with a set of labels, which may follow another convention."""
        return not self.issues and not self.is_added

    @property
    def extent(self) -> Stretch:
        """The part of the sentence that the entry stands for."""
        return (self.claim and self.claim.claimed) or self.stretch or (0, len(self.text))

    @property
    def asked(self) -> Stretch:
        """The part of the sentence that annotators were asked about."""
        return (self.issue and self.issue.stretch) or (0, len(self.text))

    @property
    def shown(self) -> int:
        """The code points that an annotator reads."""
        start, end = self.extent
        return end - start

    @property
    def continues(self) -> bool:
        """Whether its draw is counted in another stretch of the row."""
        return self.claim is not None and self.claim.continues

    @property
    def issue(self) -> Issue | None:
        """The latest issue, which is the only one that is waited for."""
        return self.issues[-1] if self.issues else None

    @property
    def winner(self) -> Answer | None:
        """The label, as an answer. See `votes` for the rules."""
        winner = winner_of(self.answers)
        if winner and self.pinned and (key := self.labels_key) in self.pinned:
            return winner._replace(gaps=self.pinned[key])
        return winner

    @property
    def labels_key(self) -> LabelsKey:
        return tuple((label.time, label.gaps) for label in labels_among(self.answers))

    def pin(self, gaps: bytes | None) -> None:
        """Make this the label until an answer comes or goes."""
        self.pinned = (self.pinned or {}) | {self.labels_key: gaps}

    @property
    def is_pinned(self) -> bool:
        return self.pinned is not None and self.labels_key in self.pinned

    @property
    def label(self) -> Sentence | None:
        winner = self.winner
        if winner is None or winner.gaps is None:
            return None
        label = Sentence(self.text, winner.gaps)
        return only(label, self.claim.claimed) if self.claim and self.claim.claimed else label

    @property
    def state(self) -> State:
        if labels_among(self.answers):
            return "labelled"
        is_skipped = any(answer.counts and answer.issue >= self.reopened for answer in self.answers)
        state = self.issue.state if self.issue else "out"
        if state == "released":
            return "released"
        if is_skipped and not self.awaited:
            return "skipped"
        return "cancelled" if state == "cancelled" else "pending"

    @property
    def holders(self) -> set[str]:
        """The voters who have been given it, in any issue."""
        return {voter for issue in self.issues for voter in issue.holders}

    def renumber_issues(self, shift: int) -> None:
        """Keep each answer with its issue, after issues were put in or taken out at the front."""
        self.reopened += shift
        self.answers = [
            answer._replace(issue=answer.issue + shift) if answer.is_work else answer for answer in self.answers
        ]

    def work(self) -> dict[tuple[str, int], list[Answer]]:
        """Return the annotators' answers in order of arrival, by voter and issue. Each group is paid once."""
        groups: dict[tuple[str, int], list[Answer]] = {}
        for answer in self.answers:
            if answer.is_work:
                groups.setdefault((answer.voter, answer.issue), []).append(answer)
        return groups

    def answered_by(self, issue: int) -> set[str]:
        """Return the voters who did the work of that issue, whatever became of their answers."""
        return {answer.voter for answer in self.answers if answer.issue == issue} - {LEAD, GIVEN}

    @property
    def awaited(self) -> list[str]:
        """The voters whose answers are still out. Someone else's answer stands in for one of theirs."""
        if (issue := self.issue) is None or issue.state != "out" or issue.undone:
            return []
        answered = self.answered_by(len(self.issues) - 1)
        if not issue.annotators:
            return [] if answered or labels_among(self.answers) else [UNSIGNED]
        missing = [voter for voter in issue.annotators if voter not in answered]
        answers_wanted = max(len(issue.annotators) - len(answered), 0)
        return missing[:answers_wanted]

    def unsettled(self, label: Answer) -> list[int]:
        """Return the gaps that annotators were asked about and that this label leaves unknown.

        An edge of a stretch is one of them if the votes on it tie.
        """
        if not label.gaps or UNKNOWN not in label.gaps:
            return []
        is_partial_by_choice = label.voter == GIVEN or (label.voter == LEAD and not self.issue)
        if is_partial_by_choice:
            return []
        start, end = self.asked
        asked_gaps = [*range(start, end - 1), *self._contested_edges()]
        return sorted(gap for gap in asked_gaps if label.gaps[gap] == UNKNOWN)

    def _contested_edges(self) -> list[int]:
        """Return the edges of the asked part that one vote calls a break and another does not."""
        if len(self.answers) < 2:
            return []
        votes, _ = votes_of(self.answers)
        cuts = [vote.gaps for vote in votes if vote.gaps]
        edges = edge_gaps(self.asked, len(self.text) - 1)
        return [edge for edge in edges if {BREAK, NO_BREAK} <= {gaps[edge] for gaps in cuts}]

    @property
    def regime(self) -> int:
        """The regime in which it was bought."""
        return next((draw for draw in self.draws if not draw.released), self.draws[-1]).regime

    def claims_by(self, arm: Arm) -> list["Entry"]:
        """Return a view of the entry for each of the arm's draws, cut down to the part that the draw claimed.

        A draw that was released holds again if a late label arrives.
        """
        latest = {draw.claimed: draw for draw in self.draws if draw.arm == arm}
        in_force = (draw for draw in latest.values() if not draw.released or self.state == "labelled")
        return [replace(self, claim=draw) if draw.claimed or draw.continues else self for draw in in_force]


def edge_gaps(stretch: Stretch, gap_count: int) -> list[int]:
    """Return the places of the gaps just before and just after a stretch. A sentence's own ends have none."""
    start, end = stretch
    return [gap for gap in (start - 1, end - 1) if 0 <= gap < gap_count]


def labels_of(entries: Iterable[Entry]) -> list[Sentence]:
    """Return the entries' labels, with those of a row's stretches merged into one."""
    return [label for label, _ in weighted_labels((entry, 1) for entry in entries)]


def weighted_labels(entries: Iterable[tuple[Entry, float]]) -> list[tuple[Sentence, float]]:
    """Return the labels that have any weight. A row that has several stretches weighs as much as the heaviest."""
    rows: dict[str | int, list[tuple[Sentence, float]]] = {}
    for place, (entry, weight) in enumerate(entries):
        if weight and (label := entry.label):
            is_part_of_row = entry.stretch or entry.claim
            rows.setdefault(entry.text if is_part_of_row else place, []).append((label, weight))
    return [(merged([label for label, _ in parts]), max(weight for _, weight in parts)) for parts in rows.values()]
