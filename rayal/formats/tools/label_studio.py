"""Writes tasks for Label Studio and reads its exports. A submitted annotation is a label; a prediction never is."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NotRequired, TypedDict

from rayal.errors import RowError
from rayal.formats.format import Record, Row, whole
from rayal.formats.tables import columns, json_rows
from rayal.formats.tables.columns import column_name
from rayal.formats.text.marks import joined
from rayal.formats.text.pipe import from_pipe
from rayal.formats.tools.spans import CUT, LABEL, as_spans, from_stretch, from_utf16
from rayal.text.ids import sentence_id
from rayal.text.sentence import Sentence
from rayal.text.stretches import usual_edge

if TYPE_CHECKING:
    import pyarrow as pa

CONFIG = f"""<View>
  <Style>.htx-text, .lsf-htx-richtext {{ white-space: pre-wrap; font-size: 1.6em; line-height: 2; }}</Style>
  <Header value="Mark each word, then submit. Skip what cannot be segmented."/>
  <Labels name="words" toName="text">
    <Label value="{LABEL}" selected="true"/>
  </Labels>
  <Text name="text" value="$text" granularity="symbol" saveTextResult="yes"/>
</View>
"""
PARTIAL_CONFIG = (
    CONFIG.replace("$text", "$stretch")
    .replace("then submit.", f"or as a {CUT} if an edge cuts it, then submit.")
    .replace("  </Labels>", f'    <Label value="{CUT}"/>\n  </Labels>')
)
_FILE = re.compile(r"(?:/data/(?:upload|local-files)/.*|[a-z][a-z0-9-]*://\S+|[\w./-]*/[\w.-]+\.[a-z]{2,4})", re.ASCII)
_ROW_SHOWN = '  <Text name="sentence" value="$in_context"/>\n  <Labels'
_ANSWERS_SHOWN = '  <Text name="answers" value="$answers"/>\n  <Text name="said" value="$their_comments"/>\n</View>'


class SpanValue(TypedDict):
    """One marked word. Its offsets count code points."""

    start: int
    end: int
    text: str
    labels: list[str]


class Region(TypedDict):
    """A marked word, with the names that tie it to the tags of the labelling interface."""

    id: str
    from_name: str
    to_name: str
    type: str
    value: SpanValue


class Marking(TypedDict):
    """The words of one sentence, as an annotation or, with a `model_version`, as a prediction."""

    model_version: NotRequired[str]
    result: list[Region]


class StudioTask(TypedDict):
    """One sentence as Label Studio imports it."""

    data: Row
    annotations: NotRequired[list[Marking]]
    predictions: NotRequired[list[Marking]]


def is_task(row: Row) -> bool:
    return isinstance(row.get("data"), dict) and row.keys().isdisjoint(columns.HEADINGS)


def records(line: int, task: Row) -> Iterator[Record]:
    """Yields one record for each annotation, or one without labels for a task that has none.

    The task's own `annotator` signs a lone annotation, since a team often shares one account.
    """
    data = {column_name(key): value for key, value in task["data"].items()}
    blank = columns.record(line, {key: value for key, value in data.items() if key not in columns.ANSWERS})
    if blank.text is None:
        keys = ", ".join(f"`{key[:30]}`" for key in list(data)[:12]) or "nothing"
        raise RowError(f"the task's data has no `text`, only {keys}", "Give the key of the sentence the name `text`")
    annotations = task.get("annotations") or task.get("completions") or []
    if not annotations:
        yield blank
    for annotation in annotations:
        by = annotation.get("completed_by")
        by = by.get("email") or by.get("id") if isinstance(by, dict) else by
        by = blank.annotator if blank.annotator and len(annotations) == 1 else by
        notes = (item["value"]["text"] for item in annotation.get("result") or [] if item.get("type") == "textarea")
        comment = joined(blank.comment, *(text for note in notes for text in note))
        signed = replace(blank, annotator=None if by is None else str(by), comment=comment)
        signed = replace(signed, seconds=columns.seconds_in(annotation.get("lead_time")))
        if annotation.get("was_cancelled"):
            yield replace(signed, mark="skip")
            continue
        values = [item["value"] for item in annotation.get("result") or [] if "start" in item.get("value", ())]
        try:
            yield replace(signed, labels=from_values(blank, values) if values else None)
        except RowError as problem:
            yield replace(signed, problem=problem)


def from_values(row: Record, values: Sequence[Row]) -> Sentence:
    """Offsets count code points, or UTF-16 units in old versions. Each span's own text tells which."""
    stretch = row.stretch or (0, len(row.text or ""))
    text = (row.text or "")[stretch[0] : stretch[1]]
    spans = [(value["start"], value["end"]) for value in values]

    def fit() -> bool:
        quoted = (value.get("text") for value in values)
        return all(
            end <= len(text) and (said is None or _is_quote(said, text[start:end]))
            for (start, end), said in zip(spans, quoted, strict=True)
        )

    is_ours = sentence_id(row.text or "") in (row.id or "")
    if _FILE.fullmatch(text.strip()) and not is_ours and not (all(value.get("text") for value in values) and fit()):
        remedy = "Replace each task's `text` with the contents of its file"
        raise RowError("its `text` is the path or URL of a file, and the spans are for that file's contents", remedy)
    if not fit():
        spans = from_utf16(text, spans)
        if not fit():
            raise RowError("a span's text is not what its offsets point at", "Export again, with the text unedited")
    cut = (CUT in (value.get("labels") or ()) for value in values)
    return from_stretch(row.text or "", stretch, dict(zip(spans, cut, strict=True)), usual_edge(row.id))


def _is_quote(said: object, text: str) -> bool:
    """A browser collapses the white space in what it quotes, and Label Studio spells a line end out."""
    return isinstance(said, str) and said.split() in (text.split(), text.replace("\n", "\\n").split())


def write(sentences: Sequence[Sentence]) -> bytes:
    return _array(
        [
            {"data": {"id": sentence_id(s.text), "text": s.text}, "annotations": [{"result": _result(as_spans(s))}]}
            for s in sentences
        ]
    )


def write_batch(table: pa.Table) -> bytes:
    tasks = []
    for row in table.to_pylist():
        task: StudioTask = {"data": {key: value for key, value in row.items() if key not in columns.ANSWERS}}
        if row["suggestion"]:
            task["predictions"] = [{"model_version": "rayal", "result": _result(from_pipe(row["suggestion"]))}]
        tasks.append(task)
    return _array(tasks)


def _result(sentence: Sentence) -> list[Region]:
    return [
        {
            "id": f"w{start}",
            "from_name": "words",
            "to_name": "text",
            "type": "labels",
            "value": {"start": start, "end": end, "text": sentence.text[start:end], "labels": [LABEL]},
        }
        for start, end in whole(sentence).spans
    ]


def _array(tasks: Sequence[StudioTask]) -> bytes:
    return ("[\n" + ",\n".join(map(json_rows.dumps, tasks)) + "\n]\n").encode()


def labelling_config(table: pa.Table) -> bytes:
    """Gives the interface that a Label Studio project needs to show this batch."""
    config = PARTIAL_CONFIG if "stretch" in table.column_names else CONFIG
    if "stretch" in table.column_names and any(
        len(row["in_context"]) > len(f"…【{row['stretch']}】…") for row in table.to_pylist()
    ):
        config = config.replace("  <Labels", _ROW_SHOWN)
    return (config.replace("</View>", _ANSWERS_SHOWN) if "their_comments" in table.column_names else config).encode()
