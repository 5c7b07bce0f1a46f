"""Reads Prodigy's exports. Only an accepted task is a label, and its offsets count code points."""

from dataclasses import replace

from rayal.formats.format import Record, Row
from rayal.formats.tables import columns
from rayal.formats.tables.tokens import are_characters
from rayal.formats.tools import label_studio
from rayal.formats.tools.spans import LABEL


def is_task(row: Row) -> bool:
    return row.get("answer") in ("accept", "reject", "ignore") and any(key in row for key in ("tokens", "spans"))


def record(line: int, task: Row) -> Record:
    """Gives a task's record. Its words are its `tokens`, unless its `spans` mark words."""
    signed = {"annotator": task.get("_annotator_id") or task.get("_session_id"), **task}
    blank = columns.record(line, {key: value for key, value in signed.items() if key != "tokens"})
    if task["answer"] != "accept":
        return replace(blank, labels=None, mark="skip")
    by_tokens = columns.record(line, signed)
    spans = task.get("spans") or []
    text = by_tokens.text or (by_tokens.labels.text if by_tokens.labels else None)
    if not spans or not text:
        return by_tokens
    # Over tokens that are words already, spans of any other name are entities.
    are_words = all(str(span.get("label")).casefold() in (LABEL, "token") for span in spans)
    if are_words or not by_tokens.labels or are_characters(by_tokens.labels.tokens):
        return replace(blank, text=text, labels=label_studio.from_values(replace(blank, text=text), spans))
    return by_tokens
