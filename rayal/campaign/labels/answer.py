"""What one person says about one sentence, and how people are told apart."""

import unicodedata
from typing import NamedTuple, TypedDict

UNSIGNED = ""
"""The one voter behind every answer that names nobody, so that a later unsigned file corrects an earlier one."""
LEAD = "\0lead"
"""The voter of a revision or a ruling, which beats any vote."""
GIVEN = "\0given"
"""The voter of a label that came with the seed, validation or test set."""
NO_ISSUE = -1
"""The `issue` of an answer that is not paid work on its entry, such as the copy of an answer to a relabel request."""


def voter_of(name: str | None) -> str:
    """Return the key under which a name votes. It is the same whatever the name's case and spacing."""
    normalised = unicodedata.normalize("NFKC", name or "").replace("\0", "")
    return " ".join(normalised.casefold().split())


class Remarks(TypedDict, total=False):
    """The columns that an annotator may fill in beside an answer.

    To add one, name it here and in `Answer`, give `formats.format.Record` a field of the same name, and read it in
    `formats.tables.columns`. It is then stored, served, exported and carried through a rejects file.
    """

    comment: str


class Details(Remarks, total=False):
    """All that is stored beside an answer as it came: the remarks, and what the annotator's tool recorded."""

    seconds: float
    answered_at: int
    replaces: tuple[int, ...]


REMARKS = tuple(Remarks.__annotations__)
DETAILS = tuple(Details.__annotations__)


class Answer(NamedTuple):
    """One voter's gaps for a sentence, or a skip if they are None."""

    gaps: bytes | None
    voter: str
    time: float
    round: int
    """The latest round when it arrived."""
    guideline: int = 0
    revision: int | None = None
    """The revision that it belongs to, and is undone with."""
    follows: str = "original"
    """The name of the guideline under which it was asked for. Unlike `guideline`, an undo leaves this alone."""
    delivery: int | None = None
    """The number of the delivery that brought it."""
    issue: int = 0
    """Which of its entry's issues it answers."""
    typed: bytes | None = None
    """The gaps as they were delivered, if `gaps` differs from them."""
    comment: str | None = None
    seconds: float | None = None
    """The time that its voter had spent on the sentence by then, where that was recorded."""
    answered_at: int | None = None
    """When the annotator's page accepted it, in milliseconds since 1970."""
    replaces: tuple[int, ...] = ()
    """The `answered_at` of each answer that the page knew of when it took this one."""
    withdraws: bool = False
    """Whether it is a skip that takes back its voter's label for the same issue."""
    retracted: bool = False
    undone: bool = False
    """Whether the revision or the ruling that it belongs to has been taken back."""
    is_blanket: bool = False
    """Whether the lead gave it by changing a word everywhere, and so without reading the sentence."""

    @property
    def counts(self) -> bool:
        """Whether it may take part in a label."""
        return not (self.retracted or self.undone)

    @property
    def is_work(self) -> bool:
        """Whether an annotator gave it in answer to an issue of its entry."""
        return self.issue != NO_ISSUE and self.voter not in (LEAD, GIVEN)

    @property
    def as_typed(self) -> bytes | None:
        """The gaps as they were delivered."""
        return self.typed or self.gaps
