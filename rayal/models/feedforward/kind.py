"""The spec of the feed-forward network, which is the default kind."""

from rayal.models.examples import Examples
from rayal.models.feedforward.update import network_of
from rayal.models.model import Arrays
from rayal.models.network import FeedForward
from rayal.models.spec import ModelKind, Outline, TrainingJob, TrainingSet


class FeedForwardKind(ModelKind[FeedForward, Examples]):
    """The network trains and scans on the CPU, whatever the device: its steps are far too small for a GPU."""

    def material(self, labels: TrainingSet) -> Examples:
        return labels.examples

    def train(self, job: TrainingJob[Examples], seed: int) -> FeedForward:
        return network_of(job.material, seed)

    def load(self, outline: Outline, arrays: Arrays) -> FeedForward:
        return FeedForward.from_arrays(arrays)


KIND = FeedForwardKind()
