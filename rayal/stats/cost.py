"""The cost model says how long an annotator takes over an item.

    seconds = per_item + per_code_point * code points shown + per_correction * corrections

It is fitted from sums of whole numbers, so a campaign can keep them up to date in every commit, and it needs no numpy.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

LEAST_TIMED = 30
"""With fewer timed items than this, the default model stands."""
PAUSE = 8
"""An item that took this many times as long as is usual for its size is taken to hold a pause."""

_WEIGHT, _SWEEPS = 100_000, 1000
_TYPICAL = (1, 50, 1)
_PULL = 0.001  # the defaults weigh this much of an item, which settles only what the times leave open


class CostModel(NamedTuple):
    """The seconds that each part of the work takes. The defaults are assumptions, not measurements."""

    per_item: float = 2.0
    per_code_point: float = 0.1
    per_correction: float = 3.0
    fitted_to: int = 0
    """The number of timed items behind the constants, or 0 for the defaults."""

    def seconds(self, items: float, code_points: float, corrections: float) -> float:
        return self.per_item * items + self.per_code_point * code_points + self.per_correction * corrections


def timing(code_points: int, corrections: int, milliseconds: int) -> tuple[int, list[int]]:
    """Return a timed item's pace, and the terms that it adds to the sums of that pace.

    The pace is the base-2 logarithm of its time over the default model's, rounded. The terms are a count, and then the
    rows of the normal equations. A longer item's time varies more, so it has less weight.
    """
    sizes, expected = (1, code_points, corrections), CostModel().seconds(1, code_points, corrections)
    pace = round(math.log2(min(max(milliseconds / 1000 / expected, 2**-5), 2**8)))
    weight = math.ceil(_WEIGHT / expected)
    return pace, [1, *(weight * size * other for size in sizes for other in (*sizes, milliseconds))]


def fit(sums_by_pace: Mapping[int, Sequence[int]]) -> CostModel:
    """Fit by non-negative least squares, leaving out the paces that are `PAUSE` times the median one or slower."""
    paces = sorted(sums_by_pace)
    below = list(accumulate(sums_by_pace[pace][0] for pace in paces))
    if not below or below[-1] < LEAST_TIMED:
        return CostModel()
    median = next(pace for pace, count in zip(paces, below, strict=True) if 2 * count >= below[-1])
    kept = (sums_by_pace[pace] for pace in paces if 2 ** (pace - median) < PAUSE)
    count, *sums = map(sum, zip(*kept, strict=True))
    default = [1000 * seconds for seconds in CostModel()[:3]]
    found = list(default)
    for _ in range(_SWEEPS):  # coordinate descent
        for at in range(3):
            *row, target = sums[4 * at : 4 * at + 4]
            pull = _PULL * _TYPICAL[at] ** 2 * sums[0] / count
            others = sum(row[other] * found[other] for other in range(3) if other != at)
            found[at] = max((target + pull * default[at] - others) / (row[at] + pull), 0)
    return CostModel(found[0] / 1000, found[1] / 1000, found[2] / 1000, count)
