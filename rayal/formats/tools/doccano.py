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
    """Gives the row's first list of spans that is not empty, or else an empty one, or None if it has no such key."""
    lists = [row[key] for key in _KEYS if isinstance(row.get(key), list)]
    span_lists = [items for items in lists if all(isinstance(item, list | dict) for item in items)]
    return max(span_lists, key=bool, default=None)


def records(line: int, row: Row) -> list[Record]:
    """Gives a record for each person who marked the row. Old versions keep everyone's spans in one, with a `user`."""
    by_user: dict[object, list[_Span]] = {}
    for span in _spans(row) or []:
        by_user.setdefault(span.get("user") if isinstance(span, dict) else None, []).append(span)
    if len(by_user) < 2:
        return [_record(line, row, _spans(row) or [])]
    return [replace(_record(line, row, spans), annotator=str(user)) for user, spans in by_user.items()]


def _record(line: int, row: Row, spans: list[_Span]) -> Record:
    cells = _as_we_wrote_it(row)
    blank = columns.record(line, cells)
    if blank.text is None:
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
    labels = _labels(blank, objects or spans)
    if "ok" in marks or (cells.get(_LAST_LABEL) and _are_drawn(objects or spans)):
        return replace(blank, labels=labels)
    if labels == blank.suggestion:
        return blank
    return replace(blank, labels=labels, prefilled=True)


def _as_we_wrote_it(row: Row) -> Row:
    """Gives an exported row under the names of a batch's columns."""
    meta = row["meta"] if isinstance(row.get("meta"), dict) else {}  # where some versions keep our columns
    cells = {**meta, **row}
    if cells.get("text") is None and isinstance(cells.get("data"), str):
        cells["text"] = cells["data"]
    if cells.get("stretch_of"):
        cells |= {"id": cells.get("stretch_id"), "text": cells["stretch_of"], "stretch": cells.get("text")}
    return cells


def _labels(row: Record, spans: Sequence[_Span]) -> Sentence:
    """Gives the labels of the row's whole text, from spans whose offsets count from the start of its stretch."""
    text = row.text or ""
    start, end = row.stretch or (0, len(text))
    offsets = [(s["start_offset"], s["end_offset"]) if isinstance(s, Mapping) else (s[0], s[1]) for s in spans]
    are_cut = [CUT in (span.values() if isinstance(span, Mapping) else span) for span in spans]
    marked = dict(zip(from_utf16(text[start:end], offsets), are_cut, strict=True))
    return from_stretch(text, (start, end), marked, usual_edge(row.id))


def _are_drawn(spans: Sequence[_Span]) -> bool:
    """Says whether a person drew the spans, in which case the last has the same label as the others.

    Comparing the labels works even in a project that has renamed them.
    """
    named = ((s["start_offset"], s.get("label")) if isinstance(s, Mapping) else (s[0], s[-1]) for s in spans)
    *others, last = (name for _, name in sorted(named, key=lambda span: span[0]))
    return last in (LABEL, *others)


def write(sentences: Sequence[Sentence]) -> bytes:
    return json_rows.write({"id": sentence_id(s.text), "text": s.text, "label": _label(as_spans(s))} for s in sentences)


def write_batch(table: pa.Table) -> bytes:
    check_stretches_stand_alone(table)
    return json_rows.write(map(_batch_row, table.to_pylist()))


def _batch_row(row: Row) -> Row:
    """Gives a row to import. It has no null, since doccano reads one among numbers as NaN, and fails the import."""
    cells = {
        f"pool_{key}" if columns.column_name(key) in _TAKEN else key: "" if json_rows.plain(value) is None else value
        for key, value in row.items()
        if key not in columns.ANSWERS
    }
    if "stretch" in row:
        cells |= {"text": row["stretch"], "stretch_id": row["id"], "stretch_of": row["text"]}
    spans = _label(from_pipe(row["suggestion"] or ""))
    spans[-1:] = [(start, end, _SUGGESTED) for start, end, _ in spans[-1:]]
    return cells | {_LAST_LABEL: _SUGGESTED, "label": spans}


def _label(sentence: Sentence) -> list[tuple[int, int, str]]:
    offsets = utf16_offsets(sentence.text)
    return [(offsets[start], offsets[end], LABEL) for start, end in whole(sentence).spans]
