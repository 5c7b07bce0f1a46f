"""The cost model says how long an annotator takes over an item.

    seconds = per_item + per_code_point * code points shown + per_correction * corrections

The default constants are assumptions. Once enough answers have been timed, they are fitted to those times by weighted,
non-negative least squares. The fit works from the normal equations, whose terms are sums of whole numbers, so that a
campaign can keep them up to date in every commit. It does without scipy, since `status` and a round that only waits
both fit the model, and importing scipy's solver would take several times as long as all the rest of either.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

LEAST_TIMED = 30
"""With fewer timed items than this, the default model stands."""
PAUSE = 8
"""An item that took this many times as long as is usual for its size is taken to hold a pause."""

_WEIGHT = 100_000  # over an item's expected seconds, this gives its weight as a whole number
_SWEEPS = 1000
_TYPICAL = (1, 50, 1)  # the items, code points and corrections of a typical item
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
    sizes = (1, code_points, corrections)
    expected = CostModel().seconds(*sizes)
    slowness = min(max(milliseconds / 1000 / expected, 2**-5), 2**8)
    pace = round(math.log2(slowness))
    weight = math.ceil(_WEIGHT / expected)
    return pace, [1, *(weight * size * other for size in sizes for other in (*sizes, milliseconds))]


def fit(sums_by_pace: Mapping[int, Sequence[int]]) -> CostModel:
    """Fit the model, leaving out the paces that are `PAUSE` times the median one or slower."""
    paces = sorted(sums_by_pace)
    items_up_to = list(accumulate(sums_by_pace[pace][0] for pace in paces))
    timed_items = items_up_to[-1] if paces else 0
    if timed_items < LEAST_TIMED:
        return CostModel()
    median = next(pace for pace, items in zip(paces, items_up_to, strict=True) if 2 * items >= timed_items)
    without_pauses = (sums_by_pace[pace] for pace in paces if 2 ** (pace - median) < PAUSE)
    count, *sums = map(sum, zip(*without_pauses, strict=True))
    per_item, per_code_point, per_correction = _solve(sums, count)
    return CostModel(per_item / 1000, per_code_point / 1000, per_correction / 1000, count)


def _solve(sums: Sequence[int], count: int) -> list[float]:
    """Solve the normal equations for the three constants, in milliseconds and none below 0, by coordinate descent."""
    defaults = [1000 * seconds for seconds in CostModel()[:3]]
    constants = list(defaults)
    for _ in range(_SWEEPS):
        for at in range(3):
            *row, target = sums[4 * at : 4 * at + 4]
            pull = _PULL * _TYPICAL[at] ** 2 * sums[0] / count
            explained = sum(row[other] * constants[other] for other in range(3) if other != at)
            constants[at] = max((target + pull * defaults[at] - explained) / (row[at] + pull), 0)
    return constants
