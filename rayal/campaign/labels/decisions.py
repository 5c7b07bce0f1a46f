"""What the lead's decisions do to the ledger: revisions, retractions, and undoing either."""

from collections.abc import Callable, Iterable

from rayal.campaign.labels.answer import LEAD, Answer
from rayal.campaign.labels.entry import Entry
from rayal.campaign.labels.ledger import Ledger, Retraction
from rayal.campaign.labels.recording import batch_name
from rayal.campaign.labels.rows import RevisionRow, gaps_from_text


def revise(ledger: Ledger, name: str, rows: Iterable[RevisionRow], time: float, as_ballots: bool = False) -> None:
    """Record labels under the named guideline. Unless they are ballots, that brings back what an undo set aside."""
    ledger.before_change(None)
    ledger.changes += 1
    guideline = ledger.guideline
    if name != ledger.guidelines[guideline]:
        guideline = len(ledger.guidelines)
        ledger.guidelines.append(name)
    ledger.revisions.append(guideline)
    if not as_ballots and ledger.guidelines.count(name) > 1:
        _bring_back(ledger, name, guideline)
    revised = Answer(None, LEAD, time, ledger.rounds, guideline, len(ledger.revisions), name)
    for row in rows:
        if "text" in row:
            ledger.parts["seed"].setdefault(row["id"], Entry(row["text"], is_added=True))
        for entry in ledger.entries(row["id"]):
            entry.answers.append(
                revised._replace(
                    gaps=gaps_from_text(row["gaps"]), comment=row.get("comment"), ballot=LEAD if as_ballots else None
                )
            )


def _bring_back(ledger: Ledger, name: str, guideline: int) -> None:
    """What was bought under a guideline follows it again when it returns, so that none of it is bought twice."""
    revision = ledger.revisions.index(guideline) + 1

    def restored(answer: Answer) -> Answer:
        if answer.follows != name or answer.delivery is None:
            return answer
        return answer._replace(guideline=guideline, revision=answer.revision and revision, undone=False)

    _change_answers(ledger, restored)
    for issue in (issue for entry in ledger.all_entries() for issue in entry.issues if issue.follows == name):
        issue.guideline, issue.revision, issue.undone = guideline, issue.revision and revision, False


def undo_revision(ledger: Ledger, revision: int) -> None:
    """Relabelling lasts as long as its guideline does. Ordinary answers pass to the guideline that remains."""
    guideline, ledger.revisions[revision - 1] = ledger.revisions[revision - 1], None
    heir = ledger.revisions.index(guideline) + 1 if guideline in ledger.revisions else None
    remaining = max((one for one in ledger.revisions if one and guideline and one <= guideline), default=0)

    def after(answer: Answer) -> Answer:
        if answer.revision != revision:
            return answer._replace(guideline=remaining) if answer.guideline == guideline else answer
        return answer._replace(revision=heir) if heir and answer.delivery else answer._replace(undone=True)

    _change_answers(ledger, after)
    for issue in (issue for entry in ledger.all_entries() for issue in entry.issues):
        if issue.revision == revision:
            issue.revision, issue.undone = heir or revision, not heir
        elif issue.guideline == guideline:
            issue.guideline = remaining


def retract(ledger: Ledger, retraction: Retraction) -> None:
    ledger.retractions.append(retraction)
    ledger.rejected = {(identity, voter) for identity, voter in ledger.rejected if voter != retraction.voter}
    _change_answers(ledger, lambda answer: answer._replace(retracted=ledger.is_retracted(answer)))


def undo_retraction(ledger: Ledger, number: int) -> None:
    """The sentences that were offered to others are withdrawn, unless they have been answered or are still empty."""
    ledger.retractions[number - 1] = None
    _change_answers(ledger, lambda answer: answer._replace(retracted=ledger.is_retracted(answer)))
    for _, entry in ledger.all_issued():
        if entry.issues[-1].batch == batch_name("redo", number) and not entry.answered_by(len(entry.issues) - 1):
            offer = entry.issues.pop()
            if entry.state == "pending" and not {*entry.awaited} - ledger.retracted_voters:
                entry.issues.append(offer)


def _change_answers(ledger: Ledger, change: Callable[[Answer], Answer]) -> None:
    ledger.before_change(None)
    ledger.changes += 1
    for entry in ledger.all_entries():
        entry.answers = list(map(change, entry.answers))
