"""The files that annotators get. Their rows are shuffled, and show no sign of which arm or set they are for."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.rows import BatchRow, gaps_from_text, issue_id
from rayal.campaign.labels.updates import shown_id, shown_stretch, still_needed
from rayal.campaign.rounds.publication import share_name
from rayal.campaign.team.shares import shuffled
from rayal.formats import FORMATS
from rayal.formats.tables.briefing import read_guideline, with_guideline
from rayal.formats.text.pipe import to_pipe
from rayal.formats.writer import batch_files
from rayal.pipeline.batch import with_stretches
from rayal.storage.blobs import Blobs
from rayal.text.sentence import Sentence
from rayal.text.stretches import only, part_of


def asked_of(row: BatchRow, labels: Sentence) -> Sentence:
    """Return the labels at the gaps that the row asks about, its edges included. Every other gap is unknown."""
    return only(labels, shown_stretch(row))


def rows_to_send(ledger: Ledger, rows: Sequence[BatchRow]) -> list[BatchRow]:
    """Return the rows that are about to be issued, each for only those people whose answers are not here already."""
    to_send = []
    for row in rows:
        if people := still_needed(ledger, row):
            to_send.append(row | {"annotators": [person for person in people if person]})
    return to_send


def annotators_files(
    blobs: Blobs, batch: str, kind: str, rows: Sequence[BatchRow], guideline_file: str
) -> dict[str, str]:
    """Store the batch's files, and return each one's blob by its name: each person's share, and then the whole."""
    whole_name = batch + FORMATS[kind].extensions[0]
    table = with_guideline(annotators_table(rows, batch), read_guideline(guideline_file))
    contents: dict[str, bytes] = {}
    for person in sorted({name for row in rows for name in row.get("annotators", ())}):
        share = table.filter(pc.field("annotator") == person)
        contents |= batch_files(share_name(whole_name, person), kind, share)
    contents |= batch_files(whole_name, kind, table)
    return {name: blobs.put(data) for name, data in contents.items()}


def annotators_table(rows: Sequence[BatchRow], batch: str) -> pa.Table:
    """Return the rows as annotators see them: shuffled, and once for each person who is given them."""
    shown = [(row, person) for row in shuffled(rows, batch) for person in row.get("annotators") or [""]]
    columns = {
        "id": [shown_id(row) for row, _ in shown],
        "text": [row["text"] for row, _ in shown],
        "suggestion": [_suggestion(row) for row, _ in shown],
        "segmented": [""] * len(shown),
        "issue": [issue_id(row.get("batch", batch), person) for row, person in shown],
    }
    if any(person for _, person in shown):
        columns["annotator"] = [person for _, person in shown]
    table = pa.table({name: pa.array(values, pa.string()) for name, values in columns.items()})
    if any(row.get("stretch") for row in rows):
        return with_stretches(table, [shown_stretch(row) for row, _ in shown])
    return table


def _suggestion(row: BatchRow) -> str:
    """Return the suggested cut of what the row shows, with pipes between the words."""
    gaps = gaps_from_text(row["suggestion"])
    if gaps is None:
        return ""
    return to_pipe(part_of(Sentence(row["text"], gaps), shown_stretch(row)))
