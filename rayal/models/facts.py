"""A segmenter records these facts of its training. They are stored in the model file, and printed as JSON."""

from typing import NotRequired, TypedDict


class ReplicaFacts(TypedDict):
    """One replica's random seed and its validation word F1."""

    seed: int
    word_f1: float


class ModelFacts(TypedDict):
    """How a model did on the validation set. A mixture gives its own word F1, and its heaviest kind's replicas."""

    model: str
    replicas: list[ReplicaFacts]
    best_replica: int
    word_f1: float
    combine: NotRequired[str]
    mix: NotRequired[list["MemberFacts"]]


class MemberFacts(ModelFacts):
    """One kind in a mixture, with its share of the whole."""

    weight: float


class TrainingFacts(ModelFacts):
    """How a segmenter was trained, and the word F1 that a rule with no learning reaches on its validation set."""

    seed: int
    sentences: int
    trivial_word_f1: float
