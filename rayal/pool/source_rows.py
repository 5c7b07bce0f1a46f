"""Reads the rows of one of a pool's sources, and refuses one that holds labels."""

import logging
import re
from itertools import pairwise

import pyarrow as pa

from rayal.errors import bad_file
from rayal.formats import FORMATS
from rayal.formats.choice import first_lines, pool_format
from rayal.formats.format import Rows
from rayal.formats.tables import delimited, headless
from rayal.formats.tables.arrow import arrow_rows
from rayal.formats.tables.columns import column_name
from rayal.formats.text.layouts import DESCRIPTIONS, layout_of
from rayal.io.source import Source

log = logging.getLogger(__name__)

_ID_AND_TAB = re.compile(r" *\d+\t(?=[^\t]*\t*$)")
_COUNTER = re.compile(r" *(\d{1,9})(?:[.):] *| +)")
_WITH_A_TAG = re.compile(r".*\t| *\S+ +[!-~]|EOS")
_WIKI_MARKUP = re.compile(r'<doc id="[^>]*>|</doc>')


_JUDGED, _BYTES = 200, 2000
_MARKUP = re.compile(r"\s*(?:<[/?!]?[A-Za-z][^<>]*>|__label__|\{\\rtf|\\(?:par|u\d)|[\d:.,]+ --> \d)")


def source_rows(source: Source, column: str) -> Rows:
    """Gives a source's rows, with the text under `column`."""
    if (kind := pool_format(source)) == "arrow":
        return arrow_rows(source)
    if kind == "lines":
        return _text_rows(source, first_lines(source), column)
    if (pool_rows := FORMATS[kind].pool_rows) is None:
        raise bad_file(source.name, "this is labelled text", "Turn it into JSONL first, with `rayal convert`")
    return pool_rows(source, column)


def _text_rows(source: Source, sample: list[str], column: str) -> Rows:
    """Reads a text on each line, unless the lines turn out to be a table's, or labels."""
    lines = [line for line in sample if line.strip()]
    headings = [column_name(cell.strip(' "')) for cell in re.split("[,;\t]", lines[0])] if lines else []
    if headless.is_number(column) or (column in headings and len(headings) > 1):
        return delimited.rows(source, (column,), "\t")
    prefix = _numbering(lines)
    _check_unlabelled(source.name, [_without(prefix, line) for line in sample])
    if prefix:
        log.info("%s: its lines are numbered, and the numbers are left out", source.name)
    elif _most(lines, re.compile(r"\s*[^\t]+\t+\S")):
        message = "%s has tabs in most lines, and each line is taken whole. To take one column, pass --text-column %d"
        log.warning(message, source.name, headless.text_column([line.split("\t") for line in lines]))
    is_wiki = bool(lines and _WIKI_MARKUP.fullmatch(lines[0]))
    return (
        (number, {column: _without(prefix, line)})
        for number, line in source.numbered()
        if not (is_wiki and _WIKI_MARKUP.fullmatch(line))
    )


def _check_unlabelled(name: str, lines: list[str]) -> None:
    """People write zero-width spaces unasked, and ordinary ones in Latin text, so those are no sign of labels."""
    layout = layout_of(lines)
    if layout is None or layout.format == "zero-width" or (layout.format == "spaces" and "".join(lines).isascii()):
        return
    if layout.format == "conll" and not _most([line for line in lines if line.strip()], _WITH_A_TAG):
        return  # a bare token on each line may as well be a short sentence
    kind, convert = DESCRIPTIONS[layout.format], f"`rayal convert --label-format {layout.format}`"
    if layout.is_sure or layout.format == "kytea":
        remedy = f"Turn it into JSONL first, with {convert}. If its lines are right as they are, pass --text-column 1"
        raise bad_file(name, f"this is labelled text ({kind})", remedy)
    log.warning("%s looks like labelled text (%s). If it is, turn it into JSONL first, with %s.", name, kind, convert)


def _without(prefix: re.Pattern[str] | None, line: str) -> str:
    return line[found.end() :] if prefix and (found := prefix.match(line)) else line


def _numbering(lines: list[str]) -> re.Pattern[str] | None:
    """A sentence may start with a number, so one with no tab after it must be counting the lines."""
    if _most(lines, _ID_AND_TAB):
        return _ID_AND_TAB
    counts = [int(found[1]) for found in map(_COUNTER.match, lines) if found]
    steps = sum(after == before + 1 for before, after in pairwise(counts))
    return _COUNTER if len(counts) > 2 and counts[0] <= 1 and 10 * (steps + 1) >= 9 * len(lines) else None


def _most(lines: list[str], pattern: re.Pattern[str]) -> bool:
    return 4 * sum(bool(pattern.match(line)) for line in lines) >= 3 * len(lines) > 0


def warn_of_leftovers(name: str, column: pa.ChunkedArray, may_be_labels: bool) -> None:
    """`column` holds the texts as bytes. They are kept as they are, since any text may be meant."""
    texts = [text[:_BYTES].decode(errors="ignore") for text in column[:_JUDGED].to_pylist() if text]
    if 4 * len(marked := list(filter(_MARKUP.match, texts))) > len(texts):
        message = (
            "%s: many texts start with markup, which is kept as text: %r. If that is not meant, build from plain text."
        )
        log.warning(message, name, marked[0][:40])
    elif may_be_labels and (layout := layout_of(texts)) and layout.is_sure and layout.format in ("pipe", "tagged"):
        message = (
            "%s: the texts look labelled (%s), and their marks are kept as text. If they are, build from raw text."
        )
        log.warning(message, name, DESCRIPTIONS[layout.format])
