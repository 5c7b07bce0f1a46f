"""A file's rows, sorted into replies to the campaign's questions, rejects, and rows left blank."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypedDict, cast

from rayal.campaign.intake.inbox import printable
from rayal.campaign.intake.row_matcher import Match, Matcher, labels_in
from rayal.campaign.labels.answer import DETAILS, LEAD, REMARKS, Answer
from rayal.campaign.labels.entry import Entry
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.rows import issue_parts
from rayal.errors import RowError
from rayal.formats.format import Record
from rayal.formats.tables import rejects
from rayal.formats.text.pipe import to_typed
from rayal.formats.text.raw_text import is_uncut, raw_records
from rayal.text.sentence import Sentence
from rayal.text.stretches import part_of

File = tuple[str, list[Record]]
"""The name and the records of a file, or of one member of an archive."""


@dataclass
class Reply:
    """What one row says about one sentence. Gaps of None are a skip."""

    record: Record
    match: Match
    gaps: bytes | None
    signature: str | None
    """The annotator that the row itself names."""
    details: dict[str, Any]
    """The `labels.answer.Details` that the row has."""

    @property
    def answered_at(self) -> int | None:
        """The answer's stamp, if it was made on the annotator's page."""
        return self.record.answered_at

    @property
    def was_typed(self) -> bool:
        """False if the row only confirms a suggestion, or was cut on the annotator's page."""
        return bool(self.record.labels) and not self.record.answered_at

    @property
    def mends(self) -> str | None:
        """The delivery that the row was rejected from, if it is from a rejects file."""
        return self.record.mends

    @property
    def batch(self) -> str:
        """The batch that the row's issue names, if the campaign sent this row out in it."""
        batch, _ = issue_parts(self.record.issue)
        return batch if any(issue.batch == batch for issue in self.match.entry.issues) else ""

    @property
    def holder(self) -> str:
        """The voter that the row's issue names, or nothing."""
        _, voter = issue_parts(self.record.issue)
        return voter

    def is_about(self, issue: int) -> bool:
        """Whether the row may answer the issue of this number."""
        return not self.batch or self.match.entry.issues[issue].batch == self.batch

    def earlier_answers(self) -> list[Answer]:
        """Return the annotators' answers to the issues that the row may answer."""
        delivered = (answer for answer in self.match.entry.answers if answer.delivery and answer.voter != LEAD)
        return [answer for answer in delivered if self.is_about(answer.issue)]

    def stored_as(self) -> list[Answer]:
        """Return those of the earlier answers that say just what the row does."""
        return [
            answer
            for answer in self.earlier_answers()
            if answer.as_typed == self.gaps and self.answered_at in (None, answer.answered_at)
        ]


class Reject(TypedDict):
    """A row that could not be taken in. Once its `answer` is mended, the rejects file can be sent back.

    It also has a key for each of the `labels.answer.Remarks`.
    """

    file: str
    line: int
    reason: str
    remedy: str
    id: str | None
    text: str | None
    answer: str | None
    annotator: str | None
    fingerprint: str
    """A hash of `answer`, by which a row that comes back unmended is known."""
    issue: str | None


class Refusal(NamedTuple):
    """A rejected row, with its sentence if that is known."""

    reject: Reject
    match: Match | None


@dataclass
class Replies:
    """Everything that one file says."""

    replies: list[Reply] = field(default_factory=list)
    refusals: list[Refusal] = field(default_factory=list)
    unanswered: int = 0


def replies_in(file_name: str, records: list[Record], matcher: Matcher, author: str, is_vouched: bool) -> Replies:
    """Sort a file's rows. With `is_vouched`, the user vouches for answers that look unsegmented."""
    labelled = [(record, record.labels) for record in records if record.labels]
    unsegmented = set() if is_vouched else {id(record) for record in raw_records(labelled) if not record.answered_at}
    contents = Replies()
    for returned in records:
        record = _as_first_sent(returned, matcher.ledger) if returned.mends else returned
        match = None
        try:
            if record.id or record.text or not record.problem:
                match = matcher.find(record, record.annotator or author)
            reply = _reply(record, match, matcher, looks_unsegmented=id(returned) in unsegmented)
        except RowError as problem:
            contents.refusals.append(Refusal(reject_of(file_name, record, match, problem, author), match))
            continue
        if reply:
            contents.replies.append(reply)
        else:
            contents.unanswered += 1
    return contents


def _as_first_sent(record: Record, ledger: Ledger) -> Record:
    """Trace a row of a rejects file to its delivery, which may be a zip. If it has no name, it takes that one's."""
    for delivery in reversed(ledger.deliveries):
        if f"{record.mends}/".startswith(f"{delivery['name']}/"):
            author = None if record.was_held else delivery.get("author")
            return replace(record, mends=delivery["name"], annotator=record.annotator or author)
    return record


def _reply(record: Record, match: Match | None, matcher: Matcher, looks_unsegmented: bool) -> Reply | None:
    """Return what the row says, or None if it is blank. Raise if it must be rejected."""
    if isinstance(record.problem, rejects.UnmendedError) and match is None:
        return None  # it is still counted under the file that it first came in
    if record.problem:
        raise record.problem
    if match is None:
        if record.labels or record.mark or record.comment:
            raise matcher.not_found(record)
        return None
    labels = labels_in(record, match)
    is_skip = record.mark == "skip" and not match.is_ruling
    if labels is None and not is_skip:
        if record.comment:
            raise RowError(f"it has no answer, only the comment {record.comment[:80]!r}", "Answer it, or skip it")
        return None
    if looks_unsegmented:
        raise RowError(rejects.NO_BREAK, "Segment it, or if it is one word ingest this file alone with --label-format")
    if labels and record.answered_at and not record.mends:
        check_cut(match.entry, labels, record.comment)
    signature = record.annotator and printable(record.annotator.strip())
    return Reply(record, match, labels.gaps if labels else None, signature, details_of(record))


def details_of(source: Record | Answer) -> dict[str, Any]:
    """Return the `labels.answer.Details` that a row or an answer has, fit to be stored."""
    details = {}
    for name in DETAILS:
        value = getattr(source, name)
        if isinstance(value, str):
            value = printable(value.strip())
        if value not in (None, "", ()):
            details[name] = value
    return details


def check_cut(entry: Entry, labels: Sentence, comment: str | None) -> None:
    """Refuse a page's answer that leaves a long row uncut, if it had no suggestion and no comment says why."""
    had_no_suggestion = entry.issue is not None and entry.issue.suggestion is None
    if had_no_suggestion and not comment and is_uncut(part_of(labels, entry.asked)):
        raise RowError(rejects.NO_BREAK, "Segment it, or say in its `comment` why it needs no break")


def reject_of(file_name: str, record: Record, match: Match | None, problem: RowError, author: str) -> Reject:
    """Return the row as it is written to the rejects file."""
    answer = _storable(_answer_as_text(record, problem))
    reject = Reject(
        file=printable(file_name),
        line=record.line,
        reason=printable(problem.cause),
        remedy=problem.remedy,
        id=_storable(record.id),
        text=_storable(match.entry.text if match else record.text),
        answer=answer,
        annotator=_storable(record.annotator or author or None),
        fingerprint=rejects.fingerprint(answer),
        issue=_storable(record.issue),
    )
    remarks = {name: _storable(getattr(record, name)) for name in REMARKS}
    return cast(Reject, {**reject, **remarks})


def _answer_as_text(record: Record, problem: RowError) -> str | None:
    if record.typed:
        return record.typed
    cut = record.labels or (record.suggestion if problem.cause == rejects.EDITED_SUGGESTION else None)
    return to_typed(cut) if cut else record.mark


def _storable(cell: str | None) -> str | None:
    return cell and printable(cell)
