"""Finds the rare words of some labels that could identify someone, so that a model file holds no hash of them."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rayal.models.examples import folds_of_sentences
from rayal.models.lexicon import may_identify, words_of
from rayal.text.sentence import Sentence


def private_words(labels: Sequence[Sentence]) -> set[str]:
    """Return the words that may identify someone and are rare, in that only one fold of the labels has them."""
    folds_by_word: defaultdict[str, set[int]] = defaultdict(set)
    for label, fold in zip(labels, folds_of_sentences(labels), strict=True):
        for word in words_of(label):
            folds_by_word[word].add(fold)
    return {word for word, folds in folds_by_word.items() if len(folds) == 1 and len(word) > 1 and may_identify(word)}


def gaps_of_words(labels: Sequence[Sentence], words: set[str]) -> NDArray[np.bool_]:
    """Say which of the packed labels' gaps lie inside or beside these words. Their contexts would spell a word out."""
    is_of_word = np.zeros(sum(len(label.text) for label in labels), np.bool_)
    offset = 0
    for label in labels:
        for start, end in label.spans:
            if label.text[start:end] in words:
                is_of_word[offset + max(start - 1, 0) : offset + end] = True
        offset += len(label.text)
    return is_of_word
