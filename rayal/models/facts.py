"""A segmenter records these facts of its training. They are stored in the model file, and printed as JSON."""

from typing import Literal, NotRequired, TypedDict

from rayal.wording import many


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


class TrainingFacts(ModelFacts):
    """How a segmenter was trained, and the word F1 that a rule with no learning reaches on its validation set."""

    seed: int
    sentences: int
    trivial_word_f1: float


def in_words(facts: HelpFacts) -> str:
    """Say what became of a help, and why."""
    names = {"source": facts["name"], "base": "the base", "words": "the word list", "pool": "what the pool taught"}
    verb = {"kept": "Kept {}", "base": "Used {} as a base, which did best", "left_out": "Left out {}"}[facts["use"]]
    verdict = "is beyond" if abs(facts["with_f1"] - facts["without_f1"]) > facts["margin"] else "could be"
    return (
        f"{verb.format(names[facts['help']])}: word F1 {facts['with_f1']:.4f} against {facts['without_f1']:.4f} "
        f"on {many(facts['sentences'], 'held-out sentence')}, a difference that {verdict} chance"
    )
