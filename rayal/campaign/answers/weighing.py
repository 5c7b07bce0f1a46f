"""Decide what each reply of a delivery adds to the ledger, and say why one does not count."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from rayal.campaign.answers.authorship import Origin
from rayal.campaign.answers.habits import Habits
from rayal.campaign.answers.replies import Reply
from rayal.campaign.labels import recording
from rayal.campaign.labels.answer import LEAD, UNSIGNED, Answer
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.rows import CHECK, AnswerRow, gaps_to_text, sentence_of
from rayal.campaign.labels.votes import votes_of
from rayal.text.sentence import UNKNOWN, Sentence

_REPAIRED = "left out the pipes around spaces, which the seed set never does, so those were put in"
_HELD = "left out the pipes around spaces, so those gaps are unknown until the lead settles them: see `rayal disputes`"
_UNSETTLED = "left a gap tied or unsure, which is not trained on until the lead settles it: see `rayal disputes`"
_UNISSUED = "came from a batch that this campaign has no record of, and will be used if a round draws them"


@dataclass
class Weighing:
    """One delivery's replies, as they are added to the ledger one by one."""

    ledger: Ledger
    origin: Origin
    number: int
    """The delivery that its answers date from."""
    file_name: str
    is_swept: bool
    """Whether the file was found in the inbox, and not named by the user."""
    time: float
    habits: Callable[[], Habits]
    replies: Sequence[Reply]
    rows: list[AnswerRow] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    notes: Counter[str] = field(default_factory=Counter)
    """What the user should know, each as the end of a sentence that starts with a number of answers."""

    def add_all(self) -> None:
        replies = _once_each(self.replies, self.origin.author)
        self.counts["unchanged"] += len(self.replies) - len(replies)
        typed = defaultdict(list)
        for reply in replies:
            if reply.was_typed and reply.gaps is not None and not reply.match.is_ruling:
                typed[reply.voter(self.origin.author)].append(Sentence(reply.match.entry.text, reply.gaps))
        lax = {voter for voter, own in typed.items() if Habits.of(own).joins() and self.habits().are_broken_by(own)}
        for reply in replies:
            self.counts[self._weigh(reply, reply.voter(self.origin.author) in lax)] += 1

    def _weigh(self, reply: Reply, breaks_habits: bool) -> str:
        entry, voter = reply.match.entry, reply.voter(self.origin.author)
        own = [answer for answer in entry.answers if answer.voter == voter]
        if self.origin.signs and not reply.signature:
            return self._sign(reply, own)
        same, issue = [answer for answer in own if answer.as_typed == reply.gaps], self._issue(reply, voter)
        if reply.answered_at and not self.origin.is_spent:  # the page's clock says which answer is the person's last
            if any((answer.answered_at or 0) >= reply.answered_at for answer in own):
                return "unchanged"
        elif same and not self._is_new_work(reply, own, same, issue):
            self._note_if_replaced(own, same)
            return "unchanged"
        if not same and (self.origin.is_spent or self._is_known(reply, own)):
            return "unchanged"
        if not same and (later := self._outranked_by(reply, voter)):
            why = "since they have no break" if reply.looks_raw else "which came later"
            self.notes[f"are outranked by {self._source(later)}, {why}"] += 1
            return "outranked"
        self._add(reply, issue, breaks_habits)
        return self._outcome(reply)

    def _sign(self, reply: Reply, own: list[Answer]) -> str:
        """Naming the author of unsigned answers moves their vote, and adds none."""
        answers = reply.match.entry.answers
        if not own and any(answer.voter == UNSIGNED for answer in answers) and not reply.match.is_unissued:
            self._record(AnswerRow(id=reply.match.identity, gaps=None, voter=self.origin.author, signs=True))
        return "unchanged"

    def _is_new_work(self, reply: Reply, own: list[Answer], same: list[Answer], issue: int) -> bool:
        """Whether an answer that this voter has given before is now meant again."""
        if self.origin.replaces:
            latest = next((answer for answer in reversed(own) if answer.counts), same[-1])
            is_back = latest not in same and latest.delivery in self.origin.replaces and any(one.counts for one in same)
            self.notes["went back to an earlier version of this file, which replaced the later one"] += is_back
            return is_back
        if reply.comment and same[-1] is own[-1] and all(answer.comment != reply.comment for answer in own):
            return same[-1].counts and same[-1].ballot is None
        is_asked_again = not self.origin.copy_of and all(answer.issue != issue for answer in own)
        return is_asked_again and not any(answer.delivery in self.origin.contained for answer in same)

    def _is_known(self, reply: Reply, own: list[Answer]) -> bool:
        """Whether this file was read before in another way, or is an unsigned copy of somebody's answer."""
        entry = reply.match.entry
        if any(answer.delivery == self.number for answer in (own if reply.signature else entry.answers)):
            return True
        is_unsigned = not own and reply.voter(self.origin.author) == UNSIGNED and not entry.awaited
        return is_unsigned and any(answer.delivery and answer.as_typed == reply.gaps for answer in entry.answers)

    def _outranked_by(self, reply: Reply, voter: str) -> Answer | None:
        """A file that is read again is as old as when it first came, so it corrects nothing that came after it.

        An answer with no break in it corrects nothing at all, unless the user has named its file.
        """
        for answer in reversed(reply.match.entry.answers):
            is_later = self.origin.copy_of and (answer.delivery or 0) > self.number
            is_rival = reply.looks_raw or answer.voter == voter or UNSIGNED in (answer.voter, voter)
            is_better = reply.looks_raw and self.is_swept and answer.gaps != reply.gaps
            if answer.counts and answer.gaps is not None and answer.delivery and (is_better or (is_later and is_rival)):
                return answer
        return None

    def _issue(self, reply: Reply, voter: str) -> int:
        """Which issue of the sentence the reply answers. A file's name and its other rows say which batch it is."""
        entry = reply.match.entry
        if len(entry.issues) < 2:
            return 0

        def likelihood(number: int) -> tuple[bool, bool, bool, int]:
            issue, answered = entry.issues[number], entry.answered_by(number)
            is_open = not answered and number == len(entry.issues) - 1
            return voter in issue.annotators, issue.batch in self._batches, is_open or voter in answered, number

        numbers = range(len(entry.issues))
        if voter in self.ledger.retracted_voters:  # their work must not pass for that of whoever has it now
            return next((n for n in numbers if voter in (*entry.answered_by(n), *entry.issues[n].annotators)), 0)
        return max(numbers, key=likelihood)

    @cached_property
    def _batches(self) -> set[str]:
        issues = [reply.match.entry.issues for reply in self.replies]
        named = {issue.batch for own in issues for issue in own if issue.batch in self.file_name.rsplit("/", 1)[-1]}
        return named | {own[0].batch for own in issues if len(own) == 1}

    def _add(self, reply: Reply, issue: int, breaks_habits: bool) -> None:
        match, gaps = reply.match, reply.gaps
        row = AnswerRow(id=match.identity, gaps=None, voter=reply.name(self.origin.author), delivery=self.number)
        if breaks_habits and reply.was_typed and gaps is not None:
            gaps = self.habits().applied(Sentence(match.entry.text, gaps)).gaps
        if gaps and reply.gaps and gaps != reply.gaps:
            row["typed"] = gaps_to_text(reply.gaps)
            self.notes[_HELD if gaps.count(UNKNOWN) > reply.gaps.count(UNKNOWN) else _REPAIRED] += 1
        if issue:
            row["issue"] = issue
        if reply.comment:
            row["comment"] = reply.comment
        if reply.seconds is not None:
            row["seconds"] = reply.seconds
        if reply.answered_at:
            row["answered_at"] = reply.answered_at
        if match.is_unissued:
            row["text"] = match.entry.text
        self._record(row | {"gaps": gaps_to_text(gaps)})

    def _record(self, row: AnswerRow) -> None:
        self.rows.append(row)
        recording.add_answers(self.ledger, [row], self.time)

    def _outcome(self, reply: Reply) -> str:
        """What became of the answer that has just been added."""
        match = reply.match
        if match.is_unissued:
            self.notes[_UNISSUED] += 1
            return "unissued"
        answer = match.entry.answers[-1]
        if not answer.counts:
            self.notes[f"do not count, because {self._set_aside(answer)}"] += 1
            return "outranked"
        if answer.gaps is None or match.identity.startswith(CHECK):
            return "skipped" if answer.gaps is None else "accepted"
        entry = self.ledger.entries(sentence_of(match.identity))[0]
        label, (votes, ruling) = entry.winner or answer, votes_of(entry.answers)
        if label.gaps != answer.gaps and (label.guideline > answer.guideline or (ruling and answer.voter != LEAD)):
            self.notes[f"are outranked by {self._source(label)}. `rayal revise` with this file would apply them"] += 1
            return "outranked"
        if entry.unsettled(label):
            self.notes[_UNSETTLED] += answer.typed is None
        elif label.gaps != answer.gaps and len(votes) > 2:
            self.notes["count as votes, but are outvoted at some gap"] += 1
        return "accepted"

    def _note_if_replaced(self, own: list[Answer], same: list[Answer]) -> None:
        if not (last := next((answer for answer in reversed(same) if answer.counts), None)):
            self.notes[f"do not count, because {self._set_aside(same[-1])}"] += 1
        elif later := [one for one in own[own.index(last) + 1 :] if one.counts and one.gaps and one.delivery]:
            remedy = " and ".join(dict.fromkeys(f"`rayal retract --delivery {one.delivery}`" for one in later))
            way_back = f"To go back to them, and take out all that came in the later files, run {remedy}"
            self.notes[f"were replaced by {self._source(later[-1])}. {way_back}"] += 1

    def _set_aside(self, answer: Answer) -> str:
        if answer.retracted:
            return "their annotator or delivery was retracted. `rayal undo` takes a retraction back"
        return f"guideline {answer.follows} was undone. They will if it is revised again"

    def _source(self, answer: Answer) -> str:
        if answer.delivery:
            return f"delivery {answer.delivery} ({self.ledger.deliveries[answer.delivery - 1]['name']})"
        return f"revision {answer.revision} (guideline {answer.follows})"


def _once_each(replies: Sequence[Reply], author: str) -> list[Reply]:
    """A person's last reply to each sentence, a new one before any that they gave already, and a label before a skip.

    Replies from the annotator's page go by their times. Where two other new unsigned ones differ, the gap is unknown.
    """

    def worth(reply: Reply) -> tuple[int, bool, bool]:
        said = (answer.as_typed for answer in reply.match.entry.answers if answer.voter == reply.voter(author))
        return reply.answered_at or 0, reply.gaps is not None, reply.gaps not in said

    found: dict[tuple[str, str], Reply] = {}
    for reply in replies:
        before = found.get(key := (reply.match.identity, reply.voter(author)))
        if before and worth(before) > worth(reply):
            continue
        if before and before.gaps and reply.gaps and key[1] == UNSIGNED and worth(before) == (0, True, True):
            agreed = (a if a == b else UNKNOWN for a, b in zip(before.gaps, reply.gaps, strict=True))
            reply = replace(reply, gaps=bytes(agreed))
        found[key] = reply
    return list(found.values())
