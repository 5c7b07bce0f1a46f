"""Reads word lists and dictionaries as people keep them: a word a line, perhaps with counts or tags, or a column."""

import io
import json
import logging
import math
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import filterfalse
from statistics import median

from rayal.errors import InputError, RowError, bad_file, brief
from rayal.formats.choice import word_list_format
from rayal.formats.label_files import data_files
from rayal.formats.reader import without_notes
from rayal.formats.tables import parquet, sheet, xlsx
from rayal.formats.tables.columns import column_name
from rayal.formats.tables.headless import Grid
from rayal.formats.text import lexicons
from rayal.formats.text.pipe import from_pipe
from rayal.io import archives
from rayal.io.loose_rows import loose_rows
from rayal.io.source import Source, check_decoded, is_decoded
from rayal.messages.wording import many
from rayal.runtime.weights import LONGEST
from rayal.storage import files
from rayal.text.rules import BadEntryError, Rules

log = logging.getLogger(__name__)


HEADINGS = ("word", "words", "headword", "term", "token", "lemma", "คำ", "คำศัพท์", "ศัพท์", "词", "词语", "単語")
"""The first of these that heads a column says where the words are."""

_COMMENT = re.compile(r"(?:^\s*(?://|```|;;|#(?!\s*[,;\t]))|\s#\s).*")
_MAY_COMMENT = re.compile("[/`;#]").search
_HASHTAG = re.compile(r"#\w\S*")
_VISIBLE = re.compile(r"\S")
_NUMBER = re.compile(r"[-+.,%()\d\s]*(?:\d[eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_BLANKS = " \t\r\n\xa0\u3000\u200b\ufeff"
_ESCAPE = re.compile(r"\\u([0-9A-Fa-f]{4})")
_KANA = re.compile("[\u3040-\u30ff]+")
_HAN = re.compile("[\u3400-\u9fff]")
_MOST_FIELDS = 6  # a line that spaces cut into more is a sentence
_REMEDY = "Put one word on each line, or in a column named `word`"


def read_words(urls: Sequence[str], encoding: str | None, read: Callable[[str], bytes] = files.read) -> list[str]:
    """Gives the distinct words of all the files, sorted. An entry with pipes gives each of its words."""
    all_words: dict[str, None] = {}  # a list is mostly in order already, and then sorts at once
    for url in data_files(urls):
        entries = entries_in(url, read(url), encoding)
        words = list(filterfalse(_NUMBER.fullmatch, "|".join(entries).split("|")))
        _check_lengths(url, words)
        distinct = dict.fromkeys(words)
        examples = words[len(words) // 6 :: math.ceil(len(words) / 3)]
        log.info("Read %s from %s, such as %s", many(len(distinct), "word"), url, ", ".join(map(repr, examples)))
        all_words |= distinct
    return sorted(all_words)


def _check_lengths(url: str, words: Sequence[str]) -> None:
    if 2 * sum(len(word) > LONGEST for word in words) > len(words):
        raise bad_file(url, f"most of its entries are over {LONGEST} code points, so it is not a word list", _REMEDY)
    if not any(2 <= len(word) <= LONGEST for word in words):
        raise bad_file(url, f"it has no word of 2 to {LONGEST} code points", _REMEDY)


def entries_in(url: str, data: bytes, encoding: str | None, has_cuts: bool = False) -> list[str]:
    """Gives the entries of every table in a file. With `has_cuts`, a pipe cuts an entry and never parts two columns."""
    entries = []
    for name, stream in without_notes(url, archives.members(url, io.BytesIO(data))):
        grids = _grids(Source(name, stream, encoding), has_cuts)
        tables = [[cells for _, cells in sheet.without_total(enumerate(grid))] for grid in grids]
        has_headed_table = any(_header_of(table) is not None for table in tables)
        for number, table in enumerate(tables, 1):
            if has_headed_table and _is_sheet_of_notes(table):
                log.warning("%s: sheet %d is passed over as notes. If it has words, head them `word`", name, number)
            else:
                entries += _words(name, table)
    return entries


def _is_sheet_of_notes(grid: Grid) -> bool:
    """Says whether a table has no header, and at least half of its rows hold a phrase and no mere word."""
    if _header_of(grid) is not None:
        return False
    rows = ([cell for cell in row if not _NUMBER.fullmatch(cell)] for row in grid)
    are_phrases = [all(len(cell.split()) > 1 for cell in row) for row in rows if row]
    return any(are_phrases) and 2 * sum(are_phrases) >= len(are_phrases)


def _grids(source: Source, has_cuts: bool) -> Iterator[Grid]:
    """Yields each table of the file as rows of cells."""
    kind = word_list_format(source)
    if kind == "xlsx":
        for page in xlsx.grids(source):
            yield [list(map(_cell_as_text, cells)) for _, cells in sheet.without_total(page)]
    elif kind == "parquet":
        yield _json_grid([row for _, row in parquet.rows(source)])
    elif kind == "jsonl":
        yield _json_grid(_json_items(source))
    else:
        yield _text_grid(source, kind in ("csv", "tsv"), has_cuts)


def _cell_as_text(cell: object) -> str:
    """Gives a workbook's cell as CSV would hold it. The numbers show which row is the header."""
    return str(cell) if type(cell) in (str, int, float) else ""


def _numbered_lines(source: Source) -> Iterator[tuple[int, str]]:
    for number, line in source.numbered():
        try:
            yield number, check_decoded(line)
        except RowError as problem:
            raise bad_file(source.name, problem.cause, problem.remedy, number) from None


def _json_items(source: Source) -> list[object]:
    """Gives the entries of a JSON array, the keys of a JSON object, or the values on the lines of JSONL."""
    values = list(_json_values(source))
    is_named_json = archives.inner_name(source.name).lower().endswith(".json")
    if len(values) != 1 or not (is_named_json or isinstance(values[0], list)):
        return values
    [document] = values
    if isinstance(document, dict):
        document = next((document[key] for key in HEADINGS if isinstance(document.get(key), list | dict)), document)
    return list(document) if isinstance(document, list | dict) else []


def _json_values(source: Source) -> Iterator[object]:
    """Yields the values that follow one another in a file, on one line each or on several."""
    numbered_lines = list(_numbered_lines(source))
    text = "\n".join(line for _, line in numbered_lines)
    decoder = json.JSONDecoder()
    end = 0
    while start := _VISIBLE.search(text, end):
        try:
            value, end = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            number, _ = numbered_lines[text.count("\n", 0, getattr(error, "pos", start.start()))]
            cause = f"it is not valid JSON ({getattr(error, 'msg', brief(error))})"
            raise bad_file(source.name, cause, "Correct it, or list the words one a line in a .txt", number) from None
        yield value


def _json_grid(items: Sequence[object]) -> Grid:
    """Gives a row for each item. Objects' keys make a header if one of them says that it holds the words."""
    keys = list(dict.fromkeys(key for item in items if isinstance(item, dict) for key in item))
    grid: list[list[str]] = [keys] if any(column_name(key) in HEADINGS for key in keys) else []
    for item in items:
        if isinstance(item, dict):
            cells = [item.get(key) for key in keys]
        else:
            cells = item if isinstance(item, list) else [item]
        grid.append([cell if isinstance(cell, str) else "" for cell in cells])
    return grid


def _text_grid(source: Source, is_sheet: bool, has_cuts: bool) -> Grid:
    """Cuts the lines at the separator that most of them have. A space is one only beside counts or tags."""
    uncommented = (_uncommented(line, has_cuts) if _MAY_COMMENT(line) else line for _, line in _numbered_lines(source))
    lines = lexicons.without_front_matter([line for line in uncommented if line.strip(_BLANKS)])
    if words := lexicons.words_of(lines):
        return [[word] for word in words]
    separator = _separator_of(lines, is_sheet, has_cuts)
    if separator is None:
        if lines and median(map(len, map(str.split, lines))) > _MOST_FIELDS:
            raise _holds_sentences(source.name)
        return list(zip(lexicons.without_counts([line.strip(_BLANKS) for line in lines])))
    grid = list(loose_rows(lines, separator, has_long_cells=is_sheet))
    most_columns = _MOST_FIELDS / 2 if separator == "|" else max(len(grid), _MOST_FIELDS)
    if grid and median(map(len, grid)) > most_columns and not lexicons.has_costs(grid):
        raise _holds_sentences(source.name)
    return [[cut, *row[2:]] if has_cuts and (cut := lexicons.as_cut(row)) else row for row in grid]


def _separator_of(lines: Sequence[str], is_sheet: bool, has_cuts: bool) -> str | None:
    """Gives the sign that parts the lines' columns, or None if they are not in columns."""
    signs = "\t;," if has_cuts else "\t;,|"
    lines_with = {sign: sum(sign in _THOUSANDS.sub("", line) for line in lines if sign in line) for sign in signs}
    for sign, count in lines_with.items():
        if 2 * count > len(lines):
            return sign
    if is_sheet:
        return max("\t;,", key=lines_with.__getitem__)
    return "\t" if lines_with["\t"] else None


def _holds_sentences(name: str) -> InputError:
    return bad_file(name, "its lines hold many words each, so it is not a word list", _REMEDY)


def _uncommented(line: str, has_cuts: bool) -> str:
    return line if has_cuts and _HASHTAG.fullmatch(line) else _COMMENT.sub("", line)


def _words(name: str, grid: Grid) -> list[str]:
    """Gives the cells of the column that is headed as the words, or else of the one that looks most like them."""
    header = _header_of(grid)
    if header is not None:
        names = [*map(column_name, grid[header])]
        place = names.index(next(heading for heading in HEADINGS if heading in names))
        words = _column([row for row in grid[header:] if row != grid[header]], place)
    else:
        words = _likeliest([_column(grid, place) for place in range(max(map(len, grid), default=0))])
    if all(map(str.isascii, words)) and 0 < 2 * len(set(words)) <= len(words):
        raise bad_file(name, "its entries repeat, so they are tags rather than words", _REMEDY)
    return words


def _header_of(grid: Grid) -> int | None:
    index = sheet.header_index(grid, HEADINGS)
    return index if index is not None and _is_header(grid, index) else None


def _is_header(grid: Grid, index: int) -> bool:
    """Says whether the row with a heading such as `word` is a header, since that may also be one of the words.

    It is one if it has no number, and either the next row has one or every row above it has fewer cells filled.
    """
    if _has_number(grid[index]):
        return False
    *filled_above, filled = (sum(bool(cell.strip()) for cell in row) for row in grid[: index + 1])
    is_above_numbers = index + 1 < len(grid) and _has_number(grid[index + 1])
    return is_above_numbers or max(filled_above, default=0) < filled


def _has_number(row: Sequence[str]) -> bool:
    return any(cell.strip() and _NUMBER.fullmatch(cell) for cell in row)


def _column(grid: Grid, place: int) -> list[str]:
    """Gives a column's cells. Sudachi's dictionaries spell some characters as escapes."""
    whole = "\n".join(row[place] for row in grid if place < len(row))
    cells = [line.strip(_BLANKS) for line in whole.splitlines()]
    if "\\u" in whole or not is_decoded(whole):
        cells = list(filter(is_decoded, (_ESCAPE.sub(lambda code: chr(int(code[1], 16)), cell) for cell in cells)))
    return list(filter(None, cells))


def _likeliest(columns: list[list[str]]) -> list[str]:
    """Gives the column that looks most like the words.

    Tags repeat, and ids and glosses are mostly ASCII. So it is the first varied column, in another script if any is.
    """
    if len(columns) < 2:
        return columns[0] if columns else []
    columns = [[] if all(map(_NUMBER.fullmatch, column)) else column for column in columns]
    distinct = [len(set(column)) for column in columns]
    distinct_foreign = [len({word for word in column if not word.isascii()}) for column in columns]
    counts = distinct_foreign if 4 * max(distinct_foreign) > max(distinct) else distinct
    first, *others = (column for column, count in zip(columns, counts, strict=True) if 2 * count >= max(counts))
    return others[0] if others and _are_readings_of(first, others[0]) else first


def _are_readings_of(readings: Sequence[str], spellings: Sequence[str]) -> bool:
    """Says whether one column is kana and the next their ideographs, as in an input method's list."""
    are_ideographs = 2 * sum(bool(_HAN.search(word)) for word in spellings) > len(spellings)
    if not are_ideographs or not all(map(_KANA.fullmatch, readings)):
        return False
    are_parts_of_speech = any(word.endswith("詞") for word in spellings)
    return not are_parts_of_speech


def read_rules(dictionaries: Sequence[str], built_in: Sequence[str], encoding: str | None = None) -> Rules:
    """Gives the rules that `--dictionary` and `--rule` ask for."""
    entries: list[list[str]] = []
    places: list[tuple[str, str]] = []
    for url in data_files(dictionaries):
        typed = entries_in(url, files.read(url), encoding, has_cuts=True)
        if not typed:
            raise bad_file(url, "the dictionary has no entry", "Put one word on each line")
        count = f"{len(typed):,} dictionary {'entry' if len(typed) == 1 else 'entries'}"
        log.info("Read %s from %s, such as %r", count, url, typed[len(typed) // 2])
        entries += [from_pipe(entry).tokens if "|" in entry or "\\" in entry else [entry] for entry in typed]
        places += [(url, entry) for entry in typed]
    try:
        return Rules(entries, [built_in] if isinstance(built_in, str) else built_in)
    except BadEntryError as error:
        url, entry = places[error.place]
        lines = io.StringIO(files.read(url).decode(errors="replace"), newline=None)
        line = next((number for number, line in enumerate(lines, 1) if entry in line), None)
        raise bad_file(url, error.cause, error.remedy, line) from None
    except ValueError as error:
        raise InputError(str(error)) from None
