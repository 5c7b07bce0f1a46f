"""Chooses the reader for one of a pool's sources. Its first lines say more than its name, which may say nothing."""

import io
import json
import logging
import re
from dataclasses import replace
from itertools import islice, pairwise

from rayal.errors import InputError, bad_file
from rayal.formats import FORMATS, archives, delimited, headless, jsonl, parquet, signatures
from rayal.formats.columns import Rows, column_name
from rayal.formats.layouts import DESCRIPTIONS, layout_of
from rayal.formats.names import format_of
from rayal.formats.source import Source
from rayal.pool.arrow_rows import arrow_rows

log = logging.getLogger(__name__)

_LINES = 400
_CONTROLS = re.compile("[\0-\x08\x0e-\x1a\x1c-\x1f]")
_DOCUMENTS = (b"%PDF-", b"\xd0\xcf\x11\xe0", b"SQLite format 3", *signatures.ZIP)
_ID_AND_TAB = re.compile(r" *\d+\t(?=[^\t]*\t*$)")
_COUNTER = re.compile(r" *(\d{1,9})(?:[.):] *| +)")
_WITH_A_TAG = re.compile(r".*\t| *\S+ +[!-~]|EOS")
_WIKI_MARKUP = re.compile(r'<doc id="[^>]*>|</doc>')


class NotTextError(InputError):
    """The source is a binary file of a kind that rayal does not read."""


def source_rows(source: Source, column: str) -> Rows:
    """Gives a source's rows, with the text under `column`."""
    head, kind = archives.head_of(source.stream), format_of(source.name)
    if head.startswith((signatures.ARROW_FILE, signatures.ARROW_STREAM)):
        return arrow_rows(source)
    if head.startswith(signatures.PARQUET):
        return parquet.rows(source)
    if kind in (None, "pipe", "label-studio"):
        sample = _first_lines(source, head)
        lines = [line for line in sample if line.strip()]
        if lines and _is_json_line(lines[0]):
            return jsonl.rows(source)
        if kind == "label-studio" or re.match(r'\s*(?:\[\s*)?\{\s*"[^"]*"\s*:', "".join(lines[:3])):
            return jsonl.document_rows(source)
        return _text_rows(source, sample, column)
    if (pool_rows := FORMATS[kind].pool_rows) is None:
        raise bad_file(source.name, "this is labelled text", "Turn it into JSONL first, with `rayal convert`")
    return pool_rows(source, column)


def _first_lines(source: Source, head: bytes) -> list[str]:
    sample = replace(source, stream=io.BytesIO(head))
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
