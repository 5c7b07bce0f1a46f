"""What is recorded about a selection, as JSON. Manifests and campaigns store these keys, so none may be renamed."""

from typing import NotRequired, TypedDict

from rayal.stats.profile import ProfileSummary


class GuardFacts(TypedDict):
    """The built-in guards as they were applied, with each automatic limit worked out."""

    min_length: int | None
    max_length: int | None
    junk_filter: bool
    near_duplicate_filter: bool


class SweptBatch(ProfileSummary):
    """The batch that another length penalty would have given."""

    length_penalty: float


class DomainShare(TypedDict):
    """One domain's share of a batch's sentences, and their mean length in code points."""

    share: float
    mean_length: float


class DomainRange(TypedDict):
    """The least and the greatest of each figure of `DomainShare`, over the replicas' batches."""

    share: list[float]
    mean_length: list[float]


class ReplicaBatches(TypedDict):
    """How the batches differ when each replica selects alone."""

    mean_overlap: float
    least_overlap: float
    domains: dict[str, DomainRange]
    batches: list[dict[str, DomainShare]]


class SelectionFacts(TypedDict):
    """How a batch was reached."""

    length_penalty: float | None
    guards: GuardFacts
    rows_read: int
    left_out: dict[str, int]
    """The number of rows that were dropped for each reason."""
    profiles: dict[str, ProfileSummary]
    """The profiles of the "pool", of the "batch" and, under "literal", of the paper's formula with no guards."""
    left_out_examples: NotRequired[dict[str, list[str]]]
    """The starts of a few of the lines that each guard dropped. Release 0.1.0 did not record this, or the next."""
    length_bands: NotRequired[bool]
    """Whether the batch is the best of each band of lengths, because no length penalty matched the pool."""
    sweep: NotRequired[list[SweptBatch]]
    replica_batches: NotRequired[ReplicaBatches]


class SamplePiece(TypedDict):
    """A run of text, with the chance that a break follows it."""

    text: str
    chance: float
    doubtful: bool


class DoubtfulSample(TypedDict):
    """A sentence of a batch, cut at its breaks and at the gaps that the model is unsure of."""

    domain: str | None
    pieces: list[SamplePiece]
