"""The rows that a campaign stores in its blobs. Their keys are part of the stored format."""

from enum import Enum, StrEnum, auto
from typing import Literal, NotRequired, TypedDict

from rayal.campaign.labels.answer import Details, voter_of
from rayal.campaign.labels.entry import Arm

Part = Literal["seed", "validation", "test", "bought"]
CHECK = "c-"
"""Comes before a sentence's id, in the id of a check item."""
RULING = "d-"
"""Comes before a sentence's id, in the id of a row that asks for the lead's ruling."""

_DIGITS = bytes.maketrans(b"\0\1\2", b"01?")
_GAPS = bytes.maketrans(b"01?", b"\0\1\2")


class RowKind(Enum):
    """What a row asks about its sentence. The prefix of the row's id says which."""

    SENTENCE = auto()
    CHECK = auto()
    RULING = auto()
    RELABEL = auto()


_KIND_BY_PREFIX = {"": RowKind.SENTENCE, CHECK: RowKind.CHECK, RULING: RowKind.RULING}


def kind_of(identity: str) -> RowKind:
    """Return the kind of the row with this id."""
    prefix = identity[: identity.find("-") + 1]
    return _KIND_BY_PREFIX.get(prefix, RowKind.RELABEL)


def relabel_id(batch_number: int, identity: str) -> str:
    """Return the id of a request to relabel this sentence."""
    return f"r{batch_number}-{identity}"


class BatchKind(StrEnum):
    """Why a batch was issued. The value begins the batch's name."""

    START = "start"
    """Random rows, for the sets that a campaign was given no labels for."""
    ROUND = "round"
    REDO = "redo"
    """The rows that a retraction left without a label."""
    RELABEL = "relabel"
    """Old labels, to be checked against a new guideline."""

    def batch_name(self, number: int) -> str:
        """Return the name of this kind's batch with this number, such as round-0003."""
        return f"{self}-{number:04}"


def gaps_to_text(gaps: bytes | None) -> str | None:
    """Return gaps as they are stored: `1` is a break, `0` is none, and `?` is unknown."""
    return None if gaps is None else gaps.translate(_DIGITS).decode()


def gaps_from_text(text: str | None) -> bytes | None:
    return None if text is None else text.encode().translate(_GAPS)


def sentence_of(identity: str) -> str:
    """Return the sentence's own id, without any prefix."""
    return identity.rpartition("-")[2]


def issue_id(batch: str, person: str | None) -> str:
    """Return a row's `issue`, such as round-0003/a. It tells whose the answer is, and which batch it answers."""
    return f"{batch}/{voter_of(person)}" if person else batch


def issue_parts(issue: str | None) -> tuple[str, str]:
    """Return the batch and the voter that an issue's id names. Either may be empty."""
    batch, _, voter = (issue or "").partition("/")
    return batch.lower(), voter_of(voter)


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
    sureness: NotRequired[str | None]
    """How sure the model was of each gap of its suggestion. Annotators do not see it."""
    stretch: NotRequired[tuple[int, int] | None]
    id: NotRequired[str]
    """The id that annotators see, where it is not the sentence's own."""
    annotators: NotRequired[list[str]]
    """The people whom it is given to, in a campaign with a team."""
    batch: NotRequired[str]
    """Given if the row is written again beside rows of other batches."""


class RoundRow(BatchRow):
    """A sentence that one or both arms drew in a round."""

    domain: str | None
    arms: list[Arm]
    issued: bool
    """False means that the campaign had already asked for its label, so the arm is only credited with it."""
    claimed: NotRequired[tuple[int, int]]
    """Given if the arms drew only this part of what annotators are asked about."""
    continues: NotRequired[bool]
    """True if the row before this one holds the start of the same draw."""


class SetOrderRow(BatchRow):
    """A sentence that is bought for the seed, validation or test set."""

    domain: str | None
    part: Part


class RelabelRow(BatchRow):
    """An old label that is to be checked against a new guideline. The old label is its suggestion."""

    chance: float
    """The estimated probability that the label changes."""


class MoveRow(TypedDict):
    """A row that passes from one person to another. A row that was given to nobody has the empty name as its holder."""

    id: str
    holder: str
    taker: str


class AnswerRow(Details):
    """One person's answer to one sentence. Gaps of None are a skip."""

    id: str
    """The sentence's id, after a prefix if this answers a check, a dispute or a request to relabel."""
    gaps: str | None
    voter: str
    """The annotator's name as it was written, or nothing."""
    delivery: NotRequired[int]
    issue: NotRequired[int]
    typed: NotRequired[str | None]
    withdraws: NotRequired[bool]
    text: NotRequired[str]
    """Given if the campaign has no record of issuing the sentence."""
    signs: NotRequired[bool]
    """True if this only names the author of an unsigned answer that the sentence already has."""


class DeliveryRow(TypedDict):
    """One file that was read. A campaign's deliveries are numbered from 1, in the order of these rows."""

    name: str
    sha256: str
    stamp: str | None
    """For a file in an object store, something that changes whenever it is written."""
    error: str | None
    counts: dict[str, int]
    author: NotRequired[str]
    """The person whom the lead or the server named as the file's author."""
    copy_of: NotRequired[int]
    """The earlier delivery that this repeats. What it adds dates from that one."""
    rejected: NotRequired[list[tuple[str, str]]]
    """The id and the voter of each rejected row whose sentence is known."""
    mended: NotRequired[list[tuple[str, str]]]
    """The id and the voter of each earlier rejected row that this makes good."""
    unmatched: NotRequired[dict[str, int]]
    """By file name, how many rejected rows with no known sentence are now left."""


class RevisionRow(TypedDict):
    """One label of a revision."""

    id: str
    gaps: str | None
    comment: NotRequired[str | None]
    text: NotRequired[str]
    """Given if the lead adds this sentence to the seed set."""
