"""Whether a reply takes the place of what its person has said about the same issue."""

from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from rayal.campaign.intake.placement import Place
from rayal.campaign.intake.replies import Reply
from rayal.campaign.labels.answer import LEAD, Answer

Verdict = Literal["new", "repeat", "old", "late", "conflict"]
"""A repeat says what stands, and an old reply what was said before. A late one is from a file that was overtaken."""


class Version(NamedTuple):
    """How a file relates to the deliveries before it."""

    first_read: int | None
    """The delivery that had the same bytes, if one did. The file is as old as that."""
    overwrote: Collection[int]
    """The earlier versions of this file that are nowhere in the inbox now."""


def own_answers(reply: Reply, place: Place) -> list[Answer]:
    """The person's answers to the reply's issue. If no batch was named, it may be a copy of an answer to any issue."""
    answers = (answer for answer in reply.match.entry.answers if answer.voter == place.voter)
    return [answer for answer in answers if answer.issue == place.issue or not place.is_named]


def verdict(reply: Reply, place: Place, version: Version) -> Verdict:
    own = own_answers(reply, place)
    standing = next((one for one in reversed(own) if one.counts and one.issue == place.issue), None)
    if reply.answered_at:
        return _from_the_page(reply, reply.answered_at, own, standing)
    same = [answer for answer in own if answer.as_typed == reply.gaps]
    if standing and standing in same:
        is_remark = reply.comment and not standing.ballot and all(one.comment != reply.comment for one in own)
        return "new" if is_remark else "repeat"
    if place.voter == LEAD and reply.record.was:  # what it had ruled before has been taken out of it already
        return "new"
    # Format version 1 did not log a file that was put back, so that may have happened long ago.
    is_put_back = standing and standing.delivery in version.overwrote and not standing.ballot
    if same and not (is_put_back and any(answer.counts for answer in same)):
        return "old"
    if standing and standing.answered_at and not reply.mends and place.voter != LEAD:
        return "conflict"
    is_late = standing and version.first_read and (standing.delivery or 0) > version.first_read and not is_put_back
    return "late" if is_late else "new"


def _from_the_page(reply: Reply, stamp: int, own: Sequence[Answer], standing: Answer | None) -> Verdict:
    """An answer from the page is known by its stamp, and lists the stamps of those that it replaces."""
    if standing and standing.answered_at == stamp:
        return "repeat" if standing.as_typed == reply.gaps else "old"
    if any(stamp in (answer.answered_at, *answer.replaces) for answer in own):
        return "old"
    if not standing or not standing.answered_at:
        return "new"
    if reply.replaces is None or standing.voter == LEAD:  # a file of release 0.2.0 has only its clock
        return "new" if stamp > standing.answered_at else "old"
    seen = [reply.gaps, *(answer.as_typed for answer in own if answer.answered_at in reply.replaces)]
    return "new" if standing.as_typed in seen else "conflict"
