"""Lay texts out as padded batches. A long text becomes several windows that overlap, and is never cut short."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rayal.text.packed import Packed

WIDTH = 256
MARGIN = 32
"""A window only reads this many code points at an end where it was cut. Its neighbour answers for them."""


@dataclass(frozen=True)
class Windows:
    """A batch of windows, with a row for each."""

    places: NDArray[np.int64]
    """Each position's index among the packed code points. The padding repeats a window's last."""
    lengths: NDArray[np.int64]
    owned: NDArray[np.bool_]
    """Every code point is owned by exactly one position of one window."""

    @property
    def mirror(self) -> NDArray[np.int64]:
        """This order of positions reverses each window, and leaves its padding last."""
        width = self.places.shape[1]
        return (self.lengths[:, None] - 1 - np.arange(width)) % width


def batches(texts: Packed, size: int, random: np.random.Generator | None = None) -> Iterator[Windows]:
    """Yield batches of about `size` positions, each of windows of like length. `random` shuffles them."""
    stride = WIDTH - 2 * MARGIN
    counts = np.where(texts.lengths > WIDTH, -(-texts.lengths // stride), texts.lengths > 0)
    rows = np.repeat(np.arange(len(texts)), counts)
    nth = np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]
    firsts = texts.offsets[rows] + nth * stride
    ends = np.where(nth + 1 == counts[rows], texts.offsets[rows + 1], firsts + stride)
    starts = np.maximum(firsts - MARGIN, texts.offsets[rows])
    lengths = np.minimum(ends + MARGIN, texts.offsets[rows + 1]) - starts

    order = np.argsort(lengths + (random.uniform(0, 4, len(rows)) if random else 0), kind="stable")
    groups = np.split(order, 1 + np.flatnonzero(np.diff(np.cumsum(lengths[order]) // size))) if len(order) else []
    for index in random.permutation(len(groups)) if random else range(len(groups)):
        group = groups[index]
        places = starts[group, None] + np.arange(lengths[group].max())
        owned = (places >= firsts[group, None]) & (places < ends[group, None])
        yield Windows(np.minimum(places, (starts + lengths - 1)[group, None]), lengths[group], owned)
