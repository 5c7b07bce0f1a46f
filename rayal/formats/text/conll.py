"""Reads a token a line, alone or with its tags: CoNLL's columns, MeCab's table, or characters tagged B, M, E and S."""

import codecs
import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise

from rayal.errors import RowError, bad_file
from rayal.formats.format import Format, Record
from rayal.formats.text import orchid
from rayal.formats.text.marks import mark_in
from rayal.formats.text.misplaced_words import misplaced_words
from rayal.formats.text.raw_text import are_words
from rayal.formats.text.tags import JAPANESE_TAG, Tagging, Token, is_character_tag, is_tag
from rayal.io.archives import head_of
from rayal.io.source import Source, check_decoded, with_head
from rayal.text.sentence import MAX_CODE_POINTS

_END = re.compile(r"EOS|</?(?:s|p|doc|text)(?: [^<>]*)?>|-DOCSTART-(?:\s.*)?")
_COMMENT = re.compile(r"# \w[\w .]*=.*|[*+] (?:\d+ )?-?\d+[DPAI]\b.*")  # the second is a phrase of CaboCha's or KNP's
_HEADINGS = {"word", "words", "token", "char", "character", "form", "surface", "id"}
_SHORT_TAG = re.compile(r"[^a-z]+|[A-Za-z][a-z]{0,3}\d?|[BIMES]-\S+")  # after a space, a longer one may be a word
_SEPARATED = re.compile(r"\S[\s|｜\u200b]|[|｜]\S")
_ALL_QUOTED = re.compile(r'"([^\t]*(?:"\t"[^\t]*)+)"')
_MARK_AS_TOKEN = re.compile(r"\ufeff[\t ](\S+)(?:\s.*)?")
_IN_TEXT_TOO = (",", ";", "|")  # these part columns only where tags in capitals and sentence ends leave no doubt
_JUMAN_COLUMNS = 12  # its last column has spaces of its own
_LONGEST_SENTENCE = 500  # lines with no end among them are a word list


@dataclass(frozen=True)
class ConllStyle:
    """How one file lays out its lines."""

    separator: str | None
    """A tab, a space or a sign stands between columns. It is None if tokens stand alone."""
    columns: int = 1
    word: int = 0
    """The column that holds the token."""
    is_numbered: bool = False
    has_spaces: bool = False
    """A line of only spaces is a token, since empty lines end the sentences."""
    is_sure: bool = False

    def cells(self, line: str) -> list[str]:
        if self.separator is None:
            return [line.strip(" \t") or line]
        if self.separator == "/":
            return line.rstrip().rsplit("/", 1)
        if self.separator in _IN_TEXT_TOO:
            return _cells_between(self.separator, line)
        if self.separator == "\t" and "\t" in line:
            if quoted := _ALL_QUOTED.fullmatch(line.rstrip()):  # as R's write.table does
                return [cell.replace('""', '"') or " " for cell in quoted[1].split('"\t"')]
            return [cell.strip(" ") or " " for cell in line.rstrip(" \t").split("\t")]
        cells = re.split("[ \t]+", line.strip(" \t"))
        return [" ", *cells] if line[0] == " " and len(cells) < self.columns else cells

    def is_end(self, line: str) -> bool:
        if self.separator in _IN_TEXT_TOO and not line.strip().strip(self.separator):  # a spreadsheet's empty row
            return True
        return bool(_END.fullmatch(line.strip())) or not (line.strip() or (line and self.has_spaces))

    def is_comment(self, line: str) -> bool:
        if line[0] not in "#*+" or "\t" in line.rstrip():
            return False
        if _COMMENT.fullmatch(line):
            return True
        cells = self.cells(line)
        is_token = len(cells) == self.columns and " " not in cells[0] and all(map(_SHORT_TAG.fullmatch, cells[1:2]))
        return line[0] == "#" and len(line.strip()) > 1 and not is_token

    def token(self, line: str) -> Token:
        cells = self.cells(check_decoded(line))
        if len(cells) <= self.word or not cells[self.word] or self._is_stray(line, cells):
            raise RowError("the line does not have the columns that the others have", "Put one token on each line")
        tags = [*cells[self.is_numbered : self.word], *cells[self.word + 1 :]]
        return orchid.spelt_out(cells[self.word]), tags

    def _is_stray(self, line: str, cells: Sequence[str]) -> bool:
        """Says whether a line seems to hold more than one token."""
        if self.separator is None:
            return not self.is_sure and _SEPARATED.search(line) is not None
        if self.separator in _IN_TEXT_TOO:
            return len(cells) != self.columns
        if self.separator == "\t":
            return "\t" not in line and len(cells) > 1 and not is_tag(cells[1])
        return self.separator == " " and self.columns < min(len(cells), _JUMAN_COLUMNS)

    def sentences(self, lines: Iterable[str]) -> Iterator[list[tuple[int, str]]]:
        block: list[tuple[int, str]] = []
        is_first = True
        for number, line in enumerate(lines, 1):
            is_end = self.is_end(line)
            if not is_end and (self.is_comment(line) or (is_first and _is_header(line))):
                continue
            if block and (is_end or len(block) > MAX_CODE_POINTS or self._starts_again(block[-1][1], line)):
                yield block
                block = []
            if not is_end:
                block.append((number, line))
                is_first = False
        if block:
            yield block

    def misplaced_words(self, head: Sequence[str]) -> tuple[int, RowError] | None:
        """Gives the first token's line and the problem, if the tokens' column holds no words."""
        numbered_lines = [item for block in self.sentences(head) for item in block]
        problem = misplaced_words([self.cells(line) for _, line in numbered_lines], self.word)
        return (numbered_lines[0][0], problem) if problem else None

    def _starts_again(self, before: str, line: str) -> bool:
        """A numbered sentence needs no blank line after it."""
        return self.is_numbered and self.cells(line)[0] in ("0", "1") and self.cells(before)[0] != "0"


def _cells_between(sign: str, line: str) -> list[str]:
    """The sign itself may be the token, with or without quotes."""
    if line.startswith(2 * sign):
        return [sign, *line[2:].rstrip().split(sign)]
    with suppress(csv.Error):
        return next(csv.reader([line.rstrip()], delimiter=sign, strict=True)) or [""]
    return line.rstrip().split(sign)


def _is_header(line: str) -> bool:
    cells = re.split(r"[\s,;|]+", line.casefold().strip())
    return len(cells) > 1 and cells[0] in _HEADINGS and any(map(re.compile("tag|label|pos|ner").search, cells[1:]))


def style_of(head: Sequence[str]) -> ConllStyle | None:
    """Gives the way that these lines hold a token each, or None if they do not."""
    if orchid.is_orchid(head):
        return ConllStyle("/", 2, is_sure=True)
    text = "".join(head)
    for separator in ("\t", " ", "/", *(sign for sign in _IN_TEXT_TOO if sign in text), None):
        if separator == "\t" and 3 * sum("\t" in line.rstrip() for line in head) < sum(map(bool, head)):
            continue
        style = _columns(separator, head)
        blocks = list(style.sentences(head))
        rows = [style.cells(line) for block in blocks for _, line in block]
        if separator is None:
            is_fit = len(blocks) > 1 and 10 * sum(bool(_SEPARATED.search(row[0])) for row in rows) <= len(rows)
        elif separator in _IN_TEXT_TOO:
            tagged = sum(len(row) == style.columns and _has_capital_tags(style, row) for row in rows)
            is_fit = len(blocks) > 1 and 10 * tagged >= 9 * len(rows)
        else:
            is_fit = 10 * sum(_is_tagged(style, row) for row in rows) >= 9 * len(rows)
        words = [row[style.word] for row in rows if len(row) > style.word]
        if is_fit and len(rows) > len(blocks) and are_words(words, strictly=separator is None):
            return replace(style, is_sure=len(blocks) > 1 or len(rows) < _LONGEST_SENTENCE or max(map(len, words)) == 1)
    return None


def _columns(separator: str | None, head: Sequence[str]) -> ConllStyle:
    """Finds how many columns there are, and which holds the token."""
    style = ConllStyle(separator, has_spaces=separator is None and "" in head)
    rows = [style.cells(line) for line in head if not style.is_end(line)]
    rows = [row for row in rows if not row[0].startswith("#")]
    if separator is None or not rows:
        return style
    columns, most = Counter(map(len, rows)).most_common(1)[0][0], 0.9 * (len(rows) - 1)
    numbers = [int(row[0]) for row in rows if re.fullmatch("[0-9]{1,6}", row[0])]
    steps = [after == before + 1 or after < min(before, 2) for before, after in pairwise(numbers)]
    is_numbered = columns > 1 and len(numbers) > most and 10 * sum(steps) >= 9 * len(steps) > 0
    word = 1 if is_numbered else _first_untagged(rows, columns, most)
    return replace(style, columns=columns, word=word, is_numbered=is_numbered)


def _first_untagged(rows: Sequence[Sequence[str]], columns: int, most: float) -> int:
    """Gives the token's column, which tags may come before. Words in ASCII look like tags, so they must come first."""
    if sum(len(row) > 1 and is_character_tag(row[0]) and not is_tag(row[1]) for row in rows) > most > 0:
        return 1
    for at in range(columns):
        cells = [row[at] for row in rows if at < len(row)]
        if sum(cell.isupper() and is_tag(cell) for cell in cells) <= most:
            return at if 2 * sum(not cell.isascii() and not is_tag(cell) for cell in cells) > len(cells) else 0
    return 0


def _has_capital_tags(style: ConllStyle, cells: Sequence[str]) -> bool:
    tags = [*cells[style.is_numbered : style.word], *cells[style.word + 1 :]]
    return bool(tags) and all(tag == "_" or (is_tag(tag) and tag == tag.upper()) for tag in tags)


def _is_tagged(style: ConllStyle, cells: Sequence[str]) -> bool:
    if len(cells) <= max(style.word, 1):
        return False
    word, others = cells[style.word], [*cells[: style.word], *cells[style.word + 1 :]]
    if "|" in word[1:] or (style.separator == "/" and (" " in word.strip() or "://" in word)):
        return False
    if len(word) == 1 and others in (["0"], ["1"]):
        return True
    if style.separator == " " and style.columns >= _JUMAN_COLUMNS:
        return bool(JAPANESE_TAG.fullmatch(others[2] if len(others) > 2 else ""))
    if style.separator == " ":
        are_tags = all(tag.isascii() and _SHORT_TAG.fullmatch(tag) for tag in others) and any(map(is_tag, others))
        is_plain = not word.isascii() or others[-1].isupper() or len(others[-1]) < 3
        return len(cells) == style.columns and ((are_tags and is_plain) or bool(JAPANESE_TAG.fullmatch(others[0])))
    if style.separator == "\t" and _is_tag_before_word(word, cells[-1]):
        return True  # so that it is refused for that, and not read as words between spaces
    return any(is_tag(tag) or tag == "_" for tag in others) or (style.is_numbered and len(cells) == 2)


def _is_tag_before_word(token: str, last_cell: str) -> bool:
    """A line of a pipe batch may start with `ok` or `skip`, which are no tags."""
    is_plain_tag = token.isalpha() and is_tag(token) and mark_in(token) is None
    is_word = not last_cell.isascii() and not _SEPARATED.search(last_cell) and are_words([last_cell])
    return is_plain_tag and is_word


def _lines(source: Source) -> Iterator[str]:
    """Yields the lines without their ends. U+FEFF is a byte-order mark, unless it stands where a token must."""
    starts_with_mark = head_of(source.stream).startswith(codecs.BOM_UTF8)
    previous = ""
    for number, whole_line in enumerate(source.lines(keeps_marks=True), 1):
        line = whole_line.rstrip("\r\n")
        if number == 1 and starts_with_mark and not line.startswith("\ufeff"):
            line = f"\ufeff{line}"  # the decoder has taken it off
        previous = line if _is_mark_a_token(line, previous, number) else line.removeprefix("\ufeff")
        yield previous


def _is_mark_a_token(line: str, previous: str, number: int) -> bool:
    """Says whether a U+FEFF that starts the line is the whole of its first column."""
    if line == "\ufeff":
        return len(previous.split()) == 1  # among lines with tags, it is a blank line
    columns = _MARK_AS_TOKEN.fullmatch(line)
    if not columns:
        return False
    second_column = columns[1]
    return is_tag(second_column) or second_column == "\ufeff" or (number > 1 and line[1] == "\t")


def read(source: Source) -> Iterator[Record]:
    head, lines = with_head(_lines(source))
    if orchid.is_orchid(head):
        yield from orchid.records(lines)
        return
    style, first = style_of(head) or _columns("\t" if any("\t" in line for line in head) else None, head), list[Token]()
    if misplaced := style.misplaced_words(head):
        number, problem = misplaced
        raise bad_file(source.name, problem.cause, problem.remedy, number)
    for _, line in (item for block in style.sentences(head) for item in block):
        with suppress(RowError):
            first.append(style.token(line))
    tagging = Tagging.of(first)
    for block in style.sentences(lines):
        tokens, number = [], block[0][0]
        try:
            for number, line in block:  # noqa: B007 - a bad line is named by its number
                tokens.append(style.token(line))
            number = block[0][0]
            yield Record(number, labels=tagging.sentence(tokens))
        except RowError as problem:
            yield Record(number, problem=problem)


FORMAT = Format(extensions=(), read=read)
