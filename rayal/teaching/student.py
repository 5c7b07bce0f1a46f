"""The student is the fast network, trained on the labels and on a teacher's cuts.

Three limits keep it small and quick: on its table, on its words, and on when it reads a word list. Lifting them would
halve its speed, for under 0.001 of word F1 on BEST.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from rayal.models.examples import Examples, stream_order
from rayal.models.feedforward.trainer import train_network
from rayal.models.lexicon import Lexicon, may_identify, words_of
from rayal.models.network import FeedForward
from rayal.models.normalisation import as_seen, at_places, normalised_sentences
from rayal.models.runs import Holds, holds_of
from rayal.models.spec import TrainingSet
from rayal.runtime.weights import PADDING
from rayal.teaching.cuts import Logits
from rayal.text.packed import Packed, pack_gaps
from rayal.text.sentence import BREAK, Sentence

LABEL_WEIGHT = 3.0
"""A labelled gap weighs this many times as much as one that the teacher cut."""
_MOST_ROWS = 1 << 18  # 8 MiB
_MOST_WORDS = 25_000
"""A lexicon of every word of the cuts is too large for a table of moves, and scans then take twice as long."""
_ENOUGH_CUTS = 10_000_000
"""This many code points teach the student nearly all that a word list would, and it scans faster without one."""


@dataclass(frozen=True)
class StudentData:
    """Everything but the random seed that a student depends on."""

    labels: TrainingSet
    texts: Packed
    logits: Logits
    """The teacher gave these to the texts."""
    base_holds: Holds | None = None
    """Which runs of digits and letters the labels' base keeps whole, if they have a base."""


def train_student(data: StudentData, seed: int) -> FeedForward:
    """Train one replica, on a CPU. It learns the teacher's chances, so it doubts where the teacher does."""
    labels = normalised_sentences(data.labels.sentences)
    texts, places = as_seen(data.texts)
    logits = at_places(data.logits, places, -np.inf)
    cuts = _sentences(texts, logits > 0)
    label_weights = [LABEL_WEIGHT * weight for weight in data.labels.weights or [1.0] * len(labels)]
    word_list = data.labels.word_list if len(texts.codes) < _ENOUGH_CUTS else None
    examples = Examples.of(labels + cuts, label_weights + [1.0] * len(cuts), word_list, _MOST_ROWS)

    chances = np.concatenate([pack_gaps(labels) == BREAK, expit(logits, dtype=np.float32)])
    targets = _laid_out_as(examples, chances, labels + cuts)
    holds = holds_of(data.labels.sentences, data.base_holds)  # a teacher's cuts are no evidence of a convention
    model = train_network(replace(examples, breaks=targets, holds=holds), seed)
    return replace(model, lexicon=Lexicon.of(known_words(labels, cuts, _MOST_WORDS)))


def _laid_out_as(examples: Examples, values: NDArray[np.float32], sentences: list[Sentence]) -> NDArray[np.float32]:
    """Move a value for each of the sentences' code points to its place in the examples' padded stream."""
    starts = np.cumsum([0, *(len(sentence.text) for sentence in sentences)]).tolist()
    laid_out = np.zeros_like(examples.weights)
    place = PADDING
    for index in stream_order(sentences):
        length = starts[index + 1] - starts[index]
        laid_out[place : place + length] = values[starts[index] : starts[index + 1]]
        place += length + PADDING
    return laid_out


def _sentences(texts: Packed, breaks: NDArray[np.bool_]) -> list[Sentence]:
    joined = texts.codes.tobytes().decode("utf-32-le", "surrogatepass")
    gaps = breaks.tobytes()
    ranges = pairwise(texts.offsets.tolist())
    return [Sentence(joined[start:end], gaps[start : end - 1]) for start, end in ranges if start < end]


def known_words(labels: Sequence[Sentence], cuts: Sequence[Sentence], most: int) -> list[str]:
    """Return the labelled words and the commonest words of the cuts, less any rare one that could identify someone."""
    counts = Counter(word for cut in cuts for word in cut.tokens)
    commonest = sorted(filter(Lexicon.holds, counts), key=lambda word: (-counts[word], word))[:most]
    uses = {(word, label.text) for label in labels for word in words_of(label)}  # a repeated row counts once
    labelled = Counter(word for word, _ in uses)
    return sorted(
        word for word in {*commonest, *labelled} if counts[word] + labelled[word] > 1 or not may_identify(word)
    )
