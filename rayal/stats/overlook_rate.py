"""Estimate the share of wrong suggestions that a person leaves standing, with no known answers.

Where a model's logit is zero, its suggestion is the toss of a coin, and so is wrong half of the time whatever the text.
A careful person changes half of such gaps, and someone who overlooks three in ten changes 35% of them. Away from zero
the model is wrong less often, along a logistic curve whose slope is estimated too.

This module needs no numpy, so that `status` stays quick.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

BAND_EDGES = (0.0, 0.25, 0.5, 1.0, 1.5, 2.0, 3.0)
"""Doubtful gaps are counted in bands, by the size of the suggestion's logit."""
USUAL_SLOPE = 0.55
"""On Thai and Chinese corpora, the true log-odds of a suggestion are about this much of the model's logit."""

_SLOPE_SPREAD = 0.35  # of the slope's logarithm
_SLOPES = [USUAL_SLOPE * 1.3**step for step in range(-4, 9)]
_SHARES = [step / 40 for step in range(41)]
_USUAL_SHARE = 0.3
"""Before any answer is in, a person's share is expected to have an exponential distribution with this mean."""
_INDEPENDENCE = 0.7
"""Neighbouring gaps tend to be wrong together, so a gap counts as this much of a trial."""
_NOTICEABLE_SHARE, _SURE_ENOUGH = 0.1, 0.9
_UNREAD_SHARE = 0.5


class Band(NamedTuple):
    """How many doubtful gaps of one band a person was shown, and how many of those they changed."""

    shown: int
    changed: int


class Overlooking(NamedTuple):
    """What is known of how much one person overlooks."""

    share: float
    """The share of wrong suggestions that they leave. It is 0 until it is clearly a tenth or more."""
    error: float
    """The standard error of `share`."""
    chance_of_reading: float
    """The chance that they mend at least half of the wrong suggestions."""


def estimate(bands: Sequence[Band]) -> Overlooking:
    """Weigh every possible share by how well it explains the gaps that the person changed."""
    chances = dict(zip(_SHARES, _posterior(bands), strict=True))
    mean = sum(share * chance for share, chance in chances.items())
    chance_of_overlooking = sum(chance for share, chance in chances.items() if share >= _NOTICEABLE_SHARE)
    best = mean if chance_of_overlooking >= _SURE_ENOUGH else 0.0
    variance = sum((share - best) ** 2 * chance for share, chance in chances.items())
    chance_of_reading = sum(chance for share, chance in chances.items() if share <= _UNREAD_SHARE)
    return Overlooking(best, math.sqrt(variance), chance_of_reading)


def _posterior(bands: Sequence[Band]) -> list[float]:
    """Return the chance of each of the shares."""
    scores = [[_log_posterior(bands, share, slope) for slope in _SLOPES] for share in _SHARES]
    highest = max(map(max, scores))
    weights = [sum(math.exp(score - highest) for score in by_slope) for by_slope in scores]
    total = sum(weights)
    return [weight / total for weight in weights]


def _log_posterior(bands: Sequence[Band], share: float, slope: float) -> float:
    # Student's distribution, with its long tails, allows for a model that is right far more often than it expects.
    slope_distance = math.log(slope / USUAL_SLOPE) / _SLOPE_SPREAD
    score = -2.5 * math.log1p(slope_distance**2 / 4) - share / _USUAL_SHARE
    for (shown, changed), low, high in zip(bands, BAND_EDGES, BAND_EDGES[1:], strict=False):
        chance_of_change = max(1 - share, 0.005) / (1 + math.exp(slope * (low + high) / 2))
        score += _INDEPENDENCE * changed * math.log(chance_of_change)
        score += _INDEPENDENCE * (shown - changed) * math.log1p(-chance_of_change)
    return score
