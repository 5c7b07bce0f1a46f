"""Each person's figures, as the tally counts and stores them.

Every commit holds them, so each is a sum over entries, and a person's take the same room however long they work.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import permutations
from typing import NamedTuple, TypedDict, cast

from rayal.campaign.labels import effort
from rayal.campaign.labels.answer import GIVEN, LEAD, Answer
from rayal.campaign.labels.effort import Counts
from rayal.campaign.labels.entry import Entry
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.rows import CHECK
from rayal.campaign.labels.sureness import BANDS, doubtful_gaps, latest_labels
from rayal.stats.overlook_rate import Band, Overlooking, estimate
from rayal.text.sentence import UNKNOWN, Sentence

_RECENT_ROUNDS, _PARTNERS = 3, 3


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
    rows: dict[tuple[str, int], list[Answer]] = {}
    for answer in entry.answers:
        if answer.issue >= 0 and not answer.retracted and answer.voter not in (LEAD, GIVEN):
            rows.setdefault((answer.voter, answer.issue), []).append(answer)
    for (voter, _), own in rows.items():
        counts["skips", voter] += own[-1].withdraws or all(answer.gaps is None for answer in own)
        counts["comments", voter] += any(answer.comment for answer in own)
    latest = latest_labels(entry)
    for answer in latest.values():
        if identity.startswith(CHECK):
            _count_check(entry, answer, (ledger.checked(identity) or entry).winner, counts)
        else:
            _count_suggestion(entry, answer, counts)
    for own_answer, other in permutations(() if identity.startswith(CHECK) else latest.values(), 2):
        if own_answer.guideline == other.guideline and own_answer.gaps and other.gaps:
            _count_gaps(("partners", own_answer.voter, other.voter), own_answer.gaps, other.gaps, counts)
            _count_words(("others", own_answer.voter), entry.text, own_answer.gaps, other.gaps, counts)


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
    """A check is marked against its sentence's present label, unless that follows another guideline."""
    if label and label.gaps and answer.gaps and label.guideline <= answer.guideline:
        _count_gaps(("checks", answer.voter, ""), answer.gaps, label.gaps, counts)
        _count_words(("checks", answer.voter), entry.text, answer.gaps, label.gaps, counts)
        if (suggestion := entry.issues[answer.issue].suggestion) and _compare(suggestion, label.gaps)[1]:
            counts["wrong suggestions", answer.voter] += 1
            counts["passed", answer.voter] += answer.gaps == suggestion


def _compare(own: bytes, other: bytes) -> tuple[int, int]:
    """How many gaps both know, and at how many of those they differ."""
    if UNKNOWN not in own and UNKNOWN not in other:
        return len(own), (int.from_bytes(own) ^ int.from_bytes(other)).bit_count()
    known = [a != b for a, b in zip(own, other, strict=True) if UNKNOWN not in (a, b)]
    return len(known), sum(known)


def _count_gaps(key: tuple[Hashable, ...], own: bytes, other: bytes, counts: Counts) -> None:
    gaps, differing = _compare(own, other)
    for place, value in enumerate((gaps > 0, differing > 0, gaps, differing, differing**2, differing * gaps, gaps**2)):
        if value:
            counts["sample", *key, place] += value


def _count_words(key: tuple[Hashable, ...], text: str, own: bytes, other: bytes, counts: Counts) -> None:
    """As in word F1 elsewhere, whitespace is no word. Nor is a stretch with a gap that either leaves unknown."""
    unknown = bytes(UNKNOWN in pair for pair in zip(own, other, strict=True))
    first, second = (
        {(a, b) for a, b in Sentence(text, gaps).spans if text[a:b].strip() and not any(unknown[max(a - 1, 0) : b])}
        for gaps in (own, other)
    )
    counts["matching", *key] += 2 * len(first & second)
    counts["words", *key] += len(first) + len(second)


def summary(ledger: Ledger, counts: Counts, money: Mapping[tuple[str, str], float]) -> dict[str, Figures]:
    """Each person's figures, by name. Unsigned work is under the empty name.

    `money` has the price of each voter's "kept" and "retracted" work.
    """
    samples = defaultdict[tuple[str, str], dict[str, list[int]]](dict)
    for key, value in counts.items():
        if key[0] == "sample":
            kind, voter, part, place = cast(tuple[str, str, str | int, int], key[1:])
            samples[kind, voter].setdefault(str(part), list(Differences()))[place] = value

    def figures(voter: str) -> Figures:
        recent, partners = samples["recent", voter], samples["partners", voter]
        furthest = sorted(partners, key=lambda other: (-Differences(*partners[other]).differing, other))[:_PARTNERS]
        return Figures(
            rows=counts["work", "kept", voter, "sentences"],
            code_points=counts["work", "kept", voter, "code_points"],
            gaps=counts["work", "kept", voter, "gaps"],
            skips=counts["skips", voter],
            comments=counts["comments", voter],
            out=counts["work", "out", voter, "sentences"],
            retracted=[counts["work", "retracted", voter, unit] for unit in ("sentences", "code_points", "gaps")],
            pay=[money.get((what, voter), 0) for what in ("kept", "retracted")],
            unchanged=[counts["unchanged", voter], counts["suggested", voter]],
            passed=[counts["passed", voter], counts["wrong suggestions", voter]],
            doubtful=[
                [counts["doubtful", voter, band], counts["doubtful changed", voter, band]] for band in range(BANDS)
            ],
            recent={number: recent[number] for number in sorted(recent, key=int)[-_RECENT_ROUNDS:]},
            checks=list(total(samples["checks", voter].values())),
            others=list(total(partners.values())),
            partners={ledger.names.get(other, other): partners[other] for other in furthest},
            words=[counts[what, kind, voter] for kind in ("checks", "others") for what in ("matching", "words")],
            effort=effort.sums(counts, "person", voter),
        )

    return {name: figures(voter) for voter, name in sorted(ledger.names.items())}
