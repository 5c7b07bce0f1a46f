"""What the lead's decisions do to the ledger: revisions, retractions, and undoing either."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from rayal.campaign.labels.answer import LEAD, Answer
from rayal.campaign.labels.entry import Entry
from rayal.campaign.labels.ledger import Ledger, Retraction
from rayal.campaign.labels.rows import BatchKind, RevisionRow, gaps_from_text


def revise(ledger: Ledger, name: str, rows: Iterable[RevisionRow], time: float, is_blanket: bool) -> None:
    """Record labels under the named guideline, and bring back any work that an undo of it set aside."""
    add_revision(ledger, name, rows, time, is_blanket)
    if ledger.guidelines.count(name) > 1:
        _bring_back(ledger, name)


def add_revision(ledger: Ledger, name: str, rows: Iterable[RevisionRow], time: float, is_blanket: bool) -> None:
    """Record the lead's labels. A name other than the present guideline's starts a new guideline."""
    ledger.before_change(None)
    ledger.changes += 1
    guideline = ledger.guideline
    if name != ledger.guidelines[guideline]:
        guideline = len(ledger.guidelines)
        ledger.guidelines.append(name)
    ledger.revisions.append(guideline)
    ruling = Answer(None, LEAD, time, ledger.rounds, guideline, len(ledger.revisions), name, is_blanket=is_blanket)
    for row in rows:
        if "text" in row:
            ledger.parts["seed"].setdefault(row["id"], Entry(row["text"], is_added=True))
        for entry in ledger.entries(row["id"]):
            entry.answers.append(ruling._replace(gaps=gaps_from_text(row["gaps"]), comment=row.get("comment")))


def _bring_back(ledger: Ledger, name: str) -> None:
    """Put the work that was bought under an earlier guideline of this name under today's, so none is bought twice."""
    guideline = ledger.guideline
    revision = ledger.first_revision_of(guideline)

    def restored(answer: Answer) -> Answer:
        if answer.follows != name or answer.delivery is None:
            return answer
        return answer._replace(guideline=guideline, revision=revision if answer.revision else None, undone=False)

    _change_answers(ledger, restored)
    for issue in ledger.all_issues():
        if issue.follows == name:
            issue.guideline = guideline
            issue.revision = revision if issue.revision else None
            issue.undone = False


def undo_revision(ledger: Ledger, revision: int) -> None:
    """Take back a revision's labels.

    Relabelling that joined the revision passes to another revision of the same guideline. If there is none, it is
    set aside, and the ordinary answers under that guideline pass to the one before.
    """
    guideline = ledger.revisions[revision - 1]
    ledger.revisions[revision - 1] = None
    heir = ledger.first_revision_of(guideline) if guideline is not None and guideline in ledger.revisions else None
    remaining = max((other for other in ledger.revisions if other and guideline and other <= guideline), default=0)

    def after_undo(answer: Answer) -> Answer:
        if answer.revision != revision:
            return answer._replace(guideline=remaining) if answer.guideline == guideline else answer
        was_delivered = bool(answer.delivery)
        return answer._replace(revision=heir) if heir and was_delivered else answer._replace(undone=True)

    _change_answers(ledger, after_undo)
    for issue in ledger.all_issues():
        if issue.revision == revision:
            issue.revision = heir or revision
            issue.undone = not heir
        elif issue.guideline == guideline:
            issue.guideline = remaining


def undo_rulings(ledger: Ledger, delivery: int) -> None:
    """Take back a delivery's rulings. They then follow no guideline, so that no revision brings them back."""

    def after_undo(answer: Answer) -> Answer:
        is_taken_back = answer.voter == LEAD and answer.delivery == delivery
        return answer._replace(undone=True, follows="") if is_taken_back else answer

    _change_answers(ledger, after_undo)


def retract(ledger: Ledger, retraction: Retraction) -> None:
    """Take out the answers of a voter or of a delivery. A retracted voter's rejected rows need no mending."""
    ledger.retractions.append(retraction)
    ledger.rejected = {(identity, voter) for identity, voter in ledger.rejected if voter != retraction.voter}
    _change_answers(ledger, lambda answer: answer._replace(retracted=ledger.is_retracted(answer)))


def undo_retraction(ledger: Ledger, number: int) -> list[Entry]:
    """Bring the answers back, and withdraw the offers of their sentences to others. Return the entries of those offers.

    An offer stands if it has been answered, or if its sentence is still empty and nobody else will answer it.
    """
    ledger.retractions[number - 1] = None
    _change_answers(ledger, lambda answer: answer._replace(retracted=ledger.is_retracted(answer)))
    redo_batch = BatchKind.REDO.batch_name(number)
    offered = [entry for _, entry in ledger.all_issued() if entry.issues[-1].batch == redo_batch]
    unwanted = [entry for entry in offered if not _is_offer_wanted(ledger, entry)]
    for entry in unwanted:
        _withdraw_offer(entry)
    return unwanted


def _is_offer_wanted(ledger: Ledger, entry: Entry) -> bool:
    if entry.answered_by(len(entry.issues) - 1):
        return True
    without_offer = replace(entry, issues=entry.issues[:-1])
    still_at_work = set(without_offer.awaited) - ledger.retracted_voters
    return without_offer.state == "pending" and not still_at_work


def _withdraw_offer(entry: Entry) -> None:
    """Move the offer to the front of the issues, where it is not waited for but still prices a late answer."""
    offer = entry.issues.pop()
    offer.state = "cancelled"
    entry.issues.insert(0, offer)
    entry.renumber_issues(1)


def _change_answers(ledger: Ledger, change: Callable[[Answer], Answer]) -> None:
    ledger.before_change(None)
    ledger.changes += 1
    for entry in ledger.all_entries():
        entry.answers = list(map(change, entry.answers))
