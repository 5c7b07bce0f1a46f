"""What a commit can say. A field that ends in `_blob` names a stored file, whose rows are in `labels.rows`."""

from collections.abc import Callable, Iterator
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from rayal.campaign.labels.entry import Arm, Prices
from rayal.campaign.labels.rows import BatchKind, DeliveryRow


class _Stored(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Point(_Stored):
    """One model at one moment, on the test set of that time. Sizes leave out the seed set."""

    arm: Arm
    sentences: int
    code_points: int
    gaps: int
    trained_on: int
    """Sentences, with the seed and without those that had expired."""
    word_f1: float
    boundary_f1: float
    validation_f1: float
    replica_f1: list[float]
    model_blob: str
    counts_blob: str
    overlooking_variance: float = 0.0
    """How unsure `word_f1` is for not knowing just how much each annotator overlooks."""


class Evaluation(_Stored):
    """The campaign's model at one moment, and each arm's if there is a control."""

    based_on: int
    """The commit whose labels were trained on."""
    labels_of: int | None
    """Set if those sentences' labels, and the test set, were taken from this later commit."""
    round: int
    """Rounds selected by then."""
    time: float
    model: str
    test: str
    """A hash of the test labels."""
    regime: int
    seed_sentences: int
    seed_code_points: int
    points: list[Point]
    """Each arm's model. With no control, the one point is the campaign's model."""
    test_overlap: int = 0
    """The test sentences of which either arm trained on a copy. No round makes any now."""
    both: Point | None = None
    """Beside a control, the campaign's model, which learnt from both arms."""
    helps: list[dict[str, Any]] = []
    """What the campaign's model used beside its labels, and why."""

    @property
    def current(self) -> Point:
        """The campaign's model."""
        return self.both or self.points[0]


class Created(_Stored):
    """The campaign began, with these labels and perhaps a word list and a base."""

    type: Literal["created"] = "created"
    seed_blob: str
    validation_blob: str
    test_blob: str
    words_blob: str | None = None
    base_blob: str | None = None


class BatchEvent(_Stored):
    """An event that sends sentences out to annotators."""

    files: dict[str, str]
    """The name and blob of each file for annotators. The whole batch is last."""
    prices: Prices | None = None
    """What its rows are paid at. The store fills this in."""

    @property
    def name(self) -> str:
        raise NotImplementedError


class SetsOrdered(BatchEvent):
    """Sentences were drawn at random, because the seed, validation or test set had no labels."""

    type: Literal["sets"] = "sets"
    number: int
    sentences_blob: str
    issued: int

    @property
    def name(self) -> str:
        return BatchKind.START.batch_name(self.number)


class Selected(BatchEvent):
    """A round evaluated the model and drew its batch."""

    type: Literal["selected"] = "selected"
    round: int
    settings: dict[str, Any]
    evaluation: Evaluation
    facts: dict[str, Any]
    """How each arm's batch was reached, as in the manifest of `select`."""
    pool: str
    scorer_blob: str
    sentences_blob: str
    issued: int
    credited: int
    checks_blob: str | None = None
    sets_blob: str | None = None
    """The batch's random rows for the validation and test sets."""
    teaches_after: bool = False
    """Whether a teaching was due, and was put off so that nobody waited for this batch."""
    is_cut_to_budget: bool = False
    words: dict[str, int] = {}
    """The words that the lead wanted it to ask about, each with the number of rows that were found."""

    @property
    def name(self) -> str:
        return BatchKind.ROUND.batch_name(self.round)


class WordsWanted(_Stored):
    """The lead wants the next round's batch to ask about rows that hold these words."""

    type: Literal["wanted"] = "wanted"
    words: list[str]


class Priced(_Stored):
    """The lead set prices for the first time. The work that was issued with none is paid at these."""

    type: Literal["priced"] = "priced"
    prices: Prices


class Taught(_Stored):
    """A student learnt from the labels and the pool. If it was kept, the models that follow start from it."""

    type: Literal["taught"] = "taught"
    based_on: int
    inputs: str
    """A hash of what it must not outlive: the held-out text, and the settings of teaching."""
    labels_blob: str
    """The length of each label that it learnt from, under a hash of that label."""
    model_blob: str
    """The student if it was kept, and otherwise the model of the labels alone."""
    kept: bool
    evaluation: Evaluation | None = None
    """Given if it was taught after its round's batch had been issued."""


class Published(_Stored):
    """A batch's files have been put in batches/, and will not be again."""

    type: Literal["published"] = "published"
    batch: str


class Finished(_Stored):
    """A round evaluated the model, and found a reason to draw no batch."""

    type: Literal["finished"] = "finished"
    reason: str
    settings: dict[str, Any]
    evaluation: Evaluation
    pool: str | None
    """Set if a change to the pool could let the campaign go on."""


class Received(_Stored):
    """Any number of files were taken in together."""

    type: Literal["received"] = "received"
    deliveries_blob: str
    answers_blob: str | None
    rejects_blob: str | None
    raw: list[str]
    """The files in deliveries/ that hold the bytes as they came."""
    unreadable: list[str] | None
    """Why each entry of the inbox that cannot be read is so. It is None if these files came from elsewhere."""

    def deliveries(self, read: Callable[[str], list[DeliveryRow]]) -> list[DeliveryRow]:
        return read(self.deliveries_blob)


class Reassigned(_Stored):
    """Rows that were still out passed to other people. Each stays in its batch, and is still bought once."""

    type: Literal["reassigned"] = "reassigned"
    moves_blob: str
    moved: int


class Cancelled(_Stored):
    """The campaign stopped waiting for a batch."""

    type: Literal["cancelled"] = "cancelled"
    round: int
    relabel: bool = False


class Released(_Stored):
    """These cancelled or skipped sentences may be drawn again."""

    type: Literal["released"] = "released"
    ids_blob: str


class Revised(_Stored):
    """The lead gave labels under a guideline. With no deliveries, they come from changing one word's cut."""

    type: Literal["revised"] = "revised"
    guideline: str
    deliveries: list[str]
    labels_blob: str
    changed: int
    added: int = 0
    """How many of the labels are of sentences that the lead brought."""


class Undone(_Stored):
    """A revision was taken back."""

    type: Literal["undone"] = "undone"
    revision: int


class RulingsUndone(_Stored):
    """The rulings that one delivery brought were taken back."""

    type: Literal["rulings undone"] = "rulings undone"
    delivery: int


class Requeued(BatchEvent):
    """A batch of old labels to check against the current guideline."""

    type: Literal["requeued"] = "requeued"
    number: int
    sentences_blob: str

    @property
    def name(self) -> str:
        return BatchKind.RELABEL.batch_name(self.number)


class Retracted(BatchEvent):
    """A person's answers, or a delivery's, were taken out, and the sentences left empty were offered to others."""

    type: Literal["retracted"] = "retracted"
    number: int
    annotator: str | None
    delivery: int | None
    sentences_blob: str

    @property
    def name(self) -> str:
        return BatchKind.REDO.batch_name(self.number)


class Reinstated(_Stored):
    """A retraction was undone."""

    type: Literal["reinstated"] = "reinstated"
    retraction: int


class RegimeStarted(_Stored):
    """Both arms started again from everything bought so far, with these further test labels."""

    type: Literal["regime"] = "regime"
    test_blob: str


class Reevaluated(_Stored):
    """Past rounds were evaluated again, under another model or later labels."""

    type: Literal["reevaluated"] = "reevaluated"
    evaluations: list[Evaluation]


Event = (
    Created | SetsOrdered | Selected | Published | Finished | Received | Cancelled | Released
    | Revised | Undone | Requeued | Retracted | Reinstated | RegimeStarted | Reevaluated | Reassigned | Taught
    | WordsWanted | Priced | RulingsUndone
)  # fmt: skip
EVENT: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="type")])


class Logged(NamedTuple):
    """An event, with the number, time and format version of its commit."""

    number: int
    time: float
    event: Event
    version: int
    changes_labels: bool = False


def blobs_of(value: Any) -> Iterator[str]:
    """Yield the name of every blob that an event, or a part of one, refers to."""
    if isinstance(value, list):
        for item in value:
            yield from blobs_of(item)
    elif isinstance(value, _Stored):
        for name, item in value:
            if name == "files":
                yield from item.values()
            elif name.endswith("_blob") and item:
                yield item
            else:
                yield from blobs_of(item)
