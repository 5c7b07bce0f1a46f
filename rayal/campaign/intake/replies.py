"""A file's rows, sorted into replies to the campaign's questions, rejects, and rows left blank."""

from dataclasses import dataclass, field, replace
from typing import TypedDict

from rayal.campaign.intake.inbox import printable
from rayal.campaign.intake.row_matcher import Match, Matcher, labels_in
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
    comment: str | None
    answered_at: int | None
    replaces: tuple[int, ...] | None

    @property
    def was_typed(self) -> bool:
        """False if the row only confirms a suggestion, or was cut on the annotator's page."""
        return bool(self.record.labels) and not self.record.answered_at

    @property
    def mends(self) -> str | None:
        return self.record.mends

    @property
    def batch(self) -> str:
        """The batch that the row's issue names, if the campaign sent this row out in it."""
        named = issue_parts(self.record.issue)[0]
        return named if any(issue.batch == named for issue in self.match.entry.issues) else ""

    @property
    def holder(self) -> str:
        return issue_parts(self.record.issue)[1]

    def is_about(self, issue: int) -> bool:
        """Whether the row may answer the issue of this number."""
        return not self.batch or self.match.entry.issues[issue].batch == self.batch


class Reject(TypedDict):
    """A row that could not be taken in. Once its `answer` is mended, the rejects file can be sent back."""

    file: str
    line: int
    reason: str
    remedy: str
    id: str | None
    text: str | None
    answer: str | None
    annotator: str | None
    comment: str | None
    fingerprint: str
    """A hash of `answer`, by which a row that comes back unmended is known."""
    issue: str | None


@dataclass
class Replies:
    """Everything that one file says."""

    replies: list[Reply] = field(default_factory=list)
    rejects: list[tuple[Reject, Match | None]] = field(default_factory=list)
    unanswered: int = 0


def replies_in(file: File, matcher: Matcher, author: str, is_stated: bool) -> Replies:
    """`author` is whom the rows seem to be from. With `is_stated`, the user vouches for answers that look raw."""
    found, (name, records) = Replies(), file
    raw = {id(record) for record in raw_records([(record, record.labels) for record in records if record.labels])}
    for record in records:
        looks_raw, match = id(record) in raw and not record.answered_at, None
        if record.mends:
            record = _as_first_sent(record, matcher.ledger)
        try:
            if record.id or record.text or not record.problem:
                match = matcher.find(record, record.annotator or author)
            if reply := _reply(record, match, matcher, looks_raw, is_stated):
                found.replies.append(reply)
            else:
                found.unanswered += 1
        except RowError as problem:
            found.rejects.append((reject_of(name, record, match, problem, author), match))
    return found


def _as_first_sent(record: Record, ledger: Ledger) -> Record:
    """Trace a row of a rejects file to its delivery, which may be a zip. That gives 0.1.0's rows their annotator."""
    sent = next((row for row in reversed(ledger.deliveries) if f"{record.mends}/".startswith(f"{row['name']}/")), None)
    author = sent.get("author") if sent and not record.was_held else None
    return replace(record, mends=sent["name"], annotator=record.annotator or author) if sent else record


def _reply(record: Record, match: Match | None, matcher: Matcher, looks_raw: bool, is_stated: bool) -> Reply | None:
    if isinstance(record.problem, rejects.UnmendedError) and match is None:
        return None  # it is still counted under the file that it first came in
    if record.problem:
        raise record.problem
    if match is None:
        if record.labels or record.mark or record.comment:
            raise matcher.not_found(record)
        return None
    labels = labels_in(record, match)
    if labels is None and (record.mark != "skip" or match.is_ruling):
        if record.comment:
            raise RowError(f"it has no answer, only the comment {record.comment[:80]!r}", "Answer it, or skip it")
        return None
    if looks_raw and not is_stated:
        raise RowError(rejects.NO_BREAK, "Segment it, or if it is one word ingest this file alone with --label-format")
    if labels and record.answered_at and not record.mends:
        check_cut(match.entry, labels, record.comment)
    signature, comment = (text and printable(text.strip()) for text in (record.annotator, record.comment))
    gaps = labels.gaps if labels else None
    return Reply(record, match, gaps, signature, comment, record.answered_at, record.replaces)


def check_cut(entry: Entry, labels: Sentence, comment: str | None) -> None:
    """Refuse a page's answer that leaves a long row uncut, if it had no suggestion and no comment says why."""
    had_no_suggestion = entry.issue is not None and entry.issue.suggestion is None
    if had_no_suggestion and not comment and is_uncut(part_of(labels, entry.asked)):
        raise RowError(rejects.NO_BREAK, "Segment it, or say in its `comment` why it needs no break")


def reject_of(name: str, record: Record, match: Match | None, problem: RowError, author: str) -> Reject:
    shown = record.labels or (record.suggestion if problem.cause == rejects.EDITED_SUGGESTION else None)
    identity, issue, text, answer, annotator, comment = (
        cell and printable(cell)
        for cell in (
            record.id,
            record.issue,
            match.entry.text if match else record.text,
            record.typed or (to_typed(shown) if shown else record.mark),
            record.annotator or author or None,
            record.comment,
        )
    )
    return Reject(
        file=printable(name), line=record.line, reason=printable(problem.cause), remedy=problem.remedy, id=identity,
        text=text, answer=answer, annotator=annotator, comment=comment,
        fingerprint=rejects.fingerprint(answer), issue=issue,
    )  # fmt: skip
