"""Matches a batch's lengths to the pool's, so that it costs what the pool's rows cost.

The pick has already bisected for the length penalty whose batch has the nearest mean length. That batch stands if its
mean is within 15% of the pool's, and its median within 18%. Otherwise the batch takes the best sentences of each *band*
of lengths, in the pool's proportions. The scan keeps a shortlist for each band, so this needs no second scan.
"""

import logging
import math
from collections import defaultdict, deque
from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from rayal.messages.advice import Setting, advice
from rayal.selection.picker import Pick, Picker, Size
from rayal.selection.shortlist import Candidates, ranked
from rayal.stats.profile import Profile

log = logging.getLogger(__name__)

BAND_PENALTY = 1.0
"""The length penalty within a band, which is the paper's."""
_STARTS = np.unique([math.ceil(2 ** (step / 4)) for step in range(80)])
"""The least length of each band. There are four bands to a doubling."""
BANDS = len(_STARTS)

_MEAN_TOLERANCE, _MEDIAN_TOLERANCE = 0.25, 0.3
_CLOSE = 0.6  # the share of those tolerances within which the search stops
_FEWEST_TO_WARN = 20  # fewer sentences cannot show a spread of lengths
_GOLDEN = (math.sqrt(5) - 1) / 2


def band_of(lengths: NDArray[np.int32] | NDArray[np.float64]) -> NDArray[np.int64]:
    """Return the band that each length falls in."""
    return np.searchsorted(_STARTS, lengths, side="right") - 1


def band_shares(profile: Profile, has_quotas: bool) -> tuple[float, ...]:
    """Return how long each band's shortlist should be, as a share of the main one. A domain may crowd into any band."""
    bands = band_of(np.array(list(profile.lengths), np.int32))
    shares = np.bincount(bands, list(profile.lengths.values()), BANDS) / max(profile.lines, 1)
    return tuple(np.minimum(shares + (0.15 if has_quotas else 0.03), 1).tolist())


def in_bands(candidates: Candidates) -> Candidates:
    """Return a copy in which each band of each group is a group of its own."""
    banded = candidates.copy()
    banded["group"] = BANDS * candidates["group"] + band_of(candidates["size"])
    return banded


def out_of_bands(banded: Candidates) -> Candidates:
    """Undo `in_bands`."""
    candidates = banded.copy()
    candidates["group"] //= BANDS
    return candidates


def matched(
    pick: Pick, picker: Picker, candidates: Candidates, depths: tuple[int, ...], size: Size, target: Profile
) -> Pick:
    """Keep a pick whose lengths are close to the target's. Otherwise return the closest that bands can give.

    The guards take the pool's longest lines away, and a small batch misses its rare ones, either of which moves the
    mean. So this bisects for a power that stretches the longer half of the batch, which leaves the median alone.
    """
    if pick.cut_short or not len(pick.rows) or _misfit(_profile(picker, pick), target) <= _CLOSE:
        return pick
    bands = _Bands(picker, candidates, depths, target)
    tried = [(_misfit(_profile(picker, pick), target), pick)]
    low, high = -3.0, 3.0  # base-2 logarithms of the power
    for _ in range(7):
        middle = (low + high) / 2
        banded = picker.fill(size, BAND_PENALTY, partial(bands.offers, 2**middle))
        if banded.cut_short:
            return banded
        if not len(banded.rows):
            break
        lengths = _profile(picker, banded)
        tried.append((_misfit(lengths, target), _by_score(banded, candidates)))
        if abs(lengths.mean_length / target.mean_length - 1) <= _CLOSE * _MEAN_TOLERANCE / 2:
            break
        if lengths.mean_length < target.mean_length:
            low = middle
        else:
            high = middle
    return min(tried, key=lambda item: item[0])[1]


def warn_if_unlike(batch: Profile, target: Profile) -> None:
    """Warn that a batch will not cost what the pool's rows do."""
    if batch.lines >= _FEWEST_TO_WARN and _misfit(batch, target) > 1:
        figures = (batch.mean_length, batch.quantile(0.5), target.mean_length, target.quantile(0.5))
        log.warning(
            "The batch's lengths (mean %s, median %s) could not be matched to the pool's (mean %s, median %s). %s",
            *(f"{figure:,.0f}" for figure in figures),
            advice("To bound what it costs, set ", Setting("code_points"), " or ", Setting("max_length"), "."),
        )


class _Bands:
    """Holds each band's candidates, best first, and the lengths that a batch should have."""

    def __init__(self, picker: Picker, candidates: Candidates, depths: tuple[int, ...], target: Profile) -> None:
        order = ranked(in_bands(candidates), BAND_PENALTY, depths)
        self._rows: dict[int, list[int]] = defaultdict(list)
        for row, band in zip(order.tolist(), band_of(candidates["size"][order]).tolist(), strict=True):
            self._rows[band].append(row)
        spare = picker.order(BAND_PENALTY)
        self._spare: list[int] = spare[~np.isin(candidates["high"][spare], candidates["high"][order])].tolist()

        # The median comes twice, and then opposite quantiles in pairs, at steps of the golden ratio. Wherever a batch
        # ends, it then has the target's median and is spread evenly over its quantiles.
        lower = (np.arange(1, len(order) // 2 + 1) * _GOLDEN % 1) / 2
        quantiles = np.concatenate([[0.5, 0.5], np.column_stack([1 - lower, lower]).ravel()])
        lengths, counts = np.array(sorted(target.lengths.items())).T
        self._lengths = lengths[np.searchsorted(np.cumsum(counts), quantiles * target.lines)].astype(np.float64)

    def offers(self, power: float, taken: list[int]) -> Iterator[int]:
        """Offer the best line left in the band of the next length, or in the nearest band that still has one."""
        ratios = self._lengths / self._lengths[0]
        wanted = band_of(np.where(ratios > 1, self._lengths[0] * ratios**power, self._lengths)).tolist()
        queues = {band: deque(rows) for band, rows in self._rows.items()}
        while queues:
            band = wanted[len(taken)]
            if band not in queues:
                band = min((abs(math.log(_STARTS[other] / _STARTS[band])), other) for other in queues)[1]
            yield queues[band].popleft()
            if not queues[band]:
                del queues[band]
        yield from self._spare


def _profile(picker: Picker, pick: Pick) -> Profile:
    return Profile.of_lengths(picker.texts.lengths[pick.rows].tolist())


def _misfit(batch: Profile, target: Profile) -> float:
    """Return the greater of the errors in the mean and in the median, each as a share of its tolerance."""
    mean = batch.mean_length / target.mean_length
    median = batch.quantile(0.5) / target.quantile(0.5)
    return max(abs(mean - 1) / _MEAN_TOLERANCE, abs(median - 1) / _MEDIAN_TOLERANCE)


def _by_score(pick: Pick, candidates: Candidates) -> Pick:
    order = np.lexsort((candidates["low"][pick.rows], candidates["high"][pick.rows], pick.scores))
    return Pick(pick.rows[order], pick.scores[order], pick.penalty, pick.near_duplicates, False, by_bands=True)
