"""Lay texts out as padded batches. A long text becomes several windows that overlap, and is never cut short."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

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


class _Layout(NamedTuple):
    """Where each window lies among the packed code points."""

    starts: NDArray[np.int64]
    lengths: NDArray[np.int64]
    owned_starts: NDArray[np.int64]
    owned_ends: NDArray[np.int64]


def batches(texts: Packed, size: int, random: np.random.Generator | None = None) -> Iterator[Windows]:
    """Yield batches of about `size` positions, each of windows of like length. `random` shuffles them."""
    layout = _layout_of(texts)
    if not len(layout.lengths):
        return
    jitter = random.uniform(0, 4, len(layout.lengths)) if random else 0  # so that each epoch has other batches
    order = np.argsort(layout.lengths + jitter, kind="stable")
    batch_numbers = np.cumsum(layout.lengths[order]) // size
    groups = np.split(order, 1 + np.flatnonzero(np.diff(batch_numbers)))
    for index in random.permutation(len(groups)) if random else range(len(groups)):
        yield _batch_of(groups[index], layout)


def _layout_of(texts: Packed) -> _Layout:
    stride = WIDTH - 2 * MARGIN
    windows_in_long_text = -(-texts.lengths // stride)  # rounded up
    counts = np.where(texts.lengths > WIDTH, windows_in_long_text, texts.lengths > 0)
    rows = np.repeat(np.arange(len(texts)), counts)
    place_in_text = np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]
    text_starts, text_ends = texts.offsets[rows], texts.offsets[rows + 1]
    is_last = place_in_text + 1 == counts[rows]

    owned_starts = text_starts + place_in_text * stride
    owned_ends = np.where(is_last, text_ends, owned_starts + stride)
    starts = np.maximum(owned_starts - MARGIN, text_starts)
    ends = np.minimum(owned_ends + MARGIN, text_ends)
    return _Layout(starts, ends - starts, owned_starts, owned_ends)


def _batch_of(group: NDArray[np.int64], layout: _Layout) -> Windows:
    starts, lengths = layout.starts[group], layout.lengths[group]
    places = starts[:, None] + np.arange(lengths.max())
    owned = (places >= layout.owned_starts[group, None]) & (places < layout.owned_ends[group, None])
    last_places = starts + lengths - 1
    return Windows(np.minimum(places, last_places[:, None]), lengths, owned)
