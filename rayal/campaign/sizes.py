"""How large each batch is."""

import math
from collections.abc import Collection
from typing import NamedTuple

from rayal.campaign.labels.rows import Part
from rayal.campaign.settings import CampaignSettings

_FIRST_CODE_POINTS = 2000
"""The smallest batch has about this much text, within the two limits on its rows below."""
_FEWEST_FIRST_ROWS = 12
_MOST_FIRST_ROWS = 60
_FEWEST_ROWS_A_PERSON = 10
_GROWTH = 0.6
"""A round buys this share of the training labels that there are."""
SMALLEST_SHARE = 0.5
"""The end of a budget is not worth a round of its own if it covers less than this share of a batch."""
_STRETCH = 20
"""A stretch shows about this many code points."""
LONG_ROWS = 100
"""Where rows average this many code points, stretches of them save hours."""
RANDOM_STRETCH = 150
"""A random row that is over twice this many code points is bought as one stretch of at most about this many."""


class HeldOutSet(NamedTuple):
    """A set that is bought along the way: its share of each batch's text, and the text at which it is whole."""

    share: float
    code_points: int


HELD_OUT: dict[Part, HeldOutSet] = {"test": HeldOutSet(0.09, 50_000), "validation": HeldOutSet(0.05, 20_000)}


def first_sizes(settings: CampaignSettings, parts: Collection[Part], row_length: float) -> dict[Part, int]:
    """Return the rows that a first batch buys for each of these sets, from a pool whose rows have this mean length."""
    rows = min(_fewest(settings, row_length), settings.n)
    if "seed" not in parts:
        return dict.fromkeys(parts, math.ceil(rows / len(parts)))
    spare = 1 if rows > 1 else 0
    sizes = {part: math.ceil(held_out.share * rows) + spare for part, held_out in HELD_OUT.items() if part in parts}
    return sizes | {"seed": max(rows - sum(sizes.values()), 1)}


def round_size(settings: CampaignSettings, labels: int, code_points: int, item_length: float) -> int:
    """Return the items of each arm's next batch, given the number and the text of the training labels."""
    grown = _GROWTH * max(labels, code_points / item_length) / len(settings.arms)
    return min(max(round(grown), _fewest(settings, item_length)), settings.n)


def with_the_rest(settings: CampaignSettings, size: int, affordable: float) -> int:
    """Enlarge a batch to take the rest of the budget, where that would leave too little for another.

    The estimate of what is `affordable` is rough, so the batch is made too large, and is cut to fit later.
    """
    if affordable >= (1 + SMALLEST_SHARE) * size:
        return size
    return min(max(size, math.ceil((1 + SMALLEST_SHARE) * affordable)), settings.n)


def item_length(in_stretches: bool, row_length: float) -> float:
    """Return about how many code points one item of a batch shows."""
    return min(row_length, _STRETCH) if in_stretches else row_length


def random_row_length(settings: CampaignSettings, row_length: float) -> float:
    """Return about how many code points a random row shows, in a first batch or in a held-out set."""
    return RANDOM_STRETCH if settings.partial and row_length > 2 * RANDOM_STRETCH else row_length


def _fewest(settings: CampaignSettings, item_length: float) -> int:
    """Return the size of the smallest batch that is worth sending out."""
    rows = min(max(round(_FIRST_CODE_POINTS / item_length), _FEWEST_FIRST_ROWS), _MOST_FIRST_ROWS)
    return max(rows, _FEWEST_ROWS_A_PERSON * len(settings.team))
