"""Explain a word F1: how sure it is, which words are lost, and whether another segmenter does better."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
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
    """These are right in the other, and wrong in the first."""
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
    signs, theirs = np.array([1, -1]), word_scores(other)["word_f1"]
    margin = _SPREADS * sqrt(max(signs @ bootstrap_covariance([counts, other]) @ signs, 0))
    difference = word_scores(counts)["word_f1"] - theirs
    return Comparison(
        word_f1=theirs,
        difference=difference,
        interval=(difference - margin, difference + margin),
        broken=_wrong_only_in(gold, cuts[0], cuts[1]),
        mended=_wrong_only_in(gold, cuts[1], cuts[0]),
    )


def _wrong_only_in(gold: Sequence[Sentence], cuts: Sequence[Sentence], others: Sequence[Sentence]) -> Changes:
    found: dict[tuple[str, str], Mistake] = {}
    for label, cut, other in zip(gold, cuts, others, strict=True):
        for run in differing_runs(label, cut) if cut != other else ():
            if only(other, run) == only(label, run):
                true, wrong = ("|".join(part_of(one, run).tokens) for one in (label, cut))
                first = Mistake(label=true, cut=wrong, count=0, example=_example(label.text, run))
                found.setdefault((true, wrong), first)["count"] += 1
    commonest = sorted(found.values(), key=lambda one: -one["count"])
    return Changes(count=sum(one["count"] for one in commonest), commonest=commonest)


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
        padded = bytes([BREAK]) + label.gaps
        true, predicted = (
            {
                (start, end)
                for start, end in one.spans
                if is_wanted(word := label.text[start:end]) and word.strip() and UNKNOWN not in padded[start : end + 1]
            }
            for one in (label, cut)
        )
        rows.append((len(true & predicted), len(predicted), len(true)))
    return word_scores(np.array(rows))


def commonest_mistakes(gold: Sequence[Sentence], cuts: Sequence[Sentence]) -> Mistakes:
    counts, examples = Counter[tuple[Kind, str, str]](), dict[tuple[Kind, str, str], str]()
    for label, cut in zip(gold, cuts, strict=True):
        for start, end in differing_runs(label, cut):
            true, predicted = part_of(label, (start, end)), part_of(cut, (start, end))
            kind: Kind = "splits" if BREAK not in true.gaps else "joins" if BREAK not in predicted.gaps else "shifts"
            counts[key := (kind, "|".join(true.tokens), "|".join(predicted.tokens))] += 1
            if key not in examples:
                examples[key] = _example(label.text, (start, end))
    found = Mistakes(splits=[], joins=[], shifts=[])
    for key, count in counts.most_common():
        found[key[0]].append(Mistake(label=key[1], cut=key[2], count=count, example=examples[key]))
    return found


def differing_runs(label: Sentence, cut: Sentence) -> Iterator[Stretch]:
    """Yield each fully labelled run, between two breaks that both have, inside which the two differ."""
    if label.gaps != cut.gaps:
        shared = [at for at, gaps in enumerate(zip(label.gaps, cut.gaps, strict=True), 1) if gaps == (BREAK, BREAK)]
        for start, end in pairwise([0, *shared, len(label.text)]):
            if UNKNOWN not in (true := label.gaps[start : end - 1]) and true != cut.gaps[start : end - 1]:
                yield start, end
