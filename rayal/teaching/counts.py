"""Count n-grams, and describe each gap by them. Many code points can follow a word, but few can follow half of one."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rayal.compiled import inner, kernel, read_only
from rayal.execution.runner import Runner
from rayal.runtime.weights import CODE_POINTS, MULTIPLIER
from rayal.text.packed import Packed

LONGEST = 7
STATISTICS = LONGEST * 2 * 4
"""A gap has four numbers for each of the 1 to 7 code points before it, and after it. They are the log of their count,
the entropy and the log of the variety of the code point across the gap, and the log probability of the one there."""
UNIT = 4.0
"""The statistics are given in units of this many nats, which keeps them near 1."""

_AT_ONCE = 10_000  # texts
_STEPS = 12  # a statistic is stored in a byte, with this many steps to a nat
_CODE_BITS = np.uint64(21)  # a key is an n-gram's hash, and then this many bits for the code point beside it
_TAG_SHIFT = np.uint64(40)  # an entry is a tag, and then this many bits of statistics


@dataclass(frozen=True)
class GramCounts:
    """A hash table for each length of n-gram from 1 to 8. It leaves out those that occur once, which are most.

    An entry is 24 bits of the n-gram's hash, and then five bytes: its log count, and the entropy and log variety of
    what follows it and of what precedes it.
    """

    tables: list[NDArray[np.uint64]]

    @classmethod
    def of(cls, texts: Packed, runner: Runner) -> GramCounts:
        """Count the texts' n-grams, in a task for each length."""
        tables = dict(runner.map("count", count_grams, texts, range(1, LONGEST + 2)))
        return cls([tables[index] for index in sorted(tables)])

    def statistics(self, texts: Packed, were_counted: bool) -> NDArray[np.float32]:
        """Describe the gap after each code point. A text that was not counted adds itself, and so looks the same."""
        entries = np.zeros((LONGEST + 1, len(texts.codes)), np.uint64)
        for length, table in enumerate(self.tables, 1):
            _look_up(_hashes(texts, length), read_only(table), entries[length - 1])
        log_counts = np.arange(256) / _STEPS
        if not were_counted:
            log_counts[1:] = np.logaddexp(log_counts[1:], 0)
        statistics = np.zeros((len(texts.codes), LONGEST, 8), np.float32)
        _describe(entries, read_only(texts.offsets), log_counts / UNIT, statistics)
        return statistics.reshape(-1, STATISTICS)


def count_grams(texts: Packed, length: int) -> NDArray[np.uint64]:
    """Build one length's table. Sorting brings each n-gram's occurrences together, grouped by their neighbour."""
    after, before = _with_neighbours(texts, length)
    after.sort()
    before.sort()
    table = np.zeros(_repeated(after) * 3 // 2 + 1, np.uint64)
    _fill(after, before, table)
    return table


def _with_neighbours(texts: Packed, length: int) -> NDArray[np.uint64]:
    """Return each n-gram's hash with the code point after it, and with the one before. A text's edge is one too."""
    gram_count = np.maximum(texts.lengths - length + 1, 0).sum()
    keys = np.empty((2, gram_count), np.uint64)
    filled = 0
    for first in range(0, len(texts), _AT_ONCE):
        part_keys = _keys_of(texts.slice(first, first + _AT_ONCE), length)
        keys[:, filled : filled + part_keys.shape[1]] = part_keys
        filled += part_keys.shape[1]
    return keys


def _keys_of(texts: Packed, length: int) -> NDArray[np.uint64]:
    """Do the work of `_with_neighbours` for a few texts. An n-gram is found at its last code point."""
    code_after = np.roll(texts.codes, -1)
    code_before = np.roll(texts.codes, length)
    has_gram = texts.lengths >= length
    code_after[texts.offsets[1:][has_gram] - 1] = CODE_POINTS
    code_before[texts.offsets[:-1][has_gram] + length - 1] = CODE_POINTS
    hashes = _hashes(texts, length)
    return (hashes << _CODE_BITS | np.stack([code_after, code_before]))[:, hashes > 0]


def _hashes(texts: Packed, length: int) -> NDArray[np.uint64]:
    """Hash the n-gram that ends at each code point to 43 bits. Zero means that its text starts too late for one."""
    hashes = np.zeros(len(texts.codes), np.uint64)
    _hash(read_only(texts.codes), read_only(texts.offsets), length, hashes)
    return hashes


@kernel
def _hash(codes: NDArray[np.uint32], offsets: NDArray[np.int64], length: int, hashes: NDArray[np.uint64]) -> None:
    for row in range(len(offsets) - 1):
        for last in range(offsets[row] + length - 1, offsets[row + 1]):
            word = np.uint64(1)
            for at in range(last - length + 1, last + 1):
                word = ((word ^ word >> np.uint64(32)) + np.uint64(codes[np.uint64(at)])) * MULTIPLIER
            hashes[last] = max((word ^ word >> np.uint64(32)) * MULTIPLIER >> _CODE_BITS, np.uint64(1))


@inner
def _run_end(keys: NDArray[np.uint64], start: int, ignored_bits: np.uint64) -> int:
    """Return the end of the run of sorted keys that equal the one at `start`, but for their lowest bits."""
    stop = start + 1
    while stop < len(keys) and (keys[stop] ^ keys[start]) >> ignored_bits == 0:
        stop += 1
    return stop


@kernel
def _repeated(keys: NDArray[np.uint64]) -> int:
    """Count the n-grams that occur more than once."""
    count = start = 0
    while start < len(keys):
        stop = _run_end(keys, start, _CODE_BITS)
        if stop - start > 1:
            count += 1
        start = stop
    return count


@inner
def _byte(nats: float) -> np.uint64:
    return np.uint64(min(nats * _STEPS + 0.5, 255.0))


@inner
def _branching(keys: NDArray[np.uint64]) -> np.uint64:
    """Return two bytes: the entropy of one n-gram's neighbours, and the log of how many different ones it has."""
    entropy, variety, start = 0.0, 0, 0
    while start < len(keys):
        stop = _run_end(keys, start, np.uint64(0))
        share = (stop - start) / len(keys)
        entropy -= share * np.log(share)
        variety += 1
        start = stop
    return _byte(entropy) | _byte(np.log(variety)) << np.uint64(8)


@inner
def _tag(gram: np.uint64) -> np.uint64:
    """Return the bits of an n-gram's hash by which its entry is recognised."""
    return gram & np.uint64(0xFFFFFF)


@inner
def _home(gram: np.uint64, slots: int) -> int:
    """Return the slot at which the search for an n-gram starts."""
    return int((gram >> np.uint64(11)) * np.uint64(slots) >> np.uint64(32))


@kernel
def _fill(after: NDArray[np.uint64], before: NDArray[np.uint64], table: NDArray[np.uint64]) -> None:
    """Give each repeated n-gram an entry. Its occurrences lie at the same places in both sorted arrays."""
    start = 0
    while start < len(after):
        stop = _run_end(after, start, _CODE_BITS)
        gram = after[start] >> _CODE_BITS
        if stop - start > 1:
            slot = np.int64(_home(gram, len(table)))
            while table[slot]:
                slot = (slot + 1) % len(table)
            branching = _branching(after[start:stop]) | _branching(before[start:stop]) << np.uint64(16)
            table[slot] = _tag(gram) << _TAG_SHIFT | branching << np.uint64(8) | _byte(np.log(stop - start))
        start = stop


@kernel
def _look_up(hashes: NDArray[np.uint64], table: NDArray[np.uint64], entries: NDArray[np.uint64]) -> None:
    """Find each n-gram's entry, or zero if it has none."""
    for at in range(len(hashes)):  # with no branch in this loop, many fetches from memory are in flight at once
        entries[at] = table[_home(hashes[at], len(table))]
    for at in range(len(hashes)):
        slot = np.int64(_home(hashes[at], len(table)))
        entry = entries[at]
        while entry and entry >> _TAG_SHIFT != _tag(hashes[at]):
            slot = slot + 1 if slot + 1 < len(table) else np.int64(0)
            entry = table[slot]
        entries[at] = entry if hashes[at] else np.uint64(0)


@inner
def _field(entry: np.uint64, index: int) -> np.uint64:
    return entry >> np.uint64(8 * index) & np.uint64(255)


@kernel
def _describe(
    entries: NDArray[np.uint64],
    offsets: NDArray[np.int64],
    log_counts: NDArray[np.float64],
    statistics: NDArray[np.float32],
) -> None:
    """Fill in each gap's statistics. `entries[n - 1, at]` is that of the n-gram which ends at this code point."""
    for row in range(len(offsets) - 1):
        for gap in range(offsets[row], offsets[row + 1] - 1):
            for index in range(LONGEST):
                for side in range(2):  # the n-gram before the gap, and then the one after it
                    last = gap + side * (index + 1)
                    if last < offsets[row + 1]:
                        entry = entries[index, last]
                        across_gap = entries[index + 1, last + 1 - side]  # the same, with the code point across the gap
                        log_count = log_counts[_field(entry, 0)]
                        statistics[gap, index, 4 * side] = log_count
                        statistics[gap, index, 4 * side + 1] = _field(entry, 1 + 2 * side) / (_STEPS * UNIT)
                        statistics[gap, index, 4 * side + 2] = _field(entry, 2 + 2 * side) / (_STEPS * UNIT)
                        statistics[gap, index, 4 * side + 3] = log_counts[_field(across_gap, 0)] - log_count
