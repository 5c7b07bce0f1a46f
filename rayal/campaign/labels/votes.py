"""From a sentence's answers to its label.

Only the answers under the newest guideline take part. The lead's latest ruling settles each gap that it knows. Every
other gap goes to the majority of the voters' latest answers, and stays unknown if they tie.
"""

from collections import Counter
from collections.abc import Sequence

from rayal.campaign.labels.answer import LEAD, Answer
from rayal.text.sentence import BREAK, NO_BREAK, UNKNOWN


def labels_among(answers: Sequence[Answer]) -> list[Answer]:
    """The answers that are labels, count, and have not been taken back by a later skip."""
    labels: list[Answer] = []
    for answer in answers:
        if answer.gaps is not None and answer.counts:
            labels.append(answer)
        elif answer.withdraws and answer.counts:
            asked = answer.voter, answer.issue, answer.revision
            labels = [one for one in labels if (one.voter, one.issue, one.revision) != asked]
    return labels


def winner_of(answers: Sequence[Answer]) -> Answer | None:
    """The label, as an answer with the age and the guideline of the latest one that went into it."""
    labels = labels_among(answers)
    if len(labels) < 2:
        return labels[0] if labels else None
    return _by_sentence(labels) if all(answer.ballot for answer in labels) else by_gap(labels)


def votes_of(answers: Sequence[Answer]) -> tuple[list[Answer], Answer | None]:
    """Each voter's latest label that takes part, oldest first, and the ruling over them if there is one."""
    labels = labels_among(answers)
    newest = max((answer.guideline for answer in labels), default=0)
    labels = [answer for answer in labels if answer.guideline == newest]
    latest: dict[str, Answer] = {}
    for answer in labels:
        latest.pop(answer.voter, None)
        latest[answer.voter] = answer
    ruling = latest.pop(LEAD, None)
    return list(latest.values()), ruling


def by_gap(answers: Sequence[Answer]) -> Answer:
    """The label by the rules above, from answers of which at least one is a label that counts."""
    votes, ruling = votes_of(answers)
    cast = [vote.gaps for vote in votes if vote.gaps is not None]
    if ruling and (not cast or UNKNOWN not in (ruling.gaps or b"")):
        return ruling
    gaps = cast[0] if len(set(cast)) == 1 else bytes(map(_majority, zip(*cast, strict=True)))
    if ruling and ruling.gaps:
        gaps = bytes(voted if ruled == UNKNOWN else ruled for ruled, voted in zip(ruling.gaps, gaps, strict=True))
    return (ruling or votes[-1])._replace(gaps=gaps)


def _majority(votes: tuple[int, ...]) -> int:
    lead = votes.count(BREAK) - votes.count(NO_BREAK)
    return BREAK if lead > 0 else NO_BREAK if lead < 0 else UNKNOWN


def _by_sentence(labels: Sequence[Answer]) -> Answer:
    """The whole answer with most ballots, and of those the latest. Stored campaigns' labels depend on this rule."""
    newest = max((answer.guideline, answer.revision or 0) for answer in labels)
    latest: dict[str | None, Answer] = {}
    for answer in labels:
        if (answer.guideline, answer.revision or 0) == newest:
            latest.pop(answer.ballot, None)
            latest[answer.ballot] = answer
    support = Counter(answer.gaps for answer in latest.values())
    return max(reversed(latest.values()), key=lambda answer: support[answer.gaps])
