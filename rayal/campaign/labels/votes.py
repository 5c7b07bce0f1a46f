"""From a sentence's answers to its label.

Only the answers under the newest guideline take part. The lead's latest ruling settles each gap that it knows. Every
other gap goes to the majority of the voters' latest answers, and stays unknown if they tie.
"""

from collections.abc import Sequence

from rayal.campaign.labels.answer import LEAD, Answer
from rayal.text.sentence import BREAK, NO_BREAK, UNKNOWN


def labels_among(answers: Sequence[Answer]) -> list[Answer]:
    """Return the answers that are labels, count, and have not been taken back by a later skip."""
    labels: list[Answer] = []
    for answer in answers:
        if answer.gaps is not None and answer.counts:
            labels.append(answer)
        elif answer.withdraws and answer.counts:
            labels = [label for label in labels if not _is_same_work(label, answer)]
    return labels


def _is_same_work(first: Answer, second: Answer) -> bool:
    return (first.voter, first.issue, first.revision) == (second.voter, second.issue, second.revision)


def winner_of(answers: Sequence[Answer]) -> Answer | None:
    """Return the label, as an answer with the age and the guideline of the latest one that went into it."""
    labels = labels_among(answers)
    if len(labels) < 2:
        return labels[0] if labels else None
    return by_gap(labels)


def votes_of(answers: Sequence[Answer]) -> tuple[list[Answer], Answer | None]:
    """Return each voter's latest label that takes part, oldest first, and the ruling over them if there is one."""
    labels = labels_among(answers)
    newest_guideline = max((label.guideline for label in labels), default=0)
    latest: dict[str, Answer] = {}
    for label in labels:
        if label.guideline == newest_guideline:
            latest.pop(label.voter, None)  # so that the voter moves to the end
            latest[label.voter] = label
    ruling = latest.pop(LEAD, None)
    return list(latest.values()), ruling


def by_gap(answers: Sequence[Answer]) -> Answer:
    """Return the label by the rules above. At least one of the answers must be a label that counts."""
    votes, ruling = votes_of(answers)
    cuts = [vote.gaps for vote in votes if vote.gaps is not None]
    if ruling and (not cuts or UNKNOWN not in (ruling.gaps or b"")):
        return ruling
    is_unanimous = len(set(cuts)) == 1
    gaps = cuts[0] if is_unanimous else bytes(map(_majority, zip(*cuts, strict=True)))
    if ruling and ruling.gaps:
        gaps = overlaid(gaps, ruling.gaps)
    return (ruling or votes[-1])._replace(gaps=gaps)


def overlaid(under: bytes, over: bytes) -> bytes:
    """Return the gaps of `over`, with those of `under` wherever it has an unknown one."""
    return bytes(lower if upper == UNKNOWN else upper for lower, upper in zip(under, over, strict=True))


def agreed(first: bytes, second: bytes) -> bytes:
    """Return the gaps on which both agree, and an unknown gap wherever they differ."""
    return bytes(a if a == b else UNKNOWN for a, b in zip(first, second, strict=True))


def _majority(votes: tuple[int, ...]) -> int:
    margin = votes.count(BREAK) - votes.count(NO_BREAK)
    if margin == 0:
        return UNKNOWN
    return BREAK if margin > 0 else NO_BREAK


def commonest(labels: Sequence[Answer]) -> Answer:
    """Return the whole label that most of these give. Of several such, it is the latest."""
    cuts = [label.gaps for label in labels]
    return max(reversed(labels), key=lambda label: cuts.count(label.gaps))
