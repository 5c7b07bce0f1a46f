"""Explain a word F1: how sure it is, which words are lost, and whether another segmenter does better."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from math import sqrt
from statistics import NormalDist
from typing import Literal, TypedDict

import numpy as np
from numpy.typing import NDArray

from rayal.stats.uncertainty import bootstrap_covariance
from rayal.text.packed import Packed
from rayal.text.sentence import BREAK, UNKNOWN, Sentence
from rayal.text.stretches import Stretch, only, part_of

_CONTEXT = 20
"""An example shows about this many code points on each side."""
_SPREADS = NormalDist().inv_cdf(0.975)
WordCounts = NDArray[np.int64]
"""Each sentence has a row: its right, predicted and true words."""
Kind = Literal["splits", "joins", "shifts"]


class Mistake(TypedDict):
    """A run of words as it is labelled and as it was cut, how often that happened, and one place where it did."""

    label: str
    cut: str
    count: int
    example: str


class Mistakes(TypedDict):
    """The commonest mistakes that only add breaks, that only drop breaks, and that do both."""

    splits: list[Mistake]
    joins: list[Mistake]
    shifts: list[Mistake]


class WordScores(TypedDict):
    """The scores on a part of the text, which has this many labelled words."""

    word_f1: float
    word_precision: float
    word_recall: float
    words: int


class Changes(TypedDict):
    """How many runs of words only one of two segmenters cuts right, and the commonest, with the wrong one's cut."""

    count: int
    commonest: list[Mistake]


class Comparison(TypedDict):
    """Another segmenter's word F1, and by how much the first one beats it, with a 95% interval."""

    word_f1: float
    difference: float
    interval: tuple[float, float]
    broken: Changes
    """The runs that are right in the other, and wrong in the first."""
    mended: Changes


def word_scores(counts: WordCounts) -> WordScores:
    right, predicted, true = counts.sum(axis=0).tolist()
    return WordScores(
        word_f1=2 * right / max(predicted + true, 1),
        word_precision=right / max(predicted, 1),
        word_recall=right / max(true, 1),
        words=true,
    )


def compared(gold: Sequence[Sentence], cuts: Sequence[Sequence[Sentence]], both: Sequence[WordCounts]) -> Comparison:
    """Compare by a paired bootstrap. Both get the same resamples, so that a sentence which both find hard cancels."""
    counts, other = both
    signs = np.array([1, -1])
    variance_of_difference = signs @ bootstrap_covariance([counts, other]) @ signs
    margin = _SPREADS * sqrt(max(variance_of_difference, 0))
    theirs = word_scores(other)["word_f1"]
    difference = word_scores(counts)["word_f1"] - theirs
    return Comparison(
        word_f1=theirs,
        difference=difference,
        interval=(difference - margin, difference + margin),
        broken=_wrong_only_in(gold, cuts[0], cuts[1]),
        mended=_wrong_only_in(gold, cuts[1], cuts[0]),
    )


def _wrong_only_in(gold: Sequence[Sentence], cuts: Sequence[Sentence], others: Sequence[Sentence]) -> Changes:
    """Gather the runs that `cuts` has wrong and `others` has right."""
    runs = (
        (label, cut, run)
        for label, cut, other in zip(gold, cuts, others, strict=True)
        if cut != other
        for run in differing_runs(label, cut)
        if only(other, run) == only(label, run)
    )
    commonest = [mistake for _, mistake in _counted(runs)]
    return Changes(count=sum(mistake["count"] for mistake in commonest), commonest=commonest)


def _counted(runs: Iterable[tuple[Sentence, Sentence, Stretch]]) -> list[tuple[Kind, Mistake]]:
    """Count the mistakes in these runs of a label and its cut. The commonest is first, and has its first example."""
    mistakes: dict[tuple[Kind, str, str], Mistake] = {}
    for label, cut, run in runs:
        true = part_of(label, run)
        predicted = part_of(cut, run)
        true_text = "|".join(true.tokens)
        predicted_text = "|".join(predicted.tokens)
        key = _kind_of(true, predicted), true_text, predicted_text
        if key not in mistakes:
            mistakes[key] = Mistake(label=true_text, cut=predicted_text, count=0, example=_example(label.text, run))
        mistakes[key]["count"] += 1
    return sorted(((kind, mistake) for (kind, _, _), mistake in mistakes.items()), key=lambda pair: -pair[1]["count"])


def _kind_of(true: Sentence, predicted: Sentence) -> Kind:
    if BREAK not in true.gaps:
        return "splits"
    return "joins" if BREAK not in predicted.gaps else "shifts"


def _example(text: str, run: Stretch) -> str:
    """Show a run in brackets, with some text on each side that neither begins nor ends inside a cluster."""
    start, end = run
    edges = [0, *(np.flatnonzero(Packed.of([text]).decisions()) + 1).tolist(), len(text)]
    first = max((edge for edge in edges if edge <= start - _CONTEXT), default=0)
    last = min((edge for edge in edges if edge >= end + _CONTEXT), default=len(text))
    return f"{text[first:start]}【{text[start:end]}】{text[end:last]}"


def scores_on(is_wanted: Callable[[str], bool], gold: Sequence[Sentence], cuts: Sequence[Sentence]) -> WordScores:
    """Score only the words that are wanted, whether they are labelled or predicted."""
    rows = []
    for label, cut in zip(gold, cuts, strict=True):
        true = _wanted_spans(label, label, is_wanted)
        predicted = _wanted_spans(cut, label, is_wanted)
        rows.append((len(true & predicted), len(predicted), len(true)))
    return word_scores(np.array(rows))


def _wanted_spans(cut: Sentence, label: Sentence, is_wanted: Callable[[str], bool]) -> set[Stretch]:
    """Return the cut's wanted words, less whitespace and any word that touches a gap which the label leaves unknown."""
    gap_before = bytes([BREAK]) + label.gaps
    spans = set()
    for start, end in cut.spans:
        word = label.text[start:end]
        if is_wanted(word) and word.strip() and UNKNOWN not in gap_before[start : end + 1]:
            spans.add((start, end))
    return spans


def commonest_mistakes(gold: Sequence[Sentence], cuts: Sequence[Sentence]) -> Mistakes:
    """List every mistake of each kind, the commonest first."""
    runs = ((label, cut, run) for label, cut in zip(gold, cuts, strict=True) for run in differing_runs(label, cut))
    by_kind = Mistakes(splits=[], joins=[], shifts=[])
    for kind, mistake in _counted(runs):
        by_kind[kind].append(mistake)
    return by_kind


def differing_runs(label: Sentence, cut: Sentence) -> Iterator[Stretch]:
    """Yield each fully labelled run, between two breaks that both have, inside which the two differ."""
    if label.gaps == cut.gaps:
        return
    shared_breaks = [at for at, gaps in enumerate(zip(label.gaps, cut.gaps, strict=True), 1) if gaps == (BREAK, BREAK)]
    for start, end in pairwise([0, *shared_breaks, len(label.text)]):
        true_gaps = label.gaps[start : end - 1]
        if UNKNOWN not in true_gaps and true_gaps != cut.gaps[start : end - 1]:
            yield start, end
