"""The one place that settles the format of a file, from its name, its first lines and what the user has said."""

import io
import json
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from rayal.errors import InputError, bad_file
from rayal.formats import FORMATS
from rayal.formats.names import format_of
from rayal.formats.text import kytea
from rayal.formats.text.layouts import DESCRIPTIONS, Layout, layout_of, padded_separator
from rayal.io import archives, signatures
from rayal.io.archives import head_of
from rayal.io.signatures import PARQUET, ZIP, format_by_contents
from rayal.io.source import Source, is_decoded, with_head

_SHEETS, _JSON = ("csv", "tsv"), ("jsonl", "label-studio", "doccano")
_HEADER = re.compile(r"(?:^|[,;\t])[ \"]*(text|segmented|tokens|partial)[ \"]*(?=$|[,;\t])", re.IGNORECASE)
_JSON_START = re.compile(r'\s*(?:\[\s*)?\{\s*"[^"]*"\s*:')
_ROWS_ABOVE_A_HEADER = 50


_LINES = 400


_CONTROLS = re.compile("[\0-\x08\x0e-\x1a\x1c-\x1f]")


_DOCUMENTS = (b"%PDF-", signatures.OLD_OFFICE, b"SQLite format 3", *signatures.ZIP)


def chosen_format(source: Source, stated: str | None) -> str:
    """The name decides unless the contents plainly say otherwise, and the `stated` format is for the files left over.

    A file that may be one thing or another is refused, with the flag that reads it.
    """
    if certain := format_by_contents(source.name, source.stream):
        return certain
    named = format_of(source.name)
    if stated and named in ("xlsx", "parquet") and not head_of(source.stream).startswith((*ZIP, PARQUET)):
        named = None  # it is not even a damaged one
    if named and named not in (*DESCRIPTIONS, *_SHEETS, *_JSON):
        return named
    if stated and not named and stated not in DESCRIPTIONS:
        return stated
    if not stated and named in _JSON:
        return named
    head = _head(source, is_text=bool(stated or named))
    table = _table_in(head)
    if named in _SHEETS or named in _JSON:
        return _of_a_table(source.name, named, stated, table, head)
    if stated and stated not in DESCRIPTIONS:  # perhaps the flag is meant for another file
        is_plain = not table and head and not re.search('[,;\t"<{]', head[0]) and (layout := layout_of(head))
        return layout.format if is_plain and layout and layout.is_sure else stated
    return table or _of_text(source.name, stated or named, layout_of(head), head, stated is not None)


def _head(source: Source, is_text: bool) -> list[str]:
    try:
        head = with_head(lines := source.bare_lines())[0]
        lines.close()
    except InputError:
        if is_text:
            raise
        head = ["\0"]
    source.stream.seek(0)
    if not is_text and any("\0" in line for line in head):
        remedy = "Save it as plain text, CSV or xlsx; if it is text, give --label-format and --encoding"
        raise bad_file(source.name, "this is not text, nor any other kind of file that rayal reads", remedy)
    return head


def _table_in(head: Sequence[str]) -> str | None:
    """Recognises rows with named columns, such as the .txt that a spreadsheet saves as Unicode text."""
    if _JSON_START.match(start := "\n".join(head[:_ROWS_ABOVE_A_HEADER])):
        return "jsonl" if start.lstrip()[0] == "{" and head[0].rstrip().endswith("}") else "label-studio"
    for line in head[:_ROWS_ABOVE_A_HEADER]:
        if "|" in line:
            break
        if {name.lower() for name in _HEADER.findall(line)} & {"segmented", "partial"}:
            return "tsv" if "\t" in line else "csv"
    return None


def _of_a_table(name: str, named: str, stated: str | None, table: str | None, head: Sequence[str]) -> str:
    family = _SHEETS if named in _SHEETS else _JSON
    if stated in family:
        return stated or named
    if family is _JSON:
        is_as_named = "".join(head[:_ROWS_ABOVE_A_HEADER]).lstrip().startswith(("{", "[")) or not any(head)
    else:
        is_as_named = any(map(_HEADER.search, head[:_ROWS_ABOVE_A_HEADER])) and table not in _JSON
    if is_as_named:
        return named
    if layout_of(head) == Layout("conll", True):  # such files are often called .tsv
        return "conll"
    # Rows whose header is missing or misspelt are for their own reader to refuse.
    has_cells = 2 * sum(bool(re.match(r"[^|\s]*[,;\t]", line)) for line in head) > len(head)
    if not stated or (stated in DESCRIPTIONS and has_cells):
        return named
    return _of_text(name, stated, layout_of(head), head, True) if stated in DESCRIPTIONS else stated


def _of_text(name: str, claimed: str | None, layout: Layout | None, head: Sequence[str], is_stated: bool) -> str:
    if claimed == "kytea" and not (layout and layout.format in ("tagged", "conll")) and kytea.can_read(head):
        return claimed
    if layout and layout.is_sure and (claimed or layout.format != "pipe"):
        return layout.format
    if "spaces" in (claimed, layout and layout.format) and "EOS" in head:
        remedy = "Keep just the first field of each word's line, and the lines that say EOS"
        raise bad_file(
            name, "it has a word on each line, with features and other lines that rayal does not read", remedy, 1
        )
    if "spaces" in (claimed, layout and layout.format) and (sign := padded_separator(head)):
        raise bad_file(name, f"`{sign}` and a space stand between its words", "Put just a `|` in their place", 1)
    if claimed and (layout is None or layout.format == claimed):
        return claimed
    if claimed and not all(map(is_decoded, head)):  # the encoding comes first, and the reader names its line
        return claimed
    if layout is None:
        raise bad_file(name, "neither its name nor its lines say what format it is in", _any_format())
    first = next(number for number, line in enumerate(head, 1) if line.strip())
    cause = f"this looks like {DESCRIPTIONS[layout.format]}"
    if claimed:
        cause += f", not {DESCRIPTIONS[claimed]}" if is_stated else ", which its name does not say"
    raise bad_file(name, cause, f"If it is, pass --label-format {layout.format}", first)


def _any_format() -> str:
    return f"If it holds labels, pass --label-format with one of {', '.join(FORMATS)}, or write it as one"


class NotTextError(InputError):
    """The source is a binary file of a kind that rayal does not read."""


def pool_format(source: Source) -> str:
    """Give the format of a pool's source, or "arrow". Its first lines say more than its name, which may say nothing."""
    head, named = head_of(source.stream), format_of(source.name)
    if head.startswith((signatures.ARROW_FILE, signatures.ARROW_STREAM)):
        return "arrow"
    if head.startswith(PARQUET):
        return "parquet"
    if named and named not in ("pipe", "label-studio"):
        return named
    lines = [line for line in first_lines(source) if line.strip()]
    if lines and _is_json_line(lines[0]):
        return "jsonl"
    return "label-studio" if named == "label-studio" or _JSON_START.match("".join(lines[:3])) else "lines"


def word_list_format(source: Source) -> str:
    """Give the format of a word list, or "lines" for any text that is not a sheet or JSON."""
    named = format_by_contents(source.name, source.stream) or format_of(source.name)
    return "jsonl" if named in _JSON else named if named and named in ("xlsx", "parquet", *_SHEETS) else "lines"


def first_lines(source: Source) -> list[str]:
    """Give the first lines of a pool's source, or refuse one that is not text."""
    sample = replace(source, stream=io.BytesIO(head := head_of(source.stream)))
    try:
        lines = [line.rstrip("\r\n") for line in islice(sample.lines(), _LINES)]
        is_binary = len(_CONTROLS.findall(text := "".join(lines))) > max(len(text) // 20, 8)
    except InputError:
        if source.encoding:
            raise
        is_binary = True
    if is_binary or head.startswith(_DOCUMENTS):
        cause = "this is a binary file, or text that is damaged or in an unusual encoding"
        remedy = "Give text, CSV, xlsx, JSONL, Parquet or Arrow. If it is text, name its encoding with --encoding"
        raise NotTextError(str(bad_file(source.name, cause, remedy)))
    return lines[:-1] or lines if len(head) == archives.HEAD else lines


def _is_json_line(line: str) -> bool:
    try:
        return isinstance(json.loads(line, strict=False), dict)
    except (ValueError, RecursionError):  # a document may be longer than the sample
        return line.startswith('{"') and len(line.encode(errors="replace")) > archives.HEAD // 4
