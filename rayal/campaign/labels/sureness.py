"""How sure the model was of each gap of a suggestion, and what people did at the gaps that it doubted."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from math import prod
from string import ascii_lowercase, digits

from rayal.campaign.labels.answer import Answer
from rayal.campaign.labels.entry import Entry
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.votes import votes_of
from rayal.stats.overlook_rate import BAND_EDGES, Band, Overlooking, estimate
from rayal.text.sentence import UNKNOWN

LEVELS = digits + ascii_lowercase
"""A row's `sureness` has one of these for each gap. Each level is a quarter of a logit, and the last has no end."""
LEVELS_A_LOGIT = 4
BANDS = len(BAND_EDGES) - 1
_DOUBTFUL = re.compile(f"[{LEVELS[: round(BAND_EDGES[-1] * LEVELS_A_LOGIT)]}]")


def sureness_of(logits: Iterable[float]) -> str:
    """Return the sizes of a suggestion's logits, as they are stored."""
    highest = len(LEVELS) - 1
    return "".join(LEVELS[int(min(abs(logit) * LEVELS_A_LOGIT, highest))] for logit in logits)


def doubtful_gaps(entry: Entry, answer: Answer) -> Iterator[tuple[int, bool]]:
    """Yield the band of each doubtful gap that the answer was shown, and whether the answer changed it."""
    issue = entry.issues[answer.issue]
    if not (issue.sureness and issue.suggestion and answer.gaps):
        return
    for level in _DOUBTFUL.finditer(issue.sureness):
        gap = level.start()
        if answer.gaps[gap] != UNKNOWN:
            band = bisect_right(BAND_EDGES, LEVELS.index(level[0]) / LEVELS_A_LOGIT) - 1
            yield band, answer.gaps[gap] != issue.suggestion[gap]


def latest_labels(entry: Entry) -> dict[str, Answer]:
    """Return each annotator's latest label of the entry, by voter, if it counts and they have not taken it back."""
    latest = {}
    for (voter, _), answers in entry.work().items():
        kept = [answer for answer in answers if not answer.retracted]
        labels = [answer for answer in kept if answer.gaps is not None]
        if labels and labels[-1].counts and not kept[-1].withdraws:
            latest[voter] = labels[-1]
    return latest


def overlooking_in(ledger: Ledger) -> dict[str, Overlooking]:
    """Return how much each voter overlooks, from all the rows that they have answered."""
    shown = {voter: [0] * BANDS for voter in ledger.names}
    changed = {voter: [0] * BANDS for voter in ledger.names}
    for _, entry in ledger.all_issued():
        for voter, answer in latest_labels(entry).items():
            for band, is_changed in doubtful_gaps(entry, answer):
                shown[voter][band] += 1
                changed[voter][band] += is_changed
    return {voter: estimate(list(map(Band, shown[voter], changed[voter]))) for voter in shown if any(shown[voter])}


def answers_of_readers(entry: Entry) -> list[Answer]:
    """Return the answers that were given by someone who read the sentence."""
    return [answer for answer in entry.answers if not answer.is_blanket]


def chance_overlooked(entry: Entry, shares: Mapping[str, float]) -> float:
    """Return the chance that a wrong gap of the entry's suggestion is still in its label.

    Everyone who answered must have overlooked it. A label that the lead has read is believed. `shares` is by voter.
    """
    if not (entry.issue and entry.issue.suggestion):
        return 0.0
    votes, ruling = votes_of(answers_of_readers(entry))
    if ruling or not votes:
        return 0.0
    return prod(shares.get(vote.voter, 0.0) if vote.is_work else 0.0 for vote in votes)
