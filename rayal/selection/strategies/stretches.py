"""With `--partial`, margin and coverage both choose the stretches that have the most value for their cost."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from rayal.compiled import inner
from rayal.models.model import Model
from rayal.selection.guards.base import Guard, Lines
from rayal.selection.guards.copy_of_known import CopyOfKnown
from rayal.selection.guards.junk import Junk
from rayal.selection.picking import Pick, Picker, Size
from rayal.selection.pieces import CORE_END, CORE_START, END, ROW, START, Stretches, addresses, pieces_of, stretches_of
from rayal.selection.strategies.base import Floats, Strategy, StrategyInputs
from rayal.selection.worth import OVERHEAD, PAID, GapValues, WorthQueue
from rayal.stats.margin import doubts
from rayal.text.fingerprints import Fingerprints, among
from rayal.text.folding import folded_keys
from rayal.text.hashing import id_words
from rayal.text.packed import Packed, Utf8
from rayal.text.stretches import Stretch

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
    weights: NDArray[np.float32] | None
    """The weight of each context, or None if all doubt is worth the same."""
    bought: Bought
    guards: tuple[Guard, ...]
    """A stretch must pass these as if it were a line."""

    @classmethod
    def build(cls, inputs: StrategyInputs, weights: NDArray[np.float32] | None = None) -> Strategy:
        assert inputs.model is not None
        guards = tuple(guard for guard in inputs.guards if isinstance(guard, Junk | CopyOfKnown))
        return cls(inputs.model, weights, Bought.of(inputs.bought), guards)

    def rank(self, texts: Packed, ids: NDArray[np.uint64]) -> tuple[Floats, Floats]:
        logits, worth = self.model.logits(texts), np.zeros(len(texts))
        best = self._stretches(texts, ids[:, 0], logits, pieces_of(texts, logits), best=True)
        worth[best.bounds[:, ROW]] = best.worth
        return -worth, np.zeros(len(texts))

    def depth(self, n: int) -> int:
        return min(10 * n, 2 * n + 100_000) + 1000

    def pick(self, picker: Picker, size: Size, penalties: Sequence[float], mean_length: float) -> Pick:
        rows = picker.order(0.0)
        rows = rows[~self.bought.copies(picker.texts, picker.ids)[rows]]
        texts, ids = picker.texts.take(rows), picker.ids[rows]
        logits = self.model.logits(texts)
        pieces = pieces_of(texts, logits)
        bounds, worth = self._stretches(texts, ids, logits, pieces, best=False)
        parts, kept = picker.of_parts(
            rows[bounds[:, ROW]], bounds[:, [START, END]] - texts.offsets[bounds[:, [ROW]]], -worth, _STRETCHES_A_ROW
        )
        bounds = bounds[kept]
        queue = WorthQueue(
            GapValues.of(texts, logits, self.weights),
            pieces,
            bounds[:, [CORE_START, CORE_END]],
            bounds[:, [START, END]],
            bounds[:, END] - bounds[:, START] + OVERHEAD,
            self._allowed(parts),
        )
        own_rows, ranges = rows[bounds[:, ROW]], bounds[:, [START, END]] - texts.offsets[bounds[:, [ROW]]]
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

    def _stretches(
        self, texts: Packed, ids: NDArray[np.uint64], logits: NDArray[np.float32], pieces: Packed, best: bool
    ) -> Stretches:
        values, closed = doubts(logits), addresses(texts)
        _chances(texts.codes, logits, 1.0 if self.weights is None else PAID, values)
        if self.weights is not None:
            gaps = GapValues.of(texts, logits, self.weights)
            values[gaps.places] = gaps.values * (values[gaps.places] > 0)
        self.bought.close(texts, ids, closed)
        return stretches_of(texts, pieces, values, closed, OVERHEAD, best)

    def _allowed(self, parts: Picker) -> NDArray[np.int64]:
        """List the stretches that pass the guards and were never bought, best first."""
        lines = Lines(parts.texts, np.zeros((len(parts.texts), 2), np.uint64))
        dropped = among(lines.folded_keys, self.bought.keys)
        for guard in self.guards:
            dropped |= guard.drops(lines)
        order = parts.order(0.0)
        return order[~dropped[order]]


@inner
def _chances(codes: NDArray[np.uint32], logits: NDArray[np.float32], weight: float, odds: Floats) -> None:
    """Turn odds into weighted chances. A gap gets none if it is no decision, or lies within a run of one character."""
    for at in range(len(odds)):
        odds[at] = weight * odds[at] / (1 + odds[at]) if logits[at] > -np.inf else 0.0
    current, following, gaps, before = codes[1:], codes[2:], odds[1:], logits
    for at in range(len(following)):
        is_run = (codes[at] == current[at]) & (current[at] == following[at]) & (before[at] > -np.inf)
        gaps[at] = 0.0 if is_run else gaps[at]
