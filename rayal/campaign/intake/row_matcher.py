"""Match a delivery's rows to the sentences that were issued, and read what each row says about its sentence."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from rayal.campaign.labels.answer import NO_ISSUE, voter_of
from rayal.campaign.labels.entry import Entry, edge_gaps
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.rows import CHECK, RowKind, issue_parts, kind_of, sentence_of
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
    def kind(self) -> RowKind:
        return kind_of(self.identity)

    @property
    def is_ruling(self) -> bool:
        return self.kind is RowKind.RULING

    @property
    def is_unissued(self) -> bool:
        """Whether the row is from a batch that the log has no record of."""
        return not self.entry.issues and not self.is_ruling


@dataclass
class Matcher:
    """Finds rows' sentences in a ledger. Its indexes hold while answers are added, but not across a new batch."""

    ledger: Ledger

    def find(self, record: Record, name: str | None) -> Match | None:
        """Return the row's sentence, by its id or else by its text. `name` is whom the row is from, if known."""
        stated_id = (record.id or "").lower()
        if match := self._by_id(stated_id, record, name):
            return match
        cut = record.labels or record.suggestion
        text = record.text or (cut.text if cut else "")
        return (
            self._from_lost_batch(stated_id, text, record)
            or self._relabel_request(text, record)
            or self._issued(stretch_id(text, record.stretch), name)
            or self._issued(sentence_id(text), name)
            or self._by_near_text(text, cut, name)
        )

    def _by_id(self, stated_id: str, record: Record, name: str | None) -> Match | None:
        match kind_of(stated_id):
            case RowKind.RULING:
                entries = self.ledger.entries(sentence_of(stated_id))
                return Match(stated_id, entries[0]) if entries else None
            case RowKind.CHECK:  # no row is sent out under such an id
                return None
        return self._issued(stated_id, name, record.issue)

    def _from_lost_batch(self, stated_id: str, text: str, record: Record) -> Match | None:
        """Match a row that has one of our ids, but is from a batch that the log lacks, as after restoring a backup."""
        if not (_OUR_ID.fullmatch(stated_id) and row_of(stated_id) == sentence_id(text)):
            return None
        is_known = bool(self.ledger.entries(stated_id)) or stated_id in self._in_stretches
        was_a_check = stated_id in self.ledger.parts["seed"] and bool(record.annotator and record.suggestion)
        if is_known and not was_a_check:  # it is just from an export of a set
            return None
        return Match(stated_id, self.ledger.unissued.get(stated_id) or Entry(text))

    def _relabel_request(self, text: str, record: Record) -> Match | None:
        """Match a row with no id to a request to relabel its text."""
        asked = text[slice(*record.stretch)] if record.stretch else text
        for request in closest(asked, self._relabels.get(letters_of(asked), {})):
            if self._answers_relabelling(record, request):
                return Match(request, self.ledger.relabels[request])
        return None

    def _by_near_text(self, text: str, cut: Sentence | None, name: str | None) -> Match | None:
        """Match a row whose spacing has changed, if only one issued sentence fits, or only one that is still out."""
        identities = closest(text, self._by_letters.get(letters_of(text), {}))
        if cut and not identities:  # the text may be a whole row's, and the answer one of its stretches
            stretches = closest(cut.text, self._by_letters.get(letters_of(cut.text), {}))
            identities = [stretch for stretch in stretches if row_of(stretch) == sentence_id(text)]
        matches = [match for identity in identities if (match := self._issued(identity, name))]
        if len(matches) > 1:
            matches = [match for match in matches if match.entry.awaited]
        return matches[0] if len(matches) == 1 else None

    def not_found(self, record: Record) -> RowError:
        """Return the reason for rejecting a row that `find` did not find."""
        text = record.text or (record.labels.text if record.labels else "")
        if sentence_id(text) in self._in_stretches:
            remedy = "Give the row its stretch's `id`; `revise` takes a label of the whole sentence"
            return RowError("the campaign issued only stretches of this sentence", remedy)
        if self.ledger.entries(sentence_id(text)):
            return RowError("the campaign did not issue this sentence", "`revise` changes a label that you gave")
        remedy = f"{_ONLY_BREAKS}; `ingest --add` takes a sentence of your own"
        return RowError("the campaign did not issue this sentence", remedy)

    def _issued(self, identity: str, name: str | None, issue: str | None = None) -> Match | None:
        """Match the id of a sentence that was issued.

        A check item is shown under its sentence's own id. The row answers the check unless it names a batch that
        had the sentence itself, or is from someone who labelled the sentence.
        """
        sentence = self.ledger.issued(identity)
        check = self.ledger.checks.get(CHECK + identity)
        if not sentence:
            return Match(CHECK + identity, check) if check else None
        if not check:
            return Match(identity, sentence)
        batch, _ = issue_parts(issue)
        names_its_batch = any(sent.batch == batch for sent in sentence.issues)
        is_from_its_labeller = any(answer.voter == voter_of(name) for answer in sentence.answers)
        return Match(identity, sentence) if names_its_batch or is_from_its_labeller else Match(CHECK + identity, check)

    def _answers_relabelling(self, record: Record, request: str) -> bool:
        """Whether the row's label is new. One that the sentence had before may be from an old file, sent again."""
        entry = self.ledger.relabels[request]
        if not (labels := record.labels and aligned_to(entry, record.labels)):
            return False
        sentences = self.ledger.entries(sentence_of(request))
        old_answers = (answer for sentence in sentences for answer in sentence.answers if answer.issue != NO_ISSUE)
        old_labels = (Sentence(entry.text, answer.as_typed) for answer in old_answers if answer.as_typed is not None)
        return all(part_of(old, entry.asked) != part_of(labels, entry.asked) for old in old_labels)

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
        return by_letters(
            (sentence_of(identity), entry.text[slice(*entry.extent)])
            for identity, entry in self.ledger.all_issued()
            if identity not in self.ledger.relabels
        )


def by_letters(texts: Iterable[tuple[str, str]]) -> dict[str, dict[str, str]]:
    """Return an index of ids and their texts, under what stays the same however an answer is typed."""
    index = defaultdict[str, dict[str, str]](dict)
    for identity, text in texts:
        index[letters_of(text)][identity] = text
    return index


def closest(typed: str, texts: Mapping[str, str]) -> list[str]:
    """Return the ids of the texts that differ from the typed one only in spacing, or else also by unsure marks."""
    exact = [identity for identity, text in texts.items() if without_spacing(text) == without_spacing(typed)]
    return exact or [identity for identity, text in texts.items() if realign(Sentence.from_tokens([typed]), text)]


def labels_in(record: Record, match: Match) -> Sentence | None:
    """Return the row's labels on its sentence's own text, or None if it gives none. A skip gives none."""
    record = _with_mark_as_text(record, match.entry)
    if record.mark == "skip":
        return None
    _check_text(record, match)
    if _is_untouched_offer(record, match.entry):
        return None
    if match.is_ruling or match.is_unissued:
        return _labels_without_issue(record, match.entry)
    if record.labels:
        return _typed_labels(record.labels, record.prefilled, match)
    return _confirmed_suggestion(record, match.entry)


def _with_mark_as_text(record: Record, entry: Entry) -> Record:
    """Take `ok` or `skip` for the answer itself, where that is what the sentence says."""
    if record.mark and record.typed:
        spelt = from_pipe(record.typed)
        if aligned_to(entry, spelt):
            return replace(record, mark=None, labels=spelt)
    return record


def _is_untouched_offer(record: Record, entry: Entry) -> bool:
    """Whether a tool may have exported the suggestion for a dispute, which nobody had looked at."""
    if not (record.prefilled and record.labels) or record.suggestion:
        return False
    return is_offer(entry, _on_entry(record.labels, entry, UNKNOWN))


def _labels_without_issue(record: Record, entry: Entry) -> Sentence | None:
    """With no issue, the row's own suggestion is the only record of what was shown."""
    if record.mark == "ok" and not record.suggestion:
        raise RowError("it says `ok` but has no suggestion", "Write the segmented text")
    labels = record.suggestion if record.mark == "ok" else record.labels
    return labels and _on_entry(labels, entry, UNKNOWN)


def _typed_labels(typed: Sentence, is_prefilled: bool, match: Match) -> Sentence | None:
    entry = match.entry
    labels = _with_old_edges(_on_entry(typed, entry, usual_edge(match.identity)), entry)
    may_be_untouched = is_prefilled and any(labels.gaps == issue.suggestion for issue in entry.issues)
    return None if may_be_untouched else labels


def _confirmed_suggestion(record: Record, entry: Entry) -> Sentence | None:
    """Return the suggestion that was issued, if the row says `ok` to it."""
    suggestion = _issued_suggestion(record.suggestion, entry) if record.suggestion else entry.issues[-1].suggestion
    if record.mark != "ok":
        return None
    if suggestion is None:
        raise RowError("it says `ok`, but there was no suggestion", "Write the segmented text")
    return Sentence(entry.text, suggestion)


def _issued_suggestion(returned: Sentence, entry: Entry) -> bytes | None:
    """Return the suggestion of the issue that a row's `suggestion` is from. Refuse one that has been edited."""
    aligned = aligned_to(entry, returned)
    fitting = [issue.suggestion for issue in entry.issues if aligned and _is_as_shown(aligned, issue.suggestion, entry)]
    if not fitting:
        remedy = "Put the answer in `segmented`; in pipe text, delete the leading ? to confirm a line"
        raise RowError(EDITED_SUGGESTION, remedy)
    return next((gaps for gaps in fitting if gaps is not None), None)


def _with_old_edges(labels: Sentence, entry: Entry) -> Sentence:
    """Give a relabelled stretch's unmarked edges their old labels. The request did not show which ones cut a word."""
    issue = entry.issues[-1]
    if not (issue.revision and issue.stretch and issue.suggestion):
        return labels
    gaps = bytearray(labels.gaps)
    for edge in edge_gaps(issue.stretch, len(gaps)):
        if gaps[edge] == BREAK:
            gaps[edge] = issue.suggestion[edge]
    return Sentence(labels.text, bytes(gaps))


def _is_as_shown(labels: Sentence, suggestion: bytes | None, entry: Entry) -> bool:
    """Whether the labels are this suggestion. A row with no suggestion is shown uncut."""
    shown = Sentence(entry.text, suggestion or bytes(len(labels.gaps)))
    return part_of(labels, entry.asked) == part_of(shown, entry.asked) or labels == shown


def _check_text(record: Record, match: Match) -> None:
    """Refuse a row whose text is neither its sentence nor, as in pipe text, the stretch that was asked for."""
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
    """Return the labels on the entry's text, or None if they fit neither it nor a stretch that was asked for.

    `edge` is the label of a stretch's edges, where they are not marked.
    """
    stretches = (issue.stretch for issue in reversed(entry.issues) if issue.stretch)
    fitting = (within(entry.text, stretch, labels, edge) for stretch in stretches)
    return realign(labels, entry.text) or next(filter(None, fitting), None)
