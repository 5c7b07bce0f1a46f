"""The ledger's entries as the page shows them: a person's rows, and the lead's disputes."""

from collections.abc import Mapping, Sequence
from typing import cast

from rayal.campaign.labels.answer import REMARKS, Answer, voter_of
from rayal.campaign.labels.entry import Entry
from rayal.campaign.labels.rows import gaps_to_text, issue_id
from rayal.campaign.labels.votes import by_gap, votes_of
from rayal.campaign.team.index import GivenRow
from rayal.formats.tables.columns import label_rows
from rayal.formats.tools.page.items import Item, OtherAnswer, Question, Saved, build_items
from rayal.text.sentence import Sentence


def row_items(person: str, rows: Sequence[GivenRow]) -> list[Item]:
    """Return the rows as items, each with the person's present answer."""
    items = build_items(_question(row.entry, row.entry.issues[-1].suggestion) for row in rows)
    for item, row in zip(items, rows, strict=True):
        item["id"] = row.id
        item["issue"] = issue_id(row.batch, person)
        if answer := _present_answer(row, voter_of(person)):
            item["saved"] = _saved(person, item, answer)
    return items


def dispute_items(disputes: Mapping[str, Entry], names: Mapping[str, str]) -> list[Item]:
    """Return the disputes as items. Each starts from what the votes settle, and has the lead's ruling if any."""
    items = build_items(_question(entry, _voted_gaps(entry)) for entry in disputes.values())
    for item, (identity, entry) in zip(items, disputes.items(), strict=True):
        item["id"] = identity
        votes, ruling = votes_of(entry.answers)
        item["answers"] = [_other_answer(vote, names) for vote in votes]
        if ruling:
            item["saved"] = _saved(None, item, ruling)
    return items


def _question(entry: Entry, suggestion: bytes | None) -> Question:
    """Return what the page asks. A stretch that is the whole sentence is not shown, or it would give its arm away."""
    stretch = None if entry.asked == (0, len(entry.text)) else entry.asked
    return Question(entry.text, None if suggestion is None else Sentence(entry.text, suggestion), stretch)


def _other_answer(vote: Answer, names: Mapping[str, str]) -> OtherAnswer:
    name = names.get(vote.voter) or "unsigned"
    return OtherAnswer(name=name, gaps=gaps_to_text(vote.as_typed), comment=vote.comment)


def _voted_gaps(entry: Entry) -> bytes | None:
    votes, ruling = votes_of(entry.answers)
    label = by_gap(votes) if votes else ruling
    return label.gaps if label else None


def _present_answer(row: GivenRow, voter: str) -> Answer | None:
    """Return the voter's latest answer in the row's batch, or in any batch if an undo has taken that one away."""
    issues = row.entry.issues
    numbers = [number for number, issue in enumerate(issues) if issue.batch == row.batch] or range(len(issues))
    answers = [answer for answer in row.entry.answers if answer.voter == voter and answer.issue in numbers]
    kept = [answer for answer in answers if not answer.retracted]
    return next(reversed(kept or answers), None)


def _saved(person: str | None, item: Item, answer: Answer) -> Saved:
    """Return a stored answer as the page would have sent it."""
    pairs = zip(gaps_to_text(answer.gaps) or "", item["suggestion"] or "", strict=False)
    saved = Saved(
        id=item["id"],
        text=item["text"],
        annotator=person,
        comment=answer.comment or "",
        seconds=answer.seconds or 0,
        corrections=sum(answered != suggested for answered, suggested in pairs),
        answered_at=answer.answered_at or int(answer.time * 1000),
        replaces=list(answer.replaces),
    )
    label = None if answer.gaps is None else label_rows([Sentence(item["text"], answer.gaps)], lists=False)[0]
    if label and "partial" in label:
        saved["partial"] = label["partial"]
    else:
        saved["segmented"] = label["segmented"] if label else "skip"
    remarks = {name: remark for name in REMARKS if (remark := getattr(answer, name))}
    return cast(Saved, {**saved, **remarks})
