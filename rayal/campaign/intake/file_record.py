"""Add one file's replies to the ledger."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import cast

from rayal.campaign.intake import outcomes
from rayal.campaign.intake.outcomes import Outcome
from rayal.campaign.intake.placement import HeldReply, Place, PlacedReply
from rayal.campaign.intake.replies import Reply, details_of
from rayal.campaign.intake.space_habit import Spacing, with_joins_in_doubt
from rayal.campaign.intake.succession import Verdict, Version, earlier_answers, verdict
from rayal.campaign.labels import updates
from rayal.campaign.labels.answer import LEAD, UNSIGNED
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.rows import AnswerRow, gaps_to_text
from rayal.campaign.labels.ties import ruled, with_tied_edges
from rayal.campaign.labels.votes import agreed
from rayal.errors import RowError
from rayal.formats.tables import rejects
from rayal.text.sentence import Sentence

_CONFLICT = RowError(rejects.CONFLICT, "Send the row back if it is the one to keep")


@dataclass
class FileRecord:
    """The rows that one delivery adds to the ledger, and how its replies are counted."""

    ledger: Ledger
    version: Version
    time: float
    usual_spacing: Callable[[], Spacing]
    """Gives how the campaign's labels cut spaces. That reads them all, so it is asked only when it matters."""
    rows: list[AnswerRow] = field(default_factory=list)
    counts: Counter[Outcome] = field(default_factory=Counter)
    notes: Counter[str] = field(default_factory=Counter)

    def add(self, placed: Sequence[PlacedReply]) -> list[HeldReply]:
        """Add the replies of a file, or of one member of an archive. Return those that the lead must decide on."""
        replies = _once_each(placed)
        self.count(Outcome.UNCHANGED, rows=len(placed) - len(replies))
        lax_voters = self._lax_with_spaces(replies)
        voters_with_news: set[str] = set()
        repeats: list[PlacedReply] = []
        conflicts: list[HeldReply] = []
        for returned, place in replies:
            reply = self._as_ruled(returned) if place.voter == LEAD else returned
            match verdict(reply, place, self.version):
                case Verdict.NEW:
                    self._add_new(reply, place, place.voter in lax_voters)
                    voters_with_news.add(place.voter)
                case Verdict.REPEAT:
                    self.count(Outcome.UNCHANGED)
                    repeats.append(PlacedReply(reply, place))
                case Verdict.OLD:
                    self.count(
                        Outcome.UNCHANGED, outcomes.of_old(self.ledger, earlier_answers(reply, place), reply.gaps)
                    )
                case Verdict.LATE:
                    later = outcomes.source(self.ledger, earlier_answers(reply, place)[-1])
                    self.count(Outcome.OUTRANKED, f"are outranked by {later}, which came later")
                case Verdict.CONFLICT:
                    conflicts.append(HeldReply(reply, _CONFLICT))
        if not self.version.original:
            self._add_repeats(repeats, voters_with_news - {LEAD})
        return conflicts

    def sign(self, replies: Iterable[Reply], name: str) -> None:
        """Name the author of unsigned answers. That moves their votes, and adds none."""
        for reply in replies:
            self.count(Outcome.UNCHANGED)
            if not reply.match.is_unissued:
                self._record(AnswerRow(id=reply.match.identity, gaps=None, voter=name, signs=True))

    def count(self, outcome: Outcome, note: str | None = None, rows: int = 1) -> None:
        self.counts[outcome] += rows
        if note:
            self.notes[note] += rows

    def _as_ruled(self, reply: Reply) -> Reply:
        """Return the ruling as it applies today, which is only at the gaps that the lead changed in its row."""
        if reply.gaps is None:
            return reply
        entry = reply.match.entry
        return replace(reply, gaps=ruled([entry], with_tied_edges(entry, reply.gaps), reply.record.was or ""))

    def _lax_with_spaces(self, replies: Sequence[PlacedReply]) -> set[str]:
        """Return the voters who leave out the pipes beside spaces."""
        typed = defaultdict(list)
        for reply, place in replies:
            if reply.was_typed and reply.gaps is not None and place.voter != LEAD:
                typed[place.voter].append(Sentence(reply.match.entry.text, reply.gaps))
        joiners = (voter for voter, labels in typed.items() if Spacing.of(labels).joins())
        return {voter for voter in joiners if self.usual_spacing().are_broken_by(typed[voter])}

    def _add_new(self, reply: Reply, place: Place, is_lax: bool) -> None:
        row = self._row(reply, place)
        if is_lax and reply.was_typed and reply.gaps is not None:
            in_doubt = with_joins_in_doubt(Sentence(reply.match.entry.text, reply.gaps)).gaps
            if in_doubt != reply.gaps:
                row["typed"] = row["gaps"]
                row["gaps"] = gaps_to_text(in_doubt)
                self.notes[outcomes.UNSPACED] += 1
        replaces_unsigned = place.voter == UNSIGNED and _replaces_a_sheet_label(reply, place)
        self._record(row)
        outcome, note = outcomes.of_new(self.ledger, reply.match)
        self.count(outcome, note)
        if replaces_unsigned and outcome is Outcome.ACCEPTED:
            self.notes[outcomes.REPLACES_UNSIGNED] += 1

    def _add_repeats(self, repeats: Sequence[PlacedReply], voters: set[str]) -> None:
        """Record what these voters repeat, as coming from this file too.

        They have news in it, so it is a final sheet, and the retraction of its draft must take nothing from it.
        """
        for reply, place in repeats:
            if place.voter not in voters or reply.match.entry.is_pinned:
                continue
            repeated = next(old for old in reversed(earlier_answers(reply, place)) if old.as_typed == reply.gaps)
            row = self._row(replace(reply, details=details_of(repeated)), place)
            row["gaps"] = gaps_to_text(repeated.gaps)
            row["typed"] = gaps_to_text(repeated.typed)
            if reply.record.seconds is not None:
                row["seconds"] = reply.record.seconds
            self._record(row)

    def _row(self, reply: Reply, place: Place) -> AnswerRow:
        """Return the reply as it is stored. Keys with nothing to say are left out, to keep the blobs small."""
        match = reply.match
        delivery = self.version.original or len(self.ledger.deliveries) + 1
        row = AnswerRow(id=match.identity, gaps=gaps_to_text(reply.gaps), voter=place.name, delivery=delivery)
        if place.issue:
            row["issue"] = place.issue
        if reply.gaps is None:
            row["withdraws"] = True
        if match.is_unissued:
            row["text"] = match.entry.text
        return cast(AnswerRow, {**row, **reply.details})

    def _record(self, row: AnswerRow) -> None:
        self.rows.append(row)
        updates.add_answers(self.ledger, [row], self.time)


def _replaces_a_sheet_label(reply: Reply, place: Place) -> bool:
    labels = (answer for answer in earlier_answers(reply, place) if answer.counts and answer.gaps)
    return not reply.answered_at and any(label.as_typed != reply.gaps for label in labels)


def _once_each(placed: Sequence[PlacedReply]) -> list[PlacedReply]:
    """Return one of a sheet's replies for each person and issue, and then all of the page's, in their order."""
    from_sheet: dict[tuple[str, str, int], PlacedReply] = {}
    from_page = []
    for current in placed:
        if current.reply.answered_at:
            from_page.append(current)
            continue
        key = (current.reply.match.identity, current.place.voter, current.place.issue)
        from_sheet[key] = _preferred(from_sheet[key], current) if key in from_sheet else current
    from_page.sort(key=lambda current: current.reply.answered_at or 0)
    return [*from_sheet.values(), *from_page]


def _preferred(first: PlacedReply, second: PlacedReply) -> PlacedReply:
    """Choose between two rows of one sheet: a label before a skip, then a new answer before an old, then the later.

    Two new unsigned labels may be from two people, so the gaps at which they differ become unknown.
    """
    if _worth(first) > _worth(second):
        return first
    if first.reply.gaps and second.reply.gaps and second.place.voter == UNSIGNED and _is_new(first):
        return second._replace(reply=replace(second.reply, gaps=agreed(first.reply.gaps, second.reply.gaps)))
    return second


def _worth(placed: PlacedReply) -> tuple[bool, bool]:
    is_label = placed.reply.gaps is not None
    return is_label, _is_new(placed)


def _is_new(placed: PlacedReply) -> bool:
    return all(answer.as_typed != placed.reply.gaps for answer in earlier_answers(*placed))
