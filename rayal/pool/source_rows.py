"""Reads the rows of one of a pool's sources, and refuses one that holds labels."""

import logging
import re
from itertools import pairwise

from rayal.errors import bad_file
from rayal.formats import FORMATS
from rayal.formats.choice import first_lines, pool_format
from rayal.formats.format import Rows
from rayal.formats.tables import delimited, headless
from rayal.formats.tables.arrow import arrow_rows
from rayal.formats.tables.columns import column_name
from rayal.formats.text import conll
from rayal.formats.text.layouts import DESCRIPTIONS, layout_of
from rayal.io.source import Source
from rayal.pool.plain_text import Finding, NumberedText, first_finding, not_plain_text

log = logging.getLogger(__name__)

_ID_AND_TAB = re.compile(r" *\d+\t(?=[^\t]*\t*$)")
_COUNTER = re.compile(r" *(\d{1,9})(?:[.):] *| +)")
_WITH_A_TAG = re.compile(r".*\t| *\S+ +[!-~]|EOS")
_WIKI_MARKUP = re.compile(r'<doc id="[^>]*>|</doc>')
_WITH_COLUMNS = re.compile(r"\s*[^\t]+\t+\S")


def source_rows(source: Source, column: str, as_is: bool) -> Rows:
    """Gives a source's rows, with the text under `column`. With `as_is`, lines are not refused for how they look."""
    if (kind := pool_format(source)) == "arrow":
        return arrow_rows(source)
    if kind == "lines":
        return _text_rows(source, first_lines(source), column, as_is)
    if (pool_rows := FORMATS[kind].pool_rows) is None:
        raise bad_file(source.name, "this is labelled text", "Turn it into JSONL first, with `rayal convert`")
    return pool_rows(source, column)


def _text_rows(source: Source, sample: list[str], column: str, as_is: bool) -> Rows:
    """Reads a text on each line, unless the lines turn out to be a table's, or labels."""
    lines = [line for line in sample if line.strip()]
    headings = [column_name(cell.strip(' "')) for cell in re.split("[,;\t]", lines[0])] if lines else []
    if headless.is_number(column) or (column in headings and len(headings) > 1):
        return delimited.rows(source, (column,), "\t")
    prefix = _numbering(lines)
    if not as_is:
        bare_sample = [_without(prefix, line) for line in sample]
        _check_unlabelled(source.name, bare_sample)
        _check_no_columns(source.name, bare_sample)
    if prefix:
        log.info("%s: its lines are numbered, and the numbers are left out", source.name)
    return (
        (number, {column: _without(prefix, line)})
        for number, line in source.numbered()
        if not _WIKI_MARKUP.fullmatch(line)
    )


def _filled(lines: list[str]) -> list[NumberedText]:
    return [NumberedText(number, line) for number, line in enumerate(lines, 1) if line.strip()]


def _check_no_columns(name: str, lines: list[str]) -> None:
    filled = _filled(lines)
    tabbed = [row for row in filled if _WITH_COLUMNS.match(row.text)]
    if 2 * len(tabbed) > len(filled):
        place = headless.text_column([row.text.split("\t") for row in tabbed])
        remedy = f"To take one column, pass --text-column {place}"
        raise not_plain_text(name, Finding("columns between tabs", remedy, tabbed[0]))


def _check_unlabelled(name: str, lines: list[str]) -> None:
    """Refuses lines that are surely labels, and warns of those that may be.

    People write zero-width spaces unasked, and ordinary ones in Latin text, so those are no sign of labels.
    """
    layout = layout_of(lines)
    if layout is None or layout.format == "zero-width" or (layout.format == "spaces" and "".join(lines).isascii()):
        return
    if layout.format == "conll" and not _most([line for line in lines if line.strip()], _WITH_A_TAG):
        return  # a bare token on each line may as well be a short sentence
    if (style := conll.style_of(lines)) and style.misplaced_words(lines):
        return  # such as a chat's times, senders and messages
    if layout.format == "spaces" and first_finding(_filled(lines), may_be_labels=False):
        return  # such as a chat's log, which is refused for what it is
    kind, convert = DESCRIPTIONS[layout.format], f"`rayal convert --label-format {layout.format}`"
    if layout.is_sure or layout.format == "kytea":
        remedy = f"Turn it into JSONL first, with {convert}. If its lines are right as they are, pass --as-is"
        raise bad_file(name, f"this is labelled text ({kind})", remedy)
    log.warning("%s looks like labelled text (%s). If it is, turn it into JSONL first, with %s.", name, kind, convert)


def _without(prefix: re.Pattern[str] | None, line: str) -> str:
    return line[number.end() :] if prefix and (number := prefix.match(line)) else line


def _numbering(lines: list[str]) -> re.Pattern[str] | None:
    """Gives the pattern of the numbers that start the lines, or None if they are not numbered.

    A sentence may start with a number too, so numbers with no tab after them must count the lines from 0 or 1.
    """
    if _most(lines, _ID_AND_TAB):
        return _ID_AND_TAB
    counts = [int(number[1]) for number in map(_COUNTER.match, lines) if number]
    steps = sum(after == before + 1 for before, after in pairwise(counts))
    return _COUNTER if len(counts) > 2 and counts[0] <= 1 and 10 * (steps + 1) >= 9 * len(lines) else None


def _most(lines: list[str], pattern: re.Pattern[str]) -> bool:
    return 4 * sum(bool(pattern.match(line)) for line in lines) >= 3 * len(lines) > 0
