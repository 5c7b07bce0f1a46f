"""Check what a page sends, so that no answer is called saved and then rejected."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from rayal.annotate.assignments import Assignment
from rayal.campaign.labels.rows import issue_id, issue_parts
from rayal.errors import RowError
from rayal.formats.tables import columns
from rayal.formats.tables.rejects import NO_BREAK
from rayal.formats.text.raw_text import is_uncut
from rayal.formats.tools.page.items import Saved
from rayal.text.stretches import part_of


class RefusedError(Exception):
    """A request holds something that is not an answer to one of its sender's rows."""


class _Answer(BaseModel):
    """A `Saved` as it arrives. Its `annotator` is ignored, since only the link says who sent it."""

    model_config = ConfigDict(strict=True, allow_inf_nan=False)

    id: str
    text: str
    segmented: str | None = None
    partial: str | None = None
    comment: Annotated[str, Field(max_length=2000)] = ""
    seconds: Annotated[float, Field(ge=0)]
    corrections: Annotated[int, Field(ge=0)] = 0
    answered_at: Annotated[int, Field(gt=0, lt=2**53)]
    replaces: Annotated[list[Annotated[int, Field(gt=0, lt=2**53)]], Field(max_length=1000)] | None = None
    issue: Annotated[str, Field(max_length=300)] | None = None


class _Body(BaseModel):
    answers: Annotated[list[_Answer], Field(max_length=200)]


def answers_in(body: bytes, assignment: Assignment) -> list[Saved]:
    """All of a request's answers, signed with the assignment's person. If one is bad, none is taken."""
    try:
        sent = _Body.model_validate_json(body).answers
    except ValidationError as error:
        first = error.errors()[0]
        raise RefusedError(f"{'.'.join(map(str, first['loc'])) or 'The body'}: {first['msg']}.") from None
    return [_checked(number, answer, assignment) for number, answer in enumerate(sent)]


def _checked(number: int, answer: _Answer, assignment: Assignment) -> Saved:
    if assignment.texts.get(answer.id) != answer.text:
        raise RefusedError(f"answers.{number}: this is not one of your rows.")
    saved = Saved(
        id=answer.id, text=answer.text, annotator=assignment.person, comment=answer.comment, seconds=answer.seconds,
        corrections=answer.corrections, answered_at=answer.answered_at,
    )  # fmt: skip
    item = assignment.items.get(answer.id)
    if assignment.person and (issue := answer.issue or (item and item.get("issue"))):
        saved["issue"] = issue_id(issue_parts(issue)[0], assignment.person)
    if answer.replaces is not None:
        saved["replaces"] = answer.replaces
    if answer.segmented and not answer.partial:
        saved["segmented"] = answer.segmented
    elif answer.partial and not answer.segmented:
        saved["partial"] = answer.partial
    else:
        raise RefusedError(f"answers.{number}: give either `segmented` or `partial`.")
    try:
        record = columns.record(number, saved)  # the reader that the intake will use
    except RowError as problem:
        raise RefusedError(f"answers.{number}: {problem.cause}.") from None
    if record.mark != "skip" and not (record.labels and record.labels.text == answer.text):
        raise RefusedError(f"answers.{number}: the words do not add up to the text.")
    if item and "needs_cut" in item and record.labels and not answer.comment.strip():
        start, end = item["stretch"] or (0, len(answer.text))
        if is_uncut(part_of(record.labels, (start, end))):
            raise RefusedError(f"answers.{number}: {NO_BREAK}, and no comment says why.")
    return saved
