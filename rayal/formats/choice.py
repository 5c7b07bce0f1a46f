"""The one place that settles the format of a file, from its name, its first lines and what the user has said.

Throughout, `named` is the format that the file's extension stands for, and `stated` is the user's --label-format.
The keys of `DESCRIPTIONS` are the formats that are plain text, as against tables.
"""

import io
import json
import re
from collections.abc import Sequence
from contextlib import closing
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

_SHEETS = ("csv", "tsv")
_JSON = ("jsonl", "label-studio", "doccano")
_HEADER = re.compile(r"(?:^|[,;\t])[ \"]*(text|segmented|tokens|partial)[ \"]*(?=$|[,;\t])", re.IGNORECASE)
_JSON_START = re.compile(r'\s*(?:\[\s*)?\{\s*"[^"]*"\s*:')
_ROWS_ABOVE_A_HEADER = 50
_SAMPLE_LINES = 400
_CONTROLS = re.compile("[\0-\x08\x0e-\x1a\x1c-\x1f]")

_DOCUMENTS = (b"%PDF-", signatures.OLD_OFFICE, b"SQLite format 3", *signatures.ZIP)


def chosen_format(source: Source, stated: str | None) -> str:
    """Gives the format of a file of labels. `stated` is the user's --label-format.

    The file's name decides, unless its contents plainly say otherwise. The flag applies only to the files that this
    leaves in doubt, so one command can read a sheet and pipe text beside a file that needs `--label-format spaces`.
    A file that may be one thing or another is refused, with the flag that reads it.
    """
    if certain := format_by_contents(source.name, source.stream):
        return certain
    named = format_of(source.name)
    if stated and named in ("xlsx", "parquet") and not head_of(source.stream).startswith((*ZIP, PARQUET)):
        named = None  # it does not even start as such a file does, so the name is wrong
    if settled := _settled_without_reading(named, stated):
        return settled

    head = _head(source, is_text=bool(stated or named))
    table_format = _table_format(head)
    if named in _SHEETS or named in _JSON:
        return _format_of_named_table(source.name, named, stated, table_format, head)
    if stated and stated not in DESCRIPTIONS:  # a text file, and a flag that may be meant for a table beside it
        return stated if table_format else _plain_layout(head) or stated
    return table_format or _format_of_text(source.name, stated or named, head, is_stated=stated is not None)


def _settled_without_reading(named: str | None, stated: str | None) -> str | None:
    """Gives the format if the name or the flag leaves no doubt, or None if the first lines must be looked at."""
    if named is None:
        return stated if stated not in DESCRIPTIONS else None
    if named in _JSON:
        return None if stated else named
    is_often_wrong = named in DESCRIPTIONS or named in _SHEETS
    return None if is_often_wrong else named


def _plain_layout(head: Sequence[str]) -> str | None:
    """Gives the format of lines that are surely one layout of text, and that start as no table does."""
    if not head or re.search('[,;\t"<{]', head[0]):
        return None
    layout = layout_of(head)
    return layout.format if layout and layout.is_sure else None


def _head(source: Source, is_text: bool) -> list[str]:
    """Gives the file's first lines, and rewinds it. A binary file is refused, unless it is said to be text."""
    try:
        with closing(source.bare_lines()) as lines:
            head, _ = with_head(lines)
        is_binary = any("\0" in line for line in head)
    except InputError:
        if is_text:
            raise
        is_binary = True
    source.stream.seek(0)
    if is_binary and not is_text:
        remedy = "Save it as plain text, CSV or xlsx; if it is text, give --label-format and --encoding"
        raise bad_file(source.name, "this is not text, nor any other kind of file that rayal reads", remedy)
    return head


def _table_format(head: Sequence[str]) -> str | None:
    """Recognises rows with named columns, such as the .txt that a spreadsheet saves as Unicode text."""
    first_lines = head[:_ROWS_ABOVE_A_HEADER]
    start = "\n".join(first_lines)
    if _JSON_START.match(start):
        first_line = start.lstrip().partition("\n")[0].rstrip()
        has_an_object_a_line = first_line.startswith("{") and first_line.endswith("}")
        return "jsonl" if has_an_object_a_line else "label-studio"
    for line in first_lines:
        if "|" in line:
            break
        if {name.lower() for name in _HEADER.findall(line)} & {"segmented", "partial"}:
            return "tsv" if "\t" in line else "csv"
    return None


def _format_of_named_table(
    name: str, named: str, stated: str | None, table_format: str | None, head: Sequence[str]
) -> str:
    """Gives the format of a file whose name says that it is CSV, TSV or JSON."""
    family = _SHEETS if named in _SHEETS else _JSON
    if stated in family:
        return stated or named
    first_lines = head[:_ROWS_ABOVE_A_HEADER]
    if family is _JSON:
        is_as_named = "".join(first_lines).lstrip().startswith(("{", "[")) or not any(head)
    else:
        is_as_named = any(map(_HEADER.search, first_lines)) and table_format not in _JSON
    if is_as_named:
        return named
    if layout_of(head) == Layout("conll", is_sure=True):  # such files are often called .tsv
        return "conll"
    if not stated:
        return named
    if stated not in DESCRIPTIONS:
        return stated
    lines_with_cells = sum(bool(re.match(r"[^|\s]*[,;\t]", line)) for line in head)
    if 2 * lines_with_cells > len(head):
        return named  # its header is missing or misspelt, which its own reader explains best
    return _format_of_text(name, stated, head, is_stated=True)


def _format_of_text(name: str, claimed: str | None, head: Sequence[str], is_stated: bool) -> str:
    """Gives the format of a text file, which its name or the flag has `claimed`, or refuses it as in doubt."""
    layout = layout_of(head)
    apparent = layout.format if layout else None
    if claimed == "kytea" and apparent not in ("tagged", "conll") and kytea.can_read(head):
        return claimed
    if layout and layout.is_sure and (claimed or apparent != "pipe"):
        return layout.format
    if "spaces" in (claimed, apparent):
        _check_only_spaces_separate(name, head)
    if claimed and apparent in (None, claimed):
        return claimed
    if claimed and not all(map(is_decoded, head)):  # the encoding comes first, and the reader names its line
        return claimed
    if apparent is None:
        raise bad_file(name, "neither its name nor its lines say what format it is in", _any_format())
    cause = f"this looks like {DESCRIPTIONS[apparent]}"
    if claimed:
        cause += f", not {DESCRIPTIONS[claimed]}" if is_stated else ", which its name does not say"
    first_line = next(number for number, line in enumerate(head, 1) if line.strip())
    raise bad_file(name, cause, f"If it is, pass --label-format {apparent}", first_line)


def _check_only_spaces_separate(name: str, head: Sequence[str]) -> None:
    """Refuses the layouts that look like words between spaces, and would be misread as that."""
    if "EOS" in head:
        cause = "it has a word on each line, with features and other lines that rayal does not read"
        raise bad_file(name, cause, "Keep just the first field of each word's line, and the lines that say EOS", 1)
    if sign := padded_separator(head):
        raise bad_file(name, f"`{sign}` and a space stand between its words", "Put just a `|` in their place", 1)


def _any_format() -> str:
    return f"If it holds labels, pass --label-format with one of {', '.join(FORMATS)}, or write it as one"


class NotTextError(InputError):
    """The source is a binary file of a kind that rayal does not read."""


def pool_format(source: Source) -> str:
    """Give the format of a pool's source. Under a name such as .txt or .json, its first lines decide.

    Beside the formats of labels there are "arrow", and "lines" for plain text. Any JSON document is "label-studio".
    """
    head = head_of(source.stream)
    named = format_of(source.name)
    if head.startswith((signatures.ARROW_FILE, signatures.ARROW_STREAM)):
        return "arrow"
    if head.startswith(PARQUET):
        return "parquet"
    if named and named not in ("pipe", "label-studio"):
        return named
    lines = [line for line in first_lines(source) if line.strip()]
    if lines and _is_json_line(lines[0]):
        return "jsonl"
    is_json_document = named == "label-studio" or _JSON_START.match("".join(lines[:3]))
    return "label-studio" if is_json_document else "lines"


def word_list_format(source: Source) -> str:
    """Give the format of a word list, or "lines" for any text that is not a sheet or JSON."""
    named = format_by_contents(source.name, source.stream) or format_of(source.name)
    if named in _JSON:
        return "jsonl"
    if named and named in ("xlsx", "parquet", *_SHEETS):
        return named
    return "lines"


def first_lines(source: Source) -> list[str]:
    """Give the first lines of a pool's source, or refuse one that is not text."""
    head = head_of(source.stream)
    sample = replace(source, stream=io.BytesIO(head))
    try:
        lines = [line.rstrip("\r\n") for line in islice(sample.lines(), _SAMPLE_LINES)]
        text = "".join(lines)
        is_binary = len(_CONTROLS.findall(text)) > max(len(text) // 20, 8)
    except InputError:
        if source.encoding:
            raise
        is_binary = True
    if is_binary or head.startswith(_DOCUMENTS):
        cause = "this is a binary file, or text that is damaged or in an unusual encoding"
        remedy = "Give text, CSV, xlsx, JSONL, Parquet or Arrow. If it is text, name its encoding with --encoding"
        raise NotTextError(str(bad_file(source.name, cause, remedy)))
    last_line_may_be_cut = len(head) == archives.HEAD
    return lines[:-1] if last_line_may_be_cut and len(lines) > 1 else lines


def _is_json_line(line: str) -> bool:
    try:
        return isinstance(json.loads(line, strict=False), dict)
    except (ValueError, RecursionError):  # a document may be longer than the sample
        return line.startswith('{"') and len(line.encode(errors="replace")) > archives.HEAD // 4
