"""The facts of a campaign's report, as `rayal report --json` prints them. No key may be renamed."""

from typing import TypedDict

from rayal.campaign.analysis.conclusion import Conclusion, Gains
from rayal.campaign.analysis.summary import Summary
from rayal.campaign.curves.stop_advice import Advice
from rayal.campaign.curves.units import Unit
from rayal.campaign.labels.effort import Effort
from rayal.campaign.labels.entry import Arm
from rayal.campaign.labels.tally import Work
from rayal.campaign.team.annotators import Annotator
from rayal.pipeline.facts import DoubtfulSample, ReplicaBatches
from rayal.stats.curves import Interval
from rayal.stats.profile import ProfileSummary


class NoiseFacts(TypedDict):
    """The variances of a model's F1 that come from its training sample and from training itself."""

    sample: float
    training: float


class PooledNoise(NoiseFacts):
    """The noise along a whole curve, and whether half-sampling measured it or it was assumed."""

    measured: bool


class PointFacts(TypedDict):
    """One arm's model after one round. `low` and `high` bound the 90% interval of its test word F1."""

    arm: Arm
    sentences: int
    code_points: int
    gaps: int
    corrections: int
    hours: float
    trained_on: int
    word_f1: float
    boundary_f1: float
    validation_f1: float
    replica_f1: list[float]
    round: int
    money: float
    low: float
    high: float
    fitted: Interval
    test_variance: float
    half_sampling: NoiseFacts | None


class Difference(TypedDict):
    """The active arm's lead over the passive arm in word F1 after one round, with its 90% interval."""

    round: int
    lead: float
    low: float
    high: float


class SeriesFacts(TypedDict):
    """The learning curves of one kind of model, on one set of test labels, in one regime."""

    model: str
    test: str
    regime: int
    noise: PooledNoise
    points: list[PointFacts]
    differences: list[Difference]
    gains: dict[str, Gains]


class Change(TypedDict):
    """A switch of model, a revision or a new regime, and the number of rounds before it."""

    after_round: int
    change: str


class BatchFacts(TypedDict):
    """One round's batch. `profiles` has each arm's part of it, and the "pool" that it came from."""

    round: int
    length_penalty: float | None
    replica_batches: ReplicaBatches | None
    profiles: dict[str, ProfileSummary]


class ReportFacts(TypedDict):
    """Everything that the report's page shows."""

    campaign: str
    name: str
    date: str
    """The day of the campaign's latest commit."""
    summary: Summary
    warnings: list[str]
    verdict: Conclusion
    net_saving: str | None
    advice: Advice | None
    unit: Unit
    currency: str
    status: str
    rounds: int
    labelled: int
    pending: int
    spent: Work
    effort: dict[str, Effort]
    """What "all" the delivered rows took, and what each arm's took."""
    annotators: dict[str, Annotator]
    cost_model: dict[str, float]
    gains: dict[str, Gains]
    """The gains of the current series, which is the last."""
    series: list[SeriesFacts]
    changes: list[Change]
    batches: list[BatchFacts]
    f1_by_domain: dict[str, dict[str, float]]
    """Each domain of the test set has its number of "sentences", and each arm's word F1."""
    samples: list[DoubtfulSample]
    prior: dict[str, float]
    posterior: dict[str, float] | None
