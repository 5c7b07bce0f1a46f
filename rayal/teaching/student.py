"""The student is the fast network, trained on the labels and on a teacher's cuts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from rayal.models.examples import Examples
from rayal.models.feedforward.training import train_network
from rayal.models.feedforward.weights import FeedForward
from rayal.models.lexicon import Lexicon, words_of
from rayal.models.normalising import normalised_sentences, normalised_words
from rayal.models.segmenter import evaluate
from rayal.models.spec import TrainingSet
from rayal.text.sentence import Sentence

LABEL_WEIGHT = 3.0
_MOST_ROWS = 1 << 18
_MOST_WORDS = 25_000
"""A lexicon of every word of the cuts is too large for a table of moves, and scans then take twice as long."""
_ENOUGH_CUTS = 10_000_000
"""This many code points teach the student nearly all that a word list would, and it scans faster without one."""


@dataclass(frozen=True)
class Lesson:
    """Everything but the random seed that a student depends on."""

    labels: TrainingSet
    cuts: list[Sentence]
    validation: list[Sentence]


def train_student(lesson: Lesson, seed: int) -> tuple[FeedForward, float]:
    """Return one replica and its validation word F1. It trains on a CPU, whose kernels need no GPU's help."""
    labels, cuts = normalised_sentences(lesson.labels.sentences), normalised_sentences(lesson.cuts)
    weights = [LABEL_WEIGHT * weight for weight in lesson.labels.weights or [1.0] * len(labels)] + [1.0] * len(cuts)
    listed = normalised_words(lesson.labels.words) if sum(len(cut.text) for cut in cuts) < _ENOUGH_CUTS else []
    model = train_network(Examples.of(labels + cuts, weights, listed, _MOST_ROWS), seed)
    model = replace(model, lexicon=Lexicon.of(known_words(labels, cuts, _MOST_WORDS)))
    return model, evaluate(model, lesson.validation).word_f1


def known_words(labels: Sequence[Sentence], cuts: Sequence[Sentence], most: int) -> list[str]:
    """Return every labelled word, and the commonest words of the cuts."""
    counts = Counter(word for cut in cuts for word in cut.tokens)
    commonest = sorted(filter(Lexicon.holds, counts), key=lambda word: (-counts[word], word))[:most]
    return sorted({*commonest, *(word for label in labels for word in words_of(label))})
