"""What a batch and its answers do to the ledger."""

from collections.abc import Iterable
from dataclasses import replace

from rayal.campaign.labels.answer import GIVEN, LEAD, UNSIGNED, Answer, voter_of
from rayal.campaign.labels.entry import Draw, Entry, Issue, Move, Prices
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.rows import (
    CHECK,
    RULING,
    AnswerRow,
    BatchKind,
    BatchRow,
    DeliveryRow,
    MoveRow,
    Part,
    RelabelRow,
    RoundRow,
    SetOrderRow,
    SetRow,
    gaps_from_text,
    gaps_to_text,
    sentence_of,
)
from rayal.text.ids import sentence_id
from rayal.text.sentence import BREAK, Sentence
from rayal.text.stretches import Stretch, part_of, placed, stretch_in


def shown_id(row: BatchRow) -> str:
    """The id under which annotators see the row."""
    return row.get("id") or sentence_id(row["text"])


def shown_length(row: BatchRow) -> int:
    """The code points that an annotator reads of the row."""
    start, end = stretch_in(row.get("id")) or (0, len(row["text"]))
    return end - start


def add_set(ledger: Ledger, part: Part, rows: Iterable[SetRow], time: float) -> None:
    ledger.before_change(None)
    ledger.changes += 1
    given = Answer(None, GIVEN, time, ledger.rounds, ledger.guideline, follows=ledger.guidelines[ledger.guideline])
    for number, row in enumerate(rows):
        entry = ledger.parts[part].setdefault(sentence_id(row["text"]), Entry(row["text"], row["domain"]))
        entry.answers.append(given._replace(gaps=gaps_from_text(row["gaps"]), ballot=f"row {number}"))


def set_prices(ledger: Ledger, prices: Prices) -> None:
    """The batch that is recorded next is issued at these prices."""
    if any(prices) or ledger.first_prices:
        ledger.prices, ledger.first_prices = prices, ledger.first_prices or prices


def order_sets(ledger: Ledger, batch: str, number: int, rows: Iterable[SetOrderRow]) -> None:
    """Issue sentences for the seed, validation and test sets, in a batch of this round."""
    for row in rows:
        ledger.before_change(identity := shown_id(row))
        entry = ledger.parts[row["part"]].setdefault(
            identity, Entry(row["text"], row["domain"], stretch=stretch_in(identity))
        )
        _send_out(ledger, identity, entry, _issue(ledger, batch, number, row))


def add_round(ledger: Ledger, number: int, rows: Iterable[RoundRow], checks: Iterable[BatchRow] = ()) -> None:
    ledger.rounds, batch = number, BatchKind.ROUND.batch_name(number)
    for row in rows:
        ledger.before_change(identity := shown_id(row))
        entry = ledger.bought.setdefault(identity, Entry(row["text"], row["domain"], stretch=stretch_in(identity)))
        claimed = (row["claimed"][0], row["claimed"][1]) if "claimed" in row else None
        entry.draws += [Draw(arm, number, ledger.regime, False, claimed, "continues" in row) for arm in row["arms"]]
        if row["issued"]:
            entry.reopened = len(entry.issues)
            _send_out(ledger, identity, entry, _issue(ledger, batch, number, row))
    for check in checks:
        ledger.before_change(identity := CHECK + shown_id(check))
        entry = ledger.checks.setdefault(identity, Entry(check["text"], stretch=stretch_in(identity)))
        _send_out(ledger, identity, entry, _issue(ledger, batch, number, check))


def add_relabelling(ledger: Ledger, number: int, rows: Iterable[RelabelRow]) -> None:
    """The batch's answers will join the guideline's first revision that has not been undone."""
    revision = ledger.revisions.index(ledger.guideline) + 1
    for row in rows:
        ledger.before_change(identity := shown_id(row))
        stretch = stretch_in(identity) if row.get("stretch") else None
        entry = ledger.relabels[identity] = Entry(row["text"], stretch=stretch)
        issue = _issue(ledger, BatchKind.RELABEL.batch_name(number), number, row)
        _send_out(ledger, identity, entry, replace(issue, revision=revision))


def offer_again(ledger: Ledger, batch: str, rows: Iterable[BatchRow]) -> None:
    """Send sentences that a retraction emptied to other people. Each stays in its round."""
    for row in rows:
        ledger.before_change(identity := shown_id(row))
        entry = ledger.issued(identity)
        assert entry is not None
        entry.issues.append(_issue(ledger, batch, entry.issues[-1].round, row))


def reassign(ledger: Ledger, rows: Iterable[MoveRow], time: float) -> None:
    """The taker has the holder's place in the same issue, so that an answer from either of them fills it."""
    for row in rows:
        ledger.before_change(row["id"])
        entry = ledger.issued(row["id"])
        assert entry is not None
        issue, move = entry.issues[-1], Move(voter_of(row["holder"]), ledger.voter(row["taker"]), time)
        issue.annotators = (*(voter for voter in issue.annotators if voter != move.holder), move.taker)
        issue.moves += (move,)


def _issue(ledger: Ledger, batch: str, number: int, row: BatchRow) -> Issue:
    guideline, stretch = ledger.guideline, row.get("stretch")
    return Issue(
        batch, number, gaps_from_text(row["suggestion"]), guideline, ledger.guidelines[guideline],
        tuple(map(ledger.voter, row.get("annotators", ()))), (stretch[0], stretch[1]) if stretch else None,
        prices=ledger.prices, sureness=row.get("sureness"),
    )  # fmt: skip


def _send_out(ledger: Ledger, identity: str, entry: Entry, issue: Issue) -> None:
    """Issue the entry. Answers that were waiting for it become its own."""
    entry.issues.append(issue)
    if waiting := ledger.unissued.pop(identity.removeprefix(CHECK), None):
        for answer in waiting.answers:
            number = -1 if answer.retracted else len(entry.issues) - 1  # a retracted one leaves the work to be done
            _add_to_issued(ledger, identity, entry, answer._replace(issue=number))


def add_delivery(ledger: Ledger, row: DeliveryRow) -> None:
    ledger.deliveries.append(row)
    ledger.rejected -= {(identity, voter) for identity, voter in row.get("mended", ())}
    ledger.rejected |= {(identity, voter) for identity, voter in row.get("rejected", ())}
    ledger.unmatched |= row.get("unmatched", {})


def add_answers(ledger: Ledger, rows: Iterable[AnswerRow], time: float, ballot: str | None = None) -> None:
    for row in rows:
        _add_answer(ledger, row, _answer(ledger, row, time, ballot))


def _answer(ledger: Ledger, row: AnswerRow, time: float, ballot: str | None) -> Answer:
    return Answer(
        gaps_from_text(row["gaps"]), LEAD if row["id"].startswith(RULING) else ledger.voter(row["voter"]), time,
        ledger.rounds, delivery=row.get("delivery"), issue=row.get("issue", 0), typed=gaps_from_text(row.get("typed")),
        comment=row.get("comment"), seconds=row.get("seconds"), answered_at=row.get("answered_at"),
        replaces=tuple(row.get("replaces", ())), withdraws=row.get("withdraws", False), ballot=ballot,
    )  # fmt: skip


def _add_answer(ledger: Ledger, row: AnswerRow, answer: Answer) -> None:
    identity = row["id"]
    if ledger.retractions and ledger.is_retracted(answer):
        answer = answer._replace(retracted=True)
    if row.get("signs"):
        _sign(ledger, identity, answer.voter)
        return
    ledger.brought[answer.delivery or 0] += 1
    if "text" in row:
        ledger.unissued.setdefault(identity, Entry(row["text"])).answers.append(answer)
    elif answer.voter == LEAD:
        _add_ruling(ledger, sentence_of(identity), answer)
    else:
        entry = ledger.issued(identity)
        assert entry is not None
        ledger.before_change(identity)
        _add_to_issued(ledger, identity, entry, answer)


def _add_to_issued(ledger: Ledger, identity: str, entry: Entry, answer: Answer) -> None:
    """An answer follows the guideline under which it was asked for."""
    issue = entry.issues[answer.issue]
    if issue.guideline or issue.follows != answer.follows:
        answer = answer._replace(
            guideline=issue.guideline, revision=issue.revision, follows=issue.follows, undone=issue.undone
        )
    entry.answers.append(answer)
    takes_back = answer.withdraws and any(one.voter == answer.voter and one.gaps for one in entry.answers)
    is_news = answer.gaps is not None or takes_back
    ledger.changes += is_news and answer.counts and not identity.startswith(CHECK)
    if issue.revision and is_news:
        ledger.before_change(sentence_of(identity))
        for own in ledger.entries(sentence_of(identity)):
            own.answers.append(answer._replace(issue=-1))


def _add_ruling(ledger: Ledger, identity: str, ruling: Answer) -> None:
    """A ruling settles the votes under one guideline, and goes if they do."""
    ledger.before_change(identity)
    ledger.changes += 1
    for entry in ledger.entries(identity):
        label = entry.winner or ruling
        entry.answers.append(ruling._replace(guideline=label.guideline, revision=label.revision, follows=label.follows))


def _sign(ledger: Ledger, identity: str, voter: str) -> None:
    """Give a sentence's unsigned answers to their author."""
    ledger.before_change(None)
    for entry in filter(None, [ledger.issued(identity), *ledger.entries(sentence_of(identity))]):
        signed = (one._replace(voter=voter) if one.voter == UNSIGNED else one for one in entry.answers)
        entry.answers = [one._replace(retracted=ledger.is_retracted(one)) for one in signed]
    ledger.changes += voter in ledger.retracted_voters


def cancel(ledger: Ledger, number: int, relabel: bool) -> None:
    ledger.before_change(None)
    cancelled = set()
    for identity, entry in ledger.all_issued():
        issue = entry.issues[-1]
        if (issue.round, issue.revision is not None) == (number, relabel):
            cancelled.add(identity)
            if entry.awaited or entry.state == "pending":
                issue.state = "released" if relabel else "cancelled"
    ledger.rejected = {(identity, voter) for identity, voter in ledger.rejected if identity not in cancelled}


def release(ledger: Ledger, ids: Iterable[str]) -> None:
    for identity in ids:
        ledger.before_change(identity)
        entry = ledger.bought[identity]
        entry.issues[-1].state = "released"
        for draw in entry.draws:
            draw.released = True


def still_needed(ledger: Ledger, row: BatchRow) -> list[str]:
    """The people who must be sent a row that is about to be issued, given the answers that are waiting for it."""
    people, waiting = row.get("annotators") or [UNSIGNED], ledger.unissued.get(shown_id(row))
    answered = {answer.voter for answer in waiting.answers if answer.counts} if waiting else set()
    return [name for name in people if voter_of(name) not in answered][: max(len(people) - len(answered), 0)]


def suggestion_for(row: BatchRow, cut: Sentence) -> str | None:
    """A model's cut as the row's suggestion, in which a stretch starts and ends with a whole word."""
    return gaps_to_text(
        placed(cut.text, shown_stretch(row), part_of(cut, shown_stretch(row)).gaps, (BREAK, BREAK)).gaps
    )


def shown_stretch(row: BatchRow) -> Stretch:
    return row.get("stretch") or (0, len(row["text"]))
