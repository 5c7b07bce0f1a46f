"""The rows that a campaign stores in its blobs. Their keys are part of the stored format."""

from typing import NotRequired, TypedDict

from rayal.campaign.labels.entry import Arm

_DIGITS = bytes.maketrans(b"\0\1\2", b"01?")
_GAPS = bytes.maketrans(b"01?", b"\0\1\2")


def gaps_to_text(gaps: bytes | None) -> str | None:
    """Gaps as they are stored: `1` is a break, `0` is none, and `?` is unknown."""
    return None if gaps is None else gaps.translate(_DIGITS).decode()


def gaps_from_text(text: str | None) -> bytes | None:
    return None if text is None else text.encode().translate(_GAPS)


class SetRow(TypedDict):
    """A label that the user gave for the seed, validation or test set, and where it was read."""

    text: str
    gaps: str | None
    domain: str | None
    file: str
    line: int


class BatchRow(TypedDict):
    """A sentence as annotators are asked about it."""

    text: str
    suggestion: str | None
    stretch: NotRequired[tuple[int, int] | None]
    id: NotRequired[str]
    """The id that annotators see, where it is not the sentence's own."""


class RoundRow(BatchRow):
    """A sentence that one or both arms drew in a round."""

    domain: str | None
    arms: list[Arm]
    issued: bool
    """False means that the campaign had already asked for its label, so the arm is only credited with it."""


class RelabelRow(BatchRow):
    """An old label that is to be checked against a new guideline. The old label is its suggestion."""

    chance: float
    """The estimated probability that the label changes."""


class AnswerRow(TypedDict):
    """One person's answer to one sentence. Gaps of None are a skip."""

    id: str
    gaps: str | None
    voter: str


class RevisionRow(TypedDict):
    """One label of a revision."""

    id: str
    gaps: str | None
