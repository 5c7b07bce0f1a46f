"""Share a batch out between domains."""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction


def apportion(total: int, shares: Sequence[float], limits: Mapping[int, int] | None = None) -> list[int]:
    """Divide a total in proportion to the shares, by largest remainder; the lowest index wins a tie.

    A group in `limits` gets just that many, and the others divide what is left.
    """
    limits = limits or {}
    weights = [Fraction(0 if group in limits else str(share)) for group, share in enumerate(shares)]
    left, whole = total - sum(limits.values()), sum(weights)
    exact = [left * weight / whole if whole else Fraction(0) for weight in weights]
    counts = [math.floor(part) for part in exact]
    by_remainder = sorted(range(len(shares)), key=lambda group: counts[group] - exact[group])
    for group in by_remainder[: left - sum(counts) if whole else 0]:
        counts[group] += 1
    return [limits.get(group, count) for group, count in enumerate(counts)]
