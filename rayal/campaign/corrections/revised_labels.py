"""Match the rows of the lead's files to the campaign's entries, and work out each entry's new label."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, TypedDict

from rayal.campaign.intake.inbox import printable
from rayal.campaign.intake.row_matcher import aligned_to, by_letters, closest
from rayal.campaign.labels.entry import Entry
from rayal.campaign.labels.ledger import PARTS, Ledger
from rayal.campaign.labels.rows import RowKind, kind_of, sentence_of
from rayal.campaign.labels.ties import disputed_label, earlier_labels, is_offer, ruled, with_tied_edges
from rayal.campaign.labels.votes import overlaid
from rayal.formats.format import Record
from rayal.text.alignment import letters_of
from rayal.text.ids import sentence_id
from rayal.text.sentence import UNKNOWN, Sentence
from rayal.text.stretches import only, part_of, row_of, stretch_in


class UnknownRow(TypedDict):
    """A row of a revision that was not applied."""

    file: str
    line: int
    text: str


class LeadsRow(NamedTuple):
    """A label, with the file and the row that it is from."""

    file: str
    record: Record
    label: Sentence

    @property
    def is_ruling(self) -> bool:
        """Whether it answers a dispute or an audit."""
        return kind_of((self.record.id or "").lower()) is RowKind.RULING

    @property
    def whereabouts(self) -> UnknownRow:
        return UnknownRow(file=self.file, line=self.record.line, text=self.label.text)


@dataclass
class RevisedLabels:
    """What a revision says. Labels and comments are by the ids of their entries."""

    labels: dict[str, Sentence] = field(default_factory=dict)
    comments: dict[str, str] = field(default_factory=dict)
    rulings: set[str] = field(default_factory=set)
    """These answer an audit or a dispute, so they are recorded even if they change nothing."""
    rejected: list[UnknownRow] = field(default_factory=list)
    """The rows whose sentence the campaign does not have."""
    stale: list[UnknownRow] = field(default_factory=list)
    """The rows that have no `was`, and only repeat a label that has been replaced."""


def revised_labels(ledger: Ledger, rows: Iterable[LeadsRow], is_new_guideline: bool) -> RevisedLabels:
    """Return the labels that these rows give the ledger's entries. The ledger is not changed."""
    reader = _Reader(ledger, is_new_guideline)
    for row in rows:
        reader.add(row)
    return reader.revised


class _Reader:
    """Gathers a revision, row by row."""

    def __init__(self, ledger: Ledger, is_new_guideline: bool) -> None:
        self.revised = RevisedLabels()
        self._ledger = ledger
        self._is_new_guideline = is_new_guideline
        self._stretches = ledger.stretches_by_row()
        texts = ((identity, entry.text) for part in PARTS for identity, entry in ledger.parts[part].items())
        self._by_letters = by_letters(texts)

    def add(self, row: LeadsRow) -> None:
        if (match := self._find(row)) is None:
            self.revised.rejected.append(row.whereabouts)
            return
        identity, label = match
        entry = self._entry(identity)
        may_be_untouched = row.record.prefilled and not row.record.suggestion
        if may_be_untouched and is_offer(entry, label):
            return
        if row.is_ruling:
            self.revised.rulings.add(identity)
        gaps = self._as_ruled(row, identity, label.gaps)
        if row.record.was and gaps and _knows_no_gap(gaps):
            return
        for target, share in self._shared_out(identity, Sentence(entry.text, gaps)).items():
            self._relabel(row, target, share, is_of_stretch=entry.stretch is not None)
        if row.record.comment:
            self.revised.comments[identity] = printable(row.record.comment)

    def _entry(self, identity: str) -> Entry:
        return self._ledger.entries(identity)[0]

    def _find(self, row: LeadsRow) -> tuple[str, Sentence] | None:
        """Return the id of the row's entry, and the row's label on that entry's own text.

        A stretch is known only by its id. A whole sentence is looked for by its text first, as an id may be misplaced.
        """
        text = row.label.text
        stated_id = sentence_of(row.record.id or "")
        respaced = closest(text, self._by_letters.get(letters_of(text), {}))
        candidates = [sentence_id(text), stated_id, *respaced[-1:]]
        if stretch_in(stated_id):
            candidates.insert(0, stated_id)
        for identity in candidates:
            if self._ledger.entries(identity) and (aligned := aligned_to(self._entry(identity), row.label)):
                return identity, aligned
        return None

    def _as_ruled(self, row: LeadsRow, identity: str, gaps: bytes) -> bytes:
        """Return today's label with the changes that the lead made in the row."""
        entry = self._entry(identity)
        was = row.record.was or ""
        if row.is_ruling:
            return ruled([entry], with_tied_edges(entry, gaps), was)
        return ruled(self._ledger.row(identity, self._stretches) or [entry], gaps, was)

    def _shared_out(self, identity: str, label: Sentence) -> dict[str, Sentence]:
        """Split a row's label among its entries.

        Each other stretch of the row takes the gaps that bear on it. The matched entry takes the gaps of its own
        extent, and those that no stretch took.
        """
        shares = {}
        untaken = label.gaps
        for other in self._stretches.get(row_of(identity), []):
            if other != identity and (share := _share_of(self._entry(other), label)):
                shares[other] = share
                untaken = bytes(
                    gap if taken == UNKNOWN else UNKNOWN for gap, taken in zip(untaken, share.gaps, strict=True)
                )
        rest = overlaid(untaken, only(label, self._entry(identity).extent).gaps)
        if not shares or not _knows_no_gap(rest):
            shares[identity] = Sentence(label.text, rest)
        return shares

    def _relabel(self, row: LeadsRow, identity: str, share: Sentence, is_of_stretch: bool) -> None:
        """Lay the share over the entry's label, so that a partial revision leaves the other gaps as they were."""
        entry = self._entry(identity)
        old = entry.label or share
        if is_of_stretch:  # an earlier row, of another stretch, may have changed it
            old = self.revised.labels.get(identity, old)
        new = Sentence(share.text, overlaid(old.gaps, share.gaps))
        if self._may_be_old_export(row) and _was_corrected(entry, new):
            self.revised.stale.append(row.whereabouts)
        else:
            self.revised.labels[identity] = new

    def _may_be_old_export(self, row: LeadsRow) -> bool:
        """Whether nothing shows that the lead means the row's label now, and not as of when it was exported."""
        record = row.record
        return not (row.is_ruling or self._is_new_guideline or record.was or record.issue or record.suggestion)


def _share_of(stretch: Entry, label: Sentence) -> Sentence | None:
    """Return the part of a row's label that is in the stretch or in its present label, or None if it says nothing."""
    present = stretch.label
    reach = only(label, stretch.extent).gaps
    if present:
        reach = overlaid(reach, present.gaps)
    gaps = bytes(UNKNOWN if reached == UNKNOWN else gap for reached, gap in zip(reach, label.gaps, strict=True))
    says_something_inside = not _knows_no_gap(part_of(label, stretch.extent).gaps)
    changes_label = present is not None and overlaid(present.gaps, gaps) != present.gaps
    return Sentence(label.text, gaps) if says_something_inside or changes_label else None


def _was_corrected(entry: Entry, label: Sentence) -> bool:
    """Whether the entry had this label once, and has another, settled one now."""
    return label != entry.label and not disputed_label(entry) and label.gaps in earlier_labels(entry)


def _knows_no_gap(gaps: bytes) -> bool:
    return set(gaps) <= {UNKNOWN}
