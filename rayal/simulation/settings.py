"""The settings of the three simulations, each of which is a flag of its command."""

from rayal.settings.common import Seeded
from rayal.settings.declaration import setting
from rayal.settings.selection import Selecting
from rayal.settings.training import Training

_SIZE = "The size of a batch."
_REPLICAS = Training.declaration("replicas").help


class Simulating(Seeded):
    """The settings of `rayal simulate segmentation`."""

    n: int | None = setting(
        None, "The sentences that a round grows to. [default: 1000, or what fits --code-points]", ge=1, le=300_000
    )
    code_points: int = setting(0, Selecting.declaration("code_points").help, ge=0)
    rounds: int = setting(10, "The batches that each strategy buys.", ge=1, le=1000)
    trials: int = setting(5, "How often the comparison is repeated.", ge=1, le=1000)
    replicas: int = setting(1, _REPLICAS, ge=1, le=100)
    model: str = setting("feedforward", Training.declaration("model").help)
    teach: bool = setting(True, "Learn from the pool's text too, as a campaign does.")
    posts: bool = setting(False, "Join the gold sentences into posts of 1 to 12 sentences.")
    slips: float = setting(0.0, "The chance that the annotator gets a gap wrong, such as 0.005.", ge=0, le=0.5)
    overlooks: float = setting(0.0, "The share of wrong suggestions that the annotator leaves standing.", ge=0, le=1)


class Scenario(Seeded):
    """The settings of `rayal simulate paper`."""

    n: int = setting(1000, _SIZE, ge=1)
    rounds_before: int = setting(8, "The rounds on the perceptron.", ge=1)
    rounds_after: int = setting(7, "The rounds on the network.", ge=1)
    replicas: int = setting(10, _REPLICAS, ge=1, le=100)
    test_size: int = setting(52_000, "The test set grows to this, from the gold labels.", ge=0)


class Covtype(Seeded):
    """The settings of `rayal simulate covtype`."""

    rounds: int = setting(20, "The batches that each scheme buys.", ge=1, le=1000)
    trials: int = setting(15, "How often the comparison is repeated.", ge=1, le=1000)
    fit_trials: int = setting(2, "Separate trials on which margin-power's schedule is fitted.", ge=1, le=100)
    rho: float = setting(1.0, "The discount a round, by which the schemes are ranked.", gt=0, le=1)
    n: int = setting(2000, _SIZE, ge=10)
    subset: int = setting(40_000, "The random rows from which a batch is chosen.", ge=10)
    holdout: int = setting(10_000, "The rows on which accuracy is measured.", ge=10)
    switch: int = setting(16_000, "The training size at which the kernel model takes over.", ge=1)
