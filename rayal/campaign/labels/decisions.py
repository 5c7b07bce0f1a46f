"""What the lead's decisions do to the ledger: revisions, retractions, and undoing either."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from rayal.campaign.labels.answer import LEAD, Answer
from rayal.campaign.labels.entry import Entry
from rayal.campaign.labels.ledger import Ledger, Retraction
from rayal.campaign.labels.rows import BatchKind, RevisionRow, gaps_from_text


def revise(
    ledger: Ledger, name: str, rows: Iterable[RevisionRow], time: float, is_blanket: bool, as_ballots: bool = False
) -> None:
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
    revised = Answer(None, LEAD, time, ledger.rounds, guideline, len(ledger.revisions), name, is_blanket=is_blanket)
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


def undo_rulings(ledger: Ledger, delivery: int) -> None:
    """The rulings no longer follow any guideline, so that none brings them back."""

    def after(answer: Answer) -> Answer:
        is_taken_back = answer.voter == LEAD and answer.delivery == delivery
        return answer._replace(undone=True, follows="") if is_taken_back else answer

    _change_answers(ledger, after)


def retract(ledger: Ledger, retraction: Retraction) -> None:
    ledger.retractions.append(retraction)
    ledger.rejected = {(identity, voter) for identity, voter in ledger.rejected if voter != retraction.voter}
    _change_answers(ledger, lambda answer: answer._replace(retracted=ledger.is_retracted(answer)))


def undo_retraction(ledger: Ledger, number: int) -> list[Entry]:
    """Bring the answers back, and withdraw the offers of their sentences to others. Return the entries of those offers.

    An offer stands if it has been answered, or if its sentence is still empty and nobody else will answer it.
    """
    ledger.retractions[number - 1] = None
    _change_answers(ledger, lambda answer: answer._replace(retracted=ledger.is_retracted(answer)))
    offered = [entry for _, entry in ledger.all_issued() if entry.issues[-1].batch == BatchKind.REDO.batch_name(number)]
    unwanted = [entry for entry in offered if not _is_offer_wanted(ledger, entry)]
    for entry in unwanted:
        _withdraw_offer(entry)
    return unwanted


def _is_offer_wanted(ledger: Ledger, entry: Entry) -> bool:
    if entry.answered_by(len(entry.issues) - 1):
        return True
    without_offer = replace(entry, issues=entry.issues[:-1])
    return without_offer.state == "pending" and not set(without_offer.awaited) - ledger.retracted_voters


def _withdraw_offer(entry: Entry) -> None:
    """Only an entry's last issue is waited for, so the offer moves to the front. A late answer is paid at its price."""
    offer = entry.issues.pop()
    offer.state = "cancelled"
    entry.issues.insert(0, offer)
    entry.renumber_issues(1)


def _change_answers(ledger: Ledger, change: Callable[[Answer], Answer]) -> None:
    ledger.before_change(None)
    ledger.changes += 1
    for entry in ledger.all_entries():
        entry.answers = list(map(change, entry.answers))
