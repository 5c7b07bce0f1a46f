"""A walk goes through candidates in the order given, and takes each that has room and is no near-duplicate."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from rayal.compiled import inner
from rayal.selection.near_duplicates import (
    HAS_LIKE,
    IN_SET,
    INDEXED,
    Grams,
    SimilarTexts,
    index,
    put_grams,
    room_for,
    search,
)
from rayal.selection.shortlist import Indices
from rayal.text.packed import Packed

Offers = Callable[[list[int]], Iterable[int]]
"""Gives rows in the order in which to consider them, none twice. It may watch the list of those taken so far."""

_TAKEN, _PASSED_OVER, _WANTED, _CODE_POINTS = range(4)
"""The places of a walk's counts: the rows taken and passed over, and the rows and code points still wanted."""


class Walk:
    """One attempt at a batch."""

    def __init__(
        self,
        groups: Indices,
        keys: Indices,
        barred_keys: Indices,
        texts: Packed,
        avoided: SimilarTexts,
        batch: SimilarTexts,
        drop_copies: bool,
        quotas: Sequence[int],
        code_points: int,
    ) -> None:
        """`keys` numbers the candidates' keys from zero. `code_points` is the most that the batch may hold, or 0.

        Walks through the same candidates share `batch`, so that a text which one has taken costs the next nothing.
        """
        batch.clear()
        has_key = np.zeros(len(keys), np.bool_)
        has_key[barred_keys] = True
        self._lists = np.empty((2, len(texts)), np.int64)
        self._counts = np.array([0, 0, sum(quotas), code_points or len(texts.codes)])
        self._offer = partial(
            _offer, groups, keys, texts.codes, texts.offsets, avoided, batch, drop_copies,
            room_for(texts), np.array(quotas, np.int64), has_key, self._lists, self._counts,
        )  # fmt: skip

    def offer(self, rows: Indices) -> None:
        """Consider these rows in turn, until the batch is complete."""
        self._offer(rows)

    def follow(self, offers: Offers) -> None:
        """Consider one row at a time, since each may depend on those taken."""
        taken: list[int] = []
        if not self._counts[_WANTED]:
            return
        single_row = np.zeros(1, np.int64)
        for row in islice(offers(taken), self._lists.shape[1]):
            single_row[0] = row
            if self._offer(single_row) > len(taken):
                taken.append(row)
            if self.is_full or not self._counts[_WANTED]:
                break

    @property
    def is_full(self) -> bool:
        """The code points ran out."""
        return bool(self._counts[_CODE_POINTS] < 0)

    @property
    def taken(self) -> Indices:
        return self._lists[_TAKEN, : self._counts[_TAKEN]].copy()

    @property
    def passed_over(self) -> Indices:
        return self._lists[_PASSED_OVER, : self._counts[_PASSED_OVER]].copy()


@inner
def _offer(
    groups: Indices, keys: Indices, codes: NDArray[np.uint32], offsets: Indices, avoided: SimilarTexts,
    batch: SimilarTexts, drop_copies: bool, scratch: Grams, room: Indices, has_key: NDArray[np.bool_], lists: Indices,
    counts: Indices, rows: Indices,
) -> int:  # fmt: skip
    """Take or pass over each row, and return how many are taken in all. `room` is each group's quota left."""
    for row in rows:
        if not counts[_WANTED]:
            break
        if not room[groups[row]]:
            continue
        text = codes[offsets[row] : offsets[row + 1]]
        is_copy = has_key[keys[row]]  # two groups may list the same key
        count = likes = 0
        if batch.states[row] != INDEXED:  # otherwise an earlier walk took it, and found nothing like it
            count = put_grams(text, batch.rarity, scratch)
            for similar in (avoided, batch):
                likes = search(similar, text, scratch, count)
                is_copy |= likes & IN_SET != 0
        if not is_copy:
            counts[_CODE_POINTS] -= len(text)
            if counts[_CODE_POINTS] < 0:  # skipping to a line that fits would bias a random sample
                break
            if drop_copies:
                if not batch.states[row] & INDEXED:
                    index(batch, row, scratch[:count])
                batch.states[row] |= INDEXED | IN_SET | likes & HAS_LIKE
            has_key[keys[row]] = True
            room[groups[row]] -= 1
            counts[_WANTED] -= 1
        outcome = _PASSED_OVER if is_copy else _TAKEN
        lists[outcome, counts[outcome]] = row
        counts[outcome] += 1
    return int(counts[_TAKEN])
