"""A segmenter records these facts of its training. They are stored in the model file, and printed as JSON."""

from typing import Literal, NotRequired, TypedDict

from rayal.messages.wording import many
from rayal.stats import accuracy
from rayal.stats.accuracy import FEWEST_SENTENCES, Accuracy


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
    pool: NotRequired["PoolFacts"]
    helps: NotRequired[list["HelpFacts"]]
    update: NotRequired["UpdateFacts"]
    accuracy: NotRequired[Accuracy | None]
    measured_on: NotRequired[Literal["test", "validation"]]
    """The set that gave `accuracy`. A campaign's model has its test set's."""


class HelpFacts(TypedDict):
    """Whether something beside the labels was used, and the word F1s on held-out sentences that decided it."""

    help: Literal["source", "base", "words", "pool"]
    name: str
    use: Literal["kept", "base", "left_out"]
    with_f1: float
    without_f1: float
    margin: float
    """A difference of less than this could be chance."""
    sentences: int


class MemberFacts(ModelFacts):
    """One kind in a mixture, with its share of the whole."""

    weight: float


class EncoderFacts(TypedDict):
    """How a pretrained encoder did as a teacher, and how much of the sample it cut."""

    name: str
    word_f1: float
    sentences: int
    code_points: int


class PoolFacts(TypedDict):
    """What was learnt from a pool. Each word F1 is on the validation set, and is missing if the sample was empty."""

    kept: Literal["student", "labels_only"]
    sentences: int
    code_points: int
    left_out: dict[str, int]
    labels_only_word_f1: float
    teacher_word_f1: NotRequired[float]
    student_word_f1: NotRequired[float]
    encoder: NotRequired[EncoderFacts]


class UpdateFacts(TypedDict):
    """How an update of an earlier release compared with a model trained afresh, and which of the two this is."""

    kept: Literal["update", "afresh"]
    recut: float
    """The share of sentences that the update cuts otherwise than the base does."""
    recut_afresh: float
    gain: float
    """The update's validation word F1, less that of the model trained afresh."""


class TrainingFacts(ModelFacts):
    """How a segmenter was trained, and the word F1 that a rule with no learning reaches on its validation set."""

    seed: int
    sentences: int
    trivial_word_f1: float


def in_words(facts: HelpFacts) -> str:
    """Say what became of a help, and why."""
    names = {"source": facts["name"], "base": "the base", "words": "the word list", "pool": "what the pool taught"}
    verb = {"kept": "Kept {}", "base": "Used {} as a base, which did best", "left_out": "Left out {}"}[facts["use"]]
    outcome = verb.format(names[facts["help"]])
    sentences = many(facts["sentences"], "held-out sentence")
    if facts["sentences"] < FEWEST_SENTENCES:
        return f"{outcome}: its effect cannot be told from {sentences}"
    gain = facts["with_f1"] - facts["without_f1"]
    verdict = "is beyond" if abs(gain) > facts["margin"] else "could be"
    return f"{outcome}: {gain:+.3f} of word F1 on {sentences}, a difference that {verdict} chance"


def update_in_words(facts: UpdateFacts) -> str:
    """Say whether the base was updated, and why."""
    figures = (
        "would recut {recut:.0%} of sentences, against {recut_afresh:.0%} for a model trained afresh, "
        "and differs from that by {gain:+.3f} of word F1"
    ).format(**facts)
    if facts["kept"] == "update":
        return f"Updated the base: the update {figures}"
    return f"Trained afresh, since an update has no benefit left: it {figures}"


NO_ACCURACY = "no word F1 with an interval was recorded"


def accuracy_in_words(facts: TrainingFacts) -> str:
    """Say how accurate a model is, by its own record."""
    if "measured_on" not in facts:
        return NO_ACCURACY
    return accuracy.in_words(facts["accuracy"], facts["measured_on"])
