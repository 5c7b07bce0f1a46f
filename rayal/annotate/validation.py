"""Check what a page sends, so that no answer is called saved and then rejected."""

from typing import Annotated, cast

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from rayal.annotate.assignments import Assignment
from rayal.campaign.intake.replies import check_cut
from rayal.campaign.labels.answer import REMARKS
from rayal.errors import RowError
from rayal.formats.tables import columns
from rayal.formats.tools.page.items import Saved


class RefusedError(Exception):
    """A request holds something that is not an answer to one of its sender's rows."""


class _Answer(BaseModel):
    """A `Saved` as it arrives. Its `annotator` is ignored, since only the link says who sent it."""

    model_config = ConfigDict(strict=True, allow_inf_nan=False, extra="allow")

    id: str
    text: str
    segmented: str | None = None
    partial: str | None = None
    comment: Annotated[str, Field(max_length=2000)] = ""
    seconds: Annotated[float, Field(ge=0)]
    corrections: Annotated[int, Field(ge=0)] = 0
    answered_at: Annotated[int, Field(gt=0, lt=2**53)]
    replaces: Annotated[list[Annotated[int, Field(gt=0, lt=2**53)]], Field(max_length=1000)] = []
    issue: Annotated[str, Field(max_length=300)] | None = None


class _Body(BaseModel):
    answers: Annotated[list[_Answer], Field(max_length=200)]


def answers_in(body: bytes, assignment: Assignment) -> list[Saved]:
    """Return all of a request's answers, signed with the assignment's person. If one is bad, none is taken."""
    try:
        sent = _Body.model_validate_json(body).answers
    except ValidationError as error:
        first = error.errors()[0]
        raise RefusedError(f"{'.'.join(map(str, first['loc'])) or 'The body'}: {first['msg']}") from None
    return [_checked(answer, assignment) for answer in sent]


def _checked(answer: _Answer, assignment: Assignment) -> Saved:
    entry = assignment.entries.get(answer.id)
    if entry is None or entry.text != answer.text:
        raise RefusedError("this is not one of your rows")
    saved = _signed(answer, assignment)
    try:
        record = columns.record(0, saved)  # the intake's reader, and then its rule
        if record.mark == "skip" and assignment.person:
            return saved
        if not record.labels or record.labels.text != answer.text:
            raise RefusedError("it is not a cut of the row's text")
        if assignment.person:
            check_cut(entry, record.labels, record.comment)
    except RowError as problem:
        raise RefusedError(problem.cause) from None
    return saved


def _signed(answer: _Answer, assignment: Assignment) -> Saved:
    saved = Saved(
        id=answer.id,
        text=answer.text,
        annotator=assignment.person,
        comment=answer.comment,
        seconds=answer.seconds,
        corrections=answer.corrections,
        answered_at=answer.answered_at,
        replaces=answer.replaces,
    )
    if assignment.person:
        saved["issue"] = assignment.item(answer.id, answer.issue)["issue"]
    if answer.segmented and not answer.partial:
        saved["segmented"] = answer.segmented
    elif answer.partial and not answer.segmented:
        saved["partial"] = answer.partial
    else:
        raise RefusedError("it needs either `segmented` or `partial`")
    remarks = {name: remark for name in REMARKS if (remark := getattr(answer, name, None))}
    return cast(Saved, {**saved, **remarks})
