"""Reads and writes doccano's JSONL for sequence labelling. Offsets count UTF-16 units.

doccano exports rows that nobody has looked at. So an empty `label` is no answer, and nor is an imported suggestion,
until the annotator comments `ok`. Unless a project shares annotations, only the importer sees the suggestion, and the
others mark every word themselves. To tell their spans from imported ones that happen to be the same, a suggestion's
last span has a label of its own.

It shows `text` and renumbers `id`, so a stretch is the `text`, with its id and its row under other keys.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from rayal.errors import RowError
from rayal.formats.format import Record, Row, check_stretches_stand_alone, whole
from rayal.formats.tables import columns, json_rows
from rayal.formats.text.marks import joined, mark_in
from rayal.formats.text.pipe import from_pipe
from rayal.formats.tools import label_studio
from rayal.formats.tools.spans import CUT, LABEL, as_spans, from_stretch, from_utf16, utf16_offsets
from rayal.text.ids import sentence_id
from rayal.text.sentence import Sentence
from rayal.text.stretches import usual_edge

if TYPE_CHECKING:
    import pyarrow as pa

_KEYS = ("label", "labels", "entities", "words", "annotations")
_SUGGESTED = "suggested"
_LAST_LABEL = "last_suggested_label"
"""A batch's rows have this key if their last span is `_SUGGESTED`. Those of release 0.1.0 do not."""
_TAKEN = (*_KEYS, "data", "meta")  # a pool's column of such a name would be exported as the text or the spans
_SHARE = 'Mark its words. For annotators to see suggestions, tick "Share annotations across all users" in the project'
_Span = Sequence[Any] | Row


def has_spans(row: Row) -> bool:
    spans = _spans(row)
    return spans is not None and not any(row.get(name) for name in columns.ANSWERS)


def _spans(row: Row) -> list[_Span] | None:
    lists = [row[key] for key in _KEYS if isinstance(row.get(key), list)]
    return max((one for one in lists if all(isinstance(span, list | dict) for span in one)), key=bool, default=None)


def records(line: int, row: Row) -> list[Record]:
    """Old versions keep every member's spans in one row, each with its `user`."""
    by_user: dict[object, list[_Span]] = {}
    for span in _spans(row) or []:
        by_user.setdefault(span.get("user") if isinstance(span, dict) else None, []).append(span)
    if len(by_user) < 2:
        return [_record(line, row, _spans(row) or [])]
    return [replace(_record(line, row, spans), annotator=str(user)) for user, spans in by_user.items()]


def _record(line: int, row: Row, spans: list[_Span]) -> Record:
    meta = row.get("meta") if isinstance(row.get("meta"), dict) else None  # where some versions keep our columns
    own = {**(meta or {}), **row}
    if own.get("text") is None and isinstance(own.get("data"), str):
        own["text"] = own["data"]
    if own.get("stretch_of"):
        own |= {"id": own.get("stretch_id"), "text": own["stretch_of"], "stretch": own.get("text")}
    blank = columns.record(line, own)
    if (text := blank.text) is None:
        raise RowError("the row has spans but no `text` or `data`", "Give the key of the sentence the name `text`")
    comments = [(comment, mark_in(comment)) for comment in columns.comments_in(row)]
    marks = {mark.kind for _, mark in comments if mark}
    blank = replace(blank, comment=joined(*(mark.comment if mark else comment for comment, mark in comments)))
    if "skip" in marks:
        return replace(blank, mark="skip")
    if not spans:
        unseen = RowError("it says `ok` but has no spans, so the annotator saw no suggestion", _SHARE)
        return replace(blank, problem=unseen) if "ok" in marks else blank
    objects = [span for span in spans if isinstance(span, dict)]
    if objects and "start" in objects[0]:  # Label Studio's JSON-MIN export has the same shape
        return replace(blank, labels=label_studio.from_values(blank, objects))
    pairs = [(s["start_offset"], s["end_offset"]) for s in objects] or [(s[0], s[1]) for s in spans]  # type: ignore[index]
    cut = [CUT in (span.values() if isinstance(span, dict) else span) for span in objects or spans]
    start, end = stretch = blank.stretch or (0, len(text))
    marked = dict(zip(from_utf16(text[start:end], pairs), cut, strict=True))
    labels = from_stretch(text, stretch, marked, usual_edge(blank.id))
    if "ok" in marks or (own.get(_LAST_LABEL) and _are_drawn(objects or spans)):
        return replace(blank, labels=labels)
    return blank if labels == blank.suggestion else replace(blank, labels=labels, prefilled=True)


def _are_drawn(spans: Sequence[_Span]) -> bool:
    """Says whether the last span lacks a label of its own, even in a project that has renamed its labels."""
    named = ((s["start_offset"], s.get("label")) if isinstance(s, Mapping) else (s[0], s[-1]) for s in spans)
    *others, last = (name for _, name in sorted(named, key=lambda span: span[0]))
    return last in (LABEL, *others)


def write(sentences: Sequence[Sentence]) -> bytes:
    return json_rows.write({"id": sentence_id(s.text), "text": s.text, "label": _label(as_spans(s))} for s in sentences)


def write_batch(table: pa.Table) -> bytes:
    check_stretches_stand_alone(table)
    return json_rows.write(map(_batch_row, table.to_pylist()))


def _batch_row(row: Row) -> Row:
    """doccano reads a null in a column of numbers as NaN, which fails the whole import, so none is written."""
    own = {
        f"pool_{key}" if columns.column_name(key) in _TAKEN else key: "" if json_rows.plain(value) is None else value
        for key, value in row.items()
        if key not in columns.ANSWERS
    }
    if "stretch" in row:
        own |= {"text": row["stretch"], "stretch_id": row["id"], "stretch_of": row["text"]}
    spans = _label(from_pipe(row["suggestion"] or ""))
    spans[-1:] = [(start, end, _SUGGESTED) for start, end, _ in spans[-1:]]
    return own | {_LAST_LABEL: _SUGGESTED, "label": spans}


def _label(sentence: Sentence) -> list[tuple[int, int, str]]:
    offsets = utf16_offsets(sentence.text)
    return [(offsets[start], offsets[end], LABEL) for start, end in whole(sentence).spans]
