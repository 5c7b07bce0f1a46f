"""Name the people whose work is far from what careful people give, from the tally alone.

There are two ways to be far off: to pass suggestions unread, and to make many mistakes. Each is a one-sided test of a
large difference, so that neither a small sample nor a small, steady difference between careful people names anyone.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from statistics import NormalDist
from typing import NamedTuple

from rayal.campaign.labels.people import Differences, Figures, overlooking_of, total

People = Mapping[str, Figures]

_LEVEL = 0.01
"""The significance level of each test, which the people share."""
_TOLERATED = 0.006
"""Someone may be wrong at this share of gaps more than the others are."""
_FEW_CHANGES = 1 / 4
"""Someone may change as little as this part of the share of suggestions that the others change."""
_FEW_CHANGES_OF_TWO = 1 / 30
"""A lone peer may be the one who changes too much, so only changing next to nothing counts against the other."""
_CORROBORATED = 2.0
"""The z-score that must remain without the worst partner, who may be the one at fault."""


class _Comparison(NamedTuple):
    """One person's differences from a reference, and the other people's from the same kind of reference."""

    reference: str
    own: Differences
    peers: Differences


def far_off(people: People) -> dict[str, str]:
    """The reason for each person who is far off, by name. Unsigned work is a yardstick, but names nobody."""
    active = {name: one for name, one in people.items() if one["rows"] > one["skips"]}
    level = _LEVEL / max(len(active), 1)
    reasons = {name: _unread(name, active, level) or _overlooks_most(active[name], level) for name in active if name}
    named = {name: reason for name, reason in reasons.items() if reason}
    threshold = NormalDist().inv_cdf(1 - level)
    while True:  # the worst goes first, and then no longer counts against their partners
        rest = {name: one for name, one in active.items() if name not in named}
        found = [
            (z, name)
            for name in filter(None, rest)
            if (z := _combined(_comparisons(name, rest))) > threshold
            and _combined(_comparisons(name, rest, without_worst=True)) > _CORROBORATED
        ]
        if not found:
            return dict(sorted(named.items()))
        _, worst = max(found)
        named[worst] = _mistakes(_comparisons(worst, rest))


def _overlooks_most(person: Figures, level: float) -> str | None:
    """Return the reason, if the person surely leaves most wrong suggestions standing. It takes nobody else's work."""
    overlooking = overlooking_of(person)
    if overlooking.chance_of_reading >= level:
        return None
    unchanged, suggested = person["unchanged"]
    return (
        f"leaves about {overlooking.share:.0%} of wrong suggestions standing, "
        f"and changed {suggested - unchanged:,} of {suggested:,} rows"
    )


def _readers(name: str, people: People) -> list[Figures]:
    """The other people who have ever changed a suggestion."""
    return [
        one
        for other, one in people.items()
        if other != name and any(left < seen for left, seen in (one["unchanged"], one["passed"]))
    ]


def _unread(name: str, people: People, level: float) -> str | None:
    readers, (passed, seen) = _readers(name, people), people[name]["passed"]
    if 2 * passed < seen:  # checks are hidden, so whoever mends most of them reads
        return None
    others_passed, others_seen = (sum(one["passed"][place] for one in readers) for place in (0, 1))
    if 2 * others_passed * seen < passed * others_seen and _fisher(passed, seen, others_passed, others_seen) < level:
        return (
            f"passed {passed:,} of {seen:,} wrong suggestions on checks, "
            f"where the others passed {others_passed:,} of {others_seen:,}"
        )
    recent = people[name]["recent"]
    for number, counts in reversed(recent.items()):
        each = [Differences(*one["recent"][number]) for one in readers if number in one["recent"]]
        each.sort(key=lambda one: one.differing_rows / one.rows)
        # Those who change most may be making mistakes, so the lower half is the yardstick.
        own, peers = Differences(*counts), total(each[: (len(each) + 1) // 2])
        most = _FEW_CHANGES if len(each) > 1 else _FEW_CHANGES_OF_TWO
        if own.differing_rows * peers.rows < most * peers.differing_rows * own.rows:
            share = _FEW_CHANGES * own.rows / (_FEW_CHANGES * own.rows + peers.rows)
            if _binomial(own.differing_rows, own.differing_rows + peers.differing_rows, share) < level / len(recent):
                return (
                    f"changed {own.differing_rows:,} of {own.rows:,} suggestions in round {number}, "
                    f"where others changed {peers.differing_rows:,} of {peers.rows:,}"
                )
    return None


def _comparisons(name: str, people: People, without_worst: bool = False) -> list[_Comparison]:
    own, others = people[name], [one for other, one in people.items() if other != name]
    found = [_Comparison("the checks' labels", Differences(*own["checks"]), total(one["checks"] for one in others))]
    partners = [other for other in own["partners"] if other in people]
    own_pairs = _pairs(own, {*people} - {*partners[:without_worst]})
    # Each pair is in both partners' figures, so the sum has it twice.
    peers_pairs = total(_pairs(one, {*people} - {name}) for one in others)
    found.append(_Comparison("second opinions", own_pairs, Differences(*(value // 2 for value in peers_pairs))))
    readers = _readers(name, people)
    for number, counts in own["recent"].items():
        each = [one["recent"][number] for one in readers if number in one["recent"]]
        if len(each) > 1:  # of two people, the one who changes more may be the careful one
            found.append(_Comparison("the suggestions", Differences(*counts), total(each)))
    return [one for one in found if one.own.gaps and one.peers.gaps]


def _pairs(person: Figures, among: set[str]) -> Differences:
    left_out = total(counts for other, counts in person["partners"].items() if other not in among)
    return Differences(*(whole - part for whole, part in zip(person["others"], left_out, strict=True)))


def _combined(comparisons: Sequence[_Comparison]) -> float:
    """Stouffer's z-score, with each comparison weighted by its precision."""
    scores = [_excess(one.own, one.peers) for one in comparisons]
    return sum(z * weight for z, weight in scores) / (math.hypot(*(weight for _, weight in scores)) or 1)


def _excess(own: Differences, peers: Differences) -> tuple[float, float]:
    """The z-score of a quasi-Poisson likelihood ratio against the tolerated excess, and its weight."""
    gaps, differing = own.gaps + peers.gaps, own.differing + peers.differing
    middle = differing - _TOLERATED * gaps
    base = (middle + math.sqrt(middle**2 + 4 * gaps * _TOLERATED * peers.differing)) / (2 * gaps)
    deviance = _deviance(own.differing, (base + _TOLERATED) * own.gaps) + _deviance(peers.differing, base * peers.gaps)
    # Mistakes bunch in hard sentences, and one ruined sentence is one piece of evidence.
    dispersion = max((_scatter(own) + _scatter(peers)) / max(differing, 1), 1)
    sign = own.differing / own.gaps - peers.differing / peers.gaps - _TOLERATED
    variance = dispersion * ((base + _TOLERATED) / own.gaps + base / peers.gaps)
    return math.copysign(math.sqrt(max(deviance, 0) / dispersion), sign), variance**-0.5


def _deviance(seen: int, expected: float) -> float:
    return 2 * ((seen * math.log(seen / expected) if seen else 0) - seen + expected)


def _scatter(sample: Differences) -> float:
    """The squared residuals of the rows about the sample's own rate. One row alone counts as one bunch."""
    if sample.rows < 2:
        return sample.differing_squared
    rate = sample.differing / sample.gaps
    residuals = sample.differing_squared - 2 * rate * sample.differing_by_gaps + rate**2 * sample.gaps_squared
    return residuals * sample.rows / (sample.rows - 1)


def _mistakes(comparisons: Sequence[_Comparison]) -> str:
    def parts() -> Iterator[str]:
        for reference in dict.fromkeys(one.reference for one in comparisons):
            alike = [one for one in comparisons if one.reference == reference]
            own, peers = total(one.own for one in alike), total(one.peers for one in alike)
            share, usual = own.differing / own.gaps, peers.differing / peers.gaps
            if share > usual:
                yield f"from {reference} at {share:.1%} of gaps (the others at {usual:.1%})"

    return f"differs {', and '.join(parts()) or 'far more than the others do in the same rounds'}"


def _log_choose(count: int, chosen: int) -> float:
    return math.lgamma(count + 1) - math.lgamma(chosen + 1) - math.lgamma(count - chosen + 1)


def _fisher(hits: int, count: int, other_hits: int, other_count: int) -> float:
    """The chance of this many of all the hits, or more, falling to the first group."""
    both = hits + other_hits
    ways = (_log_choose(count, k) + _log_choose(other_count, both - k) for k in range(hits, min(count, both) + 1))
    return sum(math.exp(way - _log_choose(count + other_count, both)) for way in ways)


def _binomial(hits: int, count: int, chance: float) -> float:
    """The chance of this many hits or fewer."""
    hit, miss = math.log(chance), math.log1p(-chance)
    return sum(math.exp(_log_choose(count, k) + k * hit + (count - k) * miss) for k in range(hits + 1))
