"""Defines what every reader yields, and the errors that readers and writers raise."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from rayal.text.sentence import Sentence
from rayal.text.stretches import stretch_in

if TYPE_CHECKING:
    import pyarrow as pa


@dataclass(frozen=True, slots=True)
class Record:
    """One row of a file, and whatever it says about a sentence."""

    line: int
    text: str | None = None
    """The row's text, where it is given apart from the labels."""
    labels: Sentence | None = None
    id: str | None = None
    suggestion: Sentence | None = None
    """What a model proposed. Never a label by itself."""
    mark: Literal["ok", "skip"] | None = None
    annotator: str | None = None
    domain: str | None = None
    comment: str | None = None
    typed: str | None = None
    """The row's `segmented` cell, as it stands."""
    mends: str | None = None
    """For a row of a rejects file, the name of the file that it was rejected from."""
    seconds: float | None = None
    """How long the annotator worked on the row."""
    answered_at: int | None = None
    """When the annotator's page accepted the row, in milliseconds since 1970. It is the answer's name."""
    replaces: tuple[int, ...] | None = None
    """The `answered_at` of each earlier answer to the row that the page knew of."""
    issue: str | None = None
    """The batch that the row was sent out in and, after a slash, the person whom it was given to."""
    was: str | None = None
    """For a row that was written for the lead, the label that the campaign had then."""
    was_held: bool = False
    """Whether it is a row of a rejects file that was only held for the lead."""
    stretch: tuple[int, int] | None = None
    """The part of `text` that the row asks about, if it says so."""
    lists_words: bool = False
    """Whether the labels were a list of words, which says that a lone one is meant as a word."""
    prefilled: bool = False
    """The tool would export a suggestion as these labels even if nobody had looked at it."""
    problem: "RowError | None" = None
    """This is set when this row alone is bad. Training refuses the file; a delivery rejects just the row."""


class RowError(Exception):
    """One row of a file is bad, for this cause and with this remedy."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.cause, self.remedy = cause, remedy


class CannotCarryError(Exception):
    """A writer was given a sentence that its format has no way to hold."""


def whole(sentence: Sentence) -> Sentence:
    """Gives the sentence back, unless it has unknown gaps, which the calling format cannot hold."""
    if sentence.is_partial:
        raise CannotCarryError("it is only partly labelled")
    return sentence


def check_stretches_stand_alone(table: "pa.Table") -> None:
    """For a format that shows only the stretch. One that release 0.1.0 issued cannot be read without its row."""
    rows = table.select(["id", "text", "stretch"]).to_pylist() if "stretch" in table.column_names else []
    to_annotate = (row for row in rows if not row["id"].startswith("d-"))  # the lead may settle a dispute in any format
    if any(row["stretch"] != row["text"] and not stretch_in(row["id"]) for row in to_annotate):
        raise CannotCarryError("it has stretches from release 0.1.0, which must be shown within their rows")
