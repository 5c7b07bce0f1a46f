"""What each kind of row does to the ledger. A campaign's replay and a simulation both record through these."""

from collections.abc import Iterable, Iterator

from rayal.campaign.labels.entry import REVISER, Answer, Draw, Entry, Issue
from rayal.campaign.labels.ledger import Ledger, Part
from rayal.campaign.labels.rows import AnswerRow, RelabelRow, RevisionRow, RoundRow, SetRow, gaps_from_text
from rayal.text.ids import sentence_id


def add_set(ledger: Ledger, part: Part, rows: Iterable[SetRow], time: float) -> None:
    guideline = ledger.guideline
    for number, row in enumerate(rows):
        entry = ledger.parts[part].setdefault(sentence_id(row["text"]), Entry(row["text"], row["domain"]))
        entry.answers.append(Answer(gaps_from_text(row["gaps"]), f"row {number}", time, ledger.rounds, guideline))


def add_round(ledger: Ledger, number: int, rows: Iterable[RoundRow]) -> None:
    ledger.rounds, guideline = number, ledger.guideline
    for row in rows:
        entry = ledger.bought.setdefault(sentence_id(row["text"]), Entry(row["text"], row["domain"]))
        entry.draws += [Draw(arm, number, ledger.regime) for arm in row["arms"]]
        if row["issued"]:
            entry.answers.clear()  # a released skip does not answer the new request
            stretch = (ends[0], ends[1]) if (ends := row.get("stretch")) else None
            entry.issue = Issue(number, gaps_from_text(row["suggestion"]), guideline, stretch=stretch)


def add_answers(ledger: Ledger, rows: Iterable[AnswerRow], time: float) -> None:
    """An answer follows the guideline under which it was asked for."""
    for row in rows:
        entry = ledger.bought.get(row["id"]) or ledger.relabels[row["id"]]
        issue = entry.issue
        assert issue is not None
        answer = Answer(gaps_from_text(row["gaps"]), row["voter"], time, ledger.rounds, issue.guideline, issue.revision)
        entry.answers.append(answer)
        if issue.revision and answer.gaps is not None and ledger.revisions[issue.revision - 1] is not None:
            for own in ledger.entries(row["id"].partition("-")[2]):
                own.answers.append(answer)


def cancel(ledger: Ledger, number: int, relabel: bool) -> None:
    for entry in (ledger.relabels if relabel else ledger.bought).values():
        if entry.issue and entry.issue.round == number and entry.state == "pending":
            entry.issue.state = "released" if relabel else "cancelled"


def release(ledger: Ledger, ids: Iterable[str]) -> None:
    for entry in map(ledger.bought.__getitem__, ids):
        assert entry.issue is not None
        entry.issue.state = "released"
        for draw in entry.draws:
            draw.released = True


def revise(ledger: Ledger, name: str, rows: Iterable[RevisionRow], time: float) -> None:
    guideline = ledger.guideline
    if name != ledger.guidelines[guideline]:
        guideline = len(ledger.guidelines)
        ledger.guidelines.append(name)
    ledger.revisions.append(guideline)
    for row in rows:
        answer = Answer(gaps_from_text(row["gaps"]), REVISER, time, ledger.rounds, guideline, len(ledger.revisions))
        for entry in ledger.entries(row["id"]):
            entry.answers.append(answer)


def undo(ledger: Ledger, revision: int) -> None:
    """Relabelling lasts as long as its guideline does. Ordinary answers pass to the guideline that remains."""
    guideline, ledger.revisions[revision - 1] = ledger.revisions[revision - 1], None
    heir = ledger.revisions.index(guideline) + 1 if guideline in ledger.revisions else None
    remaining = max((one for one in ledger.revisions if one and guideline and one <= guideline), default=0)

    def kept(answers: list[Answer]) -> Iterator[Answer]:
        for answer in answers:
            if answer.revision != revision:
                yield answer._replace(guideline=remaining) if answer.guideline == guideline else answer
            elif heir and answer.voter != REVISER:
                yield answer._replace(revision=heir)

    for part in (*ledger.parts.values(), ledger.relabels):
        for entry in part.values():
            entry.answers = list(kept(entry.answers))
            if (issue := entry.issue) and issue.revision == revision:
                issue.revision, issue.state = heir or revision, issue.state if heir else "released"
            elif issue and issue.guideline == guideline:
                issue.guideline = remaining


def add_relabelling(ledger: Ledger, number: int, rows: Iterable[RelabelRow]) -> None:
    """The batch's answers will join the guideline's first revision that has not been undone."""
    guideline = ledger.guideline
    revision = ledger.revisions.index(guideline) + 1
    for row in rows:
        issue = Issue(number, gaps_from_text(row["suggestion"]), guideline, revision=revision)
        ledger.relabels[row["id"]] = Entry(row["text"], issue=issue)
