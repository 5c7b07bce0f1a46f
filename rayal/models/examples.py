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
_SHARED = -1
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
    """This says whether a break follows each position. A student is told the chance of one."""
    weights: NDArray[np.float32]
    """This weighs the gap after each position. It is zero unless that gap is a decision with a label."""
    word_list: Lexicon | None = None
    start: Parameters | None = None
    """These are the weights of a base, from which a network's training starts."""
    new: Sequence[Sentence] | None = None
    """If the base is only to be updated, these are the labels that it has not learnt."""
    holds: Holds | None = None
    """These say which runs a model of these examples keeps whole."""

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
        sentences = [sentences[i] for i in order]
        texts, gaps = Packed.of([s.text for s in sentences]), pack_gaps(sentences)
        if base and new is not None:
            added = {word for label in new for word in words_of(label) if len(word) >= _RARELY_MET}
            added = {word for word in added if not may_identify(word)}
            lexicon = Lexicon.of(sorted({*base.lexicon.listed(), *added})) if added else base.lexicon
            shapes = lexicon.shapes(texts)
        else:
            lexicon, shapes = _held_out_shapes(
                sentences, folds_of_sentences(sentences), texts, base.lexicon.listed() if base else []
            )
        table_rows = min(1 << max(len(gaps).bit_length() - 1, 14), most_rows)

        size = len(gaps) + PADDING * (len(texts) + 1)
        word_list = _joined(word_list, base.word_list if base else None)
        start = base.widened(table_rows, word_list is not None) if base else None
        table_rows = len(start["table"]) if start else table_rows
        rows = np.zeros((size, FEATURES + (word_list is not None)), np.uint32)
        present, breaks, gap_weights = np.zeros(size, np.bool_), np.zeros(size, np.bool_), np.zeros(size, np.float32)
        own_weights = np.ones(len(order), np.float32) if weights is None else np.array(weights, np.float32)[order]
        for first, last in pairwise([*range(0, len(texts), _AT_ONCE), len(texts)]):
            part, own = texts.slice(first, last), slice(texts.offsets[first], texts.offsets[last])
            places = own.start + PADDING * (first + 1) + places_of(part)
            rows[places] = feature_rows(part, shapes[own], table_rows, word_list.shapes(part) if word_list else None)
            present[places], breaks[places] = True, gaps[own] == BREAK
            is_labelled = part.decisions() & (gaps[own] != UNKNOWN)
            gap_weights[places] = is_labelled * np.repeat(own_weights[first:last], part.lengths)
        return cls(lexicon, table_rows, rows, present, breaks, gap_weights, word_list, start, new)


def _joined(one: Lexicon | None, other: Lexicon | None) -> Lexicon | None:
    if one and other and not np.array_equal(one.words, other.words):
        return Lexicon.of(sorted({*one.listed(), *other.listed()}))
    return one or other


def stream_order(sentences: Sequence[Sentence]) -> list[int]:
    """Return the sentences' indices in the order in which `Examples` lays them out."""
    folds = folds_of_sentences(sentences)
    return sorted(range(len(sentences)), key=lambda i: (folds[i], sentences[i].text, sentences[i].gaps))


def folds_of_sentences(sentences: Sequence[Sentence]) -> list[int]:
    """Return each sentence's fold, which depends on its text alone."""
    return (id_words(Utf8.of([s.text for s in sentences]))[:, 0] % _FOLDS).tolist()


def _held_out_shapes(
    sentences: Sequence[Sentence], folds: list[int], texts: Packed, known: Sequence[str]
) -> tuple[Lexicon, NDArray[np.uint16]]:
    """Match each fold against the other folds' words, or the model would learn that every word is known."""
    owner = dict.fromkeys(known, _SHARED)
    for sentence, fold in zip(sentences, folds, strict=True):
        for word in words_of(sentence):
            if owner.setdefault(word, fold) != fold:
                owner[word] = _SHARED
    listed = sorted(word for word in filter(Lexicon.holds, owner) if owner[word] == _SHARED or not may_identify(word))
    lexicon, owners = Lexicon.of(listed), np.array([owner[word] for word in listed])
    edges = np.searchsorted(folds, range(_FOLDS + 1))
    parts = [
        Lexicon(lexicon.words[owners != fold]).shapes(texts.slice(edges[fold], edges[fold + 1]))
        for fold in range(_FOLDS)
    ]
    return lexicon, np.concatenate(parts)
