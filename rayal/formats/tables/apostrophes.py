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
    bare = {name: value[1:] for name, value in row.items() if isinstance(value, str) and value.startswith("'")}
    if not bare:
        return row
    identity = str(row.get("id") or "").strip().lower()

    def is_its_text(text: str) -> bool:
        return is_decoded(text) and sentence_id(text) in identity

    ours = [name for name in _OTHERS if name in bare and row[name].startswith(_DEFUSED)]
    ours += ["text"] if "text" in bare and is_its_text(bare["text"]) else []
    text = bare["text"] if "text" in ours else row.get("text")
    cells = [name for name in _OF_THE_TEXT if name in bare]
    if isinstance(text, str) and text:
        asked = text[_start(row, identity) :]
        whole = [name for name in cells if without_spacing(from_pipe(row[name]).text) == without_spacing(text)]
        ours += [name for name in cells if name not in whole and _leading(row[name]) > _leading(asked)]
    else:
        ours += [name for name in cells if is_its_text(from_pipe(bare[name]).text)]
    return {**row, **{name: bare[name] for name in ours}}


def _start(row: Mapping[str, Any], identity: str) -> int:
    with suppress(ValueError, OverflowError):
        return int(float(str(row.get("stretch_start"))))
    return (stretch_in(identity) or (0, 0))[0]


def _leading(text: str) -> int:
    """Counts the apostrophes that a text starts with, whatever spaces and breaks are among them."""
    return text[: len(text) - len(text.lstrip("'| \t\r\n"))].count("'")
