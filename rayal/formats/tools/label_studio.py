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
from rayal.formats.tools.spans import CUT, LABEL, MarkedSpan, as_spans, from_stretch, from_utf16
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
        is_signed_by_task = blank.annotator and len(annotations) == 1
        yield _answer(blank, annotation, blank.annotator if is_signed_by_task else _account_of(annotation))


def _account_of(annotation: Row) -> str | None:
    account = annotation.get("completed_by")
    if isinstance(account, dict):
        account = account.get("email") or account.get("id")
    return None if account is None else str(account)


def _answer(blank: Record, annotation: Row, annotator: str | None) -> Record:
    """Gives a task's record with what one annotation adds to it."""
    results = annotation.get("result") or []
    notes = [text for result in results if result.get("type") == "textarea" for text in result["value"]["text"]]
    seconds = columns.seconds_in(annotation.get("lead_time"))
    signed = replace(blank, annotator=annotator, comment=joined(blank.comment, *notes), seconds=seconds)
    if annotation.get("was_cancelled"):
        return replace(signed, mark="skip")
    values = [result["value"] for result in results if "start" in result.get("value", ())]
    try:
        return replace(signed, labels=from_values(blank, values) if values else None)
    except RowError as problem:
        return replace(signed, problem=problem)


def from_values(row: Record, values: Sequence[Row]) -> Sentence:
    """Gives the labels that these spans put on the row's text.

    Offsets count code points, or UTF-16 units in old versions. The text that each span quotes tells which.
    """
    whole_text = row.text or ""
    start, end = row.stretch or (0, len(whole_text))
    text = whole_text[start:end]
    spans = [(value["start"], value["end"]) for value in values]
    quotes = [value.get("text") for value in values]
    do_fit = _fit(text, spans, quotes)

    may_name_a_file = _FILE.fullmatch(text.strip()) and sentence_id(whole_text) not in (row.id or "")
    if may_name_a_file and not (do_fit and all(quotes)):
        remedy = "Replace each task's `text` with the contents of its file"
        raise RowError("its `text` is the path or URL of a file, and the spans are for that file's contents", remedy)
    if not do_fit:
        spans = from_utf16(text, spans)
        if not _fit(text, spans, quotes):
            raise RowError("a span's text is not what its offsets point at", "Export again, with the text unedited")
    are_cut = (CUT in (value.get("labels") or ()) for value in values)
    return from_stretch(whole_text, (start, end), dict(zip(spans, are_cut, strict=True)), usual_edge(row.id))


def _fit(text: str, spans: Sequence[MarkedSpan], quotes: Sequence[object]) -> bool:
    """Says whether every span lies in the text, and points at whatever it quotes."""
    return all(
        end <= len(text) and (quote is None or _is_quote(quote, text[start:end]))
        for (start, end), quote in zip(spans, quotes, strict=True)
    )


def _is_quote(quote: object, text: str) -> bool:
    """Says whether a span quotes this text. A browser collapses white space, and Label Studio spells line ends out."""
    return isinstance(quote, str) and quote.split() in (text.split(), text.replace("\n", "\\n").split())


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
    config = CONFIG
    if "stretch" in table.column_names:
        config = PARTIAL_CONFIG
        shows_rows = any(len(row["in_context"]) > len(f"…【{row['stretch']}】…") for row in table.to_pylist())
        if shows_rows:
            config = config.replace("  <Labels", _ROW_SHOWN)
    if "their_comments" in table.column_names:
        config = config.replace("</View>", _ANSWERS_SHOWN)
    return config.encode()
