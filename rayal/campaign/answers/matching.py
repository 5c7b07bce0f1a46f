"""Match a delivery's rows to the sentences that were issued, and decide what each row adds."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypedDict

from rayal.campaign.labels.entry import Entry
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.rows import AnswerRow, gaps_to_text
from rayal.formats.raw_text import raw_records
from rayal.formats.record import Record, RowError
from rayal.text.alignment import realign, without_spacing
from rayal.text.ids import sentence_id
from rayal.text.sentence import Sentence
from rayal.text.stretches import within

COUNTS = ("accepted", "unchanged", "skipped", "rejected", "unanswered")
_ONLY_BREAKS = "Change nothing but the breaks"


class Reject(TypedDict):
    """A row that could not be taken in, as the rejects file shows it."""

    file: str
    line: int
    reason: str
    remedy: str
    id: str | None
    text: str | None
    answer: str | None


@dataclass
class Matching:
    """One delivery's rows, matched against the ledger."""

    ledger: Ledger
    annotator: str | None
    stated: bool
    """The user named the format, and so vouches for answers that look unsegmented."""
    is_repeat: bool
    """These very bytes were read before, so they cannot be anyone's change of mind."""
    counts: Counter[str] = field(default_factory=lambda: Counter(dict.fromkeys(COUNTS, 0)))
    answers: list[AnswerRow] = field(default_factory=list)
    rejects: list[Reject] = field(default_factory=list)

    def add_file(self, name: str, records: list[Record]) -> None:
        answered = [(record, record.labels) for record in records if record.labels]
        suspects = set() if self.stated else set(raw_records(answered))
        latest: dict[tuple[str, str, bool], bytes | None] = {}
        for record in records:
            try:
                if found := self._read(record, suspects):
                    named = record.annotator or self.annotator
                    key = (found[0], named or f"file {name.rsplit('/', 1)[-1]}", bool(named))
                    if not named and latest.get(key, found[1]) != found[1]:  # two answers in one file are two votes
                        key = (key[0], f"{key[1]}, line {record.line}", False)
                    self.counts["unchanged"] += key in latest
                    latest[key] = found[1]
                else:
                    self.counts["unanswered"] += 1
            except RowError as problem:
                shown = record.labels or record.suggestion
                self.counts["rejected"] += 1
                self.rejects.append(
                    {
                        "file": name,
                        "line": record.line,
                        "reason": problem.cause,
                        "remedy": problem.remedy,
                        "id": record.id,
                        "text": record.text,
                        "answer": "|".join(shown.tokens) if shown else None,
                    }
                )
        for (identity, voter, is_named), gaps in latest.items():
            if self._is_news(self._asked[identity], gaps, voter, is_named):
                self.counts["skipped" if gaps is None else "accepted"] += 1
                self.answers.append({"id": identity, "gaps": gaps_to_text(gaps), "voter": voter})
            else:
                self.counts["unchanged"] += 1

    def _read(self, record: Record, suspects: set[Record]) -> tuple[str, bytes | None] | None:
        """The row's sentence and its gaps (None for a skip), or None if the row has no answer."""
        if record.problem:
            raise record.problem
        identity, entry = self._find(record)
        if entry is None:
            if record.labels or record.mark:
                raise RowError(
                    "the campaign did not issue this sentence", f"{_ONLY_BREAKS}; `revise` corrects the seed"
                )
            return None
        if record.mark == "skip":
            return identity, None
        if record.text is not None and without_spacing(record.text) != without_spacing(entry.text):
            if without_spacing(record.text.replace("|", "")) == without_spacing(entry.text.replace("|", "")):
                raise RowError("the breaks were typed into the `text` column", "Put them in `segmented`")
            raise RowError("the text was changed", _ONLY_BREAKS)
        if record.labels:
            if (labels := _on_entry(record.labels, entry)) is None:
                raise RowError("the text was changed: the tokens do not add up to it", _ONLY_BREAKS)
            if record in suspects:
                raise RowError(
                    "the answer has no break in it, or too few",
                    "Segment it, or if it is right ingest it with --label-format",
                )
            is_untouched = record.prefilled and entry.issue and labels.gaps == entry.issue.suggestion
            return None if is_untouched else (identity, labels.gaps)

        suggested = entry.issue.suggestion if entry.issue else None
        if record.suggestion and not self._was_suggested(record.suggestion, entry):
            remedy = "Put the answer in `segmented`; in pipe text, delete the leading ? to confirm a line"
            raise RowError("the `suggestion` was edited, and a suggestion is not an answer", remedy)
        if record.mark == "ok":
            if suggested is None:
                raise RowError("it says `ok`, but there was no suggestion", "Write the segmented text")
            return identity, suggested
        return None

    def _was_suggested(self, shown: Sentence, entry: Entry) -> bool:
        aligned = _on_entry(shown, entry)
        suggested = entry.issue.suggestion if entry.issue else None
        return aligned is not None and aligned.gaps == (suggested or bytes(len(aligned.gaps)))

    def _find(self, record: Record) -> tuple[str, Entry | None]:
        bought = self._asked
        if record.id and (identity := record.id.lower()) in bought:
            return identity, bought[identity]
        shown = record.labels or record.suggestion
        text = record.text or (shown.text if shown else "")
        if (again := self._relabels.get(without_spacing(text))) and self._answers_relabelling(record, again):
            return again, bought[again]
        if (identity := sentence_id(text)) not in bought:
            near = self._by_letters.get(without_spacing(text), [])
            near = [one for one in near if bought[one].state == "pending"] if len(near) > 1 else near
            identity = near[0] if len(near) == 1 else identity
        return identity, bought.get(identity)

    def _answers_relabelling(self, record: Record, request: str) -> bool:
        """With no id, a label that the sentence had before may just be an old file again, and confirms nothing."""
        asked = self.ledger.relabels[request]
        labels = record.labels and realign(record.labels, asked.text)
        old = (
            a
            for entry in self.ledger.entries(request.partition("-")[2])
            for a in entry.answers
            if a not in asked.answers
        )
        return labels is not None and all(answer.gaps != labels.gaps for answer in old)

    @cached_property
    def _asked(self) -> dict[str, Entry]:
        return self.ledger.bought | self.ledger.relabels

    @cached_property
    def _relabels(self) -> dict[str, str]:
        """The latest request to relabel each text."""
        return {without_spacing(entry.text): identity for identity, entry in self.ledger.relabels.items()}

    @cached_property
    def _by_letters(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for identity, entry in self.ledger.bought.items():
            index[without_spacing(entry.text)].append(identity)
        return index

    def _is_news(self, entry: Entry, gaps: bytes | None, voter: str, is_named: bool) -> bool:
        """An unsigned answer that the sentence already has is a copy of a file, and not a second opinion."""
        own = [answer.gaps for answer in entry.answers if answer.voter == voter]
        if own and not self.is_repeat:
            return own[-1] != gaps
        return gaps not in (own if is_named else [answer.gaps for answer in entry.answers])


def _on_entry(labels: Sentence, entry: Entry) -> Sentence | None:
    """Labels of the whole sentence, or of the stretch that was asked for."""
    stretch = entry.issue.stretch if entry.issue else None
    return realign(labels, entry.text) or (stretch and within(entry.text, stretch, labels))
