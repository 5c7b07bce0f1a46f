"""Reads and writes doccano's JSONL for sequence labelling. Offsets count UTF-16 units.

doccano exports rows that nobody has looked at. So an empty `label` is no answer, and nor is
one that still equals the row's `suggestion`, until the annotator comments `ok`.

It shows `text` and renumbers `id`, so a stretch is the `text`, with its id and its row under other keys.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from rayal.formats import columns, jsonl, label_studio
from rayal.formats.columns import Row
from rayal.formats.format import Format
from rayal.formats.marks import joined, mark_in
from rayal.formats.pipe import from_pipe
from rayal.formats.record import Record, RowError, check_stretches_stand_alone, whole
from rayal.formats.spans import CUT, LABEL, from_stretch, from_utf16, utf16_offsets
from rayal.text.ids import sentence_id
from rayal.text.sentence import Sentence
from rayal.text.stretches import usual_edge

if TYPE_CHECKING:
    import pyarrow as pa

_KEYS = ("label", "labels", "entities", "words")


def has_spans(row: Row) -> bool:
    spans = _spans(row)
    return spans is not None and not any(row.get(name) for name in columns.ANSWERS)


def _spans(row: Row) -> list[Sequence[int] | Row] | None:
    lists = (row[key] for key in _KEYS if isinstance(row.get(key), list))
    return next((spans for spans in lists if all(isinstance(span, list | dict) for span in spans)), None)


def record(line: int, row: Row) -> Record:
    meta = row.get("meta") if isinstance(row.get("meta"), dict) else None  # where some versions keep our columns
    own = {**(meta or {}), **row}
    if "stretch_of" in own:
        own |= {"id": own.get("stretch_id"), "text": own["stretch_of"], "stretch": own.get("text")}
    blank, spans = columns.record(line, own), _spans(row) or []
    if (text := blank.text) is None:
        raise RowError("the row has spans but no `text`", "Export it again")
    comments = [(comment, mark_in(comment)) for comment in columns.comments_in(row)]
    marks = {mark.kind for _, mark in comments if mark}
    blank = replace(blank, comment=joined(*(mark.comment if mark else comment for comment, mark in comments)))
    if "skip" in marks:
        return replace(blank, mark="skip")
    if not spans:
        return blank
    objects = [span for span in spans if isinstance(span, dict)]
    if objects and "start" in objects[0]:  # Label Studio's JSON-MIN export has the same shape
        return replace(blank, labels=label_studio.from_values(blank, objects))
    pairs = [(s["start_offset"], s["end_offset"]) for s in objects] or [(s[0], s[1]) for s in spans]  # type: ignore[index]
    cut = [CUT in (span.values() if isinstance(span, dict) else span) for span in objects or spans]
    start, end = stretch = blank.stretch or (0, len(text))
    marked = dict(zip(from_utf16(text[start:end], pairs), cut, strict=True))
    labels = from_stretch(text, stretch, marked, usual_edge(blank.id))
    if "ok" in marks:
        return replace(blank, labels=labels)
    return blank if labels == blank.suggestion else replace(blank, labels=labels, prefilled=True)


def write(sentences: Sequence[Sentence]) -> bytes:
    return jsonl.write({"id": sentence_id(s.text), "text": s.text, "label": _label(s)} for s in sentences)


def write_batch(table: pa.Table) -> bytes:
    check_stretches_stand_alone(table)
    return jsonl.write(
        {key: value for key, value in row.items() if key not in columns.ANSWERS}
        | ({"text": row["stretch"], "stretch_id": row["id"], "stretch_of": row["text"]} if "stretch" in row else {})
        | {"label": _label(from_pipe(row["suggestion"] or ""))}
        for row in table.to_pylist()
    )


def _label(sentence: Sentence) -> list[tuple[int, int, str]]:
    offsets = utf16_offsets(sentence.text)
    return [(offsets[start], offsets[end], LABEL) for start, end in whole(sentence).spans]


FORMAT = Format(
    extensions=(".doccano.jsonl",),
    read=jsonl.read,
    write_labels=write,
    write_batch=write_batch,
    pool_rows=jsonl.FORMAT.pool_rows,
)
