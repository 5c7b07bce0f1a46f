"""Name the people whose work is far from what careful people give, from the tally alone.

There are two ways to be far off: to pass suggestions unread, and to make many mistakes. Each is a one-sided test of a
large difference, so that neither a small sample nor a small, steady difference between careful people names anyone.
"""

import math
from collections.abc import Mapping, Sequence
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
    person: Differences
    peers: Differences


def far_off(people: People) -> dict[str, str]:
    """Return the reason for each person who is far off, by name. Unsigned work is a yardstick, but names nobody."""
    active = {name: person for name, person in people.items() if person["rows"] > person["skips"]}
    level = _LEVEL / max(len(active), 1)
    reasons = {}
    for name in filter(None, active):
        if reason := _unread(name, active, level) or _overlooks_most(active[name], level):
            reasons[name] = reason
    while True:  # the worst goes first, and then no longer counts against their partners
        rest = {name: person for name, person in active.items() if name not in reasons}
        worst = _most_mistaken(rest, level)
        if worst is None:
            return dict(sorted(reasons.items()))
        reasons[worst] = _mistakes(_comparisons(worst, rest))


def _most_mistaken(people: People, level: float) -> str | None:
    """Return the person who most surely makes too many mistakes, if anyone does."""
    threshold = NormalDist().inv_cdf(1 - level)
    suspects = []
    for name in filter(None, people):
        z_score = _combined(_comparisons(name, people))
        if z_score > threshold and _combined(_comparisons(name, people, without_worst=True)) > _CORROBORATED:
            suspects.append((z_score, name))
    return max(suspects)[1] if suspects else None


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
    """Return the other people who have ever changed a suggestion."""

    def has_changed_any(person: Figures) -> bool:
        return any(left < seen for left, seen in (person["unchanged"], person["passed"]))

    return [person for other, person in people.items() if other != name and has_changed_any(person)]


def _unread(name: str, people: People, level: float) -> str | None:
    """Return the reason, if the person changes far fewer suggestions than those who read them do."""
    person = people[name]
    passed, seen = person["passed"]
    if 2 * passed < seen:  # checks are hidden, so whoever mends most of them reads
        return None
    readers = _readers(name, people)
    return _passes_checks(person, readers, level) or _changes_too_few(person, readers, level)


def _passes_checks(person: Figures, readers: Sequence[Figures], level: float) -> str | None:
    """Return the reason, if the person surely leaves the checks' planted mistakes in place more than others do."""
    passed, seen = person["passed"]
    others_passed = sum(reader["passed"][0] for reader in readers)
    others_seen = sum(reader["passed"][1] for reader in readers)
    passes_twice_as_often = passed * others_seen > 2 * others_passed * seen
    if passes_twice_as_often and _fisher(passed, seen, others_passed, others_seen) < level:
        return (
            f"passed {passed:,} of {seen:,} wrong suggestions on checks, "
            f"where the others passed {others_passed:,} of {others_seen:,}"
        )
    return None


def _changes_too_few(person: Figures, readers: Sequence[Figures], level: float) -> str | None:
    """Return the reason, if in a recent round the person surely changed far fewer suggestions than the others."""
    recent = person["recent"]
    for number, counts in reversed(recent.items()):
        changes = Differences(*counts)
        by_reader = _in_round(number, readers)
        peers = _lower_half(by_reader)
        least_ratio = _FEW_CHANGES if len(by_reader) > 1 else _FEW_CHANGES_OF_TWO
        if changes.differing_rows * peers.rows >= least_ratio * peers.differing_rows * changes.rows:
            continue
        # At the lowest rate that is tolerated, this share of all the changed rows would be the person's.
        share = _FEW_CHANGES * changes.rows / (_FEW_CHANGES * changes.rows + peers.rows)
        chance = _binomial(changes.differing_rows, changes.differing_rows + peers.differing_rows, share)
        if chance < level / len(recent):
            return (
                f"changed {changes.differing_rows:,} of {changes.rows:,} suggestions in round {number}, "
                f"where others changed {peers.differing_rows:,} of {peers.rows:,}"
            )
    return None


def _in_round(number: str, people: Sequence[Figures]) -> list[Differences]:
    """Return how each person who worked in this round differed from its suggestions."""
    return [Differences(*person["recent"][number]) for person in people if number in person["recent"]]


def _lower_half(samples: Sequence[Differences]) -> Differences:
    """Return the total of the half who change least. Those who change most may be making mistakes."""
    ordered = sorted(samples, key=lambda sample: sample.differing_rows / sample.rows)
    return total(ordered[: (len(ordered) + 1) // 2])


def _comparisons(name: str, people: People, without_worst: bool = False) -> list[_Comparison]:
    """Compare a person with the others on checks, on second opinions, and on each recent round's suggestions.

    `without_worst` leaves out the second opinions of the partner whom they differ from most.
    """
    person = people[name]
    others = [figures for other, figures in people.items() if other != name]
    partners = set(people)
    if without_worst:
        partners.discard(next((partner for partner in person["partners"] if partner in people), name))
    twice_over = total(_pairs(other, among=set(people) - {name}) for other in others)  # each pair has two partners
    peers_pairs = Differences(*(value // 2 for value in twice_over))
    comparisons = [
        _Comparison("the checks' labels", Differences(*person["checks"]), total(other["checks"] for other in others)),
        _Comparison("second opinions", _pairs(person, among=partners), peers_pairs),
    ]
    readers = _readers(name, people)
    for number, counts in person["recent"].items():
        by_reader = _in_round(number, readers)
        if len(by_reader) > 1:  # of two people, the one who changes more may be the careful one
            comparisons.append(_Comparison("the suggestions", Differences(*counts), total(by_reader)))
    return [comparison for comparison in comparisons if comparison.person.gaps and comparison.peers.gaps]


def _pairs(person: Figures, among: set[str]) -> Differences:
    """Return how the person differs from second opinions, less those of any listed partner who is not among these."""
    left_out = total(counts for other, counts in person["partners"].items() if other not in among)
    return Differences(*(whole - part for whole, part in zip(person["others"], left_out, strict=True)))


def _combined(comparisons: Sequence[_Comparison]) -> float:
    """Return Stouffer's z-score, with each comparison weighted by its precision."""
    scores = [_excess(comparison.person, comparison.peers) for comparison in comparisons]
    norm = math.hypot(*(weight for _, weight in scores))
    return sum(z_score * weight for z_score, weight in scores) / (norm or 1)


def _excess(person: Differences, peers: Differences) -> tuple[float, float]:
    """Return the z-score of a quasi-Poisson likelihood ratio against the tolerated excess, and its weight."""
    gaps = person.gaps + peers.gaps
    differing = person.differing + peers.differing
    # The likeliest rates, if the person's is above the peers' by just what is tolerated, solve a quadratic.
    middle = differing - _TOLERATED * gaps
    peers_rate = (middle + math.sqrt(middle**2 + 4 * gaps * _TOLERATED * peers.differing)) / (2 * gaps)
    persons_rate = peers_rate + _TOLERATED
    deviance = _deviance(person.differing, persons_rate * person.gaps)
    deviance += _deviance(peers.differing, peers_rate * peers.gaps)
    # Mistakes bunch in hard sentences, and one ruined sentence is one piece of evidence.
    dispersion = max((_scatter(person) + _scatter(peers)) / max(differing, 1), 1)
    excess = person.differing / person.gaps - peers.differing / peers.gaps - _TOLERATED
    z_score = math.copysign(math.sqrt(max(deviance, 0) / dispersion), excess)
    variance = dispersion * (persons_rate / person.gaps + peers_rate / peers.gaps)
    return z_score, variance**-0.5


def _deviance(seen: int, expected: float) -> float:
    return 2 * ((seen * math.log(seen / expected) if seen else 0) - seen + expected)


def _scatter(sample: Differences) -> float:
    """Return the squared residuals of the rows about the sample's own rate. One row alone counts as one bunch."""
    if sample.rows < 2:
        return sample.differing_squared
    rate = sample.differing / sample.gaps
    residuals = sample.differing_squared - 2 * rate * sample.differing_by_gaps + rate**2 * sample.gaps_squared
    return residuals * sample.rows / (sample.rows - 1)


def _mistakes(comparisons: Sequence[_Comparison]) -> str:
    """Say how the person differs from each kind of reference, where that is more than the others do."""
    clauses = []
    for reference in dict.fromkeys(comparison.reference for comparison in comparisons):
        alike = [comparison for comparison in comparisons if comparison.reference == reference]
        person = total(comparison.person for comparison in alike)
        peers = total(comparison.peers for comparison in alike)
        share = person.differing / person.gaps
        usual = peers.differing / peers.gaps
        if share > usual:
            clauses.append(f"from {reference} at {share:.1%} of gaps (the others at {usual:.1%})")
    return f"differs {', and '.join(clauses) or 'far more than the others do in the same rounds'}"


# scipy has these tests, but importing it would take longer than all the rest of `rayal status`.


def _log_choose(count: int, chosen: int) -> float:
    return math.lgamma(count + 1) - math.lgamma(chosen + 1) - math.lgamma(count - chosen + 1)


def _fisher(hits: int, count: int, other_hits: int, other_count: int) -> float:
    """Return the chance of this many of all the hits, or more, falling to the first group."""
    both = hits + other_hits
    ways = (_log_choose(count, k) + _log_choose(other_count, both - k) for k in range(hits, min(count, both) + 1))
    return sum(math.exp(way - _log_choose(count + other_count, both)) for way in ways)


def _binomial(hits: int, count: int, chance: float) -> float:
    """Return the chance of this many hits or fewer."""
    log_hit = math.log(chance)
    log_miss = math.log1p(-chance)
    return sum(math.exp(_log_choose(count, k) + k * log_hit + (count - k) * log_miss) for k in range(hits + 1))
