"""With `--partial`, margin and coverage both choose the stretches that have the most value for their cost."""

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
        rows = np.repeat(id_words(Utf8.of(list(stretches)))[:, 0], [len(own) for own in stretches.values()])
        ranges = np.array([one for own in stretches.values() for one in own], np.int64).reshape(-1, 2)
        parts = Packed.of([text[start:end] for text, own in stretches.items() for start, end in own])
        order = np.argsort(rows, kind="stable")
        return cls(rows[order], ranges[order], np.unique(folded_keys(parts)), Fingerprints.of(list(stretches)).keys)

    def copies(self, texts: Packed, ids: NDArray[np.uint64]) -> NDArray[np.bool_]:
        """Say which texts are a bought row typed another way, in which its stretches lie somewhere else."""
        return among(folded_keys(texts), self.row_keys) & ~among(ids, self.rows)

    def close(self, texts: Packed, ids: NDArray[np.uint64], closed: NDArray[np.bool_]) -> None:
        """Mark the bought code points of these texts, and one more on each side, so that no two stretches touch."""
        for row in np.flatnonzero(among(ids, self.rows)):
            own = closed[texts.offsets[row] : texts.offsets[row + 1]]
            for start, end in self.ranges[self.rows.searchsorted(ids[row]) : self.rows.searchsorted(ids[row], "right")]:
                own[max(start - 1, 0) : end + 1] = True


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
        logits, worth = self.model.logits(texts), np.zeros(len(texts))
        gaps = GapValues.of(texts, logits, self.frequencies, ids[:, 0]) if self.frequencies else None
        values, closed = _values(texts, logits, gaps), self._closed(texts, ids[:, 0])
        best = stretches_of(texts, pieces_of(texts, logits), values, closed, _OVERHEAD, best=True)
        worth[best.bounds[:, ROW]] = best.worth
        return -worth, np.zeros(len(texts))

    def depth(self, n: int) -> int:
        return min(10 * n, 2 * n + 100_000) + 1000

    def pick(self, picker: Picker, size: Size, penalties: Sequence[float], mean_length: float) -> Pick:
        rows = picker.order(0.0)
        rows = rows[~self.bought.copies(picker.texts, picker.ids)[rows]]
        texts, ids = picker.texts.take(rows), picker.ids[rows]
        logits = self.model.logits(texts)
        pieces, gaps = pieces_of(texts, logits), GapValues.of(texts, logits, self.frequencies)
        values = _values(texts, logits, gaps if self.frequencies else None)
        bounds, worth = stretches_of(texts, pieces, values, self._closed(texts, ids), _OVERHEAD, best=False)
        own_rows, ranges = rows[bounds[:, ROW]], bounds[:, [START, END]] - texts.offsets[bounds[:, [ROW]]]
        parts, kept = picker.of_parts(own_rows, ranges, -worth, _STRETCHES_A_ROW)
        own_rows, ranges = own_rows[kept], ranges[kept]
        gaps = replace(gaps, values=values[gaps.places])
        queue = WorthQueue(gaps, pieces, bounds[kept, START:], self._allowed(parts))
        avoided: dict[int, bool] = {}

        def offers(taken: list[int]) -> Iterator[int]:
            by_text = defaultdict[int, list[Stretch]](list)  # two domains may each list the same text
            for item in queue.offers(taken):
                row, (start, end) = int(own_rows[item]), ranges[item].tolist()
                others = by_text[int(picker.ids[row])]
                if row not in avoided:
                    avoided[row] = picker.is_avoided(row)
                if not avoided[row] and all(end < first or last < start for first, last in others):
                    yield item
                    if taken and taken[-1] == item:
                        others.append((start, end))

        pick = parts.fill(size, 0.0, offers)
        return replace(
            pick,
            rows=own_rows[pick.rows],
            scores=-queue.worth[pick.rows],
            near_duplicates=np.array([row for row, is_avoided in avoided.items() if is_avoided], np.int64),
            stretches=[(start, end) for start, end in ranges[pick.rows].tolist()],
        )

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
        text, own = codes[offsets[row] : offsets[row + 1]], values[offsets[row] : offsets[row + 1]]
        was_wordy, run = False, 0
        for at in range(len(text)):
            is_wordy = bool(_WORDY >> classes[text[at]] & 1)
            if at:
                run = (run + 1) * (text[at] == text[at - 1])
                own[at - 1] *= (is_wordy | was_wordy) & (run < 2)
            was_wordy = is_wordy
