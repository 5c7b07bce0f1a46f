"""Match a delivery's rows to the sentences that were issued, and read what each row says about its sentence."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from rayal.campaign.labels.answer import voter_of
from rayal.campaign.labels.entry import Entry
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.rows import CHECK, RULING, issue_parts, sentence_of
from rayal.campaign.labels.ties import is_offer
from rayal.errors import RowError
from rayal.formats.format import Record
from rayal.formats.tables.rejects import BREAKS_IN_TEXT, EDITED_SUGGESTION, TEXT_CHANGED
from rayal.formats.text.pipe import from_pipe
from rayal.text.alignment import letters_of, realign, without_spacing
from rayal.text.ids import sentence_id
from rayal.text.sentence import BREAK, UNKNOWN, Sentence
from rayal.text.stretches import ID, part_of, row_of, stretch_id, usual_edge, within

_ONLY_BREAKS = "Change nothing but the breaks"
_OUR_ID = re.compile(rf"(r\d+-)?{ID}")


@dataclass(frozen=True)
class Match:
    """The sentence that a row is about."""

    identity: str
    """Its id, after the prefix of a check, a ruling or a request to relabel."""
    entry: Entry

    @property
    def is_ruling(self) -> bool:
        return self.identity.startswith(RULING)

    @property
    def is_unissued(self) -> bool:
        return not self.entry.issues and not self.is_ruling


@dataclass
class Matcher:
    """Finds rows' sentences in a ledger. Its indexes hold while answers are added, but not across a new batch."""

    ledger: Ledger

    def find(self, record: Record, name: str | None) -> Match | None:
        """By the row's id, or else by its text. `name` is whom the row is from."""
        ledger, stated = self.ledger, (record.id or "").lower()
        if stated.startswith(RULING) and (entries := ledger.entries(sentence_of(stated))):
            return Match(stated, entries[0])
        if not stated.startswith(CHECK) and (found := self._issued(stated, name, record.issue)):
            return found
        shown = record.labels or record.suggestion
        text = record.text or (shown.text if shown else "")
        is_ours = bool(_OUR_ID.fullmatch(stated)) and row_of(stated) == sentence_id(text)
        if is_ours and (stated != sentence_of(stated) or self._was_lost(stated, record)):
            return Match(stated, ledger.unissued.get(stated) or Entry(text))
        part = text[slice(*record.stretch)] if record.stretch else text
        for request in closest(part, self._relabels.get(letters_of(part), {})):
            if self._answers_relabelling(record, request):
                return Match(request, ledger.relabels[request])
        if found := self._issued(stretch_id(text, record.stretch), name) or self._issued(sentence_id(text), name):
            return found
        alike = closest(text, self._by_letters.get(letters_of(text), {}))
        if shown and not alike:  # the row's own text, with the answer to one of its stretches
            by_answer = closest(shown.text, self._by_letters.get(letters_of(shown.text), {}))
            alike = [one for one in by_answer if row_of(one) == sentence_id(text)]
        near = [match for one in alike if (match := self._issued(one, name))]
        near = [match for match in near if match.entry.awaited] if len(near) > 1 else near
        return near[0] if len(near) == 1 else None

    def not_found(self, record: Record) -> RowError:
        """Why a row that `find` did not find is rejected."""
        text = record.text or (record.labels.text if record.labels else "")
        if sentence_id(text) in self._in_stretches:
            remedy = "Give the row its stretch's `id`; `revise` takes a label of the whole sentence"
            return RowError("the campaign issued only stretches of this sentence", remedy)
        if self.ledger.entries(sentence_id(text)):
            return RowError("the campaign did not issue this sentence", "`revise` changes a label that you gave")
        remedy = f"{_ONLY_BREAKS}; `ingest --add` takes a sentence of your own"
        return RowError("the campaign did not issue this sentence", remedy)

    def _issued(self, identity: str, name: str | None, issue: str | None = None) -> Match | None:
        """A check item is shown under its sentence's own id, so it is told apart by its batch or by who sent it."""
        own, check = self.ledger.issued(identity), self.ledger.checks.get(CHECK + identity)
        if own and any(one.batch == issue_parts(issue)[0] for one in own.issues):
            return Match(identity, own)
        if check and not (own and any(answer.voter == voter_of(name) for answer in own.answers)):
            return Match(CHECK + identity, check)
        return Match(identity, own) if own else None

    def _was_lost(self, identity: str, record: Record) -> bool:
        """Whether a row with our id is from a batch that the log does not know, and not just an export of a set."""
        was_a_check = identity in self.ledger.parts["seed"] and bool(record.annotator and record.suggestion)
        return was_a_check or not (self.ledger.entries(identity) or identity in self._in_stretches)

    def _answers_relabelling(self, record: Record, request: str) -> bool:
        """With no id, a label that the sentence had before may just be an old file again, and confirms nothing."""
        entry = self.ledger.relabels[request]
        if not (labels := record.labels and aligned_to(entry, record.labels)):
            return False
        old = (a.as_typed for own in self.ledger.entries(sentence_of(request)) for a in own.answers if a.issue >= 0)
        inner = part_of(labels, entry.asked)
        return all(gaps is None or part_of(Sentence(entry.text, gaps), entry.asked) != inner for gaps in old)

    @cached_property
    def _in_stretches(self) -> set[str]:
        return set(self.ledger.stretches_by_row())

    @cached_property
    def _relabels(self) -> dict[str, dict[str, str]]:
        """The latest request to relabel each text."""
        requests = self.ledger.relabels.items()
        latest = {without_spacing(entry.text[slice(*entry.asked)]): identity for identity, entry in requests}
        return by_letters((identity, text) for text, identity in latest.items())

    @cached_property
    def _by_letters(self) -> dict[str, dict[str, str]]:
        issued = ((one, entry) for one, entry in self.ledger.all_issued() if one not in self.ledger.relabels)
        return by_letters((sentence_of(one), entry.text[slice(*entry.extent)]) for one, entry in issued)


def by_letters(texts: Iterable[tuple[str, str]]) -> dict[str, dict[str, str]]:
    """An index of ids and their texts, under what stays the same however an answer is typed."""
    index = defaultdict[str, dict[str, str]](dict)
    for identity, text in texts:
        index[letters_of(text)][identity] = text
    return index


def closest(typed: str, texts: Mapping[str, str]) -> list[str]:
    """The ids of the texts that differ from the typed one only in spacing, or else only by its unsure gaps too."""
    exact = [identity for identity, text in texts.items() if without_spacing(text) == without_spacing(typed)]
    return exact or [identity for identity, text in texts.items() if realign(Sentence.from_tokens([typed]), text)]


def labels_in(record: Record, match: Match) -> Sentence | None:
    """The row's labels on its sentence's own text, or None if it gives none. A skip gives none."""
    entry = match.entry
    if record.mark and record.typed and aligned_to(entry, spelt := from_pipe(record.typed)):
        record = replace(record, mark=None, labels=spelt)  # the sentence itself reads like `ok` or `skip`
    if record.mark == "skip":
        return None
    _check_text(record, match)
    may_be_untouched = record.prefilled and not record.suggestion
    if may_be_untouched and record.labels and is_offer(entry, _on_entry(record.labels, entry, UNKNOWN)):
        return None
    if match.is_ruling or match.is_unissued:  # the row's own suggestion is the only record of what was shown
        if record.mark == "ok" and not record.suggestion:
            raise RowError("it says `ok` but has no suggestion", "Write the segmented text")
        given = record.suggestion if record.mark == "ok" else record.labels
        return given and _on_entry(given, entry, UNKNOWN)
    suggested = [issue.suggestion for issue in entry.issues]
    if record.labels:
        labels = _with_old_edges(_on_entry(record.labels, entry, usual_edge(match.identity)), entry)
        return None if record.prefilled and labels.gaps in suggested else labels
    shown = suggested[-1]
    if record.suggestion:
        aligned = aligned_to(entry, record.suggestion)
        alike = [gaps for gaps in suggested if aligned and _is_as_shown(aligned, gaps, entry)]
        if not alike:
            remedy = "Put the answer in `segmented`; in pipe text, delete the leading ? to confirm a line"
            raise RowError(EDITED_SUGGESTION, remedy)
        shown = next((gaps for gaps in alike if gaps is not None), None)
    if record.mark != "ok":
        return None
    if shown is None:
        raise RowError("it says `ok`, but there was no suggestion", "Write the segmented text")
    return Sentence(entry.text, shown)


def _with_old_edges(labels: Sentence, entry: Entry) -> Sentence:
    """A request to relabel does not show which edges were said to cut a word, so an unmarked edge stays as it was."""
    issue, gaps = entry.issues[-1], bytearray(labels.gaps)
    if issue.revision and issue.stretch and issue.suggestion:
        for at in (issue.stretch[0] - 1, issue.stretch[1] - 1):
            if 0 <= at < len(gaps) and gaps[at] == BREAK:
                gaps[at] = issue.suggestion[at]
    return Sentence(labels.text, bytes(gaps))


def _is_as_shown(labels: Sentence, suggestion: bytes | None, entry: Entry) -> bool:
    """A row with no suggestion is shown uncut."""
    shown = Sentence(entry.text, suggestion or bytes(len(labels.gaps)))
    return part_of(labels, entry.asked) == part_of(shown, entry.asked) or labels == shown


def _check_text(record: Record, match: Match) -> None:
    """A line of pipe text has just the stretch for its text."""
    text = match.entry.text
    if record.text is None or without_spacing(record.text) == without_spacing(text):
        return
    if match.entry.issue and match.entry.issue.stretch and aligned_to(match.entry, Sentence.from_tokens([record.text])):
        return
    if without_spacing(record.text.replace("|", "")) == without_spacing(text.replace("|", "")):
        raise RowError(BREAKS_IN_TEXT, "Put them in `segmented`")
    raise RowError(TEXT_CHANGED, _ONLY_BREAKS)


def _on_entry(labels: Sentence, entry: Entry, edge: int) -> Sentence:
    if aligned := aligned_to(entry, labels, edge):
        return aligned
    raise RowError("the text was changed: the tokens do not add up to it", _ONLY_BREAKS)


def aligned_to(entry: Entry, labels: Sentence, edge: int = UNKNOWN) -> Sentence | None:
    """Labels of the whole sentence, or of a stretch that was asked for."""
    stretches = (issue.stretch for issue in reversed(entry.issues) if issue.stretch)
    fitting = (within(entry.text, stretch, labels, edge) for stretch in stretches)
    return realign(labels, entry.text) or next(filter(None, fitting), None)
