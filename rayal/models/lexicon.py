"""A lexicon holds the known words, and finds how they lie around each gap of a text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rayal.models.features import laid_out
from rayal.models.kernel.sieve import sieve_of
from rayal.models.kernel.words import shapes_of_stream
from rayal.models.model import Arrays
from rayal.models.normalisation import as_seen
from rayal.runtime.weights import LONGEST
from rayal.runtime.words import WordSet, hashes_of_sums, sums_of_words, word_set
from rayal.text.packed import Packed
from rayal.text.sentence import UNKNOWN, Sentence

WORD_LIST = "word_list"
"""The model file gives this name to the tensor of a word list."""

_AS_LONG_AS_A_NAME = 13
_NOT_OF_A_WORD = re.compile(r"[\d\s@]")


def may_identify(word: str) -> bool:
    """Say whether a word that is rare could be somebody's number, address or full name. No model keeps such a word."""
    return len(word) >= _AS_LONG_AS_A_NAME or _NOT_OF_A_WORD.search(word) is not None


def words_of(sentence: Sentence) -> list[str]:
    """Return the tokens whose every gap is labelled."""
    if not sentence.is_partial:
        return sentence.tokens
    return [sentence.text[a:b] for a, b in sentence.spans if UNKNOWN not in sentence.gaps[a : b - 1]]


@dataclass(frozen=True)
class Lexicon:
    """The known words. Each row of the array is one word, as code points plus one, padded with zeros."""

    words: NDArray[np.uint32]

    def __post_init__(self) -> None:
        if self.words.shape[1:] != (LONGEST,) or self.words.dtype != np.uint32:
            raise ValueError(f"the lexicon must be a uint32 array with {LONGEST} columns")

    @classmethod
    def of(cls, words: Iterable[str]) -> Lexicon:
        return cls.of_packed(Packed.of([word for word in words if cls.holds(word)]))

    @classmethod
    def of_list(cls, words: Sequence[str]) -> Lexicon | None:
        """Return a user's word list as a model holds it, or None if no word of it has a length that counts."""
        packed, _ = as_seen(Packed.of(words))
        rows = cls.rows_held(packed)
        return cls.of_packed(packed.take(rows)) if len(rows) else None

    @classmethod
    def of_packed(cls, packed: Packed) -> Lexicon:
        rows = np.zeros((len(packed), LONGEST), np.uint32)
        rows[np.arange(LONGEST) < packed.lengths[:, None]] = packed.codes + 1
        return cls(rows)

    @staticmethod
    def holds(word: str) -> bool:
        """Say whether a word has a length that counts. The 1-grams already know the single characters."""
        return 2 <= len(word) <= LONGEST

    @staticmethod
    def rows_held(words: Packed) -> NDArray[np.int64]:
        """Return the rows of the words that a lexicon holds."""
        return np.flatnonzero((words.lengths >= 2) & (words.lengths <= LONGEST))

    def respelt(self) -> Lexicon:
        """Return the words of an older model as a newly trained one sees them."""
        return Lexicon.of_list(self.listed()) or Lexicon.of([])

    def hashes(self) -> NDArray[np.uint64]:
        """Return the words as a package knows them."""
        return hashes_of_sums(sums_of_words(self.words))

    def sieve(self) -> NDArray[np.uint32]:
        """Return what tells the kernel which substrings are worth hashing."""
        return sieve_of(self.words)

    def listed(self) -> list[str]:
        """Return the words as strings."""
        text = (self.words[self.words > 0] - 1).tobytes().decode("utf-32-le", "surrogatepass")
        return [text[a:b] for a, b in pairwise([0, *np.cumsum((self.words > 0).sum(axis=1)).tolist()])]

    def __getstate__(self) -> dict[str, Any]:
        """What is worked out from the words stays behind when a model is sent."""
        return {"words": self.words}

    def shapes(self, texts: Packed) -> NDArray[np.uint16]:
        """Give each gap one number for three lengths: of the longest words that end at, start at and span it."""
        stream, places = laid_out(texts)
        return shapes_of_stream(self.word_set, stream[1:])[places]

    @cached_property
    def word_set(self) -> WordSet:
        """The words as the kernel looks them up."""
        return word_set(self.hashes(), self.sieve())


def word_list_arrays(word_list: Lexicon | None) -> Arrays:
    """Return the tensor that stores a model's word list, if it has one."""
    return {WORD_LIST: word_list.words} if word_list else {}


def word_list_in(arrays: Arrays) -> Lexicon | None:
    """Return the word list that `word_list_arrays` stored."""
    return Lexicon(arrays[WORD_LIST]) if WORD_LIST in arrays else None
