"""The features of a position are defined here once, for training and for scoring.

They are the class of its character; the 1-, 2-, 3- and 4-gram around it, each hashed; and its gap's *shape*, which is
the lengths of the longest known words that end at, start at and span it.

A word list adds a second shape. Its words are never merged with those of the labels, which would lower F1 where the two
follow different conventions. As a feature of their own, training finds out how far they can be trusted.
"""

import numpy as np
from numpy.typing import NDArray

from rayal.compiled import inner
from rayal.runtime.room import MARGIN
from rayal.runtime.weights import CLASSES, EDGE, GRAMS, MULTIPLIER, PADDING, RESERVED_ROWS, SHAPES
from rayal.text.characters import character_classes
from rayal.text.packed import Packed

FEATURES = GRAMS + 2
"""A position has a table row for its class, for each of its 1- to 4-grams, and for the known words around it.

A model with a word list has one more, for the listed words around it.
"""


def places_of(texts: Packed) -> NDArray[np.int64]:
    """Find where each code point lies once the texts are laid end to end, each followed by PADDING positions."""
    return np.arange(len(texts.codes)) + PADDING * np.repeat(np.arange(len(texts)), texts.lengths)


def laid_out(texts: Packed) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    """Return the texts at their places, between one edge and a margin of them, and those places."""
    places = places_of(texts)
    stream = np.full(1 + len(texts.codes) + PADDING * len(texts) + MARGIN, EDGE, np.uint32)
    stream[1:][places] = texts.codes
    return stream, places


def counted(rows: NDArray[np.uint32]) -> tuple[int, ...]:
    """Return a tuple as long as a position has features. A kernel is compiled for its length, and unrolls by it."""
    return tuple(range(rows.shape[1]))


def feature_rows(
    texts: Packed, shapes: NDArray[np.uint16], table_rows: int, listed: NDArray[np.uint16] | None = None
) -> NDArray[np.uint32]:
    """Return the table rows of every position, a column for each feature. `listed` holds a word list's shapes."""
    first_listed = table_rows if listed is None else table_rows - SHAPES
    stream, places = laid_out(texts)
    size = len(stream) - MARGIN
    grams = np.empty((GRAMS, size), np.uint32)
    hash_grams(stream, size, first_listed, grams.reshape(-1))
    rows = np.empty((len(places), FEATURES if listed is None else FEATURES + 1), np.uint32)
    rows[:, 0] = character_classes()[texts.codes]
    rows[:, FEATURES - 1] = CLASSES + shapes
    if listed is not None:
        rows[:, FEATURES] = first_listed + listed.astype(np.uint32)
    for gram in range(GRAMS):
        rows[:, 1 + gram] = grams[gram, places]
    return rows


@inner
def _extend(gram: np.uint64, code: np.uint32) -> np.uint64:
    return ((gram ^ gram >> np.uint64(32)) + np.uint64(code) + np.uint64(1)) * MULTIPLIER


@inner
def _row(gram: np.uint64, shared_rows: np.uint32) -> np.uint64:
    return np.uint64(RESERVED_ROWS) + ((gram >> np.uint64(32)) * np.uint64(shared_rows) >> np.uint64(32))


@inner
def hash_grams(stream: NDArray[np.uint32], size: int, table_rows: int, grams: NDArray[np.uint32]) -> None:
    """Fill each quarter of `grams` with the rows of one n-gram of each position: i, i..i+1, i-1..i+1 and i-1..i+2.

    The stream starts one before the positions, and ends two after them. The loop has no branch, so it vectorises.
    """
    codes, following, after_that = stream[1:], stream[2:], stream[3:]
    shared_rows = np.uint32(table_rows - RESERVED_ROWS)
    quarter = len(grams) // GRAMS
    ones, twos, threes, fours = grams, grams[quarter:], grams[2 * quarter :], grams[3 * quarter :]
    for at in range(size):
        unigram = _extend(np.uint64(1), codes[at])
        bigram = _extend(unigram, following[at])
        trigram = _extend(bigram, stream[at])
        four_gram = _extend(trigram, after_that[at])
        ones[at] = _row(unigram, shared_rows)
        twos[at] = _row(bigram, shared_rows)
        threes[at] = _row(trigram, shared_rows)
        fours[at] = _row(four_gram, shared_rows)
