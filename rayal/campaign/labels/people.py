"""Each person's figures, as the tally counts and stores them.

Every commit holds them, so each is a sum over entries, and a person's take the same room however long they work.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import permutations
from typing import NamedTuple, TypedDict, cast

from rayal.campaign.labels import effort
from rayal.campaign.labels.answer import Answer
from rayal.campaign.labels.effort import Counts
from rayal.campaign.labels.entry import Entry
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.rows import RowKind, kind_of
from rayal.campaign.labels.sureness import BANDS, doubtful_gaps, latest_labels
from rayal.stats.overlook_rate import Band, Overlooking, estimate
from rayal.text.sentence import UNKNOWN, Sentence

_RECENT_ROUNDS = 3
_PARTNERS = 3
_UNITS = ("sentences", "code_points", "gaps")


class Differences(NamedTuple):
    """How some answers differ from a reference. The last three sums, taken over rows, say how the differences bunch."""

    rows: int = 0
    differing_rows: int = 0
    gaps: int = 0
    differing: int = 0
    differing_squared: int = 0
    differing_by_gaps: int = 0
    gaps_squared: int = 0


def total(samples: Iterable[Sequence[int]]) -> Differences:
    """Return the sum of several `Differences`."""
    return Differences(*map(sum, zip(*samples, strict=True)))


class Figures(TypedDict):
    """One person's work that has not been retracted, and how many of their rows are retracted or still out.

    Each list is a `Differences`, unless it says otherwise.
    """

    rows: int
    code_points: int
    gaps: int
    skips: int
    comments: int
    out: int
    retracted: list[int]
    """The rows, code points and gaps."""
    pay: list[float]
    """What their work and their retracted work were issued at."""
    unchanged: list[int]
    """The suggestions that they left as they were, and all that they answered. Checks are not among them."""
    passed: list[int]
    """The same two counts for the wrong suggestions of checks."""
    doubtful: list[list[int]]
    """For each band of the model's doubt, the gaps that they were shown and those that they changed."""
    recent: dict[str, list[int]]
    """Their answers against the suggestions, in each of their latest rounds."""
    checks: list[int]
    others: list[int]
    """Their answers against other people's answers to the same sentences."""
    partners: dict[str, list[int]]
    """The parts of `others` that are due to the few people whom they differ from most."""
    words: list[int]
    """The words that match and the words compared, with the checks and then with the others."""
    effort: list[int]
    """The `effort.Sums` of their rows."""


def overlooking_of(person: Figures) -> Overlooking:
    """Return how much the person overlooks, by all their rounds together."""
    return estimate([Band(*band) for band in person["doubtful"]])


def count(ledger: Ledger, identity: str, entry: Entry, counts: Counts) -> None:
    """Add what one issued entry says about the people who answered it."""
    for (voter, _), answers in entry.work().items():
        if kept := [answer for answer in answers if not answer.retracted]:
            counts["skips", voter] += kept[-1].withdraws or all(answer.gaps is None for answer in kept)
            counts["comments", voter] += any(answer.comment for answer in kept)
    labels = latest_labels(entry).values()
    if kind_of(identity) is RowKind.CHECK:
        for answer in labels:
            _count_check(entry, answer, (ledger.checked(identity) or entry).winner, counts)
        return
    for answer in labels:
        _count_suggestion(entry, answer, counts)
    for answer, other in permutations(labels, 2):
        if answer.guideline == other.guideline and answer.gaps and other.gaps:
            _count_gaps(("partners", answer.voter, other.voter), answer.gaps, other.gaps, counts)
            _count_words(("others", answer.voter), entry.text, answer.gaps, other.gaps, counts)


def _count_suggestion(entry: Entry, answer: Answer, counts: Counts) -> None:
    issue = entry.issues[answer.issue]
    if issue.suggestion and answer.gaps:
        counts["suggested", answer.voter] += 1
        counts["unchanged", answer.voter] += answer.gaps == issue.suggestion
        for band, is_changed in doubtful_gaps(entry, answer):
            counts["doubtful", answer.voter, band] += 1
            counts["doubtful changed", answer.voter, band] += is_changed
        if issue.revision is None:  # a request to relabel suggests the old label, which belongs to no round's model
            _count_gaps(("recent", answer.voter, issue.round), answer.gaps, issue.suggestion, counts)


def _count_check(entry: Entry, answer: Answer, label: Answer | None, counts: Counts) -> None:
    """Mark a check against its sentence's present label, unless that follows a newer guideline."""
    if not (label and label.gaps and answer.gaps) or label.guideline > answer.guideline:
        return
    _count_gaps(("checks", answer.voter, ""), answer.gaps, label.gaps, counts)
    _count_words(("checks", answer.voter), entry.text, answer.gaps, label.gaps, counts)
    if suggestion := entry.issues[answer.issue].suggestion:
        _, wrong_gaps = compare(suggestion, label.gaps)
        if wrong_gaps:
            counts["wrong suggestions", answer.voter] += 1
            counts["passed", answer.voter] += answer.gaps == suggestion


def compare(first: bytes, second: bytes) -> tuple[int, int]:
    """Return how many gaps both labels know, and at how many of those they differ."""
    if UNKNOWN not in first and UNKNOWN not in second:
        return len(first), effort.differing_gaps(first, second)
    differs = [a != b for a, b in zip(first, second, strict=True) if UNKNOWN not in (a, b)]
    return len(differs), sum(differs)


def _count_gaps(key: tuple[Hashable, ...], answered: bytes, reference: bytes, counts: Counts) -> None:
    """Add one row to the `Differences` under this key."""
    gaps, differing = compare(answered, reference)
    row = Differences(
        rows=gaps > 0,
        differing_rows=differing > 0,
        gaps=gaps,
        differing=differing,
        differing_squared=differing**2,
        differing_by_gaps=differing * gaps,
        gaps_squared=gaps**2,
    )
    for place, value in enumerate(row):
        if value:
            counts["sample", *key, place] += value


def _count_words(key: tuple[Hashable, ...], text: str, answered: bytes, reference: bytes, counts: Counts) -> None:
    """Add one row to the numerator and the denominator of word F1."""
    is_unknown = bytes(UNKNOWN in pair for pair in zip(answered, reference, strict=True))

    def words(gaps: bytes) -> set[tuple[int, int]]:
        """Whitespace is no word. Nor is a span with a gap, in it or at its edge, that either label leaves unknown."""
        spans = Sentence(text, gaps).spans
        return {
            (start, end)
            for start, end in spans
            if text[start:end].strip() and not any(is_unknown[max(start - 1, 0) : end])
        }

    answered_words = words(answered)
    reference_words = words(reference)
    counts["matching", *key] += 2 * len(answered_words & reference_words)
    counts["words", *key] += len(answered_words) + len(reference_words)


def summary(ledger: Ledger, counts: Counts, money: Mapping[tuple[str, str], float]) -> dict[str, Figures]:
    """Return each person's figures, by name. Unsigned work is under the empty name.

    `money` has the price of each voter's "kept" and "retracted" work.
    """
    samples = _samples(counts)

    def figures(voter: str) -> Figures:
        by_round = samples["recent", voter]
        latest_rounds = sorted(by_round, key=int)[-_RECENT_ROUNDS:]
        partners = samples["partners", voter]
        furthest = sorted(partners, key=lambda other: (-Differences(*partners[other]).differing, other))[:_PARTNERS]
        return Figures(
            rows=counts["work", "kept", voter, "sentences"],
            code_points=counts["work", "kept", voter, "code_points"],
            gaps=counts["work", "kept", voter, "gaps"],
            skips=counts["skips", voter],
            comments=counts["comments", voter],
            out=counts["work", "out", voter, "sentences"],
            retracted=[counts["work", "retracted", voter, unit] for unit in _UNITS],
            pay=[money.get((fate, voter), 0) for fate in ("kept", "retracted")],
            unchanged=[counts["unchanged", voter], counts["suggested", voter]],
            passed=[counts["passed", voter], counts["wrong suggestions", voter]],
            doubtful=[
                [counts["doubtful", voter, band], counts["doubtful changed", voter, band]] for band in range(BANDS)
            ],
            recent={number: by_round[number] for number in latest_rounds},
            checks=list(total(samples["checks", voter].values())),
            others=list(total(partners.values())),
            partners={ledger.names.get(other, other): partners[other] for other in furthest},
            words=[counts[term, kind, voter] for kind in ("checks", "others") for term in ("matching", "words")],
            effort=effort.sums(counts, "person", voter),
        )

    return {name: figures(voter) for voter, name in sorted(ledger.names.items())}


def _samples(counts: Counts) -> defaultdict[tuple[str, str], dict[str, list[int]]]:
    """Gather the `Differences` that `_count_gaps` summed: by kind of reference and voter, then by round or partner."""
    samples = defaultdict[tuple[str, str], dict[str, list[int]]](dict)
    for key, value in counts.items():
        if key[0] == "sample":
            kind, voter, part, place = cast(tuple[str, str, str | int, int], key[1:])
            differences = samples[kind, voter].setdefault(str(part), list(Differences()))
            differences[place] = value
    return samples
