"""The one file that annotators get: shuffled, with no sign of the arms, and nothing that was issued before."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa

from rayal.campaign.events import gaps_from_text, gaps_to_text
from rayal.formats.names import EXTENSIONS
from rayal.formats.pipe import to_pipe
from rayal.formats.writing import batch_files
from rayal.labels.entry import Arm
from rayal.labels.ledger import Ledger
from rayal.models.segmenter import Segmenter, predict
from rayal.pipeline.selection import Selection
from rayal.storage.blobs import Blobs
from rayal.text.ids import sentence_id
from rayal.text.sentence import Sentence


def sentence_rows(drawn: Mapping[Arm, Selection], ledger: Ledger, suggester: Segmenter | None) -> list[dict[str, Any]]:
    """The round's sentences, once each. `issued` is false where the campaign has already asked for the label."""
    rows: dict[str, dict[str, Any]] = {}
    for arm, selection in drawn.items():
        for text, domain in zip(selection.table["text"].to_pylist(), selection.domains, strict=True):
            entry = ledger.bought.get(sentence_id(text))
            blank = {"text": text, "domain": domain, "arms": [], "issued": not entry or entry.state == "released"}
            rows.setdefault(text, blank | {"suggestion": None})["arms"].append(arm)
    if suggester:
        for sentence, _ in predict(suggester.model, [text for text, row in rows.items() if row["issued"]]):
            rows[sentence.text]["suggestion"] = gaps_to_text(sentence.gaps)
    return list(rows.values())


def annotators_files(blobs: Blobs, stem: str, kind: str, rows: Sequence[Mapping[str, Any]]) -> dict[str, str]:
    """Store the batch's files, and give each one's name and blob."""
    shuffled = sorted(rows, key=lambda row: hashlib.sha256(f"{stem} {row['text']}".encode()).digest())
    gaps = [gaps_from_text(row["suggestion"]) for row in shuffled]
    columns = {
        "id": [row.get("id") or sentence_id(row["text"]) for row in shuffled],
        "text": [row["text"] for row in shuffled],
        "suggestion": [
            "" if g is None else to_pipe(Sentence(row["text"], g)) for row, g in zip(shuffled, gaps, strict=True)
        ],
        "segmented": [""] * len(shuffled),
    }
    table = pa.table({name: pa.array(values, pa.string()) for name, values in columns.items()})
    return {name: blobs.put(data) for name, data in batch_files(stem + EXTENSIONS[kind][0], kind, table).items()}
