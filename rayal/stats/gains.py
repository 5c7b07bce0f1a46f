"""The paper's two measures of the sampling gain, which is the share of labels that choosing saved.

If the active arm needed 600 sentences to match what the passive arm did with 1,000, the gain is 40%. Sizes leave out
the seed set.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypedDict

Curve = Sequence[tuple[float, float]]
"""A learning curve is a list of rising sizes, each with its F1."""

GainStatus = Literal["reached", "not reached", "inconclusive"]


class GainFacts(TypedDict):
    """A `Gain` as JSON."""

    status: GainStatus
    gain: float | None
    active: float | None
    passive: float | None


class PaperGains(TypedDict):
    """The gain by each of the paper's two measures."""

    last_vs_max: GainFacts
    first_vs_final: GainFacts


@dataclass(frozen=True)
class Gain:
    """Whether the active arm reached the passive arm's F1, and the share of labels that it saved if so."""

    status: GainStatus
    gain: float | None = None
    active: float | None = None
    """The size at which the active arm passed the passive arm's F1."""
    passive: float | None = None

    def facts(self) -> GainFacts:
        return {"status": self.status, "gain": self.gain, "active": self.active, "passive": self.passive}


def paper_gains(active: Curve, passive: Curve) -> PaperGains:
    """Compare two arms' curves by both of the paper's measures."""
    return {
        "last_vs_max": last_vs_max(active, passive).facts(),
        "first_vs_final": first_vs_final(active, passive).facts(),
    }


def last_vs_max(active: Curve, passive: Curve) -> Gain:
    """Apply the paper's cautious measure: the last time that active just passed the best passive F1."""
    if not passive:
        return Gain("inconclusive")
    size, best = max(passive, key=lambda point: point[1])
    is_above = [f1 > best for _, f1 in active]
    if not any(is_above):
        return _gain(None, size)
    if not is_above[-1] or all(is_above):  # it fell back, or it passed before the curve begins
        return Gain("inconclusive", passive=size)
    last_below = max(at for at, above in enumerate(is_above) if not above)
    return _gain(active[last_below + 1][0], size)


def first_vs_final(active: Curve, passive: Curve, interpolate: bool = False) -> Gain:
    """Apply the paper's lenient measure: the first time that active passed the final passive F1."""
    if not passive:
        return Gain("inconclusive")
    size, final = passive[-1]
    at = next((at for at, (_, f1) in enumerate(active) if f1 > final), None)
    if at == 0:  # it passed before the curve begins, and there is no telling when
        return Gain("inconclusive", passive=size)
    if at and interpolate:
        (x0, y0), (x1, y1) = active[at - 1], active[at]
        return _gain(x0 + (x1 - x0) * (final - y0) / (y1 - y0), size)
    return _gain(None if at is None else active[at][0], size)


def _gain(active: float | None, passive: float) -> Gain:
    if passive == 0:  # random labels did not improve on the seed, so there is nothing to match
        return Gain("inconclusive")
    if active is None:
        return Gain("not reached", passive=passive)
    return Gain("reached", 1 - active / passive, active, passive)
