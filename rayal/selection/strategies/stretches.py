"""With `--partial`, margin and coverage both choose the stretches that have the most value for their cost.

A stretch's worth is worked out as coverage works out a sentence's, but a gap in its context counts half. Under margin,
every context has the same weight. These rules keep the money from being wasted:

- A row can give several stretches, in one batch or in later ones, but they never overlap or touch.
- No stretch is a copy of another in the batch, or of one that was bought before.
- A gap has no value if there is no letter or digit beside it, or if it lies within a run of one character.
- The junk filter judges each stretch as well as its row, and no stretch holds any part of a web address.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from rayal.compiled import inner
from rayal.models.model import Model
from rayal.runtime.weights import DIGIT, KATAKANA, MARK
from rayal.selection.guards.base import Guard, Lines
from rayal.selection.guards.built_in import CopyOfKnown, Junk
from rayal.selection.picker import Pick, Picker, Size
from rayal.selection.pieces import END, ROW, START, addresses, pieces_of, stretches_of
from rayal.selection.strategies.base import Strategy, StrategyInputs
from rayal.selection.worth import COST, PAID, Frequencies, GapValues, WorthQueue
from rayal.stats.margin import Floats, doubts
from rayal.text.characters import character_classes
from rayal.text.fingerprints import Fingerprints, among
from rayal.text.folded_keys import folded_keys
from rayal.text.id_hashes import id_words
from rayal.text.packed import Packed, Utf8
from rayal.text.stretches import Stretch

_OVERHEAD = COST.per_item / COST.per_code_point  # what opening an item costs, in code points
_WORDY = sum(1 << kind for kind in (DIGIT, *range(MARK, KATAKANA + 1)))
_STRETCHES_A_ROW = 8
"""The pick weighs at most this many stretches for each place on the scan's shortlist."""


@dataclass(frozen=True)
class Bought:
    """The stretches that earlier batches asked for."""

    rows: NDArray[np.uint64]
    """The high word of the id of each stretch's row, in order."""
    ranges: NDArray[np.int64]
    keys: NDArray[np.uint64]
    """The stretches' folded keys, in order."""
    row_keys: NDArray[np.uint64]
    """The folded keys of their rows, in order."""

    @classmethod
    def of(cls, stretches: Mapping[str, Sequence[Stretch]]) -> Bought:
        """Index the stretches, which are given by their row's text."""
        pairs = [(text, stretch) for text in stretches for stretch in stretches[text]]
        row_ids = id_words(Utf8.of(list(stretches)))[:, 0]
        rows = np.repeat(row_ids, list(map(len, stretches.values())))
        ranges = np.array([stretch for _, stretch in pairs], np.int64).reshape(-1, 2)
        parts = Packed.of([text[start:end] for text, (start, end) in pairs])
        order = np.argsort(rows, kind="stable")
        return cls(rows[order], ranges[order], np.unique(folded_keys(parts)), Fingerprints.of(list(stretches)).keys)

    def copies(self, texts: Packed, ids: NDArray[np.uint64]) -> NDArray[np.bool_]:
        """Say which texts are a bought row typed another way, in which its stretches lie somewhere else."""
        return among(folded_keys(texts), self.row_keys) & ~among(ids, self.rows)

    def close(self, texts: Packed, ids: NDArray[np.uint64], closed: NDArray[np.bool_]) -> None:
        """Mark the bought code points of these texts, and one more on each side, so that no two stretches touch."""
        for row in np.flatnonzero(among(ids, self.rows)):
            closed_in_row = closed[texts.offsets[row] : texts.offsets[row + 1]]
            for start, end in self.ranges[self.rows.searchsorted(ids[row]) : self.rows.searchsorted(ids[row], "right")]:
                closed_in_row[max(start - 1, 0) : end + 1] = True


@dataclass(frozen=True)
class InStretches(Strategy):
    """Shortlists rows by their best stretch, and then picks greedily among all the stretches of those rows."""

    model: Model
    frequencies: Frequencies | None
    """How often each context occurs, or None if all doubt is worth the same."""
    bought: Bought
    guards: tuple[Guard, ...]
    """A stretch must pass these as if it were a line."""

    @classmethod
    def build(cls, inputs: StrategyInputs, frequencies: Frequencies | None = None) -> Strategy:
        assert inputs.model is not None
        guards = tuple(guard for guard in inputs.guards if isinstance(guard, Junk | CopyOfKnown))
        return cls(inputs.model, frequencies, Bought.of(inputs.bought), guards)

    def rank(self, texts: Packed, ids: NDArray[np.uint64]) -> tuple[Floats, Floats]:
        logits = self.model.logits(texts)
        gaps = GapValues.of(texts, logits, self.frequencies, ids[:, 0]) if self.frequencies else None
        values = _values(texts, logits, gaps)
        closed = self._closed(texts, ids[:, 0])
        best = stretches_of(texts, pieces_of(texts, logits), values, closed, _OVERHEAD, best=True)
        worth = np.zeros(len(texts))
        worth[best.bounds[:, ROW]] = best.worth
        return -worth, np.zeros(len(texts))

    def depth(self, n: int) -> int:
        return min(10 * n, 2 * n + 100_000) + 1000

    def pick(self, picker: Picker, size: Size, penalties: Sequence[float], mean_length: float) -> Pick:
        parts, queue, rows, ranges = self._stretches_among(picker)
        is_avoided: dict[int, bool] = {}

        def offers(taken: list[int]) -> Iterator[int]:
            """Pass on the queue's stretches, but for those of an avoided row and those that touch one that is taken."""
            taken_by_id = defaultdict[int, list[Stretch]](list)  # two domains may each list the same text
            for item in queue.offers(taken):
                row = int(rows[item])
                start, end = ranges[item].tolist()
                if row not in is_avoided:
                    is_avoided[row] = picker.is_avoided(row)
                taken_in_row = taken_by_id[int(picker.ids[row])]
                touches_another = any(first <= end and start <= last for first, last in taken_in_row)
                if is_avoided[row] or touches_another:
                    continue
                yield item
                if taken and taken[-1] == item:
                    taken_in_row.append((start, end))

        pick = parts.fill(size, 0.0, offers)
        return replace(
            pick,
            rows=rows[pick.rows],
            scores=-queue.worth[pick.rows],
            near_duplicates=np.array([row for row in is_avoided if is_avoided[row]], np.int64),
            stretches=[(start, end) for start, end in ranges[pick.rows].tolist()],
        )

    def _stretches_among(self, picker: Picker) -> tuple[Picker, WorthQueue, NDArray[np.int64], NDArray[np.int64]]:
        """Return the shortlisted rows' best stretches as a picker and as a queue, with each one's row and range."""
        listed = picker.order(0.0)
        listed = listed[~self.bought.copies(picker.texts, picker.ids)[listed]]
        texts = picker.texts.take(listed)
        logits = self.model.logits(texts)
        pieces = pieces_of(texts, logits)
        gaps = GapValues.of(texts, logits, self.frequencies)
        values = _values(texts, logits, gaps if self.frequencies else None)
        closed = self._closed(texts, picker.ids[listed])
        bounds, worth = stretches_of(texts, pieces, values, closed, _OVERHEAD, best=False)

        rows = listed[bounds[:, ROW]]
        ranges = bounds[:, [START, END]] - texts.offsets[bounds[:, [ROW]]]
        parts, kept = picker.of_parts(rows, ranges, -worth, _STRETCHES_A_ROW)
        gaps = replace(gaps, values=values[gaps.places])
        queue = WorthQueue(gaps, pieces, bounds[kept, START:], self._allowed(parts))
        return parts, queue, rows[kept], ranges[kept]

    def _closed(self, texts: Packed, ids: NDArray[np.uint64]) -> NDArray[np.bool_]:
        """Say which code points no stretch may hold."""
        drops_junk = any(isinstance(guard, Junk) for guard in self.guards)
        closed = addresses(texts) if drops_junk else np.zeros(len(texts.codes), np.bool_)
        self.bought.close(texts, ids, closed)
        return closed

    def _allowed(self, parts: Picker) -> NDArray[np.int64]:
        """List the stretches that pass the guards and were never bought, best first."""
        lines = Lines(parts.texts, np.zeros((len(parts.texts), 2), np.uint64))
        dropped = among(lines.folded_keys, self.bought.keys)
        for guard in self.guards:
            dropped |= guard.drops(lines)
        order = parts.order(0.0)
        return order[~dropped[order]]


def _values(texts: Packed, logits: NDArray[np.float32], weighted: GapValues | None) -> Floats:
    """Value every gap: as `weighted` does where that lists it, and otherwise by its doubt alone."""
    values = doubts(logits)
    _chances(logits, PAID if weighted else 1.0, values)
    if weighted:
        values[weighted.places] = weighted.values
    _mute(texts.codes, texts.offsets, character_classes(), values)
    return values


@inner
def _chances(logits: NDArray[np.float32], weight: float, odds: Floats) -> None:
    for at in range(len(odds)):
        odds[at] = weight * odds[at] / (1 + odds[at]) if logits[at] > -np.inf else 0.0


@inner
def _mute(codes: NDArray[np.uint32], offsets: NDArray[np.int64], classes: NDArray[np.uint8], values: Floats) -> None:
    """Take the value from a gap within a run of one character, and from one with no letter or digit beside it."""
    for row in range(len(offsets) - 1):
        text = codes[offsets[row] : offsets[row + 1]]
        row_values = values[offsets[row] : offsets[row + 1]]
        was_wordy, run = False, 0
        for at in range(len(text)):
            is_wordy = bool(_WORDY >> classes[text[at]] & 1)
            if at:  # these multiply, since a branch on the text could not be predicted
                run = (run + 1) * (text[at] == text[at - 1])
                row_values[at - 1] *= (is_wordy | was_wordy) & (run < 2)
            was_wordy = is_wordy
