"""This is the spec of the feed-forward network, which is the default kind."""

from rayal.models.examples import Examples
from rayal.models.feedforward.updating import network_of
from rayal.models.feedforward.weights import FeedForward
from rayal.models.model import Arrays
from rayal.models.spec import ModelKind, Outline, Resources, TrainingJob, TrainingSet

_GPU_SHARE = 0.25


class FeedForwardKind(ModelKind[FeedForward, Examples]):
    """The network can train on a GPU, but always scans with its CPU kernel."""

    def material(self, labels: TrainingSet) -> Examples:
        return labels.examples

    def train(self, job: TrainingJob[Examples], seed: int) -> FeedForward:
        return network_of(job.material, seed, job.device)

    def resources(self, device: str) -> Resources:
        return {"GPU": _GPU_SHARE} if device == "cuda" else {}

    def load(self, outline: Outline, arrays: Arrays) -> FeedForward:
        return FeedForward.from_arrays(arrays)


KIND = FeedForwardKind()
