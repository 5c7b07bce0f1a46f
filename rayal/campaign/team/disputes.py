"""The sentences whose votes tie, or that somebody was unsure of, as a batch for the lead to settle."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypedDict

import pyarrow as pa

from rayal.campaign.labels.answer import Answer
from rayal.campaign.labels.entry import Entry
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.rows import RULING
from rayal.campaign.labels.ties import disputed_label, offered, was_of
from rayal.campaign.labels.votes import votes_of
from rayal.campaign.log.store import Store
from rayal.formats import FORMATS
from rayal.formats.format import Format
from rayal.formats.names import batch_formats, output_format
from rayal.formats.tables.briefing import read_guideline
from rayal.formats.text.pipe import to_pipe, to_typed
from rayal.formats.writer import batch_files
from rayal.pipeline.batch import with_stretches
from rayal.storage.outputs import check_output, publish
from rayal.text.sentence import BREAK, NO_BREAK, UNKNOWN, Sentence
from rayal.text.stretches import Stretch, part_of

_EDGES = {BREAK: "", NO_BREAK: "~", UNKNOWN: "?"}


class DisputesResult(TypedDict):
    """Where the disputes were written, and how many sentences they are."""

    path: str
    disputes: int


class _Dispute(NamedTuple):
    identity: str
    entry: Entry
    label: Answer


class DisputeRow(TypedDict):
    """The columns in which the lead is asked to rule on a label."""

    id: str
    text: str
    suggestion: str
    segmented: str
    unsettled: str
    answers: str
    their_comments: str
    was: str


def briefing_of(store: Store) -> dict[str, str]:
    """Return the metadata of a table for the lead: the guideline, and the campaign and commit that it is from."""
    guideline = read_guideline(store.settings().guideline_file)
    origin = {"campaign": store.key, "commit": store.log.commits[-1].sha256}
    return origin | ({"guideline": guideline} if guideline else {})


def write_disputes(
    ledger: Ledger, out: str, to: str | None, overwrite: bool, briefing: dict[str, str] | None = None
) -> DisputesResult:
    """Write every dispute as a batch in the format `to`, or else in that of the name `out`."""
    kind = output_format(out, to, batch_formats(), "--to")
    check_output(out, overwrite)
    disputes = _disputes(ledger)
    rows = []
    asked = []
    for dispute in disputes:
        for row in _rows(ledger, dispute, FORMATS[kind]):
            rows.append(row)
            asked.append(dispute.entry.asked)
    table = table_for_lead(rows, DisputeRow, asked, briefing)
    publish(batch_files(out, kind, table), overwrite)
    return DisputesResult(path=out, disputes=len(disputes))


def table_for_lead(
    rows: Sequence[DisputeRow], columns: type[DisputeRow], asked: Sequence[Stretch], briefing: dict[str, str] | None
) -> pa.Table:
    """Return the rows as a batch's table. `asked` has the part of each row's text that is to be ruled on."""
    table = pa.Table.from_pylist(list(rows), pa.schema(dict.fromkeys(columns.__annotations__, pa.string())))
    if any(stretch != (0, len(row["text"])) for row, stretch in zip(rows, asked, strict=True)):
        table = with_stretches(table, asked)
    return table.replace_schema_metadata(briefing)


def _disputes(ledger: Ledger) -> list[_Dispute]:
    """Return the disputes. A sentence that is in two parts is listed once."""
    disputes: dict[str, _Dispute] = {}
    for entries in ledger.parts.values():
        for identity, entry in entries.items():
            if label := disputed_label(entry):
                disputes.setdefault(identity, _Dispute(identity, entry, label))
    return list(disputes.values())


def _rows(ledger: Ledger, dispute: _Dispute, format: Format) -> Iterator[DisputeRow]:
    """Yield the dispute's row. A format without columns gets a row for each different answer instead."""
    identity, entry, label = dispute
    votes, _ = votes_of(entry.answers)
    signed_votes = [(ledger.names.get(vote.voter) or "unsigned", vote) for vote in votes]
    choices = [label] if format.batch_has_ids else votes
    for suggestion in dict.fromkeys(offered(entry, choice) for choice in choices):
        yield DisputeRow(
            id=RULING + identity,
            text=entry.text,
            suggestion=to_pipe(suggestion),
            segmented="",
            unsettled=_as_typed(entry, label.gaps or b""),
            answers="\n".join(f"{name}: {_as_typed(entry, vote.as_typed or b'')}" for name, vote in signed_votes),
            their_comments="\n".join(f"{name}: {vote.comment}" for name, vote in signed_votes if vote.comment),
            was=was_of([entry], label.gaps or b""),
        )


def _as_typed(entry: Entry, gaps: bytes) -> str:
    """Return the asked part of a label as an annotator would type it, with the marks at a stretch's edges."""
    typed = to_typed(part_of(Sentence(entry.text, gaps), entry.asked))
    if not entry.stretch:
        return typed
    start, end = entry.asked
    before_each_letter = bytes([BREAK, *gaps, BREAK])
    return _EDGES[before_each_letter[start]] + typed + _EDGES[before_each_letter[end]]
