"""A kind's spec says how its models are trained, loaded and readied for scanning."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import compress
from typing import Generic, NotRequired, TypedDict, TypeVar

from rayal.errors import InputError
from rayal.models.examples import Examples
from rayal.models.lexicon import Lexicon
from rayal.models.model import Arrays, Model
from rayal.models.network import FeedForward
from rayal.models.normalisation import normalised_sentences
from rayal.models.runs import holds_of
from rayal.text.sentence import Sentence

Resources = dict[str, float]
"""What a task asks Ray for, such as `{"GPU": 1}`."""

ALONE: Resources = {"alone": 0}
"""A task that uses a process's global state, such as torch's seed, asks for this, so that no thread runs beside it.

The amount is zero, since each of Ray's workers is a process already.
"""

Trained = TypeVar("Trained", bound=Model)
Material = TypeVar("Material")


class Outline(TypedDict):
    """What the model file's header says of a model, so that it can be built again from its arrays."""

    kind: str
    members: NotRequired[list["Outline"]]
    weights: NotRequired[list[float]]


@dataclass(frozen=True)
class TrainingSet:
    """Labelled sentences, with the forms of them that several kinds can share."""

    sentences: Sequence[Sentence]
    weights: Sequence[float] | None
    word_list: Lexicon | None = None
    """The user's word list, whose convention need not be that of the labels."""
    base: FeedForward | None = None
    """A network's training starts from this model."""
    new: Sequence[Sentence] | None = None
    """If the base is only to be updated, these are the sentences that it has not learnt."""

    @cached_property
    def examples(self) -> Examples:
        """The sentences are hashed into features once, however many kinds and replicas train on them."""
        sentences = normalised_sentences(self.sentences)
        new = self.new and normalised_sentences(self.new)
        examples = Examples.of(sentences, self.weights, self.word_list, base=self.base and _respelt(self.base), new=new)
        if not examples.weights.any():
            raise InputError(
                "The training labels have no labelled gap to learn from. Give longer, segmented sentences."
            )
        return replace(examples, holds=holds_of(self.sentences, self.base.holds if self.base else None))

    def only(self, kept: Iterable[bool]) -> "TrainingSet":
        """Return the set of just these of its sentences."""
        kept = list(kept)
        weights = None if self.weights is None else list(compress(self.weights, kept))
        sentences = list(compress(self.sentences, kept))
        texts = {sentence.text for sentence in sentences}
        new = self.new and [label for label in self.new if label.text in texts]
        return replace(self, sentences=sentences, weights=weights, new=new)

    def joined(self, others: Sequence["TrainingSet"]) -> "TrainingSet":
        """Return this set with the sentences of others added."""
        parts = [self, *others]
        weights = [weight for part in parts for weight in part.weights or [1.0] * len(part.sentences)]
        sentences = [sentence for part in parts for sentence in part.sentences]
        return replace(self, sentences=sentences, weights=weights if any(part.weights for part in parts) else None)

    def __getstate__(self) -> dict[str, object]:
        """The examples stay behind when a set is sent to a worker."""
        return {field.name: getattr(self, field.name) for field in fields(self)}


def _respelt(base: FeedForward) -> FeedForward:
    """Return the base with its words as a newly trained model sees them."""
    if base.holds is not None:
        return base
    return base.with_words(base.lexicon.respelt(), base.word_list and base.word_list.respelt())


@dataclass(frozen=True)
class TrainingJob(Generic[Material]):
    """Everything but the random seed that a replica depends on. It is sent to the workers, and keys the cache."""

    kind: str
    material: Material
    validation: Sequence[Sentence]
    device: str
    code: str
    """The kind's `code()`, so that editing a custom model does not reuse its cached results."""


class StoredKind(ABC, Generic[Trained]):
    """How models of one kind are read from the model file, and how they scan a pool."""

    def outline(self, model: Trained) -> Outline:
        """Describe the model for the file's header."""
        return {"kind": model.kind}

    @abstractmethod
    def load(self, outline: Outline, arrays: Arrays) -> Trained:
        """Build a model from what its `arrays()` gave. Damaged arrays raise KeyError or ValueError."""

    def for_scanning(self, model: Trained, device: str) -> tuple[Trained, Resources]:
        """Return the model as scan tasks should run it, and what they need. By default it stays on the CPU."""
        return model, {}


class ModelKind(StoredKind[Trained], Generic[Trained, Material]):
    """A kind of model that can be trained."""

    @abstractmethod
    def material(self, labels: TrainingSet) -> Material:
        """Prepare what every replica learns from. This runs once, in the driver."""

    @abstractmethod
    def train(self, job: TrainingJob[Material], seed: int) -> Trained:
        """Train one replica, in a worker. The same job and seed must give the same model."""

    def resources(self, device: str) -> Resources:
        """Return what one training task asks Ray for. A task that asks for no GPU trains on the CPU."""
        return {}

    def code(self) -> str:
        """Return a hash of the kind's code, if it can change while rayal's version stays the same."""
        return ""

    def job(self, name: str, labels: TrainingSet, validation: Sequence[Sentence], device: str) -> TrainingJob[Material]:
        """Gather what the replicas of the kind with this name need."""
        device = "cuda" if self.resources(device).get("GPU") else "cpu"
        return TrainingJob(name, self.material(labels), validation, device, self.code())
