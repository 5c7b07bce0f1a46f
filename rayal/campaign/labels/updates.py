"""What a batch and its answers do to the ledger."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from rayal.campaign.labels.answer import DETAILS, GIVEN, LEAD, NO_ISSUE, UNSIGNED, Answer, voter_of
from rayal.campaign.labels.entry import Draw, Entry, Issue, Move, Prices
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.rows import (
    CHECK,
    AnswerRow,
    BatchKind,
    BatchRow,
    DeliveryRow,
    MoveRow,
    Part,
    RelabelRow,
    RoundRow,
    RowKind,
    SetOrderRow,
    SetRow,
    gaps_from_text,
    gaps_to_text,
    kind_of,
    sentence_of,
)
from rayal.campaign.labels.votes import commonest
from rayal.text.ids import sentence_id
from rayal.text.sentence import BREAK, Sentence
from rayal.text.stretches import Stretch, part_of, placed, stretch_in


def shown_id(row: BatchRow) -> str:
    """Return the id under which annotators see the row."""
    return row.get("id") or sentence_id(row["text"])


def shown_length(row: BatchRow) -> int:
    """Return the code points that an annotator reads of the row."""
    start, end = stretch_in(row.get("id")) or (0, len(row["text"]))
    return end - start


def add_set(ledger: Ledger, part: Part, rows: Iterable[SetRow], time: float) -> None:
    """Record the labels that the user gave for a set. A sentence that is given twice takes its commonest label."""
    ledger.before_change(None)
    ledger.changes += 1
    guideline = ledger.guideline
    answer = Answer(None, GIVEN, time, ledger.rounds, guideline, follows=ledger.guidelines[guideline])
    repeated: dict[str, Entry] = {}
    for row in rows:
        identity = sentence_id(row["text"])
        entry = ledger.parts[part].setdefault(identity, Entry(row["text"], row["domain"]))
        entry.answers.append(answer._replace(gaps=gaps_from_text(row["gaps"])))
        if len(entry.answers) > 1:
            repeated[identity] = entry
    for entry in repeated.values():
        latest = commonest(entry.answers)  # all have one voter, whose latest answer is the label
        entry.answers.remove(latest)
        entry.answers.append(latest)


def set_prices(ledger: Ledger, prices: Prices) -> None:
    """Set the prices of the batch that is recorded next. The first that are not zero also price all earlier work."""
    if any(prices) or ledger.first_prices:
        ledger.prices = prices
        ledger.first_prices = ledger.first_prices or prices


def order_sets(ledger: Ledger, batch: str, number: int, rows: Iterable[SetOrderRow]) -> None:
    """Issue sentences for the seed, validation and test sets, in a batch of this round."""
    for row in rows:
        identity = shown_id(row)
        ledger.before_change(identity)
        new_entry = Entry(row["text"], row["domain"], stretch=stretch_in(identity))
        entry = ledger.parts[row["part"]].setdefault(identity, new_entry)
        _send_out(ledger, identity, entry, _issue(ledger, batch, number, row))


def add_round(ledger: Ledger, number: int, rows: Iterable[RoundRow], checks: Iterable[BatchRow] = ()) -> None:
    """Record a round's draws, and issue those that need a label, with the round's check items."""
    ledger.rounds = number
    batch = BatchKind.ROUND.batch_name(number)
    for row in rows:
        identity = shown_id(row)
        ledger.before_change(identity)
        entry = ledger.bought.setdefault(identity, Entry(row["text"], row["domain"], stretch=stretch_in(identity)))
        claimed = (row["claimed"][0], row["claimed"][1]) if "claimed" in row else None
        for arm in row["arms"]:
            entry.draws.append(Draw(arm, number, ledger.regime, claimed=claimed, continues="continues" in row))
        if row["issued"]:
            entry.reopened = len(entry.issues)
            _send_out(ledger, identity, entry, _issue(ledger, batch, number, row))
    for check in checks:
        identity = CHECK + shown_id(check)
        ledger.before_change(identity)
        entry = ledger.checks.setdefault(identity, Entry(check["text"], stretch=stretch_in(identity)))
        _send_out(ledger, identity, entry, _issue(ledger, batch, number, check))


def add_relabelling(ledger: Ledger, number: int, rows: Iterable[RelabelRow]) -> None:
    """Issue requests to relabel. Their answers will join the guideline's first revision that has not been undone."""
    revision = ledger.first_revision_of(ledger.guideline)
    batch = BatchKind.RELABEL.batch_name(number)
    for row in rows:
        identity = shown_id(row)
        ledger.before_change(identity)
        entry = Entry(row["text"], stretch=stretch_in(identity) if row.get("stretch") else None)
        ledger.relabels[identity] = entry
        issue = _issue(ledger, batch, number, row)
        _send_out(ledger, identity, entry, replace(issue, revision=revision))


def offer_again(ledger: Ledger, batch: str, rows: Iterable[BatchRow]) -> None:
    """Send sentences that a retraction emptied to other people. Each stays in its round."""
    for row in rows:
        entry = _entry_to_change(ledger, shown_id(row))
        entry.issues.append(_issue(ledger, batch, entry.issues[-1].round, row))


def reassign(ledger: Ledger, rows: Iterable[MoveRow], time: float) -> None:
    """Give each taker the holder's place in the same issue, so that an answer from either of them fills it."""
    for row in rows:
        issue = _entry_to_change(ledger, row["id"]).issues[-1]
        move = Move(voter_of(row["holder"]), ledger.voter(row["taker"]), time)
        others = (voter for voter in issue.annotators if voter != move.holder)
        issue.annotators = (*others, move.taker)
        issue.moves += (move,)


def _entry_to_change(ledger: Ledger, identity: str) -> Entry:
    """Return an entry that has been issued, after telling the ledger's watchers that it is about to change."""
    ledger.before_change(identity)
    entry = ledger.issued(identity)
    assert entry is not None
    return entry


def _issue(ledger: Ledger, batch: str, number: int, row: BatchRow) -> Issue:
    guideline = ledger.guideline
    stretch = row.get("stretch")
    return Issue(
        batch=batch,
        round=number,
        suggestion=gaps_from_text(row["suggestion"]),
        guideline=guideline,
        follows=ledger.guidelines[guideline],
        annotators=tuple(map(ledger.voter, row.get("annotators", ()))),
        stretch=(stretch[0], stretch[1]) if stretch else None,
        prices=ledger.prices,
        sureness=row.get("sureness"),
    )


def _send_out(ledger: Ledger, identity: str, entry: Entry, issue: Issue) -> None:
    """Issue the entry. Answers that were waiting for it become its own."""
    entry.issues.append(issue)
    if waiting := ledger.unissued.pop(identity.removeprefix(CHECK), None):
        for answer in waiting.answers:
            number = NO_ISSUE if answer.retracted else len(entry.issues) - 1  # so that the work is still to be done
            _add_to_issued(ledger, identity, entry, answer._replace(issue=number))


def add_delivery(ledger: Ledger, row: DeliveryRow) -> None:
    ledger.deliveries.append(row)
    ledger.rejected -= {(identity, voter) for identity, voter in row.get("mended", ())}
    ledger.rejected |= {(identity, voter) for identity, voter in row.get("rejected", ())}
    ledger.unmatched |= row.get("unmatched", {})


def add_answers(ledger: Ledger, rows: Iterable[AnswerRow], time: float) -> None:
    for row in rows:
        _add_answer(ledger, row, _answer_in(ledger, row, time))


def _answer_in(ledger: Ledger, row: AnswerRow, time: float) -> Answer:
    details: dict[str, Any] = {name: row.get(name) for name in DETAILS if name in row}
    if "replaces" in details:
        details["replaces"] = tuple(details["replaces"])  # JSON gives a list
    answer = Answer(
        gaps=gaps_from_text(row["gaps"]),
        voter=LEAD if kind_of(row["id"]) is RowKind.RULING else ledger.voter(row["voter"]),
        time=time,
        round=ledger.rounds,
        delivery=row.get("delivery"),
        issue=row.get("issue", 0),
        typed=gaps_from_text(row.get("typed")),
        withdraws=row.get("withdraws", False),
        **details,
    )
    return answer._replace(retracted=True) if ledger.retractions and ledger.is_retracted(answer) else answer


def _add_answer(ledger: Ledger, row: AnswerRow, answer: Answer) -> None:
    identity = row["id"]
    if row.get("signs"):
        _sign(ledger, identity, answer.voter)
        return
    ledger.brought[answer.delivery or 0] += 1
    if "text" in row:
        ledger.unissued.setdefault(identity, Entry(row["text"])).answers.append(answer)
    elif answer.voter == LEAD:
        _add_ruling(ledger, sentence_of(identity), answer)
    else:
        _add_to_issued(ledger, identity, _entry_to_change(ledger, identity), answer)


def _add_to_issued(ledger: Ledger, identity: str, entry: Entry, answer: Answer) -> None:
    """Add an answer under the guideline that it was asked for. A relabelling also joins the sentence's own entries."""
    issue = entry.issues[answer.issue]
    if issue.guideline or issue.follows != answer.follows:
        answer = answer._replace(
            guideline=issue.guideline, revision=issue.revision, follows=issue.follows, undone=issue.undone
        )
    takes_label_back = answer.withdraws and any(old.voter == answer.voter and old.gaps for old in entry.answers)
    entry.answers.append(answer)
    if answer.gaps is None and not takes_label_back:
        return
    if answer.counts and kind_of(identity) is not RowKind.CHECK:
        ledger.changes += 1
    if issue.revision:
        sentence = sentence_of(identity)
        ledger.before_change(sentence)
        for relabelled in ledger.entries(sentence):
            relabelled.answers.append(answer._replace(issue=NO_ISSUE))


def _add_ruling(ledger: Ledger, identity: str, ruling: Answer) -> None:
    """Add a ruling under the guideline of the votes that it settles, so that it is undone if they are."""
    ledger.before_change(identity)
    ledger.changes += 1
    for entry in ledger.entries(identity):
        label = entry.winner or ruling
        entry.answers.append(ruling._replace(guideline=label.guideline, revision=label.revision, follows=label.follows))


def _sign(ledger: Ledger, identity: str, voter: str) -> None:
    """Give a sentence's unsigned answers to their author."""
    ledger.before_change(None)
    for entry in filter(None, [ledger.issued(identity), *ledger.entries(sentence_of(identity))]):
        signed = (answer._replace(voter=voter) if answer.voter == UNSIGNED else answer for answer in entry.answers)
        entry.answers = [answer._replace(retracted=ledger.is_retracted(answer)) for answer in signed]
    if voter in ledger.retracted_voters:
        ledger.changes += 1


def cancel(ledger: Ledger, number: int, relabel: bool) -> None:
    """Stop waiting for the round with this number, or for the relabel batch with it."""
    ledger.before_change(None)
    cancelled = set()
    for identity, entry in ledger.all_issued():
        issue = entry.issues[-1]
        is_relabelling = issue.revision is not None
        if issue.round == number and is_relabelling == relabel:
            cancelled.add(identity)
            if entry.awaited or entry.state == "pending":
                issue.state = "released" if relabel else "cancelled"
    ledger.rejected = {(identity, voter) for identity, voter in ledger.rejected if identity not in cancelled}


def release(ledger: Ledger, ids: Iterable[str]) -> None:
    """Give up the arms' claims on these sentences, so that they may be drawn again."""
    for identity in ids:
        ledger.before_change(identity)
        entry = ledger.bought[identity]
        entry.issues[-1].state = "released"
        for draw in entry.draws:
            draw.released = True


def still_needed(ledger: Ledger, row: BatchRow) -> list[str]:
    """Return the people who must be sent a row that is about to be issued, given the answers that wait for it."""
    people = row.get("annotators") or [UNSIGNED]
    waiting = ledger.unissued.get(shown_id(row))
    answered = {answer.voter for answer in waiting.answers if answer.counts} if waiting else set()
    missing = [name for name in people if voter_of(name) not in answered]
    answers_wanted = max(len(people) - len(answered), 0)
    return missing[:answers_wanted]


def suggestion_for(row: BatchRow, cut: Sentence) -> str | None:
    """Return a model's cut as the row's suggestion, in which a stretch starts and ends with a whole word."""
    stretch = shown_stretch(row)
    suggestion = placed(cut.text, stretch, part_of(cut, stretch).gaps, (BREAK, BREAK))
    return gaps_to_text(suggestion.gaps)


def shown_stretch(row: BatchRow) -> Stretch:
    """Return the part of the row that annotators are asked about."""
    return row.get("stretch") or (0, len(row["text"]))
