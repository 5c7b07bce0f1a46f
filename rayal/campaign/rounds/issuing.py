"""The files that annotators get: shuffled, with no sign of the arms, and nothing that was issued before."""

from collections.abc import Mapping, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from rayal.campaign.labels.entry import Arm
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.recording import shown_id, still_needed
from rayal.campaign.labels.rows import BatchRow, RoundRow, gaps_from_text, gaps_to_text, issue_id
from rayal.campaign.rounds.claims import claimed_rows
from rayal.campaign.rounds.publishing import share_name
from rayal.campaign.rounds.team import shuffled
from rayal.formats import FORMATS
from rayal.formats.tables.briefing import read_guideline, with_guideline
from rayal.formats.text.pipe import to_pipe
from rayal.formats.writing import batch_files
from rayal.models.segmenter import Segmenter, predict
from rayal.pipeline.batch import with_stretches
from rayal.pipeline.selection import Selection
from rayal.storage.blobs import Blobs
from rayal.text.sentence import BREAK, Sentence
from rayal.text.stretches import Stretch, only, part_of, placed


def round_rows(drawn: Mapping[Arm, Selection], ledger: Ledger, suggester: Segmenter | None) -> list[RoundRow]:
    """The round's rows. Those that are issued have the suggester's cut."""
    rows = claimed_rows(drawn, ledger)
    if suggester:
        issued = [row for row in rows if row["issued"]]
        cuts = {cut.text: cut for cut, _ in predict(suggester.model, list(dict.fromkeys(r["text"] for r in issued)))}
        for row in issued:
            row["suggestion"] = suggestion_for(row, cuts[row["text"]])
    return rows


def suggestion_for(row: BatchRow, cut: Sentence) -> str | None:
    """A model's cut as the row's suggestion, in which a stretch starts and ends with a whole word."""
    return gaps_to_text(placed(cut.text, _stretch(row), part_of(cut, _stretch(row)).gaps, (BREAK, BREAK)).gaps)


def asked_of(row: BatchRow, labels: Sentence) -> Sentence:
    """The labels at the gaps that the row asks about, its edges included. Every other gap is unknown."""
    return only(labels, _stretch(row))


def rows_to_send(ledger: Ledger, rows: Sequence[BatchRow]) -> list[BatchRow]:
    """The rows that are about to be issued, less those whose answers are already here."""
    needed = [(row, still_needed(ledger, row)) for row in rows]
    return [row | {"annotators": list(filter(None, people))} for row, people in needed if people]


def annotators_files(
    blobs: Blobs, batch: str, kind: str, rows: Sequence[BatchRow], guideline_file: str
) -> dict[str, str]:
    """Store the batch's files, and give each one's name and blob: each person's share, and then the whole."""
    whole = batch + FORMATS[kind].extensions[0]
    table = with_guideline(annotators_table(rows, batch), read_guideline(guideline_file))
    contents: dict[str, bytes] = {}
    for person in sorted({name for row in rows for name in row.get("annotators", ())}):
        contents |= batch_files(share_name(whole, person), kind, table.filter(pc.field("annotator") == person))
    return {name: blobs.put(data) for name, data in (contents | batch_files(whole, kind, table)).items()}


def annotators_table(rows: Sequence[BatchRow], batch: str) -> pa.Table:
    """The rows as annotators see them, shuffled, and once for each person who is given them."""
    shown = [(row, person) for row in shuffled(rows, batch) for person in row.get("annotators") or [""]]
    columns = {
        "id": [shown_id(row) for row, _ in shown],
        "text": [row["text"] for row, _ in shown],
        "suggestion": [_suggestion(row) for row, _ in shown],
        "segmented": [""] * len(shown),
    }
    columns["issue"] = [issue_id(row.get("batch", batch), person) for row, person in shown]
    if any(person for _, person in shown):
        columns["annotator"] = [person for _, person in shown]
    table = pa.table({name: pa.array(values, pa.string()) for name, values in columns.items()})
    return with_stretches(table, [_stretch(row) for row, _ in shown]) if any(r.get("stretch") for r in rows) else table


def _stretch(row: BatchRow) -> Stretch:
    return row.get("stretch") or (0, len(row["text"]))


def _suggestion(row: BatchRow) -> str:
    gaps = gaps_from_text(row["suggestion"])
    return "" if gaps is None else to_pipe(part_of(Sentence(row["text"], gaps), _stretch(row)))
