"""Whether a reply takes the place of what its person has said about the same issue."""

from collections.abc import Collection, Sequence
from enum import Enum, auto
from typing import NamedTuple

from rayal.campaign.intake.placement import Place
from rayal.campaign.intake.replies import Reply
from rayal.campaign.labels.answer import LEAD, REMARKS, Answer


class Verdict(Enum):
    """How a reply stands to its person's earlier answers."""

    NEW = auto()
    """It is recorded, and replaces the answer that stood."""
    REPEAT = auto()
    """It says what stands."""
    OLD = auto()
    """It says what was said before, and has since been replaced or retracted."""
    LATE = auto()
    """It is from a file that a later one has overtaken."""
    CONFLICT = auto()
    """It was made without seeing the answer that stands, so the lead must choose."""


class Version(NamedTuple):
    """How a file relates to the deliveries before it."""

    original: int | None = None
    """The delivery that had the same bytes, if one did. The file is as old as that."""
    overwrote: Collection[int] = ()
    """The earlier versions of this file that are nowhere in the inbox now."""


def earlier_answers(reply: Reply, place: Place) -> list[Answer]:
    """Return the person's answers to the reply's issue, or to any issue if the reply names no batch."""
    answers = (answer for answer in reply.match.entry.answers if answer.voter == place.voter)
    return [answer for answer in answers if answer.issue == place.issue or not place.is_certain]


def verdict(reply: Reply, place: Place, version: Version) -> Verdict:
    """Say how the reply stands to its person's earlier answers to the same issue."""
    earlier = earlier_answers(reply, place)
    standing = next((answer for answer in reversed(earlier) if answer.counts and answer.issue == place.issue), None)
    if reply.answered_at:
        return _on_page_answer(reply, reply.answered_at, earlier, standing)
    if standing and standing.as_typed == reply.gaps:
        return Verdict.NEW if _adds_a_remark(reply, earlier) else Verdict.REPEAT
    if place.voter == LEAD and reply.record.was:  # a row that says what it `was` only gets here if the lead changed it
        return Verdict.NEW
    alike = [answer for answer in earlier if answer.as_typed == reply.gaps]
    if standing is None:
        return Verdict.OLD if alike else Verdict.NEW
    return _on_changed_sheet_answer(reply, alike, standing, version)


def _adds_a_remark(reply: Reply, earlier: Sequence[Answer]) -> bool:
    """Whether the reply has a remark that is new.

    A label from release 0.1.0 is counted afresh once its sentence gets a new answer, and a remark must not cause that.
    """
    remarks = {name: reply.details[name] for name in REMARKS if name in reply.details}
    is_new = any(all(getattr(answer, name) != remark for answer in earlier) for name, remark in remarks.items())
    return is_new and not reply.match.entry.is_pinned


def _on_changed_sheet_answer(reply: Reply, alike: Sequence[Answer], standing: Answer, version: Version) -> Verdict:
    """Judge an answer that differs from the one that stands. `alike` are the person's earlier ones that agree with it.

    A sheet has no clock. So an answer that was given before is taken for a copy, unless it was written over the
    standing one in the same file.
    """
    is_written_over = standing.delivery in version.overwrote
    goes_back = is_written_over and any(answer.counts for answer in alike)
    if alike and not goes_back:
        return Verdict.OLD
    would_overrule_the_page = standing.answered_at and standing.voter != LEAD
    if would_overrule_the_page and not reply.mends:
        return Verdict.CONFLICT
    is_overtaken = version.original is not None and (standing.delivery or 0) > version.original
    return Verdict.LATE if is_overtaken else Verdict.NEW


def _on_page_answer(reply: Reply, stamp: int, earlier: Sequence[Answer], standing: Answer | None) -> Verdict:
    """Judge an answer from the page. It is known by its stamp, and lists the stamps of those that it replaces."""
    if standing and standing.answered_at == stamp:
        return Verdict.REPEAT if standing.as_typed == reply.gaps else Verdict.OLD
    if any(stamp in (answer.answered_at, *answer.replaces) for answer in earlier):
        return Verdict.OLD
    if not standing or not standing.answered_at:
        return Verdict.NEW
    replaced_stamps = reply.record.replaces
    if replaced_stamps is None or standing.voter == LEAD:  # only the clocks can decide
        return Verdict.NEW if stamp > standing.answered_at else Verdict.OLD
    replaced = [answer.as_typed for answer in earlier if answer.answered_at in replaced_stamps]
    return Verdict.NEW if standing.as_typed in (reply.gaps, *replaced) else Verdict.CONFLICT
