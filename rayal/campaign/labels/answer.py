"""What one person says about one sentence, and how people are told apart."""

import unicodedata
from typing import NamedTuple

UNSIGNED = ""
"""The one voter behind every answer that names nobody, so that a later unsigned file corrects an earlier one."""
LEAD = "\0lead"
"""The voter of a revision or a ruling, which beats any vote."""
GIVEN = "\0given"
"""The voter of a label that came with the seed, validation or test set."""


def voter_of(name: str | None) -> str:
    """The key under which a name votes. It is the same whatever the name's case and spacing."""
    return " ".join(unicodedata.normalize("NFKC", name or "").replace("\0", "").casefold().split())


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
    """The gaps as they were delivered, if they have been repaired or held since."""
    comment: str | None = None
    seconds: float | None = None
    """The time that its voter had spent on the sentence by then, where that was recorded."""
    answered_at: int | None = None
    """When the annotator's page accepted it, in milliseconds since 1970."""
    replaces: tuple[int, ...] = ()
    """The `answered_at` of each answer that the page knew of when it took this one."""
    withdraws: bool = False
    """Whether it is a skip that takes back its voter's label for the same issue."""
    ballot: str | None = None
    """Set if it votes as a whole sentence, under this name. Given labels do, and some migrated answers."""
    retracted: bool = False
    undone: bool = False
    is_blanket: bool = False
    """Whether the lead gave it by changing a word everywhere, and so without reading the sentence."""

    @property
    def counts(self) -> bool:
        return not (self.retracted or self.undone)

    @property
    def as_typed(self) -> bytes | None:
        return self.typed or self.gaps
