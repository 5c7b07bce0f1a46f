"""The sentences whose votes tie, or that somebody was unsure of, as a batch for the lead to settle."""

from collections.abc import Iterator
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
from rayal.text.stretches import part_of

_EDGES = {BREAK: "", NO_BREAK: "~", UNKNOWN: "?"}


class DisputesResult(TypedDict):
    """How many sentences were written. `earlier` of them are ties that release 0.1.0 gave to the latest answer."""

    path: str
    disputes: int
    earlier: int


class _Dispute(NamedTuple):
    identity: str
    entry: Entry
    label: Answer
    """What counting at each gap gives."""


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
    """The metadata of a table for the lead: the guideline, and the campaign and commit that it is from."""
    guideline = read_guideline(store.settings().guideline_file)
    origin = {"campaign": store.key, "commit": store.log.commits[-1].sha256}
    return origin | ({"guideline": guideline} if guideline else {})


def write_disputes(
    ledger: Ledger, out: str, to: str | None, overwrite: bool, briefing: dict[str, str] | None = None
) -> DisputesResult:
    kind = output_format(out, to, batch_formats(), "--to")
    check_output(out, overwrite)
    found, format = _disputes(ledger), FORMATS[kind]
    rows = [(row, dispute.entry) for dispute in found for row in _rows(ledger, dispute, format)]
    table = pa.Table.from_pylist(
        [row for row, _ in rows], pa.schema(dict.fromkeys(DisputeRow.__annotations__, pa.string()))
    )
    if any(entry.asked != (0, len(entry.text)) for _, entry in rows):
        table = with_stretches(table, [entry.asked for _, entry in rows])
    publish(batch_files(out, kind, table.replace_schema_metadata(briefing)), overwrite)
    return DisputesResult(path=out, disputes=len(found), earlier=sum(one.label != one.entry.winner for one in found))


def _disputes(ledger: Ledger) -> list[_Dispute]:
    found: dict[str, _Dispute] = {}
    for entries in ledger.parts.values():
        for identity, entry in entries.items():
            if label := disputed_label(entry):
                found.setdefault(identity, _Dispute(identity, entry, label))
    return list(found.values())


def _rows(ledger: Ledger, dispute: _Dispute, format: Format) -> Iterator[DisputeRow]:
    """A format without columns gets a line for each different answer."""
    identity, entry, label = dispute
    votes = [(ledger.names.get(vote.voter) or "unsigned", vote) for vote in votes_of(entry.answers)[0]]
    choices = [entry.winner or label] if format.batch_has_ids else [vote for _, vote in votes]

    def shown(gaps: bytes | None) -> str:
        """An edge of a stretch is marked as annotators mark it."""
        (start, end), padded = entry.asked, bytes([BREAK, *(gaps or b""), BREAK])
        before, after = (_EDGES[padded[at]] if entry.stretch else "" for at in (start, end))
        return before + to_typed(part_of(Sentence(entry.text, gaps or b""), (start, end))) + after

    for suggestion in dict.fromkeys(offered(entry, choice) for choice in choices):
        yield DisputeRow(
            id=RULING + identity,
            text=entry.text,
            suggestion=to_pipe(suggestion),
            segmented="",
            unsettled=shown(label.gaps),
            answers="\n".join(f"{name}: {shown(vote.as_typed)}" for name, vote in votes),
            their_comments="\n".join(f"{name}: {vote.comment}" for name, vote in votes if vote.comment),
            was=was_of([entry], (entry.winner or label).gaps or b""),
        )
