"""Reads word lists and dictionaries as people keep them: a word a line, perhaps with counts or tags, or a column."""

import io
import json
import logging
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, filterfalse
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
_NUMBER = re.compile(r"[-+.,%()\d\s]*(?:\d[eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_BLANKS = " \t\r\n\xa0\u3000\u200b\ufeff"
_ESCAPE = re.compile(r"\\u([0-9A-Fa-f]{4})")
_KANA, _HAN = re.compile("[\u3040-\u30ff]+"), re.compile("[\u3400-\u9fff]")
_MOST_FIELDS = 6  # a line that spaces cut into more is a sentence
_REMEDY = "Put one word on each line, or in a column named `word`"


def read_words(urls: Sequence[str], encoding: str | None, read: Callable[[str], bytes] = files.read) -> list[str]:
    """Gives the distinct words of all the files, in order."""
    words: dict[str, None] = {}  # a list is mostly in order already, and then sorts at once
    for url in data_files(urls):
        entries = "|".join(chain.from_iterable(own for _, own in entries_in(url, read(url), encoding)))
        found = list(filterfalse(_NUMBER.fullmatch, entries.split("|")))
        if 2 * sum(len(word) > LONGEST for word in found) > len(found):
            raise bad_file(
                url, f"most of its entries are over {LONGEST} code points, so it is not a word list", _REMEDY
            )
        if not any(2 <= len(word) <= LONGEST for word in found):
            raise bad_file(url, f"it has no word of 2 to {LONGEST} code points", _REMEDY)
        distinct = dict.fromkeys(found)
        shown = ", ".join(map(repr, found[len(found) // 6 :: -(-len(found) // 3)]))
        log.info("Read %s from %s, such as %s", many(len(distinct), "word"), url, shown)
        words |= distinct
    return sorted(words)


def entries_in(url: str, data: bytes, encoding: str | None, has_cuts: bool = False) -> Iterator[tuple[str, list[str]]]:
    """Yields the entries of each table in a file, with its name. With `has_cuts`, a pipe never parts two columns."""
    for name, stream in without_notes(url, archives.members(url, io.BytesIO(data))):
        for grid in _grids(Source(name, stream, encoding), has_cuts):
            yield name, _words(name, [cells for _, cells in sheet.without_total(enumerate(grid))])


def _grids(source: Source, has_cuts: bool) -> Iterator[Grid]:
    """Yields each table of the file as rows of cells."""
    kind = word_list_format(source)
    if kind == "xlsx":
        for page in xlsx.grids(source):
            yield [[cell if isinstance(cell, str) else "" for cell in cells] for _, cells in sheet.without_total(page)]
    elif kind == "parquet":
        yield _json_grid([row for _, row in parquet.rows(source)])
    elif kind == "jsonl":
        yield _json_grid(_json_items(source))
    else:
        yield _text_grid(source, kind in ("csv", "tsv"), has_cuts)


def _lines(source: Source) -> Iterator[str]:
    for number, line in source.numbered():
        try:
            yield check_decoded(line)
        except RowError as problem:
            raise bad_file(source.name, problem.cause, problem.remedy, number) from None


def _json_items(source: Source) -> list[object]:
    """Gives the entries of a JSON array, the keys of a JSON object, or the lines of JSONL."""
    lines = list(_lines(source))
    try:
        is_whole = archives.inner_name(source.name).lower().endswith(".json")
        value = json.loads("\n".join(lines)) if is_whole else [json.loads(line) for line in lines]
    except (ValueError, RecursionError) as error:
        raise bad_file(source.name, f"it is not valid JSON ({brief(error)})", _REMEDY) from None
    if isinstance(value, dict):
        value = next((value[key] for key in HEADINGS if isinstance(value.get(key), list | dict)), value)
    return list(value) if isinstance(value, list | dict) else []


def _json_grid(items: Sequence[object]) -> Grid:
    names = list(dict.fromkeys(name for item in items if isinstance(item, dict) for name in item))
    rows = (
        [*map(item.get, names)] if isinstance(item, dict) else item if isinstance(item, list) else [item]
        for item in items
    )
    header = [names] if {*map(column_name, names)} & {*HEADINGS} else []
    return header + [[cell if isinstance(cell, str) else "" for cell in row] for row in rows]


def _text_grid(source: Source, is_sheet: bool, has_cuts: bool) -> Grid:
    """Cuts the lines at the separator that most of them have. A space is one only beside counts or tags."""
    bare = (_uncommented(line, has_cuts) if _MAY_COMMENT(line) else line for line in _lines(source))
    lines = lexicons.without_front_matter([line for line in bare if line.strip(_BLANKS)])
    if known := lexicons.words_of(lines):
        return [[word] for word in known]
    marks = "\t;," if has_cuts else "\t;,|"
    counts = {mark: sum(mark in _THOUSANDS.sub("", line) for line in lines if mark in line) for mark in marks}
    mark = next((mark for mark, count in counts.items() if 2 * count > len(lines)), None)
    if mark is None and not is_sheet and not counts["\t"]:
        if lines and median(map(len, map(str.split, lines))) > _MOST_FIELDS:
            raise bad_file(source.name, "its lines hold many words each, so it is not a word list", _REMEDY)
        return list(zip(lexicons.without_counts([line.strip(_BLANKS) for line in lines])))
    mark = mark or max("\t;," if is_sheet else "\t", key=counts.__getitem__)
    grid = list(loose_rows(lines, mark, has_long_cells=is_sheet))
    width = median(map(len, grid)) if grid else 0
    if width > (_MOST_FIELDS / 2 if mark == "|" else max(len(grid), _MOST_FIELDS)) and not lexicons.has_costs(grid):
        raise bad_file(source.name, "its lines hold many words each, so it is not a word list", _REMEDY)
    return [[cut, *row[2:]] if has_cuts and (cut := lexicons.as_cut(row)) else row for row in grid]


def _uncommented(line: str, has_cuts: bool) -> str:
    return line if has_cuts and _HASHTAG.fullmatch(line) else _COMMENT.sub("", line)


def _words(name: str, grid: Grid) -> list[str]:
    """Gives the cells of the column that is headed as the words, or else of the one that looks most like them."""
    header = sheet.header_index(grid, HEADINGS)
    if header is not None and _is_header(grid, header):
        names = [*map(column_name, grid[header])]
        place = names.index(next(heading for heading in HEADINGS if heading in names))
        words = _column([row for row in grid[header:] if row != grid[header]], place)
    else:
        words = _likeliest([_column(grid, place) for place in range(max(map(len, grid), default=0))])
    if all(map(str.isascii, words)) and 0 < 2 * len(set(words)) <= len(words):
        raise bad_file(name, "its entries repeat, so they are tags rather than words", _REMEDY)
    return words


def _is_header(grid: Grid, index: int) -> bool:
    """A heading can also be one of the words. It is a heading above numbers, or if no row above it is as full."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in grid[: index + 1]]
    has_count = any(cell.strip() and _NUMBER.fullmatch(cell) for cell in grid[index])
    is_counted = any(cell.strip() and _NUMBER.fullmatch(cell) for row in grid[index + 1 : index + 2] for cell in row)
    return not has_count and (is_counted or max(filled[:-1], default=0) < filled[-1])


def _column(grid: Grid, place: int) -> list[str]:
    """Gives a column's cells. Sudachi's dictionaries spell some characters as escapes."""
    whole = "\n".join(row[place] for row in grid if place < len(row))
    cells = [line.strip(_BLANKS) for line in whole.splitlines()]
    if "\\u" in whole or not is_decoded(whole):
        cells = list(filter(is_decoded, (_ESCAPE.sub(lambda code: chr(int(code[1], 16)), cell) for cell in cells)))
    return list(filter(None, cells))


def _likeliest(columns: list[list[str]]) -> list[str]:
    """Tags repeat, and ids and glosses are mostly ASCII. So take the first varied column, in another script if any.

    An input method's list starts with readings, so kana gives way to a column of ideographs that is as varied.
    """
    if len(columns) < 2:
        return columns[0] if columns else []
    columns = [[] if all(map(_NUMBER.fullmatch, column)) else column for column in columns]
    variety = [len(set(column)) for column in columns]
    unspaced = [len({word for word in column if not word.isascii()}) for column in columns]
    counts = unspaced if 4 * max(unspaced) > max(variety) else variety
    first, *others = (column for column, count in zip(columns, counts, strict=True) if 2 * count >= max(counts))
    spelt = [one for one in others[:1] if 2 * sum(bool(_HAN.search(word)) for word in one) > len(one)]
    is_reading = spelt and all(map(_KANA.fullmatch, first)) and not any(word.endswith("詞") for word in spelt[0])
    return spelt[0] if is_reading else first


def read_rules(dictionaries: Sequence[str], built_in: Sequence[str], encoding: str | None = None) -> Rules:
    """Gives the rules that `--dictionary` and `--rule` ask for."""
    entries: list[list[str]] = []
    places: list[tuple[str, str]] = []
    for url in data_files(dictionaries):
        found = [entry for _, own in entries_in(url, files.read(url), encoding, has_cuts=True) for entry in own]
        if not found:
            raise bad_file(url, "the dictionary has no entry", "Put one word on each line")
        count = f"{len(found):,} dictionary {'entry' if len(found) == 1 else 'entries'}"
        log.info("Read %s from %s, such as %r", count, url, found[len(found) // 2])
        entries += [from_pipe(entry).tokens if "|" in entry or "\\" in entry else [entry] for entry in found]
        places += [(url, entry) for entry in found]
    try:
        return Rules(entries, [built_in] if isinstance(built_in, str) else built_in)
    except BadEntryError as error:
        url, entry = places[error.place]
        lines = io.StringIO(files.read(url).decode(errors="replace"), newline=None)
        line = next((number for number, line in enumerate(lines, 1) if entry in line), None)
        raise bad_file(url, error.cause, error.remedy, line) from None
    except ValueError as error:
        raise InputError(str(error)) from None
