"""What a model has seen, held as hashes. No model is scored on such text.

A text's *folded key* is a hash that ignores how it was typed. A *passage* is a short hash of a run of its letters; see
`letters`. There are three ways to have seen a text:

- It is a copy of a learnt text, and so has its folded key.
- It stood inside a learnt text, so all of its passages are stored.
- It holds a line of a learnt text. That line is found by its first passage and length, and confirmed by its hash.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from rayal.text.fingerprints import Fingerprints, among
from rayal.text.folded_keys import folded_keys
from rayal.text.letters import WINDOW, Letters, Windows
from rayal.text.packed import Packed
from rayal.text.sentence import Sentence

_STOCK_TEXTS = 3
"""What stands in this many texts is stock text, such as a footer. A fair test set holds that too."""
_STOCK_SHARE = 0.05
"""`overlaps` also takes a learnt line for stock text if this share of the texts that it is asked about hold it."""
_MOST_LEARNT = 0.2
"""A text cannot test a model if this share of it is learnt text, stock text aside."""
_HALF = np.uint64(32)
_LOW_HALF = np.uint64(2**32 - 1)

Hashes = NDArray[np.uint64]
Mask = NDArray[np.bool_]


def _no_hashes() -> Hashes:
    return np.zeros(0, np.uint64)


def _no_passages() -> NDArray[np.uint32]:
    return np.zeros(0, np.uint32)


@dataclass(frozen=True)
class Seen:
    """The text that a model and its bases learnt, and the text on which they were validated. Each array is sorted.

    A text of fewer than `WINDOW` letters is a word or a phrase of the language, so only its copies count.
    """

    keys: Hashes = field(default_factory=_no_hashes)
    """These are the folded keys of the learnt texts."""
    passages: NDArray[np.uint32] = field(default_factory=_no_passages)
    stock: NDArray[np.uint32] = field(default_factory=_no_passages)
    """These are the passages that are stock text."""
    openings: Hashes = field(default_factory=_no_hashes)
    """Each learnt line has its first passage in the high half of one of these, and its length in the low half."""
    lines: Hashes = field(default_factory=_no_hashes)
    """These are the hashes of the learnt lines."""
    validated: Fingerprints = field(default_factory=lambda: Fingerprints(_no_hashes(), _no_hashes()))
    """Models before format version 4 do not say which texts they learnt, so all that they met is here."""

    @classmethod
    def of(cls, learnt: Sequence[str], validated: Sequence[str] = ()) -> Seen:
        distinct = list(dict.fromkeys(learnt))
        texts = Packed.of(distinct)
        passages, holders = _passages_with_holders(Letters.of(texts).windows)
        openings, lines = _line_hashes(distinct)
        return cls(
            keys=np.unique(folded_keys(texts)),
            passages=passages,
            stock=passages[holders >= _STOCK_TEXTS],
            openings=openings,
            lines=lines,
            validated=Fingerprints.of(validated).keys_only(),
        )

    def __or__(self, other: Seen) -> Seen:
        if not other:
            return self
        return Seen(
            keys=np.union1d(self.keys, other.keys),
            passages=np.union1d(self.passages, other.passages),
            stock=np.union1d(self.stock, other.stock),
            openings=np.union1d(self.openings, other.openings),
            lines=np.union1d(self.lines, other.lines),
            validated=self.validated | other.validated,
        )

    def __bool__(self) -> bool:
        return bool(len(self.keys) or len(self.validated.keys) or len(self.validated.old_keys))

    @property
    def copies(self) -> Fingerprints:
        """The set that finds a copy of any text that was learnt or validated on."""
        return self.validated | Fingerprints(_no_hashes(), self.keys)

    def overlaps(self, texts: Packed) -> Mask:
        """Say which texts are a copy of a learnt text, stand inside one, or hold a line of one that few others do."""
        stock_holders = max(_STOCK_TEXTS, _STOCK_SHARE * len(texts))
        return self._learnt_shares(texts, stock_holders) > 0

    def has_learnt(self, texts: Packed) -> Mask:
        """Say which texts are a copy of a learnt text, stand inside one, or are in good part made of learnt lines."""
        return self._learnt_shares(texts) >= _MOST_LEARNT

    def has_met(self, texts: Packed) -> Mask:
        """Say which texts were learnt or validated on, and so cannot test the model."""
        return self.has_learnt(texts) | self.validated.copied_by(texts, folded_keys(texts))

    def unlearnt(self, labels: Sequence[Sentence]) -> list[Sentence]:
        """Return the labels on which the model can be validated."""
        return list(compress(labels, ~self.has_learnt(Packed.of([label.text for label in labels]))))

    def unmet(self, labels: Sequence[Sentence]) -> list[Sentence]:
        """Return the labels on which the model can be tested."""
        return list(compress(labels, ~self.has_met(Packed.of([label.text for label in labels]))))

    def _learnt_shares(self, texts: Packed, stock_holders: float = np.inf) -> NDArray[np.float64]:
        """Return the share of each text that was learnt. A line that `stock_holders` of them hold does not count."""
        if not len(self.keys):
            return np.zeros(len(texts))
        letters = Letters.of(texts)
        is_whole = among(folded_keys(texts), self.keys) | self._stand_inside(letters)
        learnt_letters = self._letters_in_learnt_lines(letters, stock_holders)
        return np.where(is_whole, 1, learnt_letters / np.maximum(letters.counts, 1))

    def _stand_inside(self, letters: Letters) -> Mask:
        """Say which texts have no passage that is new, and are not mere stock text."""
        windows = letters.windows
        size = len(letters.counts)
        passages = windows.passages.astype(np.uint64)
        is_stored = among(passages, self.passages.astype(np.uint64))
        is_stock = among(passages, self.stock.astype(np.uint64))
        counts = np.bincount(windows.rows, minlength=size)
        new_counts = np.bincount(windows.rows[~is_stored], minlength=size)
        own_counts = np.bincount(windows.rows[~is_stock], minlength=size)
        return (new_counts == 0) & (own_counts > _MOST_LEARNT * counts)

    def _letters_in_learnt_lines(self, letters: Letters, stock_holders: float) -> NDArray[np.float64]:
        """Return, for each text, the letters of the learnt lines that it holds."""
        starts, ends = self._possible_lines(letters)
        hashes = letters.hashes_of(starts, ends)
        _, line_numbers, holders = np.unique(hashes, return_inverse=True, return_counts=True)
        is_learnt = among(hashes, self.lines) & (holders[line_numbers] < stock_holders)
        starts, ends = starts[is_learnt], ends[is_learnt]
        return np.bincount(letters.rows[starts], ends - starts, len(letters.counts)).astype(np.float64)

    def _possible_lines(self, letters: Letters) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Return the start and end of each run of letters that opens as a learnt line does, and is as long."""
        starts = letters.windows.starts
        starts = starts[among(letters.passages[starts].astype(np.uint64), self.openings >> _HALF)]
        opening = letters.passages[starts].astype(np.uint64) << _HALF
        first_matches = np.searchsorted(self.openings, opening)
        match_counts = np.searchsorted(self.openings, opening | _LOW_HALF) - first_matches
        earlier_matches = np.cumsum(match_counts) - match_counts
        matches = np.repeat(first_matches - earlier_matches, match_counts) + np.arange(match_counts.sum())
        starts = np.repeat(starts, match_counts)
        ends = starts + (self.openings[matches] & _LOW_HALF).astype(np.int64)
        fits = ends <= letters.ends[letters.rows[starts]]
        return starts[fits], ends[fits]


def _passages_with_holders(windows: Windows) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    """Return the sorted passages, and the number of texts that hold each."""
    pairs = windows.passages.astype(np.uint64) << _HALF | windows.rows.astype(np.uint64)
    is_new = np.ones(len(pairs), np.bool_)
    is_new[1:] = pairs[1:] != pairs[:-1]
    distinct_pairs, _ = np.unique(pairs[is_new], return_counts=True)  # the counts make numpy sort, which is quicker
    return np.unique((distinct_pairs >> _HALF).astype(np.uint32), return_counts=True)


def _line_hashes(texts: Sequence[str]) -> tuple[Hashes, Hashes]:
    """Return the openings and the hashes of the texts' lines, but for phrases and stock text."""
    holders = Counter(line for text in texts for line in set(text.splitlines()))
    letters = Letters.of(Packed.of([line for line, count in holders.items() if count < _STOCK_TEXTS]))
    is_sentence = letters.counts >= WINDOW
    lengths, ends = letters.counts[is_sentence], letters.ends[is_sentence]
    starts = ends - lengths
    openings = letters.passages[starts].astype(np.uint64) << _HALF | lengths.astype(np.uint64)
    return np.unique(openings), np.unique(letters.hashes_of(starts, ends))
