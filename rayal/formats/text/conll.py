"""Reads a token a line, alone or with its tags: CoNLL's columns, MeCab's table, or characters tagged B, M, E and S.

No such file says how it is laid out. `style_of` tries each separator on the first lines, and takes the first under
which nine lines in ten are a short token with tags beside it. The whole file is then read in that style.
"""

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

_END = re.compile(r"EOS|</?(?:s|p|doc|text)(?: [^<>]*)?>|-DOCSTART-(?:\s.*)?|#(?:begin|end) document\b.*|```\w*")
_CONLL_2012 = re.compile(r"\S+\s+[0-9]{1,6}\s+([0-9]{1,6})\s+\S+\s+\S")
"""The start of a line of OntoNotes: a document, its part, the word's number, the word and its tag."""
_COMMENT = re.compile(r"# \w[\w .]*=.*|[*+] (?:\d+ )?-?\d+[DPAI]\b.*")  # the second is a phrase of CaboCha's or KNP's
_HEADINGS = {"word", "words", "token", "char", "character", "form", "surface", "id"}
_SHORT_TAG = re.compile(r"[^a-z]+|[A-Za-z][a-z]{0,3}\d?|[BIMES]-\S+")  # after a space, a longer one may be a word
_SEPARATED = re.compile(r"\S[\s|｜\u200b]|[|｜]\S")
_ALL_QUOTED = re.compile(r'"([^\t]*(?:"\t"[^\t]*)+)"')
_MARK_AS_TOKEN = re.compile(r"\ufeff[\t ](\S+)(?:\s.*)?")
_IN_TEXT_TOO = (",", ";", "|")  # these part columns only where tags in capitals and sentence ends leave no doubt
_JUMAN_COLUMNS = 12  # its last column has spaces of its own
_LONGEST_SENTENCE = 500  # lines with no end among them are a word list


NumberedLine = tuple[int, str]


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
    is_conll_2012: bool = False
    """Only the word and its tag are read, since the other columns vary in number from one sentence to the next."""

    def cells(self, line: str) -> list[str]:
        """Cuts a line into its columns. A token that is a space stays one."""
        if self.is_conll_2012:
            return re.split("[ \t]+", line.strip(" \t"))[3:5] if _CONLL_2012.match(line) else [""]
        if self.separator is None:
            return [line.strip(" \t") or line]
        if self.separator == "/":
            return line.rstrip().rsplit("/", 1)
        if self.separator in _IN_TEXT_TOO:
            return _cells_between(self.separator, line)
        if self.separator == "\t" and "\t" in line:
            return _cells_between_tabs(line)
        cells = re.split("[ \t]+", line.strip(" \t"))
        is_token_a_space = line[0] == " " and len(cells) < self.columns
        return [" ", *cells] if is_token_a_space else cells

    def tags(self, cells: Sequence[str]) -> list[str]:
        """Gives a line's cells without its token and its number."""
        first_tag = 1 if self.is_numbered else 0
        return [*cells[first_tag : self.word], *cells[self.word + 1 :]]

    def is_end(self, line: str) -> bool:
        """Says whether a line ends a sentence."""
        content = line.strip()
        if self.separator in _IN_TEXT_TOO and not content.strip(self.separator):  # a spreadsheet's empty row
            return True
        if content:
            return _END.fullmatch(content) is not None
        is_token_a_space = self.has_spaces and line != ""
        return not is_token_a_space

    def is_comment(self, line: str) -> bool:
        """Says whether a line is a comment. One that starts with `#` and has a token's columns is a token."""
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
        return orchid.spelt_out(cells[self.word]), self.tags(cells)

    def _is_stray(self, line: str, cells: Sequence[str]) -> bool:
        """Says whether a line seems to hold more than one token."""
        if self.separator is None:
            return not self.is_sure and _SEPARATED.search(line) is not None
        if self.separator in _IN_TEXT_TOO:
            return len(cells) != self.columns
        if self.separator == "\t":
            return "\t" not in line and len(cells) > 1 and not is_tag(cells[1])
        return self.separator == " " and self.columns < min(len(cells), _JUMAN_COLUMNS)

    def sentences(self, lines: Iterable[str]) -> Iterator[list[NumberedLine]]:
        """Yields the tokens' lines of each sentence. Comments and a header are left out."""
        block: list[NumberedLine] = []
        may_be_header = True
        for number, line in enumerate(lines, 1):
            if self.is_end(line):
                if block:
                    yield block
                block = []
                continue
            if self.is_comment(line) or (may_be_header and _is_header(line)):
                continue
            if block and (len(block) > MAX_CODE_POINTS or self._starts_again(block[-1][1], line)):
                yield block
                block = []
            block.append((number, line))
            may_be_header = False
        if block:
            yield block

    def token_lines(self, lines: Iterable[str]) -> list[NumberedLine]:
        return [numbered_line for block in self.sentences(lines) for numbered_line in block]

    def misplaced_words(self, head: Sequence[str]) -> tuple[int, RowError] | None:
        """Gives the first token's line and the problem, if the tokens' column holds no words."""
        numbered_lines = self.token_lines(head)
        problem = misplaced_words([self.cells(line) for _, line in numbered_lines], self.word)
        return (numbered_lines[0][0], problem) if problem else None

    def _starts_again(self, before: str, line: str) -> bool:
        """Says whether the tokens' numbers start again here, since a numbered sentence needs no blank line after it."""
        return self.is_numbered and self.cells(line)[0] in ("0", "1") and self.cells(before)[0] != "0"


def _cells_between_tabs(line: str) -> list[str]:
    if quoted := _ALL_QUOTED.fullmatch(line.rstrip()):  # as R's write.table does
        return [cell.replace('""', '"') or " " for cell in quoted[1].split('"\t"')]
    return [cell.strip(" ") or " " for cell in line.rstrip(" \t").split("\t")]


def _cells_between(sign: str, line: str) -> list[str]:
    """Cuts a line at a comma, a semicolon or a pipe. The sign itself may be the token, with or without quotes."""
    if line.startswith(2 * sign):
        return [sign, *line[2:].rstrip().split(sign)]
    with suppress(csv.Error):
        return next(csv.reader([line.rstrip()], delimiter=sign, strict=True)) or [""]
    return line.rstrip().split(sign)


def _is_header(line: str) -> bool:
    first, *others = re.split(r"[\s,;|]+", line.casefold().strip())
    return first in _HEADINGS and any(re.search("tag|label|pos|ner", heading) for heading in others)


def style_of(head: Sequence[str]) -> ConllStyle | None:
    """Gives the way that these lines hold a token each, or None if they do not."""
    if orchid.is_orchid(head):
        return ConllStyle("/", columns=2, is_sure=True)
    if _is_conll_2012(head):
        return ConllStyle(" ", columns=2, is_sure=True, is_conll_2012=True)
    for separator in _possible_separators(head):
        style = _style_with(separator, head)
        blocks = list(style.sentences(head))
        rows = [style.cells(line) for block in blocks for _, line in block]
        has_sentence_ends = len(blocks) > 1
        if len(rows) <= len(blocks) or not _fits(style, rows, has_sentence_ends):
            continue
        words = [row[style.word] for row in rows if len(row) > style.word]
        if are_words(words, strictly=separator is None):
            may_be_word_list = not has_sentence_ends and len(rows) >= _LONGEST_SENTENCE and max(map(len, words)) != 1
            return replace(style, is_sure=not may_be_word_list)
    return None


def _is_conll_2012(head: Sequence[str]) -> bool:
    lines = [line for line in head if line.strip() and not line.startswith("#")]
    word_numbers = [[match[1]] for match in map(_CONLL_2012.match, lines) if match]
    return _are_numbered(word_numbers, nearly_all=0.9 * len(lines))


def _possible_separators(head: Sequence[str]) -> Iterator[str | None]:
    """Yields the separators to try, in order. The last is None, for tokens that stand alone."""
    lines_with_tabs = sum("\t" in line.rstrip() for line in head)
    if 3 * lines_with_tabs >= sum(map(bool, head)):
        yield "\t"
    yield from (" ", "/")
    text = "".join(head)
    yield from (sign for sign in _IN_TEXT_TOO if sign in text)
    yield None


def _fits(style: ConllStyle, rows: Sequence[Sequence[str]], has_sentence_ends: bool) -> bool:
    """Says whether nine rows in ten are one token, with whatever tags the style expects."""
    needs_sentence_ends = style.separator is None or style.separator in _IN_TEXT_TOO
    if needs_sentence_ends and not has_sentence_ends:
        return False
    if style.separator is None:
        fitting = sum(not _SEPARATED.search(row[0]) for row in rows)
    elif style.separator in _IN_TEXT_TOO:
        fitting = sum(len(row) == style.columns and _has_capital_tags(style, row) for row in rows)
    else:
        fitting = sum(_is_tagged(style, row) for row in rows)
    return 10 * fitting >= 9 * len(rows)


def _style_with(separator: str | None, head: Sequence[str]) -> ConllStyle:
    """Gives the style that the lines have under this separator: how many columns, and which holds the token."""
    style = ConllStyle(separator, has_spaces=separator is None and "" in head)
    rows = [style.cells(line) for line in head if not style.is_end(line)]
    rows = [row for row in rows if not row[0].startswith("#")]
    if separator is None or not rows:
        return style
    [(columns, _)] = Counter(map(len, rows)).most_common(1)
    nearly_all = 0.9 * (len(rows) - 1)  # one row may be a header
    if columns > 1 and _are_numbered(rows, nearly_all):
        return replace(style, columns=columns, word=1, is_numbered=True)
    return replace(style, columns=columns, word=_first_untagged(rows, columns, nearly_all))


def _are_numbered(rows: Sequence[Sequence[str]], nearly_all: float) -> bool:
    """Says whether the first column counts the tokens of each sentence, from 0 or from 1."""
    numbers = [int(row[0]) for row in rows if re.fullmatch("[0-9]{1,6}", row[0])]
    steps = list(pairwise(numbers))
    counting_steps = sum(after == before + 1 or after < min(before, 2) for before, after in steps)
    return len(numbers) > nearly_all and 10 * counting_steps >= 9 * len(steps) > 0


def _first_untagged(rows: Sequence[Sequence[str]], columns: int, nearly_all: float) -> int:
    """Gives the token's column, which tags may come before. Words in ASCII look like tags, so they must come first."""
    tags_before_characters = sum(len(row) > 1 and is_character_tag(row[0]) and not is_tag(row[1]) for row in rows)
    if tags_before_characters > nearly_all > 0:
        return 1
    for column in range(columns):
        cells = [row[column] for row in rows if column < len(row)]
        capital_tags = sum(cell.isupper() and is_tag(cell) for cell in cells)
        if capital_tags <= nearly_all:
            foreign_words = sum(not cell.isascii() and not is_tag(cell) for cell in cells)
            return column if 2 * foreign_words > len(cells) else 0
    return 0


def _has_capital_tags(style: ConllStyle, cells: Sequence[str]) -> bool:
    """Says whether the line has tags, and all are in capitals or are the placeholder `_`."""
    tags = style.tags(cells)
    return bool(tags) and all(tag == "_" or (is_tag(tag) and tag == tag.upper()) for tag in tags)


def _is_tagged(style: ConllStyle, cells: Sequence[str]) -> bool:
    """Says whether a line that was cut at tabs, spaces or a slash is one token with its tags."""
    if len(cells) <= max(style.word, 1):
        return False
    word = cells[style.word]
    others = [*cells[: style.word], *cells[style.word + 1 :]]
    is_pipe_text = "|" in word[1:]
    is_text_with_a_slash = style.separator == "/" and (" " in word.strip() or "://" in word)
    if is_pipe_text or is_text_with_a_slash:
        return False
    if len(word) == 1 and others in (["0"], ["1"]):
        return True
    if style.separator == " ":
        return _are_tags_after_spaces(style, word, others)
    if style.separator == "\t" and _is_tag_before_word(word, cells[-1]):
        return True  # so that it is refused for that, and not read as words between spaces
    is_number_and_word = style.is_numbered and len(cells) == 2
    return is_number_and_word or any(is_tag(tag) or tag == "_" for tag in others)


def _are_tags_after_spaces(style: ConllStyle, word: str, others: Sequence[str]) -> bool:
    """Says whether what follows a token is plainly tags, and not more words of a sentence."""
    if style.columns >= _JUMAN_COLUMNS:
        return len(others) > 2 and JAPANESE_TAG.fullmatch(others[2]) is not None
    if len(others) + 1 != style.columns:
        return False
    if JAPANESE_TAG.fullmatch(others[0]):
        return True
    are_tags = all(tag.isascii() and _SHORT_TAG.fullmatch(tag) for tag in others) and any(map(is_tag, others))
    may_be_latin_words = word.isascii() and not others[-1].isupper() and len(others[-1]) >= 3
    return are_tags and not may_be_latin_words


def _is_tag_before_word(token: str, last_cell: str) -> bool:
    """Says whether a line has a tag first and a word last. A pipe batch's `ok` and `skip` are no tags."""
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
    style = style_of(head) or _style_with("\t" if any("\t" in line for line in head) else None, head)
    if misplaced := style.misplaced_words(head):
        number, problem = misplaced
        raise bad_file(source.name, problem.cause, problem.remedy, number)
    token_lines = style.token_lines(head)
    if style.separator == "\t":
        _check_no_title(source.name, token_lines)
    first_tokens = []
    for _, line in token_lines:
        with suppress(RowError):
            first_tokens.append(style.token(line))
    tagging = Tagging.of(first_tokens)
    for block in style.sentences(lines):
        yield _record(block, style, tagging)


def _check_no_title(name: str, token_lines: Sequence[NumberedLine]) -> None:
    """Refuses a title above lines that all have tags after a tab, since it would be read as a token."""
    have_tags = ["\t" in line.rstrip() for _, line in token_lines]
    title_lines = have_tags.count(False)
    is_above_the_rest = not any(have_tags[:title_lines])
    if 0 < 10 * title_lines <= len(token_lines) and is_above_the_rest:
        remedy = "Remove it if it is a title, or else put a tab and a tag after its word"
        raise bad_file(name, "this line has no tab and tag, as the lines below have", remedy, token_lines[0][0])


def _record(block: Sequence[NumberedLine], style: ConllStyle, tagging: Tagging) -> Record:
    """Gives one sentence's record. A bad one is numbered by the line that is at fault."""
    tokens = []
    for number, line in block:
        try:
            tokens.append(style.token(line))
        except RowError as problem:
            return Record(number, problem=problem)
    first_line = block[0][0]
    try:
        return Record(first_line, labels=tagging.sentence(tokens))
    except RowError as problem:
        return Record(first_line, problem=problem)


FORMAT = Format(extensions=(), read=read)
