"""Examples are labelled sentences as one stream of positions, hashed once for every replica to train on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from rayal.models.features import FEATURES, feature_rows, places_of
from rayal.models.lexicon import Lexicon, may_identify, words_of
from rayal.models.network import FeedForward, Parameters
from rayal.models.runs import Holds
from rayal.runtime.weights import PADDING
from rayal.text.id_hashes import id_words
from rayal.text.packed import Packed, Utf8, pack_gaps
from rayal.text.sentence import BREAK, UNKNOWN, Sentence

_AT_ONCE = 10_000  # sentences, which bounds the memory beside the result
_FOLDS = 10
_SHARED = -1  # the owner of a word that more than one fold has
_FEWEST_ROWS = 1 << 14
_RARELY_MET = 6
"""An update adds no shorter word to the known ones, since it would be found inside many others."""


@dataclass(frozen=True)
class Examples:
    """The arrays have one entry for each position, and PADDING empty positions surround each sentence."""

    lexicon: Lexicon
    table_rows: int
    rows: NDArray[np.uint32]
    present: NDArray[np.bool_]
    breaks: NDArray[np.bool_] | NDArray[np.float32]
    """Whether a break follows each position. A student is told the chance of one."""
    weights: NDArray[np.float32]
    """The weight of the gap after each position. It is zero unless that gap is a decision with a label."""
    word_list: Lexicon | None = None
    start: Parameters | None = None
    """The weights of a base, from which a network's training starts."""
    new: Sequence[Sentence] | None = None
    """If the base is only to be updated, these are the labels that it has not learnt."""
    holds: Holds | None = None
    """Which runs a model of these examples keeps whole."""

    @classmethod
    def of(
        cls,
        sentences: Sequence[Sentence],
        weights: Sequence[float] | None = None,
        word_list: Lexicon | None = None,
        most_rows: int = 1 << 22,
        base: FeedForward | None = None,
        new: Sequence[Sentence] | None = None,
    ) -> Examples:
        """Hash the sentences, and match them against the word list, if any. The order of neither matters.

        A base keeps its known words and its word list, and the meaning of every row of its table.
        """
        order = stream_order(sentences)
        sentences = [sentences[index] for index in order]
        sentence_weights = np.ones(len(order), np.float32) if weights is None else np.array(weights, np.float32)[order]
        texts = Packed.of([sentence.text for sentence in sentences])
        gaps = pack_gaps(sentences)
        if base and new is not None:
            lexicon = _with_long_words(base.lexicon, new)
            shapes = lexicon.shapes(texts)
        else:
            lexicon, shapes = _held_out_shapes(sentences, texts, base.lexicon.listed() if base else [])
        word_list = _joined(word_list, base.word_list if base else None)

        table_rows = min(max(_power_of_two_below(len(gaps)), _FEWEST_ROWS), most_rows)
        start = base.widened(table_rows, word_list is not None) if base else None
        if start:
            table_rows = len(start["table"])

        size = len(gaps) + PADDING * (len(texts) + 1)
        rows = np.zeros((size, FEATURES if word_list is None else FEATURES + 1), np.uint32)
        present = np.zeros(size, np.bool_)
        breaks = np.zeros(size, np.bool_)
        gap_weights = np.zeros(size, np.float32)
        for first, last in pairwise([*range(0, len(texts), _AT_ONCE), len(texts)]):
            part = texts.slice(first, last)
            span = slice(texts.offsets[first], texts.offsets[last])
            places = span.start + PADDING * (first + 1) + places_of(part)
            rows[places] = feature_rows(part, shapes[span], table_rows, word_list.shapes(part) if word_list else None)
            present[places] = True
            breaks[places] = gaps[span] == BREAK
            is_labelled = part.decisions() & (gaps[span] != UNKNOWN)
            gap_weights[places] = is_labelled * np.repeat(sentence_weights[first:last], part.lengths)
        return cls(lexicon, table_rows, rows, present, breaks, gap_weights, word_list, start, new)


def _power_of_two_below(number: int) -> int:
    return 1 << max(number.bit_length() - 1, 0)


def _with_long_words(lexicon: Lexicon, labels: Sequence[Sentence]) -> Lexicon:
    """Return the lexicon with those words of the labels that an update may add."""
    words = {word for label in labels for word in words_of(label)}
    added = {word for word in words if len(word) >= _RARELY_MET and not may_identify(word)}
    return Lexicon.of(sorted({*lexicon.listed(), *added})) if added else lexicon


def _joined(first: Lexicon | None, second: Lexicon | None) -> Lexicon | None:
    if first and second and not np.array_equal(first.words, second.words):
        return Lexicon.of(sorted({*first.listed(), *second.listed()}))
    return first or second


def stream_order(sentences: Sequence[Sentence]) -> list[int]:
    """Return the sentences' indices in the order in which `Examples` lays them out."""
    folds = folds_of_sentences(sentences)
    return sorted(range(len(sentences)), key=lambda i: (folds[i], sentences[i].text, sentences[i].gaps))


def folds_of_sentences(sentences: Sequence[Sentence]) -> list[int]:
    """Return each sentence's fold, which depends on its text alone."""
    return (id_words(Utf8.of([s.text for s in sentences]))[:, 0] % _FOLDS).tolist()


def _held_out_shapes(
    sentences: Sequence[Sentence], texts: Packed, known: Sequence[str]
) -> tuple[Lexicon, NDArray[np.uint16]]:
    """Return the known words, and each gap's shape by the words of the other nine tenths of the sentences.

    Matched against its own words too, a sentence would teach the model that every word is known.
    """
    folds = folds_of_sentences(sentences)
    owner = dict.fromkeys(known, _SHARED)
    for sentence, fold in zip(sentences, folds, strict=True):
        for word in words_of(sentence):
            if owner.setdefault(word, fold) != fold:
                owner[word] = _SHARED
    listed = sorted(word for word in filter(Lexicon.holds, owner) if owner[word] == _SHARED or not may_identify(word))
    lexicon = Lexicon.of(listed)
    owners = np.array([owner[word] for word in listed])
    edges = np.searchsorted(folds, range(_FOLDS + 1))
    parts = [
        Lexicon(lexicon.words[owners != fold]).shapes(texts.slice(edges[fold], edges[fold + 1]))
        for fold in range(_FOLDS)
    ]
    return lexicon, np.concatenate(parts)
