"""The tables that the kernel reads. They hold a segmenter whole, and never change once they are built."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .speller import Speller
from .weights import PAGE, Weights
from .words import WordSet, word_set

_CACHE_LINE = 64


class NetworkTables(NamedTuple):
    """A network's weights, and how it reads text."""

    table: NDArray[np.float32]
    hidden: NDArray[np.float32]
    hidden_bias: NDArray[np.float32]
    output: NDArray[np.float32]
    output_bias: NDArray[np.float32]
    holds: NDArray[np.int8]
    """This is empty for a model that does not respell text."""
    normalises: int
    has_list: int
    """This says whether the table ends with rows for the shapes of a word list."""


class RuleTables(NamedTuple):
    """A dictionary and the built-in rules. The entries lie end to end, spelt as a newly trained model sees them."""

    built_in: int
    """This has a bit for each of `rules.BUILT_IN` that is on."""
    kind_pages: NDArray[np.uint16]
    kinds: NDArray[np.uint32]
    """`patterns.py` describes a kind. The table is empty if there is no rule."""
    entry_codes: NDArray[np.uint32]
    entry_breaks: NDArray[np.bool_]
    entry_offsets: NDArray[np.int32]
    entry_uses: NDArray[np.uint8]
    """Bit 0 says that an entry applies to text as it was typed, and bit 1 that it applies to folded text."""
    trie: NDArray[np.int64]
    """A package stores this as zeros, and `rules.fill_trie` fills it."""


class FoldTables(NamedTuple):
    """What each code point becomes in a search term, as `terms.py` describes."""

    fold_pages: NDArray[np.uint16]
    fold_rows: NDArray[np.uint16]
    folded_codes: NDArray[np.uint32]
    """Each row has MOST_PIECES entries, and is padded with zeros."""


class Tables(NamedTuple):
    """All that a segmenter knows. What it does not need may be empty."""

    classes: NDArray[np.uint8]
    """This has the class and the bonds of every code point, and of the edge."""
    speller: Speller
    respells: int
    """This says whether the model sees text as it is respelt."""
    network: NetworkTables
    known: WordSet
    listed: WordSet
    others: WordSet
    """These words serve only to find the parts of tokens."""
    rules: RuleTables
    folds: FoldTables


def tables_of(weights: Weights, rules: RuleTables, folds: FoldTables) -> Tables:
    """Unpack what a package stores."""
    table = weights.table * weights.units.take(weights.steps)[:, None]
    layers = map(aligned_copy, (table, weights.hidden, weights.hidden_bias, weights.output, weights.output_bias))
    return Tables(
        classes=weights.classes[weights.pages].reshape(-1),
        speller=Speller(weights.traits[weights.trait_pages].reshape(-1), weights.pieces, weights.pairs),
        respells=int(weights.holds.size > 0),
        network=NetworkTables._make([*layers, weights.holds, int(weights.normalises), int(weights.word_list.size > 0)]),
        known=word_set(weights.words, weights.words_sieve),
        listed=word_set(weights.word_list, weights.word_list_sieve),
        others=word_set(weights.other_words),
        rules=rules,
        folds=folds,
    )


def paged_entry(pages: NDArray[np.uint16], entries: NDArray[Any], code: int) -> int:
    """Return a code's entry in a table that keeps each distinct page once."""
    return entries[pages[code // PAGE] * PAGE + code % PAGE]


def aligned_copy(array: NDArray[Any]) -> NDArray[Any]:
    """Return a copy that starts on a cache line, so that no row of eight floats straddles two."""
    space = np.empty(array.nbytes + _CACHE_LINE, np.uint8)
    start = -space.ctypes.data % _CACHE_LINE
    copy = space[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy
