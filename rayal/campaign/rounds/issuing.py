"""The one file that annotators get: shuffled, with no sign of the arms, and nothing that was issued before."""

import hashlib
from collections.abc import Mapping, Sequence

import pyarrow as pa

from rayal.campaign.labels.entry import Arm
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.rows import BatchRow, RoundRow, gaps_from_text, gaps_to_text
from rayal.formats import FORMATS
from rayal.formats.pipe import to_pipe
from rayal.formats.writing import batch_files
from rayal.models.segmenter import Segmenter, predict
from rayal.pipeline.batch import with_stretches
from rayal.pipeline.selection import Selection
from rayal.storage.blobs import Blobs
from rayal.text.ids import sentence_id
from rayal.text.sentence import Sentence
from rayal.text.stretches import Stretch, part_of, within


def round_rows(drawn: Mapping[Arm, Selection], ledger: Ledger, suggester: Segmenter | None) -> list[RoundRow]:
    """The round's sentences, once each."""
    rows: dict[str, RoundRow] = {}
    for arm, selection in drawn.items():
        texts = selection.table["text"].to_pylist()
        stretches = dict(zip(texts, selection.stretches or (), strict=False))
        for text, domain in zip(texts, selection.domains, strict=True):
            entry = ledger.bought.get(sentence_id(text))
            is_new = not entry or entry.state == "released"
            row = rows.setdefault(text, RoundRow(text=text, domain=domain, arms=[], issued=is_new, suggestion=None))
            row["arms"].append(arm)
            row["stretch"] = stretches.get(text)  # the passive arm comes last, and always wants the whole sentence
    if suggester:
        for sentence, _ in predict(suggester.model, [text for text, row in rows.items() if row["issued"]]):
            rows[sentence.text]["suggestion"] = gaps_to_text(asked_of(rows[sentence.text], sentence).gaps)
    return list(rows.values())


def asked_of(row: BatchRow, labels: Sentence) -> Sentence:
    """The labels at the gaps that the row asks about. Every other gap is unknown."""
    return within(labels.text, _stretch(row), part_of(labels, _stretch(row))) or labels


def annotators_files(blobs: Blobs, stem: str, kind: str, rows: Sequence[BatchRow]) -> dict[str, str]:
    """Store the batch's files, and give each one's name and blob."""
    shuffled = sorted(rows, key=lambda row: hashlib.sha256(f"{stem} {row['text']}".encode()).digest())
    columns = {
        "id": [row.get("id") or sentence_id(row["text"]) for row in shuffled],
        "text": [row["text"] for row in shuffled],
        "suggestion": [_suggestion(row) for row in shuffled],
        "segmented": [""] * len(shuffled),
    }
    table = pa.table({name: pa.array(values, pa.string()) for name, values in columns.items()})
    if any(row.get("stretch") for row in rows):
        table = with_stretches(table, [_stretch(row) for row in shuffled])
    return {
        name: blobs.put(data) for name, data in batch_files(stem + FORMATS[kind].extensions[0], kind, table).items()
    }


def _stretch(row: BatchRow) -> Stretch:
    return row.get("stretch") or (0, len(row["text"]))


def _suggestion(row: BatchRow) -> str:
    gaps = gaps_from_text(row["suggestion"])
    return "" if gaps is None else to_pipe(part_of(Sentence(row["text"], gaps), _stretch(row)))
