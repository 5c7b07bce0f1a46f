"""Takes off the apostrophes that keep a CSV file's cells from being formulas, after it was saved in another format.

There, a cell's apostrophe might be text. So the row's id says whether its `text` has one too many, and the text says
the same of the other cells.
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from rayal.formats.text.pipe import from_pipe
from rayal.io.source import is_decoded
from rayal.text.alignment import without_spacing
from rayal.text.ids import sentence_id
from rayal.text.stretches import stretch_in

_OF_THE_TEXT = ("suggestion", "segmented", "partial", "answer", "stretch")
_OTHERS: tuple[str, ...] = ("annotator", "domain", "comment")
_DEFUSED = ("'=", "'+", "'-", "'@")


def without_our_apostrophes(row: Mapping[str, Any]) -> Mapping[str, Any]:
    """Gives the row without the apostrophes that rayal put before its cells. Those of the text itself stay."""
    stripped = {name: value[1:] for name, value in row.items() if isinstance(value, str) and value.startswith("'")}
    if not stripped:
        return row
    identity = str(row.get("id") or "").strip().lower()
    defused_columns = [name for name in _OTHERS if name in stripped and row[name].startswith(_DEFUSED)]
    text = row.get("text")
    if "text" in stripped and _is_text_of(identity, stripped["text"]):
        defused_columns.append("text")
        text = stripped["text"]
    for name in _OF_THE_TEXT:
        if name not in stripped:
            continue
        if isinstance(text, str) and text:
            is_defused = _has_extra_apostrophe(row[name], text, _stretch_start(row, identity))
        else:
            is_defused = _is_text_of(identity, from_pipe(stripped[name]).text)
        if is_defused:
            defused_columns.append(name)
    return {**row, **{name: stripped[name] for name in defused_columns}}


def _is_text_of(identity: str, text: str) -> bool:
    return is_decoded(text) and sentence_id(text) in identity


def _has_extra_apostrophe(cell: str, text: str, stretch_start: int) -> bool:
    """Says whether a cell starts with more apostrophes than the part of the text that it is about."""
    spells_whole_text = without_spacing(from_pipe(cell).text) == without_spacing(text)
    return not spells_whole_text and _leading(cell) > _leading(text[stretch_start:])


def _stretch_start(row: Mapping[str, Any], identity: str) -> int:
    with suppress(ValueError, OverflowError):
        return int(float(str(row.get("stretch_start"))))
    return (stretch_in(identity) or (0, 0))[0]


def _leading(text: str) -> int:
    """Counts the apostrophes that a text starts with, whatever spaces and breaks are among them."""
    return text[: len(text) - len(text.lstrip("'| \t\r\n"))].count("'")
