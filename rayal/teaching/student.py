"""The student is the fast network, trained on the labels and on a teacher's cuts."""

from dataclasses import dataclass

from rayal.models.examples import Examples
from rayal.models.feedforward.training import train_network
from rayal.models.feedforward.weights import EMBEDDING, FeedForward
from rayal.models.lexicon import LONGEST, Lexicon, words_of
from rayal.models.normalising import normalised_sentences, normalised_words
from rayal.models.segmenter import evaluate
from rayal.models.spec import TrainingSet
from rayal.text.sentence import Sentence

LABEL_WEIGHT = 3.0
FILE_BYTES = 40 << 20
_MOST_ROWS, _FEWEST_ROWS = 1 << 19, 1 << 16
_HEADER_BYTES = 1 << 16


@dataclass(frozen=True)
class Lesson:
    """Everything but the random seed that a student depends on."""

    labels: TrainingSet
    cuts: list[Sentence]
    validation: list[Sentence]
    other_bytes: int
    """This much of the model file is taken by what it holds beside the model."""


def train_student(lesson: Lesson, seed: int) -> tuple[FeedForward, float]:
    """Return one replica and its validation word F1. It trains on a CPU, whose kernels need no GPU's help."""
    labels = lesson.labels
    sentences, listed = normalised_sentences([*labels.sentences, *lesson.cuts]), normalised_words(labels.words)
    weights = [LABEL_WEIGHT * weight for weight in labels.weights or [1.0] * len(labels.sentences)]
    known = {word for sentence in sentences for word in words_of(sentence)}
    words = sum(map(Lexicon.holds, known)) + sum(map(Lexicon.holds, set(listed)))
    examples = Examples.of(
        sentences, weights + [1.0] * len(lesson.cuts), listed, rows_that_fit(words, lesson.other_bytes)
    )
    model = train_network(examples, seed)
    return model, evaluate(model, lesson.validation).word_f1


def rows_that_fit(words: int, other_bytes: int) -> int:
    """Return the most rows that the table may have, in a file that also holds this many words."""
    room = FILE_BYTES - _HEADER_BYTES - other_bytes - 4 * LONGEST * words
    return min(max(room // (4 * EMBEDDING), _FEWEST_ROWS), _MOST_ROWS)
